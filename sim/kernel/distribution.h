/* distribution.h: random durations. */
#pragma once
#include <stddef.h>

#include "sim/kernel/random.h"
#include "sim/kernel/time.h"

enum distribution_kind {
    DISTRIBUTION_ABSENT, /* Every draw is TIME_NEVER. */
    DISTRIBUTION_CONSTANT,
    DISTRIBUTION_EXPONENTIAL,
    DISTRIBUTION_LOGNORMAL,
    DISTRIBUTION_UNIFORM,
    DISTRIBUTION_PARETO,
    DISTRIBUTION_SAMPLES,
};

struct distribution {
    enum distribution_kind kind;
    double scale_ns; /* The constant; the exponential's mean; the lognormal's median; else the
                        minimum. */
    double shape;    /* The lognormal's sigma; the uniform's width in ns; the Pareto's alpha. */
    const double *samples_ns; /* Ascending, and borrowed from the scenario. */
    size_t sample_count;
    /* In place of the longest `tail_count` samples, the excess over the one below them follows a
     * generalized Pareto distribution with `shape`, and `tail_scale` times that sample as scale.
     * It ends at an hour, or at the longest sample. */
    size_t tail_count;
    double tail_scale;
    double probes, answered_probes; /* If the samples are from ping's output; else 0. */
};

/* Never negative, and never past TIME_NEVER. */
int64_t distribution_draw_ns(const struct distribution *distribution, struct random *random);
double distribution_quantile_ns(const struct distribution *distribution, double share);
/* The chance of a draw of at most `duration_ns`, to within 1e-16. */
double distribution_share_up_to(const struct distribution *distribution, double duration_ns);
/* The survival function: the chance of a longer draw. It keeps its digits down to 1e-300. No draw
 * is longer than INFINITY, not even an absent distribution's. */
double distribution_share_above(const struct distribution *distribution, double duration_ns);
/* Its inverse, as accurate. At the step between two samples it may give either of them. */
double distribution_upper_quantile_ns(const struct distribution *distribution, double share_above);
double distribution_mean_ns(const struct distribution *distribution); /* May be infinite. */
