/* The figures of a tuning: curves, the frontier of cost, or a row for each design. */
#include <math.h>

#include "sim/render/figure/scale.h"
#include "sim/render/figure/study.h"
#include "sim/render/words.h"
#include "sim/scenario/cost.h"
#include "sim/tune/tuning.h"

struct drawing {
    const struct tuning *tuning;
    const char *path; /* Of a curve; or NULL. */
    double x_scale;
    bool by_cost;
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

static double x_of(const struct drawing *drawing, struct figure *figure,
                   const struct result_point *point, const char *role)
{
    if (drawing->path)
        return result_coordinate(point, drawing->path) * drawing->x_scale;
    const struct fact *cost = result_fact(point, COST_FACT);
    if (drawing->by_cost)
        return cost ? cost->number : NAN;
    g_autofree char *place = words_place(point, NULL);
    return figure_category(figure, g_strcmp0(role, "Today") == 0 ? role : place);
}

static void add_design(const struct drawing *drawing, struct figure *figure, guint index,
                       struct figure_point at)
{
    const json_t *design =
        json_array_get(json_object_get(drawing->tuning->advice, "designs"), index);
    const struct result_point *point = results_point(&drawing->tuning->designs, index);
    const char *role = json_string_value(json_object_get(design, "role"));
    at.x = x_of(drawing, figure, point, role);
    if (!drawing->path) {
        const char *verdict = json_is_true(json_object_get(design, "holds")) ? "Within the limits"
                                                                             : "Not within them";
        series_add(figure_series(figure, role ? role : verdict, SERIES_MARKERS), at);
        return;
    }
    if (!json_is_number(json_object_get(point->coordinates, drawing->path)))
        return;
    bool has_fits = json_array_size(json_object_get(design, "bounds"));
    series_add(has_fits ? figure_series(figure, "Best fit, among the plausible ones", SERIES_BAND)
                        : figure_series(figure, "", SERIES_LINE),
               at);
    g_autofree char *value = words_value(point, drawing->path);
    g_autofree char *label = role ? g_strconcat(role, ": ", value, NULL) : NULL;
    if (label)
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
        figure->x.label = g_strdup(drawing->by_cost ? "Cost a month" : "");
    figure_choose_scales(figure);
    figure->x.logarithmic |= drawing->path != NULL;
}

static struct figure *metric_figure(const struct drawing *drawing, const struct metric *metric,
                                    const json_t *column)
{
    bool p99 = json_is_true(json_object_get(column, "p99"));
    bool in_ms = metric->kind == METRIC_DURATION;
    double scale = in_ms ? S_PER_MS : 1;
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
        add_design(drawing, figure, i,
                   (struct figure_point){0, y.value * scale, y.ci_low * scale, y.ci_high * scale,
                                         point->partial});
    }
    const json_t *limit = json_object_get(column, "limit");
    if (json_is_number(limit))
        add_limit(figure, json_number_value(limit) * scale);
    label_axes(drawing, figure, quantity, in_ms ? "s" : metric->unit);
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
