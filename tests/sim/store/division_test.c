/* However a study is split or interrupted, the stored result is the same to the last bit. */
#include "sim/kernel/random.h"
#include "sim/store/merge.h"
#include "sim/store/recorder.h"
#include "tests/support/program.h"

static void *prepare(G_GNUC_UNUSED const struct point *point, G_GNUC_UNUSED bool exact,
                     struct point_description *description, G_GNUC_UNUSED GError **error)
{
    description->metrics = 6;
    description_fact(description, "nodes", 6);
    description_finding(description, "One zone.");
    description_unused(description, "spare-*", NULL);
    return g_strdup("");
}

static void wait_at_random(G_GNUC_UNUSED const void *prepared, struct batch *batch)
{
    struct random random = random_stream(batch->seed, batch->index, 0);
    struct incident *incident = incident_new(batch->first_replication);
    incident->duration_ms = 10 + 80 * random_unit(&random);
    incident->outcome = g_strdup("waited");
    incident_step(incident, 1, "kind", "actor", "text");
    g_ptr_array_add(batch->incidents, incident);
    tally_episode(&batch->tallies[1], incident->duration_ms, 1);
    tally_duration(&batch->tallies[1], incident->duration_ms, random_unit(&random));
    tally_episode(&batch->tallies[2], 0, 1);
    tally_allow(&batch->tallies[2], 0.1 * random_unit(&random));

    int64_t at_ns = (int64_t)(incident->duration_ms / 10);
    time_series_add(time_series_open(batch->series, batch->index % 5 ? "a" : "b", TIME_MEAN, 10),
                    at_ns, random_unit(&random), 1);
    time_series_mark(batch->series, "end", at_ns);
    time_series_end_replication(batch->series);
}

static const struct model toy = {
    .name = "toy",
    .params = (const struct param[]){{"spare-time", PARAM_DURATION, .fallback = "1s"}, {0}},
    .config_bytes = sizeof(int64_t),
    .metrics =
        (const struct metric[]){{"unmeasured", METRIC_COUNT, "", .headline = false},
                                {"wait_ms", METRIC_DURATION, "", .headline = true},
                                {"unseen", METRIC_COUNT, "", .headline = true, .negligible = 0.01},
                                {0}},
    .prepare = prepare,
    .run_batch = wait_at_random,
    .release = g_free,
};

struct run {
    const char *database;
    struct shard shard;
    int batches_allowed; /* 0: all. */
    struct recorder *recorder;
    atomic_bool interrupted;
};

static bool record_batch(void *context, size_t point, const struct batch *batch, GError **error)
{
    struct run *run = context;
    if (--run->batches_allowed == 0)
        run->interrupted = true;
    return recorder_add_batch(run->recorder, point, batch, error);
}

/* Resumes if it can. Returns whether it was interrupted. */
static bool run_toy(struct run run)
{
    struct scenario *scenario =
        scenario_parse("model: toy\nrun: {duration: 1s}\nsweep: {run.precision: [5%, 30%]}\n"
                       "expect: {wait_ms: {max: 99}}",
                       "toy.yaml", NULL, (const struct model *const[]){&toy, NULL}, NULL);
    struct study *study = study_new(scenario, false, NULL);
    study_set_shard(study, run.shard);
    struct store *store = store_open(run.database, STORE_WRITE, NULL);
    run.recorder = recorder_start(store, scenario, study, true, NULL);
    if (recorder_how_started(run.recorder) != RECORDER_COMPLETE) {
        struct study_observer observer = {.batch = record_batch, .context = &run};
        assert_true(study_run(study, 2, &run.interrupted, &observer, NULL));
        assert_true(recorder_finish(run.recorder, NULL));
    }
    recorder_free(run.recorder);
    store_close(store);
    study_free(study);
    scenario_free(scenario);
    return run.interrupted;
}

static void assert_same_as_one_run(const char *database)
{
    static const char *const tables[] = {
        "points",         "batches", "batch_sums", "point_estimates", "time_series", "incidents",
        "incident_steps", "facts",   "findings",   "metrics",         "expectations"};
    run_toy((struct run){"whole.sqlite", UNSHARDED, .batches_allowed = 0});
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++) {
        g_autofree char *comparison = g_strdup_printf(
            "ATTACH 'whole.sqlite' AS whole; SELECT (SELECT count(*) FROM main.%1$s) = count(*), "
            "count(*) > 0, NOT EXISTS (SELECT * FROM whole.%1$s EXCEPT SELECT * FROM main.%1$s) "
            "FROM whole.%1$s",
            tables[i]);
        assert_string_equal(query(database, comparison), "1|1|1");
    }
    assert_string_equal(query(database, "SELECT status, shards FROM studies"), "complete|1");
    assert_string_equal(query(database, "SELECT count(*) FROM batch_series"), "0");
}

static void merge_parts(void)
{
    g_autoptr(GArray) parts = parts_find(ARGUMENTS("parts.sqlite"), NULL);
    assert_non_null(parts);
    struct store *store = store_open("merged.sqlite", STORE_WRITE, NULL);
    assert_int_equal(store_merge(store, parts, NULL), 1);
    store_close(store);
}

static void a_run_stores_its_series_and_only_the_defaults_that_matter(G_GNUC_UNUSED void **state)
{
    run_toy((struct run){"a.sqlite", UNSHARDED, .batches_allowed = 0});
    assert_string_equal(query("a.sqlite", "SELECT path FROM assumptions"), "run.seed");
    assert_string_equal(query("a.sqlite", "SELECT max(batch) > 200 FROM batches"), "1");
    struct store *store = store_open("a.sqlite", STORE_READ, NULL);
    struct results *results = store_read_results(store, 1, NULL);
    const struct result_point *point = results_point(results, 0);
    assert_int_equal(point->series->len, 20);
    const struct result_moment *mark = &g_array_index(point->marks, struct result_moment, 0);
    assert_string_equal(mark->name, "end");
    assert_near(mark->at_ms, 4.5e-6, 0.15);
    assert_string_equal(query("a.sqlite", "SELECT max(samples) FROM time_series WHERE mark"),
                        "100");
    results_free(results);
    store_close(store);
}

static void a_run_resumed_again_and_again_is_one_run(G_GNUC_UNUSED void **state)
{
    int runs = 1;
    while (run_toy((struct run){"a.sqlite", UNSHARDED, .batches_allowed = 7 * runs}))
        runs++;
    assert_true(runs > 5);
    assert_same_as_one_run("a.sqlite");
}

static void resumed_shards_merge_to_one_run(G_GNUC_UNUSED void **state)
{
    for (int64_t number = 3; number > 0; number--)
        while (run_toy((struct run){"parts.sqlite", {number, 3}, .batches_allowed = 45}))
            assert_null(parts_find(ARGUMENTS("parts.sqlite"), NULL));
    merge_parts();
    assert_same_as_one_run("merged.sqlite");
}

static void shards_may_outnumber_a_points_batches(G_GNUC_UNUSED void **state)
{
    for (int64_t number = 1; number <= 61; number++)
        run_toy((struct run){"parts.sqlite", {number, 61}, .batches_allowed = 0});
    assert_string_equal(query("parts.sqlite", "SELECT min(batches_done) FROM points"), "0");
    merge_parts();
    assert_same_as_one_run("merged.sqlite");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(a_run_stores_its_series_and_only_the_defaults_that_matter),
        scratch_test(a_run_resumed_again_and_again_is_one_run),
        scratch_test(resumed_shards_merge_to_one_run),
        scratch_test(shards_may_outnumber_a_points_batches),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
