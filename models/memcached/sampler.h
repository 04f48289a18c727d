/* sampler.h: the ways in which a batch drives the cache. */
#pragma once
#include "models/memcached/cache.h"

struct sampler {
    struct deployment deployment;
    bool exact;
    int64_t duration_ns;  /* 0: the steady state. */
    double request_boost; /* The chance with which a judged request fails; 0 when exact. */

    /* For the steady state; see episodes.c. */
    double race_window_ns; /* Operations further apart than this cannot get out of order. */
    double settling_ns;    /* How long a key is watched before what is in flight is typical. */
    double longest_gap_ns;
    int64_t forgetting_cycles, scored_cycles;
};

enum {
    BATCH_OPERATIONS = 1 << 17,
    RAREST_WRITE = 1000000, /* In the steady state: one operation in so many, if any. */
};

/* Fills in the steady state's fields. */
void episodes_plan(struct sampler *sampler);
/* The steady state, one key at a time. */
void episodes_run(const struct sampler *sampler, struct batch *batch, struct random *random);
/* Stretches of fixed duration, all keys together. */
void replications_run(const struct sampler *sampler, struct batch *batch, struct random *random);
/* Asks every node of a mirror at once, for the cluster error rate. */
void probes_run(const struct sampler *sampler, struct batch *batch, struct random *random);
