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

static void two_crashes_meet_in_one_shard_of_many(void **state)
{
    (void)state;
    assert_finds(LONG_CRASHES, OVERRIDES("redis.shards=6"), "downtime_s_per_year",
                 crashes_s_per_year(12));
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
    assert_finds("model: memcached\nrun: {max-batches: 4}\nfaults: {out: {kind: crash, target: "
                 "node, every: 30d, for: {dist: pareto, min: 10s, alpha: 1.2}}}\n",
                 NULL, "key_error_rate", pow(mean_s / (30 * DAY_S), 2));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(two_crashes_meet_among_many_stalls),
        cmocka_unit_test(two_crashes_meet_in_one_shard_of_many),
        cmocka_unit_test(the_longest_crashes_make_the_downtime),
        cmocka_unit_test(the_longest_outages_make_the_key_errors),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
