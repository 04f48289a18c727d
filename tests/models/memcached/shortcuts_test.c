/* What the default mode leaves out or samples more often, where --exact would see nothing. */
#include <math.h>

#include "models/memcached/cache/contents.h"
#include "tests/support/cache_stage.h"
#include "tests/support/check.h"
#include "tests/support/simulate.h"

static const char base[] = "model: memcached\n"
                           "network: {rtt: 200us}\n"
                           "workload: {rate: 20/s, keys: 8}\n";

static void assert_holds(const struct simulation *run, const char *metric, double truth,
                         double tolerance)
{
    assert_agree(simulated(run, metric), (struct estimate){truth, truth, truth, .samples = 0});
    assert_near(simulated(run, metric).value, truth, tolerance);
}

static void a_sample_stands_for_the_reads_of_a_long_cycle(void **state)
{
    (void)state;
    struct simulation run =
        simulate(base,
                 OVERRIDES("memcached.error-rate=1e-5",
                           "workload.mix={get: 99.998%, set: 0.001%, delete: 0.001%}",
                           "run={precision: 3%, metrics: [stale_read_rate, miss_rate]}"),
                 false);
    assert_holds(&run, "key_error_rate", 1e-10, 0.05);
    assert_holds(&run, "stale_read_rate", (3e-10 + 1e-10) / 2, 0.1);
    assert_holds(&run, "miss_rate", 1e-5, 0.1);
    assert_holds(&run, "requests_per_operation", 2.00002, 0.001);
    simulation_free(&run);
}

/* Neither does any harm. The first makes all keys run together. */
static void stale_reads_are_importance_sampled_beside_eviction_and_leases(void **state)
{
    (void)state;
    const char *const settings[] = {
        "memcached={nodes: 4, memory: 7kB, item-size: 1kB, error-rate: 4e-3}",
        "memcached={leases: yes, error-rate: 1e-3}"};
    for (size_t i = 0; i < G_N_ELEMENTS(settings); i++) {
        struct simulation run = simulate(base, OVERRIDES(settings[i], "run.precision=10%"), false);
        assert_holds(&run, "stale_read_rate", 3e-6, 0.15);
        simulation_free(&run);
    }
}

/* No copy is left from an earlier crash, though the days between are not simulated. */
static void copies_away_from_home_expire_while_fast_forwarded(void **state)
{
    (void)state;
    struct simulation run =
        simulate(base,
                 OVERRIDES("memcached={mirrors: 1, nodes: 2, ttl: 20min, on-failure: rehash}",
                           "faults.out={kind: crash, target: node, every: 1y, for: 20s}",
                           "run={max-batches: 4, metrics: [stale_age_ms]}"),
                 false);
    assert_between(simulated(&run, "stale_age_ms").percentiles[P99].value, 1, 20000);
    simulation_free(&run);
}

/* Lost packets make the keys run together, and the hotter a key, the more often they race. */
static void a_sample_stands_for_keys_that_share_nothing(void **state)
{
    (void)state;
    const char *const *overrides =
        OVERRIDES("network={rtt: 1ms, loss: 11%}", "memcached.mirrors=1",
                  "workload={rate: 2000/s, keys: 6000, popularity: {zipf: 0.6}}",
                  "run={precision: 0.1%, max-batches: 8}");
    struct simulation sampled = simulate(base, overrides, false),
                      exact = simulate(base, overrides, true);
    assert_agree(simulated(&sampled, "stale_read_rate"), simulated(&exact, "stale_read_rate"));
    assert_near(simulated(&sampled, "stale_read_rate").value,
                simulated(&exact, "stale_read_rate").value, 0.15);
    simulation_free(&sampled);
    simulation_free(&exact);
}

/* A client shuns a node for 1 s after each error, and sends it 100 requests a second. */
static void keys_that_are_left_out_still_teach_the_clients(void **state)
{
    (void)state;
    struct simulation run =
        simulate(base,
                 OVERRIDES("memcached={nodes: 2, error-rate: 2e-3, client: {retry-interval: 1s}}",
                           "workload={rate: 600/s, keys: 50000, clients: 3}", "run.max-batches=16"),
                 false);
    double shunned = 0.101 / 1.1;
    assert_near(simulated(&run, "node_error_rate").value, shunned, 0.03);
    assert_near(simulated(&run, "key_error_rate").value, shunned * shunned, 0.06);
    simulation_free(&run);
}

/* Each stay away from home lasts 10 s, in which a key is asked for 0.1 times. So 99 reads in 100
 * there find what an earlier stay left, a year before on average. One in 11
 * fails instead, as the node is tried again. As many reads are stale at home, for minutes. */
static void copies_from_earlier_ejections_are_there_from_the_start(void **state)
{
    (void)state;
    /* Only their ages need the ejections that left them to be simulated. */
    const char *const runs[] = {"run={max-batches: 8, metrics: [stale_flap_rate]}",
                                "run={max-batches: 4, metrics: [stale_flap_rate, stale_age_ms]}"};
    for (int with_ages = 0; with_ages < 2; with_ages++) {
        struct simulation run =
            simulate(base,
                     OVERRIDES("memcached={mirrors: 1, nodes: 2, on-failure: rehash}",
                               "workload={rate: 20/s, keys: 2000}",
                               "faults.out={kind: pause, target: node, every: 10d, for: 10s}",
                               runs[with_ages]),
                     false);
        assert_holds(&run, "stale_flap_rate", 0.99 * 10.0 / 11 * 10.5 / (10 * 86400), 0.2);
        if (with_ages)
            assert_near(simulated(&run, "stale_age_ms").value, 180 * 86400e3, 0.3);
        simulation_free(&run);
    }
}

/* Each key that is written during the silence stays stale for four reads on average. On a
 * connection that is still open, the writes and fills land late and out of order instead. */
static void a_write_that_cannot_connect_never_lands(void **state)
{
    (void)state;
    const char *const clients[] = {
        "memcached.client={preset: libmemcached, timeout: 10ms, connect-timeout: 10ms, "
        "retry-interval: 1ms}",
        "memcached.client={preset: spymemcached, timeout: 10ms, timeout-limit: 10000}"};
    double shares[2];
    for (int i = 0; i < 2; i++)
        shares[i] = value_after(
            base,
            OVERRIDES("memcached={mirrors: 1, nodes: 1}", clients[i], "workload.keys=1000",
                      "faults.cut={kind: blackhole, target: node, at: 1s, for: 200s}",
                      "run={duration: 2000s, replications: 16}"),
            i ? "stale_race_rate" : "stale_missed_write_rate");
    assert_near(shares[0], 4 * 1000 * -expm1(-0.8) / 32000, 0.05);
    assert_true(shares[1] > shares[0] / 2);
}

/* Under heavy loss a request may land minutes late, and its reply only after the fault's end. */
static void a_fast_forward_keeps_a_reply_behind_its_request(void **state)
{
    (void)state;
    struct estimate errors = estimate_after(
        "model: memcached\nmemcached: {mirrors: 3, nodes: 2, tombstones: yes}\n"
        "workload: {rate: 5/s, keys: 40, clients: 4, mix: {get: 50%, set: 30%, delete: 20%}}\n"
        "faults: {f: {kind: loss, loss: 60%, target: client, every: 1y,\n"
        "             for: {dist: exponential, mean: 5min}}}\n"
        "run: {max-batches: 32, precision: 1%}\n",
        NULL, "unavailability");
    assert_between(errors.value, 0.5 * 300 / 31557600, 300.0 / 31557600);
}

/* How often a client waits for a silent node depends on its own requests alone. */
static void a_few_clients_stand_for_all_in_a_long_outage(void **state)
{
    (void)state;
    const char *const workloads[] = {"workload={rate: 500/s, keys: 10000, clients: 1}",
                                     "workload={rate: 4000/s, keys: 80000, clients: 8}"};
    struct estimate late[2];
    for (int i = 0; i < 2; i++)
        late[i] = estimate_after(
            base,
            OVERRIDES("memcached={mirrors: 2, nodes: 2, client: libmemcached}", workloads[i],
                      "faults.cut={kind: blackhole, target: node, every: 1y, for: 10min}",
                      "run={max-batches: 8, metrics: [unavailability]}"),
            "unavailability");
    assert_agree(late[0], late[1]);
    assert_near(late[1].value, late[0].value, 0.1);
}

static void a_rollout_spares_a_mirror_if_clients_are_back_before_its_next_step(void **state)
{
    (void)state;
    const char *const staggers[] = {"faults.roll.stagger=40s", "faults.roll.stagger=5s"};
    for (int is_hasty = 0; is_hasty < 2; is_hasty++) {
        struct estimate errors = estimate_after(
            base,
            OVERRIDES(
                "memcached={mirrors: 2, nodes: 1, client: {failure-limit: 1, eject-for: 30s}}",
                "faults.roll={kind: rollout, target: node, period: 1d, for: 10s}",
                staggers[is_hasty], "run.max-batches=4"),
            "key_error_rate");
        assert_true(is_hasty ? errors.value > 0 : errors.ci_high == 0);
    }
}

/* A crash makes its keys expire together, an hour later, and no write ever changes that. */
static void keys_that_are_never_written_go_on_expiring_while_fast_forwarded(void **state)
{
    (void)state;
    struct simulation run =
        simulate(base,
                 OVERRIDES("memcached={nodes: 2, ttl: 1h}",
                           "workload={rate: 2/s, keys: 200, mix: {get: 100%, set: 0%}}",
                           "faults.out={kind: crash, target: node, every: 10d, for: 10s}",
                           "run={precision: 5%, metrics: [miss_rate]}"),
                 false);
    assert_holds(&run, "miss_rate", 100.0 / (3600 + 100), 0.08);
    simulation_free(&run);
}

/* Both copies of a write are resent, and so land after those of the next write. That comes within
 * the 0.2 s once in 5,000 times. */
static void writes_that_lose_their_packets_are_importance_sampled(void **state)
{
    (void)state;
    struct simulation run = simulate(
        base, OVERRIDES("network.loss=1%", "workload.keys=4000", "run.metrics=[stale_read_rate]"),
        false);
    assert_holds(&run, "stale_read_rate", 1e-4 * 2e-4, 0.1);
    simulation_free(&run);
}

/* A crash on any mirror costs a miss if the key's next operation, one in 10 s, is a read. */
static void the_first_read_of_an_emptied_node_is_a_miss(void **state)
{
    (void)state;
    struct simulation run =
        simulate(base,
                 OVERRIDES("memcached.mirrors=3", "workload.keys=200",
                           "faults.out={kind: crash, target: node, every: 30d, for: 5min}",
                           "run={max-batches: 12, metrics: [miss_rate]}"),
                 false);
    assert_holds(&run, "miss_rate", 3 * 10 / (30 * 86400.0), 0.15);
    simulation_free(&run);
}

static void a_long_run_redraws_the_errors_of_some_operations_for_all(void **state)
{
    (void)state;
    const double p = 1e-3;
    struct simulation run =
        simulate("model: memcached\nmemcached: {error-rate: 0.1%}\n"
                 "workload: {rate: 1000/s, keys: 100}\nrun: {duration: 450s, replications: 4}\n",
                 NULL, false);
    assert_estimates(simulated(&run, "key_error_rate"), p * p, 0.05);
    assert_estimates(simulated(&run, "node_error_rate"), p, 0.05);
    assert_estimates(simulated(&run, "stale_read_rate"), 3 * p * p, 0.4);
    simulation_free(&run);
}

#define SKEWED "workload={rate: 100/s, keys: 2000, clients: 2, popularity: {zipf: 0.8}}"

/* --exact keeps the true order of use. */
static void eviction_by_age_agrees_with_the_order_of_use(void **state)
{
    (void)state;
    const char *const *overrides =
        OVERRIDES("memcached={nodes: 3, memory: 200kB, item-size: 1kB}", SKEWED,
                  "workload.mix={get: 80%, set: 10%, delete: 10%}",
                  "run={precision: 0.5%, metrics: [miss_rate]}");
    assert_modes_agree(base, overrides, OVERRIDES("miss_rate"));
}

/* An item lasts 3 s on a node that is in use, yet those that miss a write outlast the outage. */
static void a_node_evicts_nothing_while_it_is_cut_off(void **state)
{
    (void)state;
    const char *const *overrides = OVERRIDES(
        "memcached={mirrors: 1, nodes: 2, memory: 250kB, item-size: 1kB, on-failure: rehash}",
        "workload={rate: 200/s, keys: 2000}",
        "faults.out={kind: blackhole, target: node, period: 5min, for: 40s}",
        "run={precision: 15%, metrics: [stale_missed_write_rate, miss_rate]}");
    struct simulation aged = simulate(base, overrides, false),
                      exact = simulate(base, overrides, true);
    assert_agree(simulated(&aged, "stale_missed_write_rate"),
                 simulated(&exact, "stale_missed_write_rate"));
    assert_near(simulated(&aged, "miss_rate").value, simulated(&exact, "miss_rate").value, 0.01);
    simulation_free(&aged);
    simulation_free(&exact);
}

static void a_cache_that_evicts_meets_rare_faults(void **state)
{
    (void)state;
    struct simulation run =
        simulate(base,
                 OVERRIDES("memcached={mirrors: 1, nodes: 5, memory: 100000kB, item-size: 1kB}",
                           "workload={rate: 50000/s, keys: 2000000}",
                           "faults.out={kind: crash, target: node, every: 100d, for: 864s}",
                           "run={precision: 10%, metrics: [key_error_rate, miss_rate]}"),
                 false);
    assert_holds(&run, "key_error_rate", 1e-4, 0.1);
    assert_holds(&run, "miss_rate", 0.75, 0.03);
    simulation_free(&run);
}

/* The copies that rehashing leaves behind compete for the little room that is to spare. */
static void errors_are_told_where_eviction_by_age_would_distort_the_reads(void **state)
{
    (void)state;
    const char *text =
        "model: memcached\n"
        "memcached: {mirrors: 1, nodes: 4, memory: 300MB, item-size: 1kB, on-failure: rehash}\n"
        "workload: {rate: 4000/s, keys: 1000000}\n"
        "faults: {out: {kind: crash, target: node, every: 10d, for: 30s}}\n"
        "run: {max-batches: 8}\n";
    struct simulation run = simulate(text, NULL, false);
    /* The node is tried each second, and 0.2 more requests leave before the refusal is back. */
    assert_holds(&run, "key_error_rate", 30 * 1.2 * 4 / 4000 / (10 * 86400), 0.1);
    simulation_free(&run);
    assert_refused(text, OVERRIDES("workload.keys=1200000", "run.metrics=[stale_read_rate]"),
                   "affect each other");
}

/* A client's first three timeouts eject the node, and it sends for a second more until it knows. */
static void fewer_requests_stand_for_those_that_fail_in_turn(void **state)
{
    (void)state;
    struct simulation run =
        simulate(base,
                 OVERRIDES("memcached={mirrors: 1, nodes: 4, client: mcrouter, on-failure: gutter}",
                           "workload={rate: 12000/s, keys: 100000, clients: 30}",
                           "faults.out={kind: pause, target: node, every: 10d, for: 1min}",
                           "run={precision: 5%, metrics: [key_error_rate]}"),
                 false);
    assert_holds(&run, "key_error_rate", 1.03 / (10 * 86400), 0.04);
    simulation_free(&run);
}

/* Reads are stale while some clients use the node and others its substitute. */
static void some_slots_stand_for_all_the_time_of_hot_keys(void **state)
{
    (void)state;
    assert_modes_agree(
        base,
        OVERRIDES(
            "memcached={mirrors: 1, nodes: 2, on-failure: rehash, ttl: 30s}",
            "memcached.client={timeout: 200ms, eject-for: {dist: uniform, min: 2s, max: 10s}}",
            "workload={rate: 2000/s, keys: 40, clients: 4, popularity: {zipf: 1.5}}",
            "faults.out={kind: pause, target: [m1-n1], period: 30s, for: 12s}",
            "run={precision: 12%, metrics: [stale_read_rate]}"),
        OVERRIDES("stale_read_rate", "key_error_rate"));
}

/* Hot keys forget each fault at once, and cold ones never get to. Neither may count for more. */
static void brief_faults_leave_the_misses_of_skewed_keys_alone(void **state)
{
    (void)state;
    const char *const lives[] = {"memcached={mirrors: 1, nodes: 2, ttl: 20s}",
                                 "memcached={mirrors: 1, nodes: 2, memory: 200kB, item-size: 1kB}"};
    for (size_t i = 0; i < G_N_ELEMENTS(lives); i++) {
        struct estimate healthy = estimate_after(
            base, OVERRIDES(lives[i], SKEWED, "run={precision: 1%, metrics: [miss_rate]}"),
            "miss_rate");
        struct simulation run =
            simulate(base,
                     OVERRIDES(lives[i], SKEWED,
                               "faults.out={kind: blackhole, target: node, every: 1h, for: 1s}",
                               "run={max-batches: 16, metrics: [miss_rate]}"),
                     false);
        assert_holds(&run, "miss_rate", healthy.value, 0.06);
        simulation_free(&run);
    }
}

/* A client learns of an outage by a timeout of 0.5 s, and then sends its requests elsewhere. */
static void keys_that_are_left_out_are_late_after_a_failure_too(void **state)
{
    (void)state;
    struct simulation run =
        simulate(base,
                 OVERRIDES("memcached={mirrors: 1, nodes: 4, on-failure: rehash}",
                           "memcached.client={timeout: 500ms, retries: 1, eject-for: 1min}",
                           "workload={rate: 8000/s, keys: 100000, clients: 2}", "slo.latency=100ms",
                           "faults.out={kind: blackhole, target: node, every: 10d, for: 10s}",
                           "run={max-batches: 16, metrics: [unavailability]}"),
                 false);
    assert_holds(&run, "unavailability", 0.501 / (10 * 86400), 0.05);
    simulation_free(&run);
}

static void only_keys_that_are_used_take_memory(void **state)
{
    (void)state;
    struct cache_stage stage;
    cache_stage_open(&stage, OVERRIDES(MIRRORED, "workload.keys=1000", "memcached.memory=10kB",
                                       "memcached.item-size=1kB"));
    struct contents contents;
    contents_init(&contents, &stage.deployment, 1000);
    for (int round = 0; round < 2; round++) {
        contents_reset(&contents, &stage.random);
        assert_int_not_equal(contents_record(&contents, 9), 0);
        assert_int_equal(contents_record(&contents, 10), 0);
        uint32_t record = contents_add(&contents, 10, 10, &stage.random);
        assert_int_equal(contents_record(&contents, 10), record);
        assert_int_equal(contents_look(&contents, contents_home(&contents, record, 1), 0)->state,
                         COPY_ABSENT);
        assert_int_equal(contents.used_words * sizeof(uint32_t), 4 + 11 * 72);
    }
    contents_clear(&contents);
    cache_stage_close(&stage);
}

static void mirrors_share_a_map_unless_their_names_matter(void **state)
{
    (void)state;
    for (int named = 0; named <= 1; named++) {
        struct cache_stage stage;
        cache_stage_open(&stage, OVERRIDES(MIRRORED, named ? "memcached.placement=ketama"
                                                           : "memcached.placement=modula"));
        assert_int_equal(stage.deployment.lists[0].maps[0] != stage.deployment.lists[1].maps[0],
                         named);
        cache_stage_close(&stage);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_sample_stands_for_the_reads_of_a_long_cycle),
        cmocka_unit_test(stale_reads_are_importance_sampled_beside_eviction_and_leases),
        cmocka_unit_test(copies_away_from_home_expire_while_fast_forwarded),
        cmocka_unit_test(a_sample_stands_for_keys_that_share_nothing),
        cmocka_unit_test(keys_that_are_left_out_still_teach_the_clients),
        cmocka_unit_test(copies_from_earlier_ejections_are_there_from_the_start),
        cmocka_unit_test(a_write_that_cannot_connect_never_lands),
        cmocka_unit_test(a_fast_forward_keeps_a_reply_behind_its_request),
        cmocka_unit_test(a_few_clients_stand_for_all_in_a_long_outage),
        cmocka_unit_test(a_rollout_spares_a_mirror_if_clients_are_back_before_its_next_step),
        cmocka_unit_test(keys_that_are_never_written_go_on_expiring_while_fast_forwarded),
        cmocka_unit_test(writes_that_lose_their_packets_are_importance_sampled),
        cmocka_unit_test(the_first_read_of_an_emptied_node_is_a_miss),
        cmocka_unit_test(a_long_run_redraws_the_errors_of_some_operations_for_all),
        cmocka_unit_test(eviction_by_age_agrees_with_the_order_of_use),
        cmocka_unit_test(a_node_evicts_nothing_while_it_is_cut_off),
        cmocka_unit_test(a_cache_that_evicts_meets_rare_faults),
        cmocka_unit_test(errors_are_told_where_eviction_by_age_would_distort_the_reads),
        cmocka_unit_test(fewer_requests_stand_for_those_that_fail_in_turn),
        cmocka_unit_test(some_slots_stand_for_all_the_time_of_hot_keys),
        cmocka_unit_test(brief_faults_leave_the_misses_of_skewed_keys_alone),
        cmocka_unit_test(keys_that_are_left_out_are_late_after_a_failure_too),
        cmocka_unit_test(only_keys_that_are_used_take_memory),
        cmocka_unit_test(mirrors_share_a_map_unless_their_names_matter),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
