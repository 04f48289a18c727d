#include "models/redis/cluster/node/shutdown.h"

#include "sim/world/faults.h"

static const struct server_settings *settings_of(const struct view *view)
{
    return &view->config->settings->server;
}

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

static void leave(const struct view *view, bool saved)
{
    view->node->process.shutdown.stage = STOP_DONE;
    if (saved)
        server_end_final_save(&view->cluster->servers, view->node->host);
    if (settings_of(view)->shutdown_flags & SHUTDOWN_FAILOVER && view_is_voter(view, view->self))
        hand_over(view);
    faults_stop_within(view->cluster->world, view->node->host, 0);
}

static void begin_save(const struct view *view)
{
    struct world *world = view->cluster->world;
    struct shutdown *shutdown = &view->node->process.shutdown;
    unsigned flags = settings_of(view)->shutdown_flags;
    if (flags & SHUTDOWN_SAFE && !(flags & SHUTDOWN_FORCE) && view_is_voter(view, view->self)) {
        shutdown->stage = STOP_NOT_ASKED;
        view_notify(view, (struct notice){.kind = NOTICE_SHUTDOWN_REFUSED, .peer = NOBODY});
        return;
    }
    int64_t save_ns = server_begin_final_save(&view->cluster->servers, view->node->host);
    if (!save_ns) {
        leave(view, true);
        return;
    }
    *shutdown = (struct shutdown){STOP_SAVING, world_occupy(world, view->node->host, save_ns)};
    world_after(world, shutdown->until_ns - world->now_ns, TIMER_EXIT, view->node->host);
    view_notify(view, (struct notice){
                          .kind = NOTICE_FINAL_SAVE, .peer = NOBODY, .value = save_ns / NS_PER_MS});
}

/* Replicas acknowledge once a second, so a primary that takes writes always has to ask them. */
static bool must_await_replicas(const struct view *view)
{
    const struct server_settings *settings = settings_of(view);
    const struct server *server = view_server(view);
    return server->followers && settings->shutdown_timeout_ns &&
           !(settings->shutdown_flags & SHUTDOWN_NOW) &&
           ((server->takes_writes && settings->writes_per_s > 0) ||
            !server_replicas_have_all(&view->cluster->servers, view->node->host));
}

void shutdown_signal(struct view *view)
{
    struct shutdown *shutdown = &view->node->process.shutdown;
    const struct world *world = view->cluster->world;
    if (world_running(world, view->node->host) && view_server(view)->loaded_ns > world->now_ns)
        leave(view, false); /* Half of a dataset is not worth saving. */
    else if (shutdown->stage == STOP_NOT_ASKED)
        shutdown->stage = STOP_SIGNALLED;
}

void shutdown_step(struct view *view)
{
    struct shutdown *shutdown = &view->node->process.shutdown;
    int64_t now_ns = view->cluster->world->now_ns;
    bool is_over = now_ns >= shutdown->until_ns;
    if (shutdown->stage == STOP_SIGNALLED && must_await_replicas(view)) {
        *shutdown = (struct shutdown){STOP_AWAITS_REPLICAS,
                                      now_ns + settings_of(view)->shutdown_timeout_ns};
        view_notify(view, (struct notice){.kind = NOTICE_SHUTDOWN_WAITS, .peer = NOBODY});
    } else if (shutdown->stage == STOP_SIGNALLED ||
               (shutdown->stage == STOP_AWAITS_REPLICAS &&
                (is_over || server_replicas_have_all(&view->cluster->servers, view->node->host)))) {
        begin_save(view);
    } else if (shutdown->stage == STOP_SAVING && is_over) {
        leave(view, true);
    }
}
