#include "sim/stats/miss_share.h"

#include <gsl/gsl_fft_halfcomplex.h>
#include <gsl/gsl_fft_real.h>
#include <math.h>

/* Costs are rounded to cells of the budget, keeping their mean. The transform wraps round after
 * LENGTH cells, so it is tilted to damp what does by exp(-TILT) (Grübel and Hermesmeier, 1999). */
enum { CELLS = 8192, LENGTH = 4 * CELLS, TILT = 24 };
#define ROUNDING 1e-9 /* Of the transform's chances. */

/* Incidents in a window, on average. */
struct rates {
    double by_cell[CELLS + 2];
    double within, beyond; /* Those that the budget can bear, and those that spend it alone. */
};

static void add_rates(struct rates *rates, const struct histogram *costs, double windows)
{
    for (struct histogram_bucket bucket = {0}; costs && histogram_next(costs, &bucket);) {
        double rate = bucket.weight / windows, cell;
        *(bucket.value > 1 ? &rates->beyond : &rates->within) += rate;
        if (bucket.value > 1)
            continue;
        double above = modf(bucket.value * CELLS, &cell);
        rates->by_cell[(int)cell] += (1 - above) * rate;
        rates->by_cell[(int)cell + 1] += above * rate;
    }
}

/* With `scale` times those rates: the chance that a window costs at most each number of cells. */
static double *chances_within(const struct rates *rates, double scale)
{
    double *terms = g_new0(double, LENGTH), damping = 1, step = exp(-(double)TILT / LENGTH);
    if (rates->within > 0) {
        for (int cell = 1; cell <= CELLS; cell++) {
            terms[cell] = scale * rates->by_cell[cell] * (damping *= step);
            terms[0] -= scale * rates->by_cell[cell];
        }
        gsl_fft_real_radix2_transform(terms, 1, LENGTH);
        terms[0] = exp(terms[0]);
        terms[LENGTH / 2] = exp(terms[LENGTH / 2]);
        for (int i = 1; i < LENGTH / 2; i++) {
            double size = exp(terms[i]), angle = terms[LENGTH - i];
            terms[i] = size * cos(angle);
            terms[LENGTH - i] = size * sin(angle);
        }
        gsl_fft_halfcomplex_radix2_inverse(terms, 1, LENGTH);
    } else {
        terms[0] = 1;
    }
    double sum = 0, none_beyond = exp(-scale * rates->beyond);
    damping = 1;
    for (int cell = 0; cell <= CELLS; cell++) {
        sum += terms[cell] / damping;
        terms[cell] = none_beyond * (sum < ROUNDING ? 0 : sum > 1 - ROUNDING ? 1 : sum);
        damping *= step;
    }
    return terms;
}

static double share_at(const struct rates *rates, double scale)
{
    g_autofree double *within = chances_within(rates, fmax(scale, 0));
    return 1 - within[CELLS];
}

/* The weight of the incidents, each times the chance that it would tip a window over. */
static double influence(const struct histogram *costs, const double *within)
{
    double sum = 0;
    for (struct histogram_bucket bucket = {0}; costs && histogram_next(costs, &bucket);) {
        double cell, above = modf(fmin(bucket.value, 1) * CELLS, &cell), borne = 0;
        if (cell < CELLS)
            borne = (1 - above) * within[CELLS - (int)cell] + above * within[CELLS - (int)cell - 1];
        sum += bucket.weight * (within[CELLS] - borne);
    }
    return sum;
}

/* How far the share may be from what its slope foretells, if all rates are off by as much as the
 * interval of their total cost allows. */
static double curvature(const struct rates *rates, struct tally costs, double share, double slope)
{
    struct estimate total = tally_estimate(&costs, METRIC_AMOUNT);
    if (!(total.value > 0 && total.ci_high > 0))
        return 0;
    double off = (total.ci_high - total.value) / total.value;
    return fmax(0, fabs(share_at(rates, share < 0.5 ? 1 + off : 1 - off) - share) - slope * off);
}

/* The delta method: each group moves the share by as much as its incidents' influence is above or
 * below the mean. What that leaves out is allowed for as an unseen event is. */
struct tally miss_share_tally(const struct batch_groups *groups, struct tally *parts)
{
    struct tally costs = {0}, sums = {0}, raw = {0};
    for (int i = 0; i < PERCENTILE_GROUPS; i++) {
        struct tally group = tally_scaled(&groups->groups[i], 1);
        tally_merge(&raw, &group);
    }
    if (raw.y <= 0)
        return raw;
    g_autofree struct rates *rates = g_new0(struct rates, 1);
    for (int i = 0; i < PERCENTILE_GROUPS; i++)
        add_rates(rates, groups->groups[i].histogram, raw.y);
    g_autofree double *within = chances_within(rates, 1);
    double share = 1 - within[CELLS], slope = 0, influences[PERCENTILE_GROUPS];
    for (int i = 0; i < PERCENTILE_GROUPS; i++) {
        influences[i] = influence(groups->groups[i].histogram, within);
        slope += influences[i] / raw.y;
    }
    for (int i = 0; i < PERCENTILE_GROUPS; i++) {
        double y = groups->groups[i].y, x = share * y + (influences[i] - slope * y);
        if (y > 0) {
            tally_episode(&sums, x, y);
            tally_episode(&costs, groups->groups[i].x, y);
        }
        if (parts)
            parts[i] = (struct tally){.x = x, .y = y};
    }
    sums.x = share * sums.y;
    sums.episodes = raw.episodes;
    tally_allow(&costs, fmax(raw.allowance, DBL_MIN));
    tally_allow(&sums,
                raw.allowance * within[CELLS] +
                    (curvature(rates, costs, share, slope) + (raw.x > 0) * ROUNDING) * raw.y);
    return sums;
}
