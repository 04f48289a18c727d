/* The shortcuts that make a large cluster fast must give just what the long way gives. */
#include "models/redis/cluster/node/gossip.h"
#include "models/redis/cluster/node/pong_time.h"
#include "tests/support/rig.h"

enum { SCHEDULES = 150, STEPS = 4, HOSTS_AT_RISK = 8 };

static void start_random_cluster(struct rig *rig, struct random *random, uint64_t seed)
{
    rig->settings.version = (int)random_below(random, REDIS_VERSION_COUNT);
    rig->settings.shards = 4 + random_below(random, 16);
    rig->settings.replicas = 1 + random_below(random, 2);
    rig->settings.node_timeout_ns = (2500 + random_below(random, 8000)) * NS_PER_MS;
    rig->network.clock_skew_ns = random_below(random, 2) * 700 * NS_PER_MS;
    rig_start(rig, seed);
    cluster_hasten_pings(rig->cluster);
}

static void take_random_step(struct rig *rig, struct random *random)
{
    uint32_t timeout_ms = rig->settings.node_timeout_ns / NS_PER_MS;
    enum mishap mishap = random_below(random, MISHAP_COUNT);
    uint32_t hosts = HOST(random_below(random, HOSTS_AT_RISK));
    rig_inject(rig, mishap, hosts, 1 + random_below(random, 4 * timeout_ms));
    rig_run(rig, random_below(random, 3 * timeout_ms));
    int host = (int)random_below(random, rig->hosts);
    if (random_chance(random, 0.3))
        cluster_failover(rig->cluster, cluster_node_on(rig->cluster, host),
                         random_below(random, FAILOVER_TAKEOVER + 1));
}

/* Of every notice, and the bytes on the bus. */
static uint64_t checksum_of_schedule(struct rig *rig, uint64_t seed, bool has_routine_pings)
{
    struct random random = random_stream(seed, 1, 0);
    start_random_cluster(rig, &random, seed);
    for (int host = 0; host < rig->hosts && !has_routine_pings; host++)
        cluster_touch(rig->cluster, host);
    uint64_t sum = 0;
    for (int step = 0; step < STEPS; step++) {
        take_random_step(rig, &random);
        sum = 31 * sum + cluster_is_quiescent(rig->cluster);
    }
    for (guint i = 0; i < rig->notices->len; i++) {
        struct notice notice = g_array_index(rig->notices, struct notice, i);
        sum =
            31 * (31 * (31 * (31 * sum + notice.at_ns) + notice.kind) + notice.node) + notice.peer;
    }
    return 31 * sum + cluster_bus_counters(rig->cluster).bytes;
}

static void routine_pings_change_no_outcome(void **state)
{
    for (uint64_t seed = 0; seed < SCHEDULES; seed++)
        assert_int_equal(checksum_of_schedule(*state, seed, true),
                         checksum_of_schedule(*state, seed, false));
}

static void check_codes(const struct view *view)
{
    struct watch_list list = pong_watch_list(view);
    for (int peer = 0, listed = 0; peer < view->cluster->node_count; peer++) {
        uint16_t flags = view->flags[peer];
        bool is_listed = listed < list.count && list.peers[listed] == peer;
        listed += is_listed;
        int64_t due_ms =
            pong_stamp_ms(pong_of(view, peer), view->now_ms) + view->config->ping_interval_ms;
        assert_int_equal(view->codes[peer] == CODE_UNWATCHED, (flags & PEER_UNWATCHED) != 0);
        if (!(flags & PEER_UNWATCHED) && !is_listed)
            assert_true(!(flags & PEER_EVENTFUL) && due_ms >= MAX(view->now_ms, list.next_ping_ms));
    }
}

static void a_tick_looks_at_every_peer_that_needs_it(void **state)
{
    struct rig *rig = *state;
    for (uint64_t seed = 0; seed < SCHEDULES; seed++) {
        struct random random = random_stream(seed, 2, 0);
        start_random_cluster(rig, &random, seed);
        for (int step = 0; step < STEPS; step++) {
            take_random_step(rig, &random);
            for (int host = 0; host < rig->hosts; host++) {
                struct view view = view_of(rig->cluster, cluster_node_on(rig->cluster, host));
                check_codes(&view);
            }
        }
    }
}

static void pong_times_survive_any_move_of_the_origin(void **state)
{
    struct rig *rig = *state;
    rig_start(rig, 1);
    struct view view = view_of(rig->cluster, 0);
    struct random random = random_stream(1, 3, 0);
    for (int i = 0; i < 10000; i++) {
        int64_t at_ms = view.now_ms + (int64_t)random_below(&random, 400000) - 300000;
        uint32_t stamp = pong_stamp(i % 2 ? at_ms : at_ms - at_ms % MS_PER_S);
        pong_set(&view, 1, stamp);
        for (int move = 0; move < 3; move++) {
            assert_int_equal(pong_of(&view, 1), stamp);
            pong_move_origin(&view, pong_stamp(at_ms + random_below(&random, 300000) - 100000));
        }
    }
}

/* Returns the reader's pong times after one message. Free them. */
static uint32_t *pongs_after_gossip(struct rig *rig, uint64_t seed, bool is_passed)
{
    struct random random = random_stream(seed, 4, 0);
    start_random_cluster(rig, &random, seed);
    take_random_step(rig, &random);
    struct view sender = view_of(rig->cluster, rig->hosts - 1);
    struct view reader = view_of(rig->cluster, rig->hosts - 2);
    g_autofree struct message *message = g_malloc0(message_bytes(gossip_most_entries(&sender)));
    message->sender = sender.self;
    gossip_write(&sender, message, reader.self, is_passed ? &reader : NULL);
    gossip_read(&reader, message);
    uint32_t *pongs = g_new(uint32_t, rig->hosts);
    for (int peer = 0; peer < rig->hosts; peer++)
        pongs[peer] = pong_of(&reader, peer);
    return pongs;
}

static void gossip_that_is_passed_equals_gossip_that_is_read(void **state)
{
    struct rig *rig = *state;
    rig->settings.gossip_percent = 50;
    for (uint64_t seed = 0; seed < SCHEDULES; seed++) {
        g_autofree uint32_t *passed = pongs_after_gossip(rig, seed, true);
        g_autofree uint32_t *read = pongs_after_gossip(rig, seed, false);
        assert_memory_equal(passed, read, rig->hosts * sizeof *read);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        rig_test(routine_pings_change_no_outcome),
        rig_test(a_tick_looks_at_every_peer_that_needs_it),
        rig_test(pong_times_survive_any_move_of_the_origin),
        rig_test(gossip_that_is_passed_equals_gossip_that_is_read),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
