#include "models/redis/model.h"

#include "models/redis/serving.h"
#include "models/redis/study/figures.h"
#include "models/redis/study/trial.h"
#include "sim/world/world.h"

static const struct param sections[] = {
    {"redis", PARAM_SECTION, offsetof(struct redis_config, redis), .members = redis_params,
     .help = "The cluster, and its redis.conf"},
    {"network", PARAM_SECTION, offsetof(struct redis_config, network), .members = network_params,
     .help = "Zones, links and clocks"},
    {"faults", PARAM_ENTRIES, offsetof(struct redis_config, faults), .members = fault_params,
     .entry_bytes = sizeof(struct fault_config),
     .help = "What goes wrong, each under a name of your choice"},
    {0},
};

static struct cluster *build_cluster(const struct setup *setup, uint64_t seed, uint64_t stream)
{
    const struct layout *layout = &setup->layout;
    struct world *world = world_new(setup->network, setup->plan, layout->hosts + 1, NULL);
    for (int host = 0; host < layout->hosts; host++)
        world->hosts[host].zone = (uint16_t)layout->zone_of_host[host];
    world_seed(world, seed, stream);
    world_draw_clocks(world);
    struct cluster *cluster =
        cluster_new(setup->settings, world, layout->shard_of_host, layout->hosts, seed, stream);
    world->model = cluster;
    serving_use_slots(cluster, layout->slots);
    return cluster;
}

/* Runs replications from snapshots of one quiet run. They share its IDs, gossip weights and tick
 * phases, so together they are one episode. The last takes over the quiet run itself. */
static void run_episode(const struct setup *setup, struct batch *batch, int64_t first,
                        int64_t count)
{
    struct episode episode = {.tallies = batch->tallies};
    struct random random = random_stream(batch->seed, first, PURPOSE_SNAPSHOTS);
    int64_t last = first + count - 1;
    struct cluster *quiet = build_cluster(setup, batch->seed, last);
    struct cluster *twin = count > 1 ? build_cluster(setup, batch->seed, last) : NULL;
    int64_t snapshot_ns = cluster_warm_up_ns(setup->settings);
    for (int64_t replication = first; replication <= last; replication++) {
        snapshot_ns +=
            (int64_t)(random_unit(&random) * (double)setup->settings->node_timeout_ns / 2);
        cluster_run(quiet, snapshot_ns);
        if (replication < last) {
            cluster_copy(twin, quiet);
            cluster_reseed(twin, batch->seed, replication);
            world_seed(cluster_world(twin), batch->seed, replication);
        }
        trial_run(setup, replication < last ? twin : quiet, replication, &episode, batch);
    }
    episode_finish(&episode);
    cluster_free(twin);
    cluster_free(quiet);
}

static void run_batch(const void *prepared, struct batch *batch)
{
    const struct setup *setup = prepared;
    if (setup->steady) {
        run_episode(setup, batch, (int64_t)batch->index, 1);
        return;
    }
    for (int64_t done = 0; done < batch->replications && !*batch->abandon; done += setup->snapshots)
        run_episode(setup, batch, batch->first_replication + done,
                    MIN(setup->snapshots, batch->replications - done));
}

static void *prepare(const struct point *point, bool exact, struct survey *survey, GError **error)
{
    return setup_new(point, exact, survey, error);
}

static void release(void *prepared)
{
    setup_free(prepared);
}

static void draw(const struct results *results, GPtrArray *figures)
{
    redis_figures(results, sections, figures);
}

const struct model redis_cluster_model = {
    .name = "redis-cluster",
    .params = sections,
    .config_bytes = sizeof(struct redis_config),
    .metrics = redis_metrics,
    .prepare = prepare,
    .run_batch = run_batch,
    .release = release,
    .draw = draw,
};
