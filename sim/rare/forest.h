/* forest.h: what all the runs of a batch share. */
#pragma once
#include "sim/rare/weights.h"

/* The study's own random streams, numbered clear of a model's and the world's. */
#define PURPOSE_OCCURRENCES (UINT64_C(1) << 33)
#define PURPOSE_EPISODE (PURPOSE_OCCURRENCES + 1)
#define PURPOSE_DRIFT (PURPOSE_OCCURRENCES + 2)
#define PURPOSE_EXAMPLES (PURPOSE_OCCURRENCES + 3)
#define PURPOSE_PAIR (PURPOSE_OCCURRENCES + 4)
#define PURPOSE_SCHEDULE (PURPOSE_OCCURRENCES + 16)
#define PURPOSE_STRATA (UINT64_C(1) << 34)

struct forest {
    const struct sampler_setup *setup;
    const struct strata *strata;
    const struct allocation *allocation;
    struct batch *batch;
    struct pilot *pilot; /* NULL unless this is the pilot run. */
    struct score score;
    struct ledger *ledger; /* The episode's. */
    /* One for each generation of runs, the trunk's first; NULL until it is needed. */
    struct {
        void *system;
        double work_s; /* As it last said. */
    } generations[MOST_DEPTH + SPLITTING_LEVELS + 1];
    uint64_t stream;           /* The last that was given out. */
    uint32_t *targets, *hosts; /* Scratch space. */
    double work_s;
    double episodes_done;                  /* Before the trunk in hand. */
    struct yield overlaps[OVERLAP_ORDERS]; /* Those of the pilot_sample in hand. */
    int miss_share;                        /* That metric's index, or -1. */
    struct random example_random;
    struct overlap_draws *second_faults; /* The last for the cell in hand. */
};

/* Borrows all four. */
struct forest forest_new(const struct sampler_setup *setup, const struct strata *strata,
                         const struct allocation *allocation, struct batch *batch);
void forest_clear(struct forest *forest);
void *forest_system(struct forest *forest, int generation);
/* Gives the batch the detail of the trunks since the last call, as one episode with these sums. */
void forest_settle(struct forest *forest, const struct score *sums);
