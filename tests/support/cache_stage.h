/* cache_stage.h: a memcached cache, played operation by operation. There are two servers, A and B.
 * A refusing cut is a crash that keeps its data. */
#pragma once
#include "models/memcached/observer/observer.h"

enum outcome { FRESH = CAUSE_NONE, MISS = CAUSE_COUNT, FAILED };
enum { REFUSAL, SILENCE, RESTART, SLOW_CLOCK, FREEZE };
enum { A, B };

#define MIRRORED "memcached.mirrors=2", "memcached.nodes=1"

struct cache_stage {
    struct scenario *scenario;
    struct deployment deployment;
    struct random random;
    struct score score;
    atomic_bool abandon;
    struct batch batch;
    struct observer *observer;
    struct cache *cache;
    uint32_t client;
    uint32_t keys[4]; /* All at home on A. */
};

void cache_stage_open(struct cache_stage *stage, const char *const *overrides);
void cache_stage_close(struct cache_stage *stage);
double cache_stage_now_s(const struct cache_stage *stage);
void cache_stage_wait_s(struct cache_stage *stage, double seconds);
void cache_stage_inject(struct cache_stage *stage, uint32_t fault, uint32_t host, double for_s);
void cache_stage_begin(struct cache_stage *stage, enum request_kind kind, int key);
/* An enum outcome, or the enum stale_cause of a stale read. */
int cache_stage_ask(struct cache_stage *stage, enum request_kind kind, int key);
/* Asks four times a second until the client is using no substitute, or is using one. */
double cache_stage_poll_until_ejected(struct cache_stage *stage, bool ejected);
