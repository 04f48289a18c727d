/* Long outages that are fast-forwarded, against simulating them whole. */
#include "tests/support/check.h"
#include "tests/support/simulate.h"

static const char scenario[] = "model: redis-cluster\n"
                               "redis: {cluster-node-timeout: 5s}\n"
                               "network: {zones: 2}\n"
                               "faults: {f: {kind: blackhole, target: primary, at: 1s, for: 1h}}\n"
                               "run: {duration: 70min, replications: 8}\n";

#define REQUESTS "workload={rate: 10/s, keys: 1000}"
#define VARYING "faults.f.for={dist: uniform, min: 59min, max: 61min}"

static void assert_fast_forward_keeps(const char *const *metrics, const char *const *overrides)
{
    struct simulation quick = simulate(scenario, overrides, false);
    struct simulation exact = simulate(scenario, overrides, true);
    for (; *metrics; metrics++) {
        assert_true(simulated(&exact, *metrics).value > 0);
        assert_near(simulated(&quick, *metrics).value, simulated(&exact, *metrics).value, 0.06);
    }
    simulation_free(&quick);
    simulation_free(&exact);
}

static void a_shard_that_is_down_for_years_takes_no_time(void **state G_GNUC_UNUSED)
{
    struct simulation run = simulate(scenario,
                                     OVERRIDES(REQUESTS, "redis.replicas=0", "faults.f.kind=crash",
                                               "faults.f.for=10y", "run.duration=20y"),
                                     false);
    assert_near(simulated(&run, "downtime_s").value, 10 * 31557600.0, 1e-6);
    assert_near(simulated(&run, "client_outage_ms").value, 10 * 31557600e3, 1e-6);
    assert_near(simulated(&run, "request_error_rate").value, 0.5, 0.03);
    simulation_free(&run);
}

static void a_lost_quorum_agrees_with_exact(void **state G_GNUC_UNUSED)
{
    assert_fast_forward_keeps(OVERRIDES("downtime_s", "pfails"),
                              OVERRIDES("faults.f.count=2", VARYING));
}

/* The replicas' data is too old until they reconnect, which they try in cycles of a minute. */
static void the_second_at_which_a_cut_heals_decides_the_failovers(void **state G_GNUC_UNUSED)
{
#define CUT                                                                                        \
    "faults.f.count=2", "redis.cluster-node-timeout=2s", "run.duration=6min", "run.replications=60"
    struct simulation lucky = simulate(scenario, OVERRIDES(CUT, "faults.f.for=285s"), false);
    struct simulation unlucky = simulate(scenario, OVERRIDES(CUT, "faults.f.for=305s"), false);
    assert_between(simulated(&lucky, "failovers").value, 0.4, 1);
    assert_between(simulated(&unlucky, "failovers").value, 2, 3);
    simulation_free(&lucky);
    simulation_free(&unlucky);
}

static void clients_that_go_on_failing_agree_with_exact(void **state G_GNUC_UNUSED)
{
    const char *const *metrics = OVERRIDES("request_error_rate", "client_outage_ms");
    assert_fast_forward_keeps(metrics, OVERRIDES(REQUESTS, "redis.client=lettuce-7"));
    assert_fast_forward_keeps(metrics, OVERRIDES(REQUESTS, VARYING, "redis.client=ioredis",
                                                 "workload.rate=40/s", "faults.f.target=node-0",
                                                 "redis.replicas=0",
                                                 "redis.cluster-require-full-coverage=no"));
}

/* Gossip brings it the reports within minutes, during which nobody logs anything. */
static void a_replica_that_missed_the_fail_still_takes_over(void **state G_GNUC_UNUSED)
{
    assert_modes_agree(scenario,
                       OVERRIDES("redis={shards: 10}", "network=null",
                                 "faults.f={kind: crash, target: node-0, at: 1s, for: 1h}",
                                 "faults.g={kind: blackhole, target: node-10, at: 1s, for: 40s}",
                                 "run={duration: 5min, replications: 100}"),
                       OVERRIDES("failovers"));
}

/* The first failover sets the phase of go-redis's refreshes, a minute apart, and the second waits
 * for one of them. */
static void refreshes_fall_due_in_a_fast_forward(void **state G_GNUC_UNUSED)
{
#define TWO_CRASHES                                                                                \
    "workload={rate: 200/s, keys: 1000}", "redis.client=go-redis", "run.replications=3",           \
        "faults.f={kind: crash, target: node-0, at: 1s, for: 70s}", "run.duration=65min"
    assert_fast_forward_keeps(
        OVERRIDES("request_error_rate"),
        OVERRIDES(TWO_CRASHES, "faults.g={kind: crash, target: node-1, at: 3610s, for: 3min}"));
    assert_fast_forward_keeps(
        OVERRIDES("request_error_rate"),
        OVERRIDES(TWO_CRASHES, "faults.g={kind: crash, target: node-1, at: 3640s, for: 3min}"));
}

/* Only --exact sends each ping and pong over the network. */
static void pings_that_take_no_time_change_no_timing(void **state G_GNUC_UNUSED)
{
    const char *const *metrics = OVERRIDES("pfail_ms", "fail_ms", "promotion_ms",
                                           "bus_messages_per_node_s", "bus_bytes_per_node_s");
#define CRASH                                                                                      \
    "faults.f={kind: crash, target: primary, at: 1s}", "run={duration: 15s, replications: 100}",   \
        "run.metrics=[fail_ms, bus_messages_per_node_s]"
    assert_modes_agree(scenario, OVERRIDES(CRASH), metrics);
    assert_modes_agree(scenario, OVERRIDES(CRASH, "redis.shards=20"), metrics);
    assert_modes_agree(
        scenario,
        OVERRIDES(CRASH, "redis={shards: 6, cluster-node-timeout: 1s}", "network.rtt=4ms"),
        metrics);
}

#define REPLICA_CUT_THEN_CRASH                                                                     \
    "faults.f.target=node-3", "faults.g={kind: crash, target: node-0, at: 3590s}"

static void writes_that_a_cut_off_replica_missed_are_lost(void **state G_GNUC_UNUSED)
{
    assert_fast_forward_keeps(OVERRIDES("lost_writes"),
                              OVERRIDES(REQUESTS, REPLICA_CUT_THEN_CRASH,
                                        "workload.mix={set: 100%}",
                                        "redis.cluster-replica-validity-factor=0"));
}

static void a_replicas_data_ages_in_a_fast_forward(void **state G_GNUC_UNUSED) /* R38 */
{
    assert_fast_forward_keeps(
        OVERRIDES("unrecovered_share"),
        OVERRIDES(REPLICA_CUT_THEN_CRASH, "redis.cluster-replica-validity-factor=300"));
}

/* Each snapshot renews the replica's right to stand, for a minute. */
static void a_futile_sync_whose_snapshots_arrive_agrees_with_exact(void **state G_GNUC_UNUSED)
{
#define FUTILE_SYNC_THEN_CRASH                                                                     \
    "faults.f={kind: crash, target: node-3, at: 1s, for: 10s, returns: empty}",                    \
        "faults.g={kind: crash, target: node-0, at: 50min}", "run.duration=55min",                 \
        "redis.dataset=1GB", "redis.write-rate=5000/s", "redis.requests.write-size=10kB",          \
        "redis.replica-lazy-flush=yes", "redis.load-per-gb=20s"
    const char *const *metrics = OVERRIDES("failovers");
    assert_fast_forward_keeps(metrics, OVERRIDES(FUTILE_SYNC_THEN_CRASH, "redis.version=redis-8"));
    assert_fast_forward_keeps(metrics, OVERRIDES(FUTILE_SYNC_THEN_CRASH, "redis.save-per-gb=1s",
                                                 "redis.transfer-per-gb=1s"));
}

static void a_stuck_cluster_goes_on_failing_requests(void **state G_GNUC_UNUSED)
{
    static const char pods[] =
        "model: redis-cluster\n"
        "redis: {cluster-node-timeout: 2s, rejoin-after: 1s}\n"
        "faults: {f: {kind: crash, target: primary, every: 30d, for: 1s, returns: new-identity}}\n"
        "workload: {rate: 10/s, keys: 1000}\n"
        "run: {max-batches: 8, metrics: [downtime_s_per_year, request_error_rate]}\n";
    struct simulation run = simulate(pods, NULL, false);
    assert_near(simulated(&run, "request_error_rate").value,
                simulated(&run, "downtime_s_per_year").value / 31557600, 0.15);
    simulation_free(&run);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_shard_that_is_down_for_years_takes_no_time),
        cmocka_unit_test(a_lost_quorum_agrees_with_exact),
        cmocka_unit_test(the_second_at_which_a_cut_heals_decides_the_failovers),
        cmocka_unit_test(clients_that_go_on_failing_agree_with_exact),
        cmocka_unit_test(a_replica_that_missed_the_fail_still_takes_over),
        cmocka_unit_test(refreshes_fall_due_in_a_fast_forward),
        cmocka_unit_test(pings_that_take_no_time_change_no_timing),
        cmocka_unit_test(writes_that_a_cut_off_replica_missed_are_lost),
        cmocka_unit_test(a_replicas_data_ages_in_a_fast_forward),
        cmocka_unit_test(a_futile_sync_whose_snapshots_arrive_agrees_with_exact),
        cmocka_unit_test(a_stuck_cluster_goes_on_failing_requests),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
