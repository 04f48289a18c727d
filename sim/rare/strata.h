/* strata.h: the recurring faults, each split by its length into strata. The split affects the noise
 * alone, never the expected result. */
#pragma once
#include "sim/rare/sampler.h"

enum stratum_kind {
    STRATUM_MAJOR,
    STRATUM_MINOR,      /* See minor_limit_ns in system.h. */
    STRATUM_BACKGROUND, /* Spans without a fault, end to end. */
    STRATUM_KINDS,
};

struct stratum {
    enum stratum_kind kind;
    const struct fault *fault; /* NULL for the background. */
    double share_above, share; /* Of the fault's occurrences: those that are longer, and these. */
    double shortest_ns, longest_ns, mean_ns;
    double rate_per_s;
};

struct strata {
    int count;
    struct stratum *items;
    double rate_per_s[STRATUM_KINDS];
};

struct strata strata_new(const struct sampler_setup *setup);
void strata_clear(struct strata *strata);
/* One of a kind, in proportion to its rate. There must be one. */
int strata_draw(const struct strata *strata, enum stratum_kind kind, struct random *random);
/* Roughly the share of the time in which a trunk has a major fault, or is recovering from one. */
double strata_busy_share(const struct strata *strata, const struct sampler_setup *setup);
/* A guess at how many times as densely as the others the classes in which faults meet are sampled.
 * They are rare, and it takes a busy trunk to offer them. */
static inline double strata_meeting_odds(const struct strata *strata,
                                         const struct sampler_setup *setup)
{
    return 30 * strata_busy_share(strata, setup);
}
/* Whether its branches are alike at all times. A run with a start and an end may differ near them.
 */
static inline bool stratum_is_stationary(const struct stratum *stratum,
                                         const struct sampler_setup *setup)
{
    return stratum->kind != STRATUM_MAJOR || !setup->run->duration_ns;
}
/* The length of the occurrence at a position between 0 and 1 within the stratum. */
int64_t stratum_length_ns(const struct stratum *stratum, double position);

/* A stratum's part of its fault, by the root of the time that it fills: long occurrences do the
 * most harm, above all together, but are the rarest. */
double stratum_part_of_fault(const struct stratum *stratum, const struct strata *strata,
                             const struct sampler_setup *setup);
/* The major occurrences that one of a stratum's meets, itself included: a guess at its cost. */
double stratum_occurrences_met(const struct stratum *stratum, const struct strata *strata,
                               const struct sampler_setup *setup);

struct stratum_unseen {
    double lone_size; /* What one harmful outcome that has gone unseen would add to a metric's x. */
    struct unseen_meeting meeting;
    /* In their place: a bound on all of them together, if that is negligible or is the tighter. */
    double neglected_per_s;
};

/* The metric's y grows at y_per_s. */
struct stratum_unseen stratum_unseen(const struct stratum *stratum,
                                     const struct sampler_setup *setup, int metric, double y_per_s);

/* The mean number of occurrences that are in force, or ended less than `after_ns` ago. */
static inline double stratum_load(const struct stratum *stratum, int64_t after_ns)
{
    return stratum->rate_per_s * (stratum->mean_ns + (double)after_ns) / NS_PER_S;
}

/* The wait for the next event of a Poisson process, added to a time. */
static inline int64_t poisson_next_ns(struct random *random, double rate_per_s, int64_t now_ns)
{
    double wait_ns = random_exponential(random) / rate_per_s * NS_PER_S;
    return wait_ns < (double)(TIME_NEVER - now_ns) ? now_ns + (int64_t)wait_ns : TIME_NEVER;
}
