#include "models/memcached/deployment.h"

void deployment_init(struct deployment *deployment, const struct memcached_config *config)
{
    const struct workload_config *workload = &config->workload;
    size_t nodes = (size_t)config->memcached.nodes;
    deployment->config = config;
    deployment->popularity = popularity_of((uint32_t)workload->keys, workload->popularity.zipf);

    struct slot_range *ranges = g_new(struct slot_range, nodes);
    slot_ranges(nodes, ranges);
    for (size_t node = 0; node < nodes; node++)
        for (size_t slot = ranges[node].first; slot <= ranges[node].last; slot++)
            deployment->node_of_slot[slot] = (uint16_t)node;
    g_free(ranges);

    deployment->load_shares = g_new0(double, nodes);
    for (uint32_t key = 0; key < workload->keys; key++)
        deployment->load_shares[deployment_node_of(deployment, key)] +=
            popularity_share(&deployment->popularity, key);
}

void deployment_clear(struct deployment *deployment)
{
    g_free(deployment->load_shares);
}

uint16_t deployment_node_of(const struct deployment *deployment, uint32_t key)
{
    char name[KEY_NAME_BYTES];
    size_t length = workload_key_name(&deployment->config->workload, key, name);
    return deployment->node_of_slot[slot_of_key(name, length)];
}
