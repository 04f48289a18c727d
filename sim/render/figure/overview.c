#include "sim/render/figure/overview.h"

#include <math.h>

#include "sim/render/figure/scale.h"
#include "sim/render/figure/study.h"
#include "sim/render/overview.h"
#include "sim/render/words.h"

#define BAD_MINUTES "Bad minutes a year"
enum { MOST_BARS = 10, MOST_CAUSE_LINES = 5, MOST_CURVES = 14 };
static const double RAREST_PER_YEAR = 1e-3;

static const struct named_tick LENGTH_TICKS[] = {
    {1e-3, "1 ms"}, {1e-2, "10 ms"},  {0.1, "100 ms"},    {1, "1 s"},
    {10, "10 s"},   {60, "1 min"},    {300, "5 min"},     {3600, "1 h"},
    {21600, "6 h"}, {86400, "1 day"}, {604800, "1 week"}, {0, NULL}};
static const struct named_tick RATE_TICKS[] = {{1e6, "1,000,000 a year"},
                                               {1e5, "100,000 a year"},
                                               {1e4, "10,000 a year"},
                                               {1e3, "1,000 a year"},
                                               {100, "100 a year"},
                                               {10, "10 a year"},
                                               {1, "once a year"},
                                               {0.1, "once in 10 years"},
                                               {1e-2, "once in 100 years"},
                                               {1e-3, "once in 1,000 years"},
                                               {1e-4, "once in 10,000 years"},
                                               {1e-5, "once in 10⁵ years"},
                                               {1e-6, "once in 10⁶ years"},
                                               {1e-9, "once in 10⁹ years"},
                                               {0, NULL}};

static struct figure_point drawn(const struct result_point *point, double x,
                                 const struct estimate *estimate, double scale)
{
    return (struct figure_point){x, estimate->value * scale, estimate->ci_low * scale,
                                 estimate->ci_high * scale, point->partial};
}

static void add_allowance(struct figure *figure, double unavailability, bool is_target)
{
    g_autofree char *name = g_strdup_printf("%.10g%% allows%s", 100 - 100 * unavailability,
                                            is_target ? " (the target)" : "");
    series_add_exact(figure_series(figure, "", SERIES_BARS), figure_category(figure, name),
                     unavailability * MINUTES_PER_YEAR);
}

/* One number gets its meaning from the target, or else from the whole nines on either side. */
static void add_one_availability(struct figure *figure, const struct result_point *point)
{
    const struct estimate *bad = result_estimate(point, UNAVAILABILITY);
    series_add(figure_series(figure, "", SERIES_BARS),
               drawn(point, figure_category(figure, "This deployment"), bad, MINUTES_PER_YEAR));
    if (point->slo.target)
        add_allowance(figure, 1 - point->slo.target, true);
    for (int i = 0; !point->slo.target && bad->value > 1e-9 && i < 2; i++)
        add_allowance(figure, pow(10, ceil(log10(bad->value)) - i), false);
}

static double error_budget(const struct result_point *point, G_GNUC_UNUSED const char *name)
{
    return point->slo.target ? 1 - point->slo.target : NAN;
}

static struct figure *availability_figure(const struct results *results)
{
    struct figure *figure = figure_new(FIGURE_AVAILABILITY, "How much of the year is bad");
    figure_set_axis(&figure->y, BAD_MINUTES, false);
    if (results->points->len == 1) {
        add_one_availability(figure, results_point(results, 0));
        return figure;
    }
    const struct sweep_view view = {results, figure_usual_path(results),
                                    .y_scale = MINUTES_PER_YEAR};
    figure_add_metric(figure, &view, UNAVAILABILITY, "");
    figure_add_reference(figure, &view, error_budget, NULL, "Error budget");
    figure_choose_scales(figure);
    return figure;
}

/* `name` is a struct result_cause, of any point. */
static const struct estimate *same_cause(const struct result_point *point, const void *name)
{
    const struct result_cause *wanted = name;
    for (guint i = 0; i < point->causes->len; i++) {
        const struct result_cause *cause = &g_array_index(point->causes, struct result_cause, i);
        if (cause->metric == wanted->metric && cause->cause == wanted->cause)
            return &cause->estimate;
    }
    return NULL;
}

/* The greatest cause, at any point, that the figure does not have yet. NULL after the leading ones.
 */
static const struct result_cause *next_cause(const struct results *results, const char *metric,
                                             GPtrArray *taken)
{
    const struct result_cause *greatest = NULL;
    for (guint i = 0; i < results->points->len; i++) {
        const GArray *causes = results_point(results, i)->causes;
        for (guint j = 0; j < causes->len; j++) {
            const struct result_cause *cause = &g_array_index(causes, struct result_cause, j);
            if (g_str_equal(cause->metric, metric) &&
                cause->estimate.value > (greatest ? greatest->estimate.value : 0) &&
                cause->estimate.value >=
                    LEAST_LEADING_SHARE *
                        result_estimate(results_point(results, i), metric)->value &&
                !g_ptr_array_find(taken, cause->cause, NULL))
                greatest = cause;
        }
    }
    if (greatest)
        g_ptr_array_add(taken, (char *)greatest->cause);
    return greatest;
}

static struct figure *causes_figure(const struct results *results, const struct metric *metric)
{
    const bool yearly = overview_applies(results), alone = results->points->len == 1;
    const struct result_point *first = results_point(results, 0);
    g_autofree char *title = g_strconcat("What causes the ", metric->label, NULL);
    g_autofree char *label = words_capitalised(metric->label);
    struct figure *figure = figure_new(FIGURE_CAUSES, title);
    figure->y.label = yearly ? g_strdup(BAD_MINUTES) : words_with_unit(label, metric_unit(metric));
    /* The lines are the causes, so a second swept path makes each point a row. */
    const struct sweep_view view = {
        results, json_object_size(first->coordinates) == 1 ? figure_usual_path(results) : "",
        .y_scale = yearly ? MINUTES_PER_YEAR : 1};
    g_autoptr(GPtrArray) taken = g_ptr_array_new();
    const struct result_cause *cause;
    while (taken->len < (alone ? MOST_BARS : MOST_CAUSE_LINES) &&
           (cause = next_cause(results, metric->name, taken)))
        if (alone)
            series_add(figure_series(figure, "", SERIES_BARS),
                       drawn(first, figure_category(figure, cause->cause), &cause->estimate,
                             view.y_scale));
        else
            figure_add_estimates(figure, &view, same_cause, cause, cause->cause);
    figure->x.logarithmic = false;
    return figure;
}

static void mark_long_outages(struct figure *figure, const struct result_point *point)
{
    const struct estimate *rate = outages_over(point, LONG_OUTAGE_MS);
    if (!rate || !(rate->value > 0))
        return;
    g_autofree char *length = words_duration(LONG_OUTAGE_MS);
    g_autofree char *often = words_how_often(rate);
    g_autofree char *label = g_strdup_printf("Over %s: %s", length, often);
    figure_add_mark(figure, LONG_OUTAGE_MS * S_PER_MS, label, NULL);
}

static struct figure *outages_figure(const struct results *results)
{
    struct figure *figure = figure_new(FIGURE_OUTAGES, "How often long outages happen");
    figure->x = (struct figure_axis){g_strdup("Outage longer than"), true, LENGTH_TICKS};
    figure->y = (struct figure_axis){g_strdup("How often"), true, RATE_TICKS};
    const guint count = results->points->len, step = (count + MOST_CURVES - 1) / MOST_CURVES;
    figure->sampled = step > 1;
    for (guint i = 0; i < count; i += step) {
        const struct result_point *point = results_point(results, i);
        g_autofree char *place = words_place(point, NULL);
        for (guint j = 0; j < point->outages->len; j++) {
            const struct result_outage *outage =
                &g_array_index(point->outages, struct result_outage, j);
            const struct estimate *rate = &outage->per_year;
            if (outage->over_ms > 0 && rate->ci_high > 0)
                series_add(figure_series(figure, place, SERIES_LINE),
                           drawn(point, outage->over_ms * S_PER_MS, rate, 1));
            /* The far tail would take most of the picture, and nobody plans for it. */
            if (outage->over_ms > 0 && rate->value < RAREST_PER_YEAR)
                break;
        }
    }
    if (count == 1)
        mark_long_outages(figure, results_point(results, 0));
    return figure;
}

void figures_add_overview(const struct results *results, const struct model *model,
                          GPtrArray *figures)
{
    const char *harm = overview_harm(results);
    if (!harm)
        return;
    const struct metric metric = metric_named(model, harm);
    if (overview_applies(results))
        figure_keep(figures, availability_figure(results));
    figure_keep(figures, causes_figure(results, &metric));
    if (overview_applies(results))
        figure_keep(figures, outages_figure(results));
}
