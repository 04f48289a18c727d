#include "sim/stats/miss_share.h"

#include <gsl/gsl_cdf.h>
#include <math.h>

#include "sim/kernel/random.h"
#include "tests/support/check.h"

enum { BATCHES = 24, STUDIES = 100 };

/* Incidents of one cost, so many in a window on average. */
struct source {
    double cost, rate;
};

static double binned(double cost)
{
    return (histogram_edge(cost, false) + histogram_edge(cost, true)) / 2;
}

/* Each batch measures each rate with an exponential error of this relative size. */
static struct estimate study(struct source small, struct source large, double noise, uint64_t seed)
{
    struct random random = random_stream(seed, 0, 0);
    struct batch_groups groups = {0};
    for (int i = 0; i < BATCHES; i++) {
        struct tally batch = {0};
        double x = 0;
        for (int j = 0; j < 2; j++) {
            struct source source = j ? large : small;
            double count = 3 * source.rate * (1 + noise * (random_exponential(&random) - 1));
            tally_duration(&batch, source.cost, count);
            x += count * fmin(source.cost, 1);
        }
        tally_episode(&batch, x, 3);
        tally_allow(&batch, 0);
        batch_groups_add(&groups, &batch);
        tally_clear(&batch);
    }
    struct tally sums = miss_share_tally(&groups, NULL);
    batch_groups_clear(&groups);
    return tally_estimate(&sums, METRIC_SHARE);
}

static double truth(struct source small, struct source large)
{
    double within = 0;
    for (unsigned count = 0; count * binned(large.cost) <= 1; count++) {
        double chance = exp(-large.rate) * pow(large.rate, count) / tgamma(count + 1);
        double room = (1 - count * binned(large.cost)) / binned(small.cost);
        within += chance * gsl_cdf_poisson_P((unsigned)room, small.rate);
    }
    return 1 - within;
}

static const struct source cases[][2] = {
    {{0.03, 1e-9}, {14, 0.04}}, /* Any large one spends the budget. */
    {{0.03, 26}, {14, 1e-9}},   /* Small ones do, by their number. */
    {{0.03, 18}, {0.45, 0.1}},  /* Neither would alone. */
    {{0.03, 45}, {14, 0.04}},   /* Most windows miss. */
};

static void it_is_the_compound_poisson_tail(G_GNUC_UNUSED void **state)
{
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_near(study(cases[i][0], cases[i][1], 0, 1).value, truth(cases[i][0], cases[i][1]),
                    1e-3);
}

static void a_steady_trickle_misses_always_or_never(G_GNUC_UNUSED void **state)
{
    struct source none = {2, 0};
    assert_between(study((struct source){1e-6, 0.9e6}, none, 0.01, 1).ci_high, 0, 1e-6);
    assert_between(study((struct source){1e-6, 1.1e6}, none, 0.01, 1).ci_low, 1 - 1e-6, 1);
    assert_between(study((struct source){1e-6, 1e12}, none, 0.01, 1).value, 1, 1);
}

static void intervals_cover(G_GNUC_UNUSED void **state)
{
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        double right = truth(cases[i][0], cases[i][1]), width = 0;
        int covered = 0;
        for (uint64_t seed = 0; seed < STUDIES; seed++) {
            struct estimate estimate = study(cases[i][0], cases[i][1], 0.1, seed);
            covered += estimate.ci_low <= right && right <= estimate.ci_high;
            width += (estimate.ci_high - estimate.ci_low) / 2 / right / STUDIES;
        }
        print_message("covered %d of %d, half-width %.3f\n", covered, STUDIES, width);
        assert_in_range(covered, 88, STUDIES);
        assert_between(width, 0, 0.7);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_is_the_compound_poisson_tail),
        cmocka_unit_test(a_steady_trickle_misses_always_or_never),
        cmocka_unit_test(intervals_cover),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
