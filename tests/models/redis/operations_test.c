/* Planned work: shutdowns, rollouts, schedules, new addresses, machines, and moving primaries home.
 */
#include "tests/support/check.h"
#include "tests/support/simulate.h"

#define WEEKS_PER_YEAR (365.25 / 7)

static const char once[] = "model: redis-cluster\n"
                           "redis: {cluster-node-timeout: 2s}\n"
                           "faults: {it: {kind: rollout, target: node, at: 1s, for: 10s}}\n"
                           "run: {duration: 10min, replications: 16}\n";

static const char steady[] = "model: redis-cluster\n"
                             "redis: {cluster-node-timeout: 2s}\n"
                             "faults: {it: {kind: rollout, target: node, period: 7d, for: 10s}}\n"
                             "run: {max-batches: 16, metrics: [downtime_s_per_year]}\n";

#define CAREFUL "faults.it.handover=yes", "faults.it.wait-for=synced"
#define WRITES "workload={rate: 300/s, mix: {set: 100%}}", "run.duration=3min"
#define ONE_PRIMARY(kind, rest) "faults.it={kind: " kind ", target: node-0, at: 1s, " rest "}"
#define ZONE_OUTAGES                                                                               \
    "network.zones=3", "faults.zone={kind: blackhole, target: zone, every: 1y, for: 1h}"

static void a_rollout_takes_its_targets_in_turn(void **state G_GNUC_UNUSED)
{
    assert_near(value_after(once, NULL, "rollout_ms"), 6 * 10600, 0.02);
    assert_near(value_after(once, OVERRIDES("faults.it.stagger=20s"), "rollout_ms"),
                6 * 10600 + 5 * 20000, 0.02);
    assert_near(value_after(once, OVERRIDES("faults.it.count=2"), "rollout_ms"), 2 * 10600, 0.02);
    assert_between(value_after(once, NULL, "rollout_unfinished_share"), 0, 0);
}

static void replicas_go_first_unless_the_targets_are_listed(void **state G_GNUC_UNUSED)
{
    assert_between(value_after(once, OVERRIDES(CAREFUL), "failovers"), 3, 3);
    assert_between(
        value_after(once, OVERRIDES(CAREFUL, "faults.it.target=[node-0, node-3]"), "failovers"), 2,
        2);
}

static void a_handover_spares_the_downtime(void **state G_GNUC_UNUSED)
{
    assert_between(value_after(once, OVERRIDES("faults.it.wait-for=synced"), "downtime_s"), 4, 9);
    assert_between(value_after(once, OVERRIDES(CAREFUL), "downtime_s"), 0, 0);
    assert_between(value_after(once, OVERRIDES(CAREFUL, WRITES), "lost_writes"), 0, 0);
}

/* The primary stops while its replica is still in the middle of a full sync. */
static void a_rollout_that_does_not_wait_loses_a_shard(void **state G_GNUC_UNUSED)
{
#define EMPTIED                                                                                    \
    WRITES, "redis.dataset=1GB", "faults.it.returns=empty", "faults.it.target=[node-3, node-0]"
    assert_between(value_after(once, OVERRIDES(EMPTIED), "lost_writes"), 1000, 1e5);
    assert_between(
        value_after(once, OVERRIDES(EMPTIED, "faults.it.wait-for=synced"), "lost_writes"), 0, 0);
}

static void a_step_that_is_never_ready_stalls_until_the_repair(void **state G_GNUC_UNUSED)
{
#define STRANGERS CAREFUL, "faults.it.returns=new-identity"
    assert_between(value_after(once, OVERRIDES(STRANGERS), "rollout_unfinished_share"), 1, 1);
    assert_between(value_after(once, OVERRIDES(STRANGERS, "redis.rejoin-after=5s"),
                               "rollout_unfinished_share"),
                   0, 0);
    assert_near(value_after(steady, OVERRIDES(STRANGERS), "repairs_per_year"), WEEKS_PER_YEAR,
                0.001);
}

static void a_shutdown_saves_unless_it_is_killed_first(void **state G_GNUC_UNUSED)
{
#define ALONE                                                                                      \
    WRITES, "redis.replicas=0", "redis.save=86400 1", "redis.dataset=1GB", "faults.it.at=30s"
    assert_near(value_after(once, OVERRIDES(ONE_PRIMARY("crash", "for: 1s"), ALONE), "lost_writes"),
                3000, 0.05);
    assert_between(
        value_after(once, OVERRIDES(ONE_PRIMARY("shutdown", "for: 1s"), ALONE), "lost_writes"), 0,
        0);
    assert_near(value_after(once, OVERRIDES(ONE_PRIMARY("shutdown", "for: 1s, grace: 5s"), ALONE),
                            "lost_writes"),
                3000, 0.05);
    assert_near(value_after(once,
                            OVERRIDES(ONE_PRIMARY("shutdown", "for: 1s"), ALONE,
                                      "redis.shutdown-on-sigterm=nosave"),
                            "lost_writes"),
                3000, 0.05);
}

static void the_final_save_is_downtime(void **state G_GNUC_UNUSED)
{
#define SLOW_SAVE                                                                                  \
    ONE_PRIMARY("shutdown", "for: 1s"), "redis={dataset: 1e9, cluster-node-timeout: 1min}"
    double saving_s = value_after(once, OVERRIDES(SLOW_SAVE), "downtime_s") -
                      value_after(once, OVERRIDES(SLOW_SAVE, "redis.save-per-gb=0s"), "downtime_s");
    assert_near(saving_s, 8.0 / 3, 0.03);
}

/* Nothing is logged for longer than any timeout, yet the save must not be fast-forwarded. */
static void a_long_final_save_ends_on_time_and_is_no_false_failover(void **state G_GNUC_UNUSED)
{
#define LONG_SAVE                                                                                  \
    "faults.it={kind: rollout, target: node-0, at: 1s, for: 1s, grace: 5min}",                     \
        "redis.dataset=5GB", "redis.save-per-gb=8s", "redis.load-per-gb=0s"
    assert_near(value_after(once, OVERRIDES(LONG_SAVE), "rollout_ms"), 41550, 0.01);
    assert_between(value_after(once, OVERRIDES(LONG_SAVE), "false_failovers"), 0, 0);
}

static void a_long_final_save_is_timed_as_a_freeze_is(void **state G_GNUC_UNUSED)
{
    double frozen_ms =
        value_after(once, OVERRIDES(ONE_PRIMARY("pause", "for: 40s")), "promotion_ms");
    assert_near(value_after(once, OVERRIDES(LONG_SAVE), "promotion_ms"), frozen_ms, 0.15);
    assert_near(value_after(once, OVERRIDES(LONG_SAVE), "recovery_ms"), frozen_ms, 0.15);
}

static void a_primary_waits_for_a_lagging_replica(void **state G_GNUC_UNUSED)
{
#define LAGGING                                                                                    \
    "faults.it={kind: rollout, target: node-0, at: 5s, for: 1s}", "redis.write-rate=100/s",        \
        "redis.cluster-node-timeout=1min",                                                         \
        "faults.cut={kind: blackhole, target: node-3, at: 1s, for: 40s}"
    assert_near(value_after(once, OVERRIDES(LAGGING), "rollout_ms"), 11600, 0.03);
    assert_near(value_after(once, OVERRIDES(LAGGING, "redis.shutdown-timeout=0"), "rollout_ms"),
                1550, 0.15);
}

static void valkey_9_fails_over_as_it_exits(void **state G_GNUC_UNUSED)
{
#define FAILS_OVER ONE_PRIMARY("shutdown", "for: 1min"), "redis.shutdown-on-sigterm=failover"
    assert_between(
        value_after(once, OVERRIDES(FAILS_OVER, "redis.version=valkey-9"), "promotion_ms"), 0, 20);
    assert_refused(once, OVERRIDES(FAILS_OVER), "valkey-9.0 or later");
}

static void a_moved_node_is_found_again_unless_all_have_moved(void **state G_GNUC_UNUSED)
{
#define MOVE(share)                                                                                \
    "faults.it={kind: crash, target: node, at: 1s, for: 10s, returns: new-address, " share "}"
    assert_between(value_after(once, OVERRIDES(MOVE("count: 5")), "unrecovered_share"), 0, 0);
    assert_between(value_after(once, OVERRIDES(MOVE("count: 6")), "unrecovered_share"), 1, 1);
    assert_between(value_after(once, OVERRIDES(CAREFUL, "faults.it.returns=new-address"),
                               "rollout_unfinished_share"),
                   0, 0);
}

static void a_client_finds_a_new_address_only_by_refreshing(void **state G_GNUC_UNUSED)
{
#define MOVED_PRIMARY                                                                              \
    WRITES, ONE_PRIMARY("crash", "for: 500ms, returns: new-address"), "redis.replicas=0"
    assert_between(value_after(once, OVERRIDES(MOVED_PRIMARY, "redis.client=redis-py"),
                               "client_unrecovered_share"),
                   0, 0);
    assert_between(value_after(once,
                               OVERRIDES(MOVED_PRIMARY,
                                         "redis.client={preset: redis-py, refresh-on: [moved]}"),
                               "client_unrecovered_share"),
                   1, 1);
}

static void a_period_is_a_schedule(void **state G_GNUC_UNUSED)
{
    assert_between(
        value_after(once,
                    OVERRIDES("faults.it={kind: failover, target: primary, at: 1s, period: 1min}"),
                    "failovers"),
        10, 10);
    assert_estimates(
        estimate_after(once,
                       OVERRIDES("faults.it={kind: failover, target: primary, period: 4min}",
                                 "run.replications=200"),
                       "failovers"),
        2.5, 0.05);
    assert_near(value_after(steady, OVERRIDES(CAREFUL), "failovers_per_year"), 3 * WEEKS_PER_YEAR,
                0.001);
}

static void a_scheduled_rollout_costs_what_a_random_one_does(void **state G_GNUC_UNUSED)
{
    assert_agree(
        estimate_after(steady, NULL, "downtime_s_per_year"),
        estimate_after(steady,
                       OVERRIDES("faults.it={kind: rollout, target: node, every: 7d, for: 10s}"),
                       "downtime_s_per_year"));
}

static void nodes_on_one_machine_fail_together(void **state G_GNUC_UNUSED)
{
#define MACHINE(name) "faults.it={kind: crash, target: " name ", at: 1s}"
    assert_between(
        value_after(once, OVERRIDES(MACHINE("machine"), "redis.machines=3"), "failovers"), 1, 1);
    assert_between(
        value_after(once, OVERRIDES(MACHINE("machine-0"), "redis.machines=2"), "unrecovered_share"),
        1, 1);
    assert_near(value_after(once,
                            OVERRIDES("faults.it.target=machine", "redis.machines=3",
                                      "redis.shutdown-timeout=0"),
                            "rollout_ms"),
                3 * 10750, 0.02);
    assert_refused(once, OVERRIDES("redis.machines=7"), "give from 1 to 6");
}

/* At home, each zone holds one primary of three, and its outage costs a few seconds. */
static void restored_primaries_do_not_drift_into_one_zone(void **state G_GNUC_UNUSED)
{
#define CRASHES "faults.it={kind: crash, target: node, every: 30d, for: 1min}", ZONE_OUTAGES
    assert_between(value_after(steady, OVERRIDES(CRASHES), "downtime_s_per_year"), 1500, 4000);
    assert_between(value_after(steady, OVERRIDES(CRASHES, "redis.restore-primaries-after=10min"),
                               "downtime_s_per_year"),
                   50, 150);
    assert_between(value_after(once,
                               OVERRIDES(ONE_PRIMARY("crash", "for: 2min"),
                                         "redis.restore-primaries-after=1min"),
                               "failovers"),
                   2, 2);
}

/* Outages of one zone alone would leave its primaries' replacements where they are for good. */
static void scheduled_failovers_feed_the_drift(void **state G_GNUC_UNUSED)
{
#define ONE_ZONE                                                                                   \
    "network.zones=3", "faults.zone={kind: blackhole, target: zone-0, every: 1y, for: 1h}",        \
        "run.max-batches=48"
    assert_agree(
        estimate_after(
            steady, OVERRIDES(ONE_ZONE, "faults.it={kind: failover, target: primary, period: 7d}"),
            "downtime_s_per_year"),
        estimate_after(
            steady, OVERRIDES(ONE_ZONE, "faults.it={kind: failover, target: primary, every: 21d}"),
            "downtime_s_per_year"));
}

static void an_upgraded_cluster_follows_its_new_settings(void **state G_GNUC_UNUSED)
{
#define THEN_A_CRASH CAREFUL, "faults.later={kind: crash, target: primary, at: 5min}"
    assert_between(value_after(once, OVERRIDES(THEN_A_CRASH), "promotion_ms"), 3000, 4500);
    assert_between(value_after(once,
                               OVERRIDES(THEN_A_CRASH, "redis.upgrade.cluster-node-timeout=20s"),
                               "promotion_ms"),
                   20000, 32000);
    assert_between(
        value_after(once,
                    OVERRIDES(THEN_A_CRASH,
                              "redis.upgrade={version: valkey-9, shutdown-on-sigterm: failover}",
                              "faults.later.kind=shutdown"),
                    "promotion_ms"),
        0, 20);
}

static void an_old_replica_cannot_sync_from_a_new_primary(void **state G_GNUC_UNUSED)
{
#define PRIMARY_FIRST                                                                              \
    "faults.it={kind: rollout, target: [node-0, node-3], at: 1s, for: 100ms, wait-for: synced, "   \
    "returns: empty}"
    assert_between(value_after(once, OVERRIDES(PRIMARY_FIRST), "rollout_unfinished_share"), 0, 0);
    assert_between(value_after(once, OVERRIDES(PRIMARY_FIRST, "redis.upgrade.version=redis-8"),
                               "rollout_unfinished_share"),
                   1, 1);
    assert_between(value_after(once,
                               OVERRIDES(PRIMARY_FIRST, "redis.version=valkey-8",
                                         "redis.upgrade.version=valkey-9"),
                               "rollout_unfinished_share"),
                   0, 0);
    assert_refused(once, OVERRIDES("redis.version=redis-8", "redis.upgrade.version=valkey-9"),
                   "cannot read");
    assert_refused(steady, OVERRIDES("redis.upgrade.version=redis-8"), "no steady state");
}

static void a_fault_on_one_client_spares_the_rest(void **state G_GNUC_UNUSED)
{
#define DEAF_CLIENT                                                                                \
    WRITES, "workload.clients=4", "faults.it={kind: blackhole, target: client, at: 1s, for: 90s}"
    assert_near(value_after(once, OVERRIDES(DEAF_CLIENT), "request_error_rate"), 0.5 / 4, 0.03);
    assert_between(value_after(once, OVERRIDES(DEAF_CLIENT), "downtime_s"), 0, 0);
    assert_estimates(
        estimate_after(
            steady,
            OVERRIDES("workload={rate: 300/s, clients: 4}", "run.metrics=[request_error_rate]",
                      ZONE_OUTAGES, "faults.zone.target=client",
                      "faults.it={kind: blackhole, target: client, every: 1d, for: 90s}"),
            "request_error_rate"),
        90.0 / 86400 + 1 / (365.25 * 24), 0.15);
    assert_refused(once, OVERRIDES(DEAF_CLIENT, "faults.it.kind=crash", "faults.it.returns=empty"),
                   "remove `returns`");
}

/* A third of the clients go on writing to the primary in their zone, until it finds itself alone.
 */
static void
clients_on_both_sides_of_a_partition_lose_the_minoritys_writes(void **state G_GNUC_UNUSED)
{
#define SPLIT(side)                                                                                \
    WRITES, "workload.clients=3", "network.zones=3",                                               \
        "faults.it={kind: partition, target: zone-0, at: 1s, for: 1min, clients: " side "}"
    assert_near(value_after(once, OVERRIDES(SPLIT("by-zone")), "lost_writes"),
                value_after(once, OVERRIDES(SPLIT("inside")), "lost_writes") / 3, 0.15);
    assert_between(value_after(once, OVERRIDES(SPLIT("by-zone")), "request_error_rate"), 0.11,
                   0.13);
}

/* Each node gets about two messages a second, and a request waits for half of the one in hand. */
static void bus_messages_keep_a_node_busy(void **state G_GNUC_UNUSED)
{
    struct simulation run =
        simulate(once,
                 OVERRIDES("faults={}", "redis={bus-message-time: 10ms}", "workload={rate: 300/s}",
                           "network.rtt=100us", "run.duration=2min"),
                 false);
    double busy_share = simulated(&run, "bus_messages_per_node_s").value * 0.01;
    assert_near(simulated(&run, "latency_ms").value, 0.1 + busy_share * 5, 0.15);
    simulation_free(&run);
}

static void bad_plans_are_refused(void **state G_GNUC_UNUSED)
{
    assert_refused(once, OVERRIDES("faults.it={kind: rollout, target: node, at: 1s}"),
                   "time that each target is down");
    assert_refused(once, OVERRIDES("faults.it.kind=crash", "faults.it.handover=yes"),
                   "has no 'handover'");
    assert_refused(once, OVERRIDES("faults.it.wait-for=warm"), "wait-for: synced");
    assert_refused(once, OVERRIDES(CAREFUL, "redis.replicas=0"), "needs a replica");
    assert_refused(steady, OVERRIDES("faults.it.every=1d"), "give either");
    assert_refused(steady, OVERRIDES("faults.it.at=1d"), "no first occurrence");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_rollout_takes_its_targets_in_turn),
        cmocka_unit_test(replicas_go_first_unless_the_targets_are_listed),
        cmocka_unit_test(a_handover_spares_the_downtime),
        cmocka_unit_test(a_rollout_that_does_not_wait_loses_a_shard),
        cmocka_unit_test(a_step_that_is_never_ready_stalls_until_the_repair),
        cmocka_unit_test(a_shutdown_saves_unless_it_is_killed_first),
        cmocka_unit_test(the_final_save_is_downtime),
        cmocka_unit_test(a_long_final_save_ends_on_time_and_is_no_false_failover),
        cmocka_unit_test(a_long_final_save_is_timed_as_a_freeze_is),
        cmocka_unit_test(a_primary_waits_for_a_lagging_replica),
        cmocka_unit_test(valkey_9_fails_over_as_it_exits),
        cmocka_unit_test(a_moved_node_is_found_again_unless_all_have_moved),
        cmocka_unit_test(a_client_finds_a_new_address_only_by_refreshing),
        cmocka_unit_test(a_period_is_a_schedule),
        cmocka_unit_test(a_scheduled_rollout_costs_what_a_random_one_does),
        cmocka_unit_test(nodes_on_one_machine_fail_together),
        cmocka_unit_test(restored_primaries_do_not_drift_into_one_zone),
        cmocka_unit_test(scheduled_failovers_feed_the_drift),
        cmocka_unit_test(an_upgraded_cluster_follows_its_new_settings),
        cmocka_unit_test(an_old_replica_cannot_sync_from_a_new_primary),
        cmocka_unit_test(a_fault_on_one_client_spares_the_rest),
        cmocka_unit_test(clients_on_both_sides_of_a_partition_lose_the_minoritys_writes),
        cmocka_unit_test(bus_messages_keep_a_node_busy),
        cmocka_unit_test(bad_plans_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
