#include <jansson.h>
#include <string.h>

#include "tests/support/program.h"

/* Stalls of exactly 3 s, 365 a year: a timeout that lets FAIL come within 3 s is far too short. */
#define FIXED_STALLS                                                                               \
    "model: redis-cluster\n"                                                                       \
    "faults:\n"                                                                                    \
    "  stall: {kind: pause, target: primary, every: 3d, for: 3s}\n"                                \
    "  crash: {kind: crash, target: primary, every: 90d, for: 1min}\n"                             \
    "tune: {range: [1500ms, 6s]}\n"                                                                \
    "run: {precision: 20%, max-batches: 6}\n"
#define TUNE(...) cachequake("tune", "s.yaml", "--db", "s.sqlite", __VA_ARGS__)
#define SPREAD_STALLS "--set=faults.stall.for={dist: exponential, mean: 500ms}"

static json_t *advice(struct outcome outcome)
{
    assert_status(outcome, 0);
    json_t *document = json_loads(outcome.out, 0, NULL);
    assert_non_null(document);
    return document;
}

static double member(const json_t *document, const char *object, const char *name)
{
    return json_number_value(json_object_get(json_object_get(document, object), name));
}

static void it_advises_the_shortest_timeout_within_the_limit(void **state)
{
    (void)state;
    write_file("s.yaml", FIXED_STALLS);
    /* One stall in 365 outlasts 2.95 s, which is about the time to FAIL at a timeout of 2.1 s. */
    struct outcome outcome = TUNE(SPREAD_STALLS, "--no-plot", "--format=json");
    json_auto_t *document = advice(outcome);
    double timeout_ms = member(document, "recommendation", "redis.cluster-node-timeout");
    assert_between(timeout_ms, 2000, 2600);
    assert_between(member(document, "tuning", "stalls_twice_as_long_ms"), 4000, 5000);
    assert_between(member(document, "tuning", "stalls_twice_as_frequent_ms"), 2300, 2900);
    assert_contains(outcome.err, "CONFIG SET cluster-node-timeout 2");
    assert_contains(outcome.err, "the advice turns on these stalls");
    assert_contains(outcome.err, "(the default;");
    assert_contains(outcome.err, "Today:     cluster-node-timeout = 15s: availability 99.99");
}

static void a_rough_search_finds_a_narrow_window_between_two_limits(void **state)
{
    (void)state;
    write_file("s.yaml", FIXED_STALLS);
    json_auto_t *document =
        advice(TUNE("--no-plot", "--format=json", "--set=run.max-batches=64",
                    "--set=tune={range: [1500ms, 6s], limits: "
                    "{false_failovers_per_year: {max: 20}, fail_ms: {max: 4.3s}}}"));
    assert_between(member(document, "recommendation", "redis.cluster-node-timeout"), 2300, 3200);
}

static void no_longer_timeout_is_sought_for_a_limit_that_it_would_strain(void **state)
{
    (void)state;
    write_file("s.yaml", FIXED_STALLS);
    struct outcome outcome =
        TUNE(SPREAD_STALLS, "--no-plot",
             "--set=tune={range: [1500ms, 6s], limits: {recovery_ms: {max: 6s}}, minimize: "
             "false_failovers_per_year}");
    assert_contains(outcome.out, "Advised:");
    assert_null(strstr(outcome.out, "What if"));
}

static void it_finds_the_cliff_of_stalls_that_are_all_alike(void **state)
{
    (void)state;
    write_file("s.yaml", FIXED_STALLS);
    json_auto_t *document =
        advice(TUNE("--no-plot", "--format=json", "--set=tune.max-false-failovers=20/y"));
    assert_between(member(document, "recommendation", "redis.cluster-node-timeout"), 2300, 3200);
}

static void limits_that_cannot_be_met_get_the_nearest_and_figures(void **state)
{
    (void)state;
    write_file("s.yaml", FIXED_STALLS);
    struct outcome outcome = TUNE(
        SPREAD_STALLS, "--set=tune={range: [1s, 3s], max-false-failovers: 1/y, max-recovery: 3s}");
    assert_status(outcome, 0);
    assert_contains(outcome.out, "nothing meets the limits");
    assert_contains(outcome.out, "Nearest:   cluster-node-timeout = ");
    assert_contains(outcome.out, "Obstacle:  even there, the ");
    assert_contains(outcome.out, "tune-unavailability.png");
}

static void a_handful_of_measured_stalls_is_no_reason_to_change(void **state)
{
    (void)state;
    write_file("s.yaml", FIXED_STALLS);
    write_file("stalls.csv", "duration\n120ms\n340ms\n200ms\n");
    struct outcome outcome = TUNE("--no-plot", "--set=faults.stall.for={file: stalls.csv}",
                                  "--set=tune.range=[5s, 20s]");
    assert_status(outcome, 0);
    assert_contains(outcome.out, "Keep cluster-node-timeout = 15s for now");
    assert_contains(outcome.out, "Measure:   ");
    assert_null(strstr(outcome.out, "Finding:   faults.stall"));
}

static void with_a_workload_it_counts_what_clients_see_and_may_blame_them(void **state)
{
    (void)state;
    write_file("s.yaml", FIXED_STALLS);
    struct outcome outcome = TUNE("--no-plot", "--set=workload={rate: 1000000/s, mix: {set: 100%}}",
                                  "--set=redis.client=lettuce-6", "--set=faults.stall=null",
                                  "--set=tune.range=[2s, 3s]");
    assert_status(outcome, 0);
    assert_contains(outcome.out, "The client's settings matter more than the timeout");
}

/* A primary that is cut off with its clients takes their writes until it is replaced. */
static void a_limit_on_lost_writes_can_decide(void **state)
{
    (void)state;
    write_file("s.yaml", FIXED_STALLS);
    struct outcome outcome =
        TUNE("--no-plot", "--format=json", "--set=faults.crash=null",
             "--set=faults.stall.kind=partition", "--set=faults.stall.clients=inside",
             "--set=workload={rate: 1000/s, mix: {set: 100%}}",
             "--set=tune={range: [1s, 6s], max-lost-writes: 20000/y}");
    json_auto_t *document = advice(outcome);
    assert_null(strstr(outcome.err, "nan")); /* Today there is no failover to time. */
    /* Every timeout that outlasts the stalls is as good as any other. */
    assert_between(member(document, "recommendation", "redis.cluster-node-timeout"), 2000, 6000);
}

static void it_refuses_what_it_cannot_tune(void **state)
{
    (void)state;
    write_file("s.yaml", FIXED_STALLS);
    assert_refused(TUNE("--set=run.duration=1h"), "measures the long run");
    assert_refused(TUNE("--set=sweep.redis.shards=[3, 4]"), "makes its own sweep");
    assert_refused(TUNE("--set=faults=null"), "nothing going wrong");
    assert_refused(TUNE("--set=tune.range=[5s, 2s]"), "the shorter first");
    assert_refused(TUNE("--set=tune.range=5s"), "two timeouts");
    assert_refused(TUNE("--set=tune.max-false-failovers=0/y"), "give a small rate");
    assert_refused(TUNE("--set=tune.max-lost-writes=1/y"), "add a `workload`");
    assert_refused(TUNE("--set=workload.rate=1000000/s", "--set=redis.requests.service-time=4us"),
                   "queue alone");
    assert_refused(TUNE("--set=workload.rate=9/s", "--set=redis.requests.multi-key-share=1%"),
                   "CROSSSLOT");
    assert_false(file_exists("s.sqlite"));
}

static void a_long_silence_is_no_false_failover(void **state)
{
    (void)state;
    write_file("s.yaml", FIXED_STALLS);
    json_auto_t *document =
        advice(TUNE(SPREAD_STALLS, "--set=faults.crash.kind=blackhole",
                    "--set=faults.crash.for=10min", "--no-plot", "--format=json"));
    assert_between(member(document, "recommendation", "redis.cluster-node-timeout"), 2000, 2600);
}

/* The allowance for failovers that loss alone might cause is far above the limit here. */
static void what_cannot_be_proved_is_not_searched_value_by_value(void **state)
{
    (void)state;
    write_file("s.yaml", FIXED_STALLS);
    json_auto_t *document =
        advice(TUNE(SPREAD_STALLS, "--set=network.loss=10%", "--no-plot", "--format=json"));
    assert_between(
        (double)json_array_size(json_object_get(json_object_get(document, "tuning"), "candidates")),
        2, 10);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(it_advises_the_shortest_timeout_within_the_limit),
        scratch_test(a_rough_search_finds_a_narrow_window_between_two_limits),
        scratch_test(no_longer_timeout_is_sought_for_a_limit_that_it_would_strain),
        scratch_test(it_finds_the_cliff_of_stalls_that_are_all_alike),
        scratch_test(limits_that_cannot_be_met_get_the_nearest_and_figures),
        scratch_test(a_handful_of_measured_stalls_is_no_reason_to_change),
        scratch_test(with_a_workload_it_counts_what_clients_see_and_may_blame_them),
        scratch_test(a_limit_on_lost_writes_can_decide),
        scratch_test(what_cannot_be_proved_is_not_searched_value_by_value),
        scratch_test(it_refuses_what_it_cannot_tune),
        scratch_test(a_long_silence_is_no_false_failover),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
