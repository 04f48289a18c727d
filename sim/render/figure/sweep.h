/* sweep.h: figures of a study's estimates against what it swept.
 *
 *     struct figure *figure = figure_new("failover", "How long a failover takes");
 *     figure_set_axis(&figure->x, "cluster-node-timeout (s)", false);
 *     figure_set_axis(&figure->y, "Time since the fault (s)", false);
 *     struct sweep_view view = {.results = results, .path = "redis.cluster-node-timeout",
 *                               .x_scale = 1e-3, .y_scale = 1e-3};
 *     figure_add_metric(figure, &view, "recovery_ms", "Recovered");
 *     figure_keep(figures, figure);
 */
#pragma once
#include "sim/render/figure/figure.h"
#include "sim/render/grid.h"

#define S_PER_MS 1e-3

struct sweep_view {
    const struct results *results;
    /* The swept path along x. If its values are not all numbers they become categories. With a
     * path that was not swept, each point of the study is a category. So too with NULL, but that
     * the alternatives of results_asked_path then share one, as series, if more was swept. */
    const char *path;
    double x_scale, y_scale; /* Factors for the numbers, as from ms to s; 0 stands for 1. */
};

/* The point with its y and its interval multiplied by the view's y_scale. */
struct figure_point view_scaled(const struct sweep_view *view, struct figure_point point);

/* These add one series for each combination of the other swept paths, skip the points that lack
 * the metric or fact, and label the x axis with the path unless it has a label. Of very many series
 * or categories they draw a sample. */
void figure_add_metric(struct figure *figure, const struct sweep_view *view, const char *metric,
                       const char *label);
/* The same for any estimate, which `find` gives for a point and the key; or else NULL. */
typedef const struct estimate *estimate_finder(const struct result_point *point, const void *key);
void figure_add_estimates(struct figure *figure, const struct sweep_view *view,
                          estimate_finder *find, const void *key, const char *label);
/* A numeric fact, as a reference line. Combinations that agree on it share one line. */
void figure_add_fact(struct figure *figure, const struct sweep_view *view, const char *fact,
                     const char *label);
/* The same for any number, which `find` gives for a point and the name; or else NAN. */
typedef double number_finder(const struct result_point *point, const char *name);
void figure_add_reference(struct figure *figure, const struct sweep_view *view, number_finder *find,
                          const char *name, const char *label);

/* A time series, or its family ("load" takes "load: node 1"), against seconds: a line for each
 * point of the study, with the points' marks. The view's path and x_scale are not used.
 * The figure is for this series alone, and stays empty if that never leaves 0. */
void figure_add_time_series(struct figure *figure, const struct sweep_view *view, const char *name,
                            const char *label);

/* Appends the figure if it has an estimate to show, and frees it otherwise. */
void figure_keep(GPtrArray *figures, struct figure *figure);
