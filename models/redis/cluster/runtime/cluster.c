#include "models/redis/cluster/cluster.h"

#include <stdlib.h>
#include <string.h>

#include "models/redis/cluster/node/lifecycle.h"
#include "models/redis/cluster/node/manual_failover.h"
#include "models/redis/cluster/node/membership.h"
#include "models/redis/cluster/node/node_table.h"
#include "models/redis/cluster/node/pong_time.h"
#include "models/redis/cluster/node/receive.h"
#include "models/redis/cluster/node/roles.h"
#include "models/redis/cluster/node/saving.h"
#include "models/redis/cluster/node/slot_claims.h"
#include "models/redis/cluster/node/tick.h"
#include "models/redis/cluster/reshard/tool.h"
#include "sim/base/aligned.h"
#include "sim/world/faults.h"

#define PROMPT_TRIP_NS (NOMINAL_TICK_NS / 20)
#define MOST_SLOWER_SHARE 0.01
/* Wall clocks start far enough from 0 for that to be long ago, whatever steps they take. */
#define WALL_EPOCH_NS (100 * NS_PER_YEAR)

enum {
    PROTOCOL_STREAM = 0x10000,
    SERVER_STREAM,
    WARM_UP_PING_INTERVALS = 4,
    WARM_UP_MENTIONS = 20
};

enum { PINGS_TO_FALL_INTO_STEP = 45, MANY_HOSTS_OUT_OF_STEP = 100 };

enum { BYTES_PER_NODE_PAIR = 85, BYTES_PER_LINK = 40, BYTES_PER_PAIR_AND_SUSPECT = 5 };

static int64_t ping_interval_ms(const struct redis_settings *settings)
{
    int64_t chosen_ms = settings->ping_interval_ns / NS_PER_MS;
    return chosen_ms ? chosen_ms : settings->node_timeout_ns / NS_PER_MS / 2;
}

int64_t cluster_warm_up_ns(const struct redis_settings *settings)
{
    int64_t by_pings_ms = WARM_UP_PING_INTERVALS * MAX(ping_interval_ms(settings), MS_PER_S);
    /* However long the timeout, each node hears a message a second about a share of the others. */
    int64_t by_gossip_ms = WARM_UP_MENTIONS * MS_PER_S * 100 / settings->gossip_percent;
    return MIN(by_pings_ms, by_gossip_ms) * NS_PER_MS;
}

/* Gossip rounds pong times down to whole seconds (R24). If the ping interval fits evenly into one
 * or two of those, the pings slowly fall into step. In a large cluster that changes little. */
static bool falls_into_step(const struct redis_settings *settings, int host_count)
{
    return 2 * MS_PER_S % MAX(ping_interval_ms(settings), 1) == 0 &&
           host_count < MANY_HOSTS_OUT_OF_STEP;
}

int64_t cluster_first_warm_up_ns(const struct redis_settings *settings, int host_count)
{
    return falls_into_step(settings, host_count)
               ? PINGS_TO_FALL_INTO_STEP * MAX(ping_interval_ms(settings), MS_PER_S) * NS_PER_MS
               : cluster_warm_up_ns(settings);
}

static bool brings_new_ids(const struct fault_plan *plan)
{
    for (uint32_t i = 0; plan && i < plan->count; i++)
        if (plan->faults[i].config->comeback == COMEBACK_NEW_IDENTITY)
            return true;
    return false;
}

static int count_nodes(const struct fault_plan *plan, int host_count)
{
    return brings_new_ids(plan) ? 2 * host_count : host_count;
}

double cluster_bytes(const struct fault_plan *plan, int host_count)
{
    double node_count = count_nodes(plan, host_count);
    return BYTES_PER_NODE_PAIR * node_count * node_count +
           BYTES_PER_LINK * (double)host_count * host_count;
}

/* Past half of the hosts, more suspects leave fewer to report them. */
double cluster_incident_bytes(const struct fault_plan *plan, int host_count)
{
    double hosts = host_count, suspects = 0;
    for (uint32_t i = 0; i < plan->count; i++) {
        const struct fault *fault = &plan->faults[i];
        double groups = fault_targets_zones(fault)    ? plan->zones
                        : fault_targets_groups(fault) ? plan->targets.machines
                                                      : hosts;
        if (fault_impairs(fault) && !fault->config->stagger_ns)
            suspects = MAX(suspects, (fault->rolls ? 1 : fault->count) * hosts / groups);
    }
    return BYTES_PER_PAIR_AND_SUSPECT * hosts * hosts * MIN(suspects, hosts / 2);
}

/* Returns where in the block the array will start. */
static size_t reserve(struct cluster *cluster, size_t count, size_t item_bytes)
{
    size_t start = cluster->block_bytes;
    size_t lines = (count * item_bytes + CACHE_LINE_BYTES - 1) / CACHE_LINE_BYTES;
    cluster->block_bytes += lines * CACHE_LINE_BYTES;
    return start;
}

static void allocate_block(struct cluster *cluster)
{
    size_t count = cluster->node_count;
    size_t peers = reserve(cluster, count * count, sizeof *cluster->peers);
    size_t shards = reserve(cluster, count * cluster->shard_count, sizeof *cluster->shards);
    size_t nodes = reserve(cluster, count, sizeof *cluster->nodes);
    size_t histories = reserve(cluster, count, sizeof *cluster->histories);
    size_t pongs = reserve(cluster, count * count, sizeof *cluster->pongs);
    size_t hosts = reserve(cluster, cluster->host_count, sizeof *cluster->node_on_host);
    size_t primaries = reserve(cluster, cluster->shard_count, sizeof *cluster->reshard_primaries);
    size_t claims = reserve(cluster, count * cluster->claim_words, sizeof *cluster->claims);
    size_t flags = reserve(cluster, count * count, sizeof *cluster->flags);
    size_t codes = reserve(cluster, count * row_length(count), sizeof *cluster->codes);
    size_t members = reserve(cluster, (count + 1) * (count + 1), sizeof *cluster->members);
    size_t starts = reserve(cluster, (count + 1) * (count + 1), sizeof *cluster->bucket_starts);
    size_t samples = reserve(cluster, node_table_sample_room(count), sizeof *cluster->samples);
    size_t sets = reserve(cluster, node_table_set_room(count), sizeof *cluster->sample_sets);
    size_t untouched = reserve(cluster, count, sizeof *cluster->untouched_shards);
    char *block = cluster->block = aligned_grow(NULL, 0, cluster->block_bytes);
    memset(block, 0, cluster->block_bytes);
    cluster->peers = (struct peer *)(block + peers);
    cluster->shards = (struct shard_view *)(block + shards);
    cluster->nodes = (struct node *)(block + nodes);
    cluster->histories = (struct node_history *)(block + histories);
    cluster->pongs = (uint32_t *)(block + pongs);
    cluster->node_on_host = (int32_t *)(block + hosts);
    cluster->reshard_primaries = (int32_t *)(block + primaries);
    cluster->claims = (uint64_t *)(block + claims);
    cluster->flags = (uint16_t *)(block + flags);
    cluster->codes = memset(block + codes, CODE_SPARE, count * row_length(count));
    cluster->members = (uint16_t *)(block + members);
    cluster->bucket_starts = (uint16_t *)(block + starts);
    cluster->samples = (uint16_t *)(block + samples);
    cluster->sample_sets = (uint8_t *)(block + sets);
    cluster->untouched_shards = memset(block + untouched, NOBODY, count * sizeof(int16_t));
}

static void announce(void *cluster, int host, enum server_news news)
{
    struct view view = view_of(cluster, cluster_node_on(cluster, host));
    view_notify(&view, notice_of_news(&view.cluster->servers, host, news, view_primary(&view)));
}

static struct node_config config_of(const struct redis_settings *settings)
{
    return (struct node_config){settings, &redis_version_rules[settings->version],
                                settings->node_timeout_ns / NS_PER_MS, ping_interval_ms(settings)};
}

struct cluster *cluster_new(const struct redis_settings *settings, struct world *world,
                            const int *shard_of_host, const bool *no_failover, int host_count,
                            uint64_t seed, uint64_t batch)
{
    int node_count = count_nodes(world->plan, host_count);
    g_assert(node_count <= INT16_MAX);
    int moving_slots = settings->reshard.at_ns ? reshard_slot_count(settings) : 0;
    int claim_words = (moving_slots + CLAIM_WORD_BITS - 1) / CLAIM_WORD_BITS;
    uint32_t most_entries = 2 * node_count + claim_words;
    struct cluster *cluster = g_new(struct cluster, 1);
    *cluster = (struct cluster){
        .settings = settings,
        .configs = {config_of(settings), config_of(settings_after_rollout(settings))},
        .no_failover = no_failover,
        .host_count = host_count,
        .node_count = node_count,
        .shard_count = settings->shards + reshard_adds_shard(&settings->reshard),
        .claim_words = claim_words,
        .world = world,
        .last_new_node = host_count - 1,
        .report_tables = g_new0(struct report_table, node_count),
        .inbox = g_malloc(message_bytes(most_entries)),
        .watched = g_new(uint16_t, node_count),
        .pinged = g_new(struct pinged_peer, node_count),
        .listed = g_new(uint16_t, node_count),
        .marks = aligned_grow(NULL, 0, row_length(node_count)),
        .drawn_for = g_new0(uint64_t, node_count),
    };
    message_store_init(&cluster->messages, most_entries);
    allocate_block(cluster);
    cluster_reseed(cluster, seed, batch);
    cluster->wall_origin_ns = WALL_EPOCH_NS + random_below(&cluster->random, NS_PER_S);
    struct server_context context = {{&settings->server, &settings_after_rollout(settings)->server},
                                     world,
                                     TIMER_REPLICATION,
                                     CHANNEL_REPLICATION,
                                     announce,
                                     cluster,
                                     TIMER_EXIT,
                                     lifecycle_is_unsafe_to_stop,
                                     lifecycle_hand_over};
    servers_init(&cluster->servers, context, host_count, cluster->wall_origin_ns,
                 cluster->servers.random);
    lifecycle_settle(cluster, shard_of_host);
    return cluster;
}

void cluster_free(struct cluster *cluster)
{
    if (!cluster)
        return;
    world_free(cluster->world);
    message_store_free(&cluster->messages);
    for (int node = 0; node < cluster->node_count; node++)
        report_table_free(&cluster->report_tables[node]);
    g_free(cluster->report_tables);
    servers_clear(&cluster->servers);
    aligned_recycle(cluster->block, cluster->block_bytes);
    g_free(cluster->inbox);
    g_free(cluster->watched);
    g_free(cluster->pinged);
    g_free(cluster->listed);
    free(cluster->marks);
    g_free(cluster->drawn_for);
    g_free(cluster);
}

void cluster_copy(struct cluster *to, const struct cluster *from)
{
    g_assert(to->block_bytes == from->block_bytes);
    world_copy(to->world, from->world);
    to->random = from->random;
    to->wall_origin_ns = from->wall_origin_ns;
    to->counters = from->counters;
    to->memory_ends_ns = from->memory_ends_ns;
    to->last_new_node = from->last_new_node;
    to->shared_table = from->shared_table;
    to->reshard_plan = from->reshard_plan;
    to->reshard = from->reshard;
    message_store_copy(&to->messages, &from->messages);
    for (int node = 0; node < from->node_count; node++)
        report_table_copy(&to->report_tables[node], &from->report_tables[node], from->node_count);
    servers_copy(&to->servers, &from->servers);
    memcpy(to->block, from->block, from->block_bytes);
}

void cluster_reseed(struct cluster *cluster, uint64_t seed, uint64_t batch)
{
    cluster->seed = seed;
    cluster->stream = batch;
    cluster->random = random_stream(seed, batch, PROTOCOL_STREAM);
    cluster->servers.random = random_stream(seed, batch, SERVER_STREAM);
    cluster->shared_table.oldest_sample = cluster->shared_table.samples_drawn;
}

void cluster_hasten_pings(struct cluster *cluster)
{
    /* How pings fall into step turns on a few milliseconds. */
    bool in_step = falls_into_step(cluster->configs[0].settings, cluster->host_count) ||
                   falls_into_step(cluster->configs[1].settings, cluster->host_count);
    cluster->has_prompt_pings =
        !in_step && !cluster->settings->bus_message_ns &&
        network_late_share(cluster->world->network, PROMPT_TRIP_NS) < MOST_SLOWER_SHARE;
}

void cluster_observe(struct cluster *cluster, struct node_observer observer)
{
    cluster->observer = observer;
}

static void handle_node_event(struct cluster *cluster, const struct world_event *event)
{
    bool ticks = event->kind == TIMER_TICK;
    struct view view =
        view_of(cluster, ticks ? (int)event->subject : cluster->node_on_host[event->host]);
    if (ticks)
        tick_fire(&view);
    else if (event->channel == CHANNEL_BUS)
        receive_bus_event(&view, event);
    else
        server_handle(&cluster->servers, event);
    tick_before_sleep(&view);
}

static void handle_host_timer(struct cluster *cluster, uint32_t kind, uint32_t host)
{
    if (!world_running(cluster->world, host))
        return;
    struct view view = view_of(cluster, cluster->node_on_host[host]);
    if (kind == TIMER_SAVED)
        saving_release(&view);
    else if (kind == TIMER_EXIT)
        server_step_shutdown(&cluster->servers, (int)host);
    else if (kind == TIMER_TAKE_OVER)
        cluster_failover(cluster, view.self, FAILOVER_FORCE);
    else
        server_on_timer(&cluster->servers, (int)host);
}

bool cluster_run(struct cluster *cluster, int64_t until_ns)
{
    struct world_event event = {0};
    cluster->stopped = false;
    while (!cluster->stopped && world_next(cluster->world, until_ns, &event)) {
        switch (event.kind) {
        case TIMER_SAVED:
        case TIMER_REPLICATION:
        case TIMER_EXIT:
        case TIMER_TAKE_OVER:
            handle_host_timer(cluster, event.kind, event.subject);
            break;
        case TIMER_RESHARD:
            reshard_on_timer(cluster, event.subject);
            break;
        case WORLD_DROPPED:
            if (!servers_drop_message(&cluster->servers, event.subject))
                message_free(&cluster->messages, event.subject);
            break;
        case WORLD_FAULT_BEGAN:
        case WORLD_FAULT_ENDED:
            lifecycle_handle_fault(cluster, &event);
            if (cluster->observer.fault)
                cluster->observer.fault(cluster->observer.context, &event);
            break;
        case WORLD_STOP_DUE:
        case WORLD_ROLLOUT_ENDED:
            if (cluster->observer.operation)
                cluster->observer.operation(cluster->observer.context, &event);
            break;
        default:
            handle_node_event(cluster, &event);
        }
    }
    return !cluster->stopped;
}

void cluster_fast_forward(struct cluster *cluster, int64_t duration_ns)
{
    for (int host = 0; host < cluster->host_count; host++) {
        struct view view = view_of(cluster, cluster->node_on_host[host]);
        if (world_running(cluster->world, host))
            server_admit_writes(&cluster->servers, host, tick_write_access(&view));
    }
    faults_fast_forward(cluster->world, duration_ns);
    servers_fast_forward(&cluster->servers, duration_ns);
    for (int host = 0; host < cluster->host_count; host++) {
        struct view view = view_of(cluster, cluster->node_on_host[host]);
        if (world_running(cluster->world, host) && view_server(&view)->link == LINK_LOADING)
            tick_follow_load(&view);
    }
}

void cluster_stop(struct cluster *cluster)
{
    cluster->stopped = true;
}

bool cluster_failover(struct cluster *cluster, int node, enum failover_mode mode)
{
    struct view view = view_of(cluster, node);
    if (!cluster_node(cluster, node).running || !manual_failover_command(&view, mode))
        return false;
    tick_before_sleep(&view);
    return true;
}

void cluster_terminate(struct cluster *cluster, int host)
{
    struct view view = view_of(cluster, cluster->node_on_host[host]);
    server_terminate(&cluster->servers, host);
    if (view.node->process.armed)
        tick_need_next(&view);
}

bool cluster_meet(struct cluster *cluster, int node, int other)
{
    struct view view = view_of(cluster, node);
    if (!cluster_node(cluster, node).running || cluster->nodes[other].host == view.node->host)
        return false;
    membership_start_handshake(&view, other, true);
    tick_before_sleep(&view);
    return true;
}

bool cluster_forget(struct cluster *cluster, int node, int other)
{
    struct view view = view_of(cluster, node);
    if (!cluster_node(cluster, node).running || view.flags[other] & (PEER_SELF | PEER_UNKNOWN) ||
        other == view_primary(&view))
        return false;
    membership_forget(&view, other, FORGET_BAN_MS);
    tick_before_sleep(&view);
    return true;
}

bool cluster_replicate(struct cluster *cluster, int node, int primary)
{
    struct view view = view_of(cluster, node);
    if (!cluster_node(cluster, node).running || view_is_voter(&view, node) ||
        view.flags[primary] & (PEER_SELF | PEER_UNKNOWN | PEER_REPLICA))
        return false;
    roles_follow(&view, primary, NOTICE_FOLLOWED);
    tick_before_sleep(&view);
    return true;
}
