/* metrics.h: what a study of Redis measures. */
#pragma once
#include "sim/harm/rollout_score.h"
#include "sim/kernel/time.h"
#include "sim/scenario/slo.h"

/* A rate under once in 1,000 years is answered. */
#define NEGLIGIBLE_PER_YEAR 1e-3

enum redis_metric {
    REDIS_UNAVAILABILITY,
    REDIS_AVAILABILITY,
    REDIS_SLO_MISS_SHARE,
    REDIS_OUTAGES_PER_YEAR,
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
    REDIS_REPAIRS_PER_YEAR,
    REDIS_ROLLOUT_MS,
    REDIS_ROLLOUT_UNFINISHED_SHARE,
    REDIS_BUS_MESSAGES,
    REDIS_BUS_BYTES,
    REDIS_CLIENT_OUTAGE_MS,
    REDIS_CLIENT_UNRECOVERED_SHARE,
    REDIS_CLIENT_OUTAGE_S,
    REDIS_LOST_WRITES,
    REDIS_CLIENT_OUTAGE_S_PER_YEAR,
    REDIS_LOST_WRITES_PER_YEAR,
    REDIS_REQUEST_ERROR_RATE,
    REDIS_LATENCY_MS,
    REDIS_HOPS_PER_REQUEST,
    REDIS_HOTTEST_NODE_SHARE,
    REDIS_STALE_READ_RATE,
    REDIS_CROSS_ZONE_BYTES,
    REDIS_SHARED_METRIC_COUNT, /* Sentinel has those before this one. */
    REDIS_RESHARD_MS = REDIS_SHARED_METRIC_COUNT,
    REDIS_RESHARD_UNFINISHED_SHARE,
    REDIS_RESHARD_BLOCK_MS,
    REDIS_STRANDED_KEYS,
    REDIS_METRIC_COUNT,
};

extern const struct metric redis_metrics[REDIS_METRIC_COUNT + 1];
extern const struct metric sentinel_metrics[REDIS_SHARED_METRIC_COUNT + 1];

static inline void score_duration_ns(struct score *score, enum redis_metric metric,
                                     int64_t duration_ns)
{
    score_duration(score, metric, (double)duration_ns / NS_PER_MS, 1);
}
