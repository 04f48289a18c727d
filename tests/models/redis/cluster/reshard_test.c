/* Resharding, command by command. The target is node 6, and node 7 is its replica. */
#include "models/redis/cluster/node/state.h"
#include "models/redis/cluster/reshard.h"
#include "models/redis/cluster/reshard_costs.h"
#include "models/redis/cluster/serving.h"
#include "tests/support/rig.h"

enum { SOURCE = 0, OTHER = 1, TARGET = 6, NEW_SHARD = 3, KEYS_PER_SLOT = 30, SEEDS = 10 };

/* Key k is in slot k % SLOT_COUNT. The cluster borrows both for as long as a test lasts. */
static struct slot_map slots;
static struct reshard_plan *plan;

static int set_up(void **state)
{
    rig_set_up(state);
    struct rig *rig = *state;
    struct slot_range ranges[3];
    slot_ranges(3, ranges);
    for (int shard = 0; shard < 3; shard++)
        for (int slot = ranges[shard].first; slot <= ranges[shard].last; slot++)
            slots.shard_of_slot[slot] = shard;
    rig->strangers = 2;
    rig->settings.reshard = (struct reshard_settings){.at_ns = NS_PER_MS,
                                                      .add_node = true,
                                                      .slots = 90,
                                                      .pipeline = 10,
                                                      .timeout_ns = 60 * NS_PER_S,
                                                      .keys = KEYS_PER_SLOT * SLOT_COUNT,
                                                      .value_bytes = 100,
                                                      .cost_scale = 1};
    return 0;
}

static int tear_down(void **state)
{
    g_clear_pointer(&plan, reshard_plan_free);
    return rig_tear_down(state);
}

static void start(struct rig *rig, uint64_t seed)
{
    rig_start(rig, seed);
    reshard_plan_free(plan);
    plan = reshard_plan_new(&rig->settings, &slots, NULL, 0);
    serving_use_slots(rig->cluster, &slots);
    reshard_start(rig->cluster, plan);
}

/* Stops when the first slot's first MIGRATE is done: its keys 0 to 9 are at the target. */
static void run_into_first_slot(struct rig *rig)
{
    while (!rig->cluster->reshard.deleted) {
        bool joining = !rig->cluster->reshard.importing;
        int64_t now_ns = cluster_now_ns(rig->cluster);
        int64_t step_ns = joining ? 100 * NS_PER_US : 10 * NS_PER_US;
        cluster_run(rig->cluster, now_ns + step_ns);
    }
}

/* The keys are the first slot's, by their order in it; -1 ends a list of one. */
static struct route ask(const struct rig *rig, int node, int first, int second, bool asking)
{
    uint32_t keys[] = {plan->keys[first], plan->keys[MAX(second, 0)]};
    return serving_route(rig->cluster, node, 0, keys, second < 0 ? 1 : 2,
                         (struct route_request){.asking = asking});
}

static void assert_redirect(struct route route, enum route_reply reply, int node)
{
    assert_int_equal(route.reply, reply);
    assert_int_equal(route.node, node);
}

static int slots_given_to(const struct rig *rig, int node, int shard)
{
    int count = 0;
    for (int slot = 0; slot < SLOT_COUNT; slot++)
        count += serving_shard_of(rig->cluster, node, slot) == shard;
    return count;
}

static void assert_views_agree(const struct rig *rig, int moved)
{
    for (int host = 0; host < rig->hosts; host++) {
        int node = cluster_node_on(rig->cluster, host);
        if (cluster_node(rig->cluster, node).running)
            assert_int_equal(slots_given_to(rig, node, NEW_SHARD), moved);
    }
}

static void a_new_node_joins_and_takes_slots_from_every_shard(void **state)
{
    struct rig *rig = *state;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        start(rig, seed);
        assert_int_equal(rig_await(rig, NOTICE_RESHARD_FINISHED, TARGET, ANYONE).value, 90);
        rig_settle(rig);
        assert_views_agree(rig, 90);
        for (int source = 0; source < 3; source++)
            assert_between(rig_count(rig, NOTICE_SLOT_MOVED, TARGET, source), 29, 31);
        assert_int_equal(cluster_node(rig->cluster, TARGET + 1).primary, TARGET);
        assert_redirect(ask(rig, SOURCE, 0, -1, false), ROUTE_MOVED, TARGET);
        assert_int_equal(rig_count(rig, NOTICE_STATE_FAIL, SOURCE, ANYONE), 0);
    }
}

static void r72_an_open_slot_redirects_by_where_the_keys_are(void **state)
{
    struct rig *rig = *state;
    start(rig, 0);
    run_into_first_slot(rig);
    assert_int_equal(ask(rig, SOURCE, 10, 29, false).reply, ROUTE_SERVED);
    assert_redirect(ask(rig, SOURCE, 9, -1, false), ROUTE_ASK, TARGET);
    assert_redirect(ask(rig, SOURCE, 0, 9, false), ROUTE_ASK, TARGET);
    assert_int_equal(ask(rig, SOURCE, 9, 10, false).reply, ROUTE_TRYAGAIN);
    assert_redirect(ask(rig, TARGET, 9, -1, false), ROUTE_MOVED, SOURCE);
    assert_int_equal(ask(rig, TARGET, 0, 9, true).reply, ROUTE_SERVED);
    assert_int_equal(ask(rig, TARGET, 10, -1, true).reply, ROUTE_SERVED);
    assert_int_equal(ask(rig, TARGET, 9, 10, true).reply, ROUTE_TRYAGAIN);
    assert_redirect(ask(rig, OTHER, 9, -1, true), ROUTE_MOVED, SOURCE);
}

static void moved_slots_stay_with_their_shard_through_a_failover(void **state)
{
    struct rig *rig = *state;
    start(rig, 0);
    rig_await(rig, NOTICE_RESHARD_FINISHED, TARGET, ANYONE);
    rig_settle(rig);
    rig_inject(rig, CRASH, HOST(TARGET), FOR_GOOD);
    rig_await(rig, NOTICE_PROMOTED, TARGET + 1, TARGET);
    rig_run(rig, RIG_TICK_MS);
    assert_redirect(ask(rig, OTHER, 0, -1, false), ROUTE_MOVED, TARGET + 1);
    assert_views_agree(rig, 90);
}

static void r50_a_replica_that_missed_the_moves_learns_them_from_the_bus(void **state)
{
    struct rig *rig = *state;
    start(rig, 0);
    run_into_first_slot(rig);
    rig_inject(rig, CRASH, HOST(3), 1000);
    rig_await(rig, NOTICE_RESHARD_FINISHED, TARGET, ANYONE);
    assert_int_equal(slots_given_to(rig, 3, NEW_SHARD), 0);
    rig_settle(rig);
    assert_views_agree(rig, 90);
}

static void crash_source_in_mid_move(struct rig *rig)
{
    start(rig, 0);
    run_into_first_slot(rig);
    rig_inject(rig, CRASH, HOST(SOURCE), FOR_GOOD);
    assert_int_equal(rig_await(rig, NOTICE_RESHARD_STOPPED, SOURCE, ANYONE).reason,
                     REASON_UNREACHABLE);
    rig_await(rig, NOTICE_PROMOTED, 3, SOURCE);
    rig_run(rig, RIG_TICK_MS);
}

static void a_failover_in_mid_move_strands_the_keys_that_had_moved(void **state)
{
    struct rig *rig = *state;
    crash_source_in_mid_move(rig);
    assert_int_equal(ask(rig, 3, 0, -1, false).reply, ROUTE_SERVED);
    assert_int_equal(reshard_outcome(rig->cluster).stranded_keys, 10);
    assert_false(reshard_outcome(rig->cluster).finished);
}

static void valkey_keeps_redirecting_after_such_a_failover(void **state)
{
    struct rig *rig = *state;
    rig->settings.version = VALKEY_8;
    crash_source_in_mid_move(rig);
    assert_redirect(ask(rig, 3, 0, -1, false), ROUTE_ASK, TARGET);
    assert_int_equal(reshard_outcome(rig->cluster).stranded_keys, 0);
}

static void a_migrate_that_times_out_leaves_the_keys_at_both_ends(void **state)
{
    struct rig *rig = *state;
    rig->settings.reshard.timeout_ns = 500 * NS_PER_MS;
    start(rig, 0);
    run_into_first_slot(rig);
    rig_mark(rig);
    rig_inject(rig, FREEZE, HOST(TARGET), 1000);
    struct notice stop = rig_await(rig, NOTICE_RESHARD_STOPPED, SOURCE, ANYONE);
    assert_int_equal(stop.reason, REASON_MIGRATE_TIMED_OUT);
    assert_between(rig_ms(rig, stop), 500, 502);
    rig_run(rig, 1000);
    assert_int_equal(ask(rig, SOURCE, 10, 19, false).reply, ROUTE_SERVED);
    assert_int_equal(ask(rig, TARGET, 10, 19, true).reply, ROUTE_SERVED);
}

static int failovers_moving_a_hash(struct rig *rig, int64_t fields)
{
    rig->settings.reshard.big_key.elements = fields;
    int failovers = 0;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        start(rig, seed);
        rig_run(rig, 30000);
        failovers += rig_count(rig, NOTICE_PROMOTED, 3, SOURCE);
    }
    return failovers;
}

static void r71_a_big_key_blocks_the_bus_and_causes_a_failover(void **state)
{
    struct rig *rig = *state;
    assert_int_equal(failovers_moving_a_hash(rig, 500000), 0);
    assert_int_equal(failovers_moving_a_hash(rig, 3000000), SEEDS);
    assert_near(rig_await(rig, NOTICE_MIGRATE_BLOCKS, SOURCE, TARGET).value, 3 * 2089, 0.01);
    assert_int_equal(rig_await(rig, NOTICE_RESHARD_STOPPED, SOURCE, ANYONE).reason,
                     REASON_NO_LONGER_PRIMARY);
}

static void atomic_migration_moves_it_without_one(void **state)
{
    struct rig *rig = *state;
    rig->settings.version = REDIS_8;
    assert_true(failovers_moving_a_hash(rig, 3000000) > SEEDS / 2);
    rig->settings.reshard.method = RESHARD_ATOMIC;
    assert_int_equal(failovers_moving_a_hash(rig, 3000000), 0);
    assert_int_equal(rig_count(rig, NOTICE_PFAIL, ANYONE, ANYONE), 0);
    assert_views_agree(rig, 90);
}

static void views_agree_after_any_mishap_in_mid_move(void **state)
{
    struct rig *rig = *state;
    static const enum mishap mishaps[] = {CRASH, FREEZE, CUT_OFF, HEAVY_LOSS, LONG_DELAY};
    rig->settings.reshard.keys = SLOT_COUNT;
    rig->settings.require_full_coverage = false; /* R79 */
    for (uint64_t seed = 0; seed < 80; seed++) {
        struct random random = random_stream(seed, 0, 0);
        rig->settings.version = seed % REDIS_VERSION_COUNT;
        start(rig, seed);
        rig_await(rig, NOTICE_SLOT_MOVED, TARGET, ANYONE);
        cluster_run(rig->cluster,
                    cluster_now_ns(rig->cluster) + random_below(&random, 150 * NS_PER_MS));
        rig_inject(rig, mishaps[random_below(&random, G_N_ELEMENTS(mishaps))],
                   HOST(random_below(&random, rig->hosts)), random_below(&random, 8000));
        rig_run(rig, 10000);
        rig_settle(rig);
        rig_run(rig, 10000);
        assert_views_agree(rig, slots_given_to(rig, 0, NEW_SHARD));
    }
}

static double seconds_to_move(struct rig *rig, int64_t slot_count, int64_t keys_per_slot,
                              int64_t pipeline)
{
    rig->strangers = 0;
    rig->network.rtt.scale_ns = 30 * NS_PER_US;
    struct reshard_settings *reshard = &rig->settings.reshard;
    reshard->add_node = false;
    reshard->slots = slot_count;
    reshard->keys = keys_per_slot * SLOT_COUNT;
    reshard->pipeline = pipeline;
    start(rig, 0);
    return rig_await_ms(rig, NOTICE_RESHARD_FINISHED, 0, ANYONE) / 1000;
}

/* The measured runs are good to a factor of about 1.5. */
static void takes_about_as_long_as_redis_cli(void **state)
{
    assert_near(seconds_to_move(*state, 1000, 0, 10), 1.5, 0.34);
    assert_near(seconds_to_move(*state, 1000, 104, 10), 3.8, 0.34);
    assert_near(seconds_to_move(*state, 1000, 104, 100), 1.5, 0.5);
}

static void big_keys_cost_what_was_measured(void **state)
{
    struct redis_settings *settings = &((struct rig *)*state)->settings;
    settings->reshard.big_key = (struct big_key){BIG_KEY_SORTED_SET, .elements = 100000};
    struct move_cost cost = cost_of_migrate(settings, 0, true);
    assert_near(cost.dump_ns + cost.restore_ns + cost.delete_ns, 173e6, 0.01);
    assert_near(cost.restore_ns, 57e6, 0.01);
    settings->version = VALKEY_9;
    settings->reshard.big_key = (struct big_key){BIG_KEY_STRING, .bytes = 200000000};
    cost = cost_of_migrate(settings, 0, true);
    assert_near(cost.dump_ns + cost.restore_ns, 2 * 697e6, 0.01);
}

#define reshard_test(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

/* On Redis 7.0.15, with 3,000,000 fields, the four blocked from 0.0 to 6.3 s, 2.1 to 4.3 s, 4.4 to
 * 6.6 s and 6.4 to 8.8 s. */
static void each_replica_blocks_after_its_primary(void **state)
{
    struct rig *rig = *state;
    rig->settings.node_timeout_ns = 15 * NS_PER_S;
    rig->settings.reshard.big_key.elements = 3000000;
    start(rig, 1);
    rig_await(rig, NOTICE_MIGRATE_BLOCKS, SOURCE, TARGET);
    const int hosts[] = {SOURCE, TARGET, TARGET + 1, 3};
    const bool blocked[][G_N_ELEMENTS(hosts)] = {
        {1, 0, 0, 0}, {1, 1, 0, 0}, {1, 0, 1, 0}, {0, 0, 0, 1}};
    for (size_t phase = 0; phase < G_N_ELEMENTS(blocked); phase++) {
        rig_run(rig, phase ? 2150 : 1000);
        for (size_t i = 0; i < G_N_ELEMENTS(hosts); i++)
            assert_int_equal(world_backlog_ns(cluster_world(rig->cluster), hosts[i]) >
                                 100 * NS_PER_MS,
                             blocked[phase][i]);
    }
}

static void both_ends_can_fail_over(void **state)
{
    struct rig *rig = *state;
    rig->settings.reshard.add_node = false;
    rig->settings.reshard.to_shard = OTHER;
    rig->strangers = 0;
    rig->settings.require_full_coverage = false;
    rig->settings.reshard.big_key.elements = 10000000;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        start(rig, seed);
        assert_between(rig_await_ms(rig, NOTICE_PROMOTED, 3, SOURCE), 2000, 6800);
        assert_between(rig_await_ms(rig, NOTICE_PROMOTED, 4, OTHER), 8800, 14000);
    }
}

/* R72, R79 */
static void a_target_whose_source_is_failed_over_stays_down(void **state)
{
    struct rig *rig = *state;
    rig->settings.reshard.big_key.elements = 10000000;
    start(rig, 1);
    assert_int_equal(rig_await(rig, NOTICE_RESHARD_STOPPED, TARGET, ANYONE).reason,
                     REASON_CLUSTER_DOWN);
    rig_run(rig, 60000);
    assert_true(cluster_node(rig->cluster, 3).ok);
    assert_false(cluster_node(rig->cluster, TARGET).ok);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        reshard_test(a_new_node_joins_and_takes_slots_from_every_shard),
        reshard_test(r72_an_open_slot_redirects_by_where_the_keys_are),
        reshard_test(moved_slots_stay_with_their_shard_through_a_failover),
        reshard_test(r50_a_replica_that_missed_the_moves_learns_them_from_the_bus),
        reshard_test(a_failover_in_mid_move_strands_the_keys_that_had_moved),
        reshard_test(valkey_keeps_redirecting_after_such_a_failover),
        reshard_test(a_migrate_that_times_out_leaves_the_keys_at_both_ends),
        reshard_test(r71_a_big_key_blocks_the_bus_and_causes_a_failover),
        reshard_test(atomic_migration_moves_it_without_one),
        reshard_test(views_agree_after_any_mishap_in_mid_move),
        reshard_test(takes_about_as_long_as_redis_cli),
        reshard_test(big_keys_cost_what_was_measured),
        reshard_test(each_replica_blocks_after_its_primary),
        reshard_test(both_ends_can_fail_over),
        reshard_test(a_target_whose_source_is_failed_over_stays_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
