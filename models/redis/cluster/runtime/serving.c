#include "models/redis/cluster/serving.h"

#include "models/redis/cluster/node/slot_claims.h"
#include "models/redis/cluster/reshard/tool.h"

void serving_use_slots(struct cluster *cluster, const struct slot_map *map)
{
    cluster->slots = map;
}

int serving_shard_of(const struct cluster *cluster, int node, int slot)
{
    const struct reshard_plan *plan = cluster->reshard_plan;
    if (plan && plan->move_of_slot[slot] != NOBODY &&
        slot_claims_has_moved(cluster, node, plan->move_of_slot[slot]))
        return plan->target;
    return cluster->slots->shard_of_slot[slot];
}

int serving_owner_of_shard(const struct cluster *cluster, int node, int shard)
{
    return cluster->shards[(size_t)node * cluster->shard_count + shard].owner;
}

int serving_owner_of(const struct cluster *cluster, int node, int slot)
{
    int shard = serving_shard_of(cluster, node, slot);
    return shard == NOBODY ? NOBODY : serving_owner_of_shard(cluster, node, shard);
}

/* Adds to the facts, and returns where an ASK would point. */
static int describe_open_slot(const struct cluster *cluster, int node, const uint32_t *keys,
                              int key_count, struct route_facts *facts)
{
    const struct reshard *reshard = &cluster->reshard;
    facts->migrating = reshard_is_migrating(cluster, node);
    facts->importing = reshard_is_importing(cluster, node);
    for (int i = 0; i < key_count; i++) {
        uint32_t position = reshard_plan_position(cluster->reshard_plan, reshard->move, keys[i]);
        facts->keys_present +=
            facts->importing ? position < reshard->restored : position >= reshard->deleted;
    }
    facts->keys_absent = key_count - facts->keys_present;
    int heir = serving_owner_of_shard(cluster, node, cluster->reshard_plan->target);
    return cluster->configs[0].rules->replicates_open_slots && heir != NOBODY ? heir
                                                                              : reshard->target;
}

struct route serving_route(const struct cluster *cluster, int node, int slot, const uint32_t *keys,
                           int key_count, struct route_request request)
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
    int target = describe_open_slot(cluster, node, keys, key_count, &open);
    enum route_reply reply = route_decide(request, open);
    return (struct route){reply, reply == ROUTE_ASK ? target : owner};
}

const struct reshard_plan *serving_reshard_plan(const struct cluster *cluster)
{
    return cluster->reshard_plan;
}

bool serving_holds_writes(const struct cluster *cluster, int node)
{
    const struct process *process = &cluster->nodes[node].process;
    return process->manual.ends_ms || server_pauses_writes(server_of(cluster, node));
}

uint8_t serving_address_of(const struct cluster *cluster, int node, int peer)
{
    return node == peer ? cluster->world->hosts[cluster->nodes[node].host].address
                        : cluster->peers[(size_t)node * cluster->node_count + peer].address;
}

bool serving_has_joined(const struct cluster *cluster, int node)
{
    return cluster->nodes[node].voter_count;
}
