#include "models/redis/cluster/serving.h"

int serving_describe_open_slot(const struct cluster *cluster, int node, const uint32_t *keys,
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
    return cluster->rules->replicates_open_slots && heir != NOBODY ? heir : reshard->target;
}
