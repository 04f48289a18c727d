/* run.h: one system going through time under faults at their true rates: the trunk, or a branch. */
#pragma once
#include "sim/rare/weights.h"

/* Four numbers from 0 to 1, which decide what a branch of a branch is given. */
enum { DRAW_TIME, DRAW_STRATUM, DRAW_CLASS, DRAW_LENGTH, OVERLAP_DRAWS };
struct overlap_draws {
    double of[OVERLAP_DRAWS];
};

struct overlap_draws overlap_draws_new(struct random *random);

/* What all the runs of a batch share. */
struct forest {
    const struct sampler_setup *setup;
    const struct strata *strata;
    const struct allocation *allocation;
    struct batch *batch;
    struct pilot *pilot; /* NULL unless this is the pilot run. */
    struct score score;
    /* One for each generation of runs, the trunk's first; NULL until it is needed. */
    struct {
        void *system;
        double work_s; /* As it last said. */
    } generations[MOST_DEPTH + SPLITTING_LEVELS + 1];
    uint64_t stream;           /* The last that was given out. */
    uint32_t *targets, *hosts; /* Scratch space. */
    double work_s;
    double episodes_done; /* Before the trunk in hand. */
    /* Weighted: the time in which minor faults were held back, counting only the share that was
     * served; and the time that was fast-forwarded. */
    double quiescent_s, skipped_s;
    struct yield overlaps[OVERLAP_ORDERS]; /* Those of the pilot_sample in hand. */
    int miss_share;                        /* That metric's index, or -1. */
    /* For each kind of stratum; that of the major ones is the episode's own. */
    struct ledger *ledgers[STRATUM_KINDS];
    struct random example_random;
    struct overlap_draws *second_faults; /* The last for the stratum in hand; see plan_overlaps. */
};

/* An occurrence that is about to be. Its targets are in forest->targets. */
struct strike {
    int stratum, danger;
    uint32_t target_count, host_count; /* The hosts are in forest->hosts. */
};

enum { MOST_OVERLAP_SITES = 3 };

struct run {
    struct forest *forest;
    void *system;
    int generation;
    struct system_state state;
    struct random random;
    double scale; /* Of its weight; 0 while it is not measured. */
    struct open_set open;
    struct open_harm harm;
    int given;                            /* Of those. The run is over once one of them closes. */
    bool has_faults;                      /* At their true rates; see run_start_faults. */
    int64_t next_major_ns, next_minor_ns; /* The second is -1 until it is needed. */
    int64_t scripted_until_ns;            /* Faults `at` an earlier time have happened. */
    uint64_t schedule_seed;               /* Gives the phases of the faults that have a `period`. */
    int overlap_sites;
    struct overlap_site {
        int64_t at_ns;
        struct overlap_draws draws;
    } sites[MOST_OVERLAP_SITES]; /* The latest first. */
    /* Splitting: the stratum whose plan applies or -1; the level; that at which the run was born.
     */
    int split_stratum, level, birth_level;
};

/* A healthy system at time 0, unmeasured, with no recurring fault due. */
struct run run_begin(struct forest *forest, uint64_t stream);
void run_start_faults(struct run *run);
/* Has the system score whatever has built up. */
void run_collect(struct run *run);
/* Ends any incident under way at the old scale. */
void run_measure(struct run *run, double scale);
/* Goes on until a time, the end of the study's duration, or the run's own end. */
void run_follow(struct run *run, int64_t until_ns, enum arrival_plan arrival);
/* One step of that. False once there can be no more. */
bool run_step(struct run *run, int64_t until_ns, enum arrival_plan arrival);

/* Draws targets as they would truly be drawn. */
struct strike run_draw_strike(const struct run *run, int stratum, struct random *random);
/* Lets it happen in the run itself. */
void run_strike(struct run *run, struct strike strike, int64_t length_ns);
/* Lets a clone of a healthy run that is not measured recover from one occurrence of a fault with a
 * `period`, on forest->targets. Its system is left as run_branch leaves one. */
void run_try_scheduled(struct run *run, uint32_t fault, uint32_t target_count);
/* Gives it to a clone, and follows that to its end. The clone's system is left as it ended, at
 * the forest's next generation. */
void run_branch(struct run *run, struct strike strike, int64_t length_ns);
