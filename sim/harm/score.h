/* score.h: the weighted sums of one episode. The sampler sets the weight, and a model's oracle adds
 * what it observes without knowing why it weighs that much. */
#pragma once

#include "sim/harm/ledger.h"
#include "sim/kernel/time.h"

/* A run's bad requests since it was last well, without weights. */
struct open_harm {
    double bad;
    int64_t outages_ns;
    struct blamed_harm {
        cause_set cause;
        double bad;
    } latest, greatest; /* Of the parts that had one cause. */
};

struct score {
    double weight;         /* Of whatever is observed now; 0 while nothing is measured. */
    struct tally *tallies; /* Borrowed, for the percentiles; NULL while none are kept. */
    double x[SCORE_METRICS], y[SCORE_METRICS];
    /* The time in which minor faults were held back, and the time that was fast-forwarded. Both
     * count only the share that was served. */
    double quiescent_s, fast_forwarded_s;
    /* Of whatever is observed now. Systems share the score, so each sets this whenever it is
     * called, and scores what has built up before it changes its mind. See blame.h. */
    cause_set cause;
    struct ledger *ledger;  /* Borrowed; NULL while no detail is kept. */
    struct open_harm *harm; /* That of the run in hand; NULL outside the sampler. */
    bool is_biased;         /* That run was given several faults on purpose. */
};

static inline void score_add(struct score *score, int metric, double x, double y)
{
    score->x[metric] += score->weight * x;
    score->y[metric] += score->weight * y;
    if (score->ledger && score->weight * x != 0)
        ledger_blame(score->ledger, score->cause, metric, score->weight * x);
}

/* `count` observations of one duration, for the mean and the percentiles. */
static inline void score_duration(struct score *score, int metric, double duration_ms, double count)
{
    score->x[metric] += score->weight * (duration_ms * count);
    score->y[metric] += score->weight * count;
    if (score->tallies && score->weight > 0)
        tally_duration(&score->tallies[metric], duration_ms, score->weight * count);
}

/* `metric` is the model's unavailability. See struct objective in system.h for the unit. */
static inline void score_requests(struct score *score, int metric, double bad, double all)
{
    score_add(score, metric, bad, all);
    struct open_harm *harm = score->harm;
    if (!harm || bad == 0)
        return;
    harm->bad += bad;
    double before = harm->latest.cause == score->cause ? harm->latest.bad : 0;
    harm->latest = (struct blamed_harm){score->cause, before + bad};
    if (harm->latest.bad > harm->greatest.bad)
        harm->greatest = harm->latest;
}

/* An outage has ended. `metric` is the model's outages_per_year, whose years it adds itself. */
static inline void score_outage(struct score *score, int metric, int64_t length_ns)
{
    score_add(score, metric, 1, 0);
    if (score->ledger)
        ledger_note(score->ledger, metric, (double)length_ns / NS_PER_MS, score->weight);
    if (score->harm)
        score->harm->outages_ns += length_ns;
}

static inline void score_add_all(struct score *into, const struct score *from, double factor)
{
    for (int metric = 0; metric < SCORE_METRICS; metric++) {
        into->x[metric] += factor * from->x[metric];
        into->y[metric] += factor * from->y[metric];
    }
    into->quiescent_s += factor * from->quiescent_s;
    into->fast_forwarded_s += factor * from->fast_forwarded_s;
}
