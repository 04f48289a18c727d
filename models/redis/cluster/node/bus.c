#include "models/redis/cluster/node/bus.h"

#include "models/redis/cluster/node/gossip.h"
#include "models/redis/cluster/node/prefetch.h"
#include "models/redis/cluster/node/slot_claims.h"
#include "sim/world/tcp.h"

enum { HEADER_BYTES = 2256, FAIL_BYTES = 2296, UPDATE_BYTES = 4352 };

void bus_connect(struct view *view, int peer)
{
    struct world *world = view->cluster->world;
    uint32_t host = view->node->host, peers_host = view->cluster->nodes[peer].host;
    view->flags[peer] &= ~PEER_UNLINKED;
    view->peers[peer].link_ms = view->now_ms;
    if (view_has_address(view, peer) && tcp_would_refuse(world, host, peers_host))
        view_raise(view, peer, PEER_REFUSED);
    else
        view->peers[peer].socket =
            tcp_connect_at(world, host, peers_host, view->peers[peer].address, CHANNEL_BUS);
}

void bus_connected(struct view *view, int peer)
{
    if (!(view->flags[peer] & PEER_OWED_MEET)) {
        bus_ping(view, peer);
        return;
    }
    bus_send(view, peer, MESSAGE_MEET, NOBODY);
    if (!view->config->rules->repeats_meet)
        view->flags[peer] &= ~PEER_OWED_MEET;
}

void bus_link_lost(struct view *view, int peer)
{
    view->peers[peer].socket = 0;
    view->flags[peer] &= ~PEER_REFUSED;
    view_raise(view, peer, PEER_UNLINKED);
}

void bus_close(struct view *view, int peer)
{
    if (view->peers[peer].socket)
        tcp_close(view->cluster->world, view->peers[peer].socket);
    bus_link_lost(view, peer);
}

int bus_linked_peer(const struct view *view, const struct world_event *event)
{
    int resident = view->cluster->node_on_host[event->peer];
    if (view->peers[resident].socket == event->socket)
        return resident;
    /* It was meant for an ID that has since left that address. */
    int peer = 0;
    while (view->peers[peer].socket != event->socket) {
        peer++;
        g_assert(peer < view->cluster->node_count);
    }
    return peer;
}

/* R49 */
static void write_header(const struct view *view, struct message *message, enum message_type type)
{
    int primary = view_primary(view);
    const struct peer *claimant = &view->peers[primary == NOBODY ? view->self : primary];
    bool in_manual_failover = view->node->process.manual.ends_ms;
    *message = (struct message){
        .type = type,
        .manual = in_manual_failover && (primary == NOBODY || type == MESSAGE_VOTE_REQUEST),
        .primary_failed = primary != NOBODY && view->flags[primary] & PEER_FAIL,
        .address = view->cluster->world->hosts[view->node->host].address,
        .sender = view->self,
        .primary = primary,
        .shard = claimant->shard,
        .config_epoch = claimant->config_epoch,
        .current_epoch = view->node->current_epoch,
        .offset = view_server(view)->data.progress.offset,
    };
}

/* Returns the size of the whole message. */
static uint32_t write_subject(const struct view *view, struct message *message, int subject)
{
    if (subject == NOBODY)
        return HEADER_BYTES;
    message->subject = subject;
    message->subject_shard = view->peers[subject].shard;
    message->subject_epoch = view->peers[subject].config_epoch;
    return message->type == MESSAGE_FAIL ? FAIL_BYTES : UPDATE_BYTES;
}

static inline void count_sent(const struct view *view, int recipient, uint32_t bytes)
{
    struct cluster *cluster = view->cluster;
    const struct host *hosts = cluster->world->hosts;
    bool crosses = hosts[view->node->host].zone != hosts[cluster->nodes[recipient].host].zone;
    cluster->counters.messages++;
    cluster->counters.bytes += bytes;
    cluster->counters.cross_zone_bytes += (uint64_t)crosses * bytes;
}

/* Fills in a message that has room for its gossip, counts it as sent, and returns its bytes. */
static inline uint32_t write_message(struct view *view, struct message *message,
                                     enum message_type type, int recipient, int subject,
                                     const struct view *reader)
{
    struct cluster *cluster = view->cluster;
    write_header(view, message, type);
    prefetch_for_header(cluster, message, recipient);
    uint32_t bytes = message_has_gossip(type)
                         ? HEADER_BYTES + gossip_write(view, message, recipient, reader)
                         : write_subject(view, message, subject);
    if (cluster->claim_words)
        slot_claims_write(view, message);
    count_sent(view, recipient, bytes);
    return bytes;
}

const struct message *bus_hand_over(struct view *view, enum message_type type,
                                    const struct view *reader)
{
    bool is_known = !(reader->flags[view->self] & PEER_UNKNOWN);
    write_message(view, view->cluster->inbox, type, reader->self, NOBODY, is_known ? reader : NULL);
    view->cluster->world->events++; /* It costs about as much as one. */
    return view->cluster->inbox;
}

const struct message *bus_hand_over_gossip(struct view *view, enum message_type type,
                                           const struct view *reader)
{
    struct message *message = view->cluster->inbox;
    message->type = type;
    message->sender = view->self;
    message->current_epoch = view->node->current_epoch;
    count_sent(view, reader->self,
               HEADER_BYTES + gossip_write(view, message, reader->self, reader));
    view->cluster->world->events += type == MESSAGE_PING; /* A pair costs about as much as one. */
    return message;
}

static void transmit(struct view *view, uint32_t socket, enum message_type type, int recipient,
                     int subject)
{
    struct cluster *cluster = view->cluster;
    uint32_t entries = message_has_gossip(type) ? gossip_most_entries(view) : 0;
    uint32_t handle = message_new(&cluster->messages, entries + cluster->claim_words);
    tcp_prefetch(cluster->world, socket);
    if (cluster_is_untouched(cluster, recipient))
        cluster_touch(cluster, view->self);
    uint32_t bytes =
        write_message(view, message_at(&cluster->messages, handle), type, recipient, subject, NULL);
    if (socket)
        tcp_send(cluster->world, socket, handle, bytes);
    else
        message_free(&cluster->messages, handle);
}

void bus_reply(struct view *view, uint32_t socket, enum message_type type, int recipient)
{
    transmit(view, socket, type, recipient, NOBODY);
}

void bus_send(struct view *view, int peer, enum message_type type, int subject)
{
    if (!(view->flags[peer] & PEER_UNLINKED))
        transmit(view, view->peers[peer].socket, type, peer, subject);
}

void bus_ping(struct view *view, int peer)
{
    bus_note_ping(view, peer);
    bus_send(view, peer, MESSAGE_PING, NOBODY);
}

void bus_broadcast(struct view *view, enum message_type type, int subject)
{
    for (int peer = 0; peer < view->cluster->node_count; peer++)
        if (!(view->flags[peer] & (PEER_SELF | PEER_UNKNOWN)))
            bus_send(view, peer, type, subject);
}
