/* key_sample.h: a few keys of like popularity, which stand for their like in one run. They forget a
 * fault at about the same pace, so a hot key need not be simulated for as long as a cold one takes.
 *
 * The keys are cut into strata by popularity, and each stratum into sets of keys at equal
 * distances. The sample is one of those sets, or a part of it in which each node has its due share.
 */
#pragma once
#include <math.h>

#include "models/memcached/deployment.h"

struct sample_size {
    uint32_t strata;
    /* Between these, a sample has as many keys as get that share of the operations. */
    uint32_t least_keys, keys;
    double share;
    uint32_t candidates_per_key;
    /* Keys from outside the sample, drawn by popularity, to which the background sends. */
    uint32_t stand_ins;
};

struct key_sample {
    uint32_t count, stand_ins;
    /* These are NULL if it is all keys. The first two go on with the stand-ins. */
    uint32_t *numbers; /* In the workload. */
    uint16_t *homes;   /* For each key and mirror. */
    float *shares;     /* Of the operations. */
    double share;      /* Their sum. */
    /* That a run draws it, if all strata get as many. So each operation stands for 1 / chance. */
    double chance;
    double coldest_share; /* Of one of its keys. */
    uint32_t first_of_stratum;
    struct popularity stratum;
};

uint32_t key_sample_strata(const struct popularity *all);
/* For keys that each get this share. */
static inline uint32_t sample_size_keys(struct sample_size size, double key_share)
{
    return (uint32_t)CLAMP(ceil(size.share / key_share), size.least_keys, size.keys);
}

/* How many keys one in a sample stands for, at most. */
double key_sample_greatest_weight(const struct popularity *all, struct sample_size size);
struct key_sample key_sample_all(const struct traffic *traffic);
struct key_sample key_sample_draw(const struct deployment *deployment, struct sample_size size,
                                  uint32_t stratum, struct random *random);
void key_sample_clear(struct key_sample *sample);
