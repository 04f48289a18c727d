#include "sim/render/figure_sweep.h"

#include <math.h>
#include <string.h>

#include "sim/render/figure_scale.h"

static const struct result_point *point_at(const struct results *results, guint index)
{
    return &g_array_index(results->points, struct result_point, index);
}

static json_t *coordinate(const struct result_point *point, const char *path)
{
    return path ? json_object_get(point->coordinates, path) : NULL;
}

bool results_sweeps(const struct results *results, const char *path)
{
    return results->points->len > 0 && coordinate(point_at(results, 0), path);
}

static bool is_numeric(const struct results *results, const char *path)
{
    for (guint i = 0; i < results->points->len; i++)
        if (!json_is_number(coordinate(point_at(results, i), path)))
            return false;
    return true;
}

static guint count_values(const struct results *results, const char *path)
{
    g_autoptr(GPtrArray) seen = g_ptr_array_new();
    for (guint i = 0; i < results->points->len; i++) {
        json_t *value = coordinate(point_at(results, i), path);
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
    json_object_foreach (point_at(results, 0)->coordinates, path, value) {
        guint score = count_values(results, path);
        if (score > 1 && is_numeric(results, path))
            score += results->points->len;
        if (score > best_score) {
            best = path;
            best_score = score;
        }
    }
    return best;
}

static const char *unit_of(const struct sweep_view *view, const char *path)
{
    return g_str_equal(path, "run.duration") ? "ms" : param_unit(view->params, path);
}

static void append_value(GString *text, const struct sweep_view *view, const char *path,
                         const json_t *value)
{
    if (json_is_string(value)) {
        g_string_append(text, json_string_value(value));
    } else if (json_is_number(value)) {
        const char *unit = unit_of(view, path);
        g_string_append_printf(text, "%.12g", json_number_value(value));
        if (unit)
            g_string_append_printf(text, " %s", unit);
    } else {
        g_autofree char *dumped = json_dumps(value, JSON_ENCODE_ANY | JSON_REAL_PRECISION(12));
        g_string_append(text, dumped);
    }
}

/* Adds what is swept besides the x axis, each path without its section: "Errors, zones 2". */
static char *describe_others(const struct sweep_view *view, const struct result_point *point,
                             const char *start)
{
    GString *text = g_string_new(start);
    const char *path;
    json_t *value;
    json_object_foreach (point->coordinates, path, value) {
        if (g_strcmp0(path, view->path) == 0)
            continue;
        const char *dot = strchr(path, '.');
        g_string_append_printf(text, "%s%s = ", text->len ? ", " : "", dot ? dot + 1 : path);
        append_value(text, view, path, value);
    }
    return g_string_free(text, false);
}

static double scaled(double value, double scale)
{
    return scale == 0 ? value : value * scale;
}

static double x_of(struct figure *figure, const struct sweep_view *view,
                   const struct result_point *point)
{
    const json_t *value = coordinate(point, view->path);
    if (!value) {
        g_autofree char *name = describe_others(view, point, "");
        return figure_category(figure, name);
    }
    if (is_numeric(view->results, view->path))
        return scaled(json_number_value(value), view->x_scale);
    g_autoptr(GString) name = g_string_new("");
    append_value(name, view, view->path, value);
    return figure_category(figure, name->str);
}

static void label_x_axis(struct figure *figure, const struct sweep_view *view)
{
    if (!results_sweeps(view->results, view->path)) {
        /* The categories name themselves, and a label meant for the path would mislead. */
        figure_set_axis(&figure->x, NULL, false);
    } else if (!figure->x.label) {
        const char *unit = is_numeric(view->results, view->path) ? unit_of(view, view->path) : NULL;
        figure->x.label =
            unit ? g_strdup_printf("%s (%s)", view->path, unit) : g_strdup(view->path);
    }
}

static struct series *series_of(struct figure *figure, const struct sweep_view *view,
                                const struct result_point *point, const char *label,
                                enum series_style style)
{
    g_autofree char *full =
        coordinate(point, view->path) ? describe_others(view, point, label) : g_strdup(label);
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
        const struct result_point *point = point_at(view->results, i);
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
        const struct result_point *a = point_at(view->results, i);
        for (guint j = 0; j < i; j++) {
            const struct result_point *b = point_at(view->results, j);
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
        const struct result_point *point = point_at(view->results, i);
        const double number = fact_number(point, fact);
        if (isnan(number))
            continue;
        struct series *series = shared ? figure_series(figure, label, SERIES_REFERENCE)
                                       : series_of(figure, view, point, label, SERIES_REFERENCE);
        series_add_exact(series, x_of(figure, view, point), scaled(number, view->y_scale));
    }
}

/* The line that a bin belongs on, or NULL if it is not of the series or family `name`. */
static struct series *line_of(struct figure *figure, const struct sweep_view *view,
                              const struct result_point *point, const char *bin_name,
                              const char *name, const char *label)
{
    if (!g_str_has_prefix(bin_name, name))
        return NULL;
    const char *member = bin_name + strlen(name);
    if (*member && !g_str_has_prefix(member, ": "))
        return NULL;
    g_autofree char *start = g_strconcat(label, *member && !*label ? member + 2 : member, NULL);
    g_autofree char *full = describe_others(
        &(struct sweep_view){.results = view->results, .params = view->params}, point, start);
    return figure_series(figure, full, SERIES_BAND);
}

void figure_add_time_series(struct figure *figure, const struct sweep_view *view, const char *name,
                            const char *label)
{
    if (!figure->x.label)
        figure_set_axis(&figure->x, "Time (s)", false);
    for (guint i = 0; i < view->results->points->len; i++) {
        const struct result_point *point = point_at(view->results, i);
        const struct series *drawn = NULL;
        for (guint j = 0; j < point->series->len; j++) {
            const struct result_moment *bin =
                &g_array_index(point->series, struct result_moment, j);
            struct series *line = line_of(figure, view, point, bin->name, name, label);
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

static const char *help_of(const struct model *model, const char *name)
{
    for (const struct metric *metric = model ? model->metrics : NULL; metric && metric->name;
         metric++)
        if (g_str_equal(metric->name, name))
            return metric->help;
    return NULL;
}

/* A metric's name ends in its unit, and is its label. */
static struct figure *default_figure(const struct results *results, const struct model *model,
                                     const char *metric)
{
    const struct sweep_view view = {.results = results,
                                    .path = results_x_path(results, NULL),
                                    .params = model ? model->params : NULL};
    struct figure *figure = figure_new(metric, results->name);
    figure->subtitle = g_strdup(help_of(model, metric));
    figure_set_axis(&figure->y, metric, false);
    figure_add_metric(figure, &view, metric, "");
    figure_choose_scales(figure);
    return figure;
}

void figures_add_defaults(const struct results *results, const struct model *model,
                          GPtrArray *figures)
{
    g_autoptr(GHashTable) drawn = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < results->points->len; i++) {
        const GArray *rows = point_at(results, i)->rows;
        for (guint j = 0; j < rows->len; j++) {
            const struct result_row *row = &g_array_index(rows, struct result_row, j);
            if (row->chosen && g_hash_table_add(drawn, row->metric))
                figure_keep(figures, default_figure(results, model, row->metric));
        }
    }
}

GPtrArray *results_figures(const struct results *results, const struct model *model)
{
    GPtrArray *figures = figure_list_new();
    if (model && model->draw)
        model->draw(results, figures);
    if (figures->len == 0)
        figures_add_defaults(results, model, figures);
    return figures;
}
