/* allocation.h: how an episode's work is shared out, and the pilot run's measurements that decide
 * it. A *cell* is one danger class of one stratum. None of this affects the expected result. */
#pragma once
#include "sim/rare/strata.h"

/* How often the leaders that a cell's faults hit were replaced. */
struct replacements {
    double faults, shares;
};

enum { SECOND_FAULT, FURTHER_FAULT, OVERLAP_ORDERS };

struct stratum_plan {
    /* Branches begun from the trunk, for each occurrence that the trunk has on average. */
    double density[DANGER_CLASSES];
    double candidates; /* Drawn in an episode to find those, since a class shows only once drawn. */
    /* Branches begun, on average, from a branch that was given it as its first fault, and from one
     * that was given it as a later fault. */
    double overlaps[OVERLAP_ORDERS];
    double overlap_share;         /* Of all such further branches, those that get this stratum. */
    int splits[SPLITTING_LEVELS]; /* The runs that one becomes on rising to a level. */
    struct replacements replacements[DANGER_CLASSES];
};

struct allocation {
    int64_t span_ns; /* The trunk's measured length. */
    int sites;       /* The moments at which it is branched. */
    struct stratum_plan *strata;
    double allowances[SCORE_METRICS]; /* See tally_allow. */
};

struct yield {
    struct score score;
    double work_s;
};

/* What a branch from the trunk gave, scaled to one occurrence; and the parts of that which came
 * from the branches with a second fault or more, and with a third or more. */
struct pilot_sample {
    int stratum, danger;
    struct yield all, overlaps[OVERLAP_ORDERS];
};

struct stratum_counts {
    double candidates[DANGER_CLASSES];
    bool met_alone[DANGER_CLASSES];                            /* In a trunk with no other fault. */
    double entries[SPLITTING_LEVELS], rises[SPLITTING_LEVELS]; /* Runs at a level; those past it. */
    struct replacements replacements[DANGER_CLASSES];
};

struct pilot {
    GArray *samples; /* struct pilot_sample */
    struct stratum_counts *strata;
    struct score trunk;
    double trunk_s;      /* The time that `trunk` covers. */
    double work_s;       /* Of all its rounds. */
    double start_work_s; /* To begin a trunk. */
    double work_per_s;   /* To run one, leaving out what is done for its branches. */
};

struct pilot pilot_new(const struct strata *strata);
void pilot_clear(struct pilot *pilot);

/* The first: a few samples of every stratum, from a trunk of this length. */
struct allocation allocation_new(const struct sampler_setup *setup, const struct strata *strata,
                                 int64_t span_ns);
void allocation_clear(struct allocation *allocation);
/* Neyman allocation, by variance and cost, after so many rounds of the pilot run. Returns true if
 * it is one for a further round, and false if it is the final one. */
bool allocation_revise(struct allocation *allocation, const struct sampler_setup *setup,
                       const struct strata *strata, const struct pilot *pilot, int round);

static inline bool metric_counts_harm(const struct metric *metric)
{
    return metric->kind != METRIC_MEAN && metric->kind != METRIC_DURATION;
}
