#include "sim/stats/difference.h"

#include <math.h>

#include "sim/kernel/random.h"
#include "tests/support/check.h"

enum { STUDIES = 1000 };

struct side {
    struct estimate estimate;
    struct residuals residuals;
};

/* Its mean is `scale`. That share of each batch's noise is the same on every side. */
static struct side measure(uint64_t seed, uint64_t side, int batches, double scale, double shared)
{
    struct random common = random_stream(seed, 0, 0), own = random_stream(seed, 1 + side, 0);
    struct tally groups[PERCENTILE_GROUPS] = {0}, all = {0};
    for (int i = 0; i < batches; i++) {
        double noise = shared * random_exponential(&common);
        double x = scale * (4 + noise + (1 - shared) * random_exponential(&own)) / 5;
        tally_episode(&groups[i % PERCENTILE_GROUPS], x, 1);
        tally_episode(&all, x, 1);
    }
    return (struct side){tally_estimate(&all, METRIC_MEAN), residuals_of(groups)};
}

/* Returns the intervals' mean width, as a share of what unpaired ones would have. */
static double check_coverage(int first_batches, int second_batches, double shared)
{
    int covered = 0;
    double width = 0;
    for (uint64_t seed = 0; seed < STUDIES; seed++) {
        struct side from = measure(seed, 0, first_batches, 1, shared);
        struct side to = measure(seed, 1, second_batches, 1.02, shared);
        struct estimate paired =
            difference_between(&from.estimate, &from.residuals, &to.estimate, &to.residuals);
        covered += paired.ci_low <= 0.02 && 0.02 <= paired.ci_high;
        width += (paired.ci_high - paired.ci_low) / STUDIES /
                 hypot(from.estimate.ci_high - from.estimate.ci_low,
                       to.estimate.ci_high - to.estimate.ci_low);
    }
    print_message("covered %d of %d, at %.2f of the unpaired width\n", covered, STUDIES, width);
    assert_in_range(covered, 930, STUDIES);
    return width;
}

static void shared_noise_cancels(G_GNUC_UNUSED void **state)
{
    assert_between(check_coverage(16, 16, 0.9), 0, 0.2);
    assert_between(check_coverage(300, 300, 0.9), 0, 0.15);
    check_coverage(5, 5, 0.9);
}

static void independent_points_gain_nothing(G_GNUC_UNUSED void **state)
{
    assert_between(check_coverage(16, 16, 0), 0.95, 1.15);
    check_coverage(3, 3, 0);
}

static void points_may_have_different_numbers_of_batches(G_GNUC_UNUSED void **state)
{
    assert_between(check_coverage(40, 50, 0.9), 0, 0.5);
    check_coverage(16, 400, 0.9);
}

static void two_upper_bounds_leave_either_sign_open(G_GNUC_UNUSED void **state)
{
    struct residuals none = {0};
    struct estimate difference = difference_between(&(struct estimate){.ci_high = 2}, &none,
                                                    &(struct estimate){.ci_high = 3}, &none);
    assert_between(difference.ci_low, -2, -2);
    assert_between(difference.ci_high, 3, 3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(shared_noise_cancels),
        cmocka_unit_test(independent_points_gain_nothing),
        cmocka_unit_test(points_may_have_different_numbers_of_batches),
        cmocka_unit_test(two_upper_bounds_leave_either_sign_open),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
