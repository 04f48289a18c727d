/* oracle.h: what was counted in one episode, judged against each key's true latest version. */
#pragma once
#include "models/memcached/cache/contents.h"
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
};

/* A replication's course through time. Any may be NULL. */
struct courses {
    struct time_series *errors, *misses, *stale_reads, *origin_loads;
};

enum { ORIGIN_SECONDS = 2 };

struct oracle {
    struct tally *tallies; /* Durations go straight to their histograms. */
    struct courses courses;
    double fault_weight, history_weight,
        multiplicity; /* See oracle_weigh. The first two include the third. */

    /* How many there are does not depend on what was oversampled, so these carry the multiplicity
     * alone. */
    double operations, reads, attempts;
    /* Sums of weights. */
    double failed_attempts, key_errors, misses, stale_reads[CAUSE_COUNT], stale_age_ms;
    double completions, latency_ns, requests, origin_errors;

    /* Loads in the last few seconds, each at its number modulo ORIGIN_SECONDS. */
    struct {
        int64_t second;
        uint64_t loads;
    } origin[ORIGIN_SECONDS];
    uint64_t origin_peak;
    /* The clock's last jump over a calm. A copy that went out of date within mending_ms before it
     * would have been mended meanwhile. It stands for a later one, and so does not age by it. */
    struct jump {
        int64_t from_ms, length_ms, mending_ms;
    } jump;
    int latencies_to_pass;
};

/* Begins an episode, at weight 1. */
void oracle_reset(struct oracle *oracle);
/* For what is scored from now on: how many operations each stands for; the likelihood ratio of the
 * faults; and that of the other draws that shaped what the mirrors hold. */
void oracle_weigh(struct oracle *oracle, double multiplicity, double fault_ratio,
                  double history_ratio);
/* `weight` is that of the operation's own failures. */
void oracle_score_attempts(struct oracle *oracle, double operations, uint32_t attempted,
                           uint32_t failed, bool all_failed, double weight);
void oracle_score_stale(struct oracle *oracle, enum stale_cause cause, double age_ms,
                        double weight);
void oracle_score_latency(struct oracle *oracle, double operations, int64_t latency_ns);
/* Loads come in time order, to within a second. */
void oracle_score_origin_load(struct oracle *oracle, int64_t at_ns);
/* Adds the episode to the tallies, but for the origin's peak. */
void oracle_tally(const struct oracle *oracle);

/* Marks a copy as out of date from now on, unless it already is. */
static inline void oracle_outdate(struct copy *copy, enum stale_cause cause, int64_t now_ns)
{
    if (copy->cause == CAUSE_NONE) {
        copy->cause = cause;
        copy->outdated_ms = now_ns / NS_PER_MS;
    }
}

static inline double oracle_age_ms(const struct oracle *oracle, const struct copy *copy,
                                   int64_t now_ns)
{
    /* Operations that were under way at the jump end just after it began. */
    const struct jump *jump = &oracle->jump;
    bool stands_in = copy->outdated_ms >= jump->from_ms - jump->mending_ms &&
                     copy->outdated_ms < jump->from_ms + jump->length_ms;
    int64_t age_ms = now_ns / NS_PER_MS - copy->outdated_ms;
    return (double)(stands_in && age_ms >= jump->length_ms ? age_ms - jump->length_ms : age_ms);
}
