#include "sim/render/figure/sweep.h"

#include <math.h>

#include "sim/render/words.h"

/* Beyond these a reader cannot tell them apart. */
enum {
    MOST_LINES = 14,
    SAMPLED_LINES = 7,
    MOST_CATEGORIES = 48,
    SAMPLED_CATEGORIES = 24,
    MOST_MARKERS = 40
};

/* A view, with what follows from all of its points. */
struct canvas {
    struct figure *figure;
    const struct sweep_view *view;
    struct grid *grid;
    const char *x_unit;
    double x_scale;
};

/* Milliseconds are shown as seconds once they reach one, unless the view has its own scale. */
static void choose_x_unit(struct canvas *canvas)
{
    const struct sweep_view *view = canvas->view;
    canvas->x_unit =
        json_string_value(json_object_get(results_point(view->results, 0)->units, view->path));
    canvas->x_scale = view->x_scale;
    for (guint i = 0;
         !canvas->x_scale && g_strcmp0(canvas->x_unit, "ms") == 0 && i < view->results->points->len;
         i++)
        if (result_coordinate(results_point(view->results, i), view->path) >= 1000) {
            canvas->x_unit = "s";
            canvas->x_scale = S_PER_MS;
        }
}

static void label_x_axis(const struct canvas *canvas)
{
    const char *path = canvas->view->path;
    struct figure_axis *axis = &canvas->figure->x;
    /* The categories may name themselves, and a label meant for the path would then mislead. */
    if (!results_sweeps(canvas->view->results, path) || !*words_path(path))
        figure_set_axis(axis, NULL, false);
    else if (!canvas->grid->numeric)
        figure_set_axis(axis, path, false);
    else if (!axis->label)
        axis->label = words_with_unit(path, canvas->x_unit);
}

static struct canvas canvas_open(struct figure *figure, const struct sweep_view *view)
{
    const struct results *results = view->results;
    const bool crossed =
        !view->path && json_object_size(results_point(results, 0)->coordinates) > 1;
    struct canvas canvas = {figure, view,
                            .grid = crossed ? grid_across(results, results_asked_path(results))
                                            : grid_new(results, view->path)};
    choose_x_unit(&canvas);
    label_x_axis(&canvas);
    return canvas;
}

/* Of more than `most`, it takes `shown` at even steps, the first and the last among them. */
static bool is_sampled(const struct grid_side *side, guint point, guint most, guint shown)
{
    const double step = (side->names->len - 1.0) / (shown - 1), index = side->of_point[point];
    return side->names->len <= most || round(round(index / step) * step) == index;
}

/* A figure says so if it leaves a point out. */
static bool shows_point(const struct canvas *canvas, guint point)
{
    const struct grid *grid = canvas->grid;
    if (is_sampled(&grid->lines, point, MOST_LINES, SAMPLED_LINES) &&
        (grid->numeric || is_sampled(&grid->values, point, MOST_CATEGORIES, SAMPLED_CATEGORIES)))
        return true;
    canvas->figure->sampled = true;
    return false;
}

static double scaled(double value, double scale)
{
    return scale == 0 ? value : value * scale;
}

static double x_of(const struct canvas *canvas, guint point)
{
    const struct sweep_view *view = canvas->view;
    if (canvas->grid->numeric)
        return scaled(result_coordinate(results_point(view->results, point), view->path),
                      canvas->x_scale);
    return figure_category(canvas->figure, grid_name(&canvas->grid->values, point));
}

static struct series *series_of(const struct canvas *canvas, guint point, const char *label,
                                enum series_style style)
{
    g_autofree char *full = words_joined(label, grid_name(&canvas->grid->lines, point));
    return figure_series(canvas->figure, full, style);
}

static const struct estimate *estimate_named(const struct result_point *point, const void *metric)
{
    return result_estimate(point, metric);
}

void figure_add_metric(struct figure *figure, const struct sweep_view *view, const char *metric,
                       const char *label)
{
    figure_add_estimates(figure, view, estimate_named, metric, label);
}

void figure_add_estimates(struct figure *figure, const struct sweep_view *view,
                          estimate_finder *find, const void *key, const char *label)
{
    const struct canvas canvas = canvas_open(figure, view);
    const bool crowded = canvas.grid->numeric && canvas.grid->values.names->len > MOST_MARKERS;
    for (guint i = 0; i < view->results->points->len; i++) {
        const struct result_point *point = results_point(view->results, i);
        const struct estimate *estimate = find(point, key);
        if (!estimate || !shows_point(&canvas, i))
            continue;
        struct figure_point drawn = {x_of(&canvas, i), estimate->value, estimate->ci_low,
                                     estimate->ci_high, point->partial};
        series_add(series_of(&canvas, i, label, crowded ? SERIES_BAND : SERIES_LINE),
                   view_scaled(view, drawn));
    }
    grid_free(canvas.grid);
}

static double fact_number(const struct result_point *point, const char *name)
{
    const struct fact *fact = result_fact(point, name);
    return fact && !fact->text ? fact->number : NAN;
}

static bool depends_on_x_alone(const struct canvas *canvas, number_finder *find, const char *name)
{
    const struct results *results = canvas->view->results;
    const struct grid_side *values = &canvas->grid->values;
    g_autofree const struct result_point **known =
        g_new0(const struct result_point *, values->names->len);
    for (guint i = 0; i < results->points->len; i++) {
        const struct result_point *point = results_point(results, i),
                                  **other = &known[values->of_point[i]];
        if (!*other || isnan(find(*other, name)))
            *other = point;
        if (islessgreater(find(point, name), find(*other, name)))
            return false;
    }
    return true;
}

void figure_add_fact(struct figure *figure, const struct sweep_view *view, const char *fact,
                     const char *label)
{
    figure_add_reference(figure, view, fact_number, fact, label);
}

void figure_add_reference(struct figure *figure, const struct sweep_view *view, number_finder *find,
                          const char *name, const char *label)
{
    const struct canvas canvas = canvas_open(figure, view);
    const bool shared = depends_on_x_alone(&canvas, find, name);
    for (guint i = 0; i < view->results->points->len; i++) {
        const double number = find(results_point(view->results, i), name);
        if (isnan(number) || !shows_point(&canvas, i))
            continue;
        struct series *series = shared ? figure_series(figure, label, SERIES_REFERENCE)
                                       : series_of(&canvas, i, label, SERIES_REFERENCE);
        series_add_exact(series, x_of(&canvas, i), scaled(number, view->y_scale));
    }
    grid_free(canvas.grid);
}

struct figure_point view_scaled(const struct sweep_view *view, struct figure_point point)
{
    return (struct figure_point){point.x, scaled(point.y, view->y_scale),
                                 scaled(point.low, view->y_scale),
                                 scaled(point.high, view->y_scale), point.partial};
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
