/* Who stands, when, who votes, and what becomes of the old primary. */
#include "tests/support/rig.h"

enum { T = RIG_TIMEOUT_MS, TICK = RIG_TICK_MS };

/* R5, R37, R41, R43, R47, R49, R50 */
static void a_replica_waits_asks_and_wins_in_a_new_epoch(void **state)
{
    struct rig *rig = *state;
    for_each_seed (rig) {
        uint32_t epoch = cluster_node(rig->cluster, 3).current_epoch + 1;
        rig_inject(rig, CRASH, HOST(0), FOR_GOOD);
        double failed_ms = rig_await_ms(rig, NOTICE_FAIL_DECLARED, ANYONE, 0);
        struct notice plan = rig_await(rig, NOTICE_ELECTION_SCHEDULED, 3, 0);
        assert_between(rig_ms(rig, plan) - failed_ms, 0, TICK + 50);
        assert_int_equal(plan.rank, 0);
        assert_in_range(plan.value, 500, 999);

        double asked_ms = rig_await_ms(rig, NOTICE_ELECTION_STARTED, 3, 0);
        assert_between(asked_ms - rig_ms(rig, plan), plan.value - 1, plan.value + TICK);
        struct notice win = rig_await(rig, NOTICE_PROMOTED, 3, 0);
        assert_between(rig_ms(rig, win) - asked_ms, 0.19, 90);
        assert_int_equal(win.epoch, epoch);
        assert_int_equal(win.value, 2);

        rig_run(rig, 50);
        for (int node = 1; node < rig->hosts; node++) {
            assert_int_equal(cluster_owner(rig->cluster, node, 0), 3);
            assert_int_equal(cluster_peer(rig->cluster, node, 3).config_epoch, epoch);
            assert_int_equal(cluster_node(rig->cluster, node).current_epoch, epoch);
        }
    }
}

static void assert_never_stands(struct rig *rig, enum notice_reason reason)
{
    assert_int_equal(rig_await(rig, NOTICE_DID_NOT_STAND, 3, 0).reason, reason);
    rig_run(rig, 20 * T);
    assert_int_equal(rig_count(rig, NOTICE_ELECTION_STARTED, ANYONE, ANYONE), 0);
    assert_false(cluster_node(rig->cluster, 1).ok);
}

/* R37 */
static void no_failover_keeps_a_replica_from_standing(void **state)
{
    struct rig *rig = *state;
    rig->settings.replica_no_failover = true;
    rig_start(rig, 1);
    rig_inject(rig, CRASH, HOST(0), FOR_GOOD);
    assert_never_stands(rig, REASON_NO_FAILOVER_SETTING);
}

/* The replica loses its primary at once, but can learn of FAIL only later. */
static void lose_primary_while_cut_off(struct rig *rig, int64_t cut_ms)
{
    rig_inject(rig, CRASH, HOST(0), FOR_GOOD);
    rig_run(rig, 10);
    rig_inject(rig, CUT_OFF, HOST(3), cut_ms);
}

/* R38, R39: the limit is T + 10 s + 10 T, here 32 s. */
static void a_replica_stands_only_while_its_data_is_fresh(void **state)
{
    struct rig *rig = *state;
    for_each_seed (rig) {
        lose_primary_while_cut_off(rig, 15000);
        assert_between(rig_await_ms(rig, NOTICE_ELECTION_STARTED, 3, 0), 15000, 32000);
    }
    for_each_seed (rig) {
        lose_primary_while_cut_off(rig, 34000);
        assert_never_stands(rig, REASON_DATA_TOO_OLD);
    }
}

/* R38, R39 */
static void a_restarted_replica_stands_only_with_validity_factor_0(void **state)
{
    struct rig *rig = *state;
    rig_start(rig, 1);
    rig_inject(rig, CRASH, HOST(0), FOR_GOOD);
    rig_inject(rig, CRASH, HOST(3), 500);
    assert_never_stands(rig, REASON_NEVER_SYNCED);

    rig->settings.replica_validity_factor = 0;
    rig_start(rig, 1);
    rig_inject(rig, CRASH, HOST(0), FOR_GOOD);
    rig_inject(rig, CRASH, HOST(3), 500);
    rig_converge(rig);
    assert_int_equal(cluster_node(rig->cluster, 3).shard, 0);
}

/* R40, R41, R53, R55, R65: node 3 misses a replication ping, so node 6 is ahead. */
static void the_replica_with_more_data_goes_first(void **state)
{
    struct rig *rig = *state;
    rig->settings.replicas = 2;
    rig->settings.server.ping_period_ns = NS_PER_S;
    rig->settings.node_timeout_ns = 8 * NS_PER_S;
    for_each_seed (rig) {
        rig_inject(rig, CUT_OFF, HOST(3), 1200);
        rig_run(rig, 1100);
        rig_inject(rig, BLACKHOLE, HOST(0), FOR_GOOD);
        struct notice behind = rig_await(rig, NOTICE_ELECTION_SCHEDULED, 3, 0);
        assert_int_equal(behind.rank, 1);
        assert_in_range(behind.value, 1500, 1999);
        assert_int_equal(rig_await(rig, NOTICE_ELECTION_SCHEDULED, 6, 0).rank, 0);
        rig_run(rig, 5000);
        assert_int_equal(rig_count(rig, NOTICE_ELECTION_STARTED, 3, ANYONE), 0);
        assert_int_equal(rig_count(rig, NOTICE_FOLLOWED, 3, 6), 1);
        assert_int_equal(rig_count(rig, NOTICE_PARTIAL_SYNC, 3, 6), 1);
    }
}

/* R40, R46: on a slow network both often ask before either has won. */
static void equal_replicas_share_a_rank_and_only_one_wins(void **state)
{
    struct rig *rig = *state;
    rig->settings.replicas = 2;
    rig->network.rtt.scale_ns = 150 * NS_PER_MS;
    int held = 0;
    for_each_seed (rig) {
        rig_inject(rig, CRASH, HOST(0), FOR_GOOD);
        rig_converge(rig);
        assert_int_equal(rig_await(rig, NOTICE_ELECTION_SCHEDULED, 3, 0).rank, 0);
        assert_int_equal(rig_await(rig, NOTICE_ELECTION_SCHEDULED, 6, 0).rank, 0);
        assert_int_equal(rig_count(rig, NOTICE_PROMOTED, ANYONE, ANYONE), 1);
        held += rig_count_reason(rig, NOTICE_VOTE_REFUSED, REASON_VOTE_HOLD) > 0;
    }
    assert_in_range(held, 3, RIG_SEEDS - 3);
}

/* R44, R46, R48 */
static void shards_that_pick_one_epoch_split_the_vote_and_retry(void **state)
{
    struct rig *rig = *state;
    rig->settings.shards = 5;
    rig->network.rtt = (struct distribution){DISTRIBUTION_UNIFORM, .shape = 600 * NS_PER_MS};
    rig->settings.replica_validity_factor = 0; /* Repeated splits would outlast the data. */
    int splits = 0;
    for_each_seed (rig) {
        rig_inject(rig, CRASH, HOST(0) | HOST(1), FOR_GOOD);
        rig_settle(rig);
        if (rig_await(rig, NOTICE_ELECTION_STARTED, 5, 0).epoch !=
            rig_await(rig, NOTICE_ELECTION_STARTED, 6, 1).epoch)
            continue;
        splits++;
        assert_true(rig_count_reason(rig, NOTICE_VOTE_REFUSED, REASON_ALREADY_VOTED) >= 3);
        struct notice lost = rig_await(rig, NOTICE_ELECTION_EXPIRED, ANYONE, ANYONE);
        assert_in_range(lost.value, 0, 2);
        double asked_ms = rig_await_ms(rig, NOTICE_ELECTION_STARTED, lost.node, ANYONE);
        assert_true(rig_await_ms(rig, NOTICE_PROMOTED, lost.node, ANYONE) > asked_ms + 4 * T);
    }
    assert_in_range(splits, 3, RIG_SEEDS - 3);
}

/* R44: one of the two voters that it needs is down when it asks. */
static void a_lost_election_expires_after_two_timeouts_and_is_retried_after_four(void **state)
{
    struct rig *rig = *state;
    for_each_seed (rig) {
        rig_inject(rig, CRASH, HOST(0), FOR_GOOD);
        rig_await(rig, NOTICE_ELECTION_SCHEDULED, 3, 0);
        rig_run(rig, 100);
        rig_inject(rig, CRASH, HOST(1), 1200);
        uint32_t epoch = rig_await(rig, NOTICE_ELECTION_STARTED, 3, 0).epoch;
        rig_mark(rig);
        struct notice lost = rig_await(rig, NOTICE_ELECTION_EXPIRED, 3, 0);
        assert_int_equal(lost.value, 1);
        assert_between(rig_ms(rig, lost), 2 * T - TICK, 2 * T + TICK);
        assert_between(rig_await_ms(rig, NOTICE_ELECTION_SCHEDULED, 3, 0), 4 * T - TICK,
                       4 * T + TICK);
        assert_int_equal(rig_await(rig, NOTICE_PROMOTED, 3, 0).epoch, epoch + 1);
    }
}

/* R30, R53 */
static void a_primary_that_returns_just_after_fail_is_still_replaced(void **state)
{
    struct rig *rig = *state;
    for_each_seed (rig) {
        rig_inject(rig, FREEZE, HOST(0), FOR_GOOD);
        double failed_ms = rig_await_ms(rig, NOTICE_FAIL_DECLARED, ANYONE, 0);
        rig_start(rig, rig->seed);
        rig_inject(rig, FREEZE, HOST(0), (int64_t)failed_ms + 100);
        double promoted_ms = rig_await_ms(rig, NOTICE_PROMOTED, 3, 0);
        assert_true(promoted_ms > failed_ms + 100);
        assert_between(rig_await_ms(rig, NOTICE_DEMOTED, 0, 3) - promoted_ms, 0, 50);
        rig_converge(rig);
    }
}

/* R51, R53: the winner is out of reach, so only an UPDATE can tell the old primary. */
static void a_stale_primary_is_corrected_by_a_third_node(void **state)
{
    struct rig *rig = *state;
    for_each_seed (rig) {
        rig_inject(rig, CRASH, HOST(0), 4 * T);
        rig_run(rig, 4 * T - 100);
        rig_inject(rig, FREEZE, HOST(3), 1000);
        assert_between(rig_await_ms(rig, NOTICE_DEMOTED, 0, 3), 4 * T, 4 * T + 3 * TICK);
        rig_converge(rig);
    }
}

/* R54, R55, R56, R65: its own replication pings take it past the point of promotion. */
static void a_primary_that_was_cut_off_needs_a_full_sync(void **state)
{
    struct rig *rig = *state;
    rig->settings.server.ping_period_ns = NS_PER_S;
    rig->settings.server.transfer_ns_per_gb = 3 * NS_PER_S;
    for_each_seed (rig) {
        rig_inject(rig, CUT_OFF, HOST(0), 4 * T);
        rig_await(rig, NOTICE_PROMOTED, 3, 0);
        assert_int_equal(cluster_node(rig->cluster, 0).shard, 0);
        double demoted_ms = rig_await_ms(rig, NOTICE_DEMOTED, 0, 3);
        assert_between(demoted_ms, 4 * T, 5 * T);
        assert_between(rig_await_ms(rig, NOTICE_FULL_SYNC_DONE, 0, 3) - demoted_ms, 7000, 10200);
        assert_int_equal(rig_count(rig, NOTICE_PARTIAL_SYNC, 0, ANYONE), 0);
    }
}

/* R52, R59: both takeovers pick the same epoch. */
static void an_epoch_collision_is_settled_by_one_of_the_two(void **state)
{
    struct rig *rig = *state;
    for_each_seed (rig) {
        assert_true(cluster_failover(rig->cluster, 3, FAILOVER_TAKEOVER));
        assert_true(cluster_failover(rig->cluster, 4, FAILOVER_TAKEOVER));
        uint32_t epoch = cluster_node(rig->cluster, 3).config_epoch;
        assert_int_equal(cluster_node(rig->cluster, 4).config_epoch, epoch);
        rig_converge(rig);
        assert_int_equal(rig_count(rig, NOTICE_EPOCH_BUMPED, ANYONE, ANYONE), 1);
        struct notice bump = rig_await(rig, NOTICE_EPOCH_BUMPED, ANYONE, ANYONE);
        assert_int_equal(cluster_node(rig->cluster, bump.node).config_epoch, epoch + 1);
        assert_int_equal(cluster_node(rig->cluster, bump.peer).config_epoch, epoch);
    }
}

/* R37, R40: the other replica is first in rank, even where it would lose the tie (V5). */
static void a_replica_flagged_nofailover_is_passed_over(void **state)
{
    struct rig *rig = *state;
    rig->settings.version = VALKEY_8_0;
    rig->settings.replicas = 2;
    rig->no_failover[3] = true;
    for_each_seed (rig) {
        rig_run(rig, 11000);
        rig_inject(rig, CRASH, HOST(0), FOR_GOOD);
        assert_int_equal(rig_await(rig, NOTICE_PROMOTED, ANYONE, 0).node, 6);
        assert_int_equal(rig_await(rig, NOTICE_ELECTION_SCHEDULED, 6, 0).rank, 0);
        assert_int_equal(rig_count(rig, NOTICE_ELECTION_SCHEDULED, 3, 0), 0);
        rig_await(rig, NOTICE_FOLLOWED, 3, 6);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        rig_test(a_replica_waits_asks_and_wins_in_a_new_epoch),
        rig_test(no_failover_keeps_a_replica_from_standing),
        rig_test(a_replica_stands_only_while_its_data_is_fresh),
        rig_test(a_restarted_replica_stands_only_with_validity_factor_0),
        rig_test(the_replica_with_more_data_goes_first),
        rig_test(equal_replicas_share_a_rank_and_only_one_wins),
        rig_test(shards_that_pick_one_epoch_split_the_vote_and_retry),
        rig_test(a_lost_election_expires_after_two_timeouts_and_is_retried_after_four),
        rig_test(a_primary_that_returns_just_after_fail_is_still_replaced),
        rig_test(a_stale_primary_is_corrected_by_a_third_node),
        rig_test(a_primary_that_was_cut_off_needs_a_full_sync),
        rig_test(an_epoch_collision_is_settled_by_one_of_the_two),
        rig_test(a_replica_flagged_nofailover_is_passed_over),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
