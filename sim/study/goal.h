/* goal.h: when a point's metrics count as answered, and how much more work would answer them. */
#pragma once
#include "sim/scenario/scenario.h"

/* With less than these, an interval that looks narrow may only have missed the tail. */
enum { LEAST_BATCHES = 8, LEAST_EPISODES = 16 };

struct goal {
    const struct run_settings *run;
    const struct metric *metrics;
    uint64_t chosen; /* Bit i: metrics[i] is held to the precision. */
    int64_t replications_per_batch;
    double batch_cost; /* As in the description, until batches have told their work. */
    const struct expectation *expectations;
    size_t expectation_count;
};

/* The most work that a metric's precision is worth. A *side metric* is one that nobody asked for,
 * and it is not attempted if it would take more. */
struct give_up_limit {
    double work_s;
    bool is_side_metric;
};

struct give_up_limit goal_give_up_limit(const struct goal *goal, size_t metric,
                                        bool is_hardly_seen);

/* A *growth* is a multiple of the work so far, supposing that further episodes are like those seen.
 * It is 1 where no more work is called for. `tallies` has the sums of `batches` for each metric. */
double goal_metric_growth(const struct goal *goal, const struct tally *tallies, uint64_t batches,
                          size_t metric);
/* The growth that would decide every expectation, as far as the limit on that work allows. */
double goal_expectations_growth(const struct goal *goal, const struct tally *tallies,
                                uint64_t batches);
/* The chosen metrics that are wider than the precision asks, and are not negligible. */
uint64_t goal_imprecise(const struct goal *goal, const struct tally *tallies);

enum verdict { VERDICT_HOLDS, VERDICT_FAILS, VERDICT_UNDECIDED };
/* Whether the interval is wholly within the limits, wholly outside them, or neither. */
enum verdict verdict_on(const struct estimate *estimate, double min, double max);
/* The growth that would decide it; infinite if no number of such episodes would. */
double verdict_growth(const struct tally *tally, enum metric_kind kind, double min, double max);
