/* calm.h: skips the calm between faults, when all keys run together in a steady state. Once the
 * cache has had time to forget the last fault, a sample of the calm stands for the rest of it. */
#pragma once
#include "models/memcached/study/sampler.h"

struct calm {
    const struct sampler *sampler;
    struct cache *cache;
    enum { CALM_AWAITED, CALM_SETTLING, CALM_SAMPLED } phase;
    int64_t due_ns; /* Call calm_step before any later operation. */
    int64_t end_ns; /* Of the stretch. */
    int64_t skipped_ns;
};

struct calm calm_begin(const struct sampler *sampler, struct cache *cache);
/* Returns how much later all operations from now on arrive. */
int64_t calm_step(struct calm *calm);
/* The time that a fault and its aftermath are simulated for, beyond the fault's own. */
double calm_cost_ns(const struct sampler *sampler);
