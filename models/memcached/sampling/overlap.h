/* overlap.h: oversamples the faults that strike before the last is forgotten, since it takes one
 * for each mirror to defeat them all. A strike opens a window, and a coin decides which of two
 * things the time from then on stands for:
 *
 * - The time until another strike in the window. It counts double, and not at all after one.
 * - The time from such a strike on. One is forced, and counts by the chance of its like. Until
 * then, or after an earlier natural one, nothing counts. It opens the next window.
 *
 * The weight is 1 again once the cache has settled. */
#pragma once
#include "models/memcached/sampling/replications.h"

struct overlap {
    const struct replication_plan *plan;
    struct world *world;
    double weight;     /* Of what is scored now. */
    int64_t forced_ns; /* When to call overlap_watch; TIME_NEVER if no strike is to be forced. */
    double forced_weight;
    int64_t window_end_ns;
    uint32_t strikes_seen, windows_left, forced_strikes;
    bool settled;
};

struct overlap overlap_begin(const struct replication_plan *plan, struct world *world);
/* Call this whenever a fault has begun, and at `forced_ns`. */
void overlap_watch(struct overlap *overlap);
void overlap_settle(struct overlap *overlap);
/* The time in which the strikes forced since the last call would have come by themselves. What
 * outlasts a calm must age by it, or faults would seem more frequent than they are. */
int64_t overlap_repay_ns(struct overlap *overlap);
