/* What a study of Redis Cluster reports, and what it refuses. */
#include <math.h>

#include "tests/support/check.h"
#include "tests/support/simulate.h"

#define CLUSTER "model: redis-cluster\nredis: {cluster-node-timeout: 2s}\n"
#define CRASH                                                                                      \
    CLUSTER "faults: {it: {kind: crash, target: primary, at: 1s}}\n"                               \
            "run: {duration: 61s, replications: 100}\n"
#define STALLS                                                                                     \
    CLUSTER "faults: {it: {kind: pause, target: primary, every: 15min, for: 3s}}\n"                \
            "run: {precision: 10%, metrics: [false_failovers_per_year]}\n"

static void a_crash_costs_its_own_slots_until_fail_and_then_all(void **state)
{
    (void)state;
    struct simulation run = simulate(CRASH, NULL, false);
    double fail_s = simulated(&run, "fail_ms").value / 1000;
    double recovery_s = simulated(&run, "recovery_ms").value / 1000;
    assert_near(simulated(&run, "downtime_s").value, fail_s / 3 + recovery_s - fail_s, 0.03);
    assert_near(simulated(&run, "failovers").value, 1, 0);
    assert_near(simulated(&run, "false_failovers").value, 0, 0);
    assert_near(simulated(&run, "unrecovered_share").value, 0, 0);
    assert_between(simulated(&run, "unrecovered_share").ci_high, 0.02, 0.05);
    simulation_free(&run);
}

static void without_full_coverage_a_crash_costs_only_its_own_slots(void **state)
{
    (void)state;
    struct simulation run =
        simulate(CRASH, OVERRIDES("redis.cluster-require-full-coverage=no"), false);
    assert_near(simulated(&run, "downtime_s").value, simulated(&run, "promotion_ms").value / 3000,
                0.01);
    simulation_free(&run);
}

static void a_stall_that_nobody_notices_is_still_downtime(void **state)
{
    (void)state;
    assert_near(
        value_after(CRASH, OVERRIDES("faults.it.kind=pause", "faults.it.for=600ms"), "downtime_s"),
        0.2, 0.001);
}

static void a_failover_is_false_only_if_the_primary_comes_back_without_a_crash(void **state)
{
    (void)state;
    const char *metric = "false_failovers";
    assert_near(value_after(CRASH, OVERRIDES("faults.it.kind=pause", "faults.it.for=9s"), metric),
                1, 0);
    assert_near(
        value_after(CRASH, OVERRIDES("faults.it.kind=partition", "faults.it.for=9s"), metric), 1,
        0);
    assert_near(value_after(CRASH, OVERRIDES("faults.it.kind=pause"), metric), 0, 0);
    assert_near(value_after(CRASH, OVERRIDES("faults.it.for=9s"), metric), 0, 0);
}

static void clients_cut_off_with_a_primary_lose_the_other_shards(void **state)
{
    (void)state;
    const char *const *cut =
        OVERRIDES("faults.it.kind=partition", "faults.it.for=600ms", "faults.it.clients=inside");
    assert_near(value_after(CRASH, cut, "downtime_s"), 0.4, 0.001);
}

static void a_manual_failover_is_neither_false_nor_an_outage(void **state)
{
    (void)state;
    struct simulation run = simulate(CRASH, OVERRIDES("faults.it.kind=failover"), false);
    assert_near(simulated(&run, "failovers").value, 1, 0);
    assert_near(simulated(&run, "false_failovers").value, 0, 0);
    assert_between(simulated(&run, "downtime_s").value, 0, 0.05);
    simulation_free(&run);
}

static void a_cluster_that_cannot_recover_is_reported_as_such(void **state)
{
    (void)state;
    const char *const hopeless[] = {"redis.replicas=0", "redis.shards=2", "faults.it.count=2",
                                    "redis.cluster-replica-no-failover=yes"};
    for (size_t i = 0; i < G_N_ELEMENTS(hopeless); i++) {
        struct simulation run = simulate(CRASH, OVERRIDES(hopeless[i]), false);
        assert_near(simulated(&run, "unrecovered_share").value, 1, 0);
        assert_between(simulated(&run, "downtime_s").value, 57, 60);
        assert_true(isnan(simulated(&run, "recovery_ms").value));
        simulation_free(&run);
    }
}

static void a_zone_with_most_primaries_takes_the_cluster_down(void **state)
{
    (void)state;
    const char *metric = "unrecovered_share";
    assert_near(value_after(CRASH, OVERRIDES("network.zones=2", "faults.it.target=zone-0"), metric),
                1, 0);
    assert_near(value_after(CRASH, OVERRIDES("network.zones=2", "faults.it.target=zone-1"), metric),
                0, 0);
    assert_near(value_after(CRASH, OVERRIDES("network.zones=3", "faults.it.target=zone"), metric),
                0, 0);
}

static void a_host_that_is_silent_for_good_is_replaced(void **state)
{
    (void)state;
    assert_near(value_after(CRASH, OVERRIDES("faults.it.kind=blackhole"), "failovers"), 1, 0);
}

static void a_node_with_a_new_id_stands_in_again_only_once_it_has_rejoined(void **state)
{
    (void)state;
    const char *twice = CLUSTER "faults: {it: {kind: crash, target: [node-0, node-3], at: 1s, "
                                "stagger: 40s, for: 10s, returns: new-identity}}\n"
                                "run: {duration: 90s, replications: 20}\n";
    assert_near(value_after(twice, NULL, "unrecovered_share"), 1, 0);
    assert_near(value_after(twice, OVERRIDES("redis.rejoin-after=2s"), "unrecovered_share"), 0, 0);
}

static void a_scripted_crash_agrees_with_exact(void **state)
{
    (void)state;
    assert_modes_agree(
        CRASH, OVERRIDES("run.replications=800", "faults.it.at=30s", "faults.it.for=8s"),
        OVERRIDES("pfail_ms", "fail_ms", "promotion_ms", "recovery_ms", "pfails", "downtime_s"));
}

static void intervals_cover_the_mean_of_all_seeds(void **state)
{
    (void)state;
    enum { SEEDS = 40 };
    struct estimate estimates[SEEDS];
    double mean = 0;
    for (int i = 0; i < SEEDS; i++) {
        g_autofree char *seed = g_strdup_printf("run.seed=%d", i + 1);
        struct simulation run = simulate(CRASH, OVERRIDES(seed, "run.replications=60"), false);
        estimates[i] = simulated(&run, "promotion_ms");
        mean += estimates[i].value / SEEDS;
        simulation_free(&run);
    }
    int covered = 0;
    for (int i = 0; i < SEEDS; i++)
        covered += estimates[i].ci_low <= mean && mean <= estimates[i].ci_high;
    assert_between(covered, 34, SEEDS);
}

static void impossible_studies_are_refused_with_a_remedy(void **state)
{
    (void)state;
    assert_refused(CRASH, OVERRIDES("redis.shards=0"), "redis.shards");
    assert_refused(CRASH, OVERRIDES("redis.cluster-node-timeout=0"), "redis.cluster-node-timeout");
    assert_refused(CRASH, OVERRIDES("faults.it.count=4"), "more than the 3");
    assert_refused(CRASH, OVERRIDES("redis.shards=2000"), "4000 nodes");
    assert_refused(CRASH, OVERRIDES("redis.repl-timeout=10"), "longer than repl-ping");
    assert_refused(CRASH, OVERRIDES("redis.cluster-ping-interval=100"), "redis-7.0 has no such");
    assert_refused(CRASH, OVERRIDES("faults.it.target=client"), "add a workload");
    assert_refused(CRASH, OVERRIDES("faults.it.at=61s"), "lengthen run.duration");
    assert_refused(STALLS, OVERRIDES("faults.it.every=1ms"), "lengthen `every`");
    assert_refused(STALLS, OVERRIDES("faults.it={kind: crash, target: node, at: 1s}"),
                   "happens once");
    assert_refused(STALLS, OVERRIDES("faults.it={kind: crash, target: node, every: 1d}"),
                   "never ends");
}

static void a_primary_with_a_hopeless_network_is_no_survivor(void **state)
{
    (void)state;
    const char *const *const faults[] = {
        OVERRIDES("faults.it.kind=loss", "faults.it.loss=100%"),
        OVERRIDES("faults.it.kind=delay", "faults.it.delay=5s"),
        OVERRIDES("faults.it.kind=loss", "faults.it.loss=100%", "faults.it.target=zone",
                  "network.zones=3"),
    };
    for (size_t i = 0; i < G_N_ELEMENTS(faults); i++) {
        assert_near(value_after(CRASH, faults[i], "unrecovered_share"), 0, 0);
        assert_between(value_after(CRASH, faults[i], "recovery_ms"), 3500, 5000);
    }
}

static void valkey_flushes_lazily_unless_told_otherwise(void **state)
{
    (void)state;
    /* The old primary comes back, and stalls for 10 s if it frees its data in the foreground. */
    const char *scenario =
        "model: redis-cluster\n"
        "redis: {cluster-node-timeout: 2s, dataset: 1GB, flush-per-gb: 10s, load-per-gb: 0s}\n"
        "faults: {it: {kind: partition, target: primary, at: 1s, for: 15s}}\n"
        "run: {duration: 61s, replications: 20}\n";
    double lazy = value_after(scenario, OVERRIDES("redis.version=valkey-8"), "pfails");
    const char *const *const stalling[] = {
        OVERRIDES("redis.version=redis-8"),
        OVERRIDES("redis.version=valkey-8", "redis.replica-lazy-flush=no"),
        OVERRIDES("redis.version=valkey-8", "redis.slave-lazy-flush=no"),
        OVERRIDES("redis.version=valkey-8",
                  "redis.config-file=" SOURCE_DIR "/tests/data/redis/eager_flush.conf"),
    };
    for (size_t i = 0; i < G_N_ELEMENTS(stalling); i++)
        assert_between(value_after(scenario, stalling[i], "pfails") - lazy, 2, 6);
}

static void what_would_do_nothing_is_refused(void **state)
{
    (void)state;
    assert_refused(CRASH, OVERRIDES("redis.repl-ping-replica-period=1500ms"), "whole seconds");
    assert_refused(CRASH, OVERRIDES("faults.it.kind=failover", "redis.replicas=0"),
                   "needs a replica");
    assert_refused(CRASH, OVERRIDES("faults.it.target=zone", "network.zones=7"), "hold no node");
}

/* R6, V14: with instant saves, the vote request often wins the race. */
static void saving_gives_fail_a_head_start_on_an_immediate_election(void **state)
{
    (void)state;
    const char *scenario = "model: redis-cluster\n"
                           "redis: {version: valkey-9, cluster-node-timeout: 2s}\n"
                           "network: {rtt: {dist: lognormal, median: 500us, p99: 1500us}}\n"
                           "faults: {it: {kind: crash, target: primary, at: 11s}}\n"
                           "run: {duration: 61s, replications: 200}\n";
    assert_near(value_after(scenario, NULL, "elections"), 1, 0);
    assert_between(value_after(scenario, OVERRIDES("redis.fsync=0s"), "elections"), 1.02, 1.5);
}

static void a_failover_is_false_only_if_its_fault_is_brief(void **state)
{
    (void)state;
    const struct {
        const char *const *overrides;
        int false_failovers;
    } cases[] = {
        {OVERRIDES("faults.it.kind=blackhole", "faults.it.for=2min"), 1},
        {OVERRIDES("faults.it.kind=blackhole", "faults.it.for=121s"), 0},
        {OVERRIDES("faults.it.kind=pause", "faults.it.for=10min"), 0},
        {OVERRIDES("faults.it.kind=pause", "faults.it.for=10min", "redis.false-failover-within=1h"),
         1},
        {OVERRIDES("faults.it.kind=loss", "faults.it.loss=100%", "faults.it.for=20s"), 1},
        {OVERRIDES("faults.it.kind=loss", "faults.it.loss=100%", "faults.it.for=10min"), 0},
        /* It is the others that are cut off. */
        {OVERRIDES("faults.it.kind=partition", "faults.it.for=10min",
                   "faults.it.target=[node-1, node-2, node-3, node-4, node-5]"),
         0},
        /* A long fault that does no harm is not to blame. */
        {OVERRIDES("faults.it.kind=pause", "faults.it.for=9s",
                   "faults.lag={kind: delay, target: node, count: 6, at: 0s, for: 1h, delay: 1ms}"),
         1},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        struct simulation run = simulate(CRASH, cases[i].overrides, false);
        assert_near(simulated(&run, "failovers").value, 1, 0);
        assert_near(simulated(&run, "false_failovers").value, cases[i].false_failovers, 0);
        simulation_free(&run);
    }
}

static void takeovers_rescue_a_lost_majority(void **state)
{
    (void)state;
    const char *const *const layouts[] = {
        OVERRIDES("faults.it.target=[node-0, node-2]",
                  "faults.rescue={kind: failover-takeover, target: [node-5, node-3], at: 10s}"),
        OVERRIDES("redis.nodes-file=" SOURCE_DIR "/tests/data/samples/nodes-redis7-tty.txt",
                  "faults.it.target=['192.0.2.11:6379', '192.0.2.13:6379']",
                  "faults.rescue={kind: failover-takeover, target: replica, count: 3, at: 10s, "
                  "stagger: 1s}"),
    };
    for (size_t i = 0; i < G_N_ELEMENTS(layouts); i++)
        assert_near(value_after(CRASH, layouts[i], "unrecovered_share"), 0, 0);
}

static void a_replica_flagged_nofailover_confirms_writes_but_never_stands(void **state)
{
    (void)state;
    const char *nodes = "redis.nodes-file=" SOURCE_DIR "/tests/data/samples/nodes-nofailover.txt";
    assert_near(value_after(CRASH, OVERRIDES(nodes), "failovers"), 0, 0);
    assert_near(value_after(CRASH,
                            OVERRIDES(nodes, "faults.it.kind=delay", "faults.it.delay=1ms",
                                      "workload={rate: 20/s}", "redis.min-replicas-to-write=1",
                                      "redis.requests.wait-replicas=1"),
                            "request_error_rate"),
                0, 0);
}

/* V11, V14: Valkey 9.1 elects sooner. */
static void a_config_file_implies_its_release(void **state)
{
    (void)state;
    const char *config =
        "redis.config-file=" SOURCE_DIR "/tests/data/samples/config-get-valkey9.txt";
    double implied_ms = value_after(CRASH, OVERRIDES(config), "promotion_ms");
    assert_near(value_after(CRASH, OVERRIDES(config, "redis.version=valkey-9.1"), "promotion_ms"),
                implied_ms, 0);
    assert_true(value_after(CRASH, OVERRIDES(config, "redis.version=redis-7.0"), "promotion_ms") >
                implied_ms + 500);
}

/* One shard of three is lost, and the other two refuse either all requests or a fifth of them. */
static void the_ideal_client_reads_while_the_cluster_is_down(void **state G_GNUC_UNUSED)
{
    static const char scenario[] = "model: redis-cluster\n"
                                   "redis: {replicas: 0, cluster-node-timeout: 1s}\n"
                                   "faults: {it: {kind: crash, target: primary, at: 1s}}\n"
                                   "run: {duration: 10min, replications: 4}\n";
    assert_near(value_after(scenario, NULL, "unavailability"), 1, 0.01);
    assert_near(value_after(scenario, OVERRIDES("redis.cluster-allow-reads-when-down=yes"),
                            "unavailability"),
                (1 + 2 * 0.2) / 3, 0.01);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_ideal_client_reads_while_the_cluster_is_down),
        cmocka_unit_test(a_crash_costs_its_own_slots_until_fail_and_then_all),
        cmocka_unit_test(without_full_coverage_a_crash_costs_only_its_own_slots),
        cmocka_unit_test(a_stall_that_nobody_notices_is_still_downtime),
        cmocka_unit_test(a_failover_is_false_only_if_the_primary_comes_back_without_a_crash),
        cmocka_unit_test(clients_cut_off_with_a_primary_lose_the_other_shards),
        cmocka_unit_test(a_manual_failover_is_neither_false_nor_an_outage),
        cmocka_unit_test(a_cluster_that_cannot_recover_is_reported_as_such),
        cmocka_unit_test(a_zone_with_most_primaries_takes_the_cluster_down),
        cmocka_unit_test(a_host_that_is_silent_for_good_is_replaced),
        cmocka_unit_test(a_node_with_a_new_id_stands_in_again_only_once_it_has_rejoined),
        cmocka_unit_test(a_scripted_crash_agrees_with_exact),
        cmocka_unit_test(intervals_cover_the_mean_of_all_seeds),
        cmocka_unit_test(impossible_studies_are_refused_with_a_remedy),
        cmocka_unit_test(a_primary_with_a_hopeless_network_is_no_survivor),
        cmocka_unit_test(valkey_flushes_lazily_unless_told_otherwise),
        cmocka_unit_test(what_would_do_nothing_is_refused),
        cmocka_unit_test(saving_gives_fail_a_head_start_on_an_immediate_election),
        cmocka_unit_test(a_failover_is_false_only_if_its_fault_is_brief),
        cmocka_unit_test(takeovers_rescue_a_lost_majority),
        cmocka_unit_test(a_replica_flagged_nofailover_confirms_writes_but_never_stands),
        cmocka_unit_test(a_config_file_implies_its_release),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
