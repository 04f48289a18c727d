/* prefetch.h: a large cluster's records of pairs do not fit in the cache, and waiting for them one
 * by one costs more than the protocol does. These ask for them early; they change no outcome.
 * They must be inlined, since GCC deletes a call to a function that only prefetches. */
#pragma once
#include "models/redis/cluster/node/state.h"
#include "sim/base/aligned.h"

enum { PREFETCH_LEAST_NODES = 192 };

G_ALWAYS_INLINE static inline void prefetch_record(const struct cluster *cluster, int node,
                                                   int peer)
{
    __builtin_prefetch(&cluster->peers[(size_t)node * cluster->node_count + peer]);
}

/* What the recipient of a message will compare its header with. */
G_ALWAYS_INLINE static inline void prefetch_for_header(const struct cluster *cluster,
                                                       const struct message *message, int recipient)
{
    if (cluster->node_count < PREFETCH_LEAST_NODES)
        return;
    prefetch_record(cluster, recipient, message->sender);
    __builtin_prefetch(
        &cluster->shards[(size_t)recipient * cluster->shard_count + MAX(message->shard, 0)]);
}

/* Gossip touches most lines of a node's codes. */
G_ALWAYS_INLINE static inline void prefetch_for_gossip(const struct cluster *cluster, int node)
{
    if (cluster->node_count < PREFETCH_LEAST_NODES)
        return;
    const uint8_t *codes = cluster->codes + node * row_length(cluster->node_count);
    for (int peer = 0; peer < cluster->node_count; peer += CACHE_LINE_BYTES)
        __builtin_prefetch(&codes[peer]);
}

G_ALWAYS_INLINE static inline void prefetch_for_pong(const struct view *view, int peer)
{
    __builtin_prefetch(&view->flags[peer]);
    __builtin_prefetch(&view->pongs[peer]);
}
