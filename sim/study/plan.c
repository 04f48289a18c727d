#include "sim/study/plan.h"

#include <math.h>

#include "sim/stats/miss_share.h"
#include "sim/study/outcome.h"

enum {
    FIRST_FORECAST_BATCHES = 3,
    /* Hours of work. A point that needs more gets this much and is reported as imprecise. */
    MOST_BATCHES = 1000000,
};
/* Margins are shares of the work that seems to be needed. */
#define LEAST_MARGIN 0.05
#define MARGIN_PER_DOUBT 2.5
#define LARGEST_MARGIN 0.2

static uint64_t batches_for(const struct goal *goal, int64_t replications)
{
    return (uint64_t)((replications - 1) / goal->replications_per_batch + 1);
}

/* The relative standard error of the first stage's variance, from how its batches' parts of that
 * differ. A heavy tail makes it large, and so does an allowance for events that are yet to be seen.
 * `column` is the metric's place among those chosen. */
static double variance_doubt(const struct plan *plan, size_t metric, size_t column)
{
    const struct tally *all = &plan->sums[metric];
    double count = (double)plan->added_batches;
    double sum = all->allowance * all->allowance, squares = sum * sum;
    for (size_t i = column; i < plan->first_stage->len;
         i += plan->first_stage->len / plan->added_batches) {
        double part = tally_squares_about(&g_array_index(plan->first_stage, struct tally, i),
                                          all->x / all->y);
        sum += part;
        squares += part * part;
    }
    return squares > 0 ? sqrt(fmax(0, squares * count / (sum * sum) - 1) / (count - 1)) : INFINITY;
}

/* What a first stage says of the whole work, as multiples of its own. */
struct need {
    double growth;      /* At best guess; 1 if the goal is met. */
    double safe_growth; /* With a margin for the doubt in that; infinite if it cannot be told. */
};

static struct need first_stage_need(const struct plan *plan)
{
    const struct goal *goal = &plan->goal;
    g_autofree struct tally *sums =
        g_memdup2(plan->sums, metrics_count(goal->metrics) * sizeof *sums);
    if (plan->windows)
        sums[slo_metric(goal->metrics, SLO_MISS_SHARE)] = miss_share_tally(plan->windows, NULL);
    double to_decide = goal_expectations_growth(goal, sums, plan->added_batches);
    struct need need = {to_decide, to_decide > 1 ? INFINITY : 1};
    for (size_t metric = 0, column = 0; goal->metrics[metric].name; metric++) {
        if (!(goal->chosen >> metric & 1))
            continue;
        double growth = goal_metric_growth(goal, sums, plan->added_batches, metric);
        double margin = LEAST_MARGIN + MARGIN_PER_DOUBT * variance_doubt(plan, metric, column++);
        need.growth = fmax(need.growth, growth);
        need.safe_growth = fmax(need.safe_growth, growth > 1 ? growth * (1 + margin) : 1);
    }
    return need;
}

static uint64_t capped(const struct plan *plan, double batches)
{
    int64_t most = plan->goal.run->max_batches;
    return (uint64_t)fmin(ceil(batches), most ? (double)most : MOST_BATCHES);
}

static void set_batches(struct plan *plan, double batches, bool final)
{
    plan->batches = capped(plan, batches);
    plan->final = final || plan->batches == capped(plan, INFINITY);
    plan->forecast = plan->final ? plan->batches : MAX(plan->forecast, plan->batches);
    if (plan->final)
        plan_clear(plan);
}

struct plan plan_new(struct goal goal)
{
    if (goal.run->replications) {
        uint64_t batches = batches_for(&goal, goal.run->replications);
        return (struct plan){goal, batches, .final = true, .forecast = batches};
    }
    struct plan plan = {goal, .first_stage = g_array_new(false, false, sizeof(struct tally)),
                        .sums = g_new0(struct tally, metrics_count(goal.metrics))};
    set_batches(&plan, LEAST_BATCHES, false);
    return plan;
}

void plan_clear(struct plan *plan)
{
    g_clear_pointer(&plan->first_stage, g_array_unref);
    g_clear_pointer(&plan->sums, g_free);
    g_clear_pointer(&plan->windows, batch_groups_free);
}

static double first_stage_episodes(const struct plan *plan)
{
    uint64_t episodes = 0;
    for (size_t metric = 0; plan->goal.metrics[metric].name; metric++)
        episodes = MAX(episodes, plan->sums[metric].episodes);
    return (double)MAX(episodes, plan->added_batches);
}

/* Shards cannot divide a first stage, so it ends as soon as a small margin makes the rest safe.
 * Until then it goes about half of the way that seems to be left, since the guess may be too high.
 */
static void revise(struct plan *plan, struct need need)
{
    double batches = (double)plan->batches;
    if (first_stage_episodes(plan) < LEAST_EPISODES)
        set_batches(plan, batches * LEAST_EPISODES / first_stage_episodes(plan), false);
    else if (need.growth == 1 ||
             (need.growth >= 2 && need.safe_growth / need.growth <= 1 + LARGEST_MARGIN))
        set_batches(plan, batches * need.safe_growth, true);
    else
        set_batches(plan, batches * fmin(2, sqrt(need.growth) * (1 + LEAST_MARGIN)), false);
}

void plan_add(struct plan *plan, const struct tally *tallies, double work_s)
{
    for (size_t metric = 0; plan->goal.metrics[metric].name; metric++) {
        struct tally sums = tally_scaled(&tallies[metric], 1);
        tally_merge(&plan->sums[metric], &sums);
        if (plan->goal.chosen >> metric & 1)
            g_array_append_val(plan->first_stage, sums);
    }
    int miss_share = slo_metric(plan->goal.metrics, SLO_MISS_SHARE);
    if (miss_share >= 0 && tallies[miss_share].y > 0)
        batch_groups_grow(&plan->windows, &tallies[miss_share]);
    uint64_t done = ++plan->added_batches;
    plan->added_work_s += work_s;
    if (plan->added_work_s > 0)
        plan->goal.batch_cost = plan->added_work_s / (double)done / ORDINARY_BATCH_S;
    if (done < plan->batches && done != FIRST_FORECAST_BATCHES)
        return;
    struct need need = first_stage_need(plan);
    plan->forecast = MAX(plan->batches, capped(plan, (double)done * need.growth));
    if (done == plan->batches)
        revise(plan, need);
}
