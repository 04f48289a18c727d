#include <math.h>

#include <glib.h>
#include <gsl/gsl_sort_double.h>
#include <gsl/gsl_statistics_double.h>
#include <string.h>

#include "sim/measured/tail.h"
#include "tests/support/check.h"

enum { MOST_SAMPLES = 5000 };

static const struct distribution pareto = {DISTRIBUTION_PARETO, .scale_ns = 1e8, .shape = 2};

/* Valid until the next call. */
static struct distribution measure(const struct distribution *truth, size_t count, uint64_t seed)
{
    static double samples_ns[MOST_SAMPLES];
    struct random random = random_stream(seed, 0, 0);
    for (size_t i = 0; i < count; i++)
        samples_ns[i] = (double)distribution_draw_ns(truth, &random);
    gsl_sort(samples_ns, 1, count);
    return (struct distribution){DISTRIBUTION_SAMPLES, .samples_ns = samples_ns,
                                 .sample_count = count};
}

static void predicts_past_the_longest_sample(G_GNUC_UNUSED void **state)
{
    const struct distribution truths[] = {
        pareto,
        {DISTRIBUTION_EXPONENTIAL, .scale_ns = 1e8},
        {DISTRIBUTION_LOGNORMAL, .scale_ns = 3e8, .shape = 1.1},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(truths); i++) {
        double ratios[61], means_ns[61];
        for (size_t seed = 0; seed < G_N_ELEMENTS(ratios); seed++) {
            struct distribution samples = measure(&truths[i], MOST_SAMPLES, seed);
            assert_true(tail_fit(&samples));
            means_ns[seed] = distribution_mean_ns(&samples);
            ratios[seed] = distribution_quantile_ns(&samples, 1 - 2e-5) /
                           distribution_quantile_ns(&truths[i], 1 - 2e-5);
        }
        assert_near(gsl_stats_median(means_ns, 1, G_N_ELEMENTS(means_ns)),
                    distribution_mean_ns(&truths[i]), 0.02);
        /* A lognormal keeps thinning where the fit does not, so it errs on the long side. */
        assert_between(gsl_stats_median(ratios, 1, G_N_ELEMENTS(ratios)), 0.8,
                       truths[i].kind == DISTRIBUTION_LOGNORMAL ? 1.6 : 1.25);
    }
}

static void keeps_the_samples_below_the_tail(G_GNUC_UNUSED void **state)
{
    struct distribution samples = measure(&pareto, 100, 1);
    assert_true(tail_fit(&samples));
    assert_int_equal(samples.tail_count, 20);
    assert_true(distribution_quantile_ns(&samples, 0.505) == samples.samples_ns[50]);
    assert_near(distribution_quantile_ns(&samples, 0.8 + 1e-9), samples.samples_ns[79], 1e-6);
}

static void everyday_delays_do_not_hide_the_stalls(G_GNUC_UNUSED void **state)
{
    struct distribution samples = measure(&pareto, MOST_SAMPLES, 1);
    double *samples_ns = (double *)samples.samples_ns;
    struct distribution stalls = {DISTRIBUTION_EXPONENTIAL, .scale_ns = 1e9};
    for (size_t i = 0; i < MOST_SAMPLES; i++) {
        double rank = (double)i - (MOST_SAMPLES - 40);
        samples_ns[i] = rank < 0 ? (1 + floor((double)i / 2000)) * 1e6
                                 : distribution_quantile_ns(&stalls, (rank + 0.5) / 40);
    }
    assert_true(tail_fit(&samples));
    assert_near(distribution_quantile_ns(&samples, 1 - 0.01 * 40 / MOST_SAMPLES), 4.6e9, 0.15);
    for (size_t i = MOST_SAMPLES - 40; i < MOST_SAMPLES - 3; i++)
        samples_ns[i] = 3e6;
    assert_false(tail_fit(&samples));
}

static void a_heavy_tail_ends_at_an_hour(G_GNUC_UNUSED void **state)
{
    enum { STEPS = 200000 };
    struct distribution samples =
        measure(&(struct distribution){DISTRIBUTION_PARETO, .scale_ns = 1e8, .shape = 0.6}, 900, 1);
    assert_true(tail_fit(&samples) && samples.shape > 1);
    assert_near(distribution_quantile_ns(&samples, 1 - 1e-9), 3600e9, 0);
    double sum_ns = 0;
    for (int step = 0; step < STEPS; step++)
        sum_ns += distribution_quantile_ns(&samples, (step + 0.5) / STEPS);
    assert_near(distribution_mean_ns(&samples), sum_ns / STEPS, 0.001);
}

static void declines_few_or_equal_samples(G_GNUC_UNUSED void **state)
{
    struct distribution samples = measure(&pareto, TAIL_FEWEST_SAMPLES - 1, 1);
    assert_false(tail_fit(&samples));
    samples = measure(&(struct distribution){DISTRIBUTION_CONSTANT, .scale_ns = 5}, 100, 1);
    assert_false(tail_fit(&samples));
}

static void assert_verdict(const struct distribution *samples, double length_ns, const char *words)
{
    g_autofree char *verdict = tail_judge(samples, length_ns);
    if (!strstr(verdict, words))
        fail_msg("%s", verdict);
}

static void says_what_rests_on_extrapolation(G_GNUC_UNUSED void **state)
{
    assert_null(tail_judge(&pareto, 1e9));
    struct distribution samples = measure(&pareto, 7, 1);
    assert_verdict(&samples, 15e9, "too little data");
    samples = measure(&pareto, 200, 1);
    assert_verdict(&samples, 15e9, "add 'tail: fitted'");
    assert_true(tail_fit(&samples));
    assert_verdict(&samples, 15e9, "100% of it rests on extrapolation");
    assert_verdict(&samples, samples.samples_ns[99], "100 of the 200");
    assert_verdict(&samples, samples.samples_ns[99], "not extrapolated");
}

static double refitted_chance(struct distribution samples, double length_ns,
                              enum tail_fit_side side)
{
    double factor = tail_refit(&samples, length_ns, side);
    return factor * distribution_share_above(&samples, length_ns);
}

/* Ten times as long as most logs' longest. A log too short for a tail is bounded all the same. */
static void the_plausible_fits_hold_the_truth(G_GNUC_UNUSED void **state)
{
    enum { LOGS = 60 };
    const size_t sizes[] = {12, 54, 500};
    const double length_ns = 10e9, truth = distribution_share_above(&pareto, length_ns);
    for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++) {
        int held = 0;
        for (uint64_t seed = 0; seed < LOGS; seed++) {
            struct distribution samples = measure(&pareto, sizes[i], seed);
            tail_fit(&samples);
            held += refitted_chance(samples, length_ns, FIT_LIGHTEST) <= truth &&
                    truth <= refitted_chance(samples, length_ns, FIT_HEAVIEST);
        }
        assert_between(held, 0.88 * LOGS, LOGS);
    }
}

static void a_measured_rate_has_the_doubt_of_its_count(G_GNUC_UNUSED void **state)
{
    struct distribution samples = measure(&pareto, 200, 1);
    assert_near(tail_refit(&samples, samples.samples_ns[99], FIT_HEAVIEST), exp(0.196), 1e-3);
    assert_near(tail_growth_needed(&samples, samples.samples_ns[99], exp(0.09)), 4, 0);
    assert_true(isinf(tail_growth_needed(&samples, samples.samples_ns[99], 2)));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(predicts_past_the_longest_sample),
        cmocka_unit_test(keeps_the_samples_below_the_tail),
        cmocka_unit_test(everyday_delays_do_not_hide_the_stalls),
        cmocka_unit_test(a_heavy_tail_ends_at_an_hour),
        cmocka_unit_test(declines_few_or_equal_samples),
        cmocka_unit_test(the_plausible_fits_hold_the_truth),
        cmocka_unit_test(a_measured_rate_has_the_doubt_of_its_count),
        cmocka_unit_test(says_what_rests_on_extrapolation),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
