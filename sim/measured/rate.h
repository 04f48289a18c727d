/* rate.h: how much a count of random events says about their rate. */
#pragma once
#include <gsl/gsl_cdf.h>

/* The ends of the exact 95% interval of a Poisson mean (Garwood, 1936), for one event or more. */
static inline double events_at_least(double seen)
{
    return gsl_cdf_gamma_Pinv(0.025, seen, 1);
}

static inline double events_at_most(double seen)
{
    return gsl_cdf_gamma_Qinv(0.025, seen + 1, 1);
}

/* The one-sided 95% bound where none was seen: -ln 0.05. */
#define UNSEEN_EVENTS_AT_MOST 2.9957
