/* figures.h: where a study's figures go. */
#pragma once
#include "sim/study/results.h"

/* Draws study 3 of runs/a.sqlite into the folder runs/a-study-3, so that no study touches another's
 * figures. Appends a line for each figure to `report`. */
bool draw_figures(const char *database, const struct results *results, GString *report,
                  GError **error);
/* The same for figures (struct figure *) other than the study's own. */
bool draw_given_figures(const char *database, int64_t study, const GPtrArray *figures,
                        GString *report, GError **error);
