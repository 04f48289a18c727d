/* snapshot.h: a quiet run of a point's cluster, and the twins that incidents start from. */
#pragma once
#include "models/redis/cluster/cluster.h"
#include "models/redis/trial/setup.h"

/* Settled, but not yet warmed up. Unless `like` is NULL, its clocks are one warm-up behind that
 * world's. */
struct cluster *snapshot_build_cluster(const struct setup *setup, uint64_t seed, uint64_t stream,
                                       const struct world *like);
/* Stops early if the batch is abandoned. */
void snapshot_run_quietly(struct cluster *cluster, int64_t duration_ns, const struct batch *batch);
/* How far to run on to reach another, random phase of the pings. */
int64_t snapshot_draw_gap_ns(const struct setup *setup, struct random *random);
/* Makes `twin` a copy of `quiet` that goes its own way. */
void snapshot_take(struct cluster *twin, const struct cluster *quiet, uint64_t seed,
                   uint64_t stream);
