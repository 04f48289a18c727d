/* difference.h: the difference between two estimates that share random numbers. */
#pragma once
#include "sim/stats/percentiles.h"

/* How one estimate's batches stray from it. Batch i is in group i % PERCENTILE_GROUPS, so the same
 * group of two estimates holds the batches that share random numbers. Zeroed, it says nothing. */
struct residuals {
    int groups;                     /* Those that have a denominator. */
    float parts[PERCENTILE_GROUPS]; /* Scaled so that their squares add up to 1, or all 0. */
};

/* From the x and y of each of PERCENTILE_GROUPS groups. */
struct residuals residuals_of(const struct tally *groups);
/* `to` less `from`, with its 95% interval. It has no percentiles. */
struct estimate difference_between(const struct estimate *from,
                                   const struct residuals *from_residuals,
                                   const struct estimate *to, const struct residuals *to_residuals);
