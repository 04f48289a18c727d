#include "sim/study/results.h"

#include <math.h>

static GArray *owning_array(guint element_bytes, GDestroyNotify clear)
{
    GArray *array = g_array_new(false, true, element_bytes);
    g_array_set_clear_func(array, clear);
    return array;
}

static void clear_row(void *element)
{
    g_free(((struct result_row *)element)->metric);
}

static void clear_expectation(void *element)
{
    g_free(((struct result_expectation *)element)->metric);
}

static void clear_default(void *element)
{
    struct result_default *setting = element;
    g_free(setting->path);
    g_free(setting->value);
    g_free(setting->ideal);
}

static void clear_point(void *element)
{
    struct result_point *point = element;
    json_decref(point->coordinates);
    json_decref(point->units);
    g_array_unref(point->rows);
    g_array_unref(point->series);
    g_array_unref(point->marks);
    g_array_unref(point->causes);
    g_array_unref(point->outages);
    g_array_unref(point->facts);
    g_ptr_array_unref(point->findings);
    g_hash_table_unref(point->severities);
}

struct results *results_new(void)
{
    struct results *results = g_new0(struct results, 1);
    results->points = owning_array(sizeof(struct result_point), clear_point);
    results->defaults = owning_array(sizeof(struct result_default), clear_default);
    results->expectations = owning_array(sizeof(struct result_expectation), clear_expectation);
    results->shard = UNSHARDED;
    return results;
}

struct result_point *results_add_point(struct results *results, json_t *coordinates)
{
    struct result_point point = {
        .coordinates = coordinates,
        .rows = owning_array(sizeof(struct result_row), clear_row),
        .series = g_array_new(false, false, sizeof(struct result_moment)),
        .marks = g_array_new(false, false, sizeof(struct result_moment)),
        .causes = g_array_new(false, false, sizeof(struct result_cause)),
        .outages = g_array_new(false, false, sizeof(struct result_outage)),
        .facts = facts_new(),
        .findings = g_ptr_array_new_with_free_func(g_free),
        .severities = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
    };
    g_array_append_val(results->points, point);
    return &g_array_index(results->points, struct result_point, results->points->len - 1);
}

void result_add_finding(struct result_point *point, const char *text, enum severity severity)
{
    g_ptr_array_add(point->findings, g_strdup(text));
    if (severity != SEVERITY_NOTE)
        g_hash_table_insert(point->severities, g_strdup(text),
                            g_memdup2(&severity, sizeof severity));
}

struct result_default *results_add_default(struct results *results, const char *path,
                                           const char *value, const char *ideal)
{
    struct result_default setting = {g_strdup(path), g_strdup(value), .ideal = g_strdup(ideal)};
    g_array_append_val(results->defaults, setting);
    return &g_array_index(results->defaults, struct result_default, results->defaults->len - 1);
}

bool results_partial(const struct results *results)
{
    for (guint i = 0; i < results->points->len; i++)
        if (results_point(results, i)->partial)
            return true;
    return false;
}

bool results_share_fact(const struct results *results, const struct fact *fact)
{
    for (guint i = 0; i < results->points->len; i++) {
        const struct fact *other = result_fact(results_point(results, i), fact->name);
        if (!other || g_strcmp0(other->text, fact->text) != 0 ||
            (!fact->text && other->number != fact->number))
            return false;
    }
    return true;
}

GPtrArray *results_metrics(const struct results *results,
                           bool (*passes)(const struct result_row *row))
{
    GPtrArray *metrics = g_ptr_array_new();
    for (guint i = 0; i < results->points->len; i++) {
        const GArray *rows = results_point(results, i)->rows;
        for (guint j = 0; j < rows->len; j++) {
            const struct result_row *row = &g_array_index(rows, struct result_row, j);
            if ((!passes || passes(row)) &&
                !g_ptr_array_find_with_equal_func(metrics, row->metric, g_str_equal, NULL))
                g_ptr_array_add(metrics, row->metric);
        }
    }
    return metrics;
}

bool row_is_chosen(const struct result_row *row)
{
    return row->chosen;
}

enum severity result_severity(const struct result_point *point, const char *finding)
{
    const enum severity *severity = g_hash_table_lookup(point->severities, finding);
    return severity ? *severity : SEVERITY_NOTE;
}

GPtrArray *results_findings(const struct results *results)
{
    GPtrArray *distinct = g_ptr_array_new();
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (int severity = SEVERITY_BROKEN; severity >= SEVERITY_NOTE; severity--)
        for (guint i = 0; i < results->points->len; i++) {
            const struct result_point *point = results_point(results, i);
            for (guint j = 0; j < point->findings->len; j++) {
                char *finding = point->findings->pdata[j];
                if ((int)result_severity(point, finding) == severity &&
                    g_hash_table_add(seen, finding))
                    g_ptr_array_add(distinct, finding);
            }
        }
    return distinct;
}

const struct result_row *result_row(const struct result_point *point, const char *metric)
{
    for (guint i = 0; i < point->rows->len; i++) {
        const struct result_row *row = &g_array_index(point->rows, struct result_row, i);
        if (g_str_equal(row->metric, metric))
            return row;
    }
    return NULL;
}

const struct estimate *result_estimate(const struct result_point *point, const char *metric)
{
    const struct result_row *row = result_row(point, metric);
    return row ? &row->estimate : NULL;
}

const struct fact *result_fact(const struct result_point *point, const char *name)
{
    for (guint i = 0; i < point->facts->len; i++) {
        const struct fact *fact = &g_array_index(point->facts, struct fact, i);
        if (g_str_equal(fact->name, name))
            return fact;
    }
    return NULL;
}

struct estimate result_difference(const struct result_point *from, const struct result_point *to,
                                  const char *metric)
{
    const struct result_row *first = result_row(from, metric), *second = result_row(to, metric);
    if (!first || !second)
        return (struct estimate){NAN, NAN, NAN, .samples = 0};
    return difference_between(&first->estimate, &first->residuals, &second->estimate,
                              &second->residuals);
}

void results_free(struct results *results)
{
    if (!results)
        return;
    g_free(results->name);
    g_free(results->description);
    g_free(results->model);
    g_array_unref(results->points);
    g_array_unref(results->defaults);
    g_array_unref(results->expectations);
    g_free(results);
}
