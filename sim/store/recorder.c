#include "sim/store/recorder.h"

#include <math.h>

#include "sim/kernel/time.h"
#include "sim/store/point_rows.h"

#define WRITE_INTERVAL_US G_USEC_PER_SEC

/* What one point has yet to write. */
struct backlog {
    struct point_rows rows;
    GPtrArray *batches; /* struct batch, without incidents */
    struct incident_sample incidents;
    bool incidents_changed;
};

struct recorder {
    struct store *store;
    const struct scenario *scenario;
    struct study *study;
    enum recorder_start start;
    int64_t number, attempt, written_at_us;
    struct backlog *backlogs;
};

/* What a resumed study must share with the stored one. */
#define IDENTITY(recorder)                                                                         \
    SQL_TEXT(study_fingerprint((recorder)->study)),                                                \
        SQL_INTEGER((recorder)->scenario->points[0].run.seed),                                     \
        SQL_TEXT(study_is_exact((recorder)->study) ? "exact" : "default"),                         \
        SQL_TEXT(CACHEQUAKE_VERSION), SQL_INTEGER(study_shard((recorder)->study).number),          \
        SQL_INTEGER(study_shard((recorder)->study).count)
#define IDENTITY_COLUMNS "fingerprint, seed, mode, program_version, shard, shards"

static void write_heading(struct recorder *recorder)
{
    const struct scenario *scenario = recorder->scenario;
    recorder->number = sql_integer(
        recorder->store,
        "INSERT INTO studies (" IDENTITY_COLUMNS ", name, description, model, scenario, units) "
        "VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING study",
        SQL_VALUES(IDENTITY(recorder), SQL_TEXT(scenario->name), SQL_TEXT(scenario->description),
                   SQL_TEXT(scenario->model->name), SQL_TEXT(scenario->resolved_yaml),
                   SQL_TEXT(scenario->units)));
    const struct sql_value study = SQL_INTEGER(recorder->number);
    for (size_t i = 0; i < scenario->assumption_count; i++) {
        const struct assumption *assumption = &scenario->assumptions[i];
        const enum bearing bearing = study_bearing(recorder->study, assumption->path);
        if (bearing != BEARING_NONE)
            sql_run(recorder->store, "INSERT INTO assumptions VALUES (?, ?, ?, ?, ?)",
                    SQL_VALUES(study, SQL_TEXT(assumption->path), SQL_TEXT(assumption->value),
                               SQL_TEXT(assumption->ideal), SQL_INTEGER(bearing == BEARING_MINOR)));
    }
    const struct metric *metrics = scenario->model->metrics;
    for (size_t i = 0; metrics[i].name; i++)
        sql_run(recorder->store, "INSERT INTO metrics VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                SQL_VALUES(study, SQL_TEXT(metrics[i].name), SQL_INTEGER(i),
                           SQL_TEXT(metric_kind_names[metrics[i].kind]), SQL_TEXT(metrics[i].help),
                           SQL_REAL(metrics[i].negligible), SQL_TEXT(metrics[i].event_rate),
                           SQL_TEXT(metrics[i].denominator)));
    for (size_t i = 0; i < scenario->expectation_count; i++) {
        const struct expectation *expectation = &scenario->expectations[i];
        sql_run(recorder->store, "INSERT INTO expectations VALUES (?, ?, ?, ?)",
                SQL_VALUES(study, SQL_TEXT(metrics[expectation->metric].name),
                           SQL_REAL(expectation->min), SQL_REAL(expectation->max)));
    }
}

static void write_point(const struct recorder *recorder, const struct point_rows *rows)
{
    const struct point_description *description = study_description(recorder->study, rows->point);
    const struct point *point = &recorder->scenario->points[rows->point];
    sql_run(rows->store,
            "INSERT INTO points (study, point_number, point, precision, slo_latency_ms, "
            "slo_target, slo_window_ms) VALUES (?, ?, ?, ?, ?, ?, ?)",
            SQL_VALUES(POINT_KEY(rows), SQL_TEXT(point->coordinates),
                       SQL_REAL(point->run.precision),
                       SQL_REAL((double)point->slo.latency_ns / NS_PER_MS),
                       SQL_REAL(point->slo.target > 0 ? point->slo.target : NAN),
                       SQL_REAL((double)point->slo.window_ns / NS_PER_MS)));
    for (guint i = 0; i < description->facts->len; i++) {
        const struct fact *fact = &g_array_index(description->facts, struct fact, i);
        sql_run(rows->store, "INSERT INTO facts VALUES (?, ?, ?, ?, ?)",
                SQL_VALUES(POINT_KEY(rows), SQL_TEXT(fact->name),
                           SQL_REAL(fact->text ? NAN : fact->number), SQL_TEXT(fact->text)));
    }
    for (guint i = 0; i < description->findings->len; i++)
        sql_run(rows->store, "INSERT INTO findings VALUES (?, ?, ?, ?)",
                SQL_VALUES(POINT_KEY(rows), SQL_TEXT(description->findings->pdata[i]),
                           SQL_INTEGER(description->severities->data[i])));
}

static void find_earlier_run(struct recorder *recorder)
{
    sqlite3_stmt *row = sql_query(recorder->store,
                                  "SELECT study, status = 'complete' FROM studies "
                                  "WHERE (" IDENTITY_COLUMNS ") = (?, ?, ?, ?, ?, ?) "
                                  "ORDER BY study DESC LIMIT 1",
                                  SQL_VALUES(IDENTITY(recorder)));
    while (sql_next(recorder->store, row)) {
        recorder->number = sqlite3_column_int64(row, 0);
        recorder->start = sqlite3_column_int(row, 1) ? RECORDER_COMPLETE : RECORDER_RESUMED;
    }
}

int64_t recorder_find_complete(struct store *store, const struct scenario *scenario,
                               struct study *study)
{
    struct recorder recorder = {store, scenario, .study = study};
    find_earlier_run(&recorder);
    return recorder.start == RECORDER_COMPLETE ? recorder.number : 0;
}

/* A killed run cannot be told from a live one, so the study changes hands by its attempt. */
static void take_over(struct recorder *recorder)
{
    const struct sql_value *key = SQL_VALUES(SQL_INTEGER(recorder->number));
    recorder->attempt = sql_integer(recorder->store,
                                    "UPDATE studies SET attempt = attempt + 1, status = 'running', "
                                    "ended_at = NULL WHERE study = ? RETURNING attempt",
                                    key);
    sql_run(recorder->store, "DELETE FROM point_estimates WHERE study = ?", key);
    sql_run(recorder->store, "DELETE FROM point_causes WHERE study = ?", key);
    sql_run(recorder->store, "DELETE FROM point_outages WHERE study = ?", key);
    sql_run(recorder->store, "DELETE FROM point_differences WHERE study = ?", key);
    sql_run(recorder->store, "DELETE FROM time_series WHERE study = ?", key);
}

static void restore_batch(void *study, size_t point, const struct batch *batch)
{
    study_restore(study, point, batch);
}

static void restore_point(const struct recorder *recorder, struct backlog *backlog)
{
    rows_read_batches(&backlog->rows, restore_batch, recorder->study);
    g_autoptr(GPtrArray) stored = incident_list_new();
    rows_read_incidents(&backlog->rows, stored);
    incident_sample_offer(&backlog->incidents, stored);
}

static void start_point(struct recorder *recorder, size_t point)
{
    struct backlog *backlog = &recorder->backlogs[point];
    *backlog = (struct backlog){
        .rows = {recorder->store, recorder->number, point, recorder->scenario->model->metrics,
                 study_description(recorder->study, point)->metrics,
                 study_chosen_metrics(recorder->study, point)},
        .batches = g_ptr_array_new_with_free_func((GDestroyNotify)batch_free),
        .incidents = incident_sample_new(),
    };
    if (recorder->start == RECORDER_NEW)
        write_point(recorder, &backlog->rows);
    else if (recorder->start == RECORDER_RESUMED)
        restore_point(recorder, backlog);
}

static bool commit(struct recorder *recorder, GError **error)
{
    bool committed = sql_end(recorder->store, error);
    recorder->written_at_us = g_get_monotonic_time();
    return committed;
}

struct recorder *recorder_start(struct store *store, const struct scenario *scenario,
                                struct study *study, bool resume, GError **error)
{
    struct recorder *recorder = g_new(struct recorder, 1);
    *recorder = (struct recorder){.store = store,
                                  .scenario = scenario,
                                  .study = study,
                                  .attempt = 1,
                                  .backlogs = g_new(struct backlog, scenario->point_count)};
    sql_script(store, "BEGIN IMMEDIATE");
    if (resume)
        find_earlier_run(recorder);
    if (recorder->start == RECORDER_NEW)
        write_heading(recorder);
    else if (recorder->start == RECORDER_RESUMED)
        take_over(recorder);
    for (size_t point = 0; point < scenario->point_count; point++)
        start_point(recorder, point);
    if (!commit(recorder, error))
        g_clear_pointer(&recorder, recorder_free);
    return recorder;
}

enum recorder_start recorder_how_started(const struct recorder *recorder)
{
    return recorder->start;
}

int64_t recorder_study(const struct recorder *recorder)
{
    return recorder->number;
}

static void write_backlog(const struct recorder *recorder, struct backlog *backlog)
{
    const struct point_rows *rows = &backlog->rows;
    for (guint i = 0; i < backlog->batches->len; i++)
        rows_write_batch(rows, backlog->batches->pdata[i]);
    g_ptr_array_set_size(backlog->batches, 0);
    sql_run(rows->store,
            "UPDATE points SET batches_done = ?3 WHERE study = ?1 AND point_number = ?2",
            SQL_VALUES(POINT_KEY(rows),
                       SQL_INTEGER(study_outcome(recorder->study, rows->point)->batches_done)));
    if (backlog->incidents_changed)
        rows_write_incidents(rows, &backlog->incidents);
    backlog->incidents_changed = false;
}

/* Leaves the transaction open. */
static void write_backlogs(const struct recorder *recorder)
{
    struct store *store = recorder->store;
    sql_script(store, "BEGIN IMMEDIATE");
    int64_t attempt = sql_integer(store, "SELECT attempt FROM studies WHERE study = ?",
                                  SQL_VALUES(SQL_INTEGER(recorder->number)));
    if (!store->failure && attempt != recorder->attempt)
        fail_with(&store->failure, ERROR_INPUT,
                  "%s: another run has resumed study %" G_GINT64_FORMAT " and will finish it",
                  store->path, recorder->number);
    for (size_t point = 0; point < recorder->scenario->point_count; point++)
        if (recorder->backlogs[point].batches->len)
            write_backlog(recorder, &recorder->backlogs[point]);
}

static struct batch *copy_without_incidents(const struct metric *metrics, const struct batch *batch)
{
    struct batch *copy = batch_new(metrics, batch->index);
    copy->seed = batch->seed;
    copy->first_replication = batch->first_replication;
    copy->replications = batch->replications;
    copy->first_stage = batch->first_stage;
    copy->work_s = batch->work_s;
    copy->long_outage_allowance = batch->long_outage_allowance;
    g_array_append_vals(copy->causes, batch->causes->data, batch->causes->len);
    for (size_t i = 0; i < copy->metric_count; i++)
        tally_merge(&copy->tallies[i], &batch->tallies[i]);
    time_series_merge(copy->series, batch->series);
    return copy;
}

bool recorder_add_batch(struct recorder *recorder, size_t point, const struct batch *batch,
                        GError **error)
{
    struct backlog *backlog = &recorder->backlogs[point];
    g_ptr_array_add(backlog->batches, copy_without_incidents(backlog->rows.metrics, batch));
    backlog->incidents_changed |= incident_sample_offer(&backlog->incidents, batch->incidents);
    backlog->incidents_changed |= incident_sample_offer(&backlog->incidents, batch->examples);
    if (g_get_monotonic_time() - recorder->written_at_us < WRITE_INTERVAL_US)
        return true;
    write_backlogs(recorder);
    return commit(recorder, error);
}

bool recorder_finish(struct recorder *recorder, GError **error)
{
    write_backlogs(recorder);
    for (size_t point = 0; point < recorder->scenario->point_count; point++)
        rows_write_outcome(&recorder->backlogs[point].rows, study_outcome(recorder->study, point));
    rows_end_study(recorder->store, recorder->number);
    return commit(recorder, error);
}

void recorder_free(struct recorder *recorder)
{
    if (!recorder)
        return;
    for (size_t point = 0; point < recorder->scenario->point_count; point++) {
        g_ptr_array_unref(recorder->backlogs[point].batches);
        incident_sample_clear(&recorder->backlogs[point].incidents);
    }
    g_free(recorder->backlogs);
    g_free(recorder);
}
