#include "models/redis/cluster/node/shutdown.h"

#include "models/redis/cluster/node/state.h"
#include "sim/world/faults.h"

/* V16. The command travels behind the last of the stream. */
static void hand_over(const struct view *view)
{
    struct cluster *cluster = view->cluster;
    struct world *world = cluster->world;
    int host = view->node->host;
    for (int other = 0; other < cluster->host_count; other++) {
        const struct server *replica = &cluster->servers.on_host[other];
        if (replica->primary != host || !server_is_synced(&cluster->servers, other) ||
            replica->data.progress.offset != view_server(view)->data.progress.offset ||
            !world_running(world, other) || !faults_leave_linked(world, host, other))
            continue;
        view_notify(view, (struct notice){.kind = NOTICE_SHUTDOWN_FAILOVER,
                                          .peer = cluster->node_on_host[other]});
        int64_t way_ns = network_one_way_ns(world->network, world->hosts[host].zone,
                                            world->hosts[other].zone, &world->network_random);
        world_after(world, bounded_delay_ns(way_ns), TIMER_TAKE_OVER, other);
        return;
    }
}

bool shutdown_is_unsafe(void *cluster, int host)
{
    struct view view = view_of(cluster, cluster_node_on(cluster, host));
    return view_is_voter(&view, view.self);
}

void shutdown_hand_over(void *cluster, int host)
{
    struct view view = view_of(cluster, cluster_node_on(cluster, host));
    if (view_is_voter(&view, view.self))
        hand_over(&view);
}
