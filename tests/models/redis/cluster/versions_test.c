/* Each test plays one timeline on every version, and sees it change where the rules say. */
#include "tests/support/rig.h"

enum { T = RIG_TIMEOUT_MS, TICK = RIG_TICK_MS };

/* R21, R73, V1: two nodes have nobody to gossip about. */
static void pings_grow_by_the_shard_id(void **state)
{
    struct rig *rig = *state;
    rig->settings.shards = 2;
    rig->settings.replicas = 0;
    for_each_version (rig) {
        rig_start(rig, 1);
        struct bus_counters sent = cluster_bus_counters(rig->cluster);
        assert_true(sent.messages > 0);
        assert_int_equal(sent.bytes, sent.messages * (rig_since(rig, REDIS_7_2) ? 2304 : 2256));
    }
}

/* V1 */
static void forget_spreads(void **state)
{
    struct rig *rig = *state;
    for_each_version (rig) {
        rig_start(rig, 1);
        rig_inject(rig, CRASH, HOST(3), FOR_GOOD);
        assert_true(cluster_forget(rig->cluster, 1, 3));
        rig_run(rig, 5 * T);
        assert_int_equal(rig_count(rig, NOTICE_FORGOT, ANYONE, 3),
                         rig_since(rig, REDIS_7_2) ? 5 : 1);
    }
}

/* R28, V2 */
static void a_sole_voter_fails_its_replica(void **state)
{
    struct rig *rig = *state;
    rig->settings.shards = 1;
    for_each_version (rig) {
        rig_start(rig, 1);
        rig_inject(rig, CRASH, HOST(1), FOR_GOOD);
        rig_run(rig, 5 * T);
        assert_int_equal(cluster_peer(rig->cluster, 0, 1).fail, rig_since(rig, REDIS_7_2));
    }
}

/* R28, V7 */
static void the_last_voter_declares_fail_without_waiting_for_gossip(void **state)
{
    struct rig *rig = *state;
    for_each_version (rig) {
        int at_once = 0;
        for_each_seed (rig) {
            rig_inject(rig, FREEZE, HOST(0), FOR_GOOD);
            struct notice declared = rig_await(rig, NOTICE_FAIL_DECLARED, ANYONE, 0);
            at_once += rig_await(rig, NOTICE_PFAIL, declared.node, 0).at_ns == declared.at_ns;
        }
        assert_int_equal(at_once > 0, rig_since(rig, VALKEY_8_1));
    }
}

/* R63, V7 */
static void a_primary_back_with_a_new_id_is_failed_over(void **state)
{
    struct rig *rig = *state;
    for_each_version (rig) {
        rig_start(rig, 1);
        rig_inject(rig, CRASH_LOSING_ID, HOST(0), 500);
        rig_run(rig, 10 * T);
        assert_int_equal(cluster_owner(rig->cluster, 1, 0), rig_since(rig, VALKEY_8_1) ? 3 : 0);
    }
}

/* R40, V5 */
static void ids_break_a_tie_in_rank(void **state)
{
    struct rig *rig = *state;
    rig->settings.replicas = 2;
    for_each_version (rig) {
        int ranks = 0;
        for_each_seed (rig) {
            rig_inject(rig, CRASH, HOST(0), FOR_GOOD);
            rig_converge(rig);
            for (int replica = 3; replica <= 6; replica += 3)
                if (rig_count(rig, NOTICE_ELECTION_SCHEDULED, replica, 0))
                    ranks += rig_await(rig, NOTICE_ELECTION_SCHEDULED, replica, 0).rank;
        }
        assert_int_equal(ranks, rig_since(rig, VALKEY_8_0) ? RIG_SEEDS : 0);
    }
}

/* R41, V8, V11: shard 0 stays failed, so shard 1 is second in line. */
static void failed_shards_take_turns(void **state)
{
    struct rig *rig = *state;
    rig->settings.shards = 5;
    rig->settings.node_timeout_ns = 15 * NS_PER_S;
    for_each_version (rig)
        for_each_seed (rig) {
            rig_inject(rig, CRASH, HOST(0) | HOST(5), FOR_GOOD);
            rig_run(rig, 15000);
            rig_inject(rig, CRASH, HOST(1), FOR_GOOD);
            int64_t turn_ms = rig_since(rig, VALKEY_8_1) ? 500 : 0;
            assert_in_range(rig_await(rig, NOTICE_ELECTION_SCHEDULED, 6, 1).value, turn_ms + 500,
                            turn_ms + 999);
        }
}

/* R45, V10: on the third swap, a Redis 7.0.15 replica really does win on its old votes, asks for no
 * new epoch, and is demoted again. Valkey 8.0 asks anew, but its voters still hold (R46). */
static void manual_failovers_can_follow_one_another(void **state)
{
    struct rig *rig = *state;
    rig->settings.node_timeout_ns = 15 * NS_PER_S;
    for_each_version (rig) {
        rig_start(rig, 1);
        for (int swap = 0; swap < 3; swap++) {
            assert_true(cluster_failover(rig->cluster, swap % 2 ? 0 : 3, FAILOVER_DEFAULT));
            rig_run(rig, 500);
            rig_settle(rig);
        }
        assert_int_equal(rig_count(rig, NOTICE_PROMOTED, 3, 0),
                         rig->settings.version == VALKEY_8_0 ? 1 : 2);
        assert_int_equal(rig_count(rig, NOTICE_ELECTION_STARTED, 3, 0),
                         rig_since(rig, VALKEY_8_0) ? 2 : 1);
        assert_int_equal(cluster_owner(rig->cluster, 1, 0), rig_since(rig, VALKEY_8_1) ? 3 : 0);
    }
}

/* R41, V11, V14 */
static void a_sole_replica_asks_at_once(void **state)
{
    struct rig *rig = *state;
    for_each_version (rig)
        for_each_seed (rig) {
            rig_run(rig, 11000); /* A replication ping takes the offset above 0. */
            rig_inject(rig, CRASH, HOST(0), FOR_GOOD);
            double failed_ms = rig_await_ms(rig, NOTICE_FAIL_DECLARED, ANYONE, 0);
            double waited_ms = rig_await_ms(rig, NOTICE_ELECTION_STARTED, 3, 0) - failed_ms;
            if (rig_since(rig, VALKEY_9_1))
                assert_between(waited_ms, 0, 1);
            else if (rig_since(rig, VALKEY_9_0))
                assert_between(waited_ms, T / 30.0 - 2, 2 * T / 30.0 + TICK + 1);
            else
                assert_between(waited_ms, 499, 1050 + 2 * TICK);
        }
}

/* R18, V12 */
static void throttled_reconnects_delay_the_suspicion_of_a_crash(void **state)
{
    struct rig *rig = *state;
    rig->settings.node_timeout_ns = 15 * NS_PER_S;
    for_each_version (rig) {
        double later_ms = 0;
        for_each_seed (rig) {
            rig_inject(rig, CRASH, HOST(0), FOR_GOOD);
            later_ms += rig_await_ms(rig, NOTICE_PFAIL, ANYONE, 0);
            rig_start(rig, rig->seed);
            rig_inject(rig, FREEZE, HOST(0), FOR_GOOD);
            later_ms -= rig_await_ms(rig, NOTICE_PFAIL, ANYONE, 0);
        }
        assert_int_equal(later_ms / RIG_SEEDS > 500, rig_since(rig, VALKEY_9_0));
    }
}

/* R35, V13 */
static void a_voter_that_has_just_started_abstains(void **state)
{
    struct rig *rig = *state;
    for_each_version (rig) {
        rig_start(rig, 1);
        rig_inject(rig, CRASH, HOST(1), 100);
        rig_run(rig, 500);
        assert_true(cluster_failover(rig->cluster, 3, FAILOVER_FORCE));
        rig_run(rig, 500);
        assert_int_equal(rig_count(rig, NOTICE_VOTE_GRANTED, 1, 3), !rig_since(rig, VALKEY_9_1));
    }
}

/* R6, R47, V1: the candidate, the voters and the winner each save before they send. */
static void an_election_waits_for_three_saves(void **state)
{
    struct rig *rig = *state;
    rig->settings.fsync_ns = 10 * NS_PER_MS;
    for_each_version (rig) {
        rig_start(rig, 1);
        rig_inject(rig, CRASH, HOST(0), FOR_GOOD);
        double save_ms = rig_since(rig, REDIS_7_2) ? 20 : 10;
        double asked_ms = rig_await_ms(rig, NOTICE_ELECTION_STARTED, 3, 0);
        assert_near(rig_await_ms(rig, NOTICE_VOTE_GRANTED, 1, 3) - asked_ms, save_ms, 1);
        assert_near(rig_await_ms(rig, NOTICE_PROMOTED, 3, 0) - asked_ms, 2 * save_ms, 1);
        assert_near(rig_await_ms(rig, NOTICE_OWNER_LEARNT, 1, 3) - asked_ms, 3 * save_ms, 1);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        rig_test(pings_grow_by_the_shard_id),
        rig_test(forget_spreads),
        rig_test(a_sole_voter_fails_its_replica),
        rig_test(the_last_voter_declares_fail_without_waiting_for_gossip),
        rig_test(a_primary_back_with_a_new_id_is_failed_over),
        rig_test(ids_break_a_tie_in_rank),
        rig_test(failed_shards_take_turns),
        rig_test(manual_failovers_can_follow_one_another),
        rig_test(a_sole_replica_asks_at_once),
        rig_test(throttled_reconnects_delay_the_suspicion_of_a_crash),
        rig_test(a_voter_that_has_just_started_abstains),
        rig_test(an_election_waits_for_three_saves),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
