#include "models/redis/cluster/node/prompt_ping.h"

#include "models/redis/cluster/node/bus.h"
#include "models/redis/cluster/node/prefetch.h"
#include "models/redis/cluster/node/receive.h"
#include "models/redis/cluster/node/tick.h"
#include "sim/world/tcp.h"

void prompt_ping(struct view *view, int peer)
{
    struct cluster *cluster = view->cluster;
    if (!cluster->has_prompt_pings || !view->peers[peer].socket) {
        bus_ping(view, peer);
        return;
    }
    bus_note_ping(view, peer);
    cluster->pinged[cluster->pinged_count++] = peer;
    tcp_prefetch(cluster->world, view->peers[peer].socket);
    prefetch_record(cluster, peer, view->self);
}

static bool is_prompt(const struct view *view, int peer)
{
    const struct cluster *cluster = view->cluster;
    const struct world *world = cluster->world;
    int host = cluster->nodes[peer].host;
    return view->peers[peer].socket && tcp_is_idle(world, view->peers[peer].socket) &&
           cluster->node_on_host[host] == peer && world_backlog_ns(world, host) <= 0 &&
           world_backlog_ns(world, view->node->host) <= 0;
}

void prompt_ping_send_all(struct view *view)
{
    struct cluster *cluster = view->cluster;
    int count = cluster->pinged_count;
    cluster->pinged_count = 0;
    for (int i = 0; i < count; i++) {
        int peer = cluster->pinged[i];
        if (!is_prompt(view, peer)) {
            bus_send(view, peer, MESSAGE_PING, NOBODY);
            continue;
        }
        struct view other = view_of(cluster, peer);
        prefetch_for_gossip(&other);
        receive_prompt_message(&other, bus_hand_over(view, MESSAGE_PING, &other));
        tick_before_sleep(&other);
        cluster->pinged[cluster->pinged_count++] = peer;
    }
}

void prompt_ping_hear_pongs(struct view *view)
{
    struct cluster *cluster = view->cluster;
    for (int i = 0; i < cluster->pinged_count; i++) {
        struct view other = view_of(cluster, cluster->pinged[i]);
        /* An earlier pong may have had it close the link. */
        if (view->peers[other.self].socket)
            receive_prompt_message(view, bus_hand_over(&other, MESSAGE_PONG, view));
    }
    cluster->pinged_count = 0;
}
