/* outages.h: the recurring faults that one key meets in one episode, with the rare ones
 * oversampled. Besides its natural strikes, a fault gets extra ones that overlap the spans of time
 * that matter. The strikes remain a Poisson process, so their likelihood ratio is a product over
 * them. */
#pragma once
#include "models/memcached/study/sampler.h"

struct interval {
    int64_t from_ns, to_ns;
};

struct strike {
    int64_t at_ns, duration_ns;
    uint32_t fault;
    uint32_t host; /* ANY_HOST where the world draws the targets. */
};
#define ANY_HOST UINT32_MAX

struct outage_draw {
    const struct deployment *deployment;
    const uint16_t *homes;   /* The key's servers. Faults on single other servers are left out. */
    struct interval natural; /* When natural strikes are drawn. */
    const struct interval *spans; /* What the extra ones overlap. */
    size_t span_count;            /* 0 for none. */
};

/* Fills `strikes` (struct strike) in time order, and returns their likelihood ratio. */
double outages_draw(const struct outage_draw *draw, struct random *random, GArray *strikes);
/* Advances the cache to the strike, and starts it. */
void outage_strike(struct cache *cache, const struct strike *strike);
