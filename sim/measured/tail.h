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

struct tail_verdict {
    bool too_little; /* The samples cannot say how often this length is passed. */
    char *text;      /* For the user; free it. NULL unless the distribution is from a file. */
};

/* How far the chance of outlasting `length_ns` rests on what was measured. */
struct tail_verdict tail_judge(const struct distribution *distribution, double length_ns);
