/* allocation.h: how an episode's work is shared out. None of this affects the expected result. */
#pragma once
#include "sim/rare/pilot.h"
#include "sim/rare/schedule.h"

struct stratum_plan {
    /* Branches begun from the trunk, for each occurrence that the trunk has on average, and
     * before any boost. */
    double density[STRATUM_CELLS];
    double candidates; /* Drawn in an episode to find those, since a class shows only once drawn. */
    /* Branches begun, on average, from a branch that was given it as its first fault, and from one
     * that was given it as a later fault. */
    double overlaps[OVERLAP_ORDERS];
    double overlap_share;         /* Of all such further branches, those that get this stratum. */
    int splits[SPLITTING_LEVELS]; /* The runs that one becomes on rising to a level. */
    struct replacements replacements[DANGER_CLASSES];
};

struct allocation {
    int64_t span_ns;   /* The trunk's measured length. */
    int sites;         /* The moments at which it is branched. */
    bool pairs_trunks; /* See draw_paired_faults in episode.c. */
    struct stratum_plan *strata;
    struct schedule_window *windows;  /* See schedule_boost. */
    double allowances[SCORE_METRICS]; /* See tally_allow. */
    double neglected_per_s[SCORE_METRICS];
};

/* The first: a few samples of every stratum, from a trunk of this length. */
struct allocation allocation_new(const struct sampler_setup *setup, const struct strata *strata,
                                 int64_t span_ns);
void allocation_clear(struct allocation *allocation);
/* Revises it after so many rounds of the pilot run. Returns true if
 * it is one for a further round, and false if it is the final one. */
bool allocation_revise(struct allocation *allocation, const struct sampler_setup *setup,
                       const struct strata *strata, const struct pilot *pilot, int round);

/* The trunks that an episode is the sum of. */
static inline int allocation_trunks(const struct allocation *allocation,
                                    const struct sampler_setup *setup)
{
    int trunks = MAX(setup->trunks, 1);
    return allocation->pairs_trunks && trunks % 2 ? 2 * trunks : trunks;
}

/* The cost of moving the leaders on for one candidate; see drift.h. */
static inline double drift_work_s(const struct sampler_setup *setup)
{
    return 5e-8 * setup->faults->targets.servers;
}
