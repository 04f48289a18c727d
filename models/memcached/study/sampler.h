/* sampler.h: the ways in which a batch drives the cache. */
#pragma once
#include "models/memcached/cache/cache.h"

enum {
    BATCH_OPERATIONS = 1 << 17,
    RAREST_WRITE = 1000000, /* One key at a time: one operation in so many, if any. */
};

enum { STREAM_OPERATIONS, STREAM_PROBES, STREAM_ARRIVALS /* and up, one for each replication */ };

struct sampler {
    struct deployment deployment;
    bool exact;
    bool key_by_key;

    /* All keys together. */
    int64_t warm_up_ns, scored_ns;
    int64_t
        aftermath_ns; /* After which a fault is forgotten, and calm is skipped; 0 to skip none. */
    enum scoring scoring;

    /* One key at a time; see episodes.c. */
    bool overtakes;        /* Whether requests can pass each other on the way. */
    double race_window_ns; /* Operations further apart than this cannot get out of order. */
    double finest_race_ns; /* The shortest time scale on which they do. */
    double settling_ns;    /* How long a key is watched before what is in flight is typical. */
    double mean_settling_cycles;
    double longest_gap_ns;
    double fault_memory_ns; /* Almost no chain of overlapping faults lasts longer. */
    int64_t forgetting_cycles, scored_cycles;
};

/* Chooses the way. Says in findings what it chose and why. */
bool sampler_plan(struct sampler *sampler, const struct point *point, struct survey *survey,
                  GError **error);

/* Fills in the fields for one key at a time, once the keys are placed. */
void sampler_plan_episodes(struct sampler *sampler);

/* The mean length of a write and the reads up to the next. Reads alone are cut into cycles too. */
static inline double cycle_operations(const struct request_mix *mix)
{
    return mix_write_share(mix) > 0 ? 1 / mix_write_share(mix) : 16;
}

/* The steady state, one key at a time. */
void episodes_run(const struct sampler *sampler, struct batch *batch, struct random *random);
/* Stretches of time, all keys together. */
void replications_run(const struct sampler *sampler, struct batch *batch, struct random *random);
/* Asks every node of the first mirror at once, for the cluster error rate. */
void probes_run(const struct sampler *sampler, struct batch *batch, struct random *random);
