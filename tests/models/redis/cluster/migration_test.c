/* Spare replicas moving to primaries that have none. */
#include "tests/support/rig.h"

enum { TICK = RIG_TICK_MS };

/* Takes both replicas from node 0. Returns how many others move. */
static int orphan_first_primary(struct rig *rig)
{
    rig_inject(rig, CRASH, HOST(3) | HOST(6), FOR_GOOD);
    rig_converge(rig);
    return rig_count(rig, NOTICE_MIGRATED, ANYONE, ANYONE);
}

/* R60, R61 */
static void one_spare_replica_moves_to_an_orphan_after_five_seconds(void **state)
{
    struct rig *rig = *state;
    rig->settings.replicas = 2;
    for_each_seed (rig) {
        assert_int_equal(orphan_first_primary(rig), 1);
        double orphaned_ms = MAX(rig_await_ms(rig, NOTICE_FAIL_DECLARED, ANYONE, 3),
                                 rig_await_ms(rig, NOTICE_FAIL_DECLARED, ANYONE, 6));
        struct notice move = rig_await(rig, NOTICE_MIGRATED, ANYONE, 0);
        assert_between(rig_ms(rig, move) - orphaned_ms, 5000, 5050 + 2 * TICK);
        assert_int_equal(cluster_node(rig->cluster, move.node).primary, 0);
        assert_int_equal(rig_count(rig, NOTICE_FULL_SYNC_DONE, move.node, 0), 1);
    }
}

/* R61 */
static void the_barrier_or_the_setting_keeps_replicas_in_place(void **state)
{
    struct rig *rig = *state;
    rig->settings.replicas = 2;
    rig->settings.migration_barrier = 2;
    rig_start(rig, 1);
    assert_int_equal(orphan_first_primary(rig), 0);

    rig->settings.migration_barrier = 1;
    rig->settings.allow_replica_migration = false;
    rig_start(rig, 1);
    assert_int_equal(orphan_first_primary(rig), 0);
}

/* R61 */
static void a_sole_replica_stays_even_with_no_barrier(void **state)
{
    struct rig *rig = *state;
    rig->settings.migration_barrier = 0;
    rig_start(rig, 1);
    assert_int_equal(orphan_first_primary(rig), 0);
}

/* R60 */
static void a_promoted_replica_with_no_sibling_is_an_orphan(void **state)
{
    struct rig *rig = *state;
    rig->settings.replicas = 2;
    for_each_seed (rig) {
        rig_inject(rig, CRASH, HOST(0) | HOST(6), FOR_GOOD);
        rig_converge(rig);
        assert_int_equal(rig_count(rig, NOTICE_MIGRATED, ANYONE, 3), 1);
    }
}

/* R60 */
static void a_primary_whose_replica_was_moved_away_is_no_orphan(void **state)
{
    struct rig *rig = *state;
    for_each_seed (rig) {
        assert_true(cluster_replicate(rig->cluster, 3, 1));
        rig_converge(rig);
        assert_int_equal(cluster_node(rig->cluster, 3).primary, 1);
        assert_int_equal(cluster_node(rig->cluster, 4).primary, 1);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        rig_test(one_spare_replica_moves_to_an_orphan_after_five_seconds),
        rig_test(the_barrier_or_the_setting_keeps_replicas_in_place),
        rig_test(a_sole_replica_stays_even_with_no_barrier),
        rig_test(a_promoted_replica_with_no_sibling_is_an_orphan),
        rig_test(a_primary_whose_replica_was_moved_away_is_no_orphan),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
