/* CLUSTER FAILOVER in its three forms. */
#include "tests/support/rig.h"

enum { T = RIG_TIMEOUT_MS, TICK = RIG_TICK_MS };

/* R46, R55, R57, R58 */
static void the_default_form_swaps_roles_without_an_outage(void **state)
{
    struct rig *rig = *state;
    rig->settings.replica_no_failover = true;
    for_each_seed (rig) {
        assert_true(cluster_failover(rig->cluster, 3, FAILOVER_DEFAULT));
        rig_await(rig, NOTICE_ELECTION_STARTED, 3, 0);
        assert_true(cluster_node(rig->cluster, 0).holds_writes);
        struct notice win = rig_await(rig, NOTICE_PROMOTED, 3, 0);
        assert_int_equal(win.reason, REASON_MANUAL);
        assert_between(rig_ms(rig, win), 0.4, 2 * TICK);
        rig_await(rig, NOTICE_DEMOTED, 0, 3);
        assert_false(cluster_node(rig->cluster, 0).holds_writes);
        rig_converge(rig);
        assert_int_equal(rig_count(rig, NOTICE_PARTIAL_SYNC, 0, 3), 1);
        assert_int_equal(rig_count(rig, NOTICE_FAIL_DECLARED, ANYONE, ANYONE), 0);
    }
}

/* R57, R58 */
static void the_default_form_needs_a_replica_with_a_working_primary(void **state)
{
    struct rig *rig = *state;
    rig->settings.replica_no_failover = true;
    rig_start(rig, 1);
    assert_false(cluster_failover(rig->cluster, 0, FAILOVER_DEFAULT));
    rig_inject(rig, FREEZE, HOST(0), FOR_GOOD);
    assert_true(cluster_failover(rig->cluster, 3, FAILOVER_DEFAULT));
    assert_between(rig_await_ms(rig, NOTICE_MANUAL_FAILOVER_ABANDONED, 3, ANYONE), 5000,
                   5000 + TICK);
    assert_int_equal(rig_count(rig, NOTICE_ELECTION_STARTED, ANYONE, ANYONE), 0);
    assert_false(cluster_failover(rig->cluster, 3, FAILOVER_DEFAULT));
}

/* R58 */
static void a_primary_resumes_writes_if_its_replica_never_asks(void **state)
{
    struct rig *rig = *state;
    rig_start(rig, 1);
    assert_true(cluster_failover(rig->cluster, 3, FAILOVER_DEFAULT));
    rig_inject(rig, FREEZE, HOST(3), FOR_GOOD);
    rig_run(rig, 4900);
    assert_true(cluster_node(rig->cluster, 0).holds_writes);
    rig_run(rig, 300);
    assert_false(cluster_node(rig->cluster, 0).holds_writes);
}

/* R59 */
static void force_does_without_the_primary(void **state)
{
    struct rig *rig = *state;
    for_each_seed (rig) {
        rig_inject(rig, BLACKHOLE, HOST(0), FOR_GOOD);
        assert_true(cluster_failover(rig->cluster, 3, FAILOVER_FORCE));
        assert_between(rig_await_ms(rig, NOTICE_PROMOTED, 3, 0), 0.2, 2 * TICK + 50);
        rig_run(rig, 50);
        assert_int_equal(cluster_owner(rig->cluster, 1, 0), 3);
    }
}

/* R48, R59 */
static void only_takeover_rescues_a_minority(void **state)
{
    struct rig *rig = *state;
    for_each_seed (rig) {
        rig_inject(rig, CRASH, HOST(0) | HOST(1), FOR_GOOD);
        assert_true(cluster_failover(rig->cluster, 3, FAILOVER_FORCE));
        rig_await(rig, NOTICE_MANUAL_FAILOVER_ABANDONED, 3, ANYONE);
        assert_int_equal(rig_count(rig, NOTICE_PROMOTED, ANYONE, ANYONE), 0);
        assert_true(cluster_failover(rig->cluster, 3, FAILOVER_TAKEOVER));
        assert_int_equal(cluster_node(rig->cluster, 3).shard, 0);
        rig_converge(rig);
        assert_int_equal(rig_await(rig, NOTICE_PROMOTED, 4, 1).reason, REASON_NONE);
    }
}

/* R59, R78 */
static void takeover_works_on_every_replica(void **state)
{
    struct rig *rig = *state;
    for (rig->settings.replicas = 1; rig->settings.replicas <= 2; rig->settings.replicas++)
        for (int replica = 3; replica < 3 * (1 + rig->settings.replicas); replica++) {
            int shard = replica % 3, witness = (shard + 1) % 3;
            rig_start(rig, replica);
            assert_int_equal(cluster_node(rig->cluster, replica).current_epoch, rig->hosts);
            rig_inject(rig, CRASH, HOST(shard), FOR_GOOD);
            assert_true(cluster_failover(rig->cluster, replica, FAILOVER_TAKEOVER));
            rig_run(rig, 50);
            assert_int_equal(cluster_owner(rig->cluster, witness, shard), replica);
        }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        rig_test(the_default_form_swaps_roles_without_an_outage),
        rig_test(the_default_form_needs_a_replica_with_a_working_primary),
        rig_test(a_primary_resumes_writes_if_its_replica_never_asks),
        rig_test(force_does_without_the_primary),
        rig_test(only_takeover_rescues_a_minority),
        rig_test(takeover_works_on_every_replica),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
