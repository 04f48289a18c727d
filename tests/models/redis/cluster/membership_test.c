/* Restarts, MEET and FORGET. */
#include "tests/support/rig.h"

enum { T = RIG_TIMEOUT_MS, TICK = RIG_TICK_MS };

/* R16, R35, R63 */
static void a_quick_restart_keeps_the_slots_and_serves_after_two_seconds(void **state)
{
    struct rig *rig = *state;
    for_each_seed (rig) {
        uint32_t epoch = cluster_node(rig->cluster, 0).config_epoch;
        rig_inject(rig, CRASH, HOST(0), 500);
        assert_between(rig_await_ms(rig, NOTICE_STATE_OK, 0, ANYONE), 2500, 2500 + 2 * TICK);
        rig_converge(rig);
        assert_int_equal(rig_count(rig, NOTICE_PFAIL, ANYONE, ANYONE), 0);
        assert_int_equal(cluster_node(rig->cluster, 0).shard, 0);
        assert_int_equal(cluster_node(rig->cluster, 0).config_epoch, epoch);
    }
}

/* R56, R64 */
static void a_primary_that_restarts_empty_is_copied_by_its_replica(void **state)
{
    struct rig *rig = *state;
    for_each_seed (rig) {
        rig_inject(rig, CRASH_LOSING_DATA, HOST(0), 500);
        assert_between(rig_await_ms(rig, NOTICE_FULL_SYNC_DONE, 3, 0), 4500, 7700);
        rig_converge(rig);
        assert_int_equal(cluster_node(rig->cluster, 0).shard, 0);
    }
}

/* R55, R65 */
static void a_replica_resyncs_in_part_with_its_data_and_in_full_without(void **state)
{
    struct rig *rig = *state;
    for_each_seed (rig) {
        rig_inject(rig, CRASH, HOST(3), 500);
        rig_inject(rig, CRASH_LOSING_DATA, HOST(4), 500);
        rig_converge(rig);
        assert_between(rig_await_ms(rig, NOTICE_PARTIAL_SYNC, 3, 0), 500, 500 + 2 * TICK);
        assert_int_equal(rig_count(rig, NOTICE_FULL_SYNC_DONE, 3, ANYONE), 0);
        assert_int_equal(rig_count(rig, NOTICE_FULL_SYNC_DONE, 4, 1), 1);
    }
}

/* R35, R53, R63: it learns of the winner before it would start to serve. */
static void a_late_restart_comes_back_as_a_replica(void **state)
{
    struct rig *rig = *state;
    for_each_seed (rig) {
        rig_inject(rig, CRASH, HOST(0), 5 * T);
        double demoted_ms = rig_await_ms(rig, NOTICE_DEMOTED, 0, 3);
        assert_between(demoted_ms, 5 * T, 5 * T + 2 * TICK);
        assert_true(rig_await_ms(rig, NOTICE_STATE_OK, 0, ANYONE) >= demoted_ms);
        rig_converge(rig);
    }
}

/* R63 */
static void a_primary_that_is_soon_back_with_a_new_id_is_never_failed_over(void **state)
{
    struct rig *rig = *state;
    for_each_seed (rig) {
        rig_inject(rig, CRASH_LOSING_ID, HOST(0), 500);
        rig_run(rig, 20 * T);
        assert_int_not_equal(cluster_node_on(rig->cluster, 0), 0);
        assert_int_equal(rig_count(rig, NOTICE_ADDRESS_LOST, ANYONE, 0), 5);
        assert_int_equal(rig_count(rig, NOTICE_PFAIL, ANYONE, ANYONE), 0);
        assert_int_equal(cluster_owner(rig->cluster, 3, 0), 0);
        assert_false(cluster_peer(rig->cluster, 1, cluster_node_on(rig->cluster, 0)).known);
    }
}

/* R62, R63 */
static void a_node_with_a_new_id_rejoins_by_meet_and_replicate(void **state)
{
    struct rig *rig = *state;
    for_each_seed (rig) {
        rig_inject(rig, CRASH_LOSING_ID, HOST(0), 5 * T);
        rig_run(rig, 6 * T);
        int newcomer = cluster_node_on(rig->cluster, 0);
        assert_false(cluster_replicate(rig->cluster, newcomer, 3));
        assert_true(cluster_meet(rig->cluster, newcomer, 1));
        rig_run(rig, 5 * T);
        assert_true(cluster_replicate(rig->cluster, newcomer, 3));
        rig_converge(rig);
        assert_int_equal(rig_count(rig, NOTICE_FULL_SYNC_DONE, newcomer, 3), 1);
    }
}

/* R62 */
static void meet_joins_two_nodes_and_gossip_tells_the_rest(void **state)
{
    struct rig *rig = *state;
    rig->strangers = 1;
    for_each_seed (rig) {
        assert_false(cluster_peer(rig->cluster, 0, 6).known);
        assert_false(cluster_node(rig->cluster, 6).ok);
        assert_true(cluster_meet(rig->cluster, 0, 6));
        assert_between(rig_await_ms(rig, NOTICE_MET, 0, 6), 0, TICK + 1);
        assert_between(rig_await_ms(rig, NOTICE_MET, 6, 0), 0, 2 * TICK + 1);
        rig_converge(rig);
        assert_int_equal(rig_count(rig, NOTICE_MET, ANYONE, 6), 6);
    }
}

/* R62 */
static void an_unanswered_handshake_is_dropped(void **state)
{
    struct rig *rig = *state;
    rig->strangers = 1;
    for_each_seed (rig) {
        rig_inject(rig, CRASH, HOST(6), T + 3 * TICK);
        assert_true(cluster_meet(rig->cluster, 0, 6));
        rig_run(rig, 10 * T);
        assert_int_equal(rig_count(rig, NOTICE_MET, ANYONE, ANYONE), 0);
    }
}

/* R62 */
static void a_forgotten_node_returns_by_gossip_after_a_minute(void **state)
{
    struct rig *rig = *state;
    for_each_seed (rig) {
        assert_false(cluster_forget(rig->cluster, 3, 3));
        assert_false(cluster_forget(rig->cluster, 3, 0));
        assert_true(cluster_forget(rig->cluster, 1, 3));
        assert_between(rig_await_ms(rig, NOTICE_MET, 1, 3), 59000, 63000);
        rig_converge(rig);
    }
}

/* R35, R63, R71 */
static void a_restarted_primary_starts_its_timers_once_it_has_loaded_its_data(void **state)
{
    struct rig *rig = *state;
    rig->settings.replicas = 0;
    rig->settings.server.load_ns_per_gb = 5 * NS_PER_S;
    for_each_seed (rig) {
        rig_inject(rig, CRASH, HOST(0), 100);
        assert_between(rig_await_ms(rig, NOTICE_STATE_OK, 0, ANYONE), 7100, 7100 + 2 * RIG_TICK_MS);
        assert_int_equal(rig_count(rig, NOTICE_PFAIL, 0, ANYONE), 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        rig_test(a_quick_restart_keeps_the_slots_and_serves_after_two_seconds),
        rig_test(a_primary_that_restarts_empty_is_copied_by_its_replica),
        rig_test(a_replica_resyncs_in_part_with_its_data_and_in_full_without),
        rig_test(a_late_restart_comes_back_as_a_replica),
        rig_test(a_primary_that_is_soon_back_with_a_new_id_is_never_failed_over),
        rig_test(a_node_with_a_new_id_rejoins_by_meet_and_replicate),
        rig_test(meet_joins_two_nodes_and_gossip_tells_the_rest),
        rig_test(an_unanswered_handshake_is_dropped),
        rig_test(a_forgotten_node_returns_by_gossip_after_a_minute),
        rig_test(a_restarted_primary_starts_its_timers_once_it_has_loaded_its_data),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
