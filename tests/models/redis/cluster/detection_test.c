/* Pings, PFAIL, FAIL and each node's cluster state. */
#include "tests/support/rig.h"

enum { T = RIG_TIMEOUT_MS, TICK = RIG_TICK_MS };

static void a_healthy_cluster_only_pings(void **state)
{
    struct rig *rig = *state;
    for_each_seed (rig) {
        rig_run(rig, 60000);
        assert_int_equal(rig->notices->len, 0);
        assert_true(cluster_is_quiescent(rig->cluster));
    }
}

/* R9, R21, R73: with no ping overdue, a node pings once in ten ticks, and is answered. */
static void a_long_timeout_leaves_only_the_random_ping(void **state)
{
    struct rig *rig = *state;
    rig->settings.node_timeout_ns = 120 * NS_PER_S;
    rig_start(rig, 1);
    struct bus_counters before = cluster_bus_counters(rig->cluster);
    rig_run(rig, 1006000);
    struct bus_counters after = cluster_bus_counters(rig->cluster);
    double messages = after.messages - before.messages;
    assert_near(messages, 2 * 6 * 1000, 0.003);
    assert_between((after.bytes - before.bytes) / messages, 2256 + 2.8 * 104, 2256 + 3 * 104);
}

/* R11, R18, R19, R20. */
static void every_kind_of_silence_is_suspected_after_one_to_one_and_a_half_timeouts(void **state)
{
    struct rig *rig = *state;
    const enum mishap silences[] = {CRASH, FREEZE, BLACKHOLE, CUT_OFF};
    for (size_t i = 0; i < G_N_ELEMENTS(silences); i++)
        for_each_seed (rig) {
            rig_inject(rig, silences[i], HOST(0), FOR_GOOD);
            assert_between(rig_await_ms(rig, NOTICE_PFAIL, ANYONE, 0), T - 1, 1.5 * T + 2 * TICK);
            assert_between(rig_await_ms(rig, NOTICE_PFAIL, 1, 0), T - 1, 1.5 * T + 2 * TICK);
        }
}

/* R68, R69, R74 */
static void a_freeze_shorter_than_the_timeout_goes_unnoticed(void **state)
{
    struct rig *rig = *state;
    for_each_seed (rig) {
        rig_inject(rig, FREEZE, HOST(0), T - 50);
        rig_converge(rig);
        assert_int_equal(rig_count(rig, NOTICE_PFAIL, ANYONE, ANYONE), 0);
    }
}

/* R13, R20 */
static void a_pong_clears_pfail(void **state)
{
    struct rig *rig = *state;
    rig->settings.shards = 2; /* One survivor is no quorum, so PFAIL never becomes FAIL. */
    for_each_seed (rig) {
        rig_inject(rig, FREEZE, HOST(0), 3 * T);
        assert_between(rig_await_ms(rig, NOTICE_PFAIL_CLEARED, 1, 0), 3 * T, 3 * T + 2 * TICK);
        assert_false(cluster_peer(rig->cluster, 1, 0).pfail);
    }
}

/* R69, R70: on a slow network some ping is often unanswered when the freeze starts. */
static void a_waking_node_briefly_suspects_peers_that_it_had_pinged(void **state)
{
    struct rig *rig = *state;
    rig->network.rtt.scale_ns = 80 * NS_PER_MS;
    int suspicions = 0;
    for_each_seed (rig) {
        rig_inject(rig, FREEZE, HOST(3), 2 * T);
        rig_converge(rig);
        if (rig_count(rig, NOTICE_PFAIL, 3, ANYONE) == 0)
            continue;
        suspicions++;
        assert_between(rig_await_ms(rig, NOTICE_PFAIL, 3, ANYONE), 2 * T, 2 * T + 1);
        assert_between(rig_await_ms(rig, NOTICE_PFAIL_CLEARED, 3, ANYONE), 2 * T, 2 * T + 400);
        assert_int_equal(rig_count(rig, NOTICE_PROMOTED, ANYONE, ANYONE), 0);
    }
    assert_in_range(suspicions, 5, RIG_SEEDS - 5);
}

static int suspecting_voters(const struct rig *rig, int suspect)
{
    int voters = 0;
    for (int voter = 0; voter < rig->settings.shards; voter++)
        voters += rig_count(rig, NOTICE_PFAIL, voter, suspect);
    return voters;
}

/* R26, R27, R29 */
static void fail_needs_a_majority_of_voters_and_then_reaches_everyone(void **state)
{
    struct rig *rig = *state;
    rig->settings.shards = 7;
    for_each_seed (rig) {
        rig_inject(rig, CRASH, HOST(0), FOR_GOOD);
        struct notice declared = rig_await(rig, NOTICE_FAIL_DECLARED, ANYONE, 0);
        assert_in_range(declared.value, 4, suspecting_voters(rig, 0));
        assert_int_equal(rig_count(rig, NOTICE_PFAIL, declared.node, 0), 1);
        rig_run(rig, 50);
        for (int node = 1; node < rig->hosts; node++) {
            assert_true(cluster_peer(rig->cluster, node, 0).fail);
            assert_false(cluster_peer(rig->cluster, node, 0).pfail);
        }
    }
}

/* R26, R32, R48: six replicas agree, but only voters count. */
static void without_a_majority_of_voters_nothing_is_declared(void **state)
{
    struct rig *rig = *state;
    rig->settings.replicas = 2;
    for_each_seed (rig) {
        rig_inject(rig, CRASH, HOST(0) | HOST(1), FOR_GOOD);
        rig_run(rig, 20 * T);
        assert_int_equal(rig_count(rig, NOTICE_PFAIL, ANYONE, 0), 7);
        assert_int_equal(rig_count(rig, NOTICE_FAIL_DECLARED, ANYONE, ANYONE), 0);
        assert_int_equal(rig_count(rig, NOTICE_ELECTION_STARTED, ANYONE, ANYONE), 0);
        assert_int_equal(rig_count_reason(rig, NOTICE_STATE_FAIL, REASON_MINORITY), 7);
    }
}

/* R14, R19: its pings still arrive, but no answer can, until its stalled connections fall silent.
 */
static void a_one_way_cut_ends_in_a_failover(void **state)
{
    struct rig *rig = *state;
    for (enum mishap cut = CUT_INBOUND; cut <= CUT_OUTBOUND; cut++)
        for_each_seed (rig) {
            rig_inject(rig, cut, HOST(0), FOR_GOOD);
            assert_between(rig_await_ms(rig, NOTICE_PROMOTED, 3, 0), T + 500, 3 * T + 1500);
        }
}

/* R30 */
static void fail_clears_at_once_for_a_replica(void **state)
{
    struct rig *rig = *state;
    for_each_seed (rig) {
        rig_inject(rig, FREEZE, HOST(3), 5 * T / 2);
        assert_between(rig_await_ms(rig, NOTICE_FAIL_CLEARED, 1, 3), 2.5 * T, 2.5 * T + 2 * TICK);
        assert_int_equal(rig_count(rig, NOTICE_STATE_FAIL, 1, ANYONE), 0);
    }
}

/* R30 */
static void fail_sticks_to_a_voter_for_two_timeouts(void **state)
{
    struct rig *rig = *state;
    rig->settings.replicas = 0;
    for_each_seed (rig) {
        rig_inject(rig, FREEZE, HOST(0), 5 * T / 2);
        double failed_ms = rig_await_ms(rig, NOTICE_FAIL_DECLARED, ANYONE, 0);
        assert_between(rig_await_ms(rig, NOTICE_FAIL_CLEARED, 1, 0) - failed_ms, 2 * T,
                       2.5 * T + 2 * TICK);
        rig_converge(rig);
    }
}

/* R33 */
static void full_coverage_stops_every_shard_from_fail_until_the_promotion(void **state)
{
    struct rig *rig = *state;
    for_each_seed (rig) {
        rig_inject(rig, CRASH, HOST(0), FOR_GOOD);
        double failed_ms = rig_await_ms(rig, NOTICE_FAIL_DECLARED, ANYONE, 0);
        double promoted_ms = rig_await_ms(rig, NOTICE_PROMOTED, 3, 0);
        struct notice stopped = rig_await(rig, NOTICE_STATE_FAIL, 1, ANYONE);
        assert_int_equal(stopped.reason, REASON_SLOTS_UNCOVERED);
        assert_between(rig_ms(rig, stopped) - failed_ms, 0, 50);
        assert_between(rig_await_ms(rig, NOTICE_STATE_OK, 1, ANYONE) - promoted_ms, 0, 50);
    }
}

/* R33 */
static void without_full_coverage_the_other_shards_carry_on(void **state)
{
    struct rig *rig = *state;
    rig->settings.require_full_coverage = false;
    for_each_seed (rig) {
        rig_inject(rig, CRASH, HOST(0), FOR_GOOD);
        rig_converge(rig);
        assert_int_equal(rig_count(rig, NOTICE_STATE_FAIL, ANYONE, ANYONE), 0);
    }
}

/* R32, R34 */
static void an_isolated_primary_stops_serving_and_waits_before_it_rejoins(void **state)
{
    struct rig *rig = *state;
    rig->settings.replicas = 0;
    rig->settings.require_full_coverage = false;
    for_each_seed (rig) {
        rig_inject(rig, CUT_OFF, HOST(0), 3 * T);
        struct notice stopped = rig_await(rig, NOTICE_STATE_FAIL, 0, ANYONE);
        assert_int_equal(stopped.reason, REASON_MINORITY);
        assert_int_equal(rig_count(rig, NOTICE_PFAIL, 0, ANYONE), 2);
        assert_between(rig_ms(rig, stopped), T, 1.5 * T + 2 * TICK);
        double heard_ms = rig_await_ms(rig, NOTICE_PFAIL_CLEARED, 0, ANYONE);
        assert_between(rig_await_ms(rig, NOTICE_STATE_OK, 0, ANYONE) - heard_ms, T - TICK,
                       T + TICK);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        rig_test(a_healthy_cluster_only_pings),
        rig_test(a_long_timeout_leaves_only_the_random_ping),
        rig_test(every_kind_of_silence_is_suspected_after_one_to_one_and_a_half_timeouts),
        rig_test(a_freeze_shorter_than_the_timeout_goes_unnoticed),
        rig_test(a_pong_clears_pfail),
        rig_test(a_waking_node_briefly_suspects_peers_that_it_had_pinged),
        rig_test(fail_needs_a_majority_of_voters_and_then_reaches_everyone),
        rig_test(without_a_majority_of_voters_nothing_is_declared),
        rig_test(a_one_way_cut_ends_in_a_failover),
        rig_test(fail_clears_at_once_for_a_replica),
        rig_test(fail_sticks_to_a_voter_for_two_timeouts),
        rig_test(full_coverage_stops_every_shard_from_fail_until_the_promotion),
        rig_test(without_full_coverage_the_other_shards_carry_on),
        rig_test(an_isolated_primary_stops_serving_and_waits_before_it_rejoins),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
