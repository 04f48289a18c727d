/* trial.h: one replication: the faults are let loose on a settled cluster, and the oracle judges.
 */
#pragma once
#include "models/redis/cluster/cluster.h"
#include "models/redis/sampling/excursion.h"
#include "models/redis/study/metrics.h"
#include "models/redis/study/setup.h"

/* Runs `cluster` to the replication's end. Sums go to `episode`, and the batch's first and slowest
 * incidents so far to batch->incidents, under the number `replication`. */
void trial_run(const struct setup *setup, struct cluster *cluster, int64_t replication,
               struct episode *episode, struct batch *batch);
/* Likewise for one excursion, whose sums go to `part`. False if the cluster never settled again. */
bool trial_run_excursion(const struct setup *setup, struct cluster *cluster,
                         struct excursion *excursion, uint64_t stream, struct episode *part,
                         struct batch *batch);
/* Likewise for setup->watched_ns with no fault at all, none of it skipped. */
void trial_watch(const struct setup *setup, struct cluster *cluster, uint64_t stream,
                 struct episode *part, struct batch *batch);
/* Runs an excursion, unmeasured, until the first FAIL or the end of its first strike, and returns
 * how long that took. */
int64_t trial_time_to_fail_ns(const struct setup *setup, struct cluster *cluster,
                              struct excursion *excursion, uint64_t stream, struct batch *batch);
