/* importance.h: importance sampling, or draws that make a rare outcome common. Each multiplies
 * *weight by the likelihood ratio of what it drew, so whatever is counted at that weight stays
 * unbiased. A weight belongs to one short episode: over many draws the product degenerates. */
#pragma once
#include "sim/kernel/random.h"

/* An event of the given probability, drawn with `boosted` instead if that is higher. */
static inline bool importance_chance(struct random *random, double probability, double boosted,
                                     double *weight)
{
    if (probability <= 0 || probability >= boosted)
        return random_chance(random, probability);
    bool happens = random_chance(random, boosted);
    /* A table, since no branch on a boosted draw could be predicted. */
    const double ratios[] = {(1 - probability) / (1 - boosted), probability / boosted};
    *weight *= ratios[happens];
    return happens;
}

/* An exponential delay that at least half the time is within `window`, and then falls as often in
 * each scale from there down to `finest`, which must be above 0. */
double importance_short_delay(struct random *random, double mean, double finest, double window,
                              double *weight);
