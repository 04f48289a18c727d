/* weights.h: the major occurrences that a run has yet to recover from, and the weight that they
 * give to whatever is observed.
 *
 * A moment with several open occurrences can be reached in several ways: by the trunk, by a branch
 * that was given any one of them, by a branch of that one that was given a later one, and so on.
 * The weight is 1 over the sum of those ways' densities, each relative to the trunk's. This is the
 * balance heuristic of multiple importance sampling (Veach and Guibas, 1995). It never exceeds 1,
 * and a further way, such as a harmless fault's, can only lower it. */
#pragma once
#include "sim/rare/allocation.h"

/* Where this many are open, faults are so common that a further one needs no branches. */
enum { MOST_OPEN = 32, MOST_DEPTH = 6 };

struct occurrence {
    int stratum;
    int64_t start_ns, end_ns;
    int64_t company_ends_ns; /* The last end among those in force at its own; 0 until then. */
    double rate_per_s;       /* Of its stratum. */
    int64_t prolonged_ns;    /* When a rollout was last seen under way. */
    double density;          /* Of branches from the trunk that begin with it. */
    /* How much likelier its stratum and targets are in a branch of a branch than in truth, in
     * seconds: a chance over a rate. */
    double overlap_odds_s;
    bool given; /* To this run or its parents, on purpose. */
};

struct open_set {
    int count;
    struct occurrence items[MOST_OPEN]; /* By their starts. */
};

/* When a branch that began with this occurrence gets a branch of its own, by a uniform draw. */
int64_t overlap_time_ns(const struct occurrence *occurrence, const struct sampler_setup *setup,
                        double draw);
double open_weight(const struct open_set *open, const struct sampler_setup *setup,
                   const struct allocation *allocation);
/* Removes those that the system has recovered from, and returns how many. Any rule for that would
 * be unbiased, so long as it looks only at the run's past. */
int open_close(struct open_set *open, const struct sampler_setup *setup, struct system_state state);
/* A rollout is under way. Its end is not known beforehand, so nothing is given up meanwhile. */
void open_prolong(struct open_set *open, int64_t now_ns);
/* The next time at which open_close may have more to remove without a change of state. */
int64_t open_next_ns(const struct open_set *open, const struct sampler_setup *setup,
                     int64_t now_ns);

static inline int sampler_depth(const struct sampler_setup *setup)
{
    return CLAMP(setup->deepest, 3, MOST_DEPTH);
}
