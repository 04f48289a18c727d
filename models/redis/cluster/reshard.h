/* reshard.h: starts a resharding, and tells how it ended. */
#pragma once
#include "models/redis/cluster/reshard_plan.h"

struct cluster;

/* Borrows the plan. The cluster must have been built with the same settings and have its slot map,
 * and any hosts that are to join must be its last. `at` counts from now. */
void reshard_start(struct cluster *cluster, const struct reshard_plan *plan);

struct reshard_outcome {
    bool finished;
    int64_t duration_ns, longest_block_ns;
    /* Keys of a slot left open that were deleted from its source, whose present primary does not
     * redirect to them. */
    int64_t stranded_keys;
};
struct reshard_outcome reshard_outcome(const struct cluster *cluster);
