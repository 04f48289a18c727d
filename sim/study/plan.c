#include "sim/study/plan.h"

#include <math.h>

enum {
    FIRST_PILOT_BATCHES = 8,
    FIRST_PILOT_REPLICATIONS = 20,
    FIRST_FORECAST_BATCHES = 3,
    /* Fewer episodes than this tell the variance too roughly to plan by. */
    AMPLE_EPISODES = 64,
    /* Some seconds of work. An event that is barely seen by then is not pursued. */
    PATIENCE_BATCHES = 512,
    LEAST_PATIENCE_BATCHES = 32, /* However costly they are. */
    /* Hours of work. A point that needs more gets this much and is reported as imprecise. */
    MOST_BATCHES = 1000000,
};
/* A pilot rougher than this has too few events, under about 100, to tell the variance. */
#define ROUGHEST_PILOT 0.2
/* Rougher than this, with 5 events or fewer, it cannot even tell the order of the cost. */
#define BARELY_SEEN 0.95
/* Margins are shares of the work that seems to be needed. */
#define LEAST_MARGIN 0.05
#define MARGIN_PER_DOUBT 2.5
#define FAIR_MARGIN 0.2

static uint64_t batches_for(const struct goal *goal, int64_t replications)
{
    return (uint64_t)((replications - 1) / goal->replications_per_batch + 1);
}

/* The interval's half-width over the value, after `growth` times the work with the same spread.
 * Infinite until an event is seen. */
static double roughness(const struct tally *tally, enum metric_kind kind, double growth)
{
    struct tally grown = tally_scaled(tally, growth);
    struct estimate estimate = tally_estimate(&grown, kind);
    double half_width = (estimate.ci_high - estimate.ci_low) / 2;
    if (half_width == 0)
        return 0;
    return estimate.value > 0 && half_width > 0 ? half_width / estimate.value : INFINITY;
}

/* By bisection, since the interval of few episodes or events narrows faster than a square root. */
static double needed_growth(const struct tally *tally, enum metric_kind kind, double precision)
{
    double low = 1, high = MOST_BATCHES;
    while (high > 1.01 * low) {
        double middle = sqrt(low * high);
        *(roughness(tally, kind, middle) > precision ? &low : &high) = middle;
    }
    return high;
}

/* One metric's tallies in the pilot. */
struct column {
    enum metric_kind kind;
    const struct tally *first;
    size_t stride, count;
};

static struct tally column_sum(struct column column)
{
    struct tally sum = {0};
    for (size_t i = 0; i < column.count; i++)
        tally_merge(&sum, &column.first[i * column.stride]);
    return sum;
}

/* The relative standard error of the pilot's variance, from how its batches' parts of that differ.
 * A heavy tail makes it large. */
static double variance_doubt(struct column column, double ratio)
{
    double sum = 0, squares = 0, count = (double)column.count;
    for (size_t i = 0; i < column.count; i++) {
        double part = tally_squares_about(&column.first[i * column.stride], ratio);
        sum += part;
        squares += part * part;
    }
    return sum > 0 ? sqrt(fmax(0, squares * count / (sum * sum) - 1) / (count - 1)) : 0;
}

/* What a pilot says of the whole work. Growths are multiples of its own. */
struct need {
    double growth;      /* At best guess; 1 if the precision is met. */
    double safe_growth; /* With a margin for the doubt in its variance. */
    bool too_rough;     /* To plan by. */
};

static void add_need(struct need *need, struct column column, const struct goal *goal)
{
    double precision = goal->run->precision;
    double patience = fmax(LEAST_PATIENCE_BATCHES, PATIENCE_BATCHES / fmax(1, goal->batch_cost));
    /* The allowance for events that were never seen is not pursued either. */
    bool out_of_patience = (double)column.count >= patience;
    if (out_of_patience && column.kind == METRIC_COUNT)
        column.kind = METRIC_AMOUNT;
    struct tally sum = column_sum(column);
    double rough = roughness(&sum, column.kind, 1);
    double doubt = variance_doubt(column, sum.x / sum.y);
    bool few = tally_effective_episodes(&sum) < AMPLE_EPISODES;
    /* A few episodes that look precise may only have missed the tail. */
    if (few)
        precision /= sqrt(1 + doubt);
    if (rough <= precision || (rough > BARELY_SEEN && out_of_patience))
        return;
    double growth = isfinite(rough) ? needed_growth(&sum, column.kind, precision)
                                    : fmax(2, patience / (double)column.count);
    if (column.kind == METRIC_COUNT)
        growth = fmin(growth, fmax(patience / (double)column.count,
                                   needed_growth(&sum, METRIC_AMOUNT, precision)));
    double margin = LEAST_MARGIN + MARGIN_PER_DOUBT * doubt;
    need->growth = fmax(need->growth, growth);
    need->safe_growth = fmax(need->safe_growth, growth * (1 + margin));
    need->too_rough |= rough > ROUGHEST_PILOT || few;
}

static struct need pilot_need(const struct plan *plan)
{
    struct need need = {1, 1, false};
    struct column column = {.first = (const struct tally *)plan->pilot->data,
                            .stride = plan->pilot->len / plan->pilot_batches,
                            .count = plan->pilot_batches};
    for (size_t metric = 0; plan->goal.metrics[metric].name; metric++) {
        if (!(plan->goal.chosen >> metric & 1))
            continue;
        column.kind = plan->goal.metrics[metric].kind;
        add_need(&need, column, &plan->goal);
        column.first++;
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
    struct plan plan = {goal, .pilot = g_array_new(false, false, sizeof(struct tally))};
    uint64_t batches = goal.run->duration_ns ? batches_for(&goal, FIRST_PILOT_REPLICATIONS) : 0;
    set_batches(&plan, (double)MAX(batches, FIRST_PILOT_BATCHES), false);
    return plan;
}

void plan_clear(struct plan *plan)
{
    g_clear_pointer(&plan->pilot, g_array_unref);
}

/* A longer pilot needs a smaller margin, but shards cannot divide it between them. */
static bool pilot_should_grow(struct need need)
{
    double margin = need.safe_growth - need.growth;
    return need.too_rough || need.growth < 2 || margin > fmax(1, FAIR_MARGIN * need.growth);
}

static void revise(struct plan *plan, struct need need)
{
    double batches = (double)plan->batches;
    if (need.growth > 1 && pilot_should_grow(need))
        set_batches(plan, batches * fmin(2, need.growth * (1 + LEAST_MARGIN)), false);
    else
        set_batches(plan, batches * need.safe_growth, true);
}

void plan_add(struct plan *plan, const struct tally *tallies)
{
    for (size_t metric = 0; plan->goal.metrics[metric].name; metric++) {
        struct tally sums = tally_scaled(&tallies[metric], 1);
        if (plan->goal.chosen >> metric & 1)
            g_array_append_val(plan->pilot, sums);
    }
    uint64_t done = ++plan->pilot_batches;
    if (done < plan->batches && done != FIRST_FORECAST_BATCHES)
        return;
    struct need need = pilot_need(plan);
    plan->forecast = MAX(plan->batches, capped(plan, (double)done * need.growth));
    if (done == plan->batches)
        revise(plan, need);
}

uint64_t plan_imprecise(const struct goal *goal, const struct tally *tallies)
{
    uint64_t imprecise = 0;
    for (size_t metric = 0; goal->run->precision > 0 && goal->metrics[metric].name; metric++)
        if (goal->chosen >> metric & 1 &&
            roughness(&tallies[metric], goal->metrics[metric].kind, 1) > goal->run->precision)
            imprecise |= UINT64_C(1) << metric;
    return imprecise;
}
