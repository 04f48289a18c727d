#include <math.h>

#include "sim/stats/importance.h"
#include "sim/stats/tally.h"
#include "tests/support/check.h"

static struct estimate estimate_of(int events, int episodes, enum metric_kind kind)
{
    struct tally tally = {0};
    for (int i = 0; i < episodes; i++)
        tally_episode(&tally, i < events, 1);
    return tally_estimate(&tally, kind);
}

static void an_unseen_event_has_an_upper_bound(void **state)
{
    (void)state;
    struct estimate estimate = estimate_of(0, 1000, METRIC_SHARE);
    assert_true(estimate.value == 0 && estimate.ci_low == 0);
    assert_near(estimate.ci_high, 1 - pow(0.025, 1e-3), 0.01);
    assert_near(estimate_of(0, 1000, METRIC_COUNT).ci_high, 3.689e-3, 0.001);
}

static void an_event_seen_every_time_is_not_certain(void **state)
{
    (void)state;
    struct estimate share = estimate_of(1000, 1000, METRIC_SHARE);
    assert_true(share.value == 1 && share.ci_high == 1);
    assert_near(share.ci_low, pow(0.025, 1e-3), 1e-4);
    struct estimate count = estimate_of(1000, 1000, METRIC_COUNT);
    assert_near(count.ci_low, 0.9963, 1e-4);
    assert_near(count.ci_high, 1.0037, 1e-4);
}

static void few_events_get_the_poisson_interval(void **state)
{
    (void)state;
    struct estimate estimate = estimate_of(10, 100000, METRIC_COUNT);
    assert_near(estimate.ci_low, 4.795e-5, 0.01);
    assert_near(estimate.ci_high, 18.39e-5, 0.01);
    assert_between(estimate_of(1, 100000, METRIC_SHARE).ci_low, 0.01e-5, 0.0253e-5);
}

static void weights_too_small_to_square_keep_an_interval(void **state)
{
    (void)state;
    for (int decades = 100; decades <= 300; decades += 5) {
        double weight = pow(10, -decades);
        struct tally share = {0}, mean = {0};
        for (int i = 0; i < 1000; i++) {
            tally_episode(&share, i % 2 * weight, 1);
            tally_episode(&mean, (1 + i % 2) * weight, weight);
        }
        struct estimate estimate = tally_estimate(&share, METRIC_SHARE);
        assert_near(estimate.value / weight, 0.5, 1e-9);
        assert_between(estimate.ci_low / weight, 0, 0.48);
        assert_between(estimate.ci_high / weight, 0.52, 3);
        estimate = tally_estimate(&mean, METRIC_MEAN);
        assert_near(estimate.value, 1.5, 1e-9);
        assert_true(estimate.ci_low < 1.48 && !(estimate.ci_high < 1.52));
    }
}

static void a_mean_gets_students_interval_and_percentiles(void **state)
{
    (void)state;
    struct tally halves[2] = {{0}, {0}};
    for (int ms = 1; ms <= 100; ms++) {
        tally_episode(&halves[ms % 2], ms, 1);
        tally_duration(&halves[ms % 2], ms, 1);
    }
    tally_merge(&halves[0], &halves[1]);
    struct estimate estimate = tally_estimate(&halves[0], METRIC_DURATION);
    assert_near(estimate.value, 50.5, 1e-12);
    assert_near(estimate.ci_high - estimate.ci_low, 2 * 1.9842 * 2.9011, 0.02);
    assert_true(estimate.ci_high - estimate.value > estimate.value - estimate.ci_low);
    assert_near(estimate.percentiles[P10].value, 10, 0.002);
    assert_near(estimate.percentiles[P50].value, 50, 0.002);
    assert_near(estimate.percentiles[P99].value, 99, 0.002);
    tally_clear(&halves[0]);
    tally_clear(&halves[1]);
}

static void too_little_data_gives_no_false_interval(void **state)
{
    (void)state;
    assert_true(isnan(estimate_of(0, 0, METRIC_SHARE).value));
    assert_true(isnan(estimate_of(1, 1, METRIC_MEAN).ci_high));
    /* One failover in many replications gives one duration. */
    struct tally lone = {0};
    for (int i = 0; i < 1000; i++)
        tally_episode(&lone, i == 0 ? 5000 : 0, i == 0);
    assert_true(isnan(tally_estimate(&lone, METRIC_DURATION).ci_high));
}

static void importance_sampled_draws_keep_their_true_chances(void **state)
{
    (void)state;
    enum { DRAWS = 200000 };
    struct random random = random_stream(1, 0, 0);
    double rare = 0;
    double tiny_gaps = 0;
    double mean_gap = 0;
    for (int i = 0; i < DRAWS; i++) {
        double weight = 1.0 / DRAWS;
        rare += importance_chance(&random, 1e-12, 0.5, &weight) ? weight : 0;
        weight = 1.0 / DRAWS;
        double gap = importance_short_delay(&random, 2, 1e-8, 1e-6, &weight);
        tiny_gaps += gap < 1e-8 ? weight : 0;
        mean_gap += weight * gap;
    }
    assert_near(rare, 1e-12, 0.01);
    assert_near(tiny_gaps, 0.5e-8, 0.04);
    assert_near(mean_gap, 2, 0.02);
}

static void an_event_of_tiny_weight_does_not_rule_out_whole_ones(void **state)
{
    (void)state;
    struct tally tally = {0};
    for (int episode = 0; episode < 1000; episode++)
        tally_episode(&tally, episode ? 0 : 1e-4, 1);
    assert_near(tally_estimate(&tally, METRIC_COUNT).ci_high, 3.69e-3, 0.02);
    assert_between(tally_estimate(&tally, METRIC_AMOUNT).ci_high, 1e-7, 1e-6);
}

static void an_allowance_is_the_size_of_an_unseen_event(void **state)
{
    (void)state;
    for (enum metric_kind kind = METRIC_SHARE; kind <= METRIC_DURATION; kind++) {
        struct tally unseen = {0}, seen = {0};
        for (int i = 0; i < 100; i++) {
            tally_episode(&unseen, 0, 10);
            tally_episode(&seen, i % 2 ? 1e-6 : 2e-6, 10);
        }
        tally_allow(&unseen, 0);
        assert_true(tally_estimate(&unseen, kind).ci_high == 0);
        tally_allow(&seen, 0);
        assert_near(tally_estimate(&seen, kind).ci_high, 1.6e-7, 0.01);
        tally_allow(&unseen, 0.01);
        assert_near(tally_estimate(&unseen, kind).ci_high, 3.689e-5, 0.001);
        tally_allow(&seen, 0.01);
        assert_near(tally_estimate(&seen, kind).ci_high, 3.7e-5, 0.03);
        struct tally doubled = tally_scaled(&unseen, 2);
        assert_near(tally_estimate(&doubled, kind).ci_high, 3.689e-5 / 2, 0.001);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_event_of_tiny_weight_does_not_rule_out_whole_ones),
        cmocka_unit_test(an_allowance_is_the_size_of_an_unseen_event),
        cmocka_unit_test(an_unseen_event_has_an_upper_bound),
        cmocka_unit_test(an_event_seen_every_time_is_not_certain),
        cmocka_unit_test(few_events_get_the_poisson_interval),
        cmocka_unit_test(weights_too_small_to_square_keep_an_interval),
        cmocka_unit_test(a_mean_gets_students_interval_and_percentiles),
        cmocka_unit_test(too_little_data_gives_no_false_interval),
        cmocka_unit_test(importance_sampled_draws_keep_their_true_chances),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
