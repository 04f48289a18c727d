/* The simulated rates against closed forms. */
#include <math.h>
#include <string.h>

#include "models/memcached/observer/scores.h"
#include "models/registry.h"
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
        struct simulation run =
            simulate(base,
                     OVERRIDES(count, "memcached.nodes=8",
                               "run.metrics=[key_error_rate, stale_read_rate, miss_rate]"),
                     false);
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
    const double truths[] = {1e-6, stale_share(1e-3, 2)};
    const int metrics[] = {KEY_ERROR_RATE, STALE_READ_RATE};
    int covered[] = {0, 0};
    struct scenario *scenario = scenario_parse(base, "law.yaml", NULL, all_models, NULL);
    struct point_description description = description_new();
    void *prepared = scenario->model->prepare(scenario->points, false, &description, NULL);
    scenario->model->complete(prepared, scenario->points, &description);
    /* One batch from each seed, since a whole study of each would take eight times as long. */
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        struct tally tallies[MEMCACHED_METRICS] = {0};
        atomic_bool abandon = false;
        scenario->model->run_batch(
            prepared, &(struct batch){seed, .index = 100, .abandon = &abandon, .tallies = tallies});
        for (size_t i = 0; i < G_N_ELEMENTS(truths); i++) {
            struct estimate estimate = tally_estimate(&tallies[metrics[i]], METRIC_SHARE);
            covered[i] += estimate.ci_low <= truths[i] && truths[i] <= estimate.ci_high;
        }
        for (size_t i = 0; i < G_N_ELEMENTS(tallies); i++)
            tally_clear(&tallies[i]);
    }
    scenario->model->release(prepared);
    description_clear(&description);
    scenario_free(scenario);
    print_message("covered %d and %d of %d\n", covered[0], covered[1], SEEDS);
    assert_in_range(covered[0], 181, 198);
    assert_in_range(covered[1], 181, 198);
}

/* TCP gives up on a packet after 16 losses in a row, on the way there or on the way back. */
static void probes_cross_the_network(void **state)
{
    (void)state;
    struct simulation run = simulate(base,
                                     OVERRIDES("memcached={nodes: 2}", "network.loss=80%",
                                               "run={duration: 1ms, replications: 2}"),
                                     false);
    assert_holds(&run, "cluster_error_rate", 1 - pow(1 - pow(0.8, 16), 4));
    simulation_free(&run);
}

static void an_absurdly_small_error_rate_is_answered(void **state)
{
    (void)state;
    struct simulation run =
        simulate(base, OVERRIDES("memcached.error-rate=1e-100", "run.max-batches=4"), false);
    assert_near(simulated(&run, "key_error_rate").value * 1e200, 1, 0.05);
    assert_between(simulated(&run, "key_error_rate").ci_high * 1e200, 1, 10);
    assert_true(simulated(&run, "stale_age_ms").value > 0);
    simulation_free(&run);
}

/* The stand-in's copies go out of date from day 2 on, and are read on day 62. */
static void a_copy_can_be_months_out_of_date(void **state)
{
    (void)state;
    struct simulation run =
        simulate("model: memcached\n"
                 "memcached: {mirrors: 1, nodes: 2, on-failure: rehash, client: {eject-for: 1h}}\n"
                 "workload: {rate: 1/min, keys: 8, mix: {get: 99%, set: 1%}}\n"
                 "faults: {first: {kind: blackhole, target: m1-n1, at: 1d, for: 1d},\n"
                 "         second: {kind: blackhole, target: m1-n1, at: 62d, for: 1d}}\n"
                 "run: {duration: 70d, replications: 10}",
                 NULL, false);
    assert_between(simulated(&run, "stale_age_ms").percentiles[P99].value, 57 * 86400e3,
                   62 * 86400e3);
    simulation_free(&run);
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
    assert_true(simulated(&run, "stale_read_rate").ci_high == 0); /* Nothing fails or races. */
    simulation_free(&run);
}

static void outages_in_two_zones_overlap_by_chance(void **state)
{
    (void)state;
    const double down = 60.0 / (30 * 86400);
    const char *fault = "faults.out={kind: blackhole, target: zone, every: 30d, for: {dist: "
                        "exponential, mean: 1min}}";
    struct simulation run = simulate(base,
                                     OVERRIDES(fault, "memcached.error-rate=0", "network.zones=2",
                                               "run={precision: 7%, metrics: [key_error_rate]}"),
                                     false);
    assert_holds(&run, "key_error_rate", down * down);
    assert_holds(&run, "node_error_rate", down);
    simulation_free(&run);
}

static void a_real_client_meets_yearly_faults(void **state)
{
    (void)state;
    struct simulation run =
        simulate(base,
                 OVERRIDES("memcached={mirrors: 1, client: {timeout: 100ms}}",
                           "workload={rate: 100/s, keys: 20}",
                           "faults.out={kind: crash, target: node, every: 1y, for: 10s}",
                           "run={precision: 7%, metrics: [key_error_rate]}"),
                 false);
    assert_holds(&run, "key_error_rate", 10 / (365.25 * 86400));
    simulation_free(&run);
}

/* A node that is busy a share u of the time keeps a request longer than t with chance
 * exp(-(1 - u) t / service), so errors rise far faster than load. */
static void timeouts_emerge_from_a_queue(void **state)
{
    (void)state;
    struct simulation run =
        simulate(base,
                 OVERRIDES("memcached={mirrors: 1, service-time: {dist: exponential, mean: 500us}, "
                           "client: {timeout: 3200us}}",
                           "workload.mix={set: 100%}", "run={duration: 20s, replications: 20}"),
                 false);
    assert_holds(&run, "key_error_rate", exp(-3));
    simulation_free(&run);
}

static void expiry_and_eviction_cost_misses(void **state)
{
    (void)state;
    const char *reads = "workload={rate: 1000/s, keys: 1000, mix: {get: 100%}}";
    const char *run_for = "run={duration: 40s, replications: 5}";
    struct simulation run = simulate(
        base, OVERRIDES("memcached={memory: 300kB, item-size: 1kB}", reads, run_for), false);
    assert_holds(&run, "miss_rate", 0.7);
    simulation_free(&run);
    /* Each miss buys one TTL of hits. */
    run = simulate(base, OVERRIDES("memcached={ttl: 1s}", reads, run_for), false);
    assert_near(simulated(&run, "miss_rate").value, 0.5, 0.03);
    simulation_free(&run);
}

static void reading_in_turn_adds_the_round_trips(void **state)
{
    (void)state;
    struct simulation run = simulate(
        base, OVERRIDES("memcached={reads: in-turn}", "run={duration: 10s, replications: 5}"),
        false);
    assert_near(simulated(&run, "latency_ms").value, 0.8 * 0.4 + 0.2 * 0.2, 0.01);
    assert_near(simulated(&run, "latency_ms").percentiles[P50].value, 0.4, 0.002);
    assert_near(simulated(&run, "requests_per_operation").value, 2, 1e-9);
    simulation_free(&run);
}

static void a_cold_node_overloads_the_origin_unless_leases_hold_readers_back(void **state)
{
    (void)state;
    const char *herd = "model: memcached\nmemcached: {mirrors: 1}\nnetwork: {rtt: 200us}\n"
                       "origin: {capacity: 100/s, latency: 100ms}\n"
                       "workload: {rate: 5000/s, keys: 10, mix: {get: 100%}}\n"
                       "faults: {restart: {kind: crash, target: node, at: 1s, for: 0s}}\n"
                       "run: {duration: 3s, replications: 5}";
    struct simulation run = simulate(herd, NULL, false);
    assert_true(simulated(&run, "origin_peak_per_s").value > 500);
    assert_true(simulated(&run, "request_error_rate").value > 0.02);
    simulation_free(&run);
    run = simulate(herd, OVERRIDES("memcached.leases=yes"), false);
    assert_near(simulated(&run, "origin_peak_per_s").value, 10, 0);
    assert_true(simulated(&run, "request_error_rate").value == 0);
    simulation_free(&run);
}

/* Going from four nodes to five moves four fifths of the keys by modula, and a fifth by a hash of
 * each. */
static void adding_a_node_moves_what_the_scheme_moves(void **state)
{
    (void)state;
    const char *growth =
        "model: memcached\nmemcached: {nodes: 4, resize: {grow: {at: 0s, nodes: 5}}}\n"
        "workload: {rate: 2000/s, keys: 2000, mix: {get: 100%}}\n"
        "run: {duration: 10s, replications: 2}";
    struct simulation run = simulate(growth, OVERRIDES("memcached.placement=modula"), false);
    assert_near(simulated(&run, "miss_rate").value, 0.8 / 10, 0.05);
    simulation_free(&run);
    run =
        simulate(growth, OVERRIDES("memcached.placement=rendezvous", "memcached.mirrors=1"), false);
    assert_near(simulated(&run, "miss_rate").value, 0.2 / 10, 0.15);
    simulation_free(&run);
}

static void a_fixed_duration_finds_rare_errors(void **state)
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

/* Two clocks that start true and drift by up to a tenth are seconds apart within a minute. */
static void drifting_clocks_let_old_copies_win(void **state)
{
    (void)state;
    const char *world = "model: memcached\nmemcached: {error-rate: 5%}\n"
                        "workload: {rate: 200/s, keys: 10, clients: 4}\n"
                        "run: {duration: 60s, replications: 24}";
    struct simulation run = simulate(world, NULL, true);
    assert_near(simulated(&run, "stale_clock_rate").value, 0, 0);
    simulation_free(&run);
    /* One mirror misses the write (2 x 0.05 x 0.95), both answer the read (0.9), and the writer's
     * clock is behind the last writer's (3/8). */
    run = simulate(world, OVERRIDES("memcached.clock-drift=10%"), true);
    assert_near(simulated(&run, "stale_clock_rate").value, 0.095 * 0.9 * 3 / 8, 0.3);
    simulation_free(&run);
}

static void a_run_ends_though_its_client_is_always_frozen(void **state)
{
    (void)state;
    struct simulation run =
        simulate("model: memcached\nnetwork: {rtt: 100ms}\nrun: {duration: 10s, replications: 2}\n"
                 "faults: {freeze: {kind: pause, target: client, every: 1s, for: 1h}}",
                 NULL, false);
    assert_true(simulated(&run, "latency_ms").value > 10000);
    simulation_free(&run);
}

static void assert_found(const char *const *overrides, const char *words)
{
    struct simulation run =
        simulate("model: memcached\nrun: {duration: 1s, replications: 2}", overrides, false);
    const GPtrArray *findings = study_description(run.study, 0)->findings;
    bool found = false;
    for (guint i = 0; i < findings->len; i++)
        found |= strstr(findings->pdata[i], words) != NULL;
    assert_true(found);
    simulation_free(&run);
}

static void settings_without_effect_are_named(void **state)
{
    (void)state;
    assert_found(OVERRIDES("memcached.resize.grow={at: 2s, nodes: 2}"), "'grow' has no effect");
    assert_found(OVERRIDES("faults.late={kind: crash, target: node, at: 1s}"), "'late' has no");
    assert_found(OVERRIDES("memcached={on-failure: rehash, client: {failure-limit: 0}}"),
                 "ejects no node");
    assert_found(OVERRIDES("memcached={on-failure: fail, client: {eject-for: 1s}}"),
                 "ejects no node");
    assert_found(OVERRIDES("memcached={mirrors: 1, timestamp-resolution: 1s}"), "one mirror");
}

static void an_endless_tail_is_cut_at_a_month(void **state)
{
    (void)state;
    struct simulation run = simulate(
        base,
        OVERRIDES("origin.latency={dist: pareto, min: 1s, alpha: 0.01}",
                  "workload.mix={get: 50%, delete: 50%}", "run={duration: 20s, replications: 2}"),
        false);
    assert_near(simulated(&run, "latency_ms").percentiles[P99].value, 365.25 / 12 * 86400e3, 0.002);
    simulation_free(&run);
}

static void a_heavy_tailed_service_time_is_cut_at_a_month(void **state)
{
    (void)state;
    /* One write to a replication or so, since a server that is far behind refuses the next. */
    struct simulation run = simulate(
        base,
        OVERRIDES("memcached={mirrors: 1, service-time: {dist: pareto, min: 1s, alpha: 0.01}}",
                  "workload={rate: 1/s, mix: {set: 100%}}",
                  "run={duration: 1s, replications: 2000}"),
        false);
    assert_near(simulated(&run, "latency_ms").percentiles[P99].value, 365.25 / 12 * 86400e3, 0.002);
    simulation_free(&run);
}

static void impossible_settings_are_refused(void **state)
{
    (void)state;
    assert_refused(base, OVERRIDES("workload.mix={get: 80%, set: 30%}"), "110%");
    assert_refused(base, OVERRIDES("workload.key-pattern=user"), "<n>");
    assert_refused(base, OVERRIDES("run.metrics=[origin_peak_per_s]"), "origin_peak_per_s");
    assert_refused(base, OVERRIDES("workload.rate=1e9/s", "network.rtt=1s"), "in flight");
    assert_refused(base, OVERRIDES("faults.once={kind: crash, target: node, at: 1s}"),
                   "run.duration");
    assert_refused(base, OVERRIDES("memcached.client.eject-for=1s"), "no effect");
    assert_refused(base, OVERRIDES("memcached.placement=ketema"), "ketama");
    assert_refused(base, OVERRIDES("memcached.mirror-nodes=[1, 2, 3]"), "each of the 2 mirrors");
    assert_refused(base, OVERRIDES("memcached.servers=[a, a]"), "twice");
    assert_refused(
        base, OVERRIDES("faults.step={kind: clock-step, target: node, every: 1h, for: 1s, by: 1s}"),
        "target: client");
    assert_refused(
        base,
        OVERRIDES(
            "faults.down={kind: crash, target: client, every: 1h, for: 1s, returns: with-data}"),
        "remove `returns`");
    assert_refused(base,
                   OVERRIDES("workload={rate: 1e6/s, keys: 1}",
                             "run={duration: 1d, metrics: [origin_peak_per_s]}"),
                   "one key would be written");
    assert_refused(base, OVERRIDES("memcached.memory=1GB"), "item-size");
    assert_refused(base,
                   OVERRIDES("memcached.client=pymemcache",
                             "faults.rare={kind: crash, target: node, every: 1y, for: 1s}",
                             "memcached.service-time=10us", "workload.keys=10000000"),
                   "too slow for a steady state");
    assert_refused(base, OVERRIDES("sweep.case={a: {memcached.nodes: 2}}", "memcached.nodes=3"),
                   "the case 'a'");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rates_follow_the_law_for_any_number_of_mirrors),
        cmocka_unit_test(intervals_cover_the_truth_95_times_in_100),
        cmocka_unit_test(probes_cross_the_network),
        cmocka_unit_test(an_absurdly_small_error_rate_is_answered),
        cmocka_unit_test(a_copy_can_be_months_out_of_date),
        cmocka_unit_test(one_hash_tag_undoes_sharding),
        cmocka_unit_test(overtaking_writes_are_found_however_rare),
        cmocka_unit_test(skewed_clocks_need_only_one_failure),
        cmocka_unit_test(deletes_cost_one_miss_each),
        cmocka_unit_test(outages_in_two_zones_overlap_by_chance),
        cmocka_unit_test(a_real_client_meets_yearly_faults),
        cmocka_unit_test(timeouts_emerge_from_a_queue),
        cmocka_unit_test(expiry_and_eviction_cost_misses),
        cmocka_unit_test(reading_in_turn_adds_the_round_trips),
        cmocka_unit_test(a_cold_node_overloads_the_origin_unless_leases_hold_readers_back),
        cmocka_unit_test(adding_a_node_moves_what_the_scheme_moves),
        cmocka_unit_test(a_fixed_duration_finds_rare_errors),
        cmocka_unit_test(drifting_clocks_let_old_copies_win),
        cmocka_unit_test(settings_without_effect_are_named),
        cmocka_unit_test(a_run_ends_though_its_client_is_always_frozen),
        cmocka_unit_test(an_endless_tail_is_cut_at_a_month),
        cmocka_unit_test(a_heavy_tailed_service_time_is_cut_at_a_month),
        cmocka_unit_test(impossible_settings_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
