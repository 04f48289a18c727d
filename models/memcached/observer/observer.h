/* observer.h: gives a cache its operations and watches them. It has the oracle judge them, scores
 * them, and draws their errors where those are importance sampled. */
#pragma once
#include "models/memcached/cache/cache.h"
#include "models/memcached/observer/scores.h"

enum scoring {
    SCORING_NONE,   /* It only sets the scene. */
    SCORING_ACTUAL, /* Everything as it happens. */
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
    /* What it stores is often lost on the way. The likelihood ratio goes into the history weight.
     */
    bool favours_loss;
    double weight; /* How many operations it counts as; 0 unless it is scored. */
    /* The chance, if above the true one, with which each request really fails. The likelihood ratio
     * goes into the history weight. */
    double error_boost;
    /* If above 0, the hazard that its requests use up before the first fails. */
    double hazard_to_error;
};

struct observer_setup {
    const struct deployment *deployment;
    bool all_keys;
    bool biased; /* Whether any treatment will redraw, boost or favour anything. */
    /* A write that fails on one mirror often fails on the later ones too. Reads of what it left
     * behind carry the likelihood ratio. Other keys feel it, but no more often than a write fails.
     */
    bool spreads_errors;
};

/* Is told when requests fail, and with a NULL operation when a fault begins or ends. */
struct failure_listener {
    void (*hear)(void *context, const struct operation *operation);
    void *context;
};

struct observer;

/* Adds to the batch's tallies, and gives early batches incidents. Keeps `random`. Once the batch is
 * abandoned, nothing more is run. */
struct observer *observer_new(struct observer_setup setup, struct batch *batch,
                              struct random *random);
void observer_free(struct observer *observer);
/* As cache_reset, with blank scores and no listener. */
void observer_reset(struct observer *observer, uint32_t only_key);
void observer_listen(struct observer *observer, struct failure_listener listener);

/* Runs what is in flight, and the faults, up to a time. */
void observer_advance(struct observer *observer, int64_t until_ns);
/* Advances to an arrival, and starts its operation. `next_ns` is as for cache_start. */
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
/* Whether the last scored read that any mirror answered was a miss. */
bool observer_last_read_missed(const struct observer *observer);
