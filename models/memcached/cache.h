/* cache.h: the application, its mirrored cache and the origin database, request by request.
 * Keys do not affect each other, so a cache may hold one key or all of them. */
#pragma once
#include "models/memcached/deployment.h"
#include "models/memcached/oracle.h"

/* Bit i: the request to mirror i fails. */
struct failures {
    uint32_t mirrors;
    double weight; /* The likelihood ratio of that draw; 1 unless it was oversampled. */
};

struct operation {
    int64_t at_ns;
    uint32_t key; /* An index into this cache, not the workload's key number. */
    enum request_kind kind;
    struct failures failures;
    /* A read's verdict may also be judged under a second draw of its failures. That one can be
     * oversampled freely: it changes nothing in the cache, so its weight ends with the read. */
    struct failures judged;
    enum scoring scoring;
};

struct cache;

/* Draws round trips, clients and the failures of fills from `random`, which it keeps. */
struct cache *cache_new(const struct deployment *deployment, uint32_t key_count,
                        struct random *random);
void cache_free(struct cache *cache);
/* Begins anew at time 0: every key warm, nothing in flight, new clock offsets, a blank oracle. */
void cache_reset(struct cache *cache);
/* Which node holds a key. Needed before the key's first operation since the last reset. */
void cache_place(struct cache *cache, uint32_t key, uint16_t node);
bool cache_is_placed(const struct cache *cache, uint32_t key);
/* Whether each mirror's request for a key fails: with its true chance, or `boosted` if higher. */
struct failures cache_draw_failures(struct cache *cache, uint32_t key, double boosted);

/* Operations come in time order. The promise that none comes before next_ns lets the hops that
 * end by then run at once, without events. */
void cache_issue(struct cache *cache, const struct operation *operation, int64_t next_ns);
/* Runs what is in flight up to a time. */
void cache_advance(struct cache *cache, int64_t until_ns);
/* Scored operations that are still in flight. */
uint32_t cache_unscored(const struct cache *cache);
const struct oracle *cache_oracle(const struct cache *cache);
