#include "sim/kernel/distribution.h"

#include <glib.h>
#include <gsl/gsl_cdf.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>
#include <stdbool.h>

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

/* The tail is written in terms of its cumulative hazard: e^-hazard of it lies above a duration. */
static double tail_start_ns(const struct distribution *distribution)
{
    return distribution->samples_ns[distribution->sample_count - distribution->tail_count - 1];
}

static double tail_share(const struct distribution *distribution)
{
    return (double)distribution->tail_count / (double)distribution->sample_count;
}

static double tail_hazard(const struct distribution *distribution, double duration_ns)
{
    double shape = distribution->shape;
    double excess = (duration_ns / tail_start_ns(distribution) - 1) / distribution->tail_scale;
    return shape > 0 ? log1p(shape * excess) / shape : excess;
}

static double tail_upper_quantile_ns(const struct distribution *distribution, double share_above)
{
    double shape = distribution->shape, hazard = log(tail_share(distribution) / share_above);
    double excess = shape > 0 ? expm1(shape * hazard) / shape : hazard;
    return fmin(tail_start_ns(distribution) * (1 + distribution->tail_scale * excess),
                tail_end_ns(distribution));
}

static double samples_quantile_ns(const struct distribution *distribution, double share)
{
    size_t count = distribution->sample_count, kept = count - distribution->tail_count;
    double rank = share * (double)count;
    /* Not interpolated: that would invent durations between a file's separate modes. */
    if (kept == count || rank < (double)kept)
        return distribution->samples_ns[MIN((size_t)rank, count - 1)];
    return tail_upper_quantile_ns(distribution, 1 - share);
}

static double samples_share_above(const struct distribution *distribution, double duration_ns)
{
    size_t count = distribution->sample_count, kept = count - distribution->tail_count;
    if (kept < count && duration_ns >= tail_start_ns(distribution))
        return duration_ns >= tail_end_ns(distribution)
                   ? 0
                   : tail_share(distribution) * exp(-tail_hazard(distribution, duration_ns));
    size_t first_above = 0;
    for (size_t end = kept; first_above < end;) {
        size_t middle = (first_above + end) / 2;
        if (distribution->samples_ns[middle] <= duration_ns)
            first_above = middle + 1;
        else
            end = middle;
    }
    return (double)(count - first_above) / (double)count;
}

static double samples_mean_ns(const struct distribution *distribution)
{
    size_t kept = distribution->sample_count - distribution->tail_count;
    double mean_ns = gsl_stats_mean(distribution->samples_ns, 1, kept);
    if (distribution->tail_count == 0)
        return mean_ns;
    double shape = distribution->shape;
    double hazard = tail_hazard(distribution, tail_end_ns(distribution));
    double excess = shape == 1 ? hazard : expm1((shape - 1) * hazard) / (shape - 1);
    double tail_ns = tail_start_ns(distribution) * (1 + distribution->tail_scale * excess);
    return mean_ns + (tail_ns - mean_ns) * tail_share(distribution);
}

/* The kind that it behaves as: GSL would divide by a spread of zero. */
static enum distribution_kind effective_kind(const struct distribution *distribution)
{
    enum distribution_kind kind = distribution->kind;
    bool has_no_spread = (kind == DISTRIBUTION_EXPONENTIAL && distribution->scale_ns == 0) ||
                         ((kind == DISTRIBUTION_LOGNORMAL || kind == DISTRIBUTION_UNIFORM) &&
                          distribution->shape == 0);
    return has_no_spread ? DISTRIBUTION_CONSTANT : kind;
}

double distribution_quantile_ns(const struct distribution *distribution, double share)
{
    double scale_ns = distribution->scale_ns;
    switch (effective_kind(distribution)) {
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

double distribution_upper_quantile_ns(const struct distribution *distribution, double share_above)
{
    double scale_ns = distribution->scale_ns;
    switch (effective_kind(distribution)) {
    case DISTRIBUTION_EXPONENTIAL:
        return gsl_cdf_exponential_Qinv(share_above, scale_ns);
    case DISTRIBUTION_LOGNORMAL:
        return gsl_cdf_lognormal_Qinv(share_above, log(scale_ns), distribution->shape);
    case DISTRIBUTION_PARETO:
        return gsl_cdf_pareto_Qinv(share_above, distribution->shape, scale_ns);
    case DISTRIBUTION_SAMPLES:
        if (share_above < tail_share(distribution))
            return tail_upper_quantile_ns(distribution, share_above);
        break;
    default:
        break;
    }
    /* What is left is bounded, so nothing is lost when a tiny share is rounded away. */
    return distribution_quantile_ns(distribution, 1 - share_above);
}

double distribution_share_above(const struct distribution *distribution, double duration_ns)
{
    if (duration_ns < 0)
        return 1;
    if (isinf(duration_ns))
        return 0;
    double scale_ns = distribution->scale_ns, shape = distribution->shape;
    switch (effective_kind(distribution)) {
    case DISTRIBUTION_CONSTANT:
        return duration_ns < scale_ns;
    case DISTRIBUTION_EXPONENTIAL:
        return gsl_cdf_exponential_Q(duration_ns, scale_ns);
    case DISTRIBUTION_LOGNORMAL:
        return gsl_cdf_lognormal_Q(duration_ns, log(scale_ns), shape);
    case DISTRIBUTION_UNIFORM:
        return gsl_cdf_flat_Q(duration_ns, scale_ns, scale_ns + shape);
    case DISTRIBUTION_PARETO:
        return gsl_cdf_pareto_Q(duration_ns, shape, scale_ns);
    case DISTRIBUTION_SAMPLES:
        return samples_share_above(distribution, duration_ns);
    case DISTRIBUTION_ABSENT:
        break;
    }
    return 1;
}

double distribution_share_up_to(const struct distribution *distribution, double duration_ns)
{
    return 1 - distribution_share_above(distribution, duration_ns);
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
