/* Node 3 is the replica of node 0. */
#include "models/redis/cluster/node/state.h"
#include "tests/support/rig.h"

static void give_dataset(struct rig *rig, int64_t gigabytes)
{
    rig->settings.server.dataset_bytes = gigabytes * (INT64_C(1) << 30);
    rig->settings.server.fork_ns_per_gb = 10 * NS_PER_MS;
    rig->settings.server.transfer_ns_per_gb = 8 * NS_PER_S;
    rig->settings.server.load_ns_per_gb = 4 * NS_PER_S;
}

static int64_t offset_of(const struct rig *rig, int node)
{
    return server_of(rig->cluster, node)->data.progress.offset;
}

static void pings_advance_both_offsets(void **state) /* R65 */
{
    struct rig *rig = *state;
    rig_start(rig, 1);
    int64_t before = offset_of(rig, 0);
    rig_run(rig, 100600);
    assert_int_equal(offset_of(rig, 0), before + 10 * 14);
    assert_int_equal(offset_of(rig, 3), offset_of(rig, 0));
}

static void a_silent_link_is_closed_after_the_timeout(void **state) /* R65 */
{
    struct rig *rig = *state;
    rig->settings.replica_no_failover = true;
    for_each_seed (rig) {
        rig_inject(rig, FREEZE, HOST(0), FOR_GOOD);
        assert_between(rig_await_ms(rig, NOTICE_REPLICATION_LOST, 3, 0), 49900, 62100);
    }
}

static void the_backlog_decides_between_partial_and_full_sync(void **state) /* R55 */
{
    struct rig *rig = *state;
    const struct {
        int64_t missed_bytes;
        enum notice_kind sync;
    } cases[] = {{1000000, NOTICE_PARTIAL_SYNC}, {1100000, NOTICE_FULL_SYNC_DONE}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        rig_start(rig, 1);
        rig_inject(rig, CRASH, HOST(3), 1000);
        rig_run(rig, 500);
        server_write(cluster_servers(rig->cluster), 0,
                     (struct progress){.offset = cases[i].missed_bytes});
        rig_await(rig, cases[i].sync, 3, 0);
        rig_run(rig, 1);
        assert_int_equal(offset_of(rig, 3), offset_of(rig, 0));
    }
}

static void one_unreplicated_write_costs_a_full_sync(void **state) /* R55, R56 */
{
    struct rig *rig = *state;
    give_dataset(rig, 2);
    for_each_seed (rig) {
        rig_inject(rig, CUT_OFF, HOST(0), 8000);
        rig_run(rig, 1);
        server_write(cluster_servers(rig->cluster), 0, (struct progress){.offset = 1});
        double demoted_ms = rig_await_ms(rig, NOTICE_DEMOTED, 0, 3);
        double forked_ms = rig_await_ms(rig, NOTICE_FULL_SYNC_STARTED, 0, 3);
        assert_between(forked_ms - demoted_ms, 4000, 6100);
        assert_near(rig_await_ms(rig, NOTICE_FULL_SYNC_DONE, 0, 3) - forked_ms, 24020, 1e-4);
    }
}

static void a_replica_cannot_stand_until_it_has_synced(void **state) /* R38 */
{
    struct rig *rig = *state;
    give_dataset(rig, 2);
    rig_start(rig, 1);
    rig_inject(rig, CRASH_LOSING_DATA, HOST(3), 100);
    rig_await(rig, NOTICE_FULL_SYNC_STARTED, 3, 0);
    rig_inject(rig, CRASH, HOST(0), FOR_GOOD);
    assert_int_equal(rig_await(rig, NOTICE_DID_NOT_STAND, 3, 0).reason, REASON_NEVER_SYNCED);
}

static void a_slow_fork_gets_the_primary_failed_over(void **state) /* R71 */
{
    struct rig *rig = *state;
    rig->settings.replicas = 2;
    give_dataset(rig, 20);
    rig->settings.server.fork_ns_per_gb = 400 * NS_PER_MS;
    rig_start(rig, 1);
    rig_inject(rig, CRASH_LOSING_DATA, HOST(3), 100);
    rig_await(rig, NOTICE_PROMOTED, 6, 0);
    /* The new primary must fork in its turn. */
    rig_await(rig, NOTICE_FAIL_DECLARED, ANYONE, 6);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        rig_test(pings_advance_both_offsets),
        rig_test(a_silent_link_is_closed_after_the_timeout),
        rig_test(the_backlog_decides_between_partial_and_full_sync),
        rig_test(one_unreplicated_write_costs_a_full_sync),
        rig_test(a_replica_cannot_stand_until_it_has_synced),
        rig_test(a_slow_fork_gets_the_primary_failed_over),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
