/* losses.c: the writes that each shard has acknowledged, against those that it still holds. */
#include "models/redis/clients/state.h"

/* A shard whose owner lost its ID still has its writes, if a replica does. */
static int64_t kept_by_replicas(struct cluster *cluster, int shard)
{
    int64_t kept = 0;
    for (int host = 0; host < cluster_host_count(cluster); host++) {
        int node = cluster_node_on(cluster, host);
        int primary = cluster_node(cluster, node).primary;
        if (primary != NOBODY && cluster_owner(cluster, node, shard) == primary)
            kept = MAX(kept, server_progress(cluster_servers(cluster), host).promised);
    }
    return kept;
}

int64_t *losses_kept_by_shard(struct cluster *cluster)
{
    g_autofree int *owners = application_true_owners(cluster);
    int64_t *kept = g_new0(int64_t, cluster_shard_count(cluster));
    for (int shard = 0; shard < cluster_shard_count(cluster); shard++)
        kept[shard] =
            owners[shard] == NOBODY
                ? kept_by_replicas(cluster, shard)
                : server_progress(cluster_servers(cluster), cluster_host_of(cluster, owners[shard]))
                      .promised;
    return kept;
}

/* A primary that takes writes before it owns a slot is the one that resharding adds. */
void losses_promise(struct application *application, int host, int64_t writes)
{
    int shard = cluster_status_on(application->cluster, host).shard;
    if (shard == NOBODY)
        shard = cluster_shard_count(application->cluster) - 1;
    application->promised_by_shard[shard] += writes;
}

double application_take_lost_writes(struct application *application)
{
    struct cluster *cluster = application->cluster;
    g_autofree int64_t *kept = losses_kept_by_shard(cluster);
    int64_t lost = 0;
    for (int shard = 0; shard < cluster_shard_count(cluster); shard++) {
        int64_t missing = MAX(application->promised_by_shard[shard] - kept[shard], 0);
        application->promised_by_shard[shard] -= missing;
        lost += MIN(missing, cluster_settings(cluster)->server.keys);
    }
    return (double)lost;
}
