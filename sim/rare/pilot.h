/* pilot.h: what the pilot run measures, and the Neyman allocation that follows from it. A *cell* is
 * one danger class of one stratum, either within the schedule's windows or outside them. */
#pragma once
#include "sim/rare/strata.h"

#define USUAL_PRECISION 0.05
enum { STRATUM_CELLS = 2 * DANGER_CLASSES };

/* A cell's place within its stratum. See schedule_boost. */
static inline int cell_place(int danger, double boost)
{
    return danger + (boost > 1) * DANGER_CLASSES;
}

/* How often the leaders that a cell's faults hit were replaced. */
struct replacements {
    double faults, shares;
};

enum { SECOND_FAULT, FURTHER_FAULT, OVERLAP_ORDERS };

struct yield {
    struct score score;
    double work_s;
};

/* What a branch from the trunk gave, scaled to one occurrence; and the parts of that which came
 * from the branches with a second fault or more, and with a third or more. */
struct pilot_sample {
    int stratum, place;
    struct yield all, overlaps[OVERLAP_ORDERS];
};

struct stratum_counts {
    double candidates[STRATUM_CELLS];
    double unboosted;               /* All of those, each counting 1 over its boost. */
    double heaviest[STRATUM_CELLS]; /* The most that one has counted there. */
    bool met_alone[STRATUM_CELLS];  /* In a trunk with no other fault. */
    double entries[SPLITTING_LEVELS], rises[SPLITTING_LEVELS]; /* Runs at a level; those past it. */
    struct replacements replacements[DANGER_CLASSES];
};

struct pilot {
    GArray *samples; /* struct pilot_sample */
    struct stratum_counts *strata;
    struct score trunk;
    double trunk_s;                              /* The time that `trunk` covers. */
    double trunks, trunk_squares[SCORE_METRICS]; /* The second: of each one's x, over its time. */
    double work_s;                               /* Of all its rounds. */
    double start_work_s;                         /* To begin a trunk. */
    double work_per_s; /* To run one, leaving out what is done for its branches. */
};

struct pilot pilot_new(const struct strata *strata);
void pilot_clear(struct pilot *pilot);
void pilot_add_trunk(struct pilot *pilot, const struct score *score, int64_t span_ns);

struct cell {
    const struct stratum *stratum;
    double rate_per_s; /* With the boost of the windows, by which its samples are divided. */
    double heaviest;   /* As in stratum_counts. */
    double samples;
    double work_s, overlap_work_s[OVERLAP_ORDERS]; /* Of one sample. */
    /* Of one sample, relative to a metric's squared value; and the parts that overlaps cause. It is
     * a mean over the metrics, in which the one that is hardest to make precise counts most. */
    struct spread {
        double variance, overlaps[OVERLAP_ORDERS];
    } spread;
    double share;                     /* Of the branches' work. */
    double mean_sizes[SCORE_METRICS]; /* What a sample adds to each metric's x. */
};

/* An outcome that a cell has yet to show. */
struct surprise {
    double size;
    bool is_meeting; /* Only branches of its branches can find it. */
};

/* A meeting is reached in two more ways: by so many times the fewest branches of a branch, and by
 * a trunk that samples its last fault `odds` times as densely as its first. */
struct surprise cell_surprise(const struct cell *cell, struct stratum_unseen unseen,
                              double branches, double odds);

struct pilot_findings {
    int cell_count;
    struct cell *cells; /* By stratum, and then by place. Free them. */
    double y_per_s[SCORE_METRICS];
    /* The largest part of a metric that the trunk alone supplies, and the most work that the trunk
     * would take to make such a metric precise. */
    double background_share, trunk_work_s;
    double sample_work_s; /* Of the sample that a typical part of the work goes to. */
    double concentration; /* Of the work: 1 over the number of cells that it really goes to. */
    double needed_work_s; /* To reach the precision, at a guess. */
};

struct pilot_findings pilot_analyse(const struct pilot *pilot, const struct sampler_setup *setup,
                                    const struct strata *strata);
