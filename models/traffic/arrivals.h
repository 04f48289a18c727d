/* arrivals.h: the stream of a workload's operations. */
#pragma once
#include "models/traffic/traffic.h"

/* 16 bytes, so that it travels in registers. */
struct arrival {
    int64_t at_ns;
    uint32_t key;
    uint32_t client : 24;
    enum request_kind kind : 8;
};

/* One replication's stream, from time 0. Each replays a trace from its start. */
struct arrivals {
    const struct traffic *traffic;
    struct random random;
    struct popularity popularity;
    double mean_gap_ns;
    int64_t now_ns;
    double fraction_ns;          /* What rounding left over, so that a very high rate stays true. */
    bool is_plain;               /* It has no trace, and its rate never changes. */
    struct replay *replay;       /* NULL without a trace. */
    struct rate_segment segment; /* The latest that was drawn in, if the rate changes. */
};

void arrivals_open(struct arrivals *arrivals, const struct traffic *traffic, struct random random);
/* Keeps only the operations on a popularity_sample, whose places then name the keys. Only for
 * a plain stream. */
void arrivals_sample_keys(struct arrivals *arrivals, struct popularity sample);
/* Goes on from the same place, with other draws. */
struct arrivals arrivals_clone(const struct arrivals *arrivals, struct random random);
void arrivals_close(struct arrivals *arrivals);
/* In time order. Once the stream has ended, at_ns is TIME_NEVER. */
struct arrival arrivals_next(struct arrivals *arrivals);
