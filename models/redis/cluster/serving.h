/* serving.h: a cluster as requests meet it. Keys are the workload's numbers.
 *
 * A node is one thread. Whoever gives it work calls world_occupy, and whatever reaches it
 * meanwhile, ticks and bus messages included, waits for the work that came before. */
#pragma once
#include "models/redis/cluster/routing.h"
#include "models/redis/cluster/slot_map.h"
#include "models/redis/cluster/state.h"
#include "models/redis/node/slot_claims.h"

/* The cluster borrows the map, and must have one before any other call here. */
static inline void serving_use_slots(struct cluster *cluster, const struct slot_map *map)
{
    cluster->slots = map;
}

/* The shard that a slot belongs to in a node's view. Only resharding changes it. */
static inline int serving_shard_of(const struct cluster *cluster, int node, int slot)
{
    const struct reshard_plan *plan = cluster->reshard_plan;
    if (plan && plan->move_of_slot[slot] != NOBODY &&
        slot_claims_has_moved(cluster, node, plan->move_of_slot[slot]))
        return plan->target;
    return cluster->slots->shard_of_slot[slot];
}

static inline int serving_owner_of_shard(const struct cluster *cluster, int node, int shard)
{
    return cluster->shards[(size_t)node * cluster->shard_count + shard].owner;
}

/* What CLUSTER SLOTS on that node would say; NOBODY for a slot that is not assigned. */
static inline int serving_owner_of(const struct cluster *cluster, int node, int slot)
{
    int shard = serving_shard_of(cluster, node, slot);
    return shard == NOBODY ? NOBODY : serving_owner_of_shard(cluster, node, shard);
}

struct route {
    enum route_reply reply;
    int node; /* Where a MOVED or an ASK points. */
};

/* For serving_route alone. Adds to the facts, and returns where an ASK would point. */
int serving_describe_open_slot(const struct cluster *cluster, int node, const uint32_t *keys,
                               int key_count, struct route_facts *facts);

/* `slot` is the first key's, and the keys are distinct. */
static inline struct route serving_route(const struct cluster *cluster, int node, int slot,
                                         const uint32_t *keys, int key_count,
                                         struct route_request request)
{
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
    const struct reshard *reshard = &cluster->reshard;
    if (G_LIKELY(!reshard->importing && !reshard->migrating) ||
        cluster->reshard_plan->moves[reshard->move].slot != slot)
        return (struct route){route_decide(request, facts), owner};
    struct route_facts open = facts;
    int target = serving_describe_open_slot(cluster, node, keys, key_count, &open);
    enum route_reply reply = route_decide(request, open);
    return (struct route){reply, reply == ROUTE_ASK ? target : owner};
}
