/* rate.h: how much a count of random events says about their rate. */
#pragma once
#include <gsl/gsl_cdf.h>

#include "sim/stats/gamma.h"

/* GSL's inverse aborts on some large shapes, for which the cube is as good. */
static inline double events_quantile(double shape, double share)
{
    enum { MOST_EXACT_SHAPE = 100 };
    return shape <= MOST_EXACT_SHAPE ? gsl_cdf_gamma_Pinv(share, shape, 1)
                                     : gamma_quantile(shape, shape, gsl_cdf_ugaussian_Pinv(share));
}

/* The ends of the 95% interval of a Poisson mean (Garwood, 1936), for one event or more. */
static inline double events_at_least(double seen)
{
    return events_quantile(seen, 0.025);
}

static inline double events_at_most(double seen)
{
    return events_quantile(seen + 1, 0.975);
}

/* The one-sided 95% bound where none was seen: -ln 0.05. */
#define UNSEEN_EVENTS_AT_MOST 2.9957
