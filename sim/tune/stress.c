#include "sim/tune/stress.h"

#include <math.h>

#define STEP 1.4
/* On a log scale, what was never seen counts as half an event, of the 3.69 in its bound. */
#define UNSEEN_SHARE_OF_BOUND (0.5 / 3.69)

/* Bit i: limit i is eased by a higher value. */
static unsigned eased_limits(const struct rounds *rounds)
{
    const struct candidate *lowest = NULL, *highest = NULL;
    for (guint i = 0; i < rounds->candidates->len; i++) {
        const struct candidate *each = rounds->candidates->pdata[i];
        if (each->is_outside || !each->choosing.level)
            continue;
        lowest = !lowest || each->place.at[0] < lowest->place.at[0] ? each : lowest;
        highest = !highest || each->place.at[0] > highest->place.at[0] ? each : highest;
    }
    unsigned eased = 0;
    for (int i = 0; lowest && i < rounds->question->limit_count; i++) {
        struct reading from = reading_of(rounds->question, lowest->choosing.point, i);
        struct reading to = reading_of(rounds->question, highest->choosing.point, i);
        eased |= (unsigned)(to.value <= from.value && from.high > 0) << i;
    }
    return eased;
}

bool stress_can_be_eased(const struct rounds *rounds)
{
    return eased_limits(rounds);
}

/* The most strained of some limits, or no strain at all. */
static struct reading worst_of(const struct rounds *rounds, const struct result_point *point,
                               unsigned limits)
{
    struct reading worst = {0};
    for (int i = 0; i < rounds->question->limit_count; i++) {
        struct reading strain = reading_of(rounds->question, point, i);
        if (limits >> i & 1 && (worst.high == 0 || strain.value > worst.value))
            worst = strain;
    }
    return worst;
}

/* Of the worst strain at the winner, on log scales; NAN unless a value within three steps shows it.
 * The furthest has the least noise. */
static double slope_at(const struct rounds *rounds, const struct candidate *winner, unsigned limits)
{
    double furthest = log(STEP) / 2, slope = NAN;
    for (guint i = 0; i < rounds->candidates->len; i++) {
        const struct candidate *other = rounds->candidates->pdata[i];
        if (other->is_outside || !other->choosing.level)
            continue;
        double run = log(candidate_number(other) / candidate_number(winner));
        double rise = log(worst_of(rounds, other->choosing.point, limits).value /
                          worst_of(rounds, winner->fresh.point, limits).value);
        if (fabs(run) > furthest && fabs(run) < 3 * log(STEP) && isfinite(rise)) {
            furthest = fabs(run);
            slope = rise / run;
        }
    }
    return slope < 0 ? slope : NAN;
}

/* The logarithm of the worst strain, with the margin that a precise run would need, or halfway up a
 * rough interval. */
static double gauge_of(const struct rounds *rounds, const struct result_point *point,
                       unsigned limits)
{
    struct reading strain = worst_of(rounds, point, limits);
    double guess = strain.value > 0 ? strain.value : strain.high * UNSEEN_SHARE_OF_BOUND;
    return log(fmax(guess * (1 + rounds->question->point->run.precision),
                    isfinite(strain.high) ? sqrt(guess * strain.high) : 0));
}

/* One rough round under the stress. */
struct probe {
    double number, gauge;
    double other_strain; /* The worst of the limits that a higher value does not ease. */
};

/* Where the eased limits begin to hold, if the probes show that; or NAN. They do once the limits
 * change sides, or are within a step of it by the slope of the unstressed curve. Between values,
 * the strain is taken to follow a power law. */
static double crossing(struct probe last, struct probe next, double slope)
{
    double ratio = exp(-next.gauge / slope);
    if (fabs(log(ratio)) < log(STEP))
        return next.number * ratio;
    if (!(next.gauge * last.gauge <= 0))
        return NAN;
    double share = isfinite(next.gauge - last.gauge) ? last.gauge / (last.gauge - next.gauge)
                                                     : next.gauge <= 0;
    return last.number * pow(next.number / last.number, share);
}

/* The other limits are taken to be strained in proportion to the value. */
static double unless_blocked(struct probe probe, double number)
{
    return probe.other_strain * number / probe.number > 1 ? INFINITY : number;
}

double stress_least_value(struct rounds *rounds, const struct candidate *winner,
                          const char *override, double guess)
{
    const struct dimension *dimension = rounds->question->dimensions;
    unsigned eased = eased_limits(rounds);
    double lowest = candidate_number(winner), slope = slope_at(rounds, winner, eased);
    double highest = dimension_number(dimension, (int)dimension->choices->len - 1);
    double slack = exp(-gauge_of(rounds, winner->fresh.point, eased) / slope);
    double number = lowest * guess * fmax(fmin(slack, 1), 1 / STEP);
    for (struct probe last = {NAN, NAN, NAN};;) {
        struct place place = {{dimension_at_least(dimension, fmax(number, lowest))}};
        struct candidate *candidate = rounds_candidate(rounds, place);
        if (candidate_number(candidate) == last.number || candidate->objection)
            return last.gauge <= 0 ? unless_blocked(last, last.number) : INFINITY;
        struct evidence evidence;
        if (!rounds_run(rounds, &candidate, 1,
                        (struct round_order){LEVEL_SCREEN, .override = override}, &evidence))
            return NAN;
        struct probe next = {candidate_number(candidate), gauge_of(rounds, evidence.point, eased),
                             worst_of(rounds, evidence.point, ~eased).value};
        double found = crossing(last, next, slope);
        if (found <= highest)
            return unless_blocked(
                next,
                dimension_number(dimension, dimension_at_least(dimension, fmax(found, lowest))));
        last = next;
        number = next.number * (next.gauge > 0 ? STEP : 1 / STEP);
    }
}
