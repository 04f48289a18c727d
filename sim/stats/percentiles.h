/* percentiles.h: intervals for a duration's percentiles. Its samples may be weighted, and those of
 * one batch may move together, so the spread is measured between batches. */
#pragma once
#include "sim/stats/tally.h"

enum { PERCENTILE_GROUPS = 64 };

/* One metric's batches, spread round-robin over a bounded number of groups. Zeroed, it is empty. */
struct batch_groups {
    struct tally groups[PERCENTILE_GROUPS];
    uint64_t batches;
};

void batch_groups_add(struct batch_groups *groups, const struct tally *batch);
void batch_groups_clear(struct batch_groups *groups);
/* The same two for groups on the heap, which are NULL until they get a batch. */
void batch_groups_grow(struct batch_groups **groups, const struct tally *batch);
void batch_groups_free(struct batch_groups *groups);
/* Sets the ends of each of the estimate's percentiles, which must be those of these batches. */
void percentiles_bound(const struct batch_groups *groups, struct estimate *estimate);
