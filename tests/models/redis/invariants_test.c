/* The checker itself: it must object to histories that no correct cluster has. */
#include "tests/support/rig.h"

static const char *vote(struct rig *rig, int voter, int candidate, uint32_t epoch)
{
    struct notice notice = {NOTICE_VOTE_GRANTED, .node = voter, .peer = candidate, .epoch = epoch};
    return invariants_judge(rig->invariants, &notice);
}

static const char *win(struct rig *rig, int winner, uint32_t epoch)
{
    struct notice notice = {NOTICE_PROMOTED, .node = winner, .shard = 0, .epoch = epoch};
    return invariants_judge(rig->invariants, &notice);
}

static void it_objects_to_a_second_vote_a_second_winner_and_a_minority(void **state)
{
    struct rig *rig = *state;
    rig_start(rig, 1);
    assert_null(vote(rig, 1, 3, 9));
    assert_null(vote(rig, 2, 3, 9));
    assert_string_equal(vote(rig, 1, 4, 9), "node 1 voted in epoch 9 after voting in epoch 9");
    assert_null(win(rig, 3, 9));
    assert_string_equal(win(rig, 4, 9), "nodes 3 and 4 both won shard 0 in epoch 9");
    assert_null(vote(rig, 1, 4, 10));
    assert_string_equal(win(rig, 4, 10), "node 4 won epoch 10 with 1 of 3 votes");
}

static void it_objects_to_views_that_disagree(void **state)
{
    struct rig *rig = *state;
    rig_start(rig, 1);
    assert_null(invariants_judge_views(rig->invariants));
    assert_true(cluster_failover(rig->cluster, 3, FAILOVER_TAKEOVER));
    assert_string_equal(invariants_judge_views(rig->invariants),
                        "node 0 has node 3 with primary 0 and shard -1, not -1, 0");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        rig_test(it_objects_to_a_second_vote_a_second_winner_and_a_minority),
        rig_test(it_objects_to_views_that_disagree),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
