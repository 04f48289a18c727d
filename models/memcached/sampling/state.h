/* state.h: what a cache under the sampler is made of; private to system.c and passage.c. */
#pragma once
#include "models/memcached/observer/lookahead.h"
#include "models/memcached/observer/suspects.h"
#include "models/memcached/sampling/background.h"
#include "models/memcached/sampling/settling.h"

/* Rough CPU times. */
#define OPERATION_S 90e-9
#define BACKGROUND_OPERATION_S 200e-9
#define STEP_S 50e-9
#define START_S 6e-6
#define COPIED_WORD_S 0.5e-9

struct system {
    const struct system_plan *plan;
    struct score *score;
    struct batch *batch;
    struct random random;
    struct observer *observer;
    struct cache *cache;
    struct world *world;
    struct key_sample sample; /* A clone borrows the arrays of its trunk's. */
    struct reach reach;
    struct reach suspected; /* The same, since the clients last settled. */
    bool is_mending;        /* A fault has ended since then. */
    /* Keys beyond its reach get no operations for a time: they *sleep*. The arrivals list the
     * others, and a clone borrows that list until it needs one of its own. */
    uint32_t *awake_room;      /* NULL without a sample. */
    int64_t sleeping_since_ns; /* -1 while none sleep. */
    struct lookahead arrivals;
    struct background *background; /* May be NULL, like the next. */
    /* If not 0, so many clients stand for all, until so long before a fault next begins or ends. */
    uint16_t senders;
    int64_t senders_lead_ns;
    struct episodes *episodes;
    struct settling settling;
    struct suspects suspects;

    bool is_clone, is_counted; /* The second: as a replication, for the origin's peak. */
    /* Keys that need less than the whole warm-up get no operations before this. */
    int64_t idle_until_ns;
    double work_s;
};

/* passage.c. Goes some way towards until_ns on the calendar, and scores that time. */
void passage_go_towards(struct system *system, int64_t until_ns);
