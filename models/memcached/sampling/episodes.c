#include "models/memcached/sampling/episodes.h"

#include <math.h>

#include "models/memcached/sampling/batches.h"
#include "sim/stats/importance.h"

enum {
    EXACT_OPERATIONS = 512,
    UNTHINNED_OPERATIONS = 16, /* Of a cycle, before its reads may be thinned. */
    BUSY_KEYS = 1000,
    MOST_FORGETTING_CYCLES = 10000,
    LEASE_CYCLES = 2,  /* A write voids a lease, but a read that waited for it looks again later. */
    RACING_CYCLES = 4, /* A key with more writes in its settling time needs no help to race. */
};
/* Up to here a resend is only a slow round trip. Beyond, they come minutes late. */
#define MOST_LOSS 0.1
/* The chance in a cycle, at most, that a read which is left out would have failed and refilled. */
#define NEGLECTED_REFILLS 1e-3
/* A write misses each mirror this often; less so in a race, which needs few failures or none. */
#define WRITE_BOOST 0.5
#define RACING_WRITE_BOOST 0.25
/* In a race, the cycle before is this often a lone write, since two writes make the commonest. */
#define LONE_WRITE_BOOST 0.6

bool episodes_apply(const struct deployment *deployment)
{
    const struct memcached_config *config = deployment->config;
    const struct memcached_settings *settings = &config->memcached;
    const struct request_mix *mix = &deployment->traffic.mix;
    bool clients_learn = deployment_has_views(deployment) && settings->error_rate > 0;
    bool lands_late = deployment_can_time_out(deployment, 0) || config->network.loss > MOST_LOSS;
    bool has_long_past = is_given(&settings->replication_lag) || deployment->scheme_count > 1 ||
                         deployment_replays_deletes(deployment) ||
                         (settings->ttl_ns && mix_write_share(mix) == 0) ||
                         cycle_operations(mix) > RAREST_WRITE;
    return !deployment_has_contention(deployment) && !clients_learn && !lands_late &&
           !has_long_past;
}

/* A mirror forgets its past with the first write that reaches it. */
static int64_t forgetting_cycles(const struct deployment *deployment)
{
    double worst = deployment_worst_error_chance(deployment);
    if (worst <= 0 || worst >= 1 - 1e-9)
        return 1;
    return (int64_t)fmin(ceil(log(REMEMBERED / deployment->mirrors) / log(worst)),
                         MOST_FORGETTING_CYCLES);
}

/* Without expiry, a key's first reads after a write leave nothing for later ones to fill or repair.
 * Those then change something only by failing on every mirror. */
static double read_stride(const struct deployment *deployment)
{
    const struct memcached_settings *settings = &deployment->config->memcached;
    double per_cycle = cycle_operations(&deployment->traffic.mix);
    double refills =
        per_cycle * pow(deployment_worst_error_chance(deployment), deployment->mirrors);
    if (settings->ttl_ns || deployment->capacity || settings->tombstones || settings->leases ||
        refills > NEGLECTED_REFILLS)
        return 1;
    return fmax(1, per_cycle / UNTHINNED_OPERATIONS);
}

static double played_operations(const struct episode_plan *plan)
{
    const struct traffic *traffic = &plan->deployment->traffic;
    double per_cycle = cycle_operations(&traffic->mix);
    double played = fmin(per_cycle, UNTHINNED_OPERATIONS + per_cycle / plan->read_stride);
    double operations = (double)(plan->forgetting_cycles + plan->scored_cycles) * played;
    /* Only the most popular keys can be busy enough to need more, in order to settle. */
    for (uint32_t key = 0; key < MIN(traffic->key_count, BUSY_KEYS); key++)
        operations += pow(traffic_key_share(traffic, key), 2) * traffic->rate_per_s *
                      plan->settling_ns / NS_PER_S;
    return operations;
}

struct episode_plan episodes_plan(const struct deployment *deployment, bool exact)
{
    const struct memcached_config *config = deployment->config;
    double per_cycle = cycle_operations(&config->workload.mix);
    struct episode_plan plan = {
        .deployment = deployment,
        .exact = exact,
        .races = races_of(config),
        .settling_ns = 2 * slowest_round_trip_ns(&config->network, 0.99) +
                       quantile_or_zero_ns(&config->origin.latency, 0.99) +
                       resends_ns(&config->network, 0.999),
        .read_stride = exact ? 1 : read_stride(deployment),
        .forgetting_cycles =
            forgetting_cycles(deployment) + (config->memcached.leases ? LEASE_CYCLES : 0),
        .scored_cycles = exact ? (int64_t)ceil(EXACT_OPERATIONS / per_cycle) : 1,
    };
    plan.reads_overtake = plan.races.overtakes && deployment->client.writes != WRITES_ALL;
    /* A cold key's gaps are cut short to fit the clock. */
    double cycles = (double)(plan.forgetting_cycles + plan.scored_cycles);
    plan.longest_gap_ns = (double)TIME_NEVER / ((cycles + 64) * 4 * per_cycle);
    plan.played_operations = played_operations(&plan);
    return plan;
}

struct episodes {
    const struct episode_plan *plan;
    const struct request_mix *mix;
    struct observer *observer;
    struct random *random;
    const atomic_bool *abandon;
    double ending_chance; /* That a cycle ends after any one operation. */
    uint32_t key;         /* Of the episode under way, like the rest. */
    double mean_gap_ns;
    int64_t next_ns;
    int64_t played; /* Operations, in all episodes. */
};

struct episodes *episodes_new(const struct episode_plan *plan, struct score *score,
                              struct batch *batch, struct random *random)
{
    const struct request_mix *mix = &plan->deployment->traffic.mix;
    struct observer_setup setup = {plan->deployment, 1, .biased = !plan->exact};
    struct episodes episodes = {plan,
                                mix,
                                observer_new(setup, score, batch, random),
                                random,
                                batch->abandon,
                                .ending_chance = 1 / cycle_operations(mix)};
    return g_memdup2(&episodes, sizeof episodes);
}

void episodes_free(struct episodes *episodes)
{
    if (episodes)
        observer_free(episodes->observer);
    g_free(episodes);
}

static double draw_gap_ns(struct episodes *episodes)
{
    return fmin(episodes->mean_gap_ns * random_exponential(episodes->random),
                episodes->plan->longest_gap_ns);
}

/* A gap that is often short enough for a race, at a ratio that goes into the history's. */
static double draw_racing_gap_ns(struct episodes *episodes)
{
    const struct episode_plan *plan = episodes->plan;
    double *ratio = &observer_scores(episodes->observer)->history_ratio;
    return fmin(importance_short_delay(episodes->random, episodes->mean_gap_ns,
                                       plan->races.finest_ns, plan->races.window_ns, ratio),
                plan->longest_gap_ns);
}

/* The next operation comes `gap_ns` after this one. */
static void play(struct episodes *episodes, enum request_kind kind,
                 const struct treatment *treatment, double gap_ns)
{
    uint32_t clients = episodes->plan->deployment->clients;
    struct arrival arrival = {episodes->next_ns, 0,
                              clients > 1 ? random_below(episodes->random, clients) : 0, kind};
    episodes->next_ns += (int64_t)(gap_ns + 0.5);
    episodes->played++;
    observer_advance(episodes->observer, arrival.at_ns);
    observer_issue(episodes->observer, arrival, treatment, episodes->next_ns);
}

static enum request_kind draw_cycle_start(struct episodes *episodes)
{
    return mix_write_share(episodes->mix) > 0 ? mix_draw_write(episodes->mix, episodes->random)
                                              : REQUEST_GET;
}

/* `treatment` is its write's. A cycle that `leads_a_race` is often short, and often loses the
 * packets of its last operation. `last_gap_ns` follows that. */
static void play_cycle(struct episodes *episodes, struct treatment treatment, bool leads_a_race,
                       double last_gap_ns)
{
    const struct episode_plan *plan = episodes->plan;
    double *ratio = &observer_scores(episodes->observer)->history_ratio;
    double ending = episodes->ending_chance, weight = treatment.weight;
    double settled_ns = (double)episodes->next_ns + plan->races.window_ns + plan->settling_ns;
    enum request_kind kind = draw_cycle_start(episodes);
    double stride = 1, widening = 1; /* Of the gaps, where reads are left out. */
    for (int64_t played = 1; !*episodes->abandon; played++, kind = REQUEST_GET) {
        treatment.weight = treatment.failure_weight = weight * stride;
        treatment.error_boost *= kind != REQUEST_GET;
        if (played >= UNTHINNED_OPERATIONS && (double)episodes->next_ns > settled_ns) {
            stride = plan->read_stride;
            widening = 1 / (ending + (1 - ending) / stride);
        }
        bool ends = importance_chance(episodes->random, ending * widening,
                                      played == 1 && leads_a_race ? LONE_WRITE_BOOST : 0, ratio);
        bool is_chased = plan->reads_overtake && treatment.error_boost > 0 && !ends;
        treatment.favours_loss = (ends && leads_a_race) || is_chased;
        double gap_ns = ends        ? last_gap_ns
                        : is_chased ? draw_racing_gap_ns(episodes)
                                    : draw_gap_ns(episodes);
        play(episodes, kind, &treatment, gap_ns * widening);
        if (ends)
            return;
    }
}

static void play_cycles(struct episodes *episodes, int64_t cycles, struct treatment treatment)
{
    for (int64_t cycle = 0; cycle < cycles; cycle++)
        play_cycle(episodes, treatment, false, draw_gap_ns(episodes));
}

static void play_biased_cycles(struct episodes *episodes, double weight)
{
    const struct races *races = &episodes->plan->races;
    double gap_ns = races->window_ns > 0 ? draw_racing_gap_ns(episodes) : draw_gap_ns(episodes);
    bool racing = gap_ns < races->window_ns && races->window_ns < episodes->mean_gap_ns;
    play_cycle(episodes, (struct treatment){0}, racing, gap_ns);
    play_cycles(episodes, 1,
                (struct treatment){SCORING_REDRAWN, .weight = weight,
                                   .error_boost = racing ? RACING_WRITE_BOOST : WRITE_BOOST});
}

/* Scores the plan's `scored_cycles`, at this weight. */
static void run_episode(struct episodes *episodes, uint32_t key, double weight)
{
    const struct episode_plan *plan = episodes->plan;
    const struct traffic *traffic = &plan->deployment->traffic;
    episodes->key = key;
    episodes->mean_gap_ns =
        (double)NS_PER_S / (traffic->rate_per_s * traffic_key_share(traffic, episodes->key));
    /* Any moment within a tick of the timestamps is as likely as another. */
    episodes->next_ns =
        (int64_t)(random_unit(episodes->random) *
                  (double)plan->deployment->config->memcached.timestamp_resolution_ns);
    observer_reset(episodes->observer, &episodes->key);

    /* A number of cycles fixed beforehand: stopping at a time would favour long last gaps. */
    double settling_cycles = plan->settling_ns * episodes->ending_chance / episodes->mean_gap_ns;
    int64_t lead_cycles = plan->forgetting_cycles + (int64_t)(settling_cycles + 0.99);
    /* Requests for so busy a key overtake each other all the time, which drowns anything rarer, and
     * its long lead-in is worth more than one cycle. */
    bool always_races = plan->races.overtakes && settling_cycles > RACING_CYCLES;
    if (plan->exact || always_races) {
        int64_t cycles = plan->scored_cycles + (always_races ? (int64_t)settling_cycles : 0);
        play_cycles(episodes, lead_cycles, (struct treatment){0});
        play_cycles(
            episodes, cycles,
            (struct treatment){plan->exact ? SCORING_ACTUAL : SCORING_REDRAWN,
                               .weight = weight * (double)plan->scored_cycles / (double)cycles});
    } else {
        play_cycles(episodes, lead_cycles - 1, (struct treatment){0});
        play_biased_cycles(episodes, weight);
    }

    /* Later operations, beginning with the write that ended the cycle, may yet overtake. */
    for (enum request_kind kind = draw_cycle_start(episodes);
         !observer_is_drained(episodes->observer); kind = mix_draw(episodes->mix, episodes->random))
        play(episodes, kind, &(struct treatment){0}, draw_gap_ns(episodes));
    observer_scores(episodes->observer)->sums.origin_peak_rise = 0; /* One key has no say in it. */
    scores_collect(observer_scores(episodes->observer));
}

double episodes_sample(struct episodes *episodes, const struct reach *reach, double played,
                       double represented)
{
    const struct episode_plan *plan = episodes->plan;
    episodes->played = 0;
    double count = ceil(played / plan->played_operations);
    double weight = represented * episodes->ending_chance / (count * (double)plan->scored_cycles);
    for (int64_t i = 0; i < (int64_t)count && !*episodes->abandon; i++) {
        uint32_t key = reach->sample->first_of_stratum +
                       popularity_draw(&reach->sample->stratum, episodes->random);
        uint16_t homes[MOST_MIRRORS] = {0};
        if (!reach->is_empty)
            deployment_homes(plan->deployment, key, homes);
        if (!reach_has_homes(reach, homes))
            run_episode(episodes, key, weight);
    }
    return (double)episodes->played;
}

void episodes_run_batch(const struct episode_plan *plan, struct batch *batch)
{
    struct random random = random_stream(batch->seed, batch->index, STREAM_OPERATIONS);
    struct score score = {.weight = 1, .tallies = batch->tallies};
    struct episodes *episodes = episodes_new(plan, &score, batch, &random);
    int64_t count = (int64_t)ceil(BATCH_OPERATIONS / plan->played_operations);
    for (int64_t i = 0; i < count && !*batch->abandon; i++) {
        run_episode(episodes, popularity_draw(&plan->deployment->traffic.popularity, &random), 1);
        for (int metric = 0; metric < MEMCACHED_METRICS; metric++) {
            if (score.y[metric] > 0)
                tally_episode(&batch->tallies[metric], score.x[metric], score.y[metric]);
            score.x[metric] = score.y[metric] = 0;
        }
    }
    episodes_free(episodes);
}
