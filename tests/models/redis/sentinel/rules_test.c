/* Each of Sentinel's rules, as docs/methods/sentinel-rules.md numbers them. */
#include "tests/support/check.h"
#include "tests/support/simulate.h"
#include "tests/support/watched_group.h"

enum { PRIMARY, REPLICA, OTHER_REPLICA, SENTINEL, SECOND_SENTINEL, THIRD_SENTINEL };
enum { SEEDS = 20 };

#define FAULT(name, rest) "  " name ": {target: node, at: 1s, for: 1s, kind: " rest "}\n"
static const char scenario[] =
    "model: redis-sentinel\nredis: {replicas: 2}\nrun: {duration: 1h}\n"
    "sentinel: {down-after-milliseconds: 2s, failover-timeout: 20s}\nfaults:\n" FAULT(
        "crash", "crash") FAULT("pause", "pause") FAULT("partition", "partition")
        FAULT("step", "clock-step, by: -200ms");

#define for_each_seed(seed) for (uint64_t(seed) = 0; (seed) < SEEDS; (seed)++)
#define count(kind, node, peer) watched_group_count(group, NOTICE_##kind, node, peer)
#define when_s(kind, node, peer) watched_group_when_s(group, NOTICE_##kind, node, peer)

static int successor(const struct watched_group *group)
{
    return group_newest_primary(group->fleet->self);
}

static void a_quiet_group_says_nothing(G_GNUC_UNUSED void **state)
{
    g_autoptr(watched_group) group = watched_group_new(scenario, NULL, 1);
    watched_group_run(group, 1000);
    assert_int_equal(group->notices->len, 0);
    assert_true(group_is_quiescent(group->fleet->self));
    /* Each of three sentinels pings five hosts and sends them a hello, which three servers pass on
     * to three sentinels. It asks three servers for INFO. Each period runs over by half a tick. */
    double per_s = 3 * (5 * 2 / 1.038 + (5 * 2 + 3 * 3) / 2.038 + 3 * 2 / 10.038);
    assert_near((double)group_bus_counters(group->fleet->self).messages / 1000, per_s, 0.01);
}

static void a_crash_is_followed_by_each_step_in_turn(G_GNUC_UNUSED void **state)
{
    for_each_seed (seed) {
        g_autoptr(watched_group) group = watched_group_new(scenario, NULL, seed);
        watched_group_inject(group, "crash", HOSTS(PRIMARY), 20);
        watched_group_run(group, 19);
        assert_between(when_s(PFAIL, ANY_HOST, PRIMARY), 2, 2.21);
        double odown_s = when_s(FAIL_DECLARED, ANY_HOST, PRIMARY);
        assert_between(when_s(PROMOTED, ANY_HOST, PRIMARY) - odown_s, 3 * 0.052, 3 * 0.102);
        assert_int_equal(count(LEADER_ELECTED, ANY_HOST, ANY_HOST), 1);
        assert_int_equal(count(OWNER_LEARNT, ANY_HOST, successor(group)), 3);
        watched_group_run(group, 40);
        /* N18: at the first INFO that comes 8 s after it was last down. */
        assert_between(when_s(DEMOTED, PRIMARY, successor(group)), 28, 32.2);
        assert_true(watched_group_follows(group, successor(group)));
    }
}

static void a_stall_within_the_timeout_goes_unnoticed(G_GNUC_UNUSED void **state)
{
    for_each_seed (seed) {
        g_autoptr(watched_group) group = watched_group_new(scenario, NULL, seed);
        watched_group_inject(group, "pause", HOSTS(PRIMARY), 1.99);
        watched_group_run(group, 30);
        assert_int_equal(group->notices->len, 0);
    }
}

static void
a_quorum_without_a_majority_tries_again_after_twice_the_timeout(G_GNUC_UNUSED void **state)
{
    g_autoptr(watched_group) group = watched_group_new(scenario, OVERRIDES("sentinel.quorum=1"), 1);
    watched_group_inject(group, "crash", HOSTS(PRIMARY), 0);
    watched_group_inject(group, "crash", HOSTS(SECOND_SENTINEL, THIRD_SENTINEL), 20);
    watched_group_run(group, 19);
    double stood_s = when_s(ELECTION_STARTED, SENTINEL, PRIMARY);
    assert_between(when_s(ELECTION_EXPIRED, SENTINEL, PRIMARY) - stood_s, 10, 11.2);
    assert_true(group_is_quiescent(group->fleet->self));
    watched_group_inject(group, "crash", HOSTS(SECOND_SENTINEL, THIRD_SENTINEL), 0);
    g_array_set_size(group->notices, 0);
    watched_group_run(group, 30);
    assert_between(when_s(ELECTION_STARTED, SENTINEL, PRIMARY) - stood_s, 40, 41.2);
    assert_int_equal(count(PROMOTED, ANY_HOST, ANY_HOST), 0);
}

/* With a quorum of 1 each stands as soon as it has SDOWN, before the others' requests arrive. */
static void a_split_vote_costs_twice_the_timeout(G_GNUC_UNUSED void **state)
{
    for_each_seed (seed) {
        g_autoptr(watched_group) group =
            watched_group_new(scenario, OVERRIDES("sentinel.quorum=1", "redis.fsync=300ms"), seed);
        watched_group_inject(group, "crash", HOSTS(PRIMARY), 0);
        watched_group_run(group, 42);
        assert_int_equal(count(ELECTION_EXPIRED, ANY_HOST, PRIMARY), 3);
        assert_int_equal(count(LEADER_ELECTED, ANY_HOST, PRIMARY), 0);
        watched_group_run(group, 2);
        assert_true(count(ELECTION_STARTED, ANY_HOST, PRIMARY) > 3);
    }
}

static void priority_comes_before_offset_and_offset_before_chance(G_GNUC_UNUSED void **state)
{
    const struct {
        const char *priorities;
        bool first_lags;
        int chosen;
    } cases[] = {{"[1, 100, 100]", true, OTHER_REPLICA},
                 {"[1, 50, 100]", true, REPLICA},
                 {"[1, 0, 100]", false, OTHER_REPLICA},
                 {"[1, 0, 0]", false, PRIMARY}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases) * SEEDS; i++) {
        g_autofree char *priorities =
            g_strconcat("sentinel.replica-priorities=", cases[i / SEEDS].priorities, NULL);
        g_autoptr(watched_group) group =
            watched_group_new(scenario, OVERRIDES(priorities, "redis.write-rate=100/s"), i);
        if (cases[i / SEEDS].first_lags)
            watched_group_inject(group, "partition", HOSTS(REPLICA), 3.1);
        watched_group_run(group, 3);
        watched_group_inject(group, "partition", HOSTS(PRIMARY), 0);
        watched_group_run(group, 100);
        assert_int_equal(successor(group), cases[i / SEEDS].chosen);
    }
}

/* Its primary loads for 100 s, and all that time answers the sentinels but no replica. */
#define SLOW_LOAD "redis.dataset=1GB", "redis.load-per-gb=100s"

static void a_replica_that_lost_its_link_long_before_is_not_chosen(G_GNUC_UNUSED void **state)
{
    for (int is_stale = 0; is_stale < 2; is_stale++) {
        g_autoptr(watched_group) group = watched_group_new(scenario, OVERRIDES(SLOW_LOAD), 1);
        watched_group_inject(group, "crash", HOSTS(PRIMARY), 0.1);
        watched_group_run(group, is_stale ? 21 : 15);
        assert_int_equal(count(PFAIL, ANY_HOST, ANY_HOST), 0);
        watched_group_inject(group, "crash", HOSTS(PRIMARY), 0);
        watched_group_run(group, 30);
        assert_int_equal(count(PROMOTED, ANY_HOST, PRIMARY), !is_stale);
        assert_int_equal(count(FAILOVER_ABORTED, ANY_HOST, PRIMARY), is_stale);
    }
}

static void a_primary_that_loads_is_replaced_only_if_that_is_asked_for(G_GNUC_UNUSED void **state)
{
    g_autoptr(watched_group) group = watched_group_new(
        scenario, OVERRIDES(SLOW_LOAD, "sentinel.master-reboot-down-after-period=3s"), 1);
    watched_group_inject(group, "crash", HOSTS(PRIMARY), 0.1);
    watched_group_run(group, 30);
    assert_between(when_s(PROMOTED, ANY_HOST, PRIMARY), 3, 15);
}

static void parallel_syncs_limits_the_replicas_that_move_at_once(G_GNUC_UNUSED void **state)
{
    for (int is_parallel = 0; is_parallel < 2; is_parallel++) {
        g_autoptr(watched_group) group = watched_group_new(
            scenario,
            OVERRIDES("redis.replicas=3", "sentinel.replica-priorities=[1, 1, 2, 2]",
                      is_parallel ? "sentinel.parallel-syncs=2" : "sentinel.parallel-syncs=1"),
            1);
        watched_group_inject(group, "crash", HOSTS(PRIMARY), 0);
        watched_group_run(group, 10);
        double gap_s = when_s(FOLLOWED, 3, REPLICA) - when_s(FOLLOWED, 2, REPLICA);
        assert_between(gap_s, is_parallel ? -0.01 : 0.9, is_parallel ? 0.01 : 1.3);
    }
}

static void
a_replica_that_missed_the_failover_is_mended_after_the_timeout(G_GNUC_UNUSED void **state)
{
    g_autoptr(watched_group) group = watched_group_new(scenario, NULL, 1);
    watched_group_inject(group, "crash", HOSTS(PRIMARY), 0);
    watched_group_inject(group, "crash", HOSTS(OTHER_REPLICA), 30);
    watched_group_run(group, 60);
    assert_between(when_s(FOLLOWED, OTHER_REPLICA, REPLICA), 50, 53);
}

static void tilt_holds_a_failover_up_for_30_s(G_GNUC_UNUSED void **state)
{
    const struct {
        const char *fault;
        double length_s, tilts_at_s;
    } cases[] = {{"pause", 1.8, -1}, {"pause", 2.1, 2.1}, {"step", 0, 0}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(watched_group) group =
            watched_group_new(scenario, OVERRIDES("sentinel.down-after-milliseconds=4s"), 1);
        watched_group_inject(group, cases[i].fault, HOSTS(SENTINEL, SECOND_SENTINEL),
                             cases[i].length_s);
        watched_group_run(group, 3);
        watched_group_inject(group, "crash", HOSTS(PRIMARY), 0);
        watched_group_run(group, 40);
        double due_s = cases[i].tilts_at_s < 0 ? 7 : cases[i].tilts_at_s + 30;
        assert_int_equal(count(TILT_ENDED, ANY_HOST, ANY_HOST), cases[i].tilts_at_s < 0 ? 0 : 2);
        assert_between(when_s(PROMOTED, ANY_HOST, PRIMARY), due_s, due_s + 1.6);
    }
}

static void a_manual_failover_needs_no_other_sentinel(G_GNUC_UNUSED void **state)
{
    g_autoptr(watched_group) group = watched_group_new(scenario, NULL, 1);
    watched_group_inject(group, "crash", HOSTS(SECOND_SENTINEL, THIRD_SENTINEL), 0);
    assert_true(group_failover(group->fleet->self, SENTINEL));
    assert_false(group_failover(group->fleet->self, SENTINEL));
    watched_group_run(group, 30);
    assert_between(when_s(PROMOTED, ANY_HOST, PRIMARY), 0.104, 0.31);
    assert_between(when_s(DEMOTED, PRIMARY, ANY_HOST) - when_s(OWNER_LEARNT, SENTINEL, ANY_HOST),
                   10, 10.3);
    /* Even without writes, since hellos have gone into its stream. */
    assert_int_equal(count(FULL_SYNC_DONE, PRIMARY, ANY_HOST), 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_quiet_group_says_nothing),
        cmocka_unit_test(a_crash_is_followed_by_each_step_in_turn),
        cmocka_unit_test(a_stall_within_the_timeout_goes_unnoticed),
        cmocka_unit_test(a_quorum_without_a_majority_tries_again_after_twice_the_timeout),
        cmocka_unit_test(a_split_vote_costs_twice_the_timeout),
        cmocka_unit_test(priority_comes_before_offset_and_offset_before_chance),
        cmocka_unit_test(a_replica_that_lost_its_link_long_before_is_not_chosen),
        cmocka_unit_test(a_primary_that_loads_is_replaced_only_if_that_is_asked_for),
        cmocka_unit_test(parallel_syncs_limits_the_replicas_that_move_at_once),
        cmocka_unit_test(a_replica_that_missed_the_failover_is_mended_after_the_timeout),
        cmocka_unit_test(tilt_holds_a_failover_up_for_30_s),
        cmocka_unit_test(a_manual_failover_needs_no_other_sentinel),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
