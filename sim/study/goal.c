#include "sim/study/goal.h"

#include <math.h>

#include "sim/scenario/slo.h"

/* Limits on work, in batches of ordinary cost. See point_description.batch_cost. */
enum {
    CHEAP_BATCHES = 32,    /* Under a second: for what is negligible. */
    GIVE_UP_BATCHES = 512, /* Some seconds: for what is hardly seen. */
    SIDE_METRIC_BATCHES = 1024,
    UNSEEN_SIDE_METRIC_BATCHES = 128,
    EXPECTATION_BATCHES = 4096, /* A minute or two: for an undecided expectation. */
};
/* Under this many events tell neither the size of a metric nor the work that it needs. */
#define FEW_EVENTS 6
/* A verdict is looked for again and again, which gives chance many tries at a wrong one. So it
 * must be so clear that this share of the work would have given it. */
#define VERDICT_WORK_SHARE 0.5
#define LARGEST_GROWTH 1e9

/* What an interval is asked to do. Any one of these suffices. */
struct target {
    double precision, negligible;
    const struct expectation *expectation;
};

enum verdict verdict_on(const struct estimate *estimate, double min, double max)
{
    /* An end that is NAN passes no comparison. */
    if ((isinf(min) || estimate->ci_low >= min) && (isinf(max) || estimate->ci_high <= max))
        return VERDICT_HOLDS;
    return estimate->ci_high < min || estimate->ci_low > max ? VERDICT_FAILS : VERDICT_UNDECIDED;
}

static bool meets(const struct tally *tally, enum metric_kind kind, struct target target,
                  double growth)
{
    struct tally grown = tally_scaled(tally, growth);
    bool by_share = kind == METRIC_COMPLEMENT && !target.expectation;
    struct estimate estimate = tally_estimate(&grown, by_share ? METRIC_SHARE : kind);
    if (target.expectation)
        return verdict_on(&estimate, target.expectation->min, target.expectation->max) !=
               VERDICT_UNDECIDED;
    return estimate.ci_high - estimate.ci_low <= 2 * target.precision * estimate.value ||
           estimate.ci_high < target.negligible;
}

/* By bisection, since the interval of few episodes or events narrows faster than a square root.
 * Infinite if no amount of such work would do. */
static double growth_to(const struct tally *tally, enum metric_kind kind, struct target target)
{
    if (meets(tally, kind, target, 1))
        return 1;
    if (!meets(tally, kind, target, LARGEST_GROWTH))
        return INFINITY;
    double low = 1, high = LARGEST_GROWTH;
    while (high > 1.01 * low) {
        double middle = sqrt(low * high);
        *(meets(tally, kind, target, middle) ? &high : &low) = middle;
    }
    return high;
}

static double growth_allowed(const struct goal *goal, double limit, uint64_t batches)
{
    return fmax(1, limit / fmax(goal->batch_cost, 1) / (double)batches);
}

/* Whether it is a mean or a share of events that were hardly seen, or that hardly ever happen. The
 * metrics that count those events decide how long to look for them. */
static bool is_of_rare_events(const struct goal *goal, const struct tally *tallies, size_t index)
{
    const struct metric *metric = &goal->metrics[index];
    for (size_t i = 0; metric->event_rate && goal->metrics[i].name; i++)
        if (g_str_equal(goal->metrics[i].name, metric->event_rate) &&
            tallies[i].x < goal->metrics[i].negligible * tallies[i].y)
            return true;
    return tally_effective_episodes(&tallies[index]) <
           fmin(FEW_EVENTS, (double)tallies[index].episodes / 2);
}

static struct target target_of(const struct goal *goal, size_t metric)
{
    return (struct target){goal->run->precision, .negligible = goal->metrics[metric].negligible};
}

struct give_up_limit goal_give_up_limit(const struct goal *goal, size_t metric, bool is_hardly_seen)
{
    bool is_side_metric =
        goal->run->is_first_look && (int)metric != slo_leading_metric(goal->metrics, goal->chosen);
    double batches = is_side_metric
                         ? (is_hardly_seen ? UNSEEN_SIDE_METRIC_BATCHES : SIDE_METRIC_BATCHES)
                     : is_hardly_seen ? GIVE_UP_BATCHES
                                      : INFINITY;
    return (struct give_up_limit){batches * ORDINARY_BATCH_S, is_side_metric};
}

double goal_metric_growth(const struct goal *goal, const struct tally *tallies, uint64_t batches,
                          size_t metric)
{
    struct tally sampled = tally_scaled(&tallies[metric], 1), *tally = &sampled;
    sampled.neglected = 0; /* No work would narrow that part of the interval. */
    enum metric_kind kind = goal->metrics[metric].kind;
    /* What the user has asked for by name is worth more work. */
    bool named = goal->run->metrics;
    bool of_rare_events = is_of_rare_events(goal, tallies, metric);
    if (of_rare_events && !named)
        return 1;
    double to_precise = growth_to(tally, kind, (struct target){.precision = goal->run->precision});
    if (to_precise <= growth_allowed(goal, named ? GIVE_UP_BATCHES : CHEAP_BATCHES, batches))
        return to_precise;
    double to_answered = growth_to(tally, kind, target_of(goal, metric));
    /* Fewer than FEW_EVENTS give an interval wider than this. */
    bool hardly_seen = of_rare_events || !meets(tally, kind, (struct target){.precision = 0.95}, 1);
    struct give_up_limit give_up = goal_give_up_limit(goal, metric, hardly_seen);
    double limit = give_up.work_s / ORDINARY_BATCH_S;
    if (give_up.is_side_metric && to_answered > growth_allowed(goal, limit, batches))
        limit = CHEAP_BATCHES;
    return fmin(to_answered, growth_allowed(goal, limit, batches));
}

double verdict_growth(const struct tally *tally, enum metric_kind kind, double min, double max)
{
    return growth_to(tally, kind,
                     (struct target){.expectation = &(struct expectation){0, min, max}});
}

double goal_expectations_growth(const struct goal *goal, const struct tally *tallies,
                                uint64_t batches)
{
    double growth = 1;
    for (size_t i = 0; i < goal->expectation_count; i++) {
        const struct expectation *limits = &goal->expectations[i];
        const struct tally *tally = &tallies[limits->metric];
        struct tally lesser = tally_scaled(tally, tally->x > 0 ? VERDICT_WORK_SHARE : 1);
        double needed =
            verdict_growth(&lesser, goal->metrics[limits->metric].kind, limits->min, limits->max);
        /* Where no more of the same would do, as for a limit of 0, only a new event can decide. */
        double limit = isfinite(needed) ? EXPECTATION_BATCHES : GIVE_UP_BATCHES;
        double allowed = goal->run->max_batches ? (double)goal->run->max_batches / (double)batches
                                                : growth_allowed(goal, limit, batches);
        growth = fmax(growth, fmin(needed, allowed));
    }
    return growth;
}

uint64_t goal_imprecise(const struct goal *goal, const struct tally *tallies)
{
    uint64_t imprecise = 0;
    for (size_t metric = 0; goal->run->precision > 0 && goal->metrics[metric].name; metric++) {
        struct tally tally = tally_scaled(&tallies[metric], 1);
        if (tally.neglected < goal->metrics[metric].negligible * tally.y)
            tally.neglected = 0;
        if (goal->chosen >> metric & 1 && !is_of_rare_events(goal, tallies, metric) &&
            !meets(&tally, goal->metrics[metric].kind, target_of(goal, metric), 1))
            imprecise |= UINT64_C(1) << metric;
    }
    return imprecise;
}
