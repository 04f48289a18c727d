/* What a cluster remembers must grow old over skipped time, which its clocks leave out. */
#include "models/redis/cluster/state.h"

static void age(int64_t *time_ms, int64_t skipped_ms)
{
    *time_ms = MAX(*time_ms - skipped_ms, 0);
}

/* R45, R46 */
static void age_elections(const struct view *view, int64_t skipped_ms)
{
    age(&view->node->process.election.start_ms, skipped_ms);
    for (int peer = 0; view->node->vote_epoch && peer < view->cluster->node_count; peer++)
        age(&view->peers[peer].voted_ms, skipped_ms);
}

/* R30, V8 */
static void age_failure(struct cluster *cluster, int dead, int64_t skipped_ms)
{
    for (int host = 0; host < cluster->host_count; host++) {
        struct view view = view_of(cluster, cluster->node_on_host[host]);
        if (view.flags[dead] & PEER_FAIL)
            age(&view.peers[dead].fail_ms, skipped_ms);
    }
}

void cluster_skip(struct cluster *cluster, int64_t skipped_ns)
{
    int64_t skipped_ms = skipped_ns / NS_PER_MS;
    bool remembers = cluster->memory_ends_ns > cluster->world->now_ns;
    for (int host = 0; host < cluster->host_count; host++) {
        struct view view = view_of(cluster, cluster->node_on_host[host]);
        if (remembers)
            age_elections(&view, skipped_ms);
        if (cluster->world->hosts[host].effects)
            age_failure(cluster, view.self, skipped_ms);
    }
    servers_fast_forward(&cluster->servers);
    cluster->memory_ends_ns = MAX(cluster->memory_ends_ns - skipped_ns, 0);
}
