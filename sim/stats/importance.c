#include "sim/stats/importance.h"

#include <math.h>

double importance_short_delay(struct random *random, double mean, double finest, double window,
                              double *weight)
{
    double within = -expm1(-window / mean);
    if (!importance_chance(random, within, 0.5, weight))
        return window + mean * random_exponential(random);
    /* The delay's quantile is drawn with density 1 / (quantile + floor); the weight undoes that. */
    double floor = -expm1(-finest / mean);
    double scales = log1p(within / floor);
    double quantile = floor * expm1(scales * random_unit(random));
    *weight *= (quantile + floor) * scales / within;
    return -mean * log1p(-quantile);
}
