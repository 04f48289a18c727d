/* cache.h: the application, its mirrored cache and the origin database, request by request. A cache
 * holds all of the workload's keys or, where keys do not affect each other, a single one. */
#pragma once
#include "models/memcached/cache/oracle.h"
#include "sim/world/world.h"

enum scoring {
    SCORING_NONE,   /* It only sets the scene. */
    SCORING_ACTUAL, /* Everything as it happens. */
    /* These judge the operation under a second, oversampled draw of the errors of
     * `memcached.error-rate`. That draw changes nothing in the cache, so its weight ends with it.
     */
    SCORING_ERRORS_REDRAWN, /* Only whether it fails. */
    SCORING_REDRAWN,        /* Also what a read returns. */
};

struct operation {
    struct arrival arrival;
    enum scoring scoring;
    double stands_for; /* How many operations it counts as, if it is scored. */
    /* For a write: the chance, if above the true one, with which each request really fails. The
     * likelihood ratio goes into the oracle's history weight. */
    double error_boost;
    /* If not 0, the hazard that its requests use up before the first fails. See errors.c. */
    double error_allowance;
    /* What it stores is often lost on the way. The likelihood ratio goes into the oracle's history
     * weight. */
    bool favours_loss;
};

struct cache;

/* What the clients' views of the servers take, at most. */
double cache_views_bytes(const struct deployment *deployment);
/* The oracle adds to the batch's tallies, and early batches get incidents. Keeps `random`.
 * Once the batch is abandoned, the cache runs nothing more. */
struct cache *cache_new(const struct deployment *deployment, bool all_keys, struct batch *batch,
                        struct random *random);
void cache_free(struct cache *cache);
/* From now on, a write that fails on one mirror often fails on the later ones too. Reads of what it
 * left behind carry the likelihood ratio. Other keys feel it, but no more often than a write fails.
 */
void cache_spread_errors(struct cache *cache);
/* Begins anew at time 0: warm, with new clock offsets and a blank oracle. A cache of one key now
 * holds only_key, and takes no other. */
void cache_reset(struct cache *cache, uint32_t only_key);

/* Operations come in time order. The promise that none that could bear on this one comes before
 * next_ns lets the hops that end by then run at once, without events. Unless the deployment's keys
 * share something, only operations on the same key bear on each other. */
void cache_issue(struct cache *cache, const struct operation *operation, int64_t next_ns);
/* Sends the first client's request to one server, waits for the reply, and returns whether it
 * failed. Its error is drawn as `error_boost` says, and *weight takes the likelihood ratio. */
bool cache_probe(struct cache *cache, uint32_t server, double error_boost, double *weight);
/* Hints to a cache of all keys. Name each operation's key as `later_key`, then as `sooner_key`. */
void cache_prefetch(const struct cache *cache, uint32_t later_key, uint32_t sooner_key);
/* Runs what is in flight, and the faults, up to a time. */
void cache_advance(struct cache *cache, int64_t until_ns);
/* Ages the copies that nobody renews in a calm: those away from their homes. */
void cache_age_away(struct cache *cache, int64_t by_ns);
/* Likewise those at home, where items expire and only reads renew them. */
void cache_age_homes(struct cache *cache, int64_t by_ns);
/* Brings the faults to come that much nearer, but not past the next. */
void cache_skip_to_faults(struct cache *cache, int64_t skipped_ns);
/* Moves the clock over a calm in which no operations are issued. */
void cache_jump(struct cache *cache, int64_t to_ns);
/* Runs until every scored operation has completed. */
void cache_drain(struct cache *cache);
bool cache_is_drained(const struct cache *cache);

struct oracle *cache_oracle(struct cache *cache);
/* For striking faults. */
struct world *cache_world(const struct cache *cache);
/* The share of all pairs of a client and a server in which the server is ejected. */
double cache_ejected_share(const struct cache *cache);
