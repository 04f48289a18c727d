/* The functions of reshard.h and tool.h that only look. */
#include "models/redis/cluster/reshard/command.h"

/* From Valkey 8 on, replicas are told of an open slot, so the mark outlives a failover. */
static bool has_mark(const struct cluster *cluster, int node, int marked_node, int shard)
{
    struct node_status status = cluster_node(cluster, node);
    if (cluster->configs[0].rules->replicates_open_slots && status.shard == shard)
        return true;
    return node == marked_node && status.primary == NOBODY;
}

bool reshard_is_migrating(const struct cluster *cluster, int node)
{
    return cluster->reshard.migrating &&
           has_mark(cluster, node, cluster->reshard.source, move_in_hand(cluster)->source);
}

bool reshard_is_importing(const struct cluster *cluster, int node)
{
    return cluster->reshard.importing &&
           has_mark(cluster, node, cluster->reshard.target, cluster->reshard_plan->target);
}

static int64_t count_stranded_keys(const struct cluster *cluster)
{
    const struct reshard *reshard = &cluster->reshard;
    if (reshard->step != RESHARD_STOPPED || !reshard->importing)
        return 0;
    bool redirects = false, accepts = false;
    for (int host = 0; host < cluster->host_count; host++) {
        int node = cluster->node_on_host[host];
        bool alive = cluster_node(cluster, node).alive;
        redirects |= alive && reshard_is_migrating(cluster, node);
        accepts |= alive && reshard_is_importing(cluster, node);
    }
    return redirects && accepts ? 0 : reshard->deleted - move_in_hand(cluster)->first_key;
}

struct reshard_outcome reshard_outcome(const struct cluster *cluster)
{
    const struct reshard *reshard = &cluster->reshard;
    return (struct reshard_outcome){reshard->step == RESHARD_FINISHED,
                                    reshard->ended_ns - reshard->started_ns,
                                    reshard->longest_block_ns, count_stranded_keys(cluster)};
}
