/* A replication starts warm and runs every key side by side for the scenario's duration. What the
 * mirrors hold follows the true chances, so only errors, which leave no history, are oversampled.
 */
#include "models/memcached/sampler.h"

static void replicate(const struct sampler *sampler, struct cache *cache, const struct batch *batch,
                      struct random *random)
{
    const struct deployment *deployment = &sampler->deployment;
    const struct workload_config *workload = &deployment->config->workload;
    double mean_gap_ns = (double)NS_PER_S / workload->rate_per_s;
    /* Arrivals are summed unrounded, so that a very high rate stays true. */
    double next_ns = mean_gap_ns * random_exponential(random);
    int64_t base_ns = 0;
    cache_reset(cache);
    while (!*batch->abandon) {
        int64_t whole_ns = (int64_t)next_ns;
        base_ns += whole_ns;
        if (base_ns >= sampler->duration_ns)
            break;
        next_ns += mean_gap_ns * random_exponential(random) - (double)whole_ns;
        struct operation operation = {
            .at_ns = base_ns,
            .key = popularity_draw(&deployment->popularity, random),
            .kind = mix_draw(&workload->mix, random),
            .scoring = SCORING_ACTUAL,
        };
        if (!cache_is_placed(cache, operation.key))
            cache_place(cache, operation.key, deployment_node_of(deployment, operation.key));
        operation.failures = cache_draw_failures(cache, operation.key, 0);
        operation.judged = sampler->exact
                               ? operation.failures
                               : cache_draw_failures(cache, operation.key, sampler->request_boost);
        cache_issue(cache, &operation, base_ns + (int64_t)next_ns);
    }
    cache_advance(cache, TIME_NEVER);
}

void replications_run(const struct sampler *sampler, struct batch *batch, struct random *random)
{
    const struct memcached_config *config = sampler->deployment.config;
    struct cache *cache = cache_new(&sampler->deployment, (uint32_t)config->workload.keys, random);
    for (int64_t i = 0; i < batch->replications; i++) {
        replicate(sampler, cache, batch, random);
        const struct oracle *oracle = cache_oracle(cache);
        oracle_tally(oracle, config->memcached.mirrors, 1, batch->tallies);
        tally_episode(&batch->tallies[ORIGIN_PEAK_PER_S], (double)oracle->origin_peak, 1);
    }
    cache_free(cache);
}
