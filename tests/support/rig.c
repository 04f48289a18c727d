#include "tests/support/rig.h"

#include <inttypes.h>

#include "models/redis/server/server.h"
#include "sim/world/faults.h"

enum { MOST_HOSTS_STRUCK = 32, PATIENCE_MS = 300000 };

static const struct {
    enum fault_kind kind;
    struct fault_config config;
} mishaps[MISHAP_COUNT] = {
    [CRASH] = {FAULT_CRASH, {.name = "crash", .comeback = COMEBACK_WITH_DATA}},
    [CRASH_LOSING_DATA] = {FAULT_CRASH, {.name = "crash losing data", .comeback = COMEBACK_EMPTY}},
    [CRASH_LOSING_ID] = {FAULT_CRASH,
                         {.name = "crash losing ID", .comeback = COMEBACK_NEW_IDENTITY}},
    [CRASH_AND_RELOAD] = {FAULT_CRASH, {.name = "crash and reload", .comeback = COMEBACK_SAVED}},
    [FREEZE] = {FAULT_PAUSE, {.name = "freeze"}},
    [BLACKHOLE] = {FAULT_BLACKHOLE, {.name = "blackhole"}},
    [CUT_OFF] = {FAULT_PARTITION, {.name = "cut off"}},
    [CUT_INBOUND] = {FAULT_PARTITION, {.name = "cut inbound", .direction = DIRECTION_INBOUND}},
    [CUT_OUTBOUND] = {FAULT_PARTITION, {.name = "cut outbound", .direction = DIRECTION_OUTBOUND}},
    [HEAVY_LOSS] = {FAULT_LOSS, {.name = "heavy loss", .loss = 0.4}},
    [LONG_DELAY] = {FAULT_DELAY,
                    {"long delay",
                     .delay = {DISTRIBUTION_EXPONENTIAL, .scale_ns = 400 * NS_PER_MS}}},
    [CLOCK_FORWARD] = {FAULT_CLOCK_STEP, {.name = "clock forward", .step_ns = 3 * NS_PER_S}},
    [CLOCK_BACK] = {FAULT_CLOCK_STEP, {.name = "clock back", .step_ns = -3 * NS_PER_S}},
};

/* One fault for each mishap. rig_inject names its hosts. */
static struct fault_plan *plan_mishaps(void)
{
    struct fault_plan *plan = g_malloc0(sizeof *plan + MISHAP_COUNT * sizeof(struct fault));
    plan->zones = 1;
    plan->count = MISHAP_COUNT;
    for (int i = 0; i < MISHAP_COUNT; i++)
        plan->faults[i] = (struct fault){&mishaps[i].config, mishaps[i].kind, TARGET_NAMED_HOSTS,
                                         .named = g_new(uint32_t, MOST_HOSTS_STRUCK)};
    return plan;
}

int rig_set_up(void **state)
{
    struct rig *rig = g_new0(struct rig, 1);
    rig->settings = (struct redis_settings){
        .shards = 3,
        .replicas = 1,
        .tick_ns = 100600 * NS_PER_US,
        .node_timeout_ns = RIG_TIMEOUT_MS * NS_PER_MS,
        .gossip_percent = 10,
        .replica_validity_factor = 10,
        .require_full_coverage = true,
        .allow_replica_migration = true,
        .migration_barrier = 1,
        .manual_failover_timeout_ns = 5 * NS_PER_S,
        .server.ping_period_ns = 10 * NS_PER_S,
        .server.timeout_ns = 60 * NS_PER_S,
        .server.diskless_sync_delay_ns = 5 * NS_PER_S,
        .server.diskless_sync = true,
        .server.backlog_bytes = 1 << 20,
        .server.backlog_ttl_ns = 3600 * NS_PER_S,
        .server.dataset_bytes = 1 << 30, /* So that a cost for each GB is the whole cost. */
    };
    rig->network = (struct network_config){
        .zones = 1, .rtt = {DISTRIBUTION_CONSTANT, .scale_ns = 200 * NS_PER_US}, .mtu_bytes = 1500};
    rig->plan = plan_mishaps();
    rig->notices = g_array_new(FALSE, FALSE, sizeof(struct notice));
    *state = rig;
    return 0;
}

static void drop_cluster(struct rig *rig)
{
    g_clear_pointer(&rig->cluster, cluster_free);
    g_clear_pointer(&rig->invariants, invariants_free);
}

int rig_tear_down(void **state)
{
    struct rig *rig = *state;
    drop_cluster(rig);
    fault_plan_free(rig->plan);
    g_array_unref(rig->notices);
    g_free(rig);
    return 0;
}

static bool matches(const struct notice *notice, const struct notice *pattern)
{
    return notice->kind == pattern->kind &&
           (pattern->node == ANYONE || notice->node == pattern->node) &&
           (pattern->peer == ANYONE || notice->peer == pattern->peer);
}

static void take_notice(void *context, const struct notice *notice)
{
    struct rig *rig = context;
    g_array_append_val(rig->notices, *notice);
    if (rig->traces)
        print_message("%10.1f ms  node %d: notice %d, reason %d, peer %d, shard %d, epoch %u\n",
                      rig_ms(rig, *notice), notice->node, notice->kind, notice->reason,
                      notice->peer, notice->shard, notice->epoch);
    if (!rig->complaint)
        rig->complaint = invariants_judge(rig->invariants, notice);
    if (rig->complaint || (rig->awaited && matches(notice, rig->awaited)))
        cluster_stop(rig->cluster);
}

void rig_start(struct rig *rig, uint64_t seed)
{
    drop_cluster(rig);
    int shards = (int)rig->settings.shards, members = shards * (1 + (int)rig->settings.replicas);
    rig->seed = seed;
    rig->hosts = members + rig->strangers;
    assert_true(rig->hosts <= RIG_MOST_HOSTS);
    g_autofree int *shard_of_host = g_new(int, rig->hosts);
    for (int host = 0; host < rig->hosts; host++)
        shard_of_host[host] = host < members ? host % shards : NOBODY;

    rig->plan->targets.servers = rig->hosts;
    struct world *world = world_new(&rig->network, rig->plan, rig->hosts + 1, NULL);
    world_seed(world, seed, 0);
    world_draw_clocks(world);
    rig->cluster =
        cluster_new(&rig->settings, world, shard_of_host, rig->no_failover, rig->hosts, seed, 0);
    rig->invariants =
        invariants_new(rig->cluster, shards + reshard_adds_shard(&rig->settings.reshard));
    cluster_observe(rig->cluster, (struct node_observer){.notice = take_notice, .context = rig});
    rig_run(rig, cluster_warm_up_ns(&rig->settings) / NS_PER_MS);
    rig_mark(rig);
}

void rig_mark(struct rig *rig)
{
    rig->mark_ns = cluster_now_ns(rig->cluster);
    g_array_set_size(rig->notices, 0);
}

static double now_ms(const struct rig *rig)
{
    return rig_ms(rig, (struct notice){.at_ns = cluster_now_ns(rig->cluster)});
}

void rig_inject(struct rig *rig, enum mishap mishap, uint32_t hosts, int64_t duration_ms)
{
    if (rig->traces)
        print_message("%10.1f ms  %s: hosts %#x for %" PRId64 " ms\n", now_ms(rig),
                      mishaps[mishap].config.name, hosts, duration_ms);
    struct fault *fault = &rig->plan->faults[mishap];
    fault->count = 0;
    for (int host = 0; host < MIN(rig->hosts, MOST_HOSTS_STRUCK); host++)
        if (hosts & HOST(host))
            fault->named[fault->count++] = host;
    fault->possible = fault->count;
    faults_inject(cluster_world(rig->cluster), mishap,
                  duration_ms == FOR_GOOD ? TIME_NEVER : duration_ms * NS_PER_MS);
    rig_run(rig, 0);
}

static void fail_on(const struct rig *rig, const char *complaint)
{
    if (complaint)
        fail_msg("seed %" PRIu64 ", %s, at %.1f ms: %s", rig->seed,
                 redis_version_names[rig->settings.version], now_ms(rig), complaint);
}

void rig_run(struct rig *rig, int64_t duration_ms)
{
    cluster_run(rig->cluster, cluster_now_ns(rig->cluster) + duration_ms * NS_PER_MS);
    fail_on(rig, rig->complaint);
}

static const struct notice *find(const struct rig *rig, const struct notice *pattern)
{
    for (guint i = 0; i < rig->notices->len; i++)
        if (matches(&g_array_index(rig->notices, struct notice, i), pattern))
            return &g_array_index(rig->notices, struct notice, i);
    return NULL;
}

struct notice rig_await(struct rig *rig, enum notice_kind kind, int node, int peer)
{
    struct notice pattern = {.kind = kind, .node = node, .peer = peer};
    if (!find(rig, &pattern)) {
        rig->awaited = &pattern;
        rig_run(rig, PATIENCE_MS);
        rig->awaited = NULL;
    }
    const struct notice *found = find(rig, &pattern);
    if (found)
        return *found;
    fail_msg("seed %" PRIu64 ", %s: no notice %d from node %d about %d", rig->seed,
             redis_version_names[rig->settings.version], kind, node, peer);
    return pattern;
}

void rig_converge(struct rig *rig)
{
    /* Long enough for two lost elections (R44), a migration (R61) and a full sync (R56). */
    rig_run(rig, 12 * rig->settings.node_timeout_ns / NS_PER_MS + 20000);
    fail_on(rig, invariants_judge_views(rig->invariants));
}

void rig_settle(struct rig *rig)
{
    for (int waited_ms = 0; waited_ms < PATIENCE_MS; waited_ms += 1000) {
        if (!invariants_judge_views(rig->invariants) && cluster_is_quiescent(rig->cluster) &&
            servers_next_change_ns(cluster_servers(rig->cluster)) == TIME_NEVER)
            return;
        rig_run(rig, 1000);
    }
    fail_on(rig, invariants_judge_views(rig->invariants));
    fail_on(rig, "the views agree, but the cluster does not settle");
}

double rig_await_ms(struct rig *rig, enum notice_kind kind, int node, int peer)
{
    return rig_ms(rig, rig_await(rig, kind, node, peer));
}

double rig_ms(const struct rig *rig, struct notice notice)
{
    return (double)(notice.at_ns - rig->mark_ns) / NS_PER_MS;
}

int rig_count(const struct rig *rig, enum notice_kind kind, int node, int peer)
{
    struct notice pattern = {.kind = kind, .node = node, .peer = peer};
    int count = 0;
    for (guint i = 0; i < rig->notices->len; i++)
        count += matches(&g_array_index(rig->notices, struct notice, i), &pattern);
    return count;
}

int rig_count_reason(const struct rig *rig, enum notice_kind kind, enum notice_reason reason)
{
    int count = 0;
    for (guint i = 0; i < rig->notices->len; i++) {
        const struct notice *notice = &g_array_index(rig->notices, struct notice, i);
        count += notice->kind == kind && notice->reason == reason;
    }
    return count;
}
