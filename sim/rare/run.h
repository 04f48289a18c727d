/* run.h: one system going through time under faults at their true rates: the trunk, or a branch. */
#pragma once
#include "sim/rare/overlap.h"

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
    struct overlap_sites sites;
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
struct candidate_fault run_draw_fault(const struct run *run, int stratum, struct random *random);
/* Lets it happen in the run itself. */
void run_inject(struct run *run, struct candidate_fault candidate, int64_t length_ns);
/* Lets a clone of a healthy run that is not measured recover from one occurrence of a scheduled
 * fault on forest->targets, and returns how long that took. Its system is left as by run_branch. */
int64_t run_try_scheduled(struct run *run, uint32_t fault, uint32_t target_count);
/* See schedule_boost. */
double run_boost(const struct run *run);
/* Gives it to a clone, and follows that to its end. The clone's system is left as it ended, at
 * the forest's next generation. */
void run_branch(struct run *run, struct candidate_fault candidate, int64_t length_ns);
