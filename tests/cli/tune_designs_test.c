/* `tune` over several settings: costs, client libraries, measured stalls, shards and old files. */
#include <jansson.h>
#include <math.h>
#include <string.h>

#include "tests/support/program.h"

#define TUNE(...)                                                                                  \
    cachequake("tune", "s.yaml", "--db", "s.sqlite", "--no-plot", "--jobs=1", __VA_ARGS__)
#define PAGE(database) cachequake("report", database, "--output=-").out

/* Errors are (0.001 / nodes) ^ mirrors. */
#define MIRRORS                                                                                    \
    "model: memcached\n"                                                                           \
    "memcached: {error-rate: 1/1000, mirrors: 1, nodes: 4}\n"                                      \
    "workload: {keys: 20000}\n"                                                                    \
    "cost: {node: 10}\n"                                                                           \
    "tune:\n"                                                                                      \
    "  vary: {memcached.mirrors: [1, 2], memcached.nodes: {min: 1, max: 60}}\n"                    \
    "  limits: {key_error_rate: {max: 2.4e-8}}\n"                                                  \
    "  minimize: cost\n"
/* A node is down 0.55% of the time. */
#define REPLICAS                                                                                   \
    "model: redis-cluster\n"                                                                       \
    "redis: {replicas: 0, total-dataset: 6GB}\n"                                                   \
    "faults: {host: {kind: crash, target: node, every: 30d, for: 4h, returns: with-data}}\n"       \
    "cost: {node: 100, gb: 10}\n"                                                                  \
    "tune:\n"                                                                                      \
    "  vary: {redis.replicas: [0, 1], redis.shards: [3, 4]}\n"                                     \
    "  limits: {availability: {min: 99.8%}}\n"                                                     \
    "  minimize: cost\n"                                                                           \
    "run: {precision: 20%, max-batches: 6}\n"
#define STALLS                                                                                     \
    "model: redis-cluster\n"                                                                       \
    "faults:\n"                                                                                    \
    "  stall: {kind: pause, target: primary, every: 1h, for: {file: stalls.txt, tail: fitted}}\n"  \
    "tune: {range: [4s, 15s]}\n"                                                                   \
    "run: {precision: 20%, max-batches: 4}\n"

static json_t *document_of(struct outcome outcome)
{
    assert_status(outcome, 0);
    json_t *document = json_loads(outcome.out, 0, NULL);
    assert_non_null(document);
    return document;
}

static double advised(const json_t *document, const char *path)
{
    return json_number_value(json_object_get(json_object_get(document, "recommendation"), path));
}

static const json_t *detail(const json_t *document, const char *name)
{
    return json_object_get(json_object_get(document, "tuning"), name);
}

static void it_finds_the_fewest_machines_from_a_fifth_of_the_designs(G_GNUC_UNUSED void **state)
{
    write_file("s.yaml", MIRRORS);
    const char *const seeds[] = {"--seed=1", "--seed=2", "--seed=3"};
    for (size_t i = 0; i < G_N_ELEMENTS(seeds); i++) {
        json_auto_t *document = document_of(TUNE("--format=json", seeds[i]));
        assert_near(advised(document, "memcached.mirrors"), 2, 0);
        assert_near(advised(document, "memcached.nodes"), 7, 0);
        assert_between((double)json_array_size(detail(document, "candidates")), 4, 120 / 5.0);
    }
}

static void it_advises_a_proxy_in_its_own_words(G_GNUC_UNUSED void **state)
{
    write_file(
        "s.yaml",
        "model: memcached\n"
        "memcached: {mirrors: 1, nodes: 2}\n"
        "workload: {rate: 50/s, keys: 50}\n"
        "faults: {host: {kind: pause, target: node, at: 2s, for: 15s}}\n"
        "tune: {vary: {memcached.client.eject-for: [500ms, 10s]}, minimize: unavailability}\n"
        "run: {duration: 60s}\n");
    assert_contains(TUNE("--set=memcached.client={preset: mcrouter, eject-for: 10s}").out,
                    "--probe-timeout-initial=500\n");
    assert_contains(TUNE("--set=memcached.client={preset: memcached-proxy, eject-for: 10s}").out,
                    "mcp.backend_retry_waittime(0.5)\n");
}

static void the_frontier_says_why_each_cheaper_design_fails(G_GNUC_UNUSED void **state)
{
    write_file("s.yaml", REPLICAS);
    struct outcome outcome = TUNE("--set=redis.replicas=2");
    assert_status(outcome, 0);
    assert_contains(
        outcome.out,
        "The cheapest design within the limits is replicas = 1, shards = 3, at 720 a month.");
    assert_contains(outcome.out, "    redis.replicas: 1\n");
    const char *page = PAGE("s.sqlite");
    assert_contains(page, "360 (replicas = 0, shards = 3): the availability, 9");
    assert_contains(page, "the main cause is `host`");
    assert_contains(cachequake("plot", "s.sqlite", "--terminal").out, "Cost a month");
}

static void the_winner_is_confirmed_on_another_seed(G_GNUC_UNUSED void **state)
{
    write_file("s.yaml", MIRRORS);
    assert_status(TUNE("--seed=5"), 0);
    assert_string_equal(
        query("s.sqlite", "SELECT seed = 5 FROM studies JOIN tunings USING (study)"), "0");
    assert_string_equal(query("s.sqlite", "SELECT seed FROM studies WHERE study = 1"), "5");
}

static void
with_nothing_in_the_limits_it_names_the_nearest_and_the_cause(G_GNUC_UNUSED void **state)
{
    write_file("s.yaml", REPLICAS);
    struct outcome outcome = TUNE("--format=json", "--set=tune.vary={redis.shards: [3, 6]}");
    json_auto_t *document = document_of(outcome);
    assert_true(json_is_null(json_object_get(document, "recommendation")));
    assert_int_equal(
        json_integer_value(json_object_get(detail(document, "nearest"), "redis.shards")), 3);
    assert_contains(outcome.err, "`host`");
}

static void an_invalid_design_is_skipped_and_named(G_GNUC_UNUSED void **state)
{
    write_file("s.yaml", REPLICAS);
    struct outcome outcome =
        TUNE("--set=faults.swap={kind: pause, target: replica, every: 30d, for: 1s}",
             "--set=redis.replicas=1");
    assert_status(outcome, 0);
    assert_contains(outcome.out, "Skipped:   replicas = 0, shards = 3 is invalid: ");
    assert_contains(outcome.out, "faults.swap.target");
    assert_contains(outcome.out, "Keep today's");
    assert_refused(TUNE("--set=tune.vary={redis.shards: [2500, 2600]}", "--set=redis.replicas=1"),
                   "no design among these is valid");
    write_file("nodes.txt", "0123456789012345678901234567890123456789 127.0.0.1:7000@17000 "
                            "myself,master - 0 0 1 connected 0-16383\n");
    assert_refused(TUNE("--set=redis={nodes-file: nodes.txt, dataset: 1GB}",
                        "--set=tune.vary={redis.shards: [3]}"),
                   "no design among these is valid");
}

static void client_settings_are_worded_for_their_library(G_GNUC_UNUSED void **state)
{
    write_file("s.yaml", "model: redis-cluster\n"
                         "redis: {cluster-node-timeout: 2s, client: {preset: redis-py, backoff: "
                         "1s, clusterdown-backoff: 1s, attempts: 1}}\n"
                         "workload: {rate: 100/s}\n"
                         "faults: {outage: {kind: crash, target: primary, at: 1s}}\n"
                         "tune:\n"
                         "  vary: {redis.client.attempts: [1, 9], redis.client.timeout: [500ms]}\n"
                         "  minimize: request_error_rate\n"
                         "run: {duration: 10s, precision: 20%, max-batches: 4}\n");
    struct outcome outcome = TUNE("--format=table");
    assert_status(outcome, 0);
    assert_contains(
        outcome.out,
        "    # In redis-py\n    retry=Retry(backoff, retries=8)\n    socket_timeout=0.5\n");
}

static void it_says_when_todays_timeout_is_fine(G_GNUC_UNUSED void **state)
{
    write_file("s.yaml", "model: redis-cluster\n"
                         "faults: {stall: {kind: pause, target: primary, every: 1d, for: 2s}}\n"
                         "tune: {range: [5s, 15s]}\n"
                         "run: {precision: 20%, max-batches: 8}\n");
    struct outcome outcome = TUNE("--format=json");
    json_auto_t *document = document_of(outcome);
    assert_contains(outcome.err, "Today's cluster-node-timeout = 15s is fine");
    assert_null(strstr(outcome.err, "CONFIG SET"));
    assert_null(strstr(outcome.err, "Advised:"));
    assert_true(json_is_true(detail(document, "today_is_fine")));
    assert_near(json_number_value(detail(document, "as_good_up_to_ms")), 15000, 0);
}

/* Only crashes, so the unavailability grows with the timeout. */
static void a_longer_timeout_is_not_called_as_good_when_it_is_worse(G_GNUC_UNUSED void **state)
{
    write_file("s.yaml", "model: redis-cluster\n"
                         "faults: {crash: {kind: crash, target: primary, every: 90d, for: 5min}}\n"
                         "tune: {range: [5s, 60s]}\n"
                         "run: {precision: 20%, max-batches: 4}\n");
    json_auto_t *document = document_of(TUNE("--format=json"));
    assert_near(advised(document, "redis.cluster-node-timeout"), 5000, 0);
    assert_between(json_number_value(detail(document, "as_good_up_to_ms")), 5000, 6500);
    assert_false(json_is_true(detail(document, "today_is_fine")));
}

/* The timeout hardly moves this availability, and the longest ones show no failover to time. */
static void a_timeout_does_not_win_by_showing_no_recovery(G_GNUC_UNUSED void **state)
{
    write_file("s.yaml",
               "model: redis-cluster\n"
               "redis: {machines: 1, save: ''}\n"
               "network: {rtt: {dist: lognormal, median: 300us, p99: 2ms}}\n"
               "faults:\n"
               "  stall: {kind: pause, target: node, every: 6h,\n"
               "          for: {dist: lognormal, median: 300ms, p99: 4s}}\n"
               "  host: {kind: crash, target: machine, every: 1.78y, for: 10min, returns: empty}\n"
               "  power: {kind: crash, target: zone, every: 2y,\n"
               "          for: {dist: lognormal, median: 30min, p99: 6h}}\n"
               "slo: {target: 99.99%}\n"
               "run: {precision: 10%, metrics: [unavailability, false_failovers_per_year,\n"
               "                                downtime_s_per_year]}\n");
    json_auto_t *document = document_of(TUNE("--format=json"));
    assert_between(advised(document, "redis.cluster-node-timeout"), 10000, 15000);
}

/* The quantiles of a Pareto distribution of shape 3, from 100 ms. */
static void write_stalls(int count)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (int i = 0; i < count; i++)
        g_string_append_printf(text, "%.1fms\n", 100 * pow((i + 0.5) / count, -1.0 / 3));
    write_file("stalls.txt", text->str);
}

static double false_failovers_high(const json_t *document, double timeout_ms)
{
    size_t index;
    json_t *row;
    json_array_foreach (json_object_get(document, "estimates"), index, row)
        if (g_str_equal(json_string_value(json_object_get(row, "metric")),
                        "false_failovers_per_year") &&
            json_number_value(json_object_get(json_object_get(row, "point"),
                                              "redis.cluster-node-timeout")) == timeout_ms)
            return json_number_value(json_object_get(row, "ci_high"));
    return NAN;
}

static void
a_short_log_widens_the_intervals_and_a_long_one_allows_advice(G_GNUC_UNUSED void **state)
{
    write_file("s.yaml", STALLS);
    write_stalls(54);
    json_auto_t *thin = document_of(TUNE("--format=json"));
    assert_true(json_is_true(detail(thin, "provisional")));
    assert_near(advised(thin, "redis.cluster-node-timeout"), 15000, 0);
    assert_true(false_failovers_high(thin, 15000) > 3);
    assert_true(json_number_value(detail(thin, "measure_for_days")) > 54.0 / 24);
    assert_status(cachequake("plot", "s.sqlite", "--figure=tune-false-failovers", "--output=."), 0);
    g_autofree char *picture = NULL;
    assert_true(g_file_get_contents("tune-false-failovers.svg", &picture, NULL, NULL));
    assert_contains(picture, "Extrapolated");

    write_stalls(20000);
    json_auto_t *rich = document_of(TUNE("--format=json"));
    assert_false(json_is_true(detail(rich, "provisional")));
    assert_between(advised(rich, "redis.cluster-node-timeout"), 4000, 9000);
    assert_true(false_failovers_high(rich, 15000) < 0.3);
}

static void shards_and_resuming_give_the_same_advice(G_GNUC_UNUSED void **state)
{
    write_file("s.yaml", MIRRORS);
    const char *whole = TUNE("--format=json").out;
    const char *studies = query("s.sqlite", "SELECT count(*) FROM studies");
    assert_string_equal(TUNE("--format=json", "--resume").out, whole);
    assert_string_equal(query("s.sqlite", "SELECT count(*) FROM studies"), studies);

#define SHARD(part)                                                                                \
    cachequake("tune", "s.yaml", "--shard", part, "--db={shard}.sqlite", "--merged=all.sqlite").out
    assert_contains(SHARD("1/2"), "Merge the parts into all.sqlite");
    assert_contains(SHARD("2/2"), "Merge the parts into all.sqlite");
    assert_status(cachequake("merge", "all.sqlite", "1.sqlite", "2.sqlite", "--no-plot"), 0);
    assert_contains(SHARD("1/2"), "Every round is merged");
    assert_string_equal(
        cachequake("tune", "s.yaml", "--db=all.sqlite", "--resume", "--no-plot", "--format=json")
            .out,
        whole);
    assert_string_equal(query("all.sqlite", "SELECT study FROM tunings"), "1");
}

static void the_advice_of_release_0_2_is_still_reported(G_GNUC_UNUSED void **state)
{
    g_autofree char *dump = NULL;
    assert_true(
        g_file_get_contents(SOURCE_DIR "/tests/data/format-1-tuning.sql", &dump, NULL, NULL));
    query("old.sqlite", dump);
    const char *page = PAGE("old.sqlite");
    assert_contains(page, "Set cluster-node-timeout to 2 s; it was 15 s.");
    assert_contains(page, "CONFIG SET cluster-node-timeout 2000");
    assert_contains(page, "<td>3s<");
    assert_contains(cachequake("plot", "old.sqlite", "--terminal", "--figure=tune-downtime").out,
                    "Today: 15s");
}

static void a_bad_question_is_refused_with_a_remedy(G_GNUC_UNUSED void **state)
{
    write_file("s.yaml", REPLICAS);
    assert_refused(TUNE("--set=tune.vary={redis.shard: [3]}"), "did you mean 'shards'");
    assert_refused(TUNE("--set=tune.vary={redis.shards: 3}"), "PATH: [1, 2]");
    assert_refused(TUNE("--set=tune.vary={redis.shards: {min: 3}}"), "both ends of a range");
    assert_refused(TUNE("--set=tune.vary={redis.shards: {min: 6, max: 3}}"), "up to its max");
    assert_refused(TUNE("--set=tune.vary={redis.version: {min: 1, max: 2}}"), "list its choices");
    assert_refused(TUNE("--set=tune.vary={redis.version: [redis-5]}"), "redis-5");
    assert_refused(TUNE("--set=tune.limits={availability: {min: 100%}}"), "leave some room");
    assert_refused(TUNE("--set=tune.limits={latency_ms: {max: 1}}"),
                   "nothing in this scenario measures");
    assert_refused(TUNE("--set=tune.limits=null"), "say what it must achieve");
    assert_refused(TUNE("--set=tune.minimize=availability"), "minimize unavailability");
    assert_refused(TUNE("--set=tune.range=[1s, 2s]"), "beside `vary`");
    assert_refused(TUNE("--set=cost=null"), "there are no prices");
    assert_refused(TUNE("--set=redis.total-dataset=null"), "how much the servers hold");
    assert_refused(TUNE("--set=redis.dataset=1GB"), "keep one of the two");
    assert_refused(TUNE("--shard=1/2"), "--merged");
    assert_refused(cachequake("check", "s.yaml", "--set=tune.minimize=costs"), "costs");
    assert_false(file_exists("s.sqlite"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(it_finds_the_fewest_machines_from_a_fifth_of_the_designs),
        scratch_test(it_advises_a_proxy_in_its_own_words),
        scratch_test(the_frontier_says_why_each_cheaper_design_fails),
        scratch_test(the_winner_is_confirmed_on_another_seed),
        scratch_test(with_nothing_in_the_limits_it_names_the_nearest_and_the_cause),
        scratch_test(an_invalid_design_is_skipped_and_named),
        scratch_test(client_settings_are_worded_for_their_library),
        scratch_test(it_says_when_todays_timeout_is_fine),
        scratch_test(a_longer_timeout_is_not_called_as_good_when_it_is_worse),
        scratch_test(a_timeout_does_not_win_by_showing_no_recovery),
        scratch_test(a_short_log_widens_the_intervals_and_a_long_one_allows_advice),
        scratch_test(shards_and_resuming_give_the_same_advice),
        scratch_test(the_advice_of_release_0_2_is_still_reported),
        scratch_test(a_bad_question_is_refused_with_a_remedy),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
