#include "sim/stats/difference.h"

#include <gsl/gsl_cdf.h>
#include <math.h>

enum { LEAST_PAIRED_GROUPS = 4 };

struct residuals residuals_of(const struct tally *groups)
{
    struct residuals residuals = {0};
    double x = 0, y = 0, length = 0;
    for (int i = 0; i < PERCENTILE_GROUPS; i++) {
        x += groups[i].x;
        y += groups[i].y;
        residuals.groups += groups[i].y > 0;
    }
    for (int i = 0; y > 0 && i < PERCENTILE_GROUPS; i++)
        length = hypot(length, groups[i].x - x / y * groups[i].y);
    /* Less than this is the rounding of groups that are all alike. */
    for (int i = 0; length > 1e-12 * x && i < PERCENTILE_GROUPS; i++)
        residuals.parts[i] = (float)((groups[i].x - x / y * groups[i].y) / length);
    return residuals;
}

/* A correlation narrows the interval, so one that rests on few groups is discounted, as Student's
 * factor would widen the interval of their differences. */
static double cautious_correlation(const struct residuals *one, const struct residuals *other)
{
    int groups = MIN(one->groups, other->groups);
    if (groups < LEAST_PAIRED_GROUPS)
        return 0;
    double correlation = 0;
    for (int i = 0; i < PERCENTILE_GROUPS; i++)
        correlation += (double)one->parts[i] * other->parts[i];
    double widening =
        gsl_cdf_tdist_Qinv(INTERVAL_TAIL, groups - 2) / gsl_cdf_ugaussian_Qinv(INTERVAL_TAIL);
    return fmax(fmin(correlation, 0), 1 - fmax(0, 1 - correlation) * widening * widening);
}

static double joint_margin(double one, double other, double correlation)
{
    return sqrt((one - other) * (one - other) + 2 * (1 - correlation) * one * other);
}

/* The margins come from the two intervals (Zou and Donner, 2008), so they keep their skew and their
 * allowance for unseen events. */
struct estimate difference_between(const struct estimate *from,
                                   const struct residuals *from_residuals,
                                   const struct estimate *to, const struct residuals *to_residuals)
{
    double correlation = cautious_correlation(from_residuals, to_residuals);
    double value = to->value - from->value;
    return (struct estimate){
        value,
        value - joint_margin(to->value - to->ci_low, from->ci_high - from->value, correlation),
        value + joint_margin(to->ci_high - to->value, from->value - from->ci_low, correlation),
        .samples = MIN(from->samples, to->samples)};
}
