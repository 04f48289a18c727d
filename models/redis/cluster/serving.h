/* serving.h: a cluster as requests meet it. Keys are the workload's numbers.
 *
 * A node is one thread. Whoever gives it work calls world_occupy, and whatever reaches it
 * meanwhile, ticks and bus messages included, waits for the work that came before. */
#pragma once
#include "models/redis/cluster/cluster.h"
#include "models/redis/cluster/reshard_plan.h"
#include "models/redis/common/routing.h"

/* The cluster borrows the map, and must have one before any other call here. */
void serving_use_slots(struct cluster *cluster, const struct slot_map *map);

/* NULL until a resharding is due. */
const struct reshard_plan *serving_reshard_plan(const struct cluster *cluster);

/* The shard that a slot belongs to in a node's view. Only resharding changes it. */
int serving_shard_of(const struct cluster *cluster, int node, int slot);

int serving_owner_of_shard(const struct cluster *cluster, int node, int shard);

/* What CLUSTER SLOTS on that node would say; NOBODY for a slot that is not assigned. */
int serving_owner_of(const struct cluster *cluster, int node, int slot);

struct route {
    enum route_reply reply;
    int node; /* Where a MOVED or an ASK points. */
};

/* `slot` is the first key's, and the keys are distinct. */
struct route serving_route(const struct cluster *cluster, int node, int slot, const uint32_t *keys,
                           int key_count, struct route_request request);

/* The address that a node gives for a peer, in CLUSTER SLOTS or a redirect. */
uint8_t serving_address_of(const struct cluster *cluster, int node, int peer);

/* R58, S7: writes to the node wait for a manual failover or a shutdown. */
bool serving_holds_writes(const struct cluster *cluster, int node);
/* Whether the node knows of any slot's owner. No client has heard of one that does not. */
bool serving_has_joined(const struct cluster *cluster, int node);
