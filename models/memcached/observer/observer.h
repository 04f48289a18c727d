/* observer.h: gives a cache its operations and watches them. It has the oracle judge them, scores
 * them, and draws their errors where those are importance sampled. */
#pragma once
#include "models/memcached/cache/cache.h"
#include "models/memcached/observer/scores.h"

enum scoring {
    SCORING_NONE,     /* It only sets the scene. */
    SCORING_FAILURES, /* Only if a request leaves and fails. Nothing waits for it. */
    SCORING_ACTUAL,   /* Everything as it happens. */
    /* These judge the operation under a second, importance-sampled draw of the errors of
     * `memcached.error-rate`. That draw changes nothing in the cache, so its weight ends with it.
     */
    SCORING_ERRORS_REDRAWN, /* Only whether it fails. */
    SCORING_REDRAWN,        /* Also what a read returns. */
};

static inline bool scoring_redraws_errors(enum scoring scoring)
{
    return scoring == SCORING_ERRORS_REDRAWN || scoring == SCORING_REDRAWN;
}

/* How one operation is sampled. Zeroed, it runs at its true chances and is not scored. */
struct treatment {
    enum scoring scoring;
    /* What it stores is often lost on the way. The likelihood ratio goes into the history ratio.
     */
    bool favours_loss;
    uint16_t clients; /* If not 0, the first so many send for all. */
    /* How many operations it counts as, and the same for the failure of a request that left. */
    double weight, failure_weight;
    /* The chance, if above the true one, with which each request really fails. The likelihood ratio
     * goes into the history ratio. */
    double error_boost;
    /* If above 0, the hazard that its requests use up before the first fails. */
    double hazard_to_error;
};

struct observer_setup {
    const struct deployment *deployment;
    uint32_t key_count;
    bool biased; /* Whether any treatment will redraw, boost or favour anything. */
    /* A write that fails on one mirror often fails on the later ones too. Reads of what it left
     * behind carry the likelihood ratio. Other keys feel it, but no more often than a write fails.
     */
    bool spreads_errors;
    /* Where it changes only how often operations fail, one in so many gets a second draw, which
     * stands for them all. 0 is the same as 1. */
    uint32_t redraw_stride;
};

/* Any function may be NULL. */
struct listener {
    void (*failure)(void *context, const struct operation *operation);   /* To come, or heard of. */
    void (*concluded)(void *context, const struct operation *operation); /* A read or a write. */
    void *context;
    void (*fault)(void *context, const struct world_event *event); /* It began or ended. */
};

struct observer;

/* Gives early batches incidents. Keeps `score` and `random`. Once the batch is
 * abandoned, nothing more is run. */
struct observer *observer_new(struct observer_setup setup, struct score *score, struct batch *batch,
                              struct random *random);
void observer_free(struct observer *observer);
/* As cache_reset, with blank scores. */
void observer_reset(struct observer *observer, const uint32_t *key_numbers);
/* As cache_clone. `from` has been collected, and rests while `to` runs. A clone has no courses. */
void observer_clone(struct observer *to, const struct observer *from);
void observer_listen(struct observer *observer, struct listener listener);

/* Runs what is in flight, and the faults, up to a time. */
void observer_advance(struct observer *observer, int64_t until_ns);
/* Starts an arrival's operation, once all before it has run. `next_ns` is as for cache_start. */
void observer_issue(struct observer *observer, struct arrival arrival,
                    const struct treatment *treatment, int64_t next_ns);
/* Runs until every scored operation has completed. */
void observer_drain(struct observer *observer);
bool observer_is_drained(const struct observer *observer);
/* Sends one server a request, waits for the reply, and returns whether it failed. Its error is
 * drawn as a treatment's `error_boost` says. */
bool observer_probe(struct observer *observer, uint32_t server, double error_boost);

struct cache *observer_cache(const struct observer *observer);
struct scores *observer_scores(struct observer *observer);
/* The mirrors that lacked the key for the last scored read that any answered: all of them if it
 * was a miss, and otherwise those that a first-hit read passed over. */
uint32_t observer_last_read_lacked(const struct observer *observer);
