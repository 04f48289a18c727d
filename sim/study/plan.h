/* plan.h: how many batches a point gets. A pilot, which every shard repeats, grows until it meets
 * the precision or can tell how much work will. So the number follows from the scenario and seed.
 */
#pragma once
#include "sim/scenario/scenario.h"

/* What a plan aims at. */
struct goal {
    const struct run_settings *run;
    const struct metric *metrics;
    uint64_t chosen; /* Bit i: metrics[i] is held to the precision. */
    int64_t replications_per_batch;
    double batch_cost; /* As in the survey. */
};

struct plan {
    struct goal goal;
    uint64_t batches;
    bool final;        /* Otherwise these batches are a pilot, to be revised once they are done. */
    uint64_t forecast; /* A guess at the final number, and never below `batches`. */
    uint64_t pilot_batches; /* Those added so far. */
    GArray *pilot;          /* Of each, a struct tally for each chosen metric. */
};

struct plan plan_new(struct goal goal);
void plan_clear(struct plan *plan);
/* Until the plan is final: takes the tallies of each batch, in index order. */
void plan_add(struct plan *plan, const struct tally *tallies);
/* The chosen metrics whose intervals are wider than the precision asks. */
uint64_t plan_imprecise(const struct goal *goal, const struct tally *tallies);
