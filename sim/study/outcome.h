/* outcome.h: what a point's batches add up to. Sums of doubles depend on their order, so batches
 * are always added in index order. */
#pragma once
#include "sim/scenario/slo.h"
#include "sim/stats/percentiles.h"

/* One of several runs that divide a study's batches between them. */
struct shard {
    int64_t number, count; /* From 1 to count. */
};
#define UNSHARDED ((struct shard){1, 1})

/* Points start at different shards, so that points of few batches are spread too. */
static inline bool shard_owns(struct shard shard, size_t point, uint64_t batch)
{
    return (int64_t)((batch + point) % (uint64_t)shard.count) + 1 == shard.number;
}

struct point_outcome {
    size_t metric_count;
    struct tally *tallies;    /* One for each metric. */
    GPtrArray *series;        /* See time_series.h. */
    uint64_t batches_done;    /* Those in the sums: of a shard, its own. */
    uint64_t batches_planned; /* For all shards together. */
    bool partial;
    /* The metrics that are asked for and have not reached `run.precision`, as in
     * point_description.metrics. */
    uint64_t imprecise;
    int miss_share;               /* Its index, or -1. */
    struct batch_groups *windows; /* Its batches; NULL until the first. */
};

size_t metrics_count(const struct metric *metrics);
struct point_outcome outcome_new(const struct metric *metrics);
void outcome_add(struct point_outcome *outcome, const struct batch *batch);
/* Once the batches are added: works out slo_miss_share, which is no sum of theirs. */
void outcome_conclude(struct point_outcome *outcome);
void outcome_clear(struct point_outcome *outcome);

/* A batch with nothing in it yet. */
struct batch *batch_new(const struct metric *metrics, uint64_t index);
void batch_free(struct batch *batch);
