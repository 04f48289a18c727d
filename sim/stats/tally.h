/* tally.h: what is kept of one metric. Every estimate is a ratio of sums over independent
 * episodes; an episode is a replication, or any other piece of work that shares no draws. */
#pragma once
#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#include "sim/stats/histogram.h"

enum metric_kind {
    METRIC_SHARE,    /* Events out of opportunities: between 0 and 1. */
    METRIC_COUNT,    /* Events per replication or per unit of time. */
    METRIC_AMOUNT,   /* The same for what comes in any size, such as seconds of downtime. */
    METRIC_MEAN,     /* A quantity that is not a count of rare events. */
    METRIC_DURATION, /* A mean in milliseconds, with percentiles. */
    /* 1 less a share. Its sums are those of the share, and so is its precision. */
    METRIC_COMPLEMENT,
};

/* Whether it adds up harm, and so can be split by cause. */
static inline bool metric_kind_is_harm(enum metric_kind kind)
{
    return kind == METRIC_SHARE || kind == METRIC_COUNT || kind == METRIC_AMOUNT;
}

/* x is an episode's numerator and y its denominator. A zeroed tally is empty. */
struct tally {
    uint64_t episodes;
    double x, y, xx, xy, yy;
    bool has_allowance; /* See tally_allow. */
    double allowance;
    /* A bound on the x of events that are too rare to be worth an allowance. Upper ends add it. */
    double neglected;
    struct histogram *histogram; /* Of durations, or of sizes; NULL until the first. */
};

/* The chance, at each end, that a 95% interval misses. */
#define INTERVAL_TAIL 0.025

enum { P10, P50, P90, P99, PERCENTILE_COUNT };
extern const struct percentile_kind {
    const char *name, *label;
    double share;
} percentile_kinds[PERCENTILE_COUNT];

/* The ends are NAN until percentiles_bound sets them. ci_high stays so if the samples are too few
 * to have reached that far. */
struct percentile {
    double value, ci_low, ci_high;
};

struct estimate {
    double value, ci_low, ci_high; /* NAN where there is none, as with no denominator at all. */
    uint64_t samples;
    bool has_percentiles;
    struct percentile percentiles[PERCENTILE_COUNT];
};

static inline void tally_episode(struct tally *tally, double x, double y)
{
    tally->episodes++;
    tally->x += x;
    tally->y += y;
    tally->xx += x * x;
    tally->xy += x * y;
    tally->yy += y * y;
}

/* For weighted episodes: says what one more event, of the heaviest sort that may have gone unseen,
 * would add to x. It is 0 if a rule shows that there can be no event. The largest given counts. */
static inline void tally_allow(struct tally *tally, double allowance)
{
    tally->has_allowance = true;
    tally->allowance = allowance > tally->allowance ? allowance : tally->allowance;
}

/* Feeds the percentiles alone; the episode still reports its (sum, count) to tally_episode. */
void tally_duration(struct tally *tally, double duration_ms, double weight);
void tally_merge(struct tally *into, const struct tally *from);
void tally_clear(struct tally *tally);
/* The sums of `factor` times as many such episodes, without the histogram. */
struct tally tally_scaled(const struct tally *tally, double factor);
/* Episodes tell of a ratio in proportion to their denominators, so one with none does not count.
 * This is how many equal ones would tell as much (Kish). */
double tally_effective_episodes(const struct tally *tally);
/* The sum over episodes of (x - ratio * y) squared. */
double tally_squares_about(const struct tally *tally, double ratio);
/* Whether the model has shown by a rule that there can be no event, so that it is 0 exactly. */
bool tally_is_ruled_out(const struct tally *tally);
/* Whether it is of events that came, and came alike, in every episode. */
bool tally_is_constant(const struct tally *tally, enum metric_kind kind);
/* The ratio with its 95% interval. */
struct estimate tally_estimate(const struct tally *tally, enum metric_kind kind);

/* Whether it is of an event that never happened, so that only its upper end says anything. */
static inline bool estimate_is_unseen(const struct estimate *estimate)
{
    return estimate->value == 0 && estimate->ci_high > 0;
}
