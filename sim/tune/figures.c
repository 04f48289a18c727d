/* The figures of a tuning: curves, the frontier of cost, or a row for each design. */
#include <math.h>

#include "sim/render/figure/scale.h"
#include "sim/render/figure/study.h"
#include "sim/render/text_table.h"
#include "sim/render/words.h"
#include "sim/scenario/cost.h"
#include "sim/tune/tuning.h"

/* A band on a logarithmic axis has no place for 0, so it ends at this share of the limit. */
#define BAND_FLOOR 1e-3

struct drawing {
    const struct tuning *tuning;
    const char *path; /* Of a curve; or NULL. */
    double x_scale;
    bool by_cost, has_fits;
};

/* "tune-lost-writes" for lost_writes_per_year. */
static char *figure_name(const char *metric)
{
    GString *name = g_string_prepend(g_string_new(metric), "tune-");
    g_string_replace(name, "_s_per_year", "", 0);
    g_string_replace(name, "_per_year", "", 0);
    g_string_replace(name, "_", "-", 0);
    return g_string_free(name, FALSE);
}

/* "5s, 6, 2s", in the order of the settings. */
static char *values_of(const struct result_point *point)
{
    GString *list = g_string_new(NULL);
    const char *path;
    json_t *value;
    json_object_foreach (point->coordinates, path, value) {
        g_autofree char *words = json_is_null(value) ? g_strdup("-") : words_value(point, path);
        g_string_append(text_list_item(list), words);
    }
    return g_string_free(list, FALSE);
}

static char *settings_of(const struct result_point *point)
{
    GString *list = g_string_new(NULL);
    const char *path;
    json_t *value;
    json_object_foreach (point->coordinates, path, value)
        g_string_append(text_list_item(list), strrchr(path, '.') ? strrchr(path, '.') + 1 : path);
    return g_string_free(list, FALSE);
}

static void add_design(const struct drawing *drawing, struct figure *figure, guint index,
                       struct figure_point at)
{
    const json_t *design =
        json_array_get(json_object_get(drawing->tuning->advice, "designs"), index);
    const struct result_point *point = results_point(&drawing->tuning->designs, index);
    const char *role = json_string_value(json_object_get(design, "role"));
    g_autofree char *values = values_of(point);
    g_autofree char *label = role ? g_strconcat(role, ": ", values, NULL)
                                  : g_strdup(json_string_value(json_object_get(design, "verdict")));
    const struct fact *cost = result_fact(point, COST_FACT);
    if (!drawing->path) {
        at.x = drawing->by_cost && cost ? cost->number : figure_category(figure, values);
        series_add(figure_series(figure, label ? label : "", SERIES_MARKERS), at);
        return;
    }
    if (!json_is_number(json_object_get(point->coordinates, drawing->path)))
        return;
    at.x = result_coordinate(point, drawing->path) * drawing->x_scale;
    series_add(drawing->has_fits
                   ? figure_series(figure, "Best fit, in the range of plausible fits", SERIES_BAND)
                   : figure_series(figure, "", SERIES_LINE),
               at);
    if (role)
        figure_add_mark(figure, at.x, label, NULL);
}

static void add_limit(struct figure *figure, double limit)
{
    double from = INFINITY, to = -INFINITY;
    for (guint i = 0; i < figure->series->len; i++) {
        const GArray *points = ((struct series *)figure->series->pdata[i])->points;
        for (guint j = 0; j < points->len; j++) {
            from = fmin(from, g_array_index(points, struct figure_point, j).x);
            to = fmax(to, g_array_index(points, struct figure_point, j).x);
        }
    }
    if (from > to)
        return;
    struct series *line = figure_series(figure, "Limit", SERIES_REFERENCE);
    series_add_exact(line, from, limit);
    for (guint i = 1; i + 1 < figure->categories->len; i++)
        series_add_exact(line, i, limit);
    series_add_exact(line, to, limit);
}

static void label_axes(const struct drawing *drawing, struct figure *figure, const char *quantity,
                       const char *unit)
{
    figure->y.label = words_with_unit(quantity, unit);
    const json_t *shaded = json_object_get(drawing->tuning->advice, "shaded");
    if (drawing->path && shaded)
        figure->span = (struct figure_span){
            g_strdup(json_string_value(json_object_get(shaded, "label"))),
            json_number_value(json_object_get(shaded, "from")) * drawing->x_scale, INFINITY};
    if (drawing->path)
        figure->x.label =
            words_with_unit(words_heading(drawing->path), drawing->x_scale < 1 ? "s" : NULL);
    else
        figure->x.label = drawing->by_cost ? g_strdup("Cost a month") : g_strdup("");
    g_autofree char *settings = settings_of(results_point(&drawing->tuning->designs, 0));
    if (!drawing->path)
        figure->subtitle = g_strconcat(drawing->tuning->designs.name, ": each design is given as ",
                                       settings, NULL);
    figure_choose_scales(figure);
    figure->x.logarithmic |= drawing->path != NULL;
}

static struct figure *metric_figure(const struct drawing *drawing, const struct metric *metric,
                                    const json_t *column)
{
    bool p99 = json_is_true(json_object_get(column, "p99"));
    bool in_ms = metric->kind == METRIC_DURATION;
    const json_t *limit = json_object_get(column, "limit");
    /* Such a curve is linear, and its ticks would each need a power of ten. */
    bool per_million = drawing->path && metric->kind == METRIC_SHARE && !limit;
    double scale = in_ms ? S_PER_MS : per_million ? 1e6 : 1;
    bool is_floored = drawing->path && drawing->has_fits && limit && !in_ms;
    double floor = is_floored ? BAND_FLOOR * json_number_value(limit) : 0;
    g_autofree char *quantity =
        p99 ? g_strconcat("p99 of ", metric->name, NULL) : words_capitalised(metric->label);
    g_autofree char *title = g_strconcat(quantity, ", by ",
                                         drawing->path      ? words_heading(drawing->path)
                                         : drawing->by_cost ? "cost"
                                                            : "design",
                                         NULL);
    g_autofree char *name = figure_name(metric->name);
    struct figure *figure = figure_new(name, title);
    for (guint i = 0; i < drawing->tuning->designs.points->len; i++) {
        const struct result_point *point = results_point(&drawing->tuning->designs, i);
        const struct estimate *mean = result_estimate(point, metric->name);
        if (!mean)
            continue;
        struct percentile y = p99 ? mean->percentiles[P99]
                                  : (struct percentile){mean->value, mean->ci_low, mean->ci_high};
        if (is_floored)
            y = (struct percentile){fmax(y.value, floor), fmax(y.ci_low, floor),
                                    fmax(y.ci_high, floor)};
        add_design(drawing, figure, i,
                   (struct figure_point){0, y.value * scale, y.ci_low * scale, y.ci_high * scale,
                                         point->partial});
    }
    if (json_is_number(limit))
        add_limit(figure, json_number_value(limit) * scale);
    label_axes(drawing, figure, quantity, in_ms ? "s" : per_million ? "per million" : metric->unit);
    if (is_floored)
        figure->subtitle = g_strdup_printf("%s: whatever is under %g is drawn at that",
                                           drawing->tuning->designs.name, floor);
    figure->y.logarithmic |= is_floored;
    return figure;
}

GPtrArray *tuning_figures(const struct tuning *tuning, const struct model *model)
{
    const struct result_point *first = results_point(&tuning->designs, 0);
    struct drawing drawing = {tuning, .x_scale = 1,
                              .by_cost = json_is_true(json_object_get(tuning->advice, "by_cost"))};
    if (json_is_true(json_object_get(tuning->advice, "is_curve")))
        drawing.path = json_object_iter_key(json_object_iter(first->coordinates));
    if (drawing.path &&
        g_strcmp0(json_string_value(json_object_get(first->units, drawing.path)), "ms") == 0)
        drawing.x_scale = S_PER_MS;
    drawing.has_fits =
        json_object_get(json_array_get(json_object_get(tuning->advice, "designs"), 0), "bounds");
    GPtrArray *figures = figure_list_new();
    size_t index;
    json_t *column;
    json_array_foreach (json_object_get(tuning->advice, "metrics"), index, column) {
        const char *name = json_string_value(json_object_get(column, "metric"));
        struct metric metric = metric_named(model, name ? name : "");
        figure_keep(figures, metric_figure(&drawing, &metric, column));
    }
    figures_name_study(figures, &tuning->designs);
    return figures;
}
