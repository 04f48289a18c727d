/* plan.h: how many batches a point gets. The first stage, which every shard repeats, grows until
 * it meets the goal or can tell how much work will. So the scenario and seed fix the number. */
#pragma once
#include "sim/stats/percentiles.h"
#include "sim/study/goal.h"

struct plan {
    struct goal goal;
    uint64_t batches;
    bool final; /* Otherwise these batches are a first stage, to be revised once they are done. */
    uint64_t forecast;      /* A guess at the final number, and never below `batches`. */
    uint64_t added_batches; /* Of the first stage, so far. */
    double added_work_s;
    GArray *first_stage;          /* Of each, a struct tally for each chosen metric. */
    struct tally *sums;           /* Of them all, for each metric. */
    struct batch_groups *windows; /* Those of slo_miss_share, or NULL. */
};

struct plan plan_new(struct goal goal);
void plan_clear(struct plan *plan);
/* Until the plan is final: takes the tallies and the work of each batch, in index order. */
void plan_add(struct plan *plan, const struct tally *tallies, double work_s);
