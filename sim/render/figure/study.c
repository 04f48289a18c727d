#include "sim/render/figure/study.h"

#include <math.h>
#include <string.h>

#include "sim/render/figure/overview.h"
#include "sim/render/figure/scale.h"
#include "sim/render/overview.h"
#include "sim/render/words.h"

enum { MOST_ROWS = 8 };

static double largest_estimate(const struct results *results, const char *metric)
{
    double largest = 0;
    for (guint i = 0; i < results->points->len; i++) {
        const struct estimate *estimate = result_estimate(results_point(results, i), metric);
        largest = fmax(largest, estimate ? estimate->value : 0);
    }
    return largest;
}

/* With nothing swept, a duration's spread is all there is to compare its mean with. */
static void add_percentiles(struct figure *figure, const struct sweep_view *view,
                            const struct estimate *estimate)
{
    struct series *series = figure_series(figure, "", SERIES_MARKERS);
    struct figure_point point = {figure_category(figure, "Mean"), estimate->value, estimate->ci_low,
                                 estimate->ci_high, results_partial(view->results)};
    series_add(series, view_scaled(view, point));
    for (int i = 0; i < PERCENTILE_COUNT; i++) {
        const struct percentile *percentile = &estimate->percentiles[i];
        point = (struct figure_point){figure_category(figure, percentile_kinds[i].label),
                                      percentile->value, percentile->ci_low, percentile->ci_high,
                                      point.partial};
        series_add(series, view_scaled(view, point));
    }
}

struct figure *figure_of_metric(const struct results *results, const struct metric *metric,
                                const char *path)
{
    const bool duration = metric->kind == METRIC_DURATION;
    const bool seconds = duration && largest_estimate(results, metric->name) >= 1000;
    const struct sweep_view view = {results, path, .y_scale = seconds ? S_PER_MS : 1};
    const struct result_point *first = results_point(results, 0);
    const struct estimate *estimate = result_estimate(first, metric->name);
    const bool spread = duration && estimate && json_object_size(first->coordinates) == 0;
    const bool says_mean = g_str_has_prefix(metric->label, "mean ");
    g_autofree char *title =
        words_capitalised(metric->label + (spread && says_mean ? strlen("mean ") : 0));
    struct figure *figure = figure_new(metric->name, title);
    figure->y.label = words_with_unit(title, seconds ? "s" : metric_unit(metric));
    if (spread)
        add_percentiles(figure, &view, estimate);
    else
        figure_add_metric(figure, &view, metric->name, "");
    figure_choose_scales(figure);
    return figure;
}

const char *figure_usual_path(const struct results *results)
{
    const char *path = results_x_path(results, NULL);
    g_autoptr(grid_t) grid = grid_new(results, path);
    /* Two values make no curve. */
    return grid->values.names->len <= 2 && results->points->len <= MOST_ROWS ? NULL : path;
}

void figures_add_defaults(const struct results *results, const struct model *model,
                          GPtrArray *figures)
{
    g_autoptr(GPtrArray) chosen = results_metrics(results, row_is_chosen);
    const char *path = figure_usual_path(results);
    for (guint i = 0; i < chosen->len; i++) {
        const struct metric metric = metric_named(model, chosen->pdata[i]);
        if (!overview_tells(results, metric.name))
            figure_keep(figures, figure_of_metric(results, &metric, path));
    }
}

void figures_name_study(GPtrArray *figures, const struct results *results)
{
    const bool described = results->description && *results->description;
    for (guint i = 0; i < figures->len; i++) {
        struct figure *figure = figures->pdata[i];
        if (!figure->subtitle)
            figure->subtitle =
                g_strconcat(results->name, described ? ": " : NULL, results->description, NULL);
    }
}

static bool is_lone_number(const struct figure *figure)
{
    const struct series *first = figure->series->len == 1 ? figure->series->pdata[0] : NULL;
    return first && first->points->len == 1 && first->style != SERIES_BARS;
}

/* One number needs no picture, as long as the study has another. */
static void drop_lone_numbers(GPtrArray *figures)
{
    guint others = 0;
    for (guint i = 0; i < figures->len; i++)
        others += !is_lone_number(figures->pdata[i]);
    for (guint i = figures->len; others > 0 && i-- > 0;)
        if (is_lone_number(figures->pdata[i]))
            g_ptr_array_remove_index(figures, i);
}

GPtrArray *results_figures(const struct results *results, const struct model *model)
{
    GPtrArray *figures = figure_list_new();
    if (model && model->draw)
        model->draw(results, figures);
    if (figures->len == 0)
        figures_add_defaults(results, model, figures);
    GPtrArray *overview = figure_list_new();
    figures_add_overview(results, model, overview);
    GPtrArray *first = overview_applies(results) ? overview : figures;
    g_ptr_array_extend_and_steal(first, first == overview ? figures : overview);
    figures = first;
    drop_lone_numbers(figures);
    figures_name_study(figures, results);
    return figures;
}
