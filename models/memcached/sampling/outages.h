/* outages.h: the recurring faults that one key meets in one episode, with the rare ones
 * oversampled. Besides its natural strikes, a fault gets extra ones that overlap the spans of time
 * that matter. The strikes remain a Poisson process, so their likelihood ratio is a product over
 * them. */
#pragma once
#include "models/memcached/sampling/episodes.h"

struct interval {
    int64_t from_ns, to_ns;
    bool holds_end; /* As a span, it is hit only by the strikes that end in it. */
};

struct strike {
    int64_t at_ns, duration_ns;
    double rarity; /* The share of its fault's strikes that last longer. */
    uint32_t fault;
    uint32_t mirror; /* Whose home it hits, if its fault is local. */
};

enum { RARITY_CLASSES = 4, OUTAGE_SPANS = 6 };

/* What follows from the spread of a fault's durations. */
struct outage_tail {
    double tilt; /* Extra strikes are drawn with a density that goes as rarity^-tilt. */
    double lookback_ns[RARITY_CLASSES]; /* How long before the script a class's strikes matter. */
};
/* One for each fault. The caller frees them. */
struct outage_tail *outage_tails_new(const struct episode_plan *episodes);

struct outage_draw {
    const struct deployment *deployment;
    const struct outage_tail *tails;
    const atomic_bool *abandon;
    uint16_t homes[MOST_MIRRORS];        /* The key's servers. Faults on the others are left out. */
    struct interval script;              /* From its first operation to its end. */
    struct interval spans[OUTAGE_SPANS]; /* What the extra ones overlap. */
    size_t span_count;                   /* 0 for none. */
};

/* Fills `strikes` (struct strike) in time order, and returns their likelihood ratio. */
double outages_draw(const struct outage_draw *draw, struct random *random, GArray *strikes);
/* Advances the cache to the strike, and starts it. */
void outage_strike(const struct outage_draw *draw, const struct strike *strike,
                   struct observer *observer);
