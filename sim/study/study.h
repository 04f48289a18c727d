/* study.h: runs a scenario's batches on threads. The numbers do not depend on how many. */
#pragma once
#include "sim/scenario/scenario.h"
#include "sim/study/outcome.h"

struct study;

/* Prepares, and so validates, every point. The scenario must outlive the study. */
struct study *study_new(const struct scenario *scenario, bool exact, GError **error);
void study_free(struct study *study);
const struct point_description *study_description(const struct study *study, size_t point);
/* The scenario's, together with the files that the model read, such as traces. */
const char *study_fingerprint(const struct study *study);
bool study_is_exact(const struct study *study);
/* How much a setting matters, at the point where it matters most; see description_unused. */
enum bearing { BEARING_NONE, BEARING_MINOR, BEARING_DECISIVE };
enum bearing study_bearing(const struct study *study, const char *path);

/* False if a point can be checked, but its simulation would mislead. */
bool study_can_run(const struct study *study, GError **error);
/* Runs only the first stage and one shard's batches. Only the latter count in the outcome. */
void study_set_shard(struct study *study, struct shard shard);
struct shard study_shard(const struct study *study);
/* Before study_run: takes, in index order, a batch that an earlier run gave to its observer. */
void study_restore(struct study *study, size_t point, const struct batch *batch);

struct study_progress {
    double share_done, seconds_left;
    bool sized; /* Otherwise some first stage is still running, and these are rough. */
};

/* Callbacks come one at a time, on the caller's thread. Either may be NULL. */
struct study_observer {
    /* A finished batch; those of a point arrive in index order. False stops the study. */
    bool (*batch)(void *context, size_t point, const struct batch *batch, GError **error);
    /* About ten times a second. */
    void (*progress)(void *context, struct study_progress progress);
    void *context;
};

/* Returns early, and true, once *interrupted is set or `run.max-time` is over. In the latter
 * case it first spends a little longer on any point that has no estimate yet. */
bool study_run(struct study *study, int jobs, const atomic_bool *interrupted,
               const struct study_observer *observer, GError **error);
const struct point_outcome *study_outcome(const struct study *study, size_t point);
/* The metrics that answer the question at a point: `run.metrics`, or else the headline ones. */
uint64_t study_chosen_metrics(const struct study *study, size_t point);
