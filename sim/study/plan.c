#include "sim/study/plan.h"

#include <math.h>

enum {
    FIRST_PILOT_BATCHES = 8,
    FIRST_PILOT_REPLICATIONS = 20,
    /* Fewer episodes than this tell the variance too roughly to plan much more work by. */
    AMPLE_PILOT_EPISODES = 64,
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
    uint64_t batches = goal->run->duration_ns ? batches_for(goal, FIRST_PILOT_REPLICATIONS) : 0;
    return capped(goal, (struct plan){MAX(batches, FIRST_PILOT_BATCHES), false});
}

/* How many times the pilot's work the precision needs. The pilot's own variance is uncertain, and
 * more so the fewer its events and its episodes. */
static double needed_growth(double rough, double precision, double episodes)
{
    double margin = 1.05 + 4 * fmin(rough, ROUGHEST_PILOT) + 2 / sqrt(episodes);
    return pow(rough / precision, 2) * margin;
}

static struct plan plan_for_precision(const struct goal *goal, struct plan pilot,
                                      const struct tally *tallies)
{
    double precision = goal->run->precision;
    double most_growth = 1;
    for (size_t metric = 0; goal->metrics[metric].name; metric++) {
        if (!(goal->chosen >> metric & 1))
            continue;
        double rough = roughness(goal, tallies, metric);
        double episodes = (double)tallies[metric].episodes;
        double growth = needed_growth(rough, precision, episodes);
        bool too_rough = rough > fmax(precision, fmin(4 * precision, ROUGHEST_PILOT));
        bool too_few = episodes < AMPLE_PILOT_EPISODES && growth > 2;
        if ((too_rough || too_few) && pilot.batches < LONGEST_PILOT_BATCHES)
            return (struct plan){2 * pilot.batches, false};
        if (isfinite(growth))
            most_growth = fmax(most_growth, growth);
    }
    return (struct plan){(uint64_t)fmin(ceil((double)pilot.batches * most_growth), MOST_BATCHES),
                         true};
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
