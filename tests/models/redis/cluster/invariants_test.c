/* The checker itself: it must object to histories that no correct cluster has. */
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "models/redis/cluster/node/state.h"
#include "tests/support/rig.h"

enum { NODES = 6 };

static void expect(const struct rig *rig, struct node_history *histories, struct notice notice,
                   const char *expected)
{
    g_autofree char *complaint = invariants_check(histories, rig->cluster, &notice);
    assert_string_equal(complaint ? complaint : "", expected);
}

static struct notice vote(int voter, int candidate, uint32_t epoch)
{
    return (struct notice){NOTICE_VOTE_GRANTED, .node = voter, .peer = candidate, .epoch = epoch};
}

static struct notice win(int winner, uint32_t epoch)
{
    return (struct notice){NOTICE_PROMOTED, .node = winner, .shard = 0, .epoch = epoch, .value = 2};
}

static void it_objects_to_votes_that_cannot_be(void **state)
{
    struct rig *rig = *state;
    struct node_history histories[NODES] = {0};
    rig_start(rig, 1);
    expect(rig, histories, vote(1, 3, 9), "");
    expect(rig, histories, vote(1, 4, 9), "node 1 voted in epoch 9 after voting in epoch 9");
    expect(rig, histories, vote(4, 3, 9), "node 4 voted without owning slots");
    expect(rig, histories, win(3, 9), "node 3 won epoch 9 with 1 of 3 votes");
    expect(rig, histories, vote(2, 3, 9), "");
    expect(rig, histories, win(3, 9), "node 3 was promoted, but is not the primary of shard 0");
}

static void it_objects_to_roles_epochs_and_times_that_cannot_be(void **state)
{
    struct rig *rig = *state;
    struct node_history histories[NODES] = {[3].current_epoch = 7};
    rig_start(rig, 1);
    expect(rig, histories, (struct notice){NOTICE_DEMOTED, .node = 0},
           "node 0 is to be a replica, but follows node -1 and owns shard 0");
    expect(rig, histories, (struct notice){NOTICE_RESTARTED, .node = 3, .peer = 3},
           "node 3 went back from epoch 7 to 6");
    expect(rig, histories, (struct notice){NOTICE_RESTARTED, .node = 3, .peer = 4}, "");
    expect(rig, histories, (struct notice){NOTICE_PFAIL, .at_ns = 2, .node = 1, .peer = 1},
           "node 1 accused itself");
    expect(rig, histories, (struct notice){NOTICE_MET, .at_ns = 1, .node = 1},
           "time ran backwards on node 1");
}

/* The checker is told of a vote that the node never gave. */
static void a_broken_invariant_stops_the_run_and_names_the_time(void **state)
{
    struct rig *rig = *state;
    int ends[2], status;
    assert_int_equal(pipe(ends), 0);
    pid_t child = fork();
    if (!child) {
        dup2(ends[1], STDERR_FILENO);
        rig_start(rig, 1);
        rig->cluster->histories[1].vote_epoch = 99;
        cluster_fast_forward(rig->cluster, 1000 * NS_PER_S);
        cluster_failover(rig->cluster, 3, FAILOVER_DEFAULT);
        rig_run(rig, 500);
        _exit(0);
    }
    close(ends[1]);
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(WIFSIGNALED(status));
    char said[1000] = "";
    assert_true(read(ends[0], said, sizeof said - 1) > 0);
    close(ends[0]);
    assert_non_null(strstr(said, "at 1004."));
    assert_non_null(strstr(said, "(seed 1, stream 0): node 1 voted in epoch 7 after"));
}

static void tests_object_to_a_second_winner(void **state)
{
    struct rig *rig = *state;
    rig_start(rig, 1);
    struct notice first = win(3, 9), second = win(4, 9);
    assert_null(invariants_judge(rig->invariants, &first));
    assert_string_equal(invariants_judge(rig->invariants, &second),
                        "nodes 3 and 4 both won shard 0 in epoch 9");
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
        rig_test(it_objects_to_votes_that_cannot_be),
        rig_test(it_objects_to_roles_epochs_and_times_that_cannot_be),
        rig_test(a_broken_invariant_stops_the_run_and_names_the_time),
        rig_test(tests_object_to_a_second_winner),
        rig_test(it_objects_to_views_that_disagree),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
