#include "models/redis/cluster/node/lifecycle.h"

#include "models/redis/cluster/node/bus.h"
#include "models/redis/cluster/node/detection.h"
#include "models/redis/cluster/node/membership.h"
#include "models/redis/cluster/node/pong_time.h"
#include "models/redis/cluster/node/saving.h"
#include "models/redis/cluster/node/tick.h"
#include "sim/world/faults.h"
#include "sim/world/tcp.h"

static void start_process(struct view *view)
{
    view->node->process = (struct process){.hash_seed = random_bits(&view->cluster->random)};
}

/* R77, R78. Primary i owns shard i. */
static void settle_record(struct view *view, int peer, int shard)
{
    struct cluster *cluster = view->cluster;
    struct peer *record = &view->peers[peer];
    if (peer != view->self) {
        membership_add(view, peer, 0);
        view->flags[peer] &= ~PEER_UNLINKED;
        int64_t age_ms = (int64_t)random_below(&cluster->random, view->config->ping_interval_ms);
        pong_set(view, peer, pong_stamp(view->now_ms - age_ms));
        record->socket = tcp_establish(cluster->world, view->self, peer, CHANNEL_BUS);
    }
    record->config_epoch = peer + 1;
    view->node->current_epoch = record->config_epoch;
    if (peer == shard) {
        record->shard = shard;
        view->shards[shard].owner = peer;
    } else {
        record->primary = shard;
        view->flags[peer] |= PEER_REPLICA;
        view->flags[shard] |= PEER_WANTS_REPLICA;
    }
}

static void settle_view(struct view *view, const int *shard_of_host)
{
    const struct cluster *cluster = view->cluster;
    for (int peer = 0; peer < cluster->host_count; peer++)
        if (shard_of_host[peer] != NOBODY)
            settle_record(view, peer, shard_of_host[peer]);
    view->node->voter_count = cluster->settings->shards;
    view->node->process.ok = true;
    view->node->process.migration_due = false;
    view->node->process.first_evaluation_ms = 1;
}

void lifecycle_settle(struct cluster *cluster, const int *shard_of_host)
{
    tcp_expect_connections(cluster->world, cluster->host_count * cluster->host_count);
    for (int host = 0; host < cluster->host_count; host++) {
        cluster->nodes[host].host = cluster->node_on_host[host] = host;
        struct view view = view_of(cluster, host);
        membership_reset(&view);
        start_process(&view);
        if (shard_of_host[host] != NOBODY)
            settle_view(&view, shard_of_host);
        tick_start_at_random_phase(&view);
    }
    for (int host = cluster->settings->shards; host < cluster->host_count; host++)
        if (shard_of_host[host] != NOBODY)
            server_settle(&cluster->servers, host, shard_of_host[host]);
    /* The claims on single slots that resharding moves are not followed. */
    for (int host = 0; host < cluster->host_count && !cluster->claim_words; host++)
        cluster->untouched_shards[host] = (int16_t)shard_of_host[host];
}

static void crash(struct view *view)
{
    tick_suspend(view);
    server_crash(&view->cluster->servers, view->node->host);
    view->node->process.manual = (struct manual_failover){0};
    for (int peer = 0; peer < view->cluster->node_count; peer++) {
        if (peer != view->self)
            bus_link_lost(view, peer);
        detection_drop_reports(view, peer);
    }
}

/* R63: what nodes.conf keeps of a peer. */
static void reload_record(struct view *view, int peer)
{
    const struct peer *saved = &view->peers[peer];
    view->flags[peer] &= ~(PEER_BANNED | PEER_OWED_MEET | PEER_SEES_PRIMARY_FAILED);
    view->node->process.pfail_count += (view->flags[peer] & PEER_PFAIL) != 0;
    pong_set(view, peer, pong_stamp(view->now_ms));
    view->peers[peer] = (struct peer){.ping_ms = view->now_ms,
                                      .fail_ms = view_calendar_ms(view),
                                      .config_epoch = saved->config_epoch,
                                      .primary = saved->primary,
                                      .shard = saved->shard,
                                      .address = saved->address};
    if (view->flags[peer] & PEER_HANDSHAKE)
        membership_remove(view, peer);
}

static bool is_in_use(const struct cluster *cluster, int node, int restarting_host)
{
    for (int host = 0; host < cluster->host_count; host++) {
        struct view view = view_of(cluster, cluster->node_on_host[host]);
        if (view.self == node || (host != restarting_host && view_primary(&view) == node))
            return true;
    }
    return false;
}

/* A number that no host is using. Once the unused ones run out, the ID that was retired longest ago
 * is removed from every view, as an operator would have done by then. */
static int take_spare_node(struct cluster *cluster, int restarting_host)
{
    int spare = cluster->last_new_node;
    do
        spare = (spare + 1) % cluster->node_count;
    while (is_in_use(cluster, spare, restarting_host));
    cluster->last_new_node = spare;
    for (int host = 0; host < cluster->host_count; host++) {
        struct view view = view_of(cluster, cluster->node_on_host[host]);
        membership_remove(&view, spare);
    }
    return spare;
}

static void restart(struct cluster *cluster, int host, enum comeback comeback)
{
    int former = cluster->node_on_host[host];
    if (comeback == COMEBACK_NEW_IDENTITY) {
        int node = take_spare_node(cluster, host);
        cluster->nodes[node].host = host;
        cluster->node_on_host[host] = node;
    }
    struct view view = view_of(cluster, cluster->node_on_host[host]);
    if (view.self != former)
        membership_reset(&view);
    start_process(&view);
    for (int peer = 0; peer < cluster->node_count; peer++)
        reload_record(&view, peer);
    int primary = view_primary(&view);
    server_restart(&cluster->servers, host, comeback,
                   primary == NOBODY ? NO_PRIMARY : cluster->nodes[primary].host,
                   primary == NOBODY ? 0 : view.peers[primary].address);
    view_notify(&view,
                (struct notice){.kind = NOTICE_RESTARTED, .peer = former, .value = comeback});
    tick_start(&view);
}

void lifecycle_handle_fault(struct cluster *cluster, const struct world_event *event)
{
    bool hits_node = event->host < (uint32_t)cluster->host_count;
    if (hits_node)
        cluster_touch(cluster, cluster->node_on_host[event->host]);
    if (hits_node && event->change != CHANGE_NONE) {
        struct view view = view_of(cluster, cluster->node_on_host[event->host]);
        if (event->change == CHANGE_PAUSED) {
            tick_suspend(&view);
            server_freeze(&cluster->servers, view.node->host);
        } else if (event->change == CHANGE_RESUMED) {
            server_thaw(&cluster->servers, view.node->host);
            saving_release(&view);
            tick_resume(&view);
            tick_before_sleep(&view);
        } else if (event->change == CHANGE_CRASHED) {
            crash(&view);
        } else {
            restart(cluster, event->host, event->comeback);
        }
    }
    /* Ticks were skipped on the strength of steady clocks and of connects that would be refused.
     * A pause changes neither. */
    bool is_pause = cluster->world->plan->faults[event->subject].kind == FAULT_PAUSE;
    for (int host = 0; !is_pause && host < cluster->host_count; host++) {
        struct view view = view_of(cluster, cluster->node_on_host[host]);
        if (view.node->process.armed)
            tick_need_next(&view);
    }
}

/* V16. The command travels behind the last of the stream. */
static void hand_over(const struct view *view)
{
    struct cluster *cluster = view->cluster;
    struct world *world = cluster->world;
    int host = view->node->host;
    for (int other = 0; other < cluster->host_count; other++) {
        const struct server *replica = &cluster->servers.on_host[other];
        if (replica->primary != host || !server_is_synced(&cluster->servers, other) ||
            replica->data.progress.offset != view_server(view)->data.progress.offset ||
            !world_running(world, other) || !faults_leave_linked(world, host, other))
            continue;
        view_notify(view, (struct notice){.kind = NOTICE_SHUTDOWN_FAILOVER,
                                          .peer = cluster->node_on_host[other]});
        int64_t way_ns = network_one_way_ns(world->network, world->hosts[host].zone,
                                            world->hosts[other].zone, &world->network_random);
        world_after(world, bounded_delay_ns(way_ns), TIMER_TAKE_OVER, other);
        return;
    }
}

bool lifecycle_is_unsafe_to_stop(void *cluster, int host)
{
    struct view view = view_of(cluster, cluster_node_on(cluster, host));
    return view_is_voter(&view, view.self);
}

void lifecycle_hand_over(void *cluster, int host)
{
    struct view view = view_of(cluster, cluster_node_on(cluster, host));
    if (view_is_voter(&view, view.self))
        hand_over(&view);
}
