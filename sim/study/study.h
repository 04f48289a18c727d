/* study.h: runs a scenario's batches on threads. The numbers do not depend on how many. */
#pragma once
#include "sim/scenario/scenario.h"

struct study;

/* Prepares, and so validates, every point. The scenario must outlive the study. */
struct study *study_new(const struct scenario *scenario, bool exact, GError **error);
void study_free(struct study *study);
const struct survey *study_survey(const struct study *study, size_t point);

/* Callbacks come one at a time, on the caller's thread. Either may be NULL. */
struct study_observer {
    /* A finished batch; those of a point arrive in index order. False stops the study. */
    bool (*batch)(void *context, size_t point, const struct batch *batch, GError **error);
    /* About ten times a second. seconds_left is NAN until it can be told. */
    void (*progress)(void *context, double share_done, double seconds_left);
    void *context;
};

struct point_outcome {
    struct tally *tallies;                  /* One for each metric, reduced in index order. */
    GPtrArray *series;                      /* Likewise; see time_series.h. */
    uint64_t batches_done, batches_planned; /* Partial if fewer are done. */
    /* The metrics that are asked for and have not reached `run.precision`, as in survey.metrics. */
    uint64_t imprecise;
};

/* Returns early, and true, once *interrupted is set or `run.max-time` is over. */
bool study_run(struct study *study, int jobs, const atomic_bool *interrupted,
               const struct study_observer *observer, GError **error);
const struct point_outcome *study_outcome(const struct study *study, size_t point);
/* The metrics that answer the question at a point: `run.metrics`, or else the headline ones. */
uint64_t study_chosen_metrics(const struct study *study, size_t point);
