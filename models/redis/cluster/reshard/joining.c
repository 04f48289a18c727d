#include "models/redis/cluster/reshard/joining.h"

static bool knows_any(const struct cluster *cluster, int node, int first_host)
{
    for (int host = 0; host < first_host; host++)
        if (cluster_peer(cluster, node, cluster_node_on(cluster, host)).known)
            return true;
    return false;
}

static void introduce(struct cluster *cluster, int node, int first_host)
{
    for (int host = 0; host < first_host; host++) {
        int member = cluster_node_on(cluster, host);
        struct node_status status = cluster_node(cluster, member);
        if (status.running && status.shard != NOBODY) {
            cluster_meet(cluster, node, member);
            return;
        }
    }
}

static bool is_known_to_all(const struct cluster *cluster, int node, int primary, int host_count)
{
    for (int host = 0; host < host_count; host++) {
        int other = cluster_node_on(cluster, host);
        struct peer_status belief = cluster_peer(cluster, other, node);
        if (cluster_node(cluster, other).running && (!belief.known || belief.primary != primary ||
                                                     !cluster_peer(cluster, node, other).known))
            return false;
    }
    return cluster_node(cluster, node).ok;
}

bool joining_advance(struct cluster *cluster, int first_host, int host_count)
{
    bool done = true;
    for (int host = first_host; host < host_count; host++) {
        int node = cluster_node_on(cluster, host);
        int primary = host == first_host ? NOBODY : cluster_node_on(cluster, first_host);
        if (!knows_any(cluster, node, first_host))
            introduce(cluster, node, first_host);
        else if (primary != NOBODY && cluster_node(cluster, node).primary != primary)
            cluster_replicate(cluster, node, primary);
        done &= is_known_to_all(cluster, node, primary, host_count);
    }
    return done;
}
