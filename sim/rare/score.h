/* score.h: the weighted sums of one episode. The sampler sets the weight, and a model's oracle adds
 * what it observes without knowing why it weighs that much. */
#pragma once

#include "sim/stats/tally.h"

enum { SCORE_METRICS = 64 };

struct score {
    double weight;         /* Of whatever is observed now; 0 while nothing is measured. */
    struct tally *tallies; /* Borrowed, for the percentiles; NULL while none are kept. */
    double x[SCORE_METRICS], y[SCORE_METRICS];
};

static inline void score_add(struct score *score, int metric, double x, double y)
{
    score->x[metric] += score->weight * x;
    score->y[metric] += score->weight * y;
}

/* `count` observations of one duration, for the mean and the percentiles. */
static inline void score_duration(struct score *score, int metric, double duration_ms, double count)
{
    score_add(score, metric, duration_ms * count, count);
    if (score->tallies && score->weight > 0)
        tally_duration(&score->tallies[metric], duration_ms, score->weight * count);
}

/* `metric` is the model's unavailability. See requests_per_s in sampler.h for the unit. */
static inline void score_requests(struct score *score, int metric, double bad, double all)
{
    score_add(score, metric, bad, all);
}

/* An outage has ended. `metric` is the model's outages_per_year, whose years it adds itself. */
static inline void score_outage(struct score *score, int metric, G_GNUC_UNUSED int64_t length_ns)
{
    score_add(score, metric, 1, 0);
}

static inline void score_add_all(struct score *into, const struct score *from, double factor)
{
    for (int metric = 0; metric < SCORE_METRICS; metric++) {
        into->x[metric] += factor * from->x[metric];
        into->y[metric] += factor * from->y[metric];
    }
}
