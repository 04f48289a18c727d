/* estimates.h: tables of a study's estimates, for the terminal and the report alike. The first row
 * of each holds its headings. */
#pragma once
#include "sim/render/grid.h"
#include "sim/render/numbers.h"
#include "sim/render/text_table.h"

/* A table with a column for each swept path, and then these, which end with NULL. */
struct text_table *points_table(const struct results *results, const char *const *headings);
/* Starts a row. The point's values are left blank unless it is the `first` of its rows. */
void points_table_row(struct text_table *table, const struct result_point *point, bool first);
/* "change from 5s", for the next. Free it. */
char *change_heading(const struct results *results, const struct grid *grid);
/* A metric's paired difference from the first point of the same line; empty for that. Free it. */
char *change_text(const struct results *results, const struct grid *grid, guint point,
                  const char *metric, struct notation notation);

/* One metric at every point. If `full`, also with its median and samples, and with a star where
 * only some points have not reached run.precision. */
struct text_table *table_of_metric(const struct results *results, const struct metric *metric,
                                   bool full);
/* A sentence that says all that its table would, if every row is alike and has no interval; or
 * NULL. Free it. */
char *remark_on_every_point(const struct results *results, const struct metric *metric);
/* These metrics (char *) of a study's one point. `model` may be NULL. */
struct text_table *table_of_point(const struct results *results, const struct model *model,
                                  const GPtrArray *metrics);
/* The points at which a metric has not reached run.precision. */
guint count_imprecise(const struct results *results, const char *metric);
