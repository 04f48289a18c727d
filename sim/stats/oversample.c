#include "sim/stats/oversample.h"

#include <math.h>

double oversample_short_delay(struct random *random, double mean, double window, double *weight)
{
    double within = -expm1(-window / mean);
    if (!oversample_chance(random, within, 0.5, weight))
        return window + mean * random_exponential(random);
    /* Cubing a uniform crowds the delay's quantile towards 0; the weight is that map's slope. */
    double unit = random_unit(random);
    *weight *= 3 * unit * unit;
    return -mean * log1p(-within * unit * unit * unit);
}
