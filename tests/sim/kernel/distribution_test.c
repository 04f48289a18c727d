#include "sim/kernel/distribution.h"

#include <glib.h>
#include <math.h>

#include "tests/support/check.h"

enum { DRAWS = 200000 };

static void assert_summary(struct distribution distribution, double mean_ns, double p90_ns)
{
    assert_near(distribution_mean_ns(&distribution), mean_ns, 1e-6);
    assert_near(distribution_quantile_ns(&distribution, 0.9), p90_ns, 1e-6);
    struct random random = random_stream(1, 0, distribution.kind);
    double sum_ns = 0, below = 0, at_or_below = 0;
    for (int i = 0; i < DRAWS; i++) {
        double drawn_ns = (double)distribution_draw_ns(&distribution, &random);
        sum_ns += drawn_ns;
        below += drawn_ns < p90_ns;
        at_or_below += drawn_ns <= p90_ns;
    }
    assert_near(sum_ns / DRAWS, mean_ns, 0.01);
    assert_between(0.9, below / DRAWS - 0.003, at_or_below / DRAWS + 0.003);
}

static struct distribution of_kind(enum distribution_kind kind, double shape)
{
    return (struct distribution){.kind = kind, .scale_ns = 1e6, .shape = shape};
}

static void draws_quantiles_and_means_agree(void **state G_GNUC_UNUSED)
{
    assert_summary(of_kind(DISTRIBUTION_CONSTANT, 0), 1e6, 1e6);
    assert_summary(of_kind(DISTRIBUTION_EXPONENTIAL, 0), 1e6, 2302585);
    assert_summary(of_kind(DISTRIBUTION_LOGNORMAL, 0.5), 1133148, 1897953);
    assert_summary(of_kind(DISTRIBUTION_UNIFORM, 2e6), 2e6, 2.8e6);
    assert_summary(of_kind(DISTRIBUTION_PARETO, 3), 1.5e6, 2154435);
}

static void samples_are_drawn_as_measured(void **state G_GNUC_UNUSED)
{
    const double samples_ns[] = {100, 200, 900};
    struct distribution measured = {
        .kind = DISTRIBUTION_SAMPLES, .samples_ns = samples_ns, .sample_count = 3};
    assert_summary(measured, 400, 900);
    assert_int_equal(distribution_quantile_ns(&measured, 0), 100);
    assert_int_equal(distribution_quantile_ns(&measured, 0.6), 200);
    assert_int_equal(distribution_quantile_ns(&measured, 1), 900);
}

static void endless_durations_stop_at_never(void **state G_GNUC_UNUSED)
{
    struct random random = random_stream(1, 0, 0);
    struct distribution absent = {0}, heavy = of_kind(DISTRIBUTION_PARETO, 1e-9);
    assert_int_equal(distribution_draw_ns(&absent, &random), TIME_NEVER);
    assert_int_equal(distribution_draw_ns(&heavy, &random), TIME_NEVER);
    assert_true(isinf(distribution_mean_ns(&absent)));
    assert_true(isinf(distribution_mean_ns(&heavy)));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(draws_quantiles_and_means_agree),
        cmocka_unit_test(samples_are_drawn_as_measured),
        cmocka_unit_test(endless_durations_stop_at_never),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
