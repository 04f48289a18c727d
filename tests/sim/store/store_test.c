#include <glib/gstdio.h>
#include <math.h>

#include "sim/store/incident_sample.h"
#include "sim/store/merge.h"
#include "sim/store/recorder.h"
#include "tests/support/program.h"

enum { BATCHES = 3000, LONG_TIMELINE = 5000, UNRECOVERED = 1500 };

static void *prepare(G_GNUC_UNUSED const struct point *point, G_GNUC_UNUSED bool exact,
                     struct point_description *description, G_GNUC_UNUSED GError **error)
{
    description->metrics = 3;
    description_fact(description, "nodes", 6);
    description_text(description, "layout", "it's \"flat\"");
    description_finding(description, "One zone.");
    return g_strdup("");
}

/* Batch i takes i + 1 ms. The first has a long timeline, and one never recovers. */
static void run_batch(G_GNUC_UNUSED const void *prepared, struct batch *batch)
{
    struct incident *incident = incident_new(batch->first_replication);
    incident->duration_ms = (double)batch->index + 1;
    incident->recovered = batch->index != UNRECOVERED;
    for (int i = 0; i < (batch->index ? 1 : LONG_TIMELINE); i++)
        incident_step(incident, i, "kind", "actor", "text");
    g_ptr_array_add(batch->incidents, incident);
    tally_episode(&batch->tallies[0], incident->duration_ms, 1);
    tally_duration(&batch->tallies[0], incident->duration_ms, 1);
}

static const struct model toy = {
    .name = "toy",
    .params = (const struct param[]){{0}},
    .config_bytes = 1,
    .metrics = (const struct metric[]){{"wait_ms", METRIC_DURATION, "", .headline = true},
                                       {"empty", METRIC_SHARE, "", .headline = false},
                                       {"unmeasured", METRIC_COUNT, "", .headline = false},
                                       {0}},
    .prepare = prepare,
    .run_batch = run_batch,
    .release = g_free,
};

static bool record_batch(void *recorder, size_t point, const struct batch *batch, GError **error)
{
    return recorder_add_batch(recorder, point, batch, error);
}

static struct store *record_toy_study(void)
{
    struct point point = {.run = {.duration_ns = 1, .replications = BATCHES, .seed = 9},
                          .coordinates = "{\"a\": 2}"};
    struct scenario scenario = {.model = &toy,
                                .name = "toy",
                                .resolved_yaml = "model: toy\n",
                                .fingerprint = "toy",
                                .points = &point,
                                .point_count = 1,
                                .assumptions = &(struct assumption){"loss", "0", "no loss"},
                                .assumption_count = 1};
    struct study *study = study_new(&scenario, true, NULL);
    struct store *store = store_open("a.sqlite", STORE_WRITE, NULL);
    struct recorder *recorder = recorder_start(store, &scenario, study, false, NULL);
    struct study_observer observer = {.batch = record_batch, .context = recorder};
    atomic_bool interrupted = false;
    assert_true(study_run(study, 1, &interrupted, &observer, NULL));
    assert_true(recorder_finish(recorder, NULL));
    recorder_free(recorder);
    study_free(study);
    return store;
}

static void assert_toy_results(struct store *store)
{
    struct results *results = store_read_results(store, 1, NULL);
    assert_int_equal(results->seed, 9);
    assert_true(results->exact);
    assert_false(results_partial(results));
    assert_string_equal(g_array_index(results->defaults, struct result_default, 0).ideal,
                        "no loss");
    const struct result_point *point = results_point(results, 0);
    assert_int_equal(json_integer_value(json_object_get(point->coordinates, "a")), 2);
    assert_near(result_estimate(point, "wait_ms")->value, 1500.5, 0);
    assert_near(result_estimate(point, "wait_ms")->percentiles[P90].value, 2700, 0.005);
    assert_true(result_row(point, "wait_ms")->chosen);
    assert_true(isnan(result_estimate(point, "empty")->value));
    assert_null(result_estimate(point, "unmeasured"));
    assert_near(result_fact(point, "nodes")->number, 6, 0);
    assert_string_equal(result_fact(point, "layout")->text, "it's \"flat\"");
    assert_string_equal(point->findings->pdata[0], "One zone.");
    results_free(results);
    store_close(store);
}

/* The ranks are 1500 -+ 1.96 x sqrt(3000) / 2. */
static void percentiles_get_intervals_from_the_stored_batches(G_GNUC_UNUSED void **state)
{
    struct store *store = record_toy_study();
    struct results *results = store_read_results(store, 1, NULL);
    struct percentile median =
        result_estimate(results_point(results, 0), "wait_ms")->percentiles[P50];
    assert_near(median.ci_low, 1446, 0.002);
    assert_near(median.ci_high, 1555, 0.002);
    results_free(results);
    store_close(store);
}

static void a_study_reads_back(G_GNUC_UNUSED void **state)
{
    assert_toy_results(record_toy_study());
}

/* The file is this same study as format 1 stored it, less most batches and steps. */
static void load_first_format(const char *path)
{
    g_autofree char *dump = NULL;
    assert_true(g_file_get_contents(SOURCE_DIR "/tests/data/format-1.sql", &dump, NULL, NULL));
    query(path, dump);
}

static void reading_the_first_format_leaves_it_alone(G_GNUC_UNUSED void **state)
{
    load_first_format("a.sqlite");
    const char *before = file_checksum("a.sqlite");
    assert_toy_results(store_open("a.sqlite", STORE_READ, NULL));
    assert_int_equal(g_chmod("a.sqlite", 0444), 0);
    struct store *store = store_open("a.sqlite", STORE_READ, NULL);
    g_autoptr(GArray) incidents = store_read_incidents(store, 1, NULL);
    assert_int_equal(incidents->len, 8);
    assert_toy_results(store);
    assert_string_equal(file_checksum("a.sqlite"), before);
}

static void writing_to_the_first_format_upgrades_it(G_GNUC_UNUSED void **state)
{
    const char *kept =
        "SELECT value, ci_low, ci_high, samples, p99, name FROM estimates WHERE study = 1";
    const char *layout = "SELECT m.name, c.name, c.type FROM sqlite_schema m, "
                         "pragma_table_info(m.name) c ORDER BY m.name, c.cid";
    load_first_format("a.sqlite");
    const char *before = query("a.sqlite", kept);
    assert_toy_results(record_toy_study());
    assert_string_equal(query("a.sqlite", "PRAGMA user_version"), "2");
    assert_string_equal(query("a.sqlite", kept), before);
    assert_string_equal(query("a.sqlite", "SELECT study FROM estimates WHERE p50_ci_low NOT NULL"),
                        "1\n2");
    store_close(store_open("new.sqlite", STORE_WRITE, NULL));
    assert_string_equal(query("a.sqlite", layout), query("new.sqlite", layout));
}

static void a_sweep_of_the_first_format_gains_its_differences(G_GNUC_UNUSED void **state)
{
    load_first_format("a.sqlite");
    query("a.sqlite", "INSERT INTO points SELECT study, 2, '{\"a\": 3}', 0, 0, 0, 0 FROM points;"
                      "INSERT INTO point_estimates VALUES (1, 2, 'wait_ms', 2000.5, 1990, 2010, 9, "
                      "NULL, NULL, NULL, NULL, 1, 0)");
    store_close(store_open("a.sqlite", STORE_WRITE, NULL));
    assert_string_equal(
        query("a.sqlite", "SELECT metric, value, ci_low < 490 AND ci_high > 510 FROM differences"),
        "wait_ms|500.0|1");
}

static void parts_of_two_formats_merge(G_GNUC_UNUSED void **state)
{
    const char *const paths[] = {"1.sqlite", "2.sqlite", NULL};
    for (int i = 0; paths[i]; i++) {
        load_first_format(paths[i]);
        g_autofree char *halve = g_strdup_printf(
            "UPDATE studies SET shard = %d, shards = 2; UPDATE points SET batches_planned = 2; "
            "DELETE FROM batches WHERE batch != %d; DELETE FROM batch_sums WHERE batch != %d; "
            "DELETE FROM incidents WHERE incident != %d",
            i + 1, i, i, i);
        query(paths[i], halve);
    }
    store_close(store_open(paths[1], STORE_WRITE, NULL));
    g_autoptr(GArray) parts = parts_find(paths, NULL);
    struct store *store = store_open("a.sqlite", STORE_WRITE, NULL);
    assert_int_equal(store_merge(store, parts, NULL), 1);
    store_close(store);
    assert_string_equal(
        query("a.sqlite", "SELECT value, samples FROM estimates WHERE metric = 'wait_ms'"),
        "1.5|2");
}

static void batches_keep_their_sums(G_GNUC_UNUSED void **state)
{
    store_close(record_toy_study());
    assert_string_equal(query("a.sqlite", "SELECT batches_done, batches_planned FROM points"),
                        "3000|3000");
    assert_string_equal(query("a.sqlite", "SELECT sum(x) / sum(y), sum(episodes) FROM batch_sums "
                                          "WHERE metric = 'wait_ms'"),
                        "1500.5|3000");
}

static void only_the_first_and_the_slowest_timelines_are_kept(G_GNUC_UNUSED void **state)
{
    struct store *store = record_toy_study();
    g_autoptr(GArray) incidents = store_read_incidents(store, 1, NULL);
    store_close(store);
    const int64_t expected[] = {0, 1, 2, UNRECOVERED, 2996, 2997, 2998, 2999};
    assert_int_equal(incidents->len, G_N_ELEMENTS(expected));
    for (guint i = 0; i < incidents->len; i++)
        assert_int_equal(g_array_index(incidents, struct stored_incident, i).incident->number,
                         expected[i]);
    const GArray *steps = g_array_index(incidents, struct stored_incident, 0).incident->steps;
    assert_int_equal(steps->len, INCIDENT_MAX_STEPS);
    assert_contains(g_array_index(steps, struct incident_step, steps->len / 2).text, "3001 steps");
    assert_int_equal(g_array_index(steps, struct incident_step, steps->len - 1).at_ns,
                     LONG_TIMELINE - 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(a_study_reads_back),
        scratch_test(percentiles_get_intervals_from_the_stored_batches),
        scratch_test(reading_the_first_format_leaves_it_alone),
        scratch_test(writing_to_the_first_format_upgrades_it),
        scratch_test(a_sweep_of_the_first_format_gains_its_differences),
        scratch_test(parts_of_two_formats_merge),
        scratch_test(batches_keep_their_sums),
        scratch_test(only_the_first_and_the_slowest_timelines_are_kept),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
