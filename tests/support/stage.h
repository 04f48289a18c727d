/* stage.h: a memcached cache, played operation by operation. There are two servers, A and B. A
 * refusing cut is a crash that keeps its data. */
#pragma once
#include "models/memcached/cache/cache.h"

enum outcome { FRESH = CAUSE_NONE, MISS = CAUSE_COUNT, FAILED };
enum { REFUSAL, SILENCE, RESTART, SLOW_CLOCK, FREEZE };
enum { A, B };

#define MIRRORED "memcached.mirrors=2", "memcached.nodes=1"

struct stage {
    struct scenario *scenario;
    struct deployment deployment;
    struct random random;
    struct tally tallies[ORIGIN_PEAK_PER_S + 1];
    struct batch batch;
    struct cache *cache;
    uint32_t client;
    uint32_t keys[4]; /* All at home on A. */
};

void stage_open(struct stage *stage, const char *const *overrides);
void stage_close(struct stage *stage);
double stage_now_s(const struct stage *stage);
void stage_wait_s(struct stage *stage, double seconds);
void stage_strike(struct stage *stage, uint32_t fault, uint32_t host, double for_s);
void stage_begin(struct stage *stage, enum request_kind kind, int key);
/* An enum outcome, or the enum stale_cause of a stale read. */
int stage_ask(struct stage *stage, enum request_kind kind, int key);
/* Asks four times a second until the client is using no substitute, or is using one. */
double stage_poll_until_ejected(struct stage *stage, bool ejected);
