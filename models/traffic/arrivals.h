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

/* Some keys of like popularity. */
struct key_list {
    uint32_t count;
    uint32_t *keys;
    const float *shares; /* Of all operations, by key. */
    double share, greatest_share;
};

static inline void key_list_add(struct key_list *list, uint32_t key)
{
    list->keys[list->count++] = key;
    list->share += list->shares[key];
    list->greatest_share = MAX(list->greatest_share, list->shares[key]);
}

/* By popularity. The list must not be empty. */
uint32_t key_list_draw(const struct key_list *list, struct random *random);

/* One replication's stream, from time 0. Each replays a trace from its start. */
struct arrivals {
    const struct traffic *traffic;
    struct random random;
    struct key_list only; /* Its keys are NULL if all get operations. */
    double mean_gap_ns;
    int64_t now_ns;
    double fraction_ns;          /* What rounding left over, so that a very high rate stays true. */
    bool is_plain;               /* It has all keys, no trace and one rate. */
    struct replay *replay;       /* NULL without a trace. */
    struct rate_segment segment; /* The latest that was drawn in, if the rate changes. */
};

void arrivals_open(struct arrivals *arrivals, const struct traffic *traffic, struct random random);
/* Keeps only the operations on these keys, of which there may be none, and borrows their arrays.
 * Only for a stream with no trace and one rate. */
void arrivals_restrict(struct arrivals *arrivals, struct key_list only);
/* Goes on from the same place, with other draws. */
struct arrivals arrivals_clone(const struct arrivals *arrivals, struct random random);
void arrivals_close(struct arrivals *arrivals);
/* In time order. Once the stream has ended, at_ns is TIME_NEVER. */
struct arrival arrivals_next(struct arrivals *arrivals);
