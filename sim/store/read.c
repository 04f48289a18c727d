#include <math.h>

#include "sim/stats/percentiles.h"
#include "sim/store/point_rows.h"
#include "sim/store/store.h"

static void read_heading(struct store *store, int64_t study, struct results *results)
{
    sqlite3_stmt *row = sql_query(
        store,
        "SELECT study, name, description, model, seed, mode = 'exact', shard, shards FROM studies "
        "WHERE status != 'running' AND study = ?",
        SQL_VALUES(SQL_INTEGER(study)));
    while (sql_next(store, row)) {
        results->study = sqlite3_column_int64(row, 0);
        results->name = g_strdup(sql_column_text(row, 1));
        results->description = g_strdup(sql_column_text(row, 2));
        results->model = g_strdup(sql_column_text(row, 3));
        results->seed = sqlite3_column_int64(row, 4);
        results->exact = sqlite3_column_int(row, 5);
        results->shard = (struct shard){sqlite3_column_int64(row, 6), sqlite3_column_int64(row, 7)};
    }
}

static void read_defaults(struct store *store, struct results *results)
{
    sqlite3_stmt *row = sql_query(
        store, "SELECT path, value, ideal FROM assumptions WHERE study = ? ORDER BY rowid",
        SQL_VALUES(SQL_INTEGER(results->study)));
    while (sql_next(store, row))
        results_add_default(results, sql_column_text(row, 0), sql_column_text(row, 1),
                            sql_column_text(row, 2));
}

static void read_expectations(struct store *store, struct results *results)
{
    sqlite3_stmt *row =
        sql_query(store, "SELECT metric, min, max FROM expectations WHERE study = ? ORDER BY rowid",
                  SQL_VALUES(SQL_INTEGER(results->study)));
    while (sql_next(store, row)) {
        struct result_expectation expectation = {g_strdup(sql_column_text(row, 0)),
                                                 sql_column_real(row, 1), sql_column_real(row, 2)};
        g_array_append_val(results->expectations, expectation);
    }
}

static void read_rows(struct store *store, const struct sql_value *key, struct result_point *point)
{
    sqlite3_stmt *row = sql_query(
        store,
        "SELECT metric, chosen, imprecise, value, ci_low, ci_high, samples, kind = 'duration', "
        "p10, p50, p90, p99 FROM point_estimates JOIN metrics USING (study, metric) "
        "WHERE study = ? AND point_number = ? ORDER BY position",
        key);
    while (sql_next(store, row)) {
        struct result_row result = {
            .metric = g_strdup(sql_column_text(row, 0)),
            .chosen = sqlite3_column_int(row, 1),
            .imprecise = sqlite3_column_int(row, 2),
            .estimate = {.value = sql_column_real(row, 3),
                         .ci_low = sql_column_real(row, 4),
                         .ci_high = sql_column_real(row, 5),
                         .samples = sqlite3_column_int64(row, 6),
                         .has_percentiles = sqlite3_column_int(row, 7)},
        };
        for (int i = 0; i < PERCENTILE_COUNT; i++)
            result.estimate.percentiles[i] =
                (struct percentile){sql_column_real(row, 8 + i), NAN, NAN};
        g_array_append_val(point->rows, result);
    }
}

struct grouping {
    struct shard shard;
    struct batch_groups *of_metric;
};

static void group_batch(void *context, size_t point, const struct batch *batch)
{
    const struct grouping *grouping = context;
    for (size_t i = 0; shard_owns(grouping->shard, point, batch->index) && i < batch->metric_count;
         i++)
        batch_groups_add(&grouping->of_metric[i], &batch->tallies[i]);
}

/* The intervals of percentiles are not stored: they follow from the batches' histograms. */
static void bound_percentiles(struct point_rows rows, struct shard shard,
                              struct result_point *point)
{
    g_autoptr(GPtrArray) estimates = g_ptr_array_new();
    g_autoptr(GArray) metrics = g_array_new(true, true, sizeof(struct metric));
    for (guint i = 0; i < point->rows->len; i++) {
        struct result_row *row = &g_array_index(point->rows, struct result_row, i);
        if (isnan(row->estimate.percentiles[P50].value))
            continue;
        g_ptr_array_add(estimates, &row->estimate);
        g_array_append_vals(metrics, &(struct metric){.name = row->metric}, 1);
    }
    if (!metrics->len)
        return;
    rows.metrics = (struct metric *)metrics->data;
    rows.measured = UINT64_MAX;
    g_autofree struct batch_groups *groups = g_new0(struct batch_groups, metrics->len);
    rows_read_batches(&rows, group_batch, &(struct grouping){shard, groups});
    for (guint i = 0; i < metrics->len; i++) {
        percentiles_bound(&groups[i], estimates->pdata[i]);
        batch_groups_clear(&groups[i]);
    }
}

static void read_survey(struct store *store, const struct sql_value *key,
                        struct result_point *point)
{
    sqlite3_stmt *row = sql_query(
        store,
        "SELECT name, number, text FROM facts WHERE study = ? AND point_number = ? ORDER BY rowid",
        key);
    while (sql_next(store, row)) {
        struct fact fact = {g_strdup(sql_column_text(row, 0)), sql_column_real(row, 1),
                            g_strdup(sql_column_text(row, 2))};
        g_array_append_val(point->facts, fact);
    }
    row = sql_query(store,
                    "SELECT text FROM findings WHERE study = ? AND point_number = ? ORDER BY rowid",
                    key);
    while (sql_next(store, row))
        g_ptr_array_add(point->findings, g_strdup(sql_column_text(row, 0)));
}

static void read_series(struct store *store, const struct sql_value *key,
                        struct result_point *point)
{
    sqlite3_stmt *row = sql_query(store,
                                  "SELECT name, at_ms, value, ci_low, ci_high, mark FROM "
                                  "time_series WHERE study = ? AND point_number = ? ORDER BY rowid",
                                  key);
    while (sql_next(store, row)) {
        struct result_moment moment = {g_intern_string(sql_column_text(row, 0)),
                                       sql_column_real(row, 1), sql_column_real(row, 2),
                                       sql_column_real(row, 3), sql_column_real(row, 4)};
        g_array_append_val(sqlite3_column_int(row, 5) ? point->marks : point->series, moment);
    }
}

static void read_points(struct store *store, struct results *results)
{
    sqlite3_stmt *row = sql_query(store,
                                  "SELECT point, partial, units FROM points JOIN "
                                  "studies USING (study) WHERE study = ? ORDER BY point_number",
                                  SQL_VALUES(SQL_INTEGER(results->study)));
    while (sql_next(store, row)) {
        struct result_point *point =
            results_add_point(results, json_loads(sql_column_text(row, 0), 0, NULL));
        point->partial = sqlite3_column_int(row, 1);
        point->units = json_loads(sql_column_text(row, 2), 0, NULL);
    }
}

static void read_details(struct store *store, struct results *results)
{
    read_defaults(store, results);
    read_expectations(store, results);
    for (guint i = 0; i < results->points->len; i++) {
        struct result_point *point = &g_array_index(results->points, struct result_point, i);
        const struct point_rows rows = {store, results->study, .point = i};
        const struct sql_value *key = SQL_VALUES(POINT_KEY(&rows));
        read_rows(store, key, point);
        bound_percentiles(rows, results->shard, point);
        read_survey(store, key, point);
        if (results->points->len <= MOST_TIMED_POINTS)
            read_series(store, key, point);
    }
}

static struct results *read_study(struct store *store, int64_t study, bool details, GError **error)
{
    struct results *results = results_new();
    sql_script(store, "BEGIN");
    read_heading(store, study, results);
    if (!results->study && !store->failure)
        fail_with(&store->failure, ERROR_INPUT,
                  "%s: study %" G_GINT64_FORMAT " is gone, or another run has resumed it",
                  store->path, study);
    read_points(store, results);
    if (details)
        read_details(store, results);
    if (!sql_end(store, error))
        g_clear_pointer(&results, results_free);
    return results;
}

struct results *store_read_results(struct store *store, int64_t study, GError **error)
{
    return read_study(store, study, true, error);
}

struct results *store_read_outline(struct store *store, int64_t study, GError **error)
{
    return read_study(store, study, false, error);
}

static void clear_stored_incident(void *element)
{
    incident_free(((struct stored_incident *)element)->incident);
}

GArray *store_read_incidents(struct store *store, int64_t study, GError **error)
{
    g_autoptr(GArray) incidents = g_array_new(false, false, sizeof(struct stored_incident));
    g_array_set_clear_func(incidents, clear_stored_incident);
    sql_script(store, "BEGIN");
    size_t point_count = rows_count_points(store, study);
    for (size_t point = 0; point < point_count; point++) {
        g_autoptr(GPtrArray) found = g_ptr_array_new();
        rows_read_incidents(&(struct point_rows){store, study, .point = point}, found);
        for (guint i = 0; i < found->len; i++)
            g_array_append_vals(incidents, &(struct stored_incident){point, found->pdata[i]}, 1);
    }
    return sql_end(store, error) ? g_steal_pointer(&incidents) : NULL;
}
