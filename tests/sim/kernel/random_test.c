#include "sim/kernel/random.h"

#include <glib.h>
#include <gsl/gsl_cdf.h>
#include <math.h>

#include "tests/support/check.h"

enum { DRAWS = 4000000, BINS = 1000 };

static void assert_count(double count, double expected)
{
    assert_between(count, expected - 4 * sqrt(expected), expected + 4 * sqrt(expected));
}

/* A chi-squared test over bins of equal chance, and a count of the last ten-thousandth. */
static void assert_follows(double (*draw)(struct random *), double (*cumulative)(double))
{
    struct random random = random_stream(1, 2, 3);
    double counts[BINS] = {0}, far_tail = 0, chi_squared = 0, expected = (double)DRAWS / BINS;
    for (int i = 0; i < DRAWS; i++) {
        double share = cumulative(draw(&random));
        counts[(int)(share * BINS)]++;
        far_tail += share > 0.9999;
    }
    for (int bin = 0; bin < BINS; bin++)
        chi_squared += pow(counts[bin] - expected, 2) / expected;
    assert_between(gsl_cdf_chisq_P(chi_squared, BINS - 1), 0.001, 0.999);
    assert_count(far_tail, DRAWS * 0.0001);
}

static double exponential_cumulative(double x)
{
    return gsl_cdf_exponential_P(x, 1);
}

static void draws_follow_their_laws(void **state G_GNUC_UNUSED)
{
    assert_follows(random_unit, fabs);
    assert_follows(random_exponential, exponential_cumulative);
    assert_follows(random_normal, gsl_cdf_ugaussian_P);
}

static void generator_is_xoshiro256_plus_plus(void **state G_GNUC_UNUSED)
{
    struct random random = {{1, 2, 3, 4}};
    assert_int_equal(random_bits(&random), 41943041);
    assert_int_equal(random_bits(&random), 58720359);
    assert_int_equal(random_bits(&random), 3588806011781223);
}

/* Batches are short and their keys are neighbours, so even the first draws must be unrelated. */
static void neighbouring_streams_agree_on_half_their_bits(void **state G_GNUC_UNUSED)
{
    enum { PAIRS = 10000 };
    for (int changed = 0; changed < 3; changed++) {
        double differing_bits = 0;
        for (uint64_t key = 0; key < PAIRS; key++) {
            struct random one = random_stream(key, key, key);
            struct random other =
                random_stream(key + (changed == 0), key + (changed == 1), key + (changed == 2));
            differing_bits += __builtin_popcountll(random_bits(&one) ^ random_bits(&other));
        }
        assert_count(differing_bits, 32 * PAIRS);
    }
}

static void bounded_draws_and_chances_are_fair(void **state G_GNUC_UNUSED)
{
    struct random random = random_stream(0, 0, 0);
    double counts[3] = {0}, hits = 0;
    for (int i = 0; i < 300000; i++) {
        counts[random_below(&random, 3)]++;
        hits += random_chance(&random, 0.01);
    }
    for (int i = 0; i < 3; i++)
        assert_count(counts[i], 100000);
    assert_count(hits, 3000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(draws_follow_their_laws),
        cmocka_unit_test(generator_is_xoshiro256_plus_plus),
        cmocka_unit_test(neighbouring_streams_agree_on_half_their_bits),
        cmocka_unit_test(bounded_draws_and_chances_are_fair),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
