/* tail.h: what measurements suggest about durations longer than any of them.
 *
 * The longest samples' excesses over the next one are fitted with a generalized Pareto distribution
 * by maximum likelihood. Its shape is kept from going below 0, an exponential tail, because a short
 * log is no evidence that longer durations are impossible. */
#pragma once
#include <stdbool.h>

#include "sim/kernel/distribution.h"

enum { TAIL_FEWEST_SAMPLES = 30 };

/* Gives a DISTRIBUTION_SAMPLES its tail. False, leaving it alone, if the samples are too few or too
 * much alike. */
bool tail_fit(struct distribution *samples);

/* Measurements leave doubt about both the rate of events and their tail. The *plausible* fits are
 * those within the 95% profile likelihood interval of the rate at which a length is passed. */
enum tail_fit_side { FIT_BEST, FIT_LIGHTEST, FIT_HEAVIEST };
extern const char *const tail_fit_sides[]; /* Their names, NULL-terminated. */

/* Changes a DISTRIBUTION_SAMPLES to the plausible fit that passes `length_ns` least or most often,
 * and returns that fit's factor for the rate of all events. Where hardly a sample is that long, the
 * heaviest has a tail even if the distribution had none. */
double tail_refit(struct distribution *samples, double length_ns, enum tail_fit_side side);
/* How many times as many such samples would make the heaviest fit pass `length_ns` less often by a
 * factor; infinite if no number would. */
double tail_growth_needed(const struct distribution *samples, double length_ns, double factor);

/* How far the chance of outlasting `length_ns` rests on what was measured, in words for the
 * user; free them. NULL unless the distribution is from a file. */
char *tail_judge(const struct distribution *distribution, double length_ns);
