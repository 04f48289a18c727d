/* Answers that rest on what a plain sampler seldom draws, and --exact never. A narrow interval that
 * lacks it would look sound, so they are checked against closed forms. */
#include <math.h>

#include "tests/support/check.h"
#include "tests/support/simulate.h"

#define DAY_S 86400.0
#define YEAR_S (365.25 * DAY_S)
#define LONG_CRASHES                                                                               \
    "model: redis-cluster\nredis: {cluster-node-timeout: 2s}\n"                                    \
    "faults: {crash: {kind: crash, target: node, every: 2d, for: 10min}}\n"                        \
    "run: {precision: 10%, max-batches: 64, metrics: [downtime_s_per_year]}\n"

static void assert_finds(const char *scenario, const char *const *overrides, const char *metric,
                         double truth)
{
    assert_estimates(estimate_after(scenario, overrides, metric), truth, 0.25);
}

/* A node that returns has no primary to sync from, so the shard waits out the second crash. Half
 * the crashes are a primary's, and its failover costs about 1.5 s. */
static double crashes_s_per_year(int nodes)
{
    double crashes_per_s = 1 / (2 * DAY_S);
    return nodes * YEAR_S * (pow(crashes_per_s * 600, 2) + crashes_per_s / 2 * 1.5);
}

static void two_crashes_meet_among_many_stalls(void **state)
{
    (void)state;
    double stalls_s = YEAR_S / (4 * 3600) * 1.5;
    assert_finds(LONG_CRASHES,
                 OVERRIDES("faults.stall={kind: pause, target: primary, every: 4h, for: 1.5s}"),
                 "downtime_s_per_year", stalls_s + crashes_s_per_year(6));
}

/* Hardly any sample of so brief a stall catches a request, but each that it catches fails. */
static void brief_stalls_may_fail_an_ideal_clients_requests(void **state)
{
    (void)state;
    struct simulation run =
        simulate("model: redis-cluster\nworkload: {rate: 10/s, keys: 200}\n"
                 "faults: {stall: {kind: pause, target: primary, every: 100s, for: 100us}}\n"
                 "run: {max-batches: 8, metrics: [unavailability, request_error_rate]}\n",
                 NULL, false);
    assert_true(simulated(&run, "request_error_rate").ci_high >= 1e-6);
    assert_true(simulated(&run, "unavailability").ci_high >= 1e-6);
    simulation_free(&run);
}

static void two_crashes_meet_in_one_shard_of_many(void **state)
{
    (void)state;
    assert_finds(LONG_CRASHES, OVERRIDES("redis.shards=6"), "downtime_s_per_year",
                 crashes_s_per_year(12));
}

/* Whichever of a shard's three nodes crashes last is its primary by then, and is waited out. */
static void three_crashes_meet_in_one_shard(void **state)
{
    (void)state;
    const char *const *overrides =
        OVERRIDES("redis.replicas=2", "redis.cluster-allow-replica-migration=no",
                  "faults.crash={kind: crash, target: node, every: 100d, for: 1d}",
                  "run.precision=25%", "run.max-batches=96");
    double failovers_s = 3 * YEAR_S / (100 * DAY_S) * 1.5;
    struct estimate estimate = estimate_after(LONG_CRASHES, overrides, "downtime_s_per_year");
    assert_estimates(estimate, 3 * 3 * pow(0.01, 3) * YEAR_S + failovers_s, 2);
    assert_true(estimate.ci_low > 2 * failovers_s);
}

/* A primary that crashes in the hour in which its replica is away is waited out. */
static void a_crash_meets_a_scheduled_restart(void **state)
{
    (void)state;
    double met_s = 3600 / (30 * DAY_S) * DAY_S / 100, failovers_s = 3 * 3.5 / 100;
    assert_finds(LONG_CRASHES,
                 OVERRIDES("faults.crash={kind: crash, target: primary, every: 100y, for: 1d}",
                           "faults.patch={kind: crash, target: replica, period: 30d, for: 1h}",
                           "run.max-batches=256"),
                 "downtime_s_per_year", met_s + failovers_s);
}

static void a_harmless_schedule_changes_nothing(void **state)
{
    (void)state;
    assert_finds(LONG_CRASHES,
                 OVERRIDES("faults.a={kind: pause, target: node, period: 1d, for: 1ms}",
                           "faults.b={kind: pause, target: node, period: 7h, for: 1ms}"),
                 "downtime_s_per_year", crashes_s_per_year(6));
}

static void a_frequent_harmless_fault_hides_no_rare_one(void **state)
{
    (void)state;
    assert_finds(
        LONG_CRASHES,
        OVERRIDES("faults.crash={kind: crash, target: zone, every: 5y, for: 1h}",
                  "faults.fork={kind: pause, target: primary, every: 1h, for: 100ms}",
                  "faults.jitter={kind: delay, target: node, every: 5min, for: 10s, delay: 1ms}"),
        "downtime_s_per_year", YEAR_S / 3600 * 0.1 + 3600 / 5.0);
}

/* One spell in some dozens causes a failover, so --exact can count them if each run has one. */
static void splitting_finds_the_failovers_that_loss_causes(void **state)
{
    (void)state;
    const char *spells =
        "model: redis-cluster\nredis: {cluster-node-timeout: 5s}\n"
        "faults: {loss: {kind: loss, loss: 50%, target: primary, every: 30d, for: 1min}}\n"
        "run: {precision: 30%, max-batches: 12, metrics: [false_failovers_per_year]}\n";
    struct simulation exact = simulate(
        spells,
        OVERRIDES("faults.loss={kind: loss, loss: 50%, target: primary, at: 1s, for: 1min}",
                  "run={duration: 80s, replications: 1500}"),
        true);
    struct estimate each = simulated(&exact, "false_failovers");
    simulation_free(&exact);
    double yearly = 3 * YEAR_S / (30 * DAY_S);
    struct estimate split = estimate_after(
        spells, OVERRIDES("faults.cut={kind: blackhole, target: node, every: 100y, for: 1s}"),
        "false_failovers_per_year");
    assert_true(split.ci_low > 0 && each.ci_low > 0);
    assert_agree(split, (struct estimate){yearly * each.value, yearly * each.ci_low,
                                          .ci_high = yearly * each.ci_high});
}

/* Without replicas or full coverage, a third of the requests fail for as long as a node is down. */
static void rare_crashes_make_the_errors_and_the_client_outage(void **state)
{
    (void)state;
    struct simulation run =
        simulate(LONG_CRASHES,
                 OVERRIDES("redis.replicas=0", "redis.cluster-require-full-coverage=no",
                           "workload={rate: 10/s}", "faults.crash.every=10y",
                           "run.metrics=[request_error_rate]"),
                 false);
    assert_estimates(simulated(&run, "request_error_rate"), 602 / (10 * YEAR_S), 0.25);
    assert_estimates(simulated(&run, "client_outage_s_per_year"), 3 * 602 / 10.0, 0.25);
    simulation_free(&run);
}

static void the_longest_crashes_make_the_downtime(void **state)
{
    (void)state;
    double sigma = log(60) / 2.3263;
    double mean_s = 60 * exp(sigma * sigma / 2);
    assert_finds(LONG_CRASHES,
                 OVERRIDES("faults.crash.for={dist: lognormal, median: 1min, p99: 1h}",
                           "faults.crash.every=180d", "redis.replicas=0",
                           "redis.cluster-require-full-coverage=no"),
                 "downtime_s_per_year", YEAR_S / (180 * DAY_S) * mean_s);
}

static void the_longest_outages_make_the_key_errors(void **state)
{
    (void)state;
    /* The Pareto's mean, for outages cut off at a year. */
    double mean_s = 10 + 10 * (1 - pow(10 / YEAR_S, 0.2)) / 0.2;
    assert_finds("model: memcached\nrun: {max-batches: 32, precision: 20%}\nfaults: {out: {kind: "
                 "crash, target: "
                 "node, every: 30d, for: {dist: pareto, min: 10s, alpha: 1.2}}}\n",
                 NULL, "key_error_rate", pow(mean_s / (30 * DAY_S), 2));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(two_crashes_meet_among_many_stalls),
        cmocka_unit_test(brief_stalls_may_fail_an_ideal_clients_requests),
        cmocka_unit_test(two_crashes_meet_in_one_shard_of_many),
        cmocka_unit_test(three_crashes_meet_in_one_shard),
        cmocka_unit_test(a_crash_meets_a_scheduled_restart),
        cmocka_unit_test(a_harmless_schedule_changes_nothing),
        cmocka_unit_test(a_frequent_harmless_fault_hides_no_rare_one),
        cmocka_unit_test(splitting_finds_the_failovers_that_loss_causes),
        cmocka_unit_test(rare_crashes_make_the_errors_and_the_client_outage),
        cmocka_unit_test(the_longest_crashes_make_the_downtime),
        cmocka_unit_test(the_longest_outages_make_the_key_errors),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
