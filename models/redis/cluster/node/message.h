/* message.h: messages in flight, in pools by size so that a cluster stays cheap to copy. */
#pragma once
#include <stdbool.h>

#include "sim/world/pool.h"

enum message_type {
    MESSAGE_PING,
    MESSAGE_PONG,
    MESSAGE_MEET,
    MESSAGE_FAIL,
    MESSAGE_UPDATE,
    MESSAGE_VOTE_REQUEST,
    MESSAGE_VOTE,
    MESSAGE_MANUAL_START,
};

struct gossip_entry {
    uint16_t node;
    uint16_t flags; /* The sender's enum peer_flag for it; may be 0 if it is plain. */
    union {
        uint32_t pong; /* See pong_time.h. */
        uint32_t ban_left_ms;
    };
};

struct message {
    uint8_t type;
    bool manual;         /* A primary holds writes, or a vote request needs no FAIL. */
    bool primary_failed; /* The sender sees its own primary as FAIL. */
    uint8_t address;     /* The sender's. */
    int32_t sender;
    int32_t primary; /* The sender's, or NOBODY. */
    /* These two are the sender's or, from a replica, its primary's. */
    int32_t shard;
    uint32_t config_epoch;
    uint32_t current_epoch;
    int64_t offset;
    /* The node that a FAIL or an UPDATE is about. */
    int32_t subject, subject_shard;
    uint32_t subject_epoch;
    uint32_t entry_count;
    struct gossip_entry entries[];
};

/* A handle is an index in a pool, then the pool's number. Pool k has room for 4 << k entries. */
enum { MESSAGE_POOL_BITS = 4, MESSAGE_POOLS = 1 << MESSAGE_POOL_BITS, MESSAGE_LEAST_ENTRIES = 4 };

struct message_store {
    struct pool pools[MESSAGE_POOLS];
    int pool_count;
};

static inline bool message_has_gossip(enum message_type type)
{
    return type == MESSAGE_PING || type == MESSAGE_PONG || type == MESSAGE_MEET;
}

static inline size_t message_bytes(uint32_t entries)
{
    return sizeof(struct message) + entries * sizeof(struct gossip_entry);
}

void message_store_init(struct message_store *store, uint32_t most_entries);
void message_store_copy(struct message_store *to, const struct message_store *from);
void message_store_free(struct message_store *store);

/* The contents are undefined. It may move every other message. */
static inline uint32_t message_new(struct message_store *store, uint32_t entries)
{
    uint32_t pool = 0;
    while ((uint32_t)MESSAGE_LEAST_ENTRIES << pool < entries)
        pool++;
    return pool_take(&store->pools[pool]) << MESSAGE_POOL_BITS | pool;
}

static inline struct message *message_at(const struct message_store *store, uint32_t handle)
{
    const struct pool *pool = &store->pools[handle % MESSAGE_POOLS];
    size_t index = handle >> MESSAGE_POOL_BITS;
    return (struct message *)((char *)pool->items + index * pool->item_bytes);
}

static inline void message_free(struct message_store *store, uint32_t handle)
{
    pool_give_back(&store->pools[handle % MESSAGE_POOLS], handle >> MESSAGE_POOL_BITS);
}
