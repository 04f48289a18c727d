#include "models/redis/sampling/long_run.h"

#include <math.h>

#include "models/redis/sampling/pace.h"
#include "models/redis/sampling/snapshot.h"
#include "models/redis/trial/experience.h"
#include "models/redis/trial/trial.h"

enum {
    STREAM_BITS_PER_BATCH = 24,
    TICKETS_TO_FORECAST = 8, /* One may take a hundred times as long as the next. */
};

/* An excursion to be run. Positions are from 0 to 1. */
struct ticket {
    const struct band *band;
    double duration_position, target_position;
    bool crowded;
};

/* Each band's samples are spread evenly over its durations, and in turns over the two halves of its
 * targets. They come in random order. */
static GArray *deal_tickets(const struct bands *bands, struct random *random)
{
    GArray *tickets = g_array_new(FALSE, FALSE, sizeof(struct ticket));
    for (guint index = 0; index < bands->all->len; index++) {
        const struct band *band = band_at(bands, index);
        double samples = (double)band->samples, target_position = random_unit(random);
        for (int64_t i = 0; i < band->samples; i++) {
            target_position = fmod(target_position + 0.5 + (i % 2 ? 0 : 1 / samples), 1);
            struct ticket ticket = {band, ((double)i + random_unit(random)) / samples,
                                    target_position, false};
            g_array_append_val(tickets, ticket);
            ticket.crowded = true;
            int crowded = (int)(band->crowded_share + random_unit(random));
            while (crowded-- > 0)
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
    struct episode episode, part; /* The batch's, and the excursion's in hand. */
    double quiet_s;               /* What the batch stands for; 0 while it is not measured. */
};

/* The twin becomes the quiet run, with whatever the excursion left behind. */
static void carry_over(struct sampler *sampler)
{
    struct cluster *moved = sampler->twin;
    snapshot_run_quietly(moved, cluster_warm_up_ns(sampler->setup->settings), sampler->batch);
    sampler->twin = sampler->quiet;
    sampler->quiet = moved;
}

/* Readies the twin. From one moment of the quiet run, excursions on the same stream take the same
 * course for as long as their first strikes last. */
static struct excursion set_out(struct sampler *sampler, struct opening opening, uint64_t stream)
{
    const struct setup *setup = sampler->setup;
    uint64_t seed = sampler->batch->seed;
    snapshot_take(sampler->twin, sampler->quiet, seed, stream);
    return excursion_new(setup->bands, opening, pace_aftermath_ns(setup->settings),
                         random_stream(seed, stream, PURPOSE_STRIKES));
}

static struct band rehearse(struct sampler *sampler, struct opening opening, uint64_t stream)
{
    const struct bands *bands = sampler->setup->bands;
    opening.duration_ns = bands_latest_fail_ns(bands);
    struct excursion rehearsal = set_out(sampler, opening, stream);
    int64_t fail_ns =
        trial_time_to_fail_ns(sampler->setup, sampler->twin, &rehearsal, stream, sampler->batch);
    return band_placed(bands, &opening.band, fail_ns);
}

/* Places the opening's band, and returns the stream that it is placed for. Strikes past FAIL all do
 * much the same, and what is uncertain is their rate. So one course stands for several rehearsed
 * ones: it is picked in proportion to its rate, and gets their mean. */
static uint64_t scout(struct sampler *sampler, struct opening *opening)
{
    const struct opening usual = *opening;
    int rehearsals = usual.band.rehearsals;
    uint64_t picked = 0;
    double rates_per_s = 0;
    for (int i = 0; i < rehearsals; i++) {
        struct band band = rehearse(sampler, usual, ++sampler->stream);
        rates_per_s += band.rate_per_s;
        if (random_unit(&sampler->random) * rates_per_s <= band.rate_per_s) {
            opening->band = band;
            picked = sampler->stream;
        }
    }
    opening->band.rate_per_s = rates_per_s / rehearsals;
    return picked;
}

static void run_excursion(struct sampler *sampler, struct opening opening, uint64_t stream)
{
    const struct setup *setup = sampler->setup;
    struct excursion excursion = set_out(sampler, opening, stream);
    bool settled = trial_run_excursion(setup, sampler->twin, &excursion, stream, &sampler->part,
                                       sampler->batch);
    double weight_per_s = excursion_weight_per_s(&excursion);
    episode_fold(&sampler->episode, &sampler->part, weight_per_s * sampler->quiet_s);
    /* Kept as often as it would really happen, so that roles move at their true relative rates. */
    if (settled && opening.band.noticeable &&
        random_chance(&sampler->random, weight_per_s * setup->carry_over_s))
        carry_over(sampler);
}

static void run_ticket(struct sampler *sampler, const struct ticket *ticket)
{
    const struct bands *bands = sampler->setup->bands;
    struct opening opening = {*ticket->band, .target_position = ticket->target_position};
    if (ticket->band->noticeable)
        snapshot_run_quietly(sampler->quiet, snapshot_draw_gap_ns(sampler->setup, &sampler->random),
                             sampler->batch);
    uint64_t stream = ticket->band->side ? scout(sampler, &opening) : ++sampler->stream;
    if (opening.band.rate_per_s <= 0)
        return;
    opening.duration_ns = band_duration_ns(bands, &opening.band, ticket->duration_position);
    opening.crowded = ticket->crowded;
    run_excursion(sampler, opening, stream);
}

static void add_quiet(struct sampler *sampler)
{
    const struct setup *setup = sampler->setup;
    double quiet_ns = setup->quiet_s * NS_PER_S;
    if (setup->watched_ns) {
        trial_watch(setup, sampler->quiet, ++sampler->stream, &sampler->part, sampler->batch);
        episode_fold(&sampler->episode, &sampler->part, quiet_ns / (double)setup->watched_ns);
        return;
    }
    for (int metric = REDIS_PFAILS_PER_YEAR; metric <= REDIS_DOWNTIME_S_PER_YEAR; metric++)
        episode_add(&sampler->episode, metric, 0, quiet_ns / NS_PER_YEAR);
    experience_add_quiet(setup, &sampler->episode, setup->quiet_s);
}

/* Life alternates between quiet and excursions. A yearly rate is what the excursions of some quiet
 * time add up to, over that time and their own. */
void long_run_sample(const struct setup *setup, struct batch *batch)
{
    uint64_t stream = batch->index << STREAM_BITS_PER_BATCH;
    struct sampler sampler = {
        .setup = setup,
        .batch = batch,
        .random = random_stream(batch->seed, batch->index, PURPOSE_SNAPSHOTS),
        .stream = stream,
        .quiet = snapshot_build_cluster(setup, batch->seed, stream),
        .twin = snapshot_build_cluster(setup, batch->seed, stream),
        .episode = {.tallies = batch->tallies},
        .part = episode_part(),
    };
    snapshot_run_quietly(sampler.quiet,
                         cluster_first_warm_up_ns(setup->settings, setup->layout.hosts), batch);
    g_autoptr(GArray) tickets = deal_tickets(setup->bands, &sampler.random);
    /* Where roles matter, a quarter as many go first, unmeasured, to let them drift. */
    guint unmeasured = setup->carry_over_s > 0 ? tickets->len / 4 : 0;
    for (guint i = 0; i < unmeasured + tickets->len && !*batch->abandon; i++) {
        if (i == unmeasured)
            sampler.quiet_s = setup->quiet_s;
        run_ticket(&sampler,
                   &g_array_index(tickets, struct ticket, i < unmeasured ? i : i - unmeasured));
        if ((i + 1) % TICKETS_TO_FORECAST == 0)
            batch_reach(batch, (i + 1.0) / (unmeasured + tickets->len));
    }
    add_quiet(&sampler);
    episode_finish(&sampler.episode);
    episode_part_clear(&sampler.part);
    cluster_free(sampler.twin);
    cluster_free(sampler.quiet);
}
