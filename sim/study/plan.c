#include "sim/study/plan.h"

#include <math.h>

enum {
    FIRST_PILOT_BATCHES = 8,
    FIRST_PILOT_REPLICATIONS = 20,
    /* An event unseen in this many batches, some seconds of work, is reported as a bound. */
    LONGEST_PILOT_BATCHES = 512,
    /* Hours of work. A point that needs more gets this much and is reported as imprecise. */
    MOST_BATCHES = 1000000,
};
/* A pilot rougher than this has too few events to tell the variance. */
#define ROUGHEST_PILOT 0.2

static uint64_t batches_for(const struct goal *goal, int64_t replications)
{
    return (uint64_t)((replications - 1) / goal->replications_per_batch + 1);
}

/* The interval's half-width over the value; infinite until an event is seen. */
static double roughness(const struct goal *goal, const struct tally *tallies, size_t metric)
{
    struct estimate estimate = tally_estimate(&tallies[metric], goal->metrics[metric].kind);
    double half_width = (estimate.ci_high - estimate.ci_low) / 2;
    if (half_width == 0)
        return 0;
    return estimate.value > 0 && half_width > 0 ? half_width / estimate.value : INFINITY;
}

static struct plan capped(const struct goal *goal, struct plan plan)
{
    uint64_t most = (uint64_t)goal->run->max_batches;
    return most && plan.batches >= most ? (struct plan){most, true} : plan;
}

struct plan plan_first(const struct goal *goal)
{
    if (goal->run->replications)
        return (struct plan){batches_for(goal, goal->run->replications), true};
    if (goal->run->duration_ns)
        return capped(goal, (struct plan){batches_for(goal, FIRST_PILOT_REPLICATIONS), false});
    return capped(goal, (struct plan){FIRST_PILOT_BATCHES, false});
}

static struct plan plan_for_precision(const struct goal *goal, struct plan pilot,
                                      const struct tally *tallies)
{
    double precision = goal->run->precision;
    bool may_grow = pilot.batches < LONGEST_PILOT_BATCHES;
    double worst = 0;
    for (size_t metric = 0; goal->metrics[metric].name; metric++) {
        double rough = goal->chosen >> metric & 1 ? roughness(goal, tallies, metric) : 0;
        if (may_grow && rough > fmax(precision, fmin(4 * precision, ROUGHEST_PILOT)))
            return (struct plan){2 * pilot.batches, false};
        if (isfinite(rough))
            worst = fmax(worst, rough);
    }
    if (worst <= precision)
        return (struct plan){pilot.batches, true};
    /* The pilot's own variance is uncertain, and more so the rougher the pilot. */
    double margin = 1.05 + 4 * fmin(worst, ROUGHEST_PILOT);
    double needed = ceil((double)pilot.batches * pow(worst / precision, 2) * margin);
    return (struct plan){(uint64_t)fmin(needed, MOST_BATCHES), true};
}

struct plan plan_revise(const struct goal *goal, struct plan pilot, const struct tally *tallies)
{
    return capped(goal, plan_for_precision(goal, pilot, tallies));
}

uint64_t plan_imprecise(const struct goal *goal, const struct tally *tallies)
{
    uint64_t imprecise = 0;
    for (size_t metric = 0; goal->run->precision > 0 && goal->metrics[metric].name; metric++)
        if (goal->chosen >> metric & 1 && roughness(goal, tallies, metric) > goal->run->precision)
            imprecise |= UINT64_C(1) << metric;
    return imprecise;
}
