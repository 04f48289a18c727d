/* replications.h: stretches of time that start warm, and run every key side by side. */
#pragma once
#include "models/memcached/observer/observer.h"
#include "models/memcached/sampling/batches.h"

struct replication_plan {
    const struct deployment *deployment;
    bool exact;
    enum scoring scoring;
    uint32_t key_stride; /* A replication runs one key in so many. */
    int64_t warm_up_ns, scored_ns;
    int64_t past_ns;      /* Before the warm-up, with faults but without their calm. See past.h. */
    int64_t aftermath_ns; /* After which a fault is forgotten, and calm is skipped; 0 for never. */
    int64_t sample_ns;    /* Of a calm of average length. */
    bool ages_away;       /* Whether copies away from home age in a calm that is skipped. */
    double simulated_share; /* Of the scored time, at most. */
    bool forces_overlaps;   /* See overlap.h. */
};

/* Fills in a plan that has its first two fields. `reason` is the clause that says why a steady
 * state needs all keys. */
bool replications_plan(struct replication_plan *plan, const char *reason, const struct point *point,
                       struct survey *survey, GError **error);
void replications_survey_batch(const struct replication_plan *plan, struct survey *survey);
void replications_run(const struct replication_plan *plan, struct batch *batch);
