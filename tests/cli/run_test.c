#include <jansson.h>

#include "tests/cli/scenarios.h"

static void json_has_the_estimates_and_notes_go_aside(G_GNUC_UNUSED void **state)
{
    struct outcome run = cachequake(RUN_MIRROR, "--format", "json");
    assert_status(run, 0);
    assert_contains(run.err, "a.sqlite, study 1");
    json_auto_t *document = json_loads(run.out, 0, NULL);
    size_t index;
    json_t *row;
    int found = 0;
    json_array_foreach (json_object_get(document, "estimates"), index, row) {
        const char *metric;
        double nodes;
        double value;
        assert_int_equal(json_unpack(row, "{s{sF} ss sF}", "point", "memcached.nodes", &nodes,
                                     "metric", &metric, "value", &value),
                         0);
        if (g_str_equal(metric, "key_error_rate")) {
            assert_near(value, 0.01 / (nodes * nodes), 0.1);
            found++;
        }
    }
    assert_int_equal(found, 2);
}

static void the_seed_alone_decides_the_numbers(G_GNUC_UNUSED void **state)
{
    const char *one = cachequake(RUN_MIRROR, "--format=csv", "--seed=7", "--jobs=1").out;
    assert_contains(one, "memcached.nodes,metric,value,");
    assert_string_equal(one, cachequake(RUN_MIRROR, "--format=csv", "--seed=7", "--jobs=3").out);
    assert_string_not_equal(one, cachequake(RUN_MIRROR, "--format=csv", "--seed=8").out);
    assert_string_equal(query("a.sqlite", "SELECT seed FROM studies"), "7\n7\n8");

    write_file("again.yaml", query("a.sqlite", "SELECT scenario FROM studies WHERE study = 1"));
    assert_string_equal(one, cachequake("run", "again.yaml", "--no-plot", "--format=csv").out);
}

static void the_table_shows_the_chosen_metrics(G_GNUC_UNUSED void **state)
{
    const char *table = cachequake(RUN_MIRROR).out;
    assert_contains(table, "key_error_rate");
    assert_contains(table, "no packet loss");
    assert_null(strstr(table, "perfect clocks")); /* There is one client. */
    assert_null(strstr(cachequake("run", "failover.yaml", "--no-plot").out, "workload."));
    assert_null(strstr(table, "node_error_rate"));
    assert_contains(cachequake(RUN_MIRROR, "--all-metrics").out, "node_error_rate");
}

static void an_expectation_gates_on_every_point(G_GNUC_UNUSED void **state)
{
    assert_status(cachequake(RUN_MIRROR, "--set", "expect.key_error_rate={max: 0.02}"), 0);
    struct outcome high = cachequake(RUN_MIRROR, "--set", "expect.key_error_rate={max: 0.005}");
    assert_status(high, 1);
    assert_contains(high.out, "at most 0.005 at memcached.nodes=1");
    assert_null(strstr(high.out, "at memcached.nodes=2"));
    assert_status(cachequake(RUN_MIRROR, "--set", "expect.key_error_rate={min: 0.005}"), 1);
}

static void an_expectation_needs_the_whole_interval(G_GNUC_UNUSED void **state)
{
    struct outcome run = cachequake("run", "failover.yaml", "--no-plot", "--set",
                                    "expect.unrecovered_share={max: 0.001}");
    assert_status(run, 1);
    assert_contains(run.out, "UNDECIDED: expected unrecovered_share at most 0.001");
    assert_contains(run.out, "none seen in");
    assert_contains(run.out, "About 3,7");
    assert_null(strstr(run.out, "FAILED"));
}

static void a_run_goes_on_until_its_expectation_is_decided(G_GNUC_UNUSED void **state)
{
    write_file("crash.yaml", "model: redis-cluster\n"
                             "redis: {cluster-node-timeout: 1s}\n"
                             "faults: {crash: {kind: crash, target: primary, at: 1s}}\n"
                             "run: {duration: 10s, precision: 50%, metrics: [failovers]}\n"
                             "expect: {unrecovered_share: {max: 0.002}}\n");
    struct outcome run = cachequake("run", "crash.yaml", "--no-plot");
    assert_status(run, 0);
    assert_contains(run.out, "Holds:");
    assert_contains(run.out, "the same in all");
}

static void each_study_has_figures_of_its_own(G_GNUC_UNUSED void **state)
{
    assert_contains(cachequake("run", "mirror.yaml").out, "results/mirror-study-1/");
    assert_status(cachequake(RUN_MIRROR), 0);
    assert_status(cachequake(RUN_MIRROR), 0);
    assert_false(file_exists("a-study-1"));
    assert_contains(cachequake("plot", "a.sqlite").out, "a-study-2/");
    assert_false(file_exists("a-study-1"));
    assert_status(cachequake("plot", "a.sqlite", "--study", "1"), 0);
    g_autoptr(GDir) folder = g_dir_open("a-study-1", 0, NULL);
    assert_non_null(g_dir_read_name(folder));
    assert_refused(cachequake("plot", "a.sqlite", "--study", "3"), "the latest is 2");
}

static void without_gnuplot_the_numbers_are_kept(void **state)
{
    g_autofree char *path = g_strdup(g_getenv("PATH"));
    g_setenv("PATH", *state, true);
    struct outcome run = cachequake("run", "mirror.yaml");
    g_setenv("PATH", path, true);
    assert_status(run, 3);
    assert_contains(run.err, "gnuplot");
    assert_contains(run.out, "key_error_rate");
    assert_string_equal(query("results/mirror.sqlite", "SELECT status FROM studies"), "complete");
}

static void names_stay_plain_text(G_GNUC_UNUSED void **state)
{
    assert_status(
        cachequake("run", "mirror.yaml", "--no-plot", "--set", "name=\"../it's $(my) 日本語\""), 0);
    assert_string_equal(query("results/it-s-my-日本語.sqlite", "SELECT name FROM studies"),
                        "../it's $(my) 日本語");
    assert_status(cachequake("run", "mirror.yaml", "--no-plot", "--db", ":memory:"), 0);
    assert_true(file_exists(":memory:"));
}

static void explain_tells_a_kept_incident(G_GNUC_UNUSED void **state)
{
    assert_status(cachequake("run", "failover.yaml", "--no-plot", "--db", "a.sqlite", "--set",
                             "sweep.redis.cluster-node-timeout=[2000, 4000]"),
                  0);
    assert_contains(cachequake("explain", "a.sqlite").out, "timeout=2s\nIncident 0: recovered");
    const char *slowest = cachequake("explain", "a.sqlite", "--slowest").out;
    const char *number = query("a.sqlite", "SELECT incident FROM incidents "
                                           "ORDER BY duration_ms DESC LIMIT 1");
    assert_contains(slowest, "timeout=4s");
    assert_string_equal(
        slowest, cachequake("explain", "a.sqlite", "--point", "2", "--incident", number).out);
    assert_contains(cachequake("explain", "a.sqlite", "--list").out, "\n2  ");
    assert_refused(cachequake("explain", "a.sqlite", "--incident", "999"), "--list");
    assert_refused(cachequake("explain", "a.sqlite", "--point", "3"), "from 1 to 2");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scenario_test(json_has_the_estimates_and_notes_go_aside),
        scenario_test(the_seed_alone_decides_the_numbers),
        scenario_test(the_table_shows_the_chosen_metrics),
        scenario_test(an_expectation_gates_on_every_point),
        scenario_test(an_expectation_needs_the_whole_interval),
        scenario_test(a_run_goes_on_until_its_expectation_is_decided),
        scenario_test(each_study_has_figures_of_its_own),
        scenario_test(without_gnuplot_the_numbers_are_kept),
        scenario_test(names_stay_plain_text),
        scenario_test(explain_tells_a_kept_incident),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
