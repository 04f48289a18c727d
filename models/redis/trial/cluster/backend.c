#include "models/redis/trial/cluster/parts.h"

#include "models/redis/clients/settings.h"
#include "models/redis/cluster/serving.h"

static int host_of(const struct cluster *cluster, int node)
{
    return node == NOBODY ? NOBODY : cluster_host_of(cluster, node);
}

static bool run(void *self, int64_t until_ns)
{
    return cluster_run(self, until_ns);
}

static struct backend_role role(const void *self, int host)
{
    int node = cluster_node_on(self, host);
    struct node_status status = cluster_node(self, node);
    bool is_replica = status.primary != NOBODY;
    return (struct backend_role){node, is_replica, status.shard,
                                 is_replica ? cluster_peer(self, node, status.primary).shard
                                            : NOBODY};
}

static void true_primaries(const void *self, int *host_of_shard)
{
    for (int shard = 0; shard < cluster_shard_count(self); shard++)
        host_of_shard[shard] = NOBODY;
    for (int host = 0; host < cluster_host_count(self); host++) {
        struct node_status status = cluster_status_on(self, host);
        if (status.shard == NOBODY)
            continue;
        int rival = host_of_shard[status.shard];
        if (rival == NOBODY || status.config_epoch > cluster_status_on(self, rival).config_epoch)
            host_of_shard[status.shard] = host;
    }
}

static bool claims(const void *self, int host, int slot)
{
    int node = cluster_node_on(self, host);
    return serving_owner_of(self, node, slot) == node;
}

static struct backend_answer answer(const void *self, int host, int slot, uint32_t first_key,
                                    int key_count, struct route_request request)
{
    int node = cluster_node_on(self, host);
    uint32_t keys[MOST_KEYS_PER_REQUEST];
    for (int i = 0; i < key_count; i++)
        keys[i] = first_key + (uint32_t)i;
    struct route route = serving_route(self, node, slot, keys, key_count, request);
    if (route.reply == ROUTE_MOVED || route.reply == ROUTE_ASK)
        return (struct backend_answer){.reply = route.reply,
                                       .host = cluster_host_of(self, route.node),
                                       .address = serving_address_of(self, node, route.node)};
    return (struct backend_answer){.reply = route.reply,
                                   .is_held = request.writes && serving_holds_writes(self, node),
                                   .host = NOBODY};
}

static bool is_known(const void *self, int host)
{
    return serving_has_joined(self, cluster_node_on(self, host));
}

static int reported_primary(const void *self, int host, int shard)
{
    return host_of(self, serving_owner_of_shard(self, cluster_node_on(self, host), shard));
}

static struct backend_peer reported_peer(const void *self, int host, int server)
{
    int node = cluster_node_on(self, host), other = cluster_node_on(self, server);
    struct peer_status peer = cluster_peer(self, node, other);
    return (struct backend_peer){peer.known && !peer.fail ? host_of(self, peer.primary) : NOBODY,
                                 serving_address_of(self, node, other)};
}

static void reported_moves(const void *self, int host, GArray *moves)
{
    int node = cluster_node_on(self, host);
    const struct reshard_plan *plan = serving_reshard_plan(self);
    for (int i = 0; plan && i < plan->move_count; i++) {
        int slot = plan->moves[i].slot;
        struct backend_moved_slot move = {slot, host_of(self, serving_owner_of(self, node, slot))};
        if (serving_shard_of(self, node, slot) != plan->moves[i].source)
            g_array_append_val(moves, move);
    }
}

struct backend cluster_backend(void *cluster, G_GNUC_UNUSED const struct setup *setup)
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
        .reported_moves = reported_moves,
    };
    return (struct backend){.calls = &calls,
                            .self = cluster,
                            .world = cluster_world(cluster),
                            .servers = cluster_servers(cluster),
                            .settings = cluster_settings(cluster),
                            .shard_count = cluster_shard_count(cluster),
                            .host_count = cluster_host_count(cluster)};
}
