/* The invariants under random clusters and random schedules of faults and commands.
 *
 *     models_redis_random_faults_test              the usual schedules
 *     models_redis_random_faults_test SEED         one schedule, printing all that happens
 *     models_redis_random_faults_test FIRST COUNT  a longer search */
#include <inttypes.h>

#include "sim/world/faults.h"
#include "tests/support/rig.h"

enum { USUAL_SCHEDULES = 2000, MOST_STEPS = 10 };

static const char *program;
static uint64_t first_seed, schedules = USUAL_SCHEDULES;

static void draw_cluster(struct rig *rig, struct random *random)
{
    rig->settings.version = (int)random_below(random, REDIS_VERSION_COUNT);
    rig->settings.shards = 3 + random_below(random, 3);
    rig->settings.replicas = 1 + random_below(random, 2);
    rig->settings.node_timeout_ns = (1000 + random_below(random, 3000)) * NS_PER_MS;
    rig->settings.replica_validity_factor = random_chance(random, 0.5) ? 10 : 0;
    rig->settings.require_full_coverage = random_chance(random, 0.5);
    rig->settings.allow_replica_migration = random_chance(random, 0.5);
    rig->settings.server.diskless_sync_delay_ns = random_below(random, 6) * NS_PER_S;
    rig->settings.server.fork_ns_per_gb = random_below(random, 100) * NS_PER_MS;
    rig->settings.server.transfer_ns_per_gb = random_below(random, 2000) * NS_PER_MS;
    rig->settings.fsync_ns = random_below(random, 3) * 10 * NS_PER_MS;
    rig->settings.server.flush_ns_per_gb = random_below(random, 300) * NS_PER_MS;
    rig->settings.server.load_ns_per_gb = random_below(random, 1000) * NS_PER_MS;
    rig->settings.server.writes_per_s = random_chance(random, 0.5) ? 1000 : 0;
    rig->settings.server.write_bytes = 2000;
    rig->settings.server.buffer_limit.hard_bytes = 12 << 20;
    rig->settings.server.save = (struct save_points){1, {{5 * NS_PER_S, 1}}};
    rig->settings.server.append_only = random_chance(random, 0.3);
    rig->settings.server.diskless_sync = random_chance(random, 0.7);
    rig->settings.server.diskless_load = (int)random_below(random, LOAD_AFTER_FLUSH + 1);
    rig->network.rtt =
        (struct distribution){.kind = DISTRIBUTION_UNIFORM,
                              .scale_ns = 100 * NS_PER_US,
                              .shape = random_chance(random, 0.5) ? 100 * NS_PER_MS : 0};
    rig->network.clock_skew_ns = random_below(random, 300) * NS_PER_MS;
}

static uint32_t draw_hosts(const struct rig *rig, struct random *random)
{
    uint32_t hosts = 0;
    do
        hosts |= HOST(random_below(random, rig->hosts));
    while (random_chance(random, 0.4));
    return hosts;
}

static void order_failover(struct rig *rig, struct random *random)
{
    int node = cluster_node_on(rig->cluster, (int)random_below(random, rig->hosts));
    enum failover_mode mode = random_below(random, FAILOVER_TAKEOVER + 1);
    bool accepted = cluster_failover(rig->cluster, node, mode);
    if (rig->traces && accepted)
        print_message("%15snode %d: CLUSTER FAILOVER, mode %d\n", "", node, mode);
}

/* A lost ID needs an operator (R63), so views need not converge in schedules that allow it. */
static void play_schedule(struct rig *rig, struct random *random, bool may_lose_ids)
{
    uint32_t timeout_ms = rig->settings.node_timeout_ns / NS_PER_MS, longest_ms = 6 * timeout_ms;
    for (uint32_t steps = 1 + random_below(random, MOST_STEPS); steps > 0; steps--) {
        enum mishap mishap = random_below(random, MISHAP_COUNT);
        uint32_t hosts = draw_hosts(rig, random);
        if (mishap != CRASH_LOSING_ID || may_lose_ids)
            rig_inject(rig, mishap, hosts, 1 + random_below(random, longest_ms));
        rig_run(rig, random_below(random, 2 * timeout_ms));
        if (random_chance(random, 0.2))
            order_failover(rig, random);
    }
    while (faults_in_force(cluster_world(rig->cluster)))
        rig_run(rig, timeout_ms);
    if (!may_lose_ids)
        rig_settle(rig);
}

static void invariants_hold(void **state)
{
    struct rig *rig = *state;
    rig->traces = schedules == 1;
    uint64_t promotions = 0, refusals = 0;
    for (uint64_t seed = first_seed; seed < first_seed + schedules; seed++) {
        struct random random = random_stream(seed, 1, 0);
        draw_cluster(rig, &random);
        rig_start(rig, seed);
        play_schedule(rig, &random, random_chance(&random, 0.1));
        promotions += rig_count(rig, NOTICE_PROMOTED, ANYONE, ANYONE);
        refusals += rig_count(rig, NOTICE_VOTE_REFUSED, ANYONE, ANYONE);
    }
    rig->seed = UINT64_MAX;
    /* Schedules too mild to hold contested elections would prove nothing. */
    if (schedules >= USUAL_SCHEDULES)
        assert_true(promotions > schedules / 2 && refusals > schedules / 4);
}

static int tell_how_to_replay(void **state)
{
    const struct rig *rig = *state;
    if (rig->seed != UINT64_MAX)
        print_error("Replay it with: %s %" PRIu64 "\n", program, rig->seed);
    return rig_tear_down(state);
}

int main(int argc, char **argv)
{
    program = argv[0];
    if (argc > 1) {
        first_seed = g_ascii_strtoull(argv[1], NULL, 10);
        schedules = argc > 2 ? g_ascii_strtoull(argv[2], NULL, 10) : 1;
    }
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(invariants_hold, rig_set_up, tell_how_to_replay),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
