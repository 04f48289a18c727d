/* backend.c: a Sentinel group as clients meet it. They ask the sentinels where the primary is. */
#include "models/redis/sentinel/group.h"
#include "models/redis/trial/sentinel/protocol.h"
#include "models/redis/trial/setup.h"

static bool run(void *group, int64_t until_ns)
{
    return group_run(group, until_ns);
}

static struct backend_role role(const void *group, int host)
{
    struct node_status status = group_node(group, host);
    bool is_replica = status.primary != NOBODY;
    return (struct backend_role){host, is_replica, status.shard, is_replica ? 0 : NOBODY};
}

static void true_primaries(const void *group, int *host_of_shard)
{
    host_of_shard[0] = group_newest_primary(group);
}

static bool claims(const void *group, int host, G_GNUC_UNUSED int slot)
{
    return group_node(group, host).primary == NOBODY && !group_is_disowned(group, host);
}

/* A replica serves any read, however stale. -LOADING is an error to wait out, like CLUSTERDOWN. */
static struct backend_answer answer(const void *group, int host, G_GNUC_UNUSED int slot,
                                    G_GNUC_UNUSED uint32_t first_key, G_GNUC_UNUSED int key_count,
                                    struct route_request request)
{
    struct node_status status = group_node(group, host);
    enum route_reply reply = !status.ok                                   ? ROUTE_CLUSTERDOWN
                             : request.writes && status.primary != NOBODY ? ROUTE_READONLY
                                                                          : ROUTE_SERVED;
    return (struct backend_answer){reply, request.writes && status.holds_writes, .host = NOBODY};
}

static bool is_known(G_GNUC_UNUSED const void *group, G_GNUC_UNUSED int host)
{
    return true;
}

static int reported_primary(const void *group, int sentinel, G_GNUC_UNUSED int shard)
{
    return group_announced_primary(group, sentinel);
}

static struct backend_peer reported_peer(const void *group, int sentinel, int server)
{
    return (struct backend_peer){.primary = group_peer(group, sentinel, server).primary};
}

struct backend sentinel_backend(void *group, const struct setup *setup)
{
    static const struct backend_calls calls = {
        .run = run,
        .role = role,
        .true_primaries = true_primaries,
        .claims = claims,
        .answer = answer,
        .is_known = is_known,
        .reported_primary = reported_primary,
        .reported_peer = reported_peer,
    };
    struct servers *servers = group_servers(group);
    return (struct backend){.calls = &calls,
                            .self = group,
                            .world = servers->context.world,
                            .servers = servers,
                            .settings = setup->settings,
                            .shard_count = 1,
                            .host_count = layout_members(&setup->layout),
                            .first_informant = setup->layout.hosts};
}
