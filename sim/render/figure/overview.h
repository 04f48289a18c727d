/* overview.h: a figure for each table of sim/render/overview.h. */
#pragma once
#include "sim/render/figure/sweep.h"

#define FIGURE_AVAILABILITY "availability"
#define FIGURE_CAUSES "causes"
#define FIGURE_OUTAGES "outages"

/* Appends those for which the study has estimates. `model` may be NULL. */
void figures_add_overview(const struct results *results, const struct model *model,
                          GPtrArray *figures);
