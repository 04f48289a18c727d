/* Time that is fast-forwarded must age a cluster as time that is simulated would. */
#include "tests/support/rig.h"

enum { T = RIG_TIMEOUT_MS, TICK = RIG_TICK_MS };

/* R30 */
static void fail_does_not_stick_to_a_voter_that_was_down_over_a_fast_forward(void **state)
{
    struct rig *rig = *state;
    rig->settings.replicas = 0;
    for_each_seed (rig) {
        rig_inject(rig, CRASH, HOST(0), 4 * T);
        rig_await(rig, NOTICE_FAIL_DECLARED, ANYONE, 0);
        rig_run(rig, TICK);
        cluster_fast_forward(rig->cluster, NS_PER_MS * 2 * T);
        assert_between(rig_await_ms(rig, NOTICE_FAIL_CLEARED, 1, 0), 2 * T, 2 * T + 3 * TICK);
    }
}

/* Node 3 takes over by hand and gives way again; then its primary dies. */
static bool stands_afresh(struct rig *rig, int64_t fast_forwarded_ms)
{
    cluster_failover(rig->cluster, 3, FAILOVER_DEFAULT);
    rig_await(rig, NOTICE_PROMOTED, 3, 0);
    rig_run(rig, TICK);
    cluster_failover(rig->cluster, 0, FAILOVER_TAKEOVER);
    rig_run(rig, TICK);
    cluster_fast_forward(rig->cluster, fast_forwarded_ms * NS_PER_MS);
    rig_mark(rig);
    rig_inject(rig, CRASH, HOST(0), FOR_GOOD);
    rig_await(rig, NOTICE_PROMOTED, 3, 0);
    return rig_count(rig, NOTICE_ELECTION_STARTED, 3, 0) == 1;
}

/* R45, R46: otherwise it wins on the old votes, or is refused new ones. */
static void an_election_is_forgotten_over_a_fast_forward(void **state)
{
    struct rig *rig = *state;

    for_each_seed (rig) {
        assert_false(stands_afresh(rig, 0));
        rig_start(rig, rig->seed);
        assert_true(stands_afresh(rig, 4 * T));
    }
}

/* R62 */
static void a_ban_runs_out_over_a_fast_forward(void **state)
{
    struct rig *rig = *state;
    rig_start(rig, 1);
    assert_true(cluster_forget(rig->cluster, 1, 3));
    rig_run(rig, 5000);
    assert_false(cluster_peer(rig->cluster, 1, 3).known);
    cluster_fast_forward(rig->cluster, 55 * NS_PER_S);
    rig_run(rig, 5000);
    assert_true(cluster_peer(rig->cluster, 1, 3).known);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        rig_test(fail_does_not_stick_to_a_voter_that_was_down_over_a_fast_forward),
        rig_test(an_election_is_forgotten_over_a_fast_forward),
        rig_test(a_ban_runs_out_over_a_fast_forward),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
