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
    {"mild", mild, METRIC_MEAN, 1, 0.07, 0.05},
    {"skewed", skewed, METRIC_MEAN, 1, 0.07, 0.1},
    {"rare", rare, METRIC_COUNT, 1, 0.07, 0.05},
    {"spiky", spiky, METRIC_DURATION, 32, 0.1, 0.05},
};

static struct tally run(const struct source *source, const struct goal *goal, uint64_t seed)
{
    struct random random = random_stream(seed, 0, 0);
    struct tally tally = {0};
    for (struct plan plan = plan_first(goal);; plan = plan_revise(goal, plan, &tally)) {
        while (tally.episodes < plan.batches * (uint64_t)source->episodes_per_batch)
            tally_episode(&tally, source->draw(&random), 1);
        if (plan.final)
            return tally;
    }
}

static void covers_the_truth_at_the_asked_precision(void **state)
{
    const struct source *source = *state;
    struct run_settings settings = {.precision = 0.05,
                                    .duration_ns = source->episodes_per_batch > 1};
    const struct metric metrics[] = {{.name = source->name, .kind = source->kind}, {0}};
    struct goal goal = {&settings, metrics, 1, source->episodes_per_batch};
    double misses = 0, imprecise = 0, episodes = 0;
    for (uint64_t seed = 0; seed < RUNS; seed++) {
        struct tally tally = run(source, &goal, seed);
        struct estimate estimate = tally_estimate(&tally, source->kind);
        misses += estimate.ci_low > 1 || estimate.ci_high < 1;
        imprecise += plan_imprecise(&goal, &tally) != 0;
        episodes += (double)tally.episodes;
    }
    print_message("of %d runs of %.0f episodes, %.0f miss and %.0f end too wide\n", RUNS,
                  episodes / RUNS, misses, imprecise);
    assert_between(misses / RUNS, 0.02, source->most_misses);
    assert_between(imprecise / RUNS, 0, source->most_imprecise);
}

int main(void)
{
    struct CMUnitTest tests[G_N_ELEMENTS(sources)];
    for (size_t i = 0; i < G_N_ELEMENTS(sources); i++)
        tests[i] = (struct CMUnitTest){sources[i].name, covers_the_truth_at_the_asked_precision,
                                       .initial_state = (void *)&sources[i]};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
