/* Studies of Sentinel: their answers against closed forms and --exact, and what they refuse. */
#include <math.h>

#include "tests/support/check.h"
#include "tests/support/simulate.h"

#define GROUP                                                                                      \
    "model: redis-sentinel\nredis: {replicas: 2}\n"                                                \
    "sentinel: {down-after-milliseconds: 3s, failover-timeout: 20s}\n"
#define ONCE(fault)                                                                                \
    GROUP "faults: {outage: {" fault ", at: 1s}}\nrun: {duration: 60s, replications: 40}\n"
#define WRITES "workload={rate: 100/s, mix: {set: 100%}, clients: 1}"
#define YEAR_S (365.25 * 86400)

static void a_year_is_the_rate_times_the_harm_of_one_fault(G_GNUC_UNUSED void **state)
{
    double each_s = value_after(ONCE("kind: blackhole, target: primary, for: 1min"),
                                OVERRIDES("run.replications=400"), "downtime_s");
    assert_estimates(
        estimate_after(GROUP
                       "faults: {outage: {kind: blackhole, target: node, for: 1min, every: 30d}}\n"
                       "run: {precision: 5%, metrics: [downtime_s_per_year]}\n",
                       NULL, "downtime_s_per_year"),
        365.25 / 30 * each_s, 0.06);
}

/* One of two sentinels is down a share of the time. A primary that is lost then stays lost until it
 * is back itself, 100 s later, since the sentinel nearly always takes longer. */
static void a_lost_sentinel_adds_the_outages_that_it_meets(G_GNUC_UNUSED void **state)
{
    double down_share = -expm1(-2.0 / 10), each_s = down_share * 100 + (1 - down_share) * 3.4;
    assert_estimates(
        estimate_after(GROUP
                       "faults:\n  outage: {kind: crash, target: primary, for: 100s, every: 10d}\n"
                       "  watcher: {kind: crash, target: sentinel, for: 1d, every: 10d}\n"
                       "run: {precision: 10%, metrics: [downtime_s_per_year]}\n",
                       OVERRIDES("sentinel.sentinels=2"), "downtime_s_per_year"),
        36.525 * each_s, 0.12);
}

/* The primary goes to and fro between the two preferred servers, and the third is never hurt. */
static void years_of_failovers_follow_the_priorities(G_GNUC_UNUSED void **state)
{
    const char *text =
        GROUP "faults:\n  any: {kind: crash, target: primary, for: 1min, every: 10d}\n"
              "  third: {kind: pause, target: node-2, for: 1s, every: 1h}\n"
              "run: {precision: 10%, metrics: [downtime_s_per_year]}\n";
    assert_near(value_after(text, OVERRIDES("sentinel.replica-priorities=[1, 1, 2]"),
                            "downtime_s_per_year"),
                36.525 * 3.36, 0.15);
    assert_near(value_after(text, OVERRIDES("sentinel.replica-priorities=[1, 2, 1]"),
                            "downtime_s_per_year"),
                36.525 * 3.36 + YEAR_S / 3600 / 2, 0.2);
}

/* Those that are cut off from the primary and from each other try every 40.5 s, for 200 days. */
static void failovers_that_are_tried_in_vain_are_fast_forwarded(G_GNUC_UNUSED void **state)
{
    const char *text =
        GROUP "faults:\n  outage: {kind: crash, target: primary, at: 2s}\n"
              "  cut: {kind: partition, target: [sentinel-1, sentinel-2], at: 1s, for: 200d}\n"
              "run: {duration: 1y, replications: 20}\n";
    assert_between(value_after(text, OVERRIDES("sentinel.quorum=1"), "downtime_s") - 200 * 86400.0,
                   0, 45);
}

static void both_modes_agree_on_overlapping_faults(G_GNUC_UNUSED void **state)
{
    assert_modes_agree(GROUP
                       "faults:\n  host: {kind: crash, target: machine, for: 1min, every: 15min}\n"
                       "  stall: {kind: pause, target: machine, for: {dist: exponential, mean: "
                       "2s}, every: 10min}\n"
                       "run: {max-batches: 8, precision: 1%}\n",
                       OVERRIDES("sentinel.placement=beside"),
                       OVERRIDES("unavailability", "failovers_per_year", "sdowns_per_year",
                                 "false_failovers_per_year"));
}

static void
a_primary_that_restarts_empty_wipes_its_replicas_unless_it_is_missed(G_GNUC_UNUSED void **state)
{
    const char *text = ONCE("kind: crash, target: primary, for: 1s");
    assert_near(value_after(text, OVERRIDES(WRITES, "redis.save=\"\""), "lost_writes"), 100, 0.1);
    assert_between(value_after(text, OVERRIDES(WRITES, "redis.save=\"\"", "faults.outage.for=6s"),
                               "lost_writes"),
                   0, 1);
}

static void min_replicas_to_write_bounds_what_a_partition_loses(G_GNUC_UNUSED void **state)
{
    const char *text = ONCE("kind: partition, target: primary, clients: inside, for: 40s");
    assert_between(value_after(text, OVERRIDES(WRITES, "run.replications=20"), "lost_writes"), 3900,
                   4100);
    assert_between(
        value_after(text,
                    OVERRIDES(WRITES, "run.replications=20", "redis.min-replicas-to-write=1",
                              "redis.min-replicas-max-lag=5"),
                    "lost_writes"),
        500, 650);
}

/* The client stays with the old primary for the hour, and the 10 s or so until that is told. */
static void
a_long_split_brain_loses_its_writes_though_it_is_fast_forwarded(G_GNUC_UNUSED void **state)
{
    const char *text = GROUP
        "faults: {cut: {kind: partition, target: primary, clients: inside, for: 1h, every: 1y}}\n"
        "run: {precision: 5%, metrics: [lost_writes_per_year]}\n";
    assert_estimates(estimate_after(text, OVERRIDES(WRITES, "redis.client=sentinel-asking"),
                                    "lost_writes_per_year"),
                     361000, 0.06);
    assert_estimates(estimate_after(text, OVERRIDES(WRITES, "redis.keys-per-shard=2000"),
                                    "lost_writes_per_year"),
                     2000, 0.06);
}

/* The sentinels announce a promotion up to a second later. A client that asks only when a request
 * fails may lose another timeout, of 2 s, to a primary that has gone silent. */
static void clients_recover_once_they_have_heard_from_a_sentinel(G_GNUC_UNUSED void **state)
{
    const char *text = ONCE("kind: crash, target: primary");
    assert_between(value_after(text, OVERRIDES(WRITES), "client_outage_ms"), 3300, 3400);
    assert_between(
        value_after(text, OVERRIDES(WRITES, "redis.client=sentinel-asking"), "client_outage_ms"),
        3900, 4400);
    assert_between(value_after(text,
                               OVERRIDES(WRITES, "faults.outage.kind=blackhole",
                                         "redis.client={preset: sentinel-following, timeout: 30s}"),
                               "client_outage_ms"),
                   4400, 5000);
    assert_between(value_after(text,
                               OVERRIDES(WRITES, "faults.outage.kind=blackhole",
                                         "redis.client={preset: sentinel-asking, timeout: 30s}"),
                               "client_outage_ms"),
                   10000, 31000);
    assert_between(
        value_after(
            text,
            OVERRIDES(WRITES,
                      "redis.client={preset: sentinel-asking, queues-while-disconnected: yes, "
                      "timeout: 30s, refresh-on: [disconnect, reconnect], longest-backoff: 500ms}"),
            "request_error_rate"),
        0, 0);
}

static void
a_client_that_only_asks_writes_to_the_old_primary_until_that_is_told(G_GNUC_UNUSED void **state)
{
    const char *text = ONCE("kind: failover, target: primary");
    double following =
        value_after(text, OVERRIDES(WRITES, "redis.client=sentinel-following"), "lost_writes");
    assert_between(following, 60, 120);
    assert_near(
        value_after(text, OVERRIDES(WRITES, "redis.client=sentinel-asking"), "lost_writes") -
            following,
        1010, 0.03);
}

static void a_handover_spares_a_rollout_its_outage(G_GNUC_UNUSED void **state)
{
    const char *text = ONCE("kind: rollout, target: node, for: 10s, wait-for: synced");
    assert_between(value_after(text, NULL, "downtime_s"), 3.2, 3.6);
    struct simulation careful = simulate(text, OVERRIDES("faults.outage.handover=yes"), false);
    assert_between(simulated(&careful, "downtime_s").value, 0, 0);
    assert_between(simulated(&careful, "failovers").value, 1, 1);
    assert_between(simulated(&careful, "rollout_unfinished_share").value, 0, 0);
    simulation_free(&careful);
    assert_between(value_after(text, OVERRIDES("faults.outage.target=sentinel"), "rollout_ms"),
                   30000, 40000);
}

static void a_sync_that_can_never_finish_is_repaired(G_GNUC_UNUSED void **state)
{
    const char *text =
        GROUP "faults: {wipe: {kind: crash, target: replica, for: 5s, returns: empty, every: 1y}}\n"
              "run: {precision: 10%, metrics: [repairs_per_year]}\n";
    assert_estimates(estimate_after(text,
                                    OVERRIDES("redis.dataset=10GB", "redis.write-rate=100000/s",
                                              "redis.save=\"\""),
                                    "repairs_per_year"),
                     2, 0.12);
}

static void what_has_no_meaning_is_refused(G_GNUC_UNUSED void **state)
{
    static const char *const cases[][2] = {
        {"redis.shards=1", "only Redis Cluster has this setting"},
        {"redis.cluster-node-timeout=5s", "give sentinel.down-after-milliseconds"},
        {"redis.cluster-slave-no-failover=yes", "only Redis Cluster"},
        {"redis.reshard={at: 1s}", "only Redis Cluster"},
        {"redis.restore-primaries-after=1h", "only Redis Cluster"},
        {"redis.upgrade={cluster-node-timeout: 1s}", "only Redis Cluster"},
        {"redis={version: valkey-9, shutdown-on-sigterm: failover}", "in a cluster only"},
        {"sentinel.quorum=4", "only 3 sentinels"},
        {"sentinel.replica-priorities=[1, 2]", "one for each server, which makes 3"},
        {"sentinel.replica-priorities=[1, 2, -3]", "not '-3'"},
        {"sentinel.zones=[zone-0, zone-0, zone-1]", "raise network.zones"},
        {"sentinel={machines: [a, b, c], placement: beside}", "keep one of the two"},
        {"faults.outage.returns=new-identity", "use `returns: empty`"},
        {"faults.outage.returns=new-address", "not modelled"},
        {"faults.outage={kind: failover-takeover, target: primary, at: 1s}", "unknown kind"},
        {"run.metrics=[pfail_ms]", "pfail_ms"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_refused(ONCE("kind: crash, target: primary, for: 1s"), OVERRIDES(cases[i][0]),
                       cases[i][1]);
    assert_refused("model: redis-cluster\nfaults: {one: {kind: crash, target: sentinel, at: 1s}}\n",
                   NULL, "has no sentinel");
    assert_refused(GROUP, OVERRIDES(WRITES, "redis.client=jedis"), "choose sentinel-asking");
    assert_refused("model: redis-cluster", OVERRIDES(WRITES, "redis.client=sentinel-asking"),
                   "no sentinels");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_year_is_the_rate_times_the_harm_of_one_fault),
        cmocka_unit_test(a_lost_sentinel_adds_the_outages_that_it_meets),
        cmocka_unit_test(years_of_failovers_follow_the_priorities),
        cmocka_unit_test(failovers_that_are_tried_in_vain_are_fast_forwarded),
        cmocka_unit_test(both_modes_agree_on_overlapping_faults),
        cmocka_unit_test(a_primary_that_restarts_empty_wipes_its_replicas_unless_it_is_missed),
        cmocka_unit_test(min_replicas_to_write_bounds_what_a_partition_loses),
        cmocka_unit_test(a_long_split_brain_loses_its_writes_though_it_is_fast_forwarded),
        cmocka_unit_test(clients_recover_once_they_have_heard_from_a_sentinel),
        cmocka_unit_test(a_client_that_only_asks_writes_to_the_old_primary_until_that_is_told),
        cmocka_unit_test(a_handover_spares_a_rollout_its_outage),
        cmocka_unit_test(a_sync_that_can_never_finish_is_repaired),
        cmocka_unit_test(what_has_no_meaning_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
