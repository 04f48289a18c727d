/* scores.h: the weighted sums of one episode. */
#pragma once
#include "models/memcached/observer/oracle.h"
#include "sim/stats/time_series.h"

enum memcached_metric {
    KEY_ERROR_RATE,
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
    MEMCACHED_METRICS
};

/* Masks of those that measure stale reads, and what else only reads show. */
#define STALE_METRICS                                                                              \
    (1U << STALE_READ_RATE | ((1U << (CAUSE_COUNT - 1)) - 1) << STALE_BY_CAUSE | 1U << STALE_AGE_MS)
#define READ_METRICS (STALE_METRICS | 1U << MISS_RATE)

/* A replication's course through time. Any may be NULL. */
struct courses {
    struct time_series *errors, *misses, *stale_reads, *origin_loads;
};

enum { ORIGIN_SECONDS = 2 };

struct scores {
    struct tally *tallies; /* Durations go straight to their histograms. */
    struct courses courses;
    /* See scores_weigh. Each includes the one before. */
    double weight, fault_weight, history_weight;

    /* How many there are does not depend on any biased draw, so these carry the first weight alone.
     */
    double operations, reads, attempts;
    double failed_attempts, key_errors, misses, stale_reads[CAUSE_COUNT], stale_age_ms;
    double completions, latency_ns, requests, origin_errors;

    /* Loads in the last few seconds, each at its number modulo ORIGIN_SECONDS. */
    struct {
        int64_t second;
        uint64_t loads;
    } origin[ORIGIN_SECONDS];
    uint64_t origin_peak;
    int latencies_to_pass;
};

/* Begins an episode, at weight 1. */
void scores_reset(struct scores *scores);
/* For what is scored from now on: how many operations each stands for; the likelihood ratio of the
 * faults; and that of the other draws that shaped what the mirrors hold. */
void scores_weigh(struct scores *scores, double weight, double fault_ratio, double history_ratio);
/* One round of an operation's requests. `ratio` is the likelihood ratio of their failures. */
void scores_add_attempts(struct scores *scores, double operations, uint32_t attempted,
                         uint32_t failed, double ratio);
void scores_add_stale(struct scores *scores, struct staleness staleness, double reads);
void scores_add_latency(struct scores *scores, double operations, int64_t latency_ns);
/* Loads come in time order, to within a second. */
void scores_add_origin_load(struct scores *scores, int64_t at_ns);
/* Adds the episode to the tallies, but for the origin's peak. */
void scores_tally(const struct scores *scores);
