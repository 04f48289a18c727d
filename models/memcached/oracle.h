/* oracle.h: judges each operation against the true latest version, and keeps the counts. */
#pragma once
#include <glib.h>

#include "models/memcached/arbitration.h"
#include "sim/kernel/time.h"
#include "sim/stats/tally.h"

enum memcached_metric {
    KEY_ERROR_RATE,
    STALE_READ_RATE,
    NODE_ERROR_RATE,
    CLUSTER_ERROR_RATE,
    MISS_RATE,
    ORIGIN_PEAK_PER_S,
};

enum scoring {
    SCORING_NONE,   /* Fills, and operations that only set the scene. */
    SCORING_ACTUAL, /* Errors under the judged failures; what a read returns, under the real ones.
                     */
    SCORING_JUDGED, /* Everything under the judged failures. */
};

/* The doubles are sums of weights. */
struct oracle {
    uint64_t operations, reads;
    double failed_requests, key_errors, stale_reads, misses;
    int64_t origin_second;
    uint64_t origin_loads, origin_peak; /* In that second; in the busiest so far. */
};

static inline void oracle_score_failures(struct oracle *oracle, uint32_t failed_requests,
                                         bool all_failed, double weight)
{
    oracle->operations++;
    oracle->failed_requests += weight * failed_requests;
    oracle->key_errors += weight * all_failed;
}

/* `due_version` is that of the last write finished before the read began. */
static inline void oracle_score_read(struct oracle *oracle, enum verdict_kind verdict,
                                     uint64_t version, uint64_t due_version, double weight)
{
    oracle->reads++;
    oracle->misses += weight * (verdict != VERDICT_HIT);
    oracle->stale_reads += weight * ((verdict == VERDICT_HIT) & (version < due_version));
}

/* Loads come in time order. */
void oracle_score_origin_load(struct oracle *oracle, int64_t at_ns);
/* Adds one episode to the rates. `history_weight` is the likelihood ratio of the oversampled
 * draws that shaped what the mirrors held; the number of operations does not depend on those. */
void oracle_tally(const struct oracle *oracle, int64_t mirrors, double history_weight,
                  struct tally *tallies);
