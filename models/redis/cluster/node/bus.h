/* bus.h: a node's outbound links, and everything that it sends (R7, R8, R12, R73). */
#pragma once
#include "models/redis/cluster/node/pong_time.h"

/* Starts a connect. If it is bound to be refused it makes no socket, and the link only seems to
 * exist until the tick closes it (R18). */
void bus_connect(struct view *view, int peer);
void bus_connected(struct view *view, int peer);
void bus_close(struct view *view, int peer);
/* For a link that the world has already closed. */
void bus_link_lost(struct view *view, int peer);
/* The peer whose outbound link an event is on. */
int bus_linked_peer(const struct view *view, const struct world_event *event);

static inline void bus_note_ping(struct view *view, int peer)
{
    if (!(view->flags[peer] & (PEER_PINGED | PEER_UNLINKED))) {
        view_raise(view, peer, PEER_PINGED);
        view->peers[peer].ping_ms = view->now_ms;
    }
}

/* A PING or a PONG that bypasses the network. The reader must hear it next. */
const struct message *bus_hand_over(struct view *view, enum message_type type,
                                    const struct view *reader);
/* The same, with nothing of the header but the type, the sender and the current epoch. */
const struct message *bus_hand_over_gossip(struct view *view, enum message_type type,
                                           const struct view *reader);
void bus_ping(struct view *view, int peer);
/* Answers on the connection that a message came in on. */
void bus_reply(struct view *view, uint32_t socket, enum message_type type, int recipient);
/* Dropped if there is no link. `subject` is the node that a FAIL or an UPDATE is about. */
void bus_send(struct view *view, int peer, enum message_type type, int subject);
void bus_broadcast(struct view *view, enum message_type type, int subject);
