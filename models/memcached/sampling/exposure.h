/* exposure.h: what a fault could do to a cache, by the rules of mirroring alone. The sampler aims
 * by it, and intervals allow for it. No estimate is computed from it. */
#pragma once
#include "models/memcached/sampling/system_plan.h"
#include "sim/rare/system.h"

/* These are for a struct system_type, and `setup` is a struct system_plan. */
int64_t exposure_minor_limit_ns(const void *setup, const struct fault *fault);
struct unseen_harm exposure_unseen(const void *setup, const struct fault *fault, double shortest_ns,
                                   double longest_ns, int metric);
int exposure_further_faults(const void *setup, const struct fault *fault, int metric);

/* The metrics that are 0 while no fault is in force. */
uint64_t exposure_ruled_out(const struct deployment *deployment);
/* Whether a queue, at a server or at the origin, might make requests late or stale even then. The
 * keys must be placed. */
bool exposure_doubts_queues(const struct deployment *deployment);
/* The metrics that stay right although the minor faults are held back; all if there are none. */
uint64_t exposure_sound_metrics(const struct system_plan *plan);
/* Those of them to which minor faults add. */
uint64_t exposure_minor_metrics(const struct system_plan *plan);
