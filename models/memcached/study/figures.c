#include "models/memcached/study/figures.h"

#include <math.h>

#include "models/memcached/study/law.h"
#include "sim/render/figure/scale.h"
#include "sim/render/figure/sweep.h"

#define NODES "memcached.nodes"

static void draw_error_curve(const struct sweep_view *view, GPtrArray *figures)
{
    struct figure *figure = figure_new("errors", "How often a mirrored cache fails");
    figure_set_axis(&figure->x, "Nodes per mirror (n)", true);
    /* With a second swept setting, each metric is several lines already. */
    const bool alone = json_object_size(results_point(view->results, 0)->coordinates) == 1;
    figure_set_axis(&figure->y, alone ? "Share of requests" : "Share that fail on every mirror",
                    true);
    if (alone) {
        figure_add_metric(figure, view, "node_error_rate", "Errors without a mirror");
        figure_add_metric(figure, view, "stale_read_rate", "Stale reads");
    }
    figure_add_metric(figure, view, "key_error_rate", alone ? "Errors on every mirror" : "");
    const char *formula = law_shared_formula(view->results);
    figure_add_fact(figure, view, "even_load_key_error_rate",
                    formula ? formula : "Theory for even load");
    figure_keep(figures, figure);
}

/* A metric or a time series, and how to present it. */
struct plot {
    const char *subject, *name, *title, *axis;
};

static const struct plot metric_plots[] = {
    {"key_error_rate", "errors", "Operations that fail on every mirror", "Share of operations"},
    {"stale_read_rate", "stale-reads", "Stale reads", "Share of reads"},
    {"stale_age_ms", "stale-age", "How old stale data is", "Mean time out of date (s)"},
    {"node_error_rate", "node-errors", "Requests that fail", "Share of requests"},
    {"miss_rate", "misses", "Reads sent on to the origin", "Share of reads"},
    {"request_error_rate", "application-errors", "Operations that the origin fails too",
     "Share of operations"},
    {"latency_ms", "latency", "Latency", "Mean time of an operation (ms)"},
    {"requests_per_operation", "requests", "Requests sent to the cache", "Requests per operation"},
    {"origin_peak_per_s", "origin-peak", "The origin's busiest second", "Loads per second"},
};

static const struct plot course_plots[] = {
    {"errors", "errors-over-time", "Operations that fail on every mirror", "Share of operations"},
    {"misses", "misses-over-time", "Reads sent on to the origin", "Share of reads"},
    {"stale reads", "stale-reads-over-time", "Stale reads", "Share of reads"},
    {"origin loads", "origin-over-time", "Load on the origin", "Loads per second"},
    {"ejected", "ejected-over-time", "Nodes that clients have ejected", "Share of nodes"},
};

static struct figure *figure_of(const struct plot *plot)
{
    struct figure *figure = figure_new(plot->name, plot->title);
    figure_set_axis(&figure->y, plot->axis, false);
    return figure;
}

static bool any_point(const struct results *results, const char *metric,
                      bool (*holds)(const struct result_row *))
{
    for (guint i = 0; i < results->points->len; i++) {
        const struct result_row *row = result_row(results_point(results, i), metric);
        if (row && holds(row))
            return true;
    }
    return false;
}

static bool was_seen(const struct result_row *row)
{
    return row->estimate.value > 0;
}

/* A cause that cannot occur in a case would otherwise stand out, by its upper bound. */
static void hide_unseen(struct series *series)
{
    for (guint i = 0; i < series->points->len; i++) {
        struct figure_point *point = &g_array_index(series->points, struct figure_point, i);
        if (point->y == 0)
            *point = (struct figure_point){.x = point->x, .y = NAN};
    }
}

static void draw_causes(const struct sweep_view *view, GPtrArray *figures)
{
    static const char *const causes[][2] = {
        {"stale_missed_write_rate", "Missed write"},
        {"stale_missed_delete_rate", "Missed delete"},
        {"stale_flap_rate", "Flap"},
        {"stale_clock_rate", "Clock"},
        {"stale_race_rate", "Race"},
    };
    struct figure *figure = figure_of(&(struct plot){
        NULL, "stale-causes", "Why reads are stale: the causes that were seen", "Share of reads"});
    for (size_t i = 0; i < G_N_ELEMENTS(causes); i++)
        if (any_point(view->results, causes[i][0], was_seen))
            figure_add_metric(figure, view, causes[i][0], causes[i][1]);
    for (guint i = 0; i < figure->series->len; i++)
        hide_unseen(figure->series->pdata[i]);
    figure_choose_scales(figure);
    figure_keep(figures, figure);
}

void memcached_draw(const struct results *results, GPtrArray *figures)
{
    struct sweep_view view = {.results = results, .path = results_x_path(results, NODES)};
    if (results_sweeps(results, NODES) &&
        result_fact(results_point(results, 0), "even_load_formula")) {
        draw_error_curve(&view, figures);
        return;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(metric_plots); i++) {
        if (!any_point(results, metric_plots[i].subject, row_is_chosen))
            continue;
        struct figure *figure = figure_of(&metric_plots[i]);
        struct sweep_view scaled = view;
        scaled.y_scale = g_str_has_suffix(metric_plots[i].axis, "(s)") ? 1e-3 : 1;
        figure_add_metric(figure, &scaled, metric_plots[i].subject, "");
        figure_choose_scales(figure);
        figure_keep(figures, figure);
    }
    if (any_point(results, "stale_read_rate", row_is_chosen))
        draw_causes(&view, figures);
    for (size_t i = 0; i < G_N_ELEMENTS(course_plots); i++) {
        struct figure *figure = figure_of(&course_plots[i]);
        figure_add_time_series(figure, &view, course_plots[i].subject, "");
        figure_keep(figures, figure);
    }
}
