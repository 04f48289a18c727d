#include "sim/store/point_rows.h"

#include <math.h>

#include "sim/scenario/examples.h"

#define WHOLE_STUDY                                                                                \
    "(SELECT study FROM studies WHERE study = ? AND status = 'complete' AND shards = 1)"

const char *const metric_kind_names[] = {[METRIC_SHARE] = "share",
                                         [METRIC_COUNT] = "count",
                                         [METRIC_AMOUNT] = "amount",
                                         [METRIC_MEAN] = "mean",
                                         [METRIC_DURATION] = "duration",
                                         [METRIC_COMPLEMENT] = "complement",
                                         NULL};

static void write_incident(const struct point_rows *rows, const struct incident *incident)
{
    sql_run(rows->store, "INSERT INTO incidents VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            SQL_VALUES(POINT_KEY(rows), SQL_INTEGER(incident->number),
                       SQL_REAL(incident->duration_ms), SQL_INTEGER(incident->recovered),
                       SQL_TEXT(incident->outcome), SQL_TEXT(incident->cause),
                       SQL_REAL(incident->cause ? incident->harm_s : NAN),
                       SQL_REAL(incident->cause ? incident->draw : NAN),
                       SQL_INTEGER(incident->is_typical), SQL_INTEGER(incident->is_worst)));
    for (guint i = 0; i < incident->steps->len; i++) {
        const struct incident_step *step = &g_array_index(incident->steps, struct incident_step, i);
        sql_run(rows->store, "INSERT INTO incident_steps VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                SQL_VALUES(POINT_KEY(rows), SQL_INTEGER(incident->number), SQL_INTEGER(i + 1),
                           SQL_INTEGER(step->at_ns), SQL_TEXT(step->kind), SQL_TEXT(step->actor),
                           SQL_TEXT(step->text)));
    }
}

void rows_write_incidents(const struct point_rows *rows, struct incident_sample *sample)
{
    const struct sql_value *key = SQL_VALUES(POINT_KEY(rows));
    sql_run(rows->store, "DELETE FROM incident_steps WHERE study = ? AND point_number = ?", key);
    sql_run(rows->store, "DELETE FROM incidents WHERE study = ? AND point_number = ?", key);
    int64_t last = -1;
    for (guint i = 0; i < sample->incidents->len; i++) {
        const struct incident *incident = sample->incidents->pdata[i];
        write_incident(rows, incident);
        last = MAX(last, incident->number);
    }
    examples_mark(sample->examples, EXAMPLES_SAMPLED);
    for (guint i = 0; i < sample->examples->len; i++) {
        struct incident *example = sample->examples->pdata[i];
        example->number = ++last;
        write_incident(rows, example);
    }
}

static void read_steps(const struct point_rows *rows, struct incident *incident)
{
    sqlite3_stmt *row = sql_query(rows->store,
                                  "SELECT at_ns, kind, actor, text FROM incident_steps WHERE "
                                  "study = ? AND point_number = ? AND incident = ? ORDER BY step",
                                  SQL_VALUES(POINT_KEY(rows), SQL_INTEGER(incident->number)));
    while (sql_next(rows->store, row))
        incident_step(incident, sqlite3_column_int64(row, 0), sql_column_text(row, 1),
                      sql_column_text(row, 2), sql_column_text(row, 3));
}

void rows_read_incidents(const struct point_rows *rows, GPtrArray *incidents)
{
    sqlite3_stmt *row = sql_query(rows->store,
                                  "SELECT incident, duration_ms, recovered, outcome, cause, "
                                  "harm_s, draw, typical, worst FROM incidents "
                                  "WHERE study = ? AND point_number = ? ORDER BY 1",
                                  SQL_VALUES(POINT_KEY(rows)));
    while (sql_next(rows->store, row)) {
        struct incident *incident = incident_new(sqlite3_column_int64(row, 0));
        incident->duration_ms = sql_column_real(row, 1);
        incident->recovered = sqlite3_column_int(row, 2);
        incident->outcome = g_strdup(sql_column_text(row, 3));
        incident->cause = g_intern_string(sql_column_text(row, 4));
        incident->harm_s = sqlite3_column_double(row, 5);
        incident->draw = sqlite3_column_double(row, 6);
        incident->is_typical = sqlite3_column_int(row, 7);
        incident->is_worst = sqlite3_column_int(row, 8);
        read_steps(rows, incident);
        g_ptr_array_add(incidents, incident);
    }
}

static void write_estimate(const struct point_rows *rows, const struct point_outcome *outcome,
                           size_t metric)
{
    struct estimate estimate =
        tally_estimate(&outcome->tallies[metric], rows->metrics[metric].kind);

    sql_run(rows->store,
            "REPLACE INTO point_estimates (study, point_number, metric, value, ci_low, ci_high, "
            "samples, "
            "p10, p50, p90, p99, chosen, imprecise) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            SQL_VALUES(
                POINT_KEY(rows), SQL_TEXT(rows->metrics[metric].name), SQL_REAL(estimate.value),
                SQL_REAL(estimate.ci_low), SQL_REAL(estimate.ci_high),
                SQL_INTEGER(estimate.samples), SQL_REAL(estimate.percentiles[P10].value),
                SQL_REAL(estimate.percentiles[P50].value),
                SQL_REAL(estimate.percentiles[P90].value),
                SQL_REAL(estimate.percentiles[P99].value), SQL_INTEGER(rows->chosen >> metric & 1),
                SQL_INTEGER(outcome->imprecise >> metric & 1)));
}

static void write_series(const struct point_rows *rows, const struct time_series *series)
{
    bool mark = series->kind == TIME_MARK;
    for (size_t bin = 0; bin < series->bin_count; bin++) {
        struct estimate estimate = time_series_estimate(series, bin);
        sql_run(rows->store, "INSERT INTO time_series VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
                SQL_VALUES(POINT_KEY(rows), SQL_TEXT(series->name), SQL_INTEGER(mark),
                           SQL_REAL(mark ? estimate.value : time_series_middle_ms(series, bin)),
                           SQL_REAL(estimate.value), SQL_REAL(estimate.ci_low),
                           SQL_REAL(estimate.ci_high), SQL_INTEGER(estimate.samples)));
    }
}

void rows_write_outcome(const struct point_rows *rows, const struct point_outcome *outcome)
{
    for (size_t metric = 0; metric < outcome->metric_count; metric++)
        if (rows->measured >> metric & 1)
            write_estimate(rows, outcome, metric);
    rows_bound_percentiles(rows);
    rows_write_causes(rows, outcome);
    rows_write_outages(rows, outcome);
    for (guint i = 0; i < outcome->series->len; i++)
        write_series(rows, outcome->series->pdata[i]);
    sql_run(rows->store,
            "UPDATE points SET batches_done = ?3, batches_planned = ?4, partial = ?5 "
            "WHERE study = ?1 AND point_number = ?2",
            SQL_VALUES(POINT_KEY(rows), SQL_INTEGER(outcome->batches_done),
                       SQL_INTEGER(outcome->batches_planned), SQL_INTEGER(outcome->partial)));
}

int64_t rows_count_points(struct store *store, int64_t study)
{
    return sql_integer(store, "SELECT count(*) FROM points WHERE study = ?",
                       SQL_VALUES(SQL_INTEGER(study)));
}

static void write_differences(const struct point_rows *rows, const struct result_point *first,
                              const struct result_point *point)
{
    for (guint i = 0; i < point->rows->len; i++) {
        const char *metric = g_array_index(point->rows, struct result_row, i).metric;
        struct estimate difference = result_difference(first, point, metric);
        if (!isnan(difference.value))
            sql_run(rows->store, "INSERT INTO point_differences VALUES (?, ?, ?, ?, ?, ?)",
                    SQL_VALUES(POINT_KEY(rows), SQL_TEXT(metric), ESTIMATE_VALUES(difference)));
    }
}

void rows_write_differences(struct store *store, int64_t study)
{
    struct results *pair = results_new();
    size_t count = rows_count_points(store, study);
    for (size_t point = 0; count > 1 && point < count; point++) {
        const struct point_rows rows = {store, study, .point = point};
        g_array_set_size(pair->points, MIN(point, 1));
        rows_read_estimates(&rows, true, results_add_point(pair, NULL));
        if (point > 0)
            write_differences(&rows, results_point(pair, 0), results_point(pair, 1));
    }
    results_free(pair);
}

void rows_end_study(struct store *store, int64_t study)
{
    rows_write_differences(store, study);
    const struct sql_value *key = SQL_VALUES(SQL_INTEGER(study));
    sql_run(store,
            "UPDATE studies SET ended_at = " SQL_NOW ", status = (SELECT iif(max(partial), "
            "'partial', 'complete') FROM points WHERE study = ?1) WHERE study = ?1",
            key);
    /* These are bulky, and only a resume or a merge needs them. */
    sql_run(store, "DELETE FROM batch_series WHERE study = " WHOLE_STUDY, key);
    sql_run(store, "DELETE FROM batch_causes WHERE study = " WHOLE_STUDY, key);
}
