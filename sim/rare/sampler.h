/* sampler.h: the one sampler of faults, for every model. docs/methods/statistics.md has the method.
 *
 * A *trunk* is a run in which faults occur at their true rates. *Branches* are clones of it that
 * are given a fault on purpose, and are followed until they have recovered from it; they may get
 * branches in turn. Whatever is observed in any of them is weighted by the inverse of how often all
 * of them together would have met it, so every estimate is unbiased. */
#pragma once

#include "sim/rare/system.h"
#include "sim/scenario/scenario.h"

struct sampler_setup {
    const struct system_type *type;
    const void *setup;               /* Handed to the type's functions. */
    const struct fault_plan *faults; /* May be NULL. */
    const struct run_settings *run;
    const struct metric *metrics;
    uint64_t chosen;    /* Bit i: samples are allocated to make metrics[i] precise. */
    bool exact;         /* The trunk alone, with every fault simulated. */
    bool fast_forwards; /* Without that, no fault is minor. */

    int64_t recovery_ns;  /* Roughly how long the system stays vulnerable once a fault has ended. */
    int64_t repair_ns;    /* How much longer it may take to recover if it needs a repair. */
    int64_t lingering_ns; /* The part of that in which it often stays exposed to a second fault. */
    /* Outcomes turn sharply on a fault's length between this and four times this; 0 if nowhere. */
    int64_t threshold_ns;
    int deepest; /* The most faults that must meet to do harm. At least 3 are made to. */
    /* For a steady state: the least that a trunk runs before it is measured, and is measured. */
    int64_t warm_up_ns, shortest_ns;
    /* Unless 0, quiescent time may do harm that a fast-forward leaves out, so spans of this length
     * are simulated, and stand for the world's `fast_forwarded_ns` in the `minor_metrics`. */
    int64_t background_ns;
    /* Minor faults add to the x of these metrics alone, which must be 0 in a healthy system. */
    uint64_t minor_metrics;
    /* Unless 0, an episode is the sum of this many trunks, whose streams follow each other from a
     * multiple of it. A model can then stratify what it draws in `begin`. */
    int trunks;
    bool places_matter; /* Whether it matters which host of a group leads it. See drift.h. */
    /* NULL if any follower may succeed a leader. Else the lowest does, but never one with 0. */
    const int *priority_of_place;
};

/* A trunk that is measured for whole periods meets a scheduled fault a fixed number of times. */
static inline int64_t sampler_whole_periods_ns(const struct sampler_setup *setup, int64_t span_ns)
{
    int64_t period_ns = MAX(fault_plan_longest_period_ns(setup->faults), 1);
    return (span_ns + period_ns - 1) / period_ns * period_ns;
}

struct sampler;

/* Quick, since the pilot run waits for the first batch. Borrows what the setup points to. */
struct sampler *sampler_new(struct sampler_setup setup);
void sampler_free(struct sampler *sampler); /* Accepts NULL. */
/* How many systems a batch holds at once, at most. */
int sampler_systems(const struct sampler *sampler);
/* The model's `run_batch`: one episode for each replication, or one in all for a steady state. */
void sampler_run_batch(struct sampler *sampler, struct batch *batch);
