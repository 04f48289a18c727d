#include "models/redis/cluster/node/prompt_ping.h"

#include "models/redis/cluster/node/bus.h"
#include "models/redis/cluster/node/prefetch.h"
#include "models/redis/cluster/node/receive.h"
#include "models/redis/cluster/node/tick.h"
#include "sim/world/tcp.h"

static bool are_unoccupied(const struct view *view, int peer)
{
    const struct cluster *cluster = view->cluster;
    return world_backlog_ns(cluster->world, cluster->nodes[peer].host) <= 0 &&
           world_backlog_ns(cluster->world, view->node->host) <= 0;
}

/* Within a shard, the offsets are news. */
static bool is_routine(const struct view *view, int peer)
{
    int own = view->cluster->untouched_shards[view->self];
    int other = view->cluster->untouched_shards[peer];
    return own != NOBODY && other != NOBODY && own != other && are_unoccupied(view, peer);
}

bool prompt_ping(struct view *view, int peer)
{
    struct cluster *cluster = view->cluster;
    bool routine = cluster->has_prompt_pings && is_routine(view, peer);
    if (!routine && (!cluster->has_prompt_pings || !view->peers[peer].socket)) {
        bus_ping(view, peer);
        return false;
    }
    prefetch_for_gossip(cluster, peer);
    cluster->pinged[cluster->pinged_count++] = (struct pinged_peer){peer, routine};
    if (routine) {
        prefetch_for_pong(view, peer);
        return true;
    }
    bus_note_ping(view, peer);
    tcp_prefetch(cluster->world, view->peers[peer].socket);
    prefetch_record(cluster, peer, view->self);
    return false;
}

static bool is_prompt(const struct view *view, int peer)
{
    const struct cluster *cluster = view->cluster;
    return view->peers[peer].socket && tcp_is_idle(cluster->world, view->peers[peer].socket) &&
           cluster->node_on_host[cluster->nodes[peer].host] == peer && are_unoccupied(view, peer);
}

static void hand_over(struct view *sender, struct view *reader, enum message_type type,
                      bool routine)
{
    if (routine)
        receive_routine_message(reader, bus_hand_over_gossip(sender, type, reader));
    else
        receive_prompt_message(reader, bus_hand_over(sender, type, reader));
}

void prompt_ping_send_all(struct view *view)
{
    struct cluster *cluster = view->cluster;
    int count = cluster->pinged_count;
    cluster->pinged_count = 0;
    for (int i = 0; i < count; i++) {
        struct pinged_peer ping = cluster->pinged[i];
        if (!ping.is_routine && !is_prompt(view, ping.peer)) {
            bus_send(view, ping.peer, MESSAGE_PING, NOBODY);
            continue;
        }
        struct view other = view_of(cluster, ping.peer);
        hand_over(view, &other, MESSAGE_PING, ping.is_routine);
        tick_before_sleep(&other);
        cluster->pinged[cluster->pinged_count++] = ping;
    }
}

void prompt_ping_hear_pongs(struct view *view)
{
    struct cluster *cluster = view->cluster;
    for (int i = 0; i < cluster->pinged_count; i++) {
        struct pinged_peer ping = cluster->pinged[i];
        struct view other = view_of(cluster, ping.peer);
        /* An earlier pong may have had it close the link. */
        if (ping.is_routine || view->peers[ping.peer].socket)
            hand_over(&other, view, MESSAGE_PONG, ping.is_routine);
    }
    cluster->pinged_count = 0;
}
