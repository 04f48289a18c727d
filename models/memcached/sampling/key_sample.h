/* key_sample.h: a few keys of like popularity, which stand for all in one run. They forget a fault
 * at about the same pace, so a hot key need not be simulated for as long as a cold one takes.
 *
 * The keys are cut into strata by popularity, and each stratum into samples of keys at equal
 * distances. Half of the draws pick a stratum by its share of the operations. The others pick any
 * stratum alike, since a few hot keys may do most of the harm. */
#pragma once
#include "models/traffic/traffic.h"

struct key_sample {
    uint32_t count;
    /* Keys from outside the sample, drawn by popularity, to which the background sends. */
    uint32_t stand_ins;
    uint32_t *numbers; /* In the workload: the sample's, then those. NULL if it has all keys. */
    struct popularity popularity;
    double share;         /* Of the operations. */
    double chance;        /* Of drawing it, so each of its operations stands for 1 / chance. */
    double coldest_share; /* Of one of its keys. */
};

struct key_sample key_sample_all(const struct traffic *traffic);
/* Of at most `most` keys. `numbers` has room for them and the stand-ins, and is borrowed.
 * `position`, uniform from 0 to 1, picks the stratum. */
struct key_sample key_sample_draw(const struct traffic *traffic, uint32_t most, uint32_t stand_ins,
                                  uint32_t *numbers, double position, struct random *random);
