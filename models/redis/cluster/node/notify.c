#include <inttypes.h>

#include "models/redis/cluster/node/state.h"

void view_notify(const struct view *view, struct notice notice)
{
    const struct cluster *cluster = view->cluster;
    notice.at_ns = cluster->world->now_ns;
    notice.node = view->self;
    char *complaint = invariants_check(cluster->histories, cluster, &notice);
    if (complaint)
        g_error("a bug in the Redis model, at %.6f s of simulated time (seed %" PRIu64
                ", stream %" PRIu64 "): %s",
                (double)world_calendar_ns(cluster->world) / NS_PER_S, cluster->seed,
                cluster->stream, complaint);
    if (cluster->observer.notice)
        cluster->observer.notice(cluster->observer.context, &notice);
}
