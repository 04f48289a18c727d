/* The simulated rates against closed forms, and the default mode against --exact. */
#include <math.h>

#include "tests/support/check.h"
#include "tests/support/simulate.h"

static const char base[] = "model: memcached\n"
                           "memcached: {error-rate: 1/1000}\n"
                           "network: {rtt: 200us}\n"
                           "workload: {rate: 1000/s, keys: 4000}\n"
                           "run: {precision: 4%}\n";

static void assert_holds(const struct simulation *simulation, const char *metric, double truth)
{
    assert_agree(simulated(simulation, metric),
                 (struct estimate){truth, truth, truth, .samples = 0});
    assert_near(simulated(simulation, metric).value, truth, 0.1);
}

/* A read is stale if every mirror that it reaches missed the last write. */
static double stale_share(double chance, int mirrors)
{
    return pow(chance, mirrors) * (pow(2 - chance, mirrors) - 1);
}

static void rates_follow_the_law_for_any_number_of_mirrors(void **state)
{
    (void)state;
    for (int mirrors = 1; mirrors <= 4; mirrors++) {
        g_autofree char *count = g_strdup_printf("memcached.mirrors=%d", mirrors);
        struct simulation run = simulate(base, OVERRIDES(count, "memcached.nodes=8"), false);
        assert_holds(&run, "key_error_rate", pow(1e-3 / 8, mirrors));
        assert_holds(&run, "stale_read_rate", stale_share(1e-3 / 8, mirrors));
        assert_holds(&run, "miss_rate", pow(1e-3 / 8, mirrors));
        assert_holds(&run, "node_error_rate", 1e-3 / 8);
        assert_holds(&run, "cluster_error_rate", 1 - pow(1 - 1e-3 / 8, 8));
        simulation_free(&run);
    }
}

static void intervals_cover_the_truth_95_times_in_100(void **state)
{
    (void)state;
    enum { SEEDS = 200 };
    const char *const metrics[] = {"key_error_rate", "stale_read_rate"};
    const double truths[] = {1e-6, stale_share(1e-3, 2)};
    int covered[] = {0, 0};
    for (int seed = 1; seed <= SEEDS; seed++) {
        g_autofree char *setting = g_strdup_printf("run.seed=%d", seed);
        struct simulation run = simulate(base, OVERRIDES(setting, "run.precision=2%"), false);
        for (int i = 0; i < 2; i++) {
            struct estimate estimate = simulated(&run, metrics[i]);
            covered[i] += estimate.ci_low <= truths[i] && truths[i] <= estimate.ci_high;
        }
        simulation_free(&run);
    }
    print_message("covered %d and %d of %d\n", covered[0], covered[1], SEEDS);
    assert_in_range(covered[0], 181, 198);
    assert_in_range(covered[1], 181, 198);
}

static void one_hash_tag_undoes_sharding(void **state)
{
    (void)state;
    struct simulation run =
        simulate(base, OVERRIDES("memcached.nodes=16", "workload.key-pattern='{tag}:<n>'"), false);
    assert_holds(&run, "key_error_rate", 1e-6);
    simulation_free(&run);
}

/* Two writes swap if the first is still on its way when the second lands. With round trips of
 * mean 2h that has chance rate x h / 2, and then the reads of one cycle are stale. */
static void overtaking_writes_are_found_however_rare(void **state)
{
    (void)state;
    struct simulation run =
        simulate(base,
                 OVERRIDES("memcached={mirrors: 1}", "network.rtt={dist: exponential, mean: 200us}",
                           "run.metrics=[stale_read_rate]"),
                 false);
    assert_holds(&run, "stale_read_rate", 0.05 * 100e-6 / 2);
    simulation_free(&run);
}

/* With clocks uniform within s either way, a write from another client is stamped before the
 * previous one with chance rate x s / 3. One missed write then suffices. */
static void skewed_clocks_need_only_one_failure(void **state)
{
    (void)state;
    struct simulation run = simulate(
        base,
        OVERRIDES("memcached.error-rate=1e-6", "network.clock-skew=30ms", "workload.clients=2"),
        false);
    assert_holds(&run, "stale_read_rate", stale_share(1e-6, 2) + 2e-6 * 0.5 * 0.05 * 30e-3 / 3);
    simulation_free(&run);
}

static void deletes_cost_one_miss_each(void **state)
{
    (void)state;
    struct simulation run =
        simulate(base,
                 OVERRIDES("memcached.error-rate=0", "workload.mix={get: 90%, delete: 10%}",
                           "run.metrics=[miss_rate]"),
                 false);
    assert_holds(&run, "miss_rate", 0.1);
    assert_true(simulated(&run, "stale_read_rate").value == 0);
    assert_true(simulated(&run, "stale_read_rate").ci_high > 0);
    simulation_free(&run);
}

/* Errors, deletes, hot keys, overtaking, zones, skew and coarse timestamps, each common enough to
 * be seen. */
static const char *const tangles[][4] = {
    {"memcached.error-rate=30%", "workload.mix={get: 60%, set: 20%, delete: 20%}"},
    {"network.rtt={dist: lognormal, median: 1ms, p99: 20ms}", "workload.popularity={zipf: 1.1}"},
    {"network={zones: 2, rtt: 1ms, cross-zone-rtt: 50ms}",
     "workload={rate: 20/s, keys: 4, clients: 4, mix: {get: 70%, set: 10%, delete: 20%}}"},
    {"memcached={error-rate: 10%, timestamp-resolution: 1s}", "network.clock-skew=2s",
     "workload.clients=3"},
};

static void compare(const char *text, const char *const *overrides, const char *other_text)
{
    struct simulation fast = simulate(text, overrides, false);
    struct simulation exact = simulate(other_text, overrides, true);
    const char *const metrics[] = {"key_error_rate", "stale_read_rate", "miss_rate",
                                   "node_error_rate"};
    for (size_t i = 0; i < G_N_ELEMENTS(metrics); i++)
        assert_agree(simulated(&fast, metrics[i]), simulated(&exact, metrics[i]));
    assert_true(simulated(&exact, "stale_read_rate").value > 0);
    simulation_free(&fast);
    simulation_free(&exact);
}

#define TANGLED                                                                                    \
    "model: memcached\nmemcached: {error-rate: 5%}\nnetwork: {rtt: 200us}\nworkload: {rate: "      \
    "100/s, keys: 40}\n"

static void oversampling_agrees_with_exact(void **state)
{
    (void)state;
    for (size_t i = 0; i < G_N_ELEMENTS(tangles); i++)
        compare(TANGLED "run: {precision: 3%}", tangles[i], TANGLED "run: {precision: 3%}");
}

static void one_key_at_a_time_agrees_with_all_together(void **state)
{
    (void)state;
    for (size_t i = 0; i < G_N_ELEMENTS(tangles); i++)
        compare(TANGLED "run: {precision: 3%}", tangles[i],
                TANGLED "run: {duration: 500s, replications: 60}");
}

static void a_fixed_duration_oversamples_errors(void **state)
{
    (void)state;
    struct simulation run = simulate(
        base,
        OVERRIDES("run={duration: 10s, replications: 20}", "workload.mix={get: 50%, delete: 50%}"),
        false);
    assert_holds(&run, "key_error_rate", 1e-6);
    assert_int_equal(simulated(&run, "key_error_rate").samples, 20);
    assert_between(simulated(&run, "origin_peak_per_s").value, 200, 300);
    simulation_free(&run);
}

static void impossible_settings_are_refused(void **state)
{
    (void)state;
    assert_refused(base, OVERRIDES("workload.mix={get: 80%, set: 30%}"), "110%");
    assert_refused(base, OVERRIDES("workload.key-pattern=user"), "<n>");
    assert_refused(base, OVERRIDES("run.metrics=[origin_peak_per_s]"), "origin_peak_per_s");
    assert_refused(base, OVERRIDES("workload.rate=1e9/s", "network.rtt=1s"), "in flight");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rates_follow_the_law_for_any_number_of_mirrors),
        cmocka_unit_test(intervals_cover_the_truth_95_times_in_100),
        cmocka_unit_test(one_hash_tag_undoes_sharding),
        cmocka_unit_test(overtaking_writes_are_found_however_rare),
        cmocka_unit_test(skewed_clocks_need_only_one_failure),
        cmocka_unit_test(deletes_cost_one_miss_each),
        cmocka_unit_test(oversampling_agrees_with_exact),
        cmocka_unit_test(one_key_at_a_time_agrees_with_all_together),
        cmocka_unit_test(a_fixed_duration_oversamples_errors),
        cmocka_unit_test(impossible_settings_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
