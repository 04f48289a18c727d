/* serving.h: a cluster as requests meet it. Keys are the workload's numbers.
 *
 * A node is one thread. Whoever gives it work calls world_occupy, and whatever reaches it
 * meanwhile, ticks and bus messages included, waits for the work that came before. */
#pragma once
#include "models/redis/routing.h"
#include "models/redis/slot_map.h"
#include "models/redis/state.h"

/* The cluster borrows the map, and must have one before any other call here. */
static inline void serving_use_slots(struct cluster *cluster, const struct slot_map *map)
{
    cluster->slots = map;
}

/* The shard that a slot belongs to in a node's view. Only resharding changes it. */
static inline int serving_shard_of(const struct cluster *cluster, int node, int slot)
{
    (void)node;
    return cluster->slots->shard_of_slot[slot];
}

/* What CLUSTER SLOTS on that node would say; NOBODY for a slot that is not assigned. */
static inline int serving_owner_of(const struct cluster *cluster, int node, int slot)
{
    int shard = serving_shard_of(cluster, node, slot);
    return shard == NOBODY ? NOBODY
                           : cluster->shards[(size_t)node * cluster->shard_count + shard].owner;
}

struct route {
    enum route_reply reply;
    int node; /* Where a MOVED or an ASK points. */
};

/* `slot` is the first key's, and the keys are distinct. */
static inline struct route serving_route(const struct cluster *cluster, int node, int slot,
                                         const uint32_t *keys, int key_count,
                                         struct route_request request)
{
    (void)keys;
    (void)key_count;
    int owner = serving_owner_of(cluster, node, slot);
    struct route_facts facts = {
        .assigned = owner != NOBODY,
        .owned = owner == node,
        .owned_by_own_primary =
            request.readonly &&
            owner == cluster->peers[(size_t)node * (cluster->node_count + 1)].primary,
        .state_ok = cluster->nodes[node].process.ok,
        .reads_when_down = cluster->settings->allow_reads_when_down,
    };
    return (struct route){route_decide(request, facts), owner};
}
