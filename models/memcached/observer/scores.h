/* scores.h: what has been observed since it was last added to a score. */
#pragma once
#include "models/memcached/observer/oracle.h"
#include "sim/harm/rollout_score.h"
#include "sim/scenario/slo.h"
#include "sim/stats/time_series.h"

enum memcached_metric {
    UNAVAILABILITY, /* The first of those in slo.h. */
    MISS_SHARE = UNAVAILABILITY + SLO_MISS_SHARE,
    KEY_ERROR_RATE = UNAVAILABILITY + SLO_METRIC_COUNT,
    STALE_READ_RATE,
    STALE_BY_CAUSE, /* One for each enum stale_cause but CAUSE_NONE. */
    STALE_AGE_MS = STALE_BY_CAUSE + CAUSE_COUNT - 1,
    NODE_ERROR_RATE,
    CLUSTER_ERROR_RATE,
    MISS_RATE,
    REQUEST_ERROR_RATE,
    LATENCY_MS,
    REQUESTS_PER_OPERATION,
    ORIGIN_PEAK_PER_S,
    ROLLOUT_MS,
    ROLLOUT_UNFINISHED_SHARE,
    MEMCACHED_METRICS
};

/* Masks of those that measure stale reads, and what else only reads show. */
#define STALE_METRICS                                                                              \
    (1U << STALE_READ_RATE | ((1U << (CAUSE_COUNT - 1)) - 1) << STALE_BY_CAUSE | 1U << STALE_AGE_MS)
#define READ_METRICS (STALE_METRICS | 1U << MISS_RATE)

#define AVAILABILITY_METRICS (((1U << SLO_METRIC_COUNT) - 1) << UNAVAILABILITY)

/* A replication's course through time. Any may be NULL. */
struct courses {
    struct time_series *errors, *misses, *stale_reads, *origin_loads, *ejected;
    /* Fresh hits, which are most of all, that have yet to be added to the bin that begins then. */
    int64_t bin_start_ns;
    double hits;
};

enum { ORIGIN_SECONDS = 2 };

/* Sums of the operations' own weights. */
struct sums {
    /* How many there are does not depend on any biased draw, so these carry no likelihood ratio. */
    double operations, reads, attempts;
    double failed_attempts, key_errors, misses, stale_reads[CAUSE_COUNT];
    double completions, latency_ns, requests, origin_errors, origin_peak_rise;
    double late; /* Those that the cache did not fail, but that were too slow or never answered. */
};

struct scores {
    struct score *score; /* Ages go straight to it. */
    struct courses courses;
    double history_ratio; /* The likelihood ratio of the draws that shaped what the mirrors hold. */
    struct sums sums;
    struct origin_loads {
        /* In the last few seconds, each at its number modulo ORIGIN_SECONDS. */
        int64_t seconds[ORIGIN_SECONDS];
        uint64_t counts[ORIGIN_SECONDS], peak;
    } origin;
    int latencies_to_pass;
};

/* Begins anew, with no courses. */
void scores_reset(struct scores *scores);
/* Adds them to a batch's series, unless one moment of the run is like another. */
void scores_open_courses(struct scores *scores, const struct deployment *deployment, GPtrArray *set,
                         int64_t span_ns);
/* Adds the hits that have built up, and goes on to the bin of a time. Also call it at the end. */
void courses_turn_to(struct courses *courses, int64_t at_ns);

static inline void courses_add_hit(struct courses *courses, int64_t at_ns)
{
    if (G_UNLIKELY((uint64_t)(at_ns - courses->bin_start_ns) >= (uint64_t)courses->errors->bin_ns))
        courses_turn_to(courses, at_ns);
    courses->hits += at_ns < courses->errors->span_ns;
}

void scores_add_stale(struct scores *scores, struct staleness staleness, double reads);
void scores_add_latency(struct scores *scores, double operations, int64_t latency_ns);
/* Loads come in time order, to within a second. */
void scores_add_origin_load(struct scores *scores, int64_t at_ns);
/* Moves the sums to the score, at its present weight. The origin's peak gets no denominator. */
void scores_collect(struct scores *scores);
