#include "models/memcached/study/calm.h"

#include "sim/world/faults.h"

static int64_t sample_ns(const struct sampler *sampler)
{
    return sampler->aftermath_ns / 4;
}

/* Queues fill again after a jump, before the next fault comes. */
static int64_t run_up_ns(const struct sampler *sampler)
{
    return sampler->aftermath_ns / 16;
}

double calm_cost_ns(const struct sampler *sampler)
{
    return (double)(sampler->aftermath_ns + sample_ns(sampler) + run_up_ns(sampler));
}

struct calm calm_begin(const struct sampler *sampler, struct cache *cache)
{
    return (struct calm){sampler,
                         cache,
                         CALM_AWAITED,
                         sampler->aftermath_ns ? sampler->warm_up_ns : TIME_NEVER,
                         sampler->warm_up_ns + sampler->scored_ns,
                         0};
}

static void await_calm(struct calm *calm, const struct world *world)
{
    int64_t change_ns = faults_next_change_ns(world);
    int64_t until_ns = MIN(change_ns, calm->end_ns);
    calm->skipped_ns = until_ns - world->now_ns - (int64_t)calm_cost_ns(calm->sampler);
    if (faults_in_force(world) || calm->skipped_ns <= 0) {
        calm->due_ns = change_ns;
        return;
    }
    calm->phase = CALM_SETTLING;
    calm->due_ns += calm->sampler->aftermath_ns;
}

int64_t calm_step(struct calm *calm)
{
    struct world *world = cache_world(calm->cache);
    struct oracle *oracle = cache_oracle(calm->cache);
    cache_advance(calm->cache, calm->due_ns);
    if (calm->phase == CALM_AWAITED) {
        await_calm(calm, world);
        return 0;
    }
    if (calm->phase == CALM_SETTLING) {
        oracle_weigh(oracle, 1 + (double)calm->skipped_ns / (double)sample_ns(calm->sampler), 1, 1);
        calm->phase = CALM_SAMPLED;
        calm->due_ns += sample_ns(calm->sampler);
        return 0;
    }
    oracle_weigh(oracle, 1, 1, 1);
    calm->phase = CALM_AWAITED;
    calm->due_ns += run_up_ns(calm->sampler);
    /* Moving the clock keeps the ages of stale copies true, but would expire every item. */
    if (!calm->sampler->deployment.config->memcached.ttl_ns) {
        oracle->jump = (struct jump){(uint32_t)(world->now_ns / NS_PER_MS),
                                     (uint32_t)(calm->skipped_ns / NS_PER_MS),
                                     (uint32_t)(calm->sampler->aftermath_ns / NS_PER_MS)};
        calm->due_ns += calm->skipped_ns;
        return calm->skipped_ns;
    }
    cache_skip_to_faults(calm->cache, calm->skipped_ns);
    calm->end_ns -= calm->skipped_ns;
    return 0;
}
