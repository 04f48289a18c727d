/* arrivals.h: a workload's keys, and the stream of operations on them. */
#pragma once
#include "models/traffic/popularity.h"
#include "models/traffic/workload.h"

/* What a point's batches share, read-only. Keys are numbered from 0. */
struct traffic {
    const struct workload_config *workload;
    uint32_t key_count;
    double rate_per_s;
    struct request_mix mix;
    struct popularity popularity;
};

/* Checks the workload too. Clear it even if that fails. */
bool traffic_init(struct traffic *traffic, const struct workload_config *workload,
                  const struct point *point, GError **error);
void traffic_clear(struct traffic *traffic);
/* Writes a key's name, unterminated, and returns its length. */
size_t traffic_key_name(const struct traffic *traffic, uint32_t key, char name[KEY_NAME_BYTES]);
/* The share of all operations that name the key. */
double traffic_key_share(const struct traffic *traffic, uint32_t key);

struct arrival {
    int64_t at_ns;
    uint32_t key, client;
    enum request_kind kind;
};

/* One replication's stream, from time 0. */
struct arrivals {
    const struct traffic *traffic;
    struct random random;
    double mean_gap_ns;
    int64_t now_ns;
    double fraction_ns; /* What rounding left over, so that a very high rate stays true. */
};

void arrivals_open(struct arrivals *arrivals, const struct traffic *traffic, struct random random);
void arrivals_close(struct arrivals *arrivals);
/* In time order. Once the stream has ended, at_ns is TIME_NEVER. */
struct arrival arrivals_next(struct arrivals *arrivals);
