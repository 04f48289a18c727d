/* background.h: the operations on the keys that a sample leaves out, where all that keys share is
 * what clients believe of the servers. One that succeeds on servers believed well changes no
 * belief. So they are all run only while a client is *alert*, and otherwise just those that may
 * draw an error. They are never scored. */
#pragma once
#include "models/memcached/cache/cache.h"

struct exchange;

struct background {
    uint32_t first_key, stride; /* Of the sample. */
    /* Its keys see too few operations to hit or miss truly, so they do as the sample last did. */
    bool sample_missed;
    double mean_gap_ns;    /* Between one client's operations. */
    double doubtful_share; /* Of the operations: those that may draw an error. */
    struct background_client {
        int64_t failing_until_ns; /* When it has heard of all its failed requests. */
        bool doubtful;            /* Whether its next operation is one of that share. */
    } * clients;
    /* Entry 1 is the next operation's time. Each is the least of those at twice its place and after
     * that, and the last half are the clients'. */
    int64_t *due_ns;
};

/* Whether it can stand for the keys that are left out. */
bool background_applies(const struct deployment *deployment);
/* About what share of their operations it runs. */
double background_share(const struct deployment *deployment);
/* For a cache that has been reset, and is given only one key in every `stride`. */
void background_start(struct cache *cache, uint32_t first_key, uint32_t stride);
void background_free(struct background *background);
/* Runs the operation that is due. */
void background_step(struct cache *cache);
/* Draws a client's next operation anew, since what it believes has changed. */
void background_review(struct cache *cache, uint32_t client_host, int64_t now_ns);
/* The same for all, when a fault has begun or the clock has jumped. */
void background_review_all(struct cache *cache, int64_t now_ns);
/* A request has failed. The replies to others count too, until its client hears of that. */
void background_expect_failure(struct cache *cache, const struct exchange *exchange,
                               int64_t heard_ns);

static inline int64_t background_due_ns(const struct background *background)
{
    return background ? background->due_ns[1] : TIME_NEVER;
}

static inline bool background_has_key(const struct background *background, uint32_t key)
{
    return key % background->stride != background->first_key;
}
