/* gamma.h: quantiles of the gamma distribution, which bound counts of events. */
#pragma once
#include <math.h>

/* Wilson and Hilferty's cube: within 1% of the gamma quantile from one event up on the high side,
 * cautious on the low side, and sound at the huge shapes where an iterative inverse gives up. */
static inline double gamma_quantile(double mean, double variance, double normal_quantile)
{
    double spread = variance / mean / (9 * mean);
    return mean * pow(fmax(0, 1 - spread + normal_quantile * sqrt(spread)), 3);
}
