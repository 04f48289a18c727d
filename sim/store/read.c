#include <math.h>

#include "sim/kernel/time.h"
#include "sim/stats/miss_share.h"
#include "sim/store/point_rows.h"
#include "sim/store/store.h"
#include "sim/yaml/names.h"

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
        store, "SELECT path, value, ideal, minor FROM assumptions WHERE study = ? ORDER BY rowid",
        SQL_VALUES(SQL_INTEGER(results->study)));
    while (sql_next(store, row))
        results_add_default(results, sql_column_text(row, 0), sql_column_text(row, 1),
                            sql_column_text(row, 2))
            ->minor = sqlite3_column_int(row, 3);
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

static struct residuals read_residuals(const struct point_rows *rows, const char *metric)
{
    struct tally groups[PERCENTILE_GROUPS] = {0};
    sqlite3_stmt *row =
        sql_query(rows->store,
                  "SELECT batch, x, y FROM batches CROSS JOIN batch_sums USING (study, "
                  "point_number, batch)" OWN_BATCHES " AND metric = ?3 ORDER BY batch",
                  SQL_VALUES(POINT_KEY(rows), SQL_TEXT(metric)));
    while (sql_next(rows->store, row))
        tally_episode(&groups[sqlite3_column_int64(row, 0) % PERCENTILE_GROUPS],
                      sql_column_real(row, 1), sql_column_real(row, 2));
    return residuals_of(groups);
}

/* Its sums are not those of its batches. */
static void read_miss_share(const struct point_rows *rows, struct result_row *result)
{
    struct batch_groups groups = {0};
    struct tally parts[PERCENTILE_GROUPS] = {0};
    rows_read_groups(rows, result->metric, &groups);
    result->sums = miss_share_tally(&groups, parts);
    result->residuals = residuals_of(parts);
    batch_groups_clear(&groups);
}

void rows_read_estimates(const struct point_rows *rows, bool paired, struct result_point *point)
{
    struct store *store = rows->store;
    const struct sql_value *key = SQL_VALUES(POINT_KEY(rows));
    enum { FIRST_PERCENTILE = 9, FIRST_SUM = FIRST_PERCENTILE + 3 * PERCENTILE_COUNT };
    sqlite3_stmt *row = sql_query(
        store,
        "SELECT metric, chosen, imprecise, value, ci_low, ci_high, samples, kind, denominator, "
        "p10, p10_ci_low, p10_ci_high, p50, p50_ci_low, p50_ci_high, p90, p90_ci_low, p90_ci_high, "
        "p99, p99_ci_low, p99_ci_high, sums.* FROM point_estimates JOIN metrics USING (study, "
        "metric) "
        "LEFT JOIN (SELECT sum(episodes), sum(x), sum(y), sum(xx), sum(xy), sum(yy), "
        "max(allowance), sum(neglected), "
        "metric AS summed FROM batch_sums" OWN_BATCHES
        " GROUP BY metric) AS sums ON summed = metric "
        "WHERE study = ?1 AND point_number = ?2 ORDER BY position",
        key);
    while (sql_next(store, row)) {
        struct result_row result = {
            .metric = g_strdup(sql_column_text(row, 0)),
            .chosen = sqlite3_column_int(row, 1),
            .imprecise = sqlite3_column_int(row, 2),
            .estimate = {.value = sql_column_real(row, 3),
                         .ci_low = sql_column_real(row, 4),
                         .ci_high = sql_column_real(row, 5),
                         .samples = sqlite3_column_int64(row, 6)},
            .kind = names_find(metric_kind_names, sql_column_text(row, 7)),
            .denominator = g_intern_string(sql_column_text(row, 8)),
        };
        result.estimate.has_percentiles = result.kind == METRIC_DURATION;
        for (int i = 0, column = FIRST_PERCENTILE; i < PERCENTILE_COUNT; i++, column += 3)
            result.estimate.percentiles[i] =
                (struct percentile){sql_column_real(row, column), sql_column_real(row, column + 1),
                                    sql_column_real(row, column + 2)};
        if (sqlite3_column_type(row, FIRST_SUM) != SQLITE_NULL)
            result.sums = rows_column_sums(row, FIRST_SUM);
        if (g_str_equal(result.metric, "slo_miss_share"))
            read_miss_share(rows, &result);
        else if (paired)
            result.residuals = read_residuals(rows, result.metric);
        g_array_append_val(point->rows, result);
    }
    point->replications =
        sql_integer(store, "SELECT sum(replications) FROM batches" OWN_BATCHES, key);
}

/* From three columns. */
static struct estimate column_estimate(sqlite3_stmt *row, int first)
{
    return (struct estimate){sql_column_real(row, first), sql_column_real(row, first + 1),
                             .ci_high = sql_column_real(row, first + 2)};
}

static void read_causes(struct store *store, const struct sql_value *key,
                        struct result_point *point)
{
    sqlite3_stmt *row = sql_query(store,
                                  "SELECT metric, cause, value, ci_low, ci_high, "
                                  "ifnull(typical_incident, -1), ifnull(worst_incident, -1) "
                                  "FROM causes JOIN metrics USING (study, metric) WHERE study = ? "
                                  "AND point_number = ? ORDER BY position, value DESC, cause",
                                  key);
    while (sql_next(store, row)) {
        struct result_cause cause = {
            g_intern_string(sql_column_text(row, 0)), g_intern_string(sql_column_text(row, 1)),
            column_estimate(row, 2), sqlite3_column_int64(row, 5), sqlite3_column_int64(row, 6)};
        g_array_append_val(point->causes, cause);
    }
}

static void read_outages(struct store *store, const struct sql_value *key,
                         struct result_point *point)
{
    sqlite3_stmt *row = sql_query(store,
                                  "SELECT over_ms, per_year, ci_low, ci_high FROM point_outages "
                                  "WHERE study = ? AND point_number = ? ORDER BY over_ms",
                                  key);
    while (sql_next(store, row)) {
        struct result_outage outage = {sql_column_real(row, 0), column_estimate(row, 1)};
        g_array_append_val(point->outages, outage);
    }
}

static void read_description(struct store *store, const struct sql_value *key,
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
    row = sql_query(
        store,
        "SELECT text, severity FROM findings WHERE study = ? AND point_number = ? ORDER BY rowid",
        key);
    while (sql_next(store, row))
        result_add_finding(point, sql_column_text(row, 0), sqlite3_column_int(row, 1));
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
    sqlite3_stmt *row =
        sql_query(store,
                  "SELECT point, partial, units, NOT batches_done AND (partial OR shards > 1), "
                  "slo_latency_ms, slo_target, slo_window_ms "
                  "FROM points JOIN studies USING (study) WHERE study = ? ORDER BY point_number",
                  SQL_VALUES(SQL_INTEGER(results->study)));
    while (sql_next(store, row)) {
        struct result_point *point =
            results_add_point(results, json_loads(sql_column_text(row, 0), 0, NULL));
        point->partial = sqlite3_column_int(row, 1);
        point->not_run = sqlite3_column_int(row, 3);
        point->slo = (struct slo_settings){llround(sqlite3_column_double(row, 4) * NS_PER_MS),
                                           sqlite3_column_double(row, 5),
                                           llround(sqlite3_column_double(row, 6) * NS_PER_MS)};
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
        rows_read_estimates(&rows, results->points->len > 1, point);
        read_causes(store, key, point);
        read_outages(store, key, point);
        read_description(store, key, point);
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
        for (guint i = 0; i < found->len; i++) {
            struct incident *incident = found->pdata[i];
            if (incident->cause && !incident->is_typical && !incident->is_worst)
                incident_free(incident);
            else
                g_array_append_vals(incidents, &(struct stored_incident){point, incident}, 1);
        }
    }
    return sql_end(store, error) ? g_steal_pointer(&incidents) : NULL;
}
