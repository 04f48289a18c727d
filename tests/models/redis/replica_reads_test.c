/* Reads from replicas: where they go, how stale they are, and what crosses between zones. */
#include "tests/support/check.h"
#include "tests/support/simulate.h"

static const char scenario[] =
    "model: redis-cluster\n"
    "redis: {replicas: 2, client: {preset: lettuce-7, read-from: nearest}, requests: {write-size: "
    "10000}}\n"
    "network: {zones: 3, rtt: 300us, cross-zone-rtt: 900us}\n"
    "workload: {rate: 3000/s, clients: 3, keys: 3000, mix: {get: 100%}}\n"
    "run: {duration: 20s, replications: 8}\n";

#define FROM(source) "redis.client.read-from=" source
#define HALF_WRITES "workload.mix={get: 50%, set: 50%}"

static void the_nearest_copy_is_in_the_clients_zone(void **state G_GNUC_UNUSED)
{
    assert_near(value_after(scenario, NULL, "latency_ms"), 0.3, 0.01);
    assert_near(value_after(scenario, OVERRIDES("redis.client={preset: ideal, read-from: nearest}"),
                            "latency_ms"),
                0.3, 0.01);
    assert_near(value_after(scenario, OVERRIDES("redis.replicas=1"), "latency_ms"), 0.5, 0.02);
    assert_near(value_after(scenario, OVERRIDES(FROM("replica")), "latency_ms"), 0.7, 0.02);
}

/* The bus adds under 100 kB a second. */
static void values_that_cross_zones_are_counted(void **state G_GNUC_UNUSED)
{
    assert_between(value_after(scenario, NULL, "cross_zone_bytes_per_s"), 1e4, 1e5);
    assert_near(value_after(scenario, OVERRIDES(FROM("primary")), "cross_zone_bytes_per_s"),
                3e7 * 2 / 3, 0.03);
    assert_near(value_after(scenario, OVERRIDES(HALF_WRITES), "cross_zone_bytes_per_s"),
                1.5e7 * (2.0 / 3 + 2), 0.03);
}

/* Two reads in three go to a replica. A third of the writes are acknowledged in the primary's zone,
 * 150 us sooner than a read can begin that finds them there. Each key is written every 2 s. */
static void a_healthy_replica_trails_by_the_way_between_zones(void **state G_GNUC_UNUSED)
{
    assert_near(value_after(scenario, OVERRIDES(HALF_WRITES), "stale_read_rate"),
                2.0 / 9 * 150e-6 / 2, 0.05);
    assert_between(value_after(scenario, OVERRIDES(HALF_WRITES, "network.cross-zone-rtt=500us"),
                               "stale_read_rate"),
                   0, 0);
}

/* One replica of six restarts empty, and serves reads for 5 s before its sync begins. */
static void an_empty_replica_serves_only_stale_reads(void **state G_GNUC_UNUSED)
{
    assert_near(
        value_after(
            scenario,
            OVERRIDES(
                HALF_WRITES,
                "redis.client={preset: redis-py, read-from: replica, refresh-on: [moved]}",
                "faults.wipe={kind: crash, target: node-3, at: 1s, for: 10ms, returns: empty}"),
            "stale_read_rate"),
        5.0 / 20 / 6, 0.2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_nearest_copy_is_in_the_clients_zone),
        cmocka_unit_test(values_that_cross_zones_are_counted),
        cmocka_unit_test(a_healthy_replica_trails_by_the_way_between_zones),
        cmocka_unit_test(an_empty_replica_serves_only_stale_reads),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
