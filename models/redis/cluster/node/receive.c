#include "models/redis/cluster/node/receive.h"

#include <string.h>

#include "models/redis/cluster/node/bus.h"
#include "models/redis/cluster/node/detection.h"
#include "models/redis/cluster/node/election.h"
#include "models/redis/cluster/node/gossip.h"
#include "models/redis/cluster/node/manual_failover.h"
#include "models/redis/cluster/node/membership.h"
#include "models/redis/cluster/node/pong_time.h"
#include "models/redis/cluster/node/prefetch.h"
#include "models/redis/cluster/node/roles.h"
#include "models/redis/cluster/node/saving.h"
#include "models/redis/cluster/node/tick.h"
#include "sim/world/tcp.h"

/* R14, R49. Returns whether the sender is known. */
static bool hear_header(struct view *view, const struct message *message, bool is_inbound)
{
    struct peer *sender = &view->peers[message->sender];
    uint16_t *flags = &view->flags[message->sender];
    /* A node that has taken over an address meets itself when it dials the former ID. */
    if (*flags & (PEER_UNKNOWN | PEER_SELF))
        return false;
    sender->data_ms = view->now_ms;
    sender->offset = message->offset;
    *flags = (*flags & ~PEER_SEES_PRIMARY_FAILED) |
             (message->primary_failed ? PEER_SEES_PRIMARY_FAILED : 0);
    view->node->current_epoch = MAX(view->node->current_epoch, message->current_epoch);
    if (message->config_epoch > sender->config_epoch) {
        sender->config_epoch = message->config_epoch;
        saving_start(view);
        election_hear_epoch(view, message->config_epoch);
    }
    if (view->node->process.manual.ends_ms)
        manual_failover_hear_header(view, message);
    if (message->address != sender->address && message->type == MESSAGE_PING && is_inbound)
        membership_hear_address(view, message->sender, message->address);
    return true;
}

static void note_pong(struct view *view, int peer)
{
    pong_set(view, peer, pong_stamp(view->now_ms));
    tick_need_after(view, view->now_ms + view->config->ping_interval_ms);
}

/* R13 */
static void hear_answer(struct view *view, int peer, int sender)
{
    if (peer != sender || view->flags[peer] & PEER_HANDSHAKE)
        membership_hear_identity(view, peer, sender);
    if (peer != sender)
        return;
    view->flags[peer] &= ~(PEER_PINGED | PEER_OWED_MEET);
    note_pong(view, peer);
    if (view->flags[peer] & PEER_SUSPECTED)
        detection_reconsider(view, peer);
}

/* The part of a PING, PONG or MEET that even a stranger's gets. */
static void hear_greeting(struct view *view, const struct message *message,
                          const struct world_event *event)
{
    if (message->type == MESSAGE_MEET)
        membership_start_handshake(view, message->sender, false);
    if (message->type != MESSAGE_PONG)
        bus_reply(view, event->socket, MESSAGE_PONG, message->sender);
    else if (tcp_is_outbound(event->socket))
        hear_answer(view, bus_linked_peer(view, event), message->sender);
}

static void hear_gossip(struct view *view, const struct message *message)
{
    roles_hear_header(view, message);
    gossip_read(view, message);
}

static void hear_body(struct view *view, const struct message *message, uint32_t socket)
{
    switch (message->type) {
    case MESSAGE_FAIL:
        detection_hear_fail(view, message->sender, message->subject);
        break;
    case MESSAGE_UPDATE:
        roles_hear_update(view, message);
        break;
    case MESSAGE_VOTE_REQUEST:
        election_hear_request(view, message);
        break;
    case MESSAGE_VOTE:
        election_hear_vote(view, message);
        break;
    case MESSAGE_MANUAL_START:
        manual_failover_hear_start(view, message->sender, socket);
        break;
    default:
        hear_gossip(view, message);
    }
}

void receive_prompt_message(struct view *view, const struct message *message)
{
    bool known = hear_header(view, message, true);
    if (message->type == MESSAGE_PONG)
        hear_answer(view, message->sender, message->sender);
    if (known)
        hear_gossip(view, message);
}

void receive_routine_message(struct view *view, const struct message *message)
{
    view->node->current_epoch = MAX(view->node->current_epoch, message->current_epoch);
    if (message->type == MESSAGE_PONG)
        note_pong(view, message->sender);
    gossip_read(view, message);
}

static void hear_message(struct view *view, const struct world_event *event)
{
    /* Whatever is sent in answer may move the pool, so the message is read from a copy. */
    struct cluster *cluster = view->cluster;
    const struct message *pooled = message_at(&cluster->messages, event->subject);
    prefetch_for_header(cluster, pooled, view->self); /* In a burst, the sender asked too early. */
    /* The sender of a PING has not been idle for long when the PONG comes. */
    if (pooled->type == MESSAGE_PING)
        prefetch_for_gossip(cluster, view->self);
    const struct message *message =
        memcpy(cluster->inbox, pooled, message_bytes(pooled->entry_count + cluster->claim_words));
    message_free(&cluster->messages, event->subject);

    bool known = hear_header(view, message, !tcp_is_outbound(event->socket));
    if (message_has_gossip(message->type))
        hear_greeting(view, message, event);
    if (known)
        hear_body(view, message, event->socket);
}

void receive_bus_event(struct view *view, const struct world_event *event)
{
    if (event->kind == WORLD_MESSAGE) {
        hear_message(view, event);
        if (G_UNLIKELY(view->config->settings->bus_message_ns))
            world_occupy(view->cluster->world, event->host, view->config->settings->bus_message_ns);
    } else if (tcp_is_outbound(event->socket)) {
        int peer = bus_linked_peer(view, event);
        if (event->kind == WORLD_CONNECTED)
            bus_connected(view, peer);
        else
            bus_link_lost(view, peer);
        tick_need_next(view);
    }
}
