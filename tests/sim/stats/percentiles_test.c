/* Made-up batches whose durations are lognormal with a median of 1 ms and a sigma of 1. */
#include <gsl/gsl_cdf.h>
#include <math.h>

#include "sim/kernel/random.h"
#include "sim/stats/percentiles.h"
#include "tests/support/check.h"

enum { RUNS = 300 };

struct design {
    const char *name;
    int batches, episodes, samples; /* Each within the one before. */
    double correlation;             /* Between the logarithms of one episode's samples. */
    double shift;                   /* Samples are drawn this much longer, and weighted back. */
    double least_misses;            /* So that the intervals are not needlessly wide. */
};

static const struct design designs[] = {
    {"independent, in one batch", 1, 1000, 1, 0, 0, 0.02},
    {"independent, in many", 100, 10, 1, 0, 0, 0.02},
    {"correlated, in few batches", 8, 20, 20, 0.5, 0, 0.01},
    {"correlated, in many", 200, 1, 20, 0.5, 0, 0.01},
    {"correlated, in one batch", 1, 200, 10, 0.5, 0, 0},
    {"importance sampled", 16, 100, 1, 0, 1, 0.01},
};

static void add_episode(struct tally *batch, const struct design *design, struct random *random)
{
    double shared = sqrt(design->correlation) * random_normal(random), x = 0, y = 0;
    for (int i = 0; i < design->samples; i++) {
        double normal = shared + sqrt(1 - design->correlation) * random_normal(random);
        double weight = exp(-design->shift * (normal + design->shift / 2));
        double duration_ms = exp(normal + design->shift);
        tally_duration(batch, duration_ms, weight);
        x += weight * duration_ms;
        y += weight;
    }
    tally_episode(batch, x, y);
}

static struct estimate estimate_of(const struct design *design, uint64_t seed)
{
    struct random random = random_stream(seed, 0, 0);
    struct batch_groups groups = {0};
    struct tally all = {0};
    for (int i = 0; i < design->batches; i++) {
        struct tally batch = {0};
        for (int j = 0; j < design->episodes; j++)
            add_episode(&batch, design, &random);
        batch_groups_add(&groups, &batch);
        tally_merge(&all, &batch);
        tally_clear(&batch);
    }
    struct estimate estimate = tally_estimate(&all, METRIC_DURATION);
    percentiles_bound(&groups, &estimate);
    batch_groups_clear(&groups);
    tally_clear(&all);
    return estimate;
}

static void covers_the_truth(void **state)
{
    const struct design *design = *state;
    double misses[PERCENTILE_COUNT] = {0}, all_misses = 0;
    for (uint64_t seed = 0; seed < RUNS; seed++) {
        struct estimate estimate = estimate_of(design, seed);
        for (int i = 0; i < PERCENTILE_COUNT; i++) {
            double truth = exp(gsl_cdf_ugaussian_Pinv(percentile_kinds[i].share));
            misses[i] +=
                estimate.percentiles[i].ci_low > truth || estimate.percentiles[i].ci_high < truth;
        }
    }
    for (int i = 0; i < PERCENTILE_COUNT; i++) {
        print_message("%s misses %.1f%%; ", percentile_kinds[i].name, 100 * misses[i] / RUNS);
        assert_between(misses[i] / RUNS, 0, 0.09);
        all_misses += misses[i];
    }
    assert_between(all_misses / RUNS / PERCENTILE_COUNT, design->least_misses, 0.065);
}

/* The largest of n samples is below the 99th percentile with chance 0.99^n. */
static void a_tail_that_was_not_reached_has_no_upper_end(G_GNUC_UNUSED void **state)
{
    struct design design = {.batches = 1, .episodes = 360, .samples = 1};
    struct percentile tail = estimate_of(&design, 1).percentiles[P99];
    assert_true(isnan(tail.ci_high));
    assert_between(tail.ci_low, 4, tail.value);
    design.episodes = 400;
    tail = estimate_of(&design, 1).percentiles[P99];
    assert_between(tail.ci_high, tail.value, 100);
}

static void a_constant_has_the_width_of_its_bucket(G_GNUC_UNUSED void **state)
{
    struct tally batch = {0};
    tally_duration(&batch, 3, 1000);
    tally_episode(&batch, 3000, 1000);
    struct batch_groups groups = {0};
    for (int i = 0; i < 8; i++)
        batch_groups_add(&groups, &batch);
    struct estimate estimate = tally_estimate(&batch, METRIC_DURATION);
    percentiles_bound(&groups, &estimate);
    assert_near(estimate.percentiles[P99].ci_low, 3, 0);
    assert_near(estimate.percentiles[P99].ci_high, 3 + 1.0 / 256, 0);
    batch_groups_clear(&groups);
    tally_clear(&batch);
}

int main(void)
{
    struct CMUnitTest tests[2 + G_N_ELEMENTS(designs)] = {
        cmocka_unit_test(a_tail_that_was_not_reached_has_no_upper_end),
        cmocka_unit_test(a_constant_has_the_width_of_its_bucket)};
    for (size_t i = 0; i < G_N_ELEMENTS(designs); i++)
        tests[2 + i] = (struct CMUnitTest){designs[i].name, covers_the_truth,
                                           .initial_state = (void *)&designs[i]};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
