/* recorder.h: adds one study to a store while it runs. Batches wait in memory and are written
 * about once a second, so the file is seldom locked and a kill loses little. */
#pragma once
#include "sim/store/store.h"
#include "sim/study/study.h"

struct recorder;

enum recorder_start {
    RECORDER_NEW,
    RECORDER_RESUMED,  /* The study has been given its stored batches, and goes on from them. */
    RECORDER_COMPLETE, /* There is nothing to run, add or finish. */
};

/* Stores all that is known before simulating. With `resume`, it instead takes over the latest study
 * of the same scenario, seed, mode, shard and program version, if there is one. The arguments must
 * outlive the recorder. */
struct recorder *recorder_start(struct store *store, const struct scenario *scenario,
                                struct study *study, bool resume, GError **error);
/* The number of the study that resuming would find already complete; or 0. It only reads. */
int64_t recorder_find_complete(struct store *store, const struct scenario *scenario,
                               struct study *study);
enum recorder_start recorder_how_started(const struct recorder *recorder);
int64_t recorder_study(const struct recorder *recorder); /* Its number in the store. */
/* Copies what it needs. A point's batches must come in index order. */
bool recorder_add_batch(struct recorder *recorder, size_t point, const struct batch *batch,
                        GError **error);
/* Stores the estimates once study_run has returned, and marks the study complete or partial. */
bool recorder_finish(struct recorder *recorder, GError **error);
void recorder_free(struct recorder *recorder); /* Accepts NULL. */
