#include "sim/render/estimates.h"

#include <math.h>

#include "sim/render/words.h"

struct text_table *points_table(const struct results *results, const char *const *headings)
{
    struct text_table *table = text_table_new();
    text_table_row(table);
    const char *path;
    json_t *value;
    json_object_foreach (results_point(results, 0)->coordinates, path, value)
        text_table_cell(table, "%s", words_heading(path));
    for (; *headings; headings++)
        text_table_cell(table, "%s", *headings);
    return table;
}

void points_table_row(struct text_table *table, const struct result_point *point, bool first)
{
    text_table_row(table);
    const char *path;
    json_t *value;
    json_object_foreach (point->coordinates, path, value)
        text_table_take(table, first ? words_value(point, path) : g_strdup(""));
}

char *change_heading(const struct results *results, const struct grid *grid)
{
    const GPtrArray *values = grid->values.names;
    return values->len > 1 && !results->is_gathered
               ? g_strconcat("change from ", (char *)values->pdata[0], NULL)
               : g_strdup("");
}

char *change_text(const struct results *results, const struct grid *grid, guint point,
                  const char *metric, struct notation notation)
{
    const guint baseline = grid_baseline(grid, point);
    const struct estimate change =
        result_difference(results_point(results, baseline), results_point(results, point), metric);
    if (baseline == point || results->is_gathered || isnan(change.value))
        return g_strdup("");
    /* Between two that were never seen, or never varied, there is no change to tell. */
    g_autofree char *observed = words_observed(results_point(results, point),
                                               result_row(results_point(results, point), metric));
    return change.value == 0 && observed ? g_strdup("") : words_change(notation, &change);
}

char *remark_on_every_point(const struct results *results, const struct metric *metric)
{
    g_autofree char *first = NULL;
    for (guint i = 0; i < results->points->len; i++) {
        const struct result_point *point = results_point(results, i);
        const struct result_row *row = result_row(point, metric->name);
        g_autofree char *observed = row ? words_observed(point, row) : NULL;
        if (!observed)
            return NULL;
        g_autofree char *value = words_estimate(notation_of(metric), &row->estimate);
        g_autofree char *remark =
            isnan(row->estimate.value)
                ? g_strdup_printf("%s has no estimate at any point: %s.", metric->name, observed)
                : g_strdup_printf("%s is %s at every point: %s.", metric->name, value, observed);
        if (first && !g_str_equal(first, remark))
            return NULL;
        if (!first)
            first = g_steal_pointer(&remark);
    }
    return g_steal_pointer(&first);
}

guint count_imprecise(const struct results *results, const char *metric)
{
    guint count = 0;
    for (guint i = 0; i < results->points->len; i++) {
        const struct result_row *row = result_row(results_point(results, i), metric);
        count += row && row->imprecise;
    }
    return count;
}

/* What a row has beyond the estimate and its interval. */
struct extras {
    const char *change; /* NULL: there is no such column. */
    bool starred, median, samples;
    const char *observed_above; /* What the row above says in place of an interval; or NULL. */
};

static void add_estimate(struct text_table *table, const struct result_point *point,
                         const struct metric *metric, struct extras extras)
{
    const struct result_row *row = result_row(point, metric->name);
    const struct estimate *estimate = &row->estimate;
    const struct notation notation = notation_of(metric);
    g_autofree char *value = words_estimate(notation, estimate);
    text_table_cell(table, "%s%s", value, extras.starred ? " *" : "");
    g_autofree char *observed = words_observed(point, row);
    const bool repeats = observed && g_strcmp0(observed, extras.observed_above) == 0;
    text_table_take(table, repeats    ? g_strdup("as above")
                           : observed ? g_strdup(observed)
                                      : words_range(notation, estimate));
    if (extras.change && (!observed || *extras.change))
        text_table_cell(table, "%s", extras.change);
    if (observed)
        return;
    if (estimate->has_percentiles && extras.median)
        text_table_take(table, words_percentile(notation, &estimate->percentiles[P50]));
    if (estimate->has_percentiles)
        text_table_take(table, words_percentile(notation, &estimate->percentiles[P99]));
    if (extras.samples)
        text_table_take(table, words_count((double)estimate->samples));
}

struct text_table *table_of_metric(const struct results *results, const struct metric *metric,
                                   bool full)
{
    g_autoptr(grid_t) grid = grid_new(results, results_asked_path(results));
    g_autofree char *against = change_heading(results, grid);
    struct text_table *table = points_table(
        results, (const char *const[]){full ? "estimate" : metric->name, "95% interval",
                                       *against ? against : NULL, NULL});
    if (metric->kind == METRIC_DURATION && full)
        text_table_cell(table, "p50");
    if (metric->kind == METRIC_DURATION)
        text_table_cell(table, "p99");
    if (full)
        text_table_cell(table, "samples");
    const bool stars = full && count_imprecise(results, metric->name) < results->points->len;
    g_autofree char *above = NULL;
    for (guint i = 0; i < results->points->len; i++) {
        const struct result_point *point = results_point(results, i);
        const struct result_row *row = result_row(point, metric->name);
        g_autofree char *observed_above = g_steal_pointer(&above);
        points_table_row(table, point, true);
        if (!row) {
            text_table_cell(table, "-");
            text_table_cell(table, "not measured here");
            continue;
        }
        g_autofree char *change =
            *against ? change_text(results, grid, i, metric->name, notation_of(metric)) : NULL;
        add_estimate(table, point, metric,
                     (struct extras){change, stars && row->imprecise, full, full, observed_above});
        above = words_observed(point, row);
    }
    return table;
}

struct text_table *table_of_point(const struct results *results, const struct model *model,
                                  const GPtrArray *metrics)
{
    const struct result_point *point = results_point(results, 0);
    bool percentiles = false;
    for (guint i = 0; i < metrics->len; i++)
        percentiles |= result_estimate(point, metrics->pdata[i])->has_percentiles;
    struct text_table *table =
        points_table(results, (const char *const[]){"metric", "estimate", "95% interval",
                                                    percentiles ? "p50" : NULL, "p99", NULL});
    for (guint i = 0; i < metrics->len; i++) {
        const struct metric metric = metric_named(model, metrics->pdata[i]);
        points_table_row(table, point, i == 0);
        text_table_cell(table, "%s", metric.name);
        add_estimate(table, point, &metric, (struct extras){.median = true});
    }
    return table;
}
