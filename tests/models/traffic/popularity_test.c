#include <math.h>

#include "models/traffic/popularity.h"
#include "models/traffic/popularity_table.h"
#include "models/traffic/working_set.h"
#include "models/traffic/workload.h"
#include "tests/support/check.h"

static const double skews[] = {0, 0.3, 0.99, 1, 1.21, 2.68, 10};

static void shares_add_up_to_one(void **state)
{
    (void)state;
    for (size_t i = 0; i < G_N_ELEMENTS(skews); i++) {
        struct popularity popularity = popularity_of(300000, skews[i]);
        double total = 0;
        for (uint32_t key = 0; key < popularity.keys; key++)
            total += popularity_share(&popularity, key);
        assert_near(total, 1, 1e-9);
    }
}

static void so_many_operations_use_a_share_of_the_keys(void **state)
{
    (void)state;
    const double shares[] = {0.01, 0.5, 0.999};
    for (size_t i = 0; i < G_N_ELEMENTS(skews); i++) {
        struct popularity popularity = popularity_of(20000, skews[i]);
        struct working_set *set = working_set_new(&popularity);
        for (size_t j = 0; j < G_N_ELEMENTS(shares); j++) {
            double operations = working_set_operations(set, shares[j]), used = 0;
            for (uint32_t key = 0; key < popularity.keys; key++)
                used -= expm1(-operations * popularity_share(&popularity, key));
            assert_near(used / popularity.keys, shares[j], 2e-3);
        }
        assert_true(isinf(working_set_operations(set, 1)));
        working_set_free(set);
    }
}

static void draws_follow_the_shares(void **state)
{
    (void)state;
    enum { KEYS = 20, DRAWS = 300000 };
    struct random random = random_stream(1, 0, 0);
    for (size_t i = 0; i < G_N_ELEMENTS(skews); i++) {
        struct popularity popularity = popularity_of(KEYS, skews[i]);
        int counts[KEYS] = {0};
        for (int draw = 0; draw < DRAWS; draw++)
            counts[popularity_draw(&popularity, &random)]++;
        for (uint32_t key = 0; key < KEYS; key++) {
            double expected = DRAWS * popularity_share(&popularity, key);
            double allowed = 1 + 4.5 * sqrt(expected);
            assert_between(counts[key], expected - allowed, expected + allowed);
        }
    }
}

/* The running sum would show a small error that all colder keys share. */
static void a_table_draws_by_the_same_shares(void **state)
{
    (void)state;
    enum { KEYS = 300, DRAWS = 2000000 };
    struct random random = random_stream(1, 0, 0);
    for (size_t i = 0; i < G_N_ELEMENTS(skews); i++) {
        struct popularity popularity = popularity_of(KEYS, skews[i]);
        g_autofree struct popularity_table *table = popularity_table_new(&popularity);
        int counts[KEYS] = {0};
        for (int draw = 0; draw < DRAWS; draw++)
            counts[popularity_table_draw(table, &random)]++;
        double excess = 0;
        for (uint32_t key = 0; key < KEYS; key++) {
            double expected = DRAWS * popularity_share(&popularity, key);
            double allowed = 2 + 4.5 * sqrt(expected);
            assert_between(counts[key], expected - allowed, expected + allowed);
            excess += counts[key] - expected;
            assert_between(excess, -2.5 * sqrt(DRAWS), 2.5 * sqrt(DRAWS));
        }
    }
}

static void a_sample_of_the_keys_keeps_their_proportions(void **state)
{
    (void)state;
    enum { KEYS = 500, STRIDE = 40, DRAWS = 100000 };
    struct random random = random_stream(1, 0, 0);
    for (size_t i = 0; i < 2 * G_N_ELEMENTS(skews); i++) {
        uint32_t first = i % 2 * 33;
        struct popularity all = popularity_of(KEYS, skews[i / 2]);
        struct popularity sample =
            popularity_sample(&all, first, STRIDE, (KEYS - first - 1) / STRIDE + 1);
        int counts[KEYS] = {0};
        for (int draw = 0; draw < DRAWS; draw++)
            counts[first + STRIDE * popularity_draw(&sample, &random)]++;
        for (uint32_t key = 0; key < KEYS; key++) {
            double share = popularity_share(&all, key) * all.total_weight / sample.total_weight;
            double expected = key % STRIDE == first ? DRAWS * share : 0;
            double allowed = (expected > 0) + 4.5 * sqrt(expected);
            assert_between(counts[key], expected - allowed, expected + allowed);
        }
    }
}

static void names_follow_the_pattern(void **state)
{
    (void)state;
    struct workload_config workload = {.key_pattern = "user{<n>}:profile"};
    char name[KEY_NAME_BYTES];
    assert_int_equal(workload_key_name(&workload, 0, name), 15);
    assert_memory_equal(name, "user{0}:profile", 15);
    assert_int_equal(workload_key_name(&workload, UINT32_MAX, name), 24);
    assert_memory_equal(name, "user{4294967295}:profile", 24);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(shares_add_up_to_one),
        cmocka_unit_test(so_many_operations_use_a_share_of_the_keys),
        cmocka_unit_test(draws_follow_the_shares),
        cmocka_unit_test(a_table_draws_by_the_same_shares),
        cmocka_unit_test(a_sample_of_the_keys_keeps_their_proportions),
        cmocka_unit_test(names_follow_the_pattern),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
