/* Whole runs, pilot and all, on made-up episodes whose true mean is 1. */
#include <math.h>

#include "sim/kernel/random.h"
#include "sim/study/plan.h"
#include "tests/support/check.h"

enum { RUNS = 1000 };

struct source {
    const char *name;
    double (*draw)(struct random *random);
    enum metric_kind kind;
    int64_t episodes_per_batch;
    double precision, variance;
    double most_misses, most_imprecise; /* Shares of the runs. */
};

static double mild(struct random *random)
{
    return 1 + 0.2 * random_normal(random);
}

static double skewed(struct random *random)
{
    return exp(random_normal(random) - 0.5);
}

static double rare(struct random *random)
{
    return random_chance(random, 0.1) ? 10 : 0;
}

/* Like a failover, which now and then waits for a second election. */
static double spiky(struct random *random)
{
    return 0.94 + 0.1 * random_normal(random) + (random_chance(random, 0.02) ? 3 : 0);
}

static const struct source sources[] = {
    {"mild", mild, METRIC_MEAN, 1, 0.05, 0.04, 0.07, 0.05},
    {"mild, finely", mild, METRIC_MEAN, 1, 0.01, 0.04, 0.07, 0.05},
    {"skewed", skewed, METRIC_MEAN, 1, 0.05, M_E - 1, 0.07, 0.03},
    {"skewed, roughly", skewed, METRIC_MEAN, 1, 0.2, M_E - 1, 0.09, 0.02},
    {"rare", rare, METRIC_COUNT, 1, 0.05, 9, 0.07, 0.05},
    {"rare, roughly", rare, METRIC_COUNT, 1, 0.2, 9, 0.07, 0.05},
    {"spiky", spiky, METRIC_DURATION, 32, 0.05, 0.1864, 0.1, 0.05},
    {"spiky, finely", spiky, METRIC_DURATION, 32, 0.01, 0.1864, 0.1, 0.05},
};

static struct tally run(const struct source *source, const struct goal *goal, uint64_t seed)
{
    struct random random = random_stream(seed, 0, 0);
    struct tally tally = {0};
    struct plan plan = plan_new(*goal);
    for (uint64_t done = 0; done < plan.batches; done++) {
        struct tally batch = {0};
        for (int64_t i = 0; i < source->episodes_per_batch; i++)
            tally_episode(&batch, source->draw(&random), 1);
        tally_merge(&tally, &batch);
        if (!plan.final)
            plan_add(&plan, &batch);
    }
    return tally;
}

static void covers_the_truth_at_the_asked_precision(void **state)
{
    const struct source *source = *state;
    struct run_settings settings = {.precision = source->precision,
                                    .duration_ns = source->episodes_per_batch > 1};
    const struct metric metrics[] = {{.name = source->name, .kind = source->kind}, {0}};
    struct goal goal = {&settings, metrics, 1, source->episodes_per_batch, 1};
    double misses = 0, imprecise = 0, episodes = 0;
    for (uint64_t seed = 0; seed < RUNS; seed++) {
        struct tally tally = run(source, &goal, seed);
        struct estimate estimate = tally_estimate(&tally, source->kind);
        misses += estimate.ci_low > 1 || estimate.ci_high < 1;
        imprecise += plan_imprecise(&goal, &tally) != 0;
        episodes += (double)tally.episodes;
    }
    double cost = episodes / RUNS / (source->variance * pow(1.96 / source->precision, 2));
    print_message("of %d runs, %.0f miss and %.0f end too wide, at %.2f times the least cost\n",
                  RUNS, misses, imprecise, cost);
    assert_between(cost, 0.8, 1.25);
    assert_between(misses / RUNS, 0.02, source->most_misses);
    assert_between(imprecise / RUNS, 0, source->most_imprecise);
}

/* The batches that a plan makes when the first `events` have one each, and then one in `every`. */
static uint64_t batches_planned(uint64_t events, uint64_t every, double batch_cost)
{
    struct run_settings settings = {.precision = 0.05};
    const struct metric metrics[] = {{.name = "events", .kind = METRIC_COUNT}, {0}};
    struct plan plan = plan_new((struct goal){&settings, metrics, 1, 1, batch_cost});
    for (uint64_t index = 0; !plan.final; index++) {
        struct tally batch = {0};
        tally_episode(&batch, index < events || index % every == every - 1, 1);
        plan_add(&plan, &batch);
    }
    return plan.batches;
}

static void pursues_only_an_event_that_it_can_size(void **state)
{
    (void)state;
    assert_in_range(batches_planned(0, UINT64_MAX, 1), 512, 512);
    assert_in_range(batches_planned(1, UINT64_MAX, 1), 512, 512);
    assert_in_range(batches_planned(0, UINT64_MAX, 8), 64, 64);
    /* 1,540 events give 5%. */
    assert_in_range(batches_planned(0, 50, 1), 1540 * 50, 1540 * 50 * 1.25);
}

/* Events of tiny weight are soon measured well, but whole ones take far longer to rule out. */
static void does_not_pursue_the_allowance_for_unseen_events(void **state)
{
    (void)state;
    struct run_settings settings = {.precision = 0.05};
    const struct metric metrics[] = {{.name = "events", .kind = METRIC_COUNT}, {0}};
    struct plan plan = plan_new((struct goal){&settings, metrics, 1, 1, 1});
    for (uint64_t index = 0; !plan.final; index++) {
        struct tally batch = {0};
        tally_episode(&batch, index % 2 ? 0.01 : 0.011, 1);
        plan_add(&plan, &batch);
    }
    assert_in_range(plan.batches, 512, 600);
}

int main(void)
{
    struct CMUnitTest tests[2 + G_N_ELEMENTS(sources)] = {
        cmocka_unit_test(pursues_only_an_event_that_it_can_size),
        cmocka_unit_test(does_not_pursue_the_allowance_for_unseen_events)};
    for (size_t i = 0; i < G_N_ELEMENTS(sources); i++)
        tests[2 + i] = (struct CMUnitTest){sources[i].name, covers_the_truth_at_the_asked_precision,
                                           .initial_state = (void *)&sources[i]};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
