/* After Woodruff (1952): the share of the samples below a percentile is a ratio like any other. Its
 * variance says how many independent samples the data are worth, and so which ranks are the ends.
 */
#include "sim/stats/percentiles.h"

#include <gsl/gsl_cdf.h>
#include <math.h>

/* Fewer groups than this say less of the spread than a count of the episodes does. */
#define FEW_GROUPS 5
/* A value with this share of the weight, such as a timeout. */
#define COMMON_VALUE 0.1

void batch_groups_add(struct batch_groups *groups, const struct tally *batch)
{
    tally_merge(&groups->groups[groups->batches++ % PERCENTILE_GROUPS], batch);
}

void batch_groups_clear(struct batch_groups *groups)
{
    for (size_t i = 0; i < PERCENTILE_GROUPS; i++)
        tally_clear(&groups->groups[i]);
    groups->batches = 0;
}

void batch_groups_grow(struct batch_groups **groups, const struct tally *batch)
{
    if (!*groups)
        *groups = g_new0(struct batch_groups, 1);
    batch_groups_add(*groups, batch);
}

void batch_groups_free(struct batch_groups *groups)
{
    if (groups)
        batch_groups_clear(groups);
    g_free(groups);
}

/* An episode for each group: its weight below the percentile, out of all its weight. Samples that
 * tie with the percentile count in part, so that the whole comes to the share. */
static struct tally share_below(const struct batch_groups *groups, struct histogram_split whole,
                                double value, double share)
{
    double tie = (share * whole.total - whole.below) / whole.at;
    struct tally tally = {0};
    for (size_t i = 0; i < PERCENTILE_GROUPS; i++) {
        if (!groups->groups[i].histogram)
            continue;
        struct histogram_split part = histogram_split(groups->groups[i].histogram, value);
        tally_episode(&tally, part.below + tie * part.at, part.total);
    }
    return tally;
}

/* With Korn and Graubard's (1998) allowance for a variance that comes from few groups. */
static double effective_samples(const struct tally *all, struct tally below, double share)
{
    if (all->y == all->yy) /* No episode has two samples, or a weight. */
        return all->y;
    double groups = tally_effective_episodes(&below);
    double at_least = groups < FEW_GROUPS ? tally_effective_episodes(all) : 0;
    if (groups < 2)
        return at_least;
    double variance = tally_squares_about(&below, share) * groups / (groups - 1) / pow(below.y, 2);
    double widening =
        gsl_cdf_tdist_Qinv(INTERVAL_TAIL, groups - 1) / gsl_cdf_ugaussian_Qinv(INTERVAL_TAIL);
    /* Whole weights are counts, and groups that agree by chance must not make those worth more. */
    double at_most = all->y == floor(all->y) ? all->y : INFINITY;
    return fmin(at_most, fmax(at_least, share * (1 - share) / variance / pow(widening, 2)));
}

/* The rank, as a share, of the sample at one end: a binomial quantile, by Cornish and Fisher. */
static double end_share(double share, double samples, double side)
{
    double normal = gsl_cdf_ugaussian_Qinv(INTERVAL_TAIL);
    double skew = (normal * normal - 1) * (1 - 2 * share) / 6;
    return share + side * normal * sqrt(share * (1 - share) / samples) +
           (skew + side / 2) / samples;
}

static void bound(struct percentile *percentile, const struct histogram *all, double share,
                  double samples)
{
    double low = end_share(share, samples, -1), high = end_share(share, samples, 1);
    percentile->ci_low = low > 0 ? histogram_edge(histogram_quantile(all, low), false) : 0;
    percentile->ci_high = high <= 1 ? histogram_edge(histogram_quantile(all, high), true) : NAN;
}

static void bound_each(struct percentile *percentiles, const struct batch_groups *groups,
                       const struct tally *all)
{
    double samples[PERCENTILE_COUNT], fewest = INFINITY;
    bool common[PERCENTILE_COUNT];
    for (int i = 0; i < PERCENTILE_COUNT; i++) {
        double share = percentile_kinds[i].share;
        struct histogram_split whole = histogram_split(all->histogram, percentiles[i].value);
        samples[i] =
            effective_samples(all, share_below(groups, whole, percentiles[i].value, share), share);
        fewest = fmin(fewest, samples[i]);
        common[i] = whole.at > COMMON_VALUE * whole.total;
    }
    /* Batches agree on a common value even if they are too few to have met what lies beyond it. */
    for (int i = 0; i < PERCENTILE_COUNT; i++)
        bound(&percentiles[i], all->histogram, percentile_kinds[i].share,
              common[i] ? fewest : samples[i]);
}

void percentiles_bound(const struct batch_groups *groups, struct estimate *estimate)
{
    struct tally all = {0};
    for (size_t i = 0; i < PERCENTILE_GROUPS; i++)
        tally_merge(&all, &groups->groups[i]);
    if (all.histogram && all.y > 0)
        bound_each(estimate->percentiles, groups, &all);
    tally_clear(&all);
}
