/* Time that is skipped must age a cluster as time that is simulated would. */
#include "tests/support/rig.h"

enum { T = RIG_TIMEOUT_MS, TICK = RIG_TICK_MS };

/* R30 */
static void fail_does_not_stick_to_a_voter_that_was_down_for_skipped_time(void **state)
{
    struct rig *rig = *state;
    rig->settings.replicas = 0;
    for_each_seed (rig) {
        rig_strike(rig, CRASH, HOST(0), 2 * T);
        rig_await(rig, NOTICE_FAIL_DECLARED, ANYONE, 0);
        rig_run(rig, TICK);
        cluster_skip(rig->cluster, NS_PER_MS * 2 * T);
        assert_between(rig_await_ms(rig, NOTICE_FAIL_CLEARED, 1, 0), 2 * T, 2 * T + 3 * TICK);
    }
}

/* Node 3 takes over by hand and gives way again. Returns how long it then takes to win a second. */
static double second_win_ms(struct rig *rig, int64_t skipped_ms)
{
    cluster_failover(rig->cluster, 3, FAILOVER_DEFAULT);
    rig_await(rig, NOTICE_PROMOTED, 3, 0);
    rig_run(rig, 5 * TICK);
    cluster_failover(rig->cluster, 0, FAILOVER_TAKEOVER);
    rig_run(rig, 5 * TICK);
    cluster_skip(rig->cluster, skipped_ms * NS_PER_MS);
    rig_mark(rig);
    rig_strike(rig, CRASH, HOST(0), FOR_GOOD);
    return rig_await_ms(rig, NOTICE_PROMOTED, 3, 0);
}

/* R45, R46 */
static void an_election_is_forgotten_over_skipped_time(void **state)
{
    struct rig *rig = *state;
    for_each_seed (rig) {
        assert_true(second_win_ms(rig, 0) > 3.5 * T);
        rig_start(rig, rig->seed);
        assert_between(second_win_ms(rig, 4 * T), T, 2 * T + 1000 + 5 * TICK);
        assert_int_equal(rig_count(rig, NOTICE_VOTE_REFUSED, ANYONE, ANYONE), 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        rig_test(fail_does_not_stick_to_a_voter_that_was_down_for_skipped_time),
        rig_test(an_election_is_forgotten_over_skipped_time),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
