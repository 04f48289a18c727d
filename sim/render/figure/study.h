/* study.h: the figures that a study gets without a model's help. */
#pragma once
#include "sim/render/figure/sweep.h"

/* One metric against a swept path, which may be NULL, with its labels, units and scales. */
struct figure *figure_of_metric(const struct results *results, const struct metric *metric,
                                const char *path);
/* Gives the figures that have no subtitle the study's name and description as one. */
void figures_name_study(GPtrArray *figures, const struct results *results);
/* The swept path for x; NULL if each point is better shown as a row. */
const char *figure_usual_path(const struct results *results);
/* One figure for each chosen metric that the overview does not tell of. */
void figures_add_defaults(const struct results *results, const struct model *model,
                          GPtrArray *figures);

/* A study's figures (struct figure *): the overview's, then the model's own or else one for each
 * chosen metric. `model` may be NULL. Free with g_ptr_array_unref. */
GPtrArray *results_figures(const struct results *results, const struct model *model);
