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

static void assert_tail(struct distribution distribution, double duration_ns, double share_above)
{
    assert_near(distribution_share_above(&distribution, duration_ns), share_above, 1e-9);
    assert_near(distribution_upper_quantile_ns(&distribution, share_above), duration_ns, 1e-9);
}

static void far_tails_keep_their_digits(void **state G_GNUC_UNUSED)
{
    assert_tail(of_kind(DISTRIBUTION_EXPONENTIAL, 0), 300 * G_LN10 * 1e6, 1e-300);
    assert_tail(of_kind(DISTRIBUTION_LOGNORMAL, 0.5), 1e6 * exp(18.5), erfc(37 / G_SQRT2) / 2);
    assert_tail(of_kind(DISTRIBUTION_PARETO, 3), 1e106, 1e-300);
    assert_tail(of_kind(DISTRIBUTION_UNIFORM, 2e6), 2.8e6, 0.1);

    const double samples_ns[] = {100, 200, 200, 900};
    struct distribution fitted = {.kind = DISTRIBUTION_SAMPLES,
                                  .samples_ns = samples_ns,
                                  .sample_count = 4,
                                  .tail_count = 1,
                                  .tail_scale = 2};
    assert_tail(fitted, 200 + 400 * 600, exp(-600) / 4);
    fitted.shape = 0.5;
    assert_tail(fitted, 200 + 800 * (1e9 - 1), 1e-18 / 4);
    assert_true(distribution_upper_quantile_ns(&fitted, 1e-300) == 3600e9);
    assert_true(distribution_share_above(&fitted, 3600e9) == 0);
    assert_true(distribution_share_above(&fitted, 199) == 0.75);
    assert_true(distribution_share_above(&fitted, 200) == 0.25);
    fitted.tail_count = 0;
    assert_true(distribution_share_up_to(&fitted, 899) == 0.75);
    assert_true(distribution_share_up_to(&fitted, 900) == 1);
    assert_true(distribution_upper_quantile_ns(&fitted, 1e-300) == 900);
    assert_true(distribution_upper_quantile_ns(&fitted, 0.8) == 100);
}

static void shares_are_whole_at_the_ends(void **state G_GNUC_UNUSED)
{
    for (int kind = DISTRIBUTION_ABSENT; kind < DISTRIBUTION_SAMPLES; kind++) {
        struct distribution distribution = of_kind(kind, 2);
        assert_true(distribution_share_above(&distribution, 0) == 1);
        assert_true(distribution_share_above(&distribution, INFINITY) == 0);
    }
    const struct distribution steps[] = {of_kind(DISTRIBUTION_CONSTANT, 0),
                                         of_kind(DISTRIBUTION_LOGNORMAL, 0),
                                         of_kind(DISTRIBUTION_UNIFORM, 0)};
    for (size_t i = 0; i < G_N_ELEMENTS(steps); i++) {
        assert_true(distribution_share_above(&steps[i], 1e6 - 1) == 1);
        assert_true(distribution_share_above(&steps[i], 1e6) == 0);
        assert_true(distribution_upper_quantile_ns(&steps[i], 0) == 1e6);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(draws_quantiles_and_means_agree),
        cmocka_unit_test(samples_are_drawn_as_measured),
        cmocka_unit_test(far_tails_keep_their_digits),
        cmocka_unit_test(shares_are_whole_at_the_ends),
        cmocka_unit_test(endless_durations_stop_at_never),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
