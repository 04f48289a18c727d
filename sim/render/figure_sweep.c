#include "sim/render/figure_sweep.h"

#include <math.h>
#include <string.h>

#include "sim/render/figure_scale.h"
#include "sim/render/words.h"

#define S_PER_MS 1e-3
enum { MOST_BANDS = 5, MOST_ROWS = 8 };

static json_t *coordinate(const struct result_point *point, const char *path)
{
    return path ? json_object_get(point->coordinates, path) : NULL;
}

bool results_sweeps(const struct results *results, const char *path)
{
    return results->points->len > 0 && coordinate(results_point(results, 0), path);
}

bool results_sweeps_numbers(const struct results *results, const char *path)
{
    for (guint i = 0; i < results->points->len; i++)
        if (!json_is_number(coordinate(results_point(results, i), path)))
            return false;
    return true;
}

static guint count_values(const struct results *results, const char *path)
{
    g_autoptr(GPtrArray) seen = g_ptr_array_new();
    for (guint i = 0; i < results->points->len; i++) {
        json_t *value = coordinate(results_point(results, i), path);
        if (!g_ptr_array_find_with_equal_func(seen, value, (GEqualFunc)json_equal, NULL))
            g_ptr_array_add(seen, value);
    }
    return seen->len;
}

const char *results_x_path(const struct results *results, const char *preferred)
{
    if (results_sweeps(results, preferred))
        return preferred;
    if (results->points->len == 0)
        return NULL;
    const char *best = NULL, *path;
    guint best_score = 0;
    json_t *value;
    json_object_foreach (results_point(results, 0)->coordinates, path, value) {
        guint score = count_values(results, path);
        if (score > 1 && results_sweeps_numbers(results, path))
            score += results->points->len;
        if (score > best_score) {
            best = path;
            best_score = score;
        }
    }
    return best;
}

/* "Errors, zones = 2": a label, and what is swept besides `except`. */
static char *with_place(const char *label, const struct result_point *point, const char *except)
{
    g_autofree char *place = words_place(point, except);
    return g_strconcat(label, *label && *place ? ", " : "", place, NULL);
}

static const char *x_unit(const struct sweep_view *view)
{
    return json_string_value(json_object_get(results_point(view->results, 0)->units, view->path));
}

/* Milliseconds are shown as seconds once they reach one, unless the view has its own scale. */
static bool x_becomes_seconds(const struct sweep_view *view)
{
    if (view->x_scale != 0 || g_strcmp0(x_unit(view), "ms") != 0)
        return false;
    for (guint i = 0; i < view->results->points->len; i++)
        if (json_number_value(coordinate(results_point(view->results, i), view->path)) >= 1000)
            return true;
    return false;
}

static double scaled(double value, double scale)
{
    return scale == 0 ? value : value * scale;
}

static double x_of(struct figure *figure, const struct sweep_view *view,
                   const struct result_point *point)
{
    const json_t *value = coordinate(point, view->path);
    if (results_sweeps_numbers(view->results, view->path))
        return scaled(json_number_value(value), x_becomes_seconds(view) ? S_PER_MS : view->x_scale);
    g_autofree char *name = value ? words_value(point, view->path) : words_place(point, NULL);
    return figure_category(figure, name);
}

static void label_x_axis(struct figure *figure, const struct sweep_view *view)
{
    if (!results_sweeps(view->results, view->path) || !*words_path(view->path)) {
        /* The categories name themselves, and a label meant for the path would mislead. */
        figure_set_axis(&figure->x, NULL, false);
    } else if (!results_sweeps_numbers(view->results, view->path)) {
        figure_set_axis(&figure->x, view->path, false);
    } else if (!figure->x.label) {
        const char *unit = x_becomes_seconds(view) ? "s" : x_unit(view);
        figure->x.label =
            unit ? g_strdup_printf("%s (%s)", view->path, unit) : g_strdup(view->path);
    }
}

static struct series *series_of(struct figure *figure, const struct sweep_view *view,
                                const struct result_point *point, const char *label,
                                enum series_style style)
{
    g_autofree char *full =
        coordinate(point, view->path) ? with_place(label, point, view->path) : g_strdup(label);
    return figure_series(figure, full, style);
}

static struct figure_point estimate_at(double x, const struct estimate *estimate,
                                       const struct sweep_view *view,
                                       const struct result_point *point)
{
    return (struct figure_point){.x = x,
                                 .y = scaled(estimate->value, view->y_scale),
                                 .low = scaled(estimate->ci_low, view->y_scale),
                                 .high = scaled(estimate->ci_high, view->y_scale),
                                 .partial = point->partial};
}

void figure_add_metric(struct figure *figure, const struct sweep_view *view, const char *metric,
                       const char *label)
{
    label_x_axis(figure, view);
    for (guint i = 0; i < view->results->points->len; i++) {
        const struct result_point *point = results_point(view->results, i);
        const struct estimate *estimate = result_estimate(point, metric);
        if (!estimate)
            continue;
        series_add(series_of(figure, view, point, label, SERIES_LINE),
                   estimate_at(x_of(figure, view, point), estimate, view, point));
    }
}

static double fact_number(const struct result_point *point, const char *name)
{
    const struct fact *fact = result_fact(point, name);
    return fact && !fact->text ? fact->number : NAN;
}

static bool fact_depends_on_x_alone(const struct sweep_view *view, const char *fact)
{
    for (guint i = 0; i < view->results->points->len; i++) {
        const struct result_point *a = results_point(view->results, i);
        for (guint j = 0; j < i; j++) {
            const struct result_point *b = results_point(view->results, j);
            if (json_equal(coordinate(a, view->path), coordinate(b, view->path)) &&
                islessgreater(fact_number(a, fact), fact_number(b, fact)))
                return false;
        }
    }
    return true;
}

void figure_add_fact(struct figure *figure, const struct sweep_view *view, const char *fact,
                     const char *label)
{
    label_x_axis(figure, view);
    const bool shared = fact_depends_on_x_alone(view, fact);
    for (guint i = 0; i < view->results->points->len; i++) {
        const struct result_point *point = results_point(view->results, i);
        const double number = fact_number(point, fact);
        if (isnan(number))
            continue;
        struct series *series = shared ? figure_series(figure, label, SERIES_REFERENCE)
                                       : series_of(figure, view, point, label, SERIES_REFERENCE);
        series_add_exact(series, x_of(figure, view, point), scaled(number, view->y_scale));
    }
}

/* The line that a bin belongs on, or NULL if it is not of the series or family `name`. */
static struct series *line_of(struct figure *figure, const struct result_point *point,
                              const char *bin_name, const char *name, const char *label)
{
    if (!g_str_has_prefix(bin_name, name))
        return NULL;
    const char *member = bin_name + strlen(name);
    if (*member && !g_str_has_prefix(member, ": "))
        return NULL;
    g_autofree char *start = g_strconcat(label, *member && !*label ? member + 2 : member, NULL);
    g_autofree char *full = with_place(start, point, NULL);
    return figure_series(figure, full, SERIES_BAND);
}

static bool stays_at_zero(const struct series *series)
{
    for (guint i = 0; i < series->points->len; i++)
        if (g_array_index(series->points, struct figure_point, i).y > 0)
            return false;
    return true;
}

/* Intervals are left out where they would hide the lines: those of bins in which nothing was seen,
 * and all if the lines are many. So are lines at 0, unless they are one point's beside another's.
 */
static void thin_out(struct figure *figure, bool compares_points)
{
    bool any_seen = false;
    for (guint i = 0; i < figure->series->len; i++)
        any_seen |= !stays_at_zero(figure->series->pdata[i]);
    for (guint i = figure->series->len; !(any_seen && compares_points) && i-- > 0;)
        if (stays_at_zero(figure->series->pdata[i]))
            g_ptr_array_remove_index(figure->series, i);
    if (!any_seen)
        g_array_set_size(figure->marks, 0);
    for (guint i = 0; i < figure->series->len; i++) {
        GArray *points = ((struct series *)figure->series->pdata[i])->points;
        for (guint j = 0; j < points->len; j++) {
            struct figure_point *point = &g_array_index(points, struct figure_point, j);
            if (point->y == 0 || figure->series->len > MOST_BANDS)
                point->low = point->high = point->y;
        }
    }
}

void figure_add_time_series(struct figure *figure, const struct sweep_view *view, const char *name,
                            const char *label)
{
    if (!figure->x.label)
        figure_set_axis(&figure->x, "Time (s)", false);
    for (guint i = 0; i < view->results->points->len; i++) {
        const struct result_point *point = results_point(view->results, i);
        const struct series *drawn = NULL;
        if (view->results->points->len > 1) /* So that a point has one colour in every figure. */
            line_of(figure, point, name, name, label);
        for (guint j = 0; j < point->series->len; j++) {
            const struct result_moment *bin =
                &g_array_index(point->series, struct result_moment, j);
            struct series *line = line_of(figure, point, bin->name, name, label);
            if (!line)
                continue;
            series_add(line, estimate_at(bin->at_ms / 1000, &bin->estimate, view, point));
            drawn = line;
        }
        for (guint j = 0; drawn && j < point->marks->len; j++) {
            const struct result_moment *mark =
                &g_array_index(point->marks, struct result_moment, j);
            figure_add_mark(figure, mark->at_ms / 1000, mark->name,
                            view->results->points->len > 1 ? drawn : NULL);
        }
    }
    thin_out(figure, view->results->points->len > 1);
}

void figure_keep(GPtrArray *figures, struct figure *figure)
{
    for (guint i = 0; i < figure->series->len; i++) {
        const struct series *series = figure->series->pdata[i];
        for (guint j = 0; series->style != SERIES_REFERENCE && j < series->points->len; j++)
            if (isfinite(g_array_index(series->points, struct figure_point, j).y)) {
                g_ptr_array_add(figures, figure);
                return;
            }
    }
    figure_free(figure);
}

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
    const struct result_point *point = results_point(view->results, 0);
    struct series *series = figure_series(figure, "", SERIES_MARKERS);
    series_add(series, estimate_at(figure_category(figure, "Mean"), estimate, view, point));
    for (int i = 0; i < PERCENTILE_COUNT; i++) {
        const struct percentile *percentile = &estimate->percentiles[i];
        struct estimate shown = {percentile->value, percentile->ci_low,
                                 .ci_high = percentile->ci_high};
        series_add(series, estimate_at(figure_category(figure, percentile_kinds[i].label), &shown,
                                       view, point));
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
    const char *unit = seconds ? "s" : metric_unit(metric);
    figure->y.label = unit ? g_strdup_printf("%s (%s)", title, unit) : g_strdup(title);
    if (spread)
        add_percentiles(figure, &view, estimate);
    else
        figure_add_metric(figure, &view, metric->name, "");
    figure_choose_scales(figure);
    return figure;
}

void figures_add_defaults(const struct results *results, const struct model *model,
                          GPtrArray *figures)
{
    g_autoptr(GPtrArray) chosen = results_metrics(results, row_is_chosen);
    const char *path = results_x_path(results, NULL);
    /* Two values make no curve, so a small grid is shown as a row for each point. */
    if (path && count_values(results, path) <= 2 && results->points->len <= MOST_ROWS)
        path = NULL;
    for (guint i = 0; i < chosen->len; i++) {
        const struct metric metric = metric_named(model, chosen->pdata[i]);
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
    return figure->series->len == 1 &&
           ((const struct series *)figure->series->pdata[0])->points->len == 1;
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
    drop_lone_numbers(figures);
    figures_name_study(figures, results);
    return figures;
}
