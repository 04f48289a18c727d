/* tcp.h: connections that behave like Linux TCP. Each direction is in order, and a lost packet
 * becomes a delay. A paused process's kernel still accepts and acknowledges; a crashed one's
 * refuses and resets.
 *
 * A socket is one end of a connection, and is never 0. Its number is reused, so forget it after
 * tcp_close, WORLD_CLOSED or a crash of its host. The accepting host first hears of its socket in a
 * WORLD_MESSAGE or a WORLD_CLOSED. A connection takes 40 bytes; a healthy send takes one event. */
#pragma once
#include "sim/world/world.h"

/* The retransmission timeout doubles between these, until the sender gives up (tcp_retries2). */
#define TCP_MIN_TIMEOUT_NS (200 * NS_PER_MS)
#define TCP_MAX_TIMEOUT_NS (120 * NS_PER_S)
enum { TCP_MAX_TIMEOUTS = 15 };
#define TCP_GIVE_UP_NS (925 * NS_PER_S) /* All of those together. */

/* Leads to WORLD_CONNECTED or WORLD_CLOSED. `channel` tells the model's kinds of link apart. */
uint32_t tcp_connect_at(struct world *world, uint32_t host, uint32_t peer, uint8_t address,
                        uint8_t channel);

/* The same, at the peer's present address. */
static inline uint32_t tcp_connect(struct world *world, uint32_t host, uint32_t peer,
                                   uint8_t channel)
{
    return tcp_connect_at(world, host, peer, world->hosts[peer].address, channel);
}

/* A connection that is already up, with no event, for building a quiescent state. */
uint32_t tcp_establish(struct world *world, uint32_t host, uint32_t peer, uint8_t channel);
/* Spares a model that is about to make this many the cost of growing by steps. */
void tcp_expect_connections(struct world *world, uint32_t count);
/* `message` is the model's handle. It comes back once, in WORLD_MESSAGE or WORLD_DROPPED.
 * Messages sent during a connect wait for it. */
void tcp_send(struct world *world, uint32_t socket, uint32_t message, uint32_t bytes);
/* Unread messages are dropped. Those already sent still arrive, if the connect had completed. */
void tcp_close(struct world *world, uint32_t socket);

static inline uint32_t tcp_other_end(uint32_t socket)
{
    return socket ^ 1;
}

/* Starts to fetch a connection into the cache, for a send that is soon to come. */
G_ALWAYS_INLINE static inline void tcp_prefetch(const struct world *world, uint32_t socket)
{
    const struct pool *pool = &world->connections;
    const char *connection = (const char *)pool->items + (size_t)(socket / 2) * pool->item_bytes;
    __builtin_prefetch(connection);
    __builtin_prefetch(connection + pool->item_bytes - 1);
}

static inline bool tcp_is_outbound(uint32_t socket)
{
    return !(socket & 1);
}

/* The rest lets a model fuse hops that nothing can disturb. */

/* Whether a connect started now is certain to be refused after one round trip. */
bool tcp_would_refuse(const struct world *world, uint32_t host, uint32_t peer);
/* Whether the connection is up and empty both ways, loses nothing, and has no fault at either
 * end. */
bool tcp_is_idle(const struct world *world, uint32_t socket);
