/* Rules whose occasions are too rare to script with faults, so one node's view is staged. */
#include "models/redis/cluster/node/replica_migration.h"
#include "models/redis/cluster/node/roles.h"
#include "tests/support/rig.h"

enum { OBSERVER = 1 };

static void hear_header(const struct rig *rig, int sender, int primary, int shard, uint32_t epoch)
{
    struct view view = view_of(rig->cluster, OBSERVER);
    view.peers[sender].config_epoch = MAX(view.peers[sender].config_epoch, epoch);
    roles_hear_header(
        &view, &(struct message){
                   .sender = sender, .primary = primary, .shard = shard, .config_epoch = epoch});
}

/* R50 */
static void slots_that_their_owner_disowns_go_to_an_older_claim(void **state)
{
    struct rig *rig = *state;
    rig_start(rig, 1);
    hear_header(rig, 3, NOBODY, 0, 9);
    hear_header(rig, 0, NOBODY, 0, 1);
    assert_int_equal(cluster_owner(rig->cluster, OBSERVER, 0), 3);

    hear_header(rig, 3, NOBODY, NOBODY, 9);
    assert_int_equal(cluster_owner(rig->cluster, OBSERVER, 0), 3);
    hear_header(rig, 0, NOBODY, 0, 1);
    assert_int_equal(cluster_owner(rig->cluster, OBSERVER, 0), 0);
}

/* R50, V3: news of the old primary's demotion outruns the winner's own. */
static void a_demoted_primarys_slots_pass_to_its_shard_mate(void **state)
{
    struct rig *rig = *state;
    for_each_version (rig) {
        rig_start(rig, 1);
        hear_header(rig, 0, 3, 0, 9);
        assert_int_equal(cluster_owner(rig->cluster, OBSERVER, 0),
                         rig_since(rig, REDIS_7_4) ? 3 : NOBODY);
    }
}

/* R50, V3: the winner's announcement outruns a header that it sent as a replica. */
static void a_header_from_before_a_promotion_does_not_undo_it(void **state)
{
    struct rig *rig = *state;
    for_each_version (rig) {
        rig_start(rig, 1);
        hear_header(rig, 3, NOBODY, 0, 9);
        hear_header(rig, 3, 0, 0, 1);
        assert_int_equal(cluster_owner(rig->cluster, OBSERVER, 0),
                         rig_since(rig, REDIS_7_4) ? 3 : NOBODY);
    }
}

/* R61: shard 0 has lost its replicas, and the other two each have a suspect among theirs. */
static void suspects_still_count_in_choosing_the_replica_that_moves(void **state)
{
    struct rig *rig = *state;
    rig->settings.replicas = 3;
    for_each_seed (rig) {
        int volunteers = 0;
        for (int replica = 4; replica < rig->hosts; replica++) {
            struct view view = view_of(rig->cluster, replica);
            for (int lost = 3; lost < rig->hosts; lost += 3)
                view.flags[lost] |= PEER_FAIL;
            view.flags[replica == 4 ? 7 : 4] |= PEER_PFAIL;
            view.flags[replica == 5 ? 8 : 5] |= PEER_PFAIL;
            volunteers += replica_migration_step(&view);
        }
        assert_int_equal(volunteers, 1);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        rig_test(slots_that_their_owner_disowns_go_to_an_older_claim),
        rig_test(a_demoted_primarys_slots_pass_to_its_shard_mate),
        rig_test(a_header_from_before_a_promotion_does_not_undo_it),
        rig_test(suspects_still_count_in_choosing_the_replica_that_moves),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
