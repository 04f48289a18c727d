/* What only an operator can mend is mended after redis.repair-after, and counted. */
#include "tests/support/check.h"
#include "tests/support/simulate.h"

#define CRASHES_PER_YEAR (3 * 365.25 / 100)

static const char scenario[] =
    "model: redis-cluster\n"
    "redis: {cluster-node-timeout: 2s}\n"
    "faults: {it: {kind: crash, target: primary, every: 100d, for: 30s}}\n"
    "run: {max-batches: 16, metrics: [repairs_per_year]}\n";

#define NEW_IDS "faults.it.returns=new-identity"
#define LOST_SHARD NEW_IDS, "redis.replicas=0", "redis.cluster-require-full-coverage=no"

static void assert_each_crash_needs_a_repair(const char *const *overrides, const char *metric,
                                             double harm_per_crash)
{
    struct simulation run = simulate(scenario, overrides, false);
    assert_estimates(simulated(&run, "repairs_per_year"), CRASHES_PER_YEAR, 0.08);
    assert_near(simulated(&run, metric).value / simulated(&run, "repairs_per_year").value,
                harm_per_crash, 0.03);
    simulation_free(&run);
}

static void a_cluster_that_heals_itself_needs_none(void **state G_GNUC_UNUSED)
{
    assert_between(value_after(scenario, NULL, "repairs_per_year"), 0, 0.001);
    assert_between(
        value_after(scenario, OVERRIDES(NEW_IDS, "redis.rejoin-after=1min"), "repairs_per_year"), 0,
        0.001);
}

static void a_lost_shard_is_down_until_its_repair(void **state G_GNUC_UNUSED)
{
    assert_each_crash_needs_a_repair(OVERRIDES(LOST_SHARD), "downtime_s_per_year", 3630.0 / 3);
    assert_each_crash_needs_a_repair(OVERRIDES(LOST_SHARD, "redis.repair-after=5min"),
                                     "downtime_s_per_year", 330.0 / 3);
}

/* The second fault is on another shard's replica, and outlasts the wait. */
static void a_fault_elsewhere_does_not_put_off_a_lost_shards_repair(void **state G_GNUC_UNUSED)
{
    const char *const *overrides =
        OVERRIDES("faults.it={kind: crash, target: [node-0, node-3], at: 1s, for: 30s}", NEW_IDS,
                  "faults.other={kind: blackhole, target: node-4, at: 10min, for: 5h}",
                  "redis.cluster-require-full-coverage=no", "run={duration: 1d, replications: 2}");
    assert_near(value_after(scenario, overrides, "downtime_s"), 3630.0 / 3, 0.01);
}

/* Some replica stalls every few minutes, so an hour hardly ever passes without a fault. */
static void frequent_faults_do_not_put_a_repair_off(void **state G_GNUC_UNUSED)
{
#define STALLS "faults.lag={kind: pause, target: replica, every: 1h, for: 900ms}"
    const char *metric = "repairs_per_year";
    assert_estimates(estimate_after(scenario, OVERRIDES(NEW_IDS, STALLS), metric), CRASHES_PER_YEAR,
                     0.3);
    assert_estimates(
        estimate_after(scenario,
                       OVERRIDES(NEW_IDS, STALLS, "faults.it.for=1s", "redis.rejoin-after=1s"),
                       metric),
        CRASHES_PER_YEAR, 0.3);
}

/* Failovers mix the roles, so one zone outage in four takes two primaries for its whole hour. */
static void a_repair_leaves_the_primaries_where_they_are(void **state G_GNUC_UNUSED)
{
    const char *const *overrides =
        OVERRIDES(NEW_IDS, "network.zones=3", "faults.it.every=30d",
                  "faults.zone={kind: pause, target: zone, every: 300d, for: 1h}",
                  "run.metrics=[downtime_s_per_year]");
    assert_estimates(estimate_after(scenario, overrides, "downtime_s_per_year"),
                     3.6525 * 3600 / 4 + 3 * 365.25 / 30 * 2, 0.5);
}

static void a_fault_that_is_in_force_outlasts_a_repair(void **state G_GNUC_UNUSED)
{
    const char *const *overrides =
        OVERRIDES("faults.it={kind: crash, target: node-0, at: 1s, for: 30s}", LOST_SHARD,
                  "faults.other={kind: pause, target: node-1, at: 31min, for: 1h}",
                  "run={duration: 1d, replications: 2}");
    /* The last node stops serving while it is alone, from the pause until the repair. */
    assert_near(value_after(scenario, overrides, "downtime_s"), (3630.0 + 3600 + 1771) / 3, 0.01);
}

/* The node is back before it was declared failed, so its replica never stands. */
static void a_lost_id_stops_its_shard_until_the_repair(void **state G_GNUC_UNUSED)
{
    assert_each_crash_needs_a_repair(OVERRIDES(NEW_IDS, "faults.it.for=1s", "redis.rejoin-after=1s",
                                               "redis.cluster-require-full-coverage=no"),
                                     "downtime_s_per_year", 3601.0 / 3);
}

static void a_node_that_nobody_rejoins_is_repaired(void **state G_GNUC_UNUSED)
{
    assert_each_crash_needs_a_repair(OVERRIDES(NEW_IDS), "failovers_per_year", 1);
}

/* Until the node is back, the cluster looks as if it had recovered. */
static void an_incident_that_needs_a_repair_counts_once(void **state G_GNUC_UNUSED)
{
#define LATE_RETURN NEW_IDS, "faults.it.for=5min", "run.metrics=[unrecovered_share]"
    assert_near(value_after(scenario, OVERRIDES(LATE_RETURN), "unrecovered_share"), 1, 0.01);
    const char *const *mixed =
        OVERRIDES(LATE_RETURN, "faults.mild={kind: crash, target: primary, every: 25d, for: 1h}");
    assert_estimates(estimate_after(scenario, mixed, "unrecovered_share"), 0.2, 0.3);
}

static void a_futile_sync_is_repaired(void **state G_GNUC_UNUSED)
{
    assert_each_crash_needs_a_repair(OVERRIDES("redis.dataset=2GB", "redis.write-rate=5000/s",
                                               "redis.requests.write-size=1kB", "redis.save=''",
                                               "redis.client-output-buffer-limit=replica 10mb 0 0"),
                                     "failovers_per_year", 1);
}

/* It fails until the crashed node is back, and then follows that node's redirects. */
static void a_client_that_keeps_its_first_map_mends_itself(void **state G_GNUC_UNUSED)
{
    assert_between(value_after(scenario,
                               OVERRIDES("redis.client=lettuce-6", "workload={rate: 20/s}"),
                               "repairs_per_year"),
                   0, 0.001);
}

static void a_run_of_fixed_duration_is_repaired_too(void **state G_GNUC_UNUSED)
{
    struct simulation run =
        simulate(scenario,
                 OVERRIDES("faults.it={kind: crash, target: primary, at: 1s, for: 30s}", LOST_SHARD,
                           "run={duration: 1d, replications: 2}"),
                 false);
    assert_near(simulated(&run, "downtime_s").value, 3630.0 / 3, 0.01);
    assert_near(simulated(&run, "unrecovered_share").value, 1, 0);
    simulation_free(&run);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_cluster_that_heals_itself_needs_none),
        cmocka_unit_test(a_lost_shard_is_down_until_its_repair),
        cmocka_unit_test(a_fault_elsewhere_does_not_put_off_a_lost_shards_repair),
        cmocka_unit_test(frequent_faults_do_not_put_a_repair_off),
        cmocka_unit_test(a_repair_leaves_the_primaries_where_they_are),
        cmocka_unit_test(a_fault_that_is_in_force_outlasts_a_repair),
        cmocka_unit_test(a_lost_id_stops_its_shard_until_the_repair),
        cmocka_unit_test(a_node_that_nobody_rejoins_is_repaired),
        cmocka_unit_test(an_incident_that_needs_a_repair_counts_once),
        cmocka_unit_test(a_futile_sync_is_repaired),
        cmocka_unit_test(a_client_that_keeps_its_first_map_mends_itself),
        cmocka_unit_test(a_run_of_fixed_duration_is_repaired_too),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
