/* episode.h: one trunk with all its branches. Episodes are independent of each other. */
#pragma once
#include "sim/rare/run.h"

/* Borrows all four. */
struct forest forest_new(const struct sampler_setup *setup, const struct strata *strata,
                         const struct allocation *allocation, struct batch *batch);
void forest_clear(struct forest *forest);
/* Leaves the episode's sums in forest->score. */
void episode_run(struct forest *forest, uint64_t stream);
/* Gives the batch the detail of the episodes since the last call, as one with these sums. */
void forest_settle(struct forest *forest, const struct score *sums);
