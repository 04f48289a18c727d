#include "models/redis/sampling/batch.h"

#include "models/redis/sampling/pace.h"
#include "models/redis/serving.h"
#include "models/redis/trial/experience.h"
#include "models/redis/trial/trial.h"
#include "sim/world/faults.h"

enum { STREAM_BITS_PER_BATCH = 24 };

struct cluster *batch_build_cluster(const struct setup *setup, uint64_t seed, uint64_t stream)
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

static void take_snapshot(struct cluster *twin, const struct cluster *quiet, uint64_t seed,
                          uint64_t stream)
{
    cluster_copy(twin, quiet);
    cluster_reseed(twin, seed, stream);
    world_seed(cluster_world(twin), seed, stream);
}

/* Runs replications from snapshots of one quiet run. They share its IDs, gossip weights and tick
 * phases, so together they are one episode. The last takes over the quiet run itself. */
static void run_episode(const struct setup *setup, struct batch *batch, int64_t first,
                        int64_t count)
{
    struct episode episode = {.tallies = batch->tallies};
    struct random random = random_stream(batch->seed, first, PURPOSE_SNAPSHOTS);
    int64_t last = first + count - 1;
    struct cluster *quiet = batch_build_cluster(setup, batch->seed, last);
    struct cluster *twin = count > 1 ? batch_build_cluster(setup, batch->seed, last) : NULL;
    int64_t snapshot_ns = cluster_warm_up_ns(setup->settings);
    for (int64_t replication = first; replication <= last; replication++) {
        snapshot_ns +=
            (int64_t)(random_unit(&random) * (double)setup->settings->node_timeout_ns / 2);
        cluster_run(quiet, snapshot_ns);
        if (replication < last)
            take_snapshot(twin, quiet, batch->seed, replication);
        trial_run(setup, replication < last ? twin : quiet, replication, &episode, batch);
    }
    episode_finish(&episode);
    cluster_free(twin);
    cluster_free(quiet);
}

/* An excursion to be run. */
struct ticket {
    const struct band *band;
    double position;
    bool crowded;
};

/* Each band's samples are spread evenly over its durations. They come in random order. */
static GArray *deal_tickets(const struct bands *bands, struct random *random)
{
    GArray *tickets = g_array_new(FALSE, FALSE, sizeof(struct ticket));
    for (guint index = 0; index < bands->all->len; index++) {
        const struct band *band = band_at(bands, index);
        for (int64_t i = 0; i < band->samples; i++) {
            struct ticket ticket = {band, ((double)i + random_unit(random)) / (double)band->samples,
                                    false};
            g_array_append_val(tickets, ticket);
            ticket.crowded = random_chance(random, excursion_crowded_share(bands, band));
            if (ticket.crowded)
                g_array_append_val(tickets, ticket);
        }
    }
    struct ticket *items = (struct ticket *)tickets->data;
    for (guint i = tickets->len; i > 1; i--) {
        uint32_t pick = random_below(random, i);
        struct ticket picked = items[pick];
        items[pick] = items[i - 1];
        items[i - 1] = picked;
    }
    return tickets;
}

/* A quiet run, and the excursions that branch off it. */
struct sampler {
    const struct setup *setup;
    struct batch *batch;
    struct random random;
    uint64_t stream;
    struct cluster *quiet, *twin;
    struct bands *bands;
    struct episode part;
};

/* The twin becomes the quiet run, with whatever the excursion left behind. */
static void carry_over(struct sampler *sampler)
{
    struct cluster *moved = sampler->twin;
    int64_t warm_ns = cluster_now_ns(moved) + cluster_warm_up_ns(sampler->setup->settings);
    cluster_run(moved, MAX(warm_ns, cluster_memory_ends_ns(moved)));
    sampler->twin = sampler->quiet;
    sampler->quiet = moved;
}

/* Leaves the excursion's sums in the sampler's part, and returns its weight. */
static double run_ticket(struct sampler *sampler, const struct ticket *ticket)
{
    const struct setup *setup = sampler->setup;
    uint64_t seed = sampler->batch->seed;
    uint64_t stream = ++sampler->stream;
    if (ticket->band->noticeable) {
        double gap_ns =
            random_unit(&sampler->random) * (double)setup->settings->node_timeout_ns / 2;
        cluster_run(sampler->quiet, cluster_now_ns(sampler->quiet) + (int64_t)gap_ns);
    }
    take_snapshot(sampler->twin, sampler->quiet, seed, stream);
    struct excursion excursion = excursion_new(sampler->bands, ticket->band, ticket->position,
                                               ticket->crowded, pace_aftermath_ns(setup->settings),
                                               random_stream(seed, stream, PURPOSE_STRIKES));
    bool settled = trial_run_excursion(setup, sampler->twin, &excursion, stream, &sampler->part,
                                       sampler->batch);
    double weight_per_s = excursion_weight_per_s(&excursion);
    /* Kept as often as it would really happen, so that roles move at their true relative rates. */
    if (settled && ticket->band->noticeable &&
        random_chance(&sampler->random, weight_per_s * setup->carry_over_s))
        carry_over(sampler);
    return weight_per_s;
}

static void stop_at_fail(void *cluster, const struct notice *notice)
{
    if (notice->kind == NOTICE_FAIL_DECLARED)
        cluster_stop(cluster);
}

/* Silences a primary of a snapshot once, to learn which lengths of stall deserve the samples. */
static int64_t try_time_to_fail_ns(struct sampler *sampler)
{
    const struct bands *guess = sampler->setup->bands;
    for (uint32_t fault = 0; bands_are_large(guess) && fault < guess->plan->count; fault++) {
        int kind = guess->plan->faults[fault].kind;
        if (kind != FAULT_PAUSE && kind != FAULT_BLACKHOLE)
            continue;
        struct cluster *twin = sampler->twin;
        take_snapshot(twin, sampler->quiet, sampler->batch->seed, ++sampler->stream);
        int64_t start_ns = cluster_now_ns(twin);
        faults_strike_host(cluster_world(twin), fault, 0, TIME_NEVER);
        cluster_observe(twin, (struct cluster_observer){.notice = stop_at_fail, .context = twin});
        cluster_run(twin, start_ns + 4 * guess->fail_ns);
        cluster_observe(twin, (struct cluster_observer){0});
        return cluster_now_ns(twin) - start_ns;
    }
    return guess->fail_ns;
}

/* Life alternates between quiet and excursions. A yearly rate is what the excursions of some quiet
 * time add up to, over that time and their own. */
static void run_excursions(const struct setup *setup, struct batch *batch)
{
    uint64_t stream = batch->index << STREAM_BITS_PER_BATCH;
    struct sampler sampler = {
        .setup = setup,
        .batch = batch,
        .random = random_stream(batch->seed, batch->index, PURPOSE_SNAPSHOTS),
        .stream = stream,
        .quiet = batch_build_cluster(setup, batch->seed, stream),
        .twin = batch_build_cluster(setup, batch->seed, stream),
        .part = episode_part(),
    };
    cluster_run(sampler.quiet, cluster_warm_up_ns(setup->settings));
    struct episode episode = {.tallies = batch->tallies};
    double quiet_s = bands_quiet_s(setup->bands);
    sampler.bands = bands_new(setup->plan, setup->bands->timeout_ns, try_time_to_fail_ns(&sampler));
    bands_allot(sampler.bands, setup->bands->rounds, setup->carry_over_s);
    g_autoptr(GArray) tickets = deal_tickets(sampler.bands, &sampler.random);
    /* Where roles matter, a quarter as many go first, unmeasured, to let them drift. */
    guint unmeasured = setup->carry_over_s > 0 ? tickets->len / 4 : 0;
    for (guint i = 0; i < unmeasured + tickets->len && !*batch->abandon; i++) {
        double weight_per_s = run_ticket(
            &sampler, &g_array_index(tickets, struct ticket, i < unmeasured ? i : i - unmeasured));
        episode_fold(&episode, &sampler.part, i < unmeasured ? 0 : weight_per_s * quiet_s);
        batch_reach(batch, (i + 1.0) / (unmeasured + tickets->len));
    }
    for (int metric = REDIS_PFAILS_PER_YEAR; metric <= REDIS_DOWNTIME_S_PER_YEAR; metric++)
        episode_add(&episode, metric, 0, quiet_s * NS_PER_S / NS_PER_YEAR);
    experience_add_quiet(setup, &episode, quiet_s);
    episode_finish(&episode);
    episode_part_clear(&sampler.part);
    bands_free(sampler.bands);
    cluster_free(sampler.twin);
    cluster_free(sampler.quiet);
}

void batch_run(const struct setup *setup, struct batch *batch)
{
    if (setup->bands) {
        run_excursions(setup, batch);
    } else if (setup->steady) {
        run_episode(setup, batch, (int64_t)batch->index, 1);
    } else {
        for (int64_t done = 0; done < batch->replications && !*batch->abandon;
             done += setup->snapshots)
            run_episode(setup, batch, batch->first_replication + done,
                        MIN(setup->snapshots, batch->replications - done));
    }
}
