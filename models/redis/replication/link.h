/* link.h: what the two ends of a replication link share. */
#pragma once
#include "models/redis/cluster/state.h"

enum { LINK_PING_BYTES = 14 };

enum link_message_type {
    /* From the replica. */
    LINK_SYNC_REQUEST,
    LINK_ACK,
    /* From the primary. */
    LINK_CONTINUE,
    LINK_FULL_SYNC,
    LINK_SNAPSHOT, /* The end of the transfer, and of the stream that piled up behind it. */
    LINK_KEEPALIVE,
    LINK_STREAM,
};

struct link_message {
    uint8_t type; /* enum link_message_type */
    bool emptied;
    int16_t sender;
    uint32_t record;
    uint64_t history;
    int64_t offset, promised;
};

/* The message describes the sender's data. */
void link_send(const struct view *view, uint32_t socket, enum link_message_type type,
               uint32_t record);

static inline uint64_t link_new_history(struct cluster *cluster)
{
    return random_bits(&cluster->random) | 1;
}

static inline void link_wake_after(const struct view *view, int64_t delay_ns)
{
    world_after(view->cluster->world, delay_ns, TIMER_REPLICATION, (uint32_t)view->node->host);
}

/* Redis times replication with a clock that shows whole seconds. */
static inline int64_t link_age_ms(const struct view *view, int64_t then_ms)
{
    return (view->now_ms / MS_PER_S - then_ms / MS_PER_S) * MS_PER_S;
}

static inline bool link_timed_out(const struct view *view, int64_t heard_ms)
{
    return link_age_ms(view, heard_ms) > view->cluster->settings->repl_timeout_ns / NS_PER_MS;
}

/* followers.c: the primary's end. */
static inline struct follower *follower_at(const struct cluster *cluster, uint32_t record)
{
    return POOL_AT(&cluster->followers, struct follower, record);
}
uint32_t followers_add(struct view *view, int node, uint32_t socket, enum follower_state state);
void followers_on_timer(struct view *view);
void followers_on_message(struct view *view, uint32_t socket, const struct link_message *message);
void followers_on_close(struct view *view, uint32_t socket);
void followers_each_second(struct view *view);
/* Passes on what was added to the stream. */
void followers_feed(struct cluster *cluster, int node);
void followers_crash(struct view *view);
void followers_disconnect(struct view *view);
