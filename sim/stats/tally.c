#include "sim/stats/tally.h"

#include <gsl/gsl_cdf.h>
#include <math.h>

#include "sim/stats/gamma.h"

/* The largest Poisson mean under which seeing no event has chance INTERVAL_TAIL. */
#define UNSEEN_EVENTS (-log(INTERVAL_TAIL))
/* A spread of this share of the squares may be no more than their rounding. */
#define ROUNDING 1e-12

const struct percentile_kind percentile_kinds[] = {[P10] = {"p10", "10th percentile", 0.1},
                                                   [P50] = {"p50", "Median", 0.5},
                                                   [P90] = {"p90", "90th percentile", 0.9},
                                                   [P99] = {"p99", "99th percentile", 0.99}};

void tally_duration(struct tally *tally, double duration_ms, double weight)
{
    if (!tally->histogram)
        tally->histogram = histogram_new();
    histogram_add(tally->histogram, duration_ms, weight);
}

void tally_merge(struct tally *into, const struct tally *from)
{
    into->episodes += from->episodes;
    into->x += from->x;
    into->y += from->y;
    into->xx += from->xx;
    into->xy += from->xy;
    into->yy += from->yy;
    into->neglected += from->neglected;
    if (from->has_allowance)
        tally_allow(into, from->allowance);
    if (!from->histogram)
        return;
    if (!into->histogram)
        into->histogram = histogram_new();
    histogram_merge(into->histogram, from->histogram);
}

void tally_clear(struct tally *tally)
{
    histogram_free(tally->histogram);
    *tally = (struct tally){0};
}

struct tally tally_scaled(const struct tally *tally, double factor)
{
    return (struct tally){.episodes = (uint64_t)((double)tally->episodes * factor),
                          .x = tally->x * factor,
                          .y = tally->y * factor,
                          .xx = tally->xx * factor,
                          .xy = tally->xy * factor,
                          .yy = tally->yy * factor,
                          .has_allowance = tally->has_allowance,
                          .allowance = tally->allowance,
                          .neglected = tally->neglected * factor};
}

double tally_effective_episodes(const struct tally *tally)
{
    /* Where the squares are too small for a double, one episode may hold all of the weight. */
    return isnormal(tally->yy) ? tally->y * tally->y / tally->yy : tally->y > 0;
}

double tally_squares_about(const struct tally *tally, double ratio)
{
    return fmax(0, tally->xx - 2 * ratio * tally->xy + ratio * (ratio * tally->yy));
}

static bool expects_no_event(const struct tally *tally)
{
    return tally->has_allowance && tally->allowance == 0 && tally->x == 0 && tally->y > 0;
}

bool tally_is_ruled_out(const struct tally *tally)
{
    return expects_no_event(tally) && tally->neglected == 0;
}

bool tally_is_constant(const struct tally *tally, enum metric_kind kind)
{
    if (tally->episodes < 2 || tally->x <= 0 || kind == METRIC_MEAN || kind == METRIC_DURATION)
        return false;
    /* A share may differ from 1 by less than the squares can show. */
    return kind == METRIC_SHARE || kind == METRIC_COMPLEMENT
               ? tally->x == tally->y
               : tally_squares_about(tally, tally->x / tally->y) < ROUNDING * tally->xx;
}

/* The variance of the sum of x about ratio * y, to first order. */
static double residual_variance(const struct tally *tally, double episodes)
{
    return tally_squares_about(tally, tally->x / tally->y) * episodes / (episodes - 1);
}

struct bounds {
    double low, high;
};

/* What an event that has gone unseen would add to the sum. */
struct unseen {
    double if_alike; /* Where all episodes were alike, so that their spread tells nothing. */
    double least;    /* Otherwise it is of the size that the spread implies, but at least this. */
};

static struct unseen unseen_event(const struct tally *tally, enum metric_kind kind)
{
    /* For a share, it may spoil the whole of an episode, as a missed write does its reads. */
    double whole =
        kind == METRIC_SHARE ? tally->yy / tally->y : kind == METRIC_COUNT || kind == METRIC_AMOUNT;
    /* Unless the model says what they weigh, events of tiny weight say nothing against whole ones.
     */
    if (!tally->has_allowance)
        return (struct unseen){whole, kind == METRIC_COUNT};
    return (struct unseen){tally->allowance > 0 ? tally->allowance : whole, tally->allowance};
}

/* Bounds on a sum of weighted events, after Fay and Feuer (1997): skewed while events are few, and
 * normal once they are many. */
static struct bounds event_bounds(double sum, double variance, struct unseen unseen, double student)
{
    if (sum <= 0 || variance <= ROUNDING * sum * fmin(unseen.if_alike, sum))
        return (struct bounds){fmax(0, sum - UNSEEN_EVENTS * unseen.if_alike),
                               sum + UNSEEN_EVENTS * unseen.if_alike};
    double event = fmax(variance / sum, unseen.least);
    return (struct bounds){gamma_quantile(sum, variance, -student),
                           gamma_quantile(sum + event, variance + event * event, student)};
}

static struct bounds share_bounds(const struct tally *tally, double variance, double student)
{
    /* A share near 1 is as lopsided as its complement near 0. */
    bool mirrored = tally->x > tally->y / 2;
    double sum = mirrored ? fmax(0, tally->y - tally->x) : tally->x;
    struct bounds bounds = event_bounds(sum, variance, unseen_event(tally, METRIC_SHARE), student);
    bounds.high = fmin(bounds.high, tally->y);
    return mirrored ? (struct bounds){tally->y - bounds.high, tally->y - bounds.low} : bounds;
}

static struct bounds sum_bounds(const struct tally *tally, enum metric_kind kind)
{
    if (expects_no_event(tally))
        return (struct bounds){0, 0};
    double episodes = tally_effective_episodes(tally);
    if (episodes < 1.5) /* One episode says nothing of the spread. */
        return (struct bounds){0, kind == METRIC_SHARE ? tally->y : NAN};
    double variance = residual_variance(tally, episodes);
    double student = gsl_cdf_tdist_Qinv(INTERVAL_TAIL, fmax(1, episodes - 1));
    /* Likewise, a sum whose squares have vanished may all be one event. */
    if (tally->x > 0 && !isnormal(tally->xx))
        return (struct bounds){0, fmax(tally->x * gamma_quantile(2, 2, student),
                                       UNSEEN_EVENTS * unseen_event(tally, kind).least)};
    if (kind == METRIC_SHARE)
        return share_bounds(tally, variance, student);
    /* No quantity here is negative, so a mean too leans upward while it is rough. */
    return event_bounds(tally->x, variance, unseen_event(tally, kind), student);
}

struct estimate tally_estimate(const struct tally *tally, enum metric_kind kind)
{
    if (kind == METRIC_COMPLEMENT) {
        struct estimate share = tally_estimate(tally, METRIC_SHARE), complement = share;
        complement.value = 1 - share.value;
        complement.ci_low = 1 - share.ci_high;
        complement.ci_high = 1 - share.ci_low;
        return complement;
    }
    struct estimate estimate = {NAN, NAN, NAN, .samples = tally->episodes,
                                .has_percentiles = kind == METRIC_DURATION};
    for (int i = 0; i < PERCENTILE_COUNT; i++) {
        double value = tally->histogram && estimate.has_percentiles
                           ? histogram_quantile(tally->histogram, percentile_kinds[i].share)
                           : NAN;
        estimate.percentiles[i] = (struct percentile){value, NAN, NAN};
    }
    if (tally->y <= 0)
        return estimate;
    struct bounds bounds = sum_bounds(tally, kind);
    /* Weights can carry a share a little past 1. */
    estimate.value = fmin(tally->x / tally->y, kind == METRIC_SHARE ? 1 : INFINITY);
    estimate.ci_low = fmin(estimate.value, bounds.low / tally->y);
    estimate.ci_high = (bounds.high + tally->neglected) / tally->y;
    if (kind == METRIC_SHARE)
        estimate.ci_high = fmin(estimate.ci_high, 1);
    return estimate;
}
