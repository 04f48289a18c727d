#include "sim/kernel/distribution.h"

#include <float.h>
#include <glib.h>
#include <gsl/gsl_cdf.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>

static double draw_unrounded_ns(const struct distribution *distribution, struct random *random)
{
    switch (distribution->kind) {
    case DISTRIBUTION_CONSTANT:
        return distribution->scale_ns;
    case DISTRIBUTION_EXPONENTIAL:
        return distribution->scale_ns * random_exponential(random);
    case DISTRIBUTION_LOGNORMAL:
        return distribution->scale_ns * exp(distribution->shape * random_normal(random));
    case DISTRIBUTION_PARETO:
        return distribution->scale_ns * exp(random_exponential(random) / distribution->shape);
    default:
        return distribution_quantile_ns(distribution, random_unit(random));
    }
}

int64_t distribution_draw_ns(const struct distribution *distribution, struct random *random)
{
    double drawn_ns = draw_unrounded_ns(distribution, random) + 0.5;
    return drawn_ns < (double)TIME_NEVER ? (int64_t)drawn_ns : TIME_NEVER;
}

/* A heavy fit would draw stalls of years, and have no mean. Somebody ends one long before. */
static double tail_end_ns(const struct distribution *distribution)
{
    return fmax(3600e9, distribution->samples_ns[distribution->sample_count - 1]);
}

static double samples_quantile_ns(const struct distribution *distribution, double share)
{
    size_t count = distribution->sample_count, kept = count - distribution->tail_count;
    double rank = share * (double)count;
    /* Not interpolated: that would invent durations between a file's separate modes. */
    if (kept == count || rank < (double)kept)
        return distribution->samples_ns[MIN((size_t)rank, count - 1)];
    double hazard = -log((1 - share) * (double)count / (double)distribution->tail_count);
    double shape = distribution->shape;
    double excess = shape > 0 ? expm1(shape * hazard) / shape : hazard;
    return fmin(distribution->samples_ns[kept - 1] * (1 + distribution->tail_scale * excess),
                tail_end_ns(distribution));
}

static double samples_mean_ns(const struct distribution *distribution)
{
    size_t kept = distribution->sample_count - distribution->tail_count;
    double mean_ns = gsl_stats_mean(distribution->samples_ns, 1, kept);
    if (distribution->tail_count == 0)
        return mean_ns;
    double shape = distribution->shape;
    double most = (tail_end_ns(distribution) / distribution->samples_ns[kept - 1] - 1) /
                  distribution->tail_scale;
    double hazard = shape > 0 ? log1p(shape * most) / shape : most;
    double excess = shape == 1 ? hazard : expm1((shape - 1) * hazard) / (shape - 1);
    double tail_ns = distribution->samples_ns[kept - 1] * (1 + distribution->tail_scale * excess);
    return mean_ns + (tail_ns - mean_ns) * (double)distribution->tail_count /
                         (double)distribution->sample_count;
}

double distribution_quantile_ns(const struct distribution *distribution, double share)
{
    double scale_ns = distribution->scale_ns;
    switch (distribution->kind) {
    case DISTRIBUTION_CONSTANT:
        return scale_ns;
    case DISTRIBUTION_EXPONENTIAL:
        return gsl_cdf_exponential_Pinv(share, scale_ns);
    case DISTRIBUTION_LOGNORMAL:
        return gsl_cdf_lognormal_Pinv(share, log(scale_ns), distribution->shape);
    case DISTRIBUTION_UNIFORM:
        return scale_ns + share * distribution->shape;
    case DISTRIBUTION_PARETO:
        return gsl_cdf_pareto_Pinv(share, distribution->shape, scale_ns);
    case DISTRIBUTION_SAMPLES:
        return samples_quantile_ns(distribution, share);
    case DISTRIBUTION_ABSENT:
        break;
    }
    return INFINITY;
}

double distribution_share_up_to(const struct distribution *distribution, double duration_ns)
{
    double low = 0;
    double high = 1;
    for (int halvings = 0; halvings < DBL_MANT_DIG; halvings++) {
        double middle = (low + high) / 2;
        if (distribution_quantile_ns(distribution, middle) <= duration_ns)
            low = middle;
        else
            high = middle;
    }
    return low > 0 ? high : 0;
}

double distribution_mean_ns(const struct distribution *distribution)
{
    double scale_ns = distribution->scale_ns, shape = distribution->shape;
    switch (distribution->kind) {
    case DISTRIBUTION_CONSTANT:
    case DISTRIBUTION_EXPONENTIAL:
        return scale_ns;
    case DISTRIBUTION_LOGNORMAL:
        return scale_ns * exp(shape * shape / 2);
    case DISTRIBUTION_UNIFORM:
        return scale_ns + shape / 2;
    case DISTRIBUTION_PARETO:
        return shape > 1 ? scale_ns * shape / (shape - 1) : INFINITY;
    case DISTRIBUTION_SAMPLES:
        return samples_mean_ns(distribution);
    case DISTRIBUTION_ABSENT:
        break;
    }
    return INFINITY;
}
