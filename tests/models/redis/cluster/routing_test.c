/* The replies that Redis 7.0.15, Redis 8.8.0 and Valkey 9.1.0 gave, as tables (R72). */
#include "models/redis/cluster/serving.h"
#include "tests/support/rig.h"

#define SERVED ROUTE_SERVED
#define MOVED ROUTE_MOVED
#define ASK ROUTE_ASK
#define TRYAGAIN ROUTE_TRYAGAIN

static const struct route_facts stranger = {.assigned = true, .state_ok = true};
static const struct route_facts owner = {.assigned = true, .state_ok = true, .owned = true};
static const struct route_facts source = {
    .assigned = true, .state_ok = true, .owned = true, .migrating = true};
static const struct route_facts target = {.assigned = true, .state_ok = true, .importing = true};

static struct route_facts holding(struct route_facts node, int present, int of)
{
    node.keys_present = present;
    node.keys_absent = of - present;
    return node;
}

static void assert_reads_and_writes(struct route_facts node, bool asking, enum route_reply reply)
{
    for (int writes = 0; writes < 2; writes++)
        assert_int_equal(
            route_decide((struct route_request){.writes = writes, .asking = asking}, node), reply);
}

static void an_open_slot_answers_by_where_the_keys_are(void **state G_GNUC_UNUSED)
{
    static const struct {
        int on_source, on_target, nowhere;
        enum route_reply at_source, at_target_after_asking;
    } rows[] = {
        {1, 0, 0, SERVED, SERVED},     {0, 1, 0, ASK, SERVED},   {0, 0, 1, ASK, SERVED},
        {2, 0, 0, SERVED, TRYAGAIN},   {0, 2, 0, ASK, SERVED},   {1, 1, 0, TRYAGAIN, TRYAGAIN},
        {1, 0, 1, TRYAGAIN, TRYAGAIN}, {0, 1, 1, ASK, TRYAGAIN}, {0, 0, 2, ASK, TRYAGAIN},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        int keys = rows[i].on_source + rows[i].on_target + rows[i].nowhere;
        for (int asking = 0; asking < 2; asking++) {
            assert_reads_and_writes(holding(source, rows[i].on_source, keys), asking,
                                    rows[i].at_source);
            assert_reads_and_writes(holding(target, rows[i].on_target, keys), asking,
                                    asking ? rows[i].at_target_after_asking : MOVED);
            assert_reads_and_writes(holding(stranger, 0, keys), asking, MOVED);
        }
    }
}

static void each_end_answers_by_its_own_marks_alone(void **state G_GNUC_UNUSED)
{
    static const struct {
        const struct route_facts *source, *target;
        enum route_reply at_source, at_target, at_target_after_asking;
    } rows[] = {
        {&owner, &stranger, SERVED, MOVED, MOVED},  /* No migration. */
        {&owner, &target, SERVED, MOVED, SERVED},   /* Only IMPORTING is set. */
        {&source, &stranger, ASK, MOVED, MOVED},    /* Only MIGRATING is: a loop. */
        {&source, &target, ASK, MOVED, SERVED},     /* Every key has moved. */
        {&source, &owner, ASK, SERVED, SERVED},     /* Only the target knows that it is over. */
        {&stranger, &owner, MOVED, SERVED, SERVED}, /* Gossip has spread it. */
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        assert_reads_and_writes(holding(*rows[i].source, 0, 1), false, rows[i].at_source);
        assert_reads_and_writes(holding(*rows[i].target, 1, 1), false, rows[i].at_target);
        assert_reads_and_writes(holding(*rows[i].target, 1, 1), true,
                                rows[i].at_target_after_asking);
    }
}

static void crossslot_comes_before_any_redirect_or_outage(void **state G_GNUC_UNUSED)
{
    const struct route_facts nodes[] = {owner, stranger, source, {.assigned = true, .owned = true}};
    for (size_t i = 0; i < G_N_ELEMENTS(nodes); i++)
        assert_int_equal(
            route_decide((struct route_request){.crosses_slots = true}, holding(nodes[i], 1, 2)),
            ROUTE_CROSSSLOT);
}

static void a_cluster_that_is_down_refuses_even_healthy_slots(void **state G_GNUC_UNUSED)
{
    struct route_facts node = {.assigned = true, .owned = true};
    assert_reads_and_writes(node, false, ROUTE_CLUSTERDOWN);
    node.reads_when_down = true;
    assert_int_equal(route_decide((struct route_request){0}, node), SERVED);
    assert_int_equal(route_decide((struct route_request){.writes = true}, node),
                     ROUTE_CLUSTERDOWN_READS_ONLY);
    assert_reads_and_writes((struct route_facts){.state_ok = true}, false,
                            ROUTE_CLUSTERDOWN_UNASSIGNED);
}

static void assert_route(const struct rig *rig, int slot, enum route_reply reply, int node)
{
    struct route route =
        serving_route(rig->cluster, 0, slot, &(uint32_t){0}, 1, (struct route_request){0});
    assert_int_equal(route.reply, reply);
    assert_int_equal(route.node, node);
}

/* Asks node 0 for its own slot and for that of node 1, which dies with no replica. */
static void assert_replies_after_a_death(struct rig *rig, enum route_reply own,
                                         enum route_reply orphaned)
{
    static const struct slot_map slots = {.shard_of_slot[1] = 1};
    rig->settings.replicas = 0;
    rig_start(rig, 0);
    serving_use_slots(rig->cluster, &slots);
    rig_inject(rig, CRASH, HOST(1), FOR_GOOD);
    rig_run(rig, RIG_TIMEOUT_MS / 2);
    assert_route(rig, 1, MOVED, 1);
    rig_await(rig, NOTICE_FAIL_DECLARED, ANYONE, 1);
    rig_run(rig, RIG_TICK_MS);
    assert_route(rig, 0, own, 0);
    assert_route(rig, 1, orphaned, 1);
}

static void a_dead_primary_gets_redirects_until_it_is_marked_failed(void **state)
{
    assert_replies_after_a_death(*state, ROUTE_CLUSTERDOWN, ROUTE_CLUSTERDOWN);
}

static void and_afterwards_too_without_full_coverage(void **state)
{
    struct rig *rig = *state;
    rig->settings.require_full_coverage = false;
    assert_replies_after_a_death(rig, SERVED, MOVED);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_open_slot_answers_by_where_the_keys_are),
        cmocka_unit_test(each_end_answers_by_its_own_marks_alone),
        cmocka_unit_test(crossslot_comes_before_any_redirect_or_outage),
        cmocka_unit_test(a_cluster_that_is_down_refuses_even_healthy_slots),
        rig_test(a_dead_primary_gets_redirects_until_it_is_marked_failed),
        rig_test(and_afterwards_too_without_full_coverage),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
