/* The steady state, one key at a time. A cycle is a write and the reads up to the next write. An
 * episode draws a key by popularity, runs unscored cycles at true chances until the warm start is
 * forgotten, and then scores: many cycles if exact, or else one, whose write is oversampled to
 * miss mirrors and to follow hard on the operation before it. Nothing couples keys, so episodes
 * are independent and their ratio of sums is the whole cache's long-run rate. */
#include <math.h>

#include "models/memcached/sampler.h"
#include "sim/stats/oversample.h"

/* The chance, at most, that a key still shows its warm start when scoring begins. */
#define REMEMBERED 1e-4
/* A write misses each mirror this often; less so in a race, which needs few failures or none. */
#define WRITE_BOOST 0.6
#define RACING_WRITE_BOOST 0.25
enum { EXACT_OPERATIONS = 512, READS_WITHOUT_WRITES = 16, MOST_FORGETTING_CYCLES = 10000 };

struct episode {
    const struct sampler *sampler;
    const struct request_mix *mix;
    struct cache *cache;
    struct random *random;
    double mean_gap_ns;
    int64_t next_ns; /* When the next operation arrives. */
};

static double cycle_operations(const struct request_mix *mix)
{
    return mix_write_share(mix) > 0 ? 1 / mix_write_share(mix) : READS_WITHOUT_WRITES;
}

static double race_window_ns(const struct memcached_config *config)
{
    const struct network_config *network = &config->network;
    bool several_clients = config->workload.clients > 1;
    bool crosses = network->zones > 1 && network->cross_zone_rtt.kind != DISTRIBUTION_ABSENT;
    bool overtakes =
        network->rtt.kind != DISTRIBUTION_CONSTANT ||
        (crosses && (several_clients || network->cross_zone_rtt.kind != DISTRIBUTION_CONSTANT));
    int64_t resolution_ns = config->memcached.timestamp_resolution_ns;
    /* A fill lands a round trip and a half after the read that missed. */
    return (overtakes ? 1.5 * slowest_round_trip_ns(network, 1 - 1e-6) : 0) +
           (several_clients ? 2 * (double)network->clock_skew_ns : 0) +
           (resolution_ns > 1 ? (double)resolution_ns : 0);
}

/* A mirror forgets its past with the first write that reaches it. */
static int64_t forgetting_cycles(const struct deployment *deployment)
{
    const struct memcached_settings *settings = &deployment->config->memcached;
    double worst = 0;
    for (uint32_t node = 0; node < settings->nodes; node++)
        worst = fmax(worst, deployment_error_chance(deployment, node));
    if (worst <= 0 || worst >= 1 - 1e-9)
        return 1;
    return (int64_t)fmin(ceil(log(REMEMBERED / (double)settings->mirrors) / log(worst)),
                         MOST_FORGETTING_CYCLES);
}

void episodes_plan(struct sampler *sampler)
{
    const struct memcached_config *config = sampler->deployment.config;
    double per_cycle = cycle_operations(&config->workload.mix);
    sampler->race_window_ns = race_window_ns(config);
    sampler->settling_ns = 2 * slowest_round_trip_ns(&config->network, 0.99);
    sampler->forgetting_cycles = forgetting_cycles(&sampler->deployment);
    sampler->scored_cycles = sampler->exact ? (int64_t)ceil(EXACT_OPERATIONS / per_cycle) : 1;
    /* A cold key's quiet spells, in which nothing happens, are cut short to fit the clock. */
    double cycles = (double)(sampler->forgetting_cycles + sampler->scored_cycles);
    sampler->longest_gap_ns = (double)TIME_NEVER / ((cycles + 64) * 2 * per_cycle);
}

static double draw_gap_ns(struct episode *episode)
{
    return episode->mean_gap_ns * random_exponential(episode->random);
}

static void issue(struct episode *episode, struct operation *operation, double gap_ns)
{
    double longest_ns = episode->sampler->longest_gap_ns;
    operation->at_ns = episode->next_ns;
    episode->next_ns += (int64_t)((gap_ns < longest_ns ? gap_ns : longest_ns) + 0.5);
    cache_issue(episode->cache, operation, episode->next_ns);
}

static void operate(struct episode *episode, enum request_kind kind, enum scoring scoring,
                    double gap_ns)
{
    struct operation operation = {.kind = kind, .scoring = scoring};
    operation.failures = operation.judged = cache_draw_failures(episode->cache, 0, 0);
    if (scoring == SCORING_JUDGED)
        operation.judged = cache_draw_failures(episode->cache, 0, episode->sampler->request_boost);
    issue(episode, &operation, gap_ns);
}

static bool reads_again(struct episode *episode)
{
    return !random_chance(episode->random, mix_write_share(episode->mix));
}

static void run_reads(struct episode *episode, enum scoring scoring)
{
    while (reads_again(episode))
        operate(episode, REQUEST_GET, scoring, draw_gap_ns(episode));
}

static void run_cycles(struct episode *episode, int64_t cycles, enum scoring scoring)
{
    for (int64_t cycle = 0; cycle < cycles; cycle++) {
        operate(episode, mix_draw_write(episode->mix, episode->random), scoring,
                draw_gap_ns(episode));
        run_reads(episode, scoring);
    }
}

/* The last unscored cycle, which ends with a gap drawn beforehand. In a race, it is boosted to be
 * a lone write, since two writes make the commonest race. */
static void run_cycle_before(struct episode *episode, double last_gap_ns, bool racing,
                             double *weight)
{
    enum request_kind kind = mix_draw_write(episode->mix, episode->random);
    bool more = !oversample_chance(episode->random, mix_write_share(episode->mix), racing ? 0.6 : 0,
                                   weight);
    for (; more; more = reads_again(episode)) {
        operate(episode, kind, SCORING_NONE, draw_gap_ns(episode));
        kind = REQUEST_GET;
    }
    operate(episode, kind, SCORING_NONE, last_gap_ns);
}

/* Returns the likelihood ratio of the draws that shaped what the mirrors hold. */
static double run_oversampled_cycle(struct episode *episode)
{
    double weight = 1;
    double window_ns = episode->sampler->race_window_ns;
    double gap_ns = window_ns > 0 ? oversample_short_delay(episode->random, episode->mean_gap_ns,
                                                           window_ns, &weight)
                                  : draw_gap_ns(episode);
    bool racing = gap_ns < window_ns && window_ns < episode->mean_gap_ns;
    run_cycle_before(episode, gap_ns, racing, &weight);

    struct operation write = {.kind = mix_draw_write(episode->mix, episode->random),
                              .scoring = SCORING_JUDGED};
    double boost = racing ? RACING_WRITE_BOOST : fmax(WRITE_BOOST, episode->sampler->request_boost);
    write.failures = write.judged = cache_draw_failures(episode->cache, 0, boost);
    issue(episode, &write, draw_gap_ns(episode));
    run_reads(episode, SCORING_JUDGED);
    return weight * write.failures.weight;
}

/* Returns the episode's history weight. */
static double run_scored_part(struct episode *episode)
{
    const struct sampler *sampler = episode->sampler;
    double write_share = mix_write_share(episode->mix);
    if (write_share == 0) { /* Reads alone never change what is held. */
        for (int64_t i = 0; i < sampler->scored_cycles * READS_WITHOUT_WRITES; i++)
            operate(episode, REQUEST_GET, sampler->exact ? SCORING_ACTUAL : SCORING_JUDGED,
                    draw_gap_ns(episode));
        return 1;
    }
    /* A number of cycles fixed beforehand: stopping at a time would favour long last gaps. */
    double settling_cycles = sampler->settling_ns * write_share / episode->mean_gap_ns;
    int64_t lead_in = sampler->forgetting_cycles + (int64_t)(settling_cycles + 0.99);
    if (sampler->exact) {
        run_cycles(episode, lead_in, SCORING_NONE);
        run_cycles(episode, sampler->scored_cycles, SCORING_ACTUAL);
        return 1;
    }
    run_cycles(episode, lead_in - 1, SCORING_NONE);
    return run_oversampled_cycle(episode);
}

static void run_episode(struct episode *episode, struct tally *tallies)
{
    const struct deployment *deployment = &episode->sampler->deployment;
    const struct memcached_config *config = deployment->config;
    uint32_t key = popularity_draw(&deployment->popularity, episode->random);
    cache_reset(episode->cache);
    cache_place(episode->cache, 0, deployment_node_of(deployment, key));
    episode->mean_gap_ns = (double)NS_PER_S / (config->workload.rate_per_s *
                                               popularity_share(&deployment->popularity, key));
    /* Any moment within a tick of the timestamps is as likely as another. */
    episode->next_ns =
        (int64_t)(random_unit(episode->random) * (double)config->memcached.timestamp_resolution_ns);

    double weight = run_scored_part(episode);
    /* Later operations, beginning with the write that ended the cycle, may yet overtake. */
    enum request_kind kind = mix_write_share(episode->mix) > 0
                                 ? mix_draw_write(episode->mix, episode->random)
                                 : REQUEST_GET;
    for (cache_advance(episode->cache, episode->next_ns); cache_unscored(episode->cache);
         kind = mix_draw(episode->mix, episode->random))
        operate(episode, kind, SCORING_NONE, draw_gap_ns(episode));
    oracle_tally(cache_oracle(episode->cache), config->memcached.mirrors, weight, tallies);
}

void episodes_run(const struct sampler *sampler, struct batch *batch, struct random *random)
{
    const struct memcached_config *config = sampler->deployment.config;
    struct episode episode = {
        .sampler = sampler,
        .mix = &config->workload.mix,
        .cache = cache_new(&sampler->deployment, 1, random),
        .random = random,
    };
    double cycles = (double)(sampler->forgetting_cycles + sampler->scored_cycles);
    int64_t episodes = (int64_t)ceil(BATCH_OPERATIONS / (cycles * cycle_operations(episode.mix)));
    for (int64_t i = 0; i < episodes && !*batch->abandon; i++)
        run_episode(&episode, batch->tallies);
    cache_free(episode.cache);
}
