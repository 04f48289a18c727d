/* method.h: which way a point's batches drive the cache: one key at a time in a steady state
 * without faults, if that is valid, and otherwise under the sampler. */
#pragma once
#include "models/memcached/sampling/system_plan.h"

struct method {
    struct deployment deployment;
    bool exact, key_by_key;
    uint64_t withheld; /* The metrics that eviction by age would distort. */
    struct episode_plan episodes;
    struct system_plan system;
    struct sampler *sampler;
};

/* Checks the point, and chooses the way. The deployment is initialised. */
bool method_choose(struct method *method, const struct point *point, const struct metric *metrics,
                   struct point_description *description, GError **error);
/* Places the keys, completes the plan, and gives the description the size of a batch. */
void method_complete(struct method *method, const struct metric *metrics,
                     struct point_description *description);
/* A mask of the metrics that its batches measure. */
uint64_t method_metrics(const struct method *method);
void method_run(const struct method *method, struct batch *batch);
void method_clear(struct method *method);
