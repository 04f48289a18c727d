#include "models/redis/trial/snapshot.h"

#include "models/redis/cluster/serving.h"
#include "sim/world/world.h"

struct cluster *snapshot_build_cluster(const struct setup *setup, uint64_t seed, uint64_t stream,
                                       const struct world *like)
{
    const struct layout *layout = &setup->layout;
    uint32_t clients = setup->demand && setup->demand->has_own_hosts ? setup->demand->clients : 0;
    struct world *world = world_new(setup->network, setup->plan, layout->hosts + clients + 1, NULL);
    for (uint32_t client = 0; client < clients; client++)
        world->hosts[layout->hosts + client].zone = (uint16_t)(client % layout->zones);
    for (int host = 0; host < layout->hosts; host++)
        world->hosts[host].zone = (uint16_t)layout->zone_of_host[host];
    if (like) {
        world->now_ns = like->now_ns - cluster_first_warm_up_ns(setup->settings, layout->hosts);
        world->skipped_ns = like->skipped_ns;
    }
    world_seed(world, seed, stream);
    world_draw_clocks(world);
    struct cluster *cluster = cluster_new(setup->settings, world, layout->shard_of_host,
                                          layout->no_failover, layout->hosts, seed, stream);
    world->model = cluster;
    serving_use_slots(cluster, layout->slots);
    return cluster;
}

/* Pings come in waves half a timeout apart. At a long timeout gossip makes those needless. */
int64_t snapshot_draw_gap_ns(const struct setup *setup, struct random *random)
{
    int64_t span_ns =
        MIN(setup->settings->node_timeout_ns / 2, cluster_warm_up_ns(setup->settings));
    return (int64_t)(random_unit(random) * (double)span_ns);
}

void snapshot_take(struct cluster *twin, const struct cluster *quiet, uint64_t seed,
                   uint64_t stream)
{
    cluster_copy(twin, quiet);
    cluster_reseed(twin, seed, stream);
    world_seed(cluster_world(twin), seed, stream);
}

/* In strides, since a large cluster takes long enough for Ctrl-C to come meanwhile. */
void snapshot_run_quietly(struct cluster *cluster, int64_t duration_ns, const struct batch *batch)
{
    int64_t until_ns = cluster_now_ns(cluster) + duration_ns;
    while (cluster_now_ns(cluster) < until_ns && !*batch->abandon)
        cluster_run(cluster, MIN(until_ns, cluster_now_ns(cluster) + NS_PER_S));
}
