/* What a restart keeps. The first three cases are those of tests/data/redis/restart.csv. */
#include "models/redis/cluster/node/state.h"
#include "sim/world/faults.h"
#include "tests/support/rig.h"
#include "tests/support/simulate.h"

#define SHARD_OF_500_WRITES                                                                        \
    "model: redis-cluster\n"                                                                       \
    "workload: {rate: 1500/s, mix: {set: 100%}}\n"                                                 \
    "faults: {oom: {kind: crash, target: node-0, at: 10s, for: 1s}}\n"                             \
    "run: {duration: 20s, replications: 200, metrics: [lost_writes]}\n"

static double lost(const char *const *overrides)
{
    return value_after(SHARD_OF_500_WRITES, overrides, "lost_writes");
}

static void a_quick_restart_loses_what_was_not_saved(G_GNUC_UNUSED void **state)
{
    assert_between(lost(OVERRIDES("redis.save=''")), 4900, 5100);
    assert_between(lost(OVERRIDES("redis.save=4 1")), 1100, 1400);
    assert_near(lost(OVERRIDES("redis.save=''", "redis.appendonly=yes")), 0, 0);
    assert_near(lost(OVERRIDES("redis.save=''", "faults.oom.returns=with-data")), 0, 0);
    /* 10,000 changes take 20 s, so the default saves every 61 s. */
    assert_between(lost(OVERRIDES("faults.oom.at=70s", "run.duration=80s")), 13300, 17200);
}

static void a_loss_of_power_loses_what_was_not_fsynced(G_GNUC_UNUSED void **state)
{
#define UNPLUGGED "redis.appendonly=yes", "faults.oom.returns=fsynced"
    assert_near(lost(OVERRIDES(UNPLUGGED, "redis.appendfsync=always")), 0, 0);
    assert_between(lost(OVERRIDES(UNPLUGGED)), 210, 290);
    assert_between(lost(OVERRIDES(UNPLUGGED, "redis.appendfsync=no")), 3800, 4500);
}

static void the_writes_of_fast_forwarded_time_are_saved_too(G_GNUC_UNUSED void **state)
{
#define LATE "faults.oom.at=300d", "run.duration=301d"
    assert_between(lost(OVERRIDES(LATE, "redis.save=60 1")), 13300, 17200);
    assert_near(lost(OVERRIDES(LATE, "redis.save=''", "redis.keys-per-shard=1000000000000")),
                500 * 300 * 86400.0, 0.001);
}

/* The data is as old as the fork, and is not safe until the child has finished. */
static void a_slow_save_makes_the_snapshot_older(G_GNUC_UNUSED void **state)
{
    double writes =
        lost(OVERRIDES(LATE, "redis.save=60 1", "redis.dataset=1GB", "redis.save-per-gb=100s",
                       "redis.load-per-gb=0s", "run.duration=7201h"));
    assert_between(writes / 500, 100 + 161 / 2.0 - 10, 100 + 161 / 2.0 + 10);
}

static void write_steadily(struct rig *rig, const char *save)
{
    rig->settings.server.writes_per_s = 100;
    rig->settings.server.write_bytes = 100;
    assert_null(save_points_parse(save, &rig->settings.server.save));
}

static bool resyncs_in_part(struct rig *rig, enum mishap mishap, int victim)
{
    rig_start(rig, 1);
    rig_inject(rig, mishap, HOST(victim), 500);
    rig_run(rig, 15000);
    int partial = rig_count(rig, NOTICE_PARTIAL_SYNC, 3, 0);
    assert_int_equal(partial + rig_count(rig, NOTICE_FULL_SYNC_DONE, 3, 0), 1);
    return partial;
}

static void only_a_snapshot_lets_a_restart_resync_in_part(void **state) /* S3 */
{
    struct rig *rig = *state;
    write_steadily(rig, "60 1");
    assert_true(resyncs_in_part(rig, CRASH_AND_RELOAD, 3));
    assert_false(resyncs_in_part(rig, CRASH_AND_RELOAD, 0)); /* Its replica is ahead of it. */
    assert_true(resyncs_in_part(rig, CRASH, 0));
    rig->settings.server.backlog_bytes = 16384;
    assert_false(resyncs_in_part(rig, CRASH_AND_RELOAD, 3));
    rig->settings.server.backlog_bytes = 1 << 20;
    rig->settings.server.append_only = true;
    assert_false(resyncs_in_part(rig, CRASH_AND_RELOAD, 3));
    assert_false(resyncs_in_part(rig, CRASH_AND_RELOAD, 0));
}

static void a_frozen_server_saves_nothing(void **state)
{
    struct rig *rig = *state;
    write_steadily(rig, "60 1");
    rig_start(rig, 1);
    rig_inject(rig, FREEZE, HOST(3), 100000);
    rig_run(rig, 1);
    int64_t saved = server_of(rig->cluster, 3)->disk.safe.progress.changes;
    rig_run(rig, 90000);
    rig_inject(rig, CRASH_AND_RELOAD, HOST(3), 0);
    rig_run(rig, 1);
    assert_int_equal(server_of(rig->cluster, 3)->disk.safe.progress.changes, saved);
}

static void a_lost_link_and_an_unused_backlog_age_on_the_calendar(void **state) /* R38, R55 */
{
    struct rig *rig = *state;
    rig->settings.replica_no_failover = true;
    rig_start(rig, 1);
    rig_inject(rig, CRASH, HOST(0) | HOST(4), FOR_GOOD);
    rig_run(rig, 1000);
    cluster_fast_forward(rig->cluster, 7200 * NS_PER_S);
    assert_between(server_data_age_ms(cluster_servers(rig->cluster), 3), 7200000, 7202000);
    rig_run(rig, 1100);
    assert_int_equal(server_of(rig->cluster, 1)->data.history, 0);
    assert_int_not_equal(server_of(rig->cluster, 2)->data.history, 0);
}

#define BIG_AND_BUSY                                                                               \
    "model: redis-cluster\n"                                                                       \
    "redis: {dataset: 1GB, write-rate: 10/s, save: 59 1, save-per-gb: 0s}\n"

static void forks_recur_as_a_pause_of_every_node(G_GNUC_UNUSED void **state)
{
    const char *scenario =
        BIG_AND_BUSY "faults: {save: {kind: pause, target: node, every: 10y, for: 1ms}}\n"
                     "run: {duration: 1h, replications: 40}\n";
    /* Each shard stalls for 600 ms in every 60.6 s. */
    assert_near(value_after(scenario, OVERRIDES("redis.fork-per-gb=600ms"), "downtime_s"), 35.6,
                0.05);
    assert_between(value_after(scenario, OVERRIDES("redis.save=''"), "downtime_s"), 0, 0.01);
}

static void forks_leave_a_scripted_failover_alone(G_GNUC_UNUSED void **state)
{
    const char *scenario = BIG_AND_BUSY "faults: {it: {kind: crash, target: primary, at: 5min}}\n"
                                        "run: {duration: 10min, replications: 100}\n";
    assert_between(value_after(scenario, NULL, "recovery_ms"), 19000, 21000);
    assert_between(value_after(scenario, NULL, "downtime_s"), 7, 11);
}

/* One shard in three is down for 1 s, and refuses requests for 2 s more, at each restart. */
static void a_dataset_that_was_lost_and_refilled_must_be_loaded(G_GNUC_UNUSED void **state)
{
    const char *scenario =
        "model: redis-cluster\n"
        "redis: {dataset: 1GB, load-per-gb: 6s}\n"
        "faults:\n"
        "  wipe: {kind: crash, target: node-0, at: 1s, for: 1s, returns: empty}\n"
        "  oom: {kind: crash, target: node-0, at: 30d, for: 1s}\n"
        "run: {duration: 31d, replications: 4}\n";
    const double loads_s = 6.0 / 3, restarts_s = 2 * (1 + 2.0) / 3;
    const char *const *alone = OVERRIDES("redis.replicas=0", "redis.write-rate=100/s");
    assert_near(value_after(scenario, alone, "downtime_s"), restarts_s + loads_s, 0.05);
    assert_near(value_after(scenario, NULL, "downtime_s"), restarts_s + loads_s, 0.05);
    assert_near(value_after(scenario, OVERRIDES("redis.save=''"), "downtime_s"), restarts_s, 0.05);
}

static void bad_settings_are_refused(G_GNUC_UNUSED void **state)
{
    assert_refused(SHARD_OF_500_WRITES, OVERRIDES("redis.save=60"), "pairs of seconds and changes");
    assert_refused(SHARD_OF_500_WRITES, OVERRIDES("redis.save=no"), "\"\" for no snapshots");
    assert_refused(SHARD_OF_500_WRITES, OVERRIDES("redis.client-output-buffer-limit=1gb"),
                   "a class");
    assert_refused(SHARD_OF_500_WRITES, OVERRIDES("redis.write-rate=1/s"),
                   "already gives the writes");
    assert_refused(SHARD_OF_500_WRITES, OVERRIDES("redis.repl-rdb-channel=yes"), "no such setting");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_quick_restart_loses_what_was_not_saved),
        cmocka_unit_test(a_loss_of_power_loses_what_was_not_fsynced),
        cmocka_unit_test(the_writes_of_fast_forwarded_time_are_saved_too),
        cmocka_unit_test(a_slow_save_makes_the_snapshot_older),
        rig_test(only_a_snapshot_lets_a_restart_resync_in_part),
        rig_test(a_frozen_server_saves_nothing),
        rig_test(a_lost_link_and_an_unused_backlog_age_on_the_calendar),
        cmocka_unit_test(forks_recur_as_a_pause_of_every_node),
        cmocka_unit_test(forks_leave_a_scripted_failover_alone),
        cmocka_unit_test(a_dataset_that_was_lost_and_refilled_must_be_loaded),
        cmocka_unit_test(bad_settings_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
