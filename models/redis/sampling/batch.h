/* batch.h: the replications, the stretch or the weighted excursions that make up one batch. */
#pragma once
#include "models/redis/cluster/cluster.h"
#include "models/redis/study/setup.h"

void batch_run(const struct setup *setup, struct batch *batch);
/* The setup's cluster and its world, before any warm-up or fault. */
struct cluster *batch_build_cluster(const struct setup *setup, uint64_t seed, uint64_t stream);
/* Makes a cluster of the same setup a copy of the quiet one, with random streams of its own. */
void batch_take_snapshot(struct cluster *twin, const struct cluster *quiet, uint64_t seed,
                         uint64_t stream);
