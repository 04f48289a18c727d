#include "sim/store/recorder.h"

#include <math.h>

#include "sim/store/incident_sample.h"
#include "sim/store/sql.h"

#define WRITE_INTERVAL_US G_USEC_PER_SEC
#define NOW "strftime('%Y-%m-%dT%H:%M:%SZ')"
/* The first two columns of most tables. Points are numbered from 1, as users see them. */
#define POINT_KEY(recorder, point) SQL_INTEGER((recorder)->number), SQL_INTEGER((point) + 1)

/* What one point has yet to write. */
struct backlog {
    GArray *batches; /* struct batch, with tallies of its own and no incidents */
    GPtrArray *incidents;
    bool incidents_changed;
};

struct recorder {
    struct store *store;
    const struct scenario *scenario;
    const struct study *study;
    int64_t number, written_at_us;
    size_t metric_count;
    struct backlog *backlogs;
};

static const char *const kind_names[] = {[METRIC_SHARE] = "share",
                                         [METRIC_COUNT] = "count",
                                         [METRIC_MEAN] = "mean",
                                         [METRIC_DURATION] = "duration"};

static bool has_metric(uint64_t metrics, size_t metric)
{
    return metrics >> metric & 1;
}

static void write_heading(struct recorder *recorder, bool exact)
{
    const struct scenario *scenario = recorder->scenario;
    recorder->number = sql_integer(
        recorder->store,
        "INSERT INTO studies VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, 'running', " NOW ", NULL) "
        "RETURNING study",
        SQL_VALUES(SQL_TEXT(scenario->name), SQL_TEXT(scenario->description),
                   SQL_TEXT(scenario->model->name), SQL_TEXT(scenario->resolved_yaml),
                   SQL_INTEGER(scenario->points[0].run.seed), SQL_TEXT(exact ? "exact" : "default"),
                   SQL_TEXT(CACHEQUAKE_VERSION)));
    for (size_t i = 0; i < scenario->assumption_count; i++) {
        const struct assumption *assumption = &scenario->assumptions[i];
        sql_run(recorder->store, "INSERT INTO assumptions VALUES (?, ?, ?, ?)",
                SQL_VALUES(SQL_INTEGER(recorder->number), SQL_TEXT(assumption->path),
                           SQL_TEXT(assumption->value), SQL_TEXT(assumption->ideal)));
    }
    for (size_t i = 0; i < recorder->metric_count; i++) {
        const struct metric *metric = &scenario->model->metrics[i];
        sql_run(recorder->store, "INSERT INTO metrics VALUES (?, ?, ?, ?, ?)",
                SQL_VALUES(SQL_INTEGER(recorder->number), SQL_TEXT(metric->name), SQL_INTEGER(i),
                           SQL_TEXT(kind_names[metric->kind]), SQL_TEXT(metric->help)));
    }
}

static void write_point(struct recorder *recorder, size_t point)
{
    const struct survey *survey = study_survey(recorder->study, point);
    sql_run(recorder->store, "INSERT INTO points (study, point_number, point) VALUES (?, ?, ?)",
            SQL_VALUES(POINT_KEY(recorder, point),
                       SQL_TEXT(recorder->scenario->points[point].coordinates)));
    for (guint i = 0; i < survey->facts->len; i++) {
        const struct fact *fact = &g_array_index(survey->facts, struct fact, i);
        sql_run(recorder->store, "INSERT INTO facts VALUES (?, ?, ?, ?, ?)",
                SQL_VALUES(POINT_KEY(recorder, point), SQL_TEXT(fact->name),
                           SQL_REAL(fact->text ? NAN : fact->number), SQL_TEXT(fact->text)));
    }
    for (guint i = 0; i < survey->findings->len; i++)
        sql_run(recorder->store, "INSERT INTO findings VALUES (?, ?, ?)",
                SQL_VALUES(POINT_KEY(recorder, point), SQL_TEXT(survey->findings->pdata[i])));
}

/* Each bucket's value and weight as little-endian doubles, so that sums can be redone exactly. */
static char *pack_histogram(const struct histogram *histogram, size_t *bytes)
{
    g_autoptr(GArray) buckets = histogram_buckets(histogram);
    *bytes = buckets->len * sizeof(struct histogram_bucket);
    uint64_t *words = g_memdup2(buckets->data, *bytes);
    for (size_t i = 0; i < *bytes / sizeof *words; i++)
        words[i] = GUINT64_TO_LE(words[i]);
    return (char *)words;
}

static void write_batch(struct recorder *recorder, size_t point, const struct batch *batch)
{
    sql_run(recorder->store, "INSERT INTO batches VALUES (?, ?, ?, ?, ?, ?)",
            SQL_VALUES(POINT_KEY(recorder, point), SQL_INTEGER(batch->index),
                       SQL_INTEGER(batch->seed), SQL_INTEGER(batch->first_replication),
                       SQL_INTEGER(batch->replications)));
    for (size_t i = 0; i < recorder->metric_count; i++) {
        const struct tally *tally = &batch->tallies[i];
        if (!has_metric(study_survey(recorder->study, point)->metrics, i))
            continue;
        size_t bytes = 0;
        g_autofree char *packed =
            tally->histogram ? pack_histogram(tally->histogram, &bytes) : NULL;
        sql_run(recorder->store, "INSERT INTO batch_sums VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                SQL_VALUES(POINT_KEY(recorder, point), SQL_INTEGER(batch->index),
                           SQL_TEXT(recorder->scenario->model->metrics[i].name),
                           SQL_INTEGER(tally->episodes), SQL_REAL(tally->x), SQL_REAL(tally->y),
                           SQL_REAL(tally->xx), SQL_REAL(tally->xy), SQL_REAL(tally->yy),
                           SQL_BLOB(packed, bytes)));
    }
}

static void write_incident(struct recorder *recorder, size_t point, const struct incident *incident)
{
    sql_run(recorder->store, "INSERT INTO incidents VALUES (?, ?, ?, ?, ?, ?)",
            SQL_VALUES(POINT_KEY(recorder, point), SQL_INTEGER(incident->number),
                       SQL_REAL(incident->duration_ms), SQL_INTEGER(incident->recovered),
                       SQL_TEXT(incident->outcome)));
    for (guint i = 0; i < incident->steps->len; i++) {
        const struct incident_step *step = &g_array_index(incident->steps, struct incident_step, i);
        sql_run(recorder->store, "INSERT INTO incident_steps VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                SQL_VALUES(POINT_KEY(recorder, point), SQL_INTEGER(incident->number),
                           SQL_INTEGER(i + 1), SQL_INTEGER(step->at_ns), SQL_TEXT(step->kind),
                           SQL_TEXT(step->actor), SQL_TEXT(step->text)));
    }
}

static void replace_incidents(struct recorder *recorder, size_t point, const GPtrArray *incidents)
{
    const struct sql_value *key = SQL_VALUES(POINT_KEY(recorder, point));
    sql_run(recorder->store, "DELETE FROM incident_steps WHERE study = ? AND point_number = ?",
            key);
    sql_run(recorder->store, "DELETE FROM incidents WHERE study = ? AND point_number = ?", key);
    for (guint i = 0; i < incidents->len; i++)
        write_incident(recorder, point, incidents->pdata[i]);
}

static void drop_batches(const struct recorder *recorder, GArray *batches)
{
    for (guint i = 0; i < batches->len; i++) {
        struct tally *tallies = g_array_index(batches, struct batch, i).tallies;
        for (size_t metric = 0; metric < recorder->metric_count; metric++)
            tally_clear(&tallies[metric]);
        g_free(tallies);
    }
    g_array_set_size(batches, 0);
}

static void write_backlog(struct recorder *recorder, size_t point)
{
    struct backlog *backlog = &recorder->backlogs[point];
    for (guint i = 0; i < backlog->batches->len; i++)
        write_batch(recorder, point, &g_array_index(backlog->batches, struct batch, i));
    sql_run(recorder->store,
            "UPDATE points SET batches_done = batches_done + ?3, batches_planned = nullif(?4, 0) "
            "WHERE study = ?1 AND point_number = ?2",
            SQL_VALUES(POINT_KEY(recorder, point), SQL_INTEGER(backlog->batches->len),
                       SQL_INTEGER(study_outcome(recorder->study, point)->batches_planned)));
    drop_batches(recorder, backlog->batches);
    if (backlog->incidents_changed)
        replace_incidents(recorder, point, backlog->incidents);
    backlog->incidents_changed = false;
}

static void write_estimates(struct recorder *recorder, size_t point)
{
    const struct point_outcome *outcome = study_outcome(recorder->study, point);
    uint64_t chosen = study_chosen_metrics(recorder->study, point);
    for (size_t i = 0; i < recorder->metric_count; i++) {
        if (!has_metric(study_survey(recorder->study, point)->metrics, i))
            continue;
        const struct metric *metric = &recorder->scenario->model->metrics[i];
        struct estimate estimate = tally_estimate(&outcome->tallies[i], metric->kind);
        if (!estimate.has_percentiles)
            estimate.p10 = estimate.p50 = estimate.p90 = estimate.p99 = NAN;
        sql_run(recorder->store,
                "INSERT INTO point_estimates VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                SQL_VALUES(POINT_KEY(recorder, point), SQL_TEXT(metric->name),
                           SQL_REAL(estimate.value), SQL_REAL(estimate.ci_low),
                           SQL_REAL(estimate.ci_high), SQL_INTEGER(estimate.samples),
                           SQL_REAL(estimate.p10), SQL_REAL(estimate.p50), SQL_REAL(estimate.p90),
                           SQL_REAL(estimate.p99), SQL_INTEGER(has_metric(chosen, i)),
                           SQL_INTEGER(has_metric(outcome->imprecise, i))));
    }
}

static void write_series(struct recorder *recorder, size_t point, const struct time_series *series)
{
    bool mark = series->kind == TIME_MARK;
    for (size_t bin = 0; bin < series->bin_count; bin++) {
        struct estimate estimate = time_series_estimate(series, bin);
        sql_run(recorder->store, "INSERT INTO time_series VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
                SQL_VALUES(POINT_KEY(recorder, point), SQL_TEXT(series->name), SQL_INTEGER(mark),
                           SQL_REAL(mark ? estimate.value : time_series_middle_ms(series, bin)),
                           SQL_REAL(estimate.value), SQL_REAL(estimate.ci_low),
                           SQL_REAL(estimate.ci_high), SQL_INTEGER(estimate.samples)));
    }
}

static bool commit(struct recorder *recorder, GError **error)
{
    bool committed = sql_end(recorder->store, error);
    recorder->written_at_us = g_get_monotonic_time();
    return committed;
}

struct recorder *recorder_start(struct store *store, const struct scenario *scenario,
                                const struct study *study, bool exact, GError **error)
{
    struct recorder *recorder = g_new(struct recorder, 1);
    *recorder = (struct recorder){.store = store,
                                  .scenario = scenario,
                                  .study = study,
                                  .backlogs = g_new0(struct backlog, scenario->point_count)};
    while (scenario->model->metrics[recorder->metric_count].name)
        recorder->metric_count++;

    sql_script(store, "BEGIN IMMEDIATE");
    write_heading(recorder, exact);
    for (size_t point = 0; point < scenario->point_count; point++) {
        struct backlog *backlog = &recorder->backlogs[point];
        backlog->batches = g_array_new(false, false, sizeof(struct batch));
        backlog->incidents = g_ptr_array_new_with_free_func((GDestroyNotify)incident_free);
        write_point(recorder, point);
    }
    if (!commit(recorder, error))
        g_clear_pointer(&recorder, recorder_free);
    return recorder;
}

int64_t recorder_study(const struct recorder *recorder)
{
    return recorder->number;
}

bool recorder_add_batch(struct recorder *recorder, size_t point, const struct batch *batch,
                        GError **error)
{
    struct backlog *backlog = &recorder->backlogs[point];
    struct batch copy = *batch;
    copy.incidents = NULL;
    copy.tallies = g_new0(struct tally, recorder->metric_count);
    for (size_t i = 0; i < recorder->metric_count; i++)
        tally_merge(&copy.tallies[i], &batch->tallies[i]);
    g_array_append_val(backlog->batches, copy);
    for (guint i = 0; i < batch->incidents->len; i++)
        backlog->incidents_changed |=
            incident_sample_offer(backlog->incidents, batch->incidents->pdata[i]);

    if (g_get_monotonic_time() - recorder->written_at_us < WRITE_INTERVAL_US)
        return true;
    sql_script(recorder->store, "BEGIN IMMEDIATE");
    for (size_t i = 0; i < recorder->scenario->point_count; i++)
        if (recorder->backlogs[i].batches->len)
            write_backlog(recorder, i);
    return commit(recorder, error);
}

bool recorder_finish(struct recorder *recorder, GError **error)
{
    const struct sql_value *key = SQL_VALUES(SQL_INTEGER(recorder->number));
    sql_script(recorder->store, "BEGIN IMMEDIATE");
    for (size_t point = 0; point < recorder->scenario->point_count; point++) {
        write_backlog(recorder, point);
        write_estimates(recorder, point);
        const GPtrArray *series = study_outcome(recorder->study, point)->series;
        for (guint i = 0; i < series->len; i++)
            write_series(recorder, point, series->pdata[i]);
    }
    sql_run(recorder->store,
            "UPDATE points SET partial = batches_done < batches_planned WHERE study = ?", key);
    sql_run(recorder->store,
            "UPDATE studies SET ended_at = " NOW ", status = (SELECT iif(max(partial), "
            "'partial', 'complete') FROM points WHERE study = ?1) WHERE study = ?1",
            key);
    return commit(recorder, error);
}

void recorder_free(struct recorder *recorder)
{
    if (!recorder)
        return;
    for (size_t point = 0; point < recorder->scenario->point_count; point++) {
        struct backlog *backlog = &recorder->backlogs[point];
        drop_batches(recorder, backlog->batches);
        g_array_unref(backlog->batches);
        g_ptr_array_unref(backlog->incidents);
    }
    g_free(recorder->backlogs);
    g_free(recorder);
}
