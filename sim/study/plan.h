/* plan.h: how many batches a point gets. A pilot, which every shard repeats, grows until it meets
 * the goal or can tell how much work will. So the number follows from the scenario and seed. */
#pragma once
#include "sim/stats/percentiles.h"
#include "sim/study/goal.h"

struct plan {
    struct goal goal;
    uint64_t batches;
    bool final;        /* Otherwise these batches are a pilot, to be revised once they are done. */
    uint64_t forecast; /* A guess at the final number, and never below `batches`. */
    uint64_t pilot_batches; /* Those added so far. */
    double pilot_work_s;
    GArray *pilot;                /* Of each, a struct tally for each chosen metric. */
    struct tally *sums;           /* Of them all, for each metric. */
    struct batch_groups *windows; /* Those of slo_miss_share, or NULL. */
};

struct plan plan_new(struct goal goal);
void plan_clear(struct plan *plan);
/* Until the plan is final: takes the tallies and the work of each batch, in index order. */
void plan_add(struct plan *plan, const struct tally *tallies, double work_s);
