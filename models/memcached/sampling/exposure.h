/* exposure.h: what a fault could do to a cache, by the rules of mirroring alone. The sampler aims
 * by it, and intervals allow for it. No estimate is computed from it. */
#pragma once
#include "models/memcached/sampling/key_sample.h"
#include "models/memcached/sampling/system_plan.h"
#include "sim/rare/system.h"

struct exposure {
    const struct deployment *deployment;
    bool *matters;   /* For each server: whether any simulated key lives on it. */
    bool *unsettled; /* For each server: whether a fault has hit it since the cache last settled. */
};

struct exposure exposure_new(const struct deployment *deployment);
void exposure_clear(struct exposure *exposure);
/* `sample` is NULL if every server matters. */
void exposure_begin(struct exposure *exposure, const struct key_sample *sample);
void exposure_clone(struct exposure *to, const struct exposure *from);
/* A fault has begun or ended on a host. */
void exposure_add(struct exposure *exposure, uint32_t host);
/* The cache has settled under the faults that are in force. */
void exposure_settle(struct exposure *exposure, const struct world *world);

/* These are for a struct system_type, and `setup` is a struct system_plan. */
int exposure_danger(const struct exposure *exposure, const uint32_t *hosts, uint32_t count);
int64_t exposure_minor_limit_ns(const void *setup, const struct fault *fault);
struct unseen_harm exposure_unseen(const void *setup, const struct fault *fault, double shortest_ns,
                                   double longest_ns, int metric);
int exposure_further_faults(const void *setup, const struct fault *fault, int metric);

/* The metrics that stay right although the minor faults are held back; all if there are none. */
uint64_t exposure_sound_metrics(const struct system_plan *plan);
/* Those of them to which minor faults add. */
uint64_t exposure_minor_metrics(const struct system_plan *plan);
