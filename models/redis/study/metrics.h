/* metrics.h: what a Redis Cluster study measures. */
#pragma once
#include "sim/scenario/model.h"

enum redis_metric {
    REDIS_PFAIL_MS,
    REDIS_FAIL_MS,
    REDIS_PROMOTION_MS,
    REDIS_RECOVERY_MS,
    REDIS_FIRST_PROMOTION_MS,
    REDIS_LAST_PROMOTION_MS,
    REDIS_UNRECOVERED_SHARE,
    REDIS_PFAILS,
    REDIS_ELECTIONS,
    REDIS_FAILOVERS,
    REDIS_FALSE_FAILOVERS,
    REDIS_DOWNTIME_S,
    REDIS_PFAILS_PER_YEAR,
    REDIS_FAILOVERS_PER_YEAR,
    REDIS_FALSE_FAILOVERS_PER_YEAR,
    REDIS_DOWNTIME_S_PER_YEAR,
    REDIS_RESHARD_MS,
    REDIS_RESHARD_UNFINISHED_SHARE,
    REDIS_RESHARD_BLOCK_MS,
    REDIS_STRANDED_KEYS,
    REDIS_BUS_MESSAGES,
    REDIS_BUS_BYTES,
    REDIS_CLIENT_OUTAGE_MS,
    REDIS_CLIENT_UNRECOVERED_SHARE,
    REDIS_LOST_WRITES,
    REDIS_CLIENT_OUTAGE_S_PER_YEAR,
    REDIS_LOST_WRITES_PER_YEAR,
    REDIS_REQUEST_ERROR_RATE,
    REDIS_LATENCY_MS,
    REDIS_HOPS_PER_REQUEST,
    REDIS_HOTTEST_NODE_SHARE,
    REDIS_METRIC_COUNT,
};

extern const struct metric redis_metrics[REDIS_METRIC_COUNT + 1];

/* The sums of one episode: replications that share a quiet run, and so are not independent. */
struct episode {
    struct tally *tallies; /* Borrowed; one for each metric. NULL for a part. */
    GArray *durations;     /* A part's, which wait for its weight. */
    double x[REDIS_METRIC_COUNT], y[REDIS_METRIC_COUNT];
};

static inline void episode_add(struct episode *episode, enum redis_metric metric, double x,
                               double y)
{
    episode->x[metric] += x;
    episode->y[metric] += y;
}

void episode_add_duration(struct episode *episode, enum redis_metric metric, int64_t duration_ns);
/* A part of an episode, whose weight will only be known when it is over. */
struct episode episode_part(void);
/* Adds a part, and empties it for the next. */
void episode_fold(struct episode *episode, struct episode *part, double weight);
void episode_part_clear(struct episode *part);
/* Hands the sums to the tallies. */
void episode_finish(const struct episode *episode);
