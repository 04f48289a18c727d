/* sampler.h: which way a point's batches drive the cache: one key at a time, or all together. */
#pragma once
#include "models/memcached/sampling/episodes.h"
#include "models/memcached/sampling/replications.h"

struct sampler {
    struct deployment deployment;
    bool exact;
    bool key_by_key; /* Which of the plans holds. */
    struct episode_plan episodes;
    struct replication_plan replications;
};

/* Checks the point, and chooses the way. Says in findings what it chose and why. */
bool sampler_choose(struct sampler *sampler, const struct point *point, struct survey *survey,
                    GError **error);
/* Places the keys, completes the plan, and tells the survey the size of a batch. */
void sampler_complete(struct sampler *sampler, struct survey *survey);
void sampler_run(const struct sampler *sampler, struct batch *batch);
