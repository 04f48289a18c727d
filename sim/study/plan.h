/* plan.h: how many batches a point gets. A pilot of the first few fixes the number, so it follows
 * from the scenario and seed alone, and the bulk of the work cannot stop at a lucky moment. */
#pragma once
#include "sim/scenario/scenario.h"

struct plan {
    uint64_t batches;
    bool final; /* Otherwise these batches are a pilot, to be revised once they are done. */
};

/* What a plan aims at. */
struct goal {
    const struct run_settings *run;
    const struct metric *metrics;
    uint64_t chosen; /* Bit i: metrics[i] is held to the precision. */
    int64_t replications_per_batch;
};

struct plan plan_first(const struct goal *goal);
/* `tallies` holds exactly the pilot's batches. */
struct plan plan_revise(const struct goal *goal, struct plan pilot, const struct tally *tallies);
/* The chosen metrics whose intervals are wider than the precision asks. */
uint64_t plan_imprecise(const struct goal *goal, const struct tally *tallies);
