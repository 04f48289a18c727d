#include "sim/study/search.h"

#include "tests/support/check.h"

/* At settings 1, 2, 4, 8 and 16, with the first limit's strain falling as `at_1` / setting^2 and
 * the second's rising as `slope` * setting. */
static GArray *probes_of(const double costs[5], double noise, double at_1, double slope)
{
    GArray *probes = g_array_new(FALSE, FALSE, sizeof(struct probe));
    for (int i = 4; i >= 0; i--) {
        double setting = 1 << i;
        search_add(probes, (struct probe){setting,
                                          costs[i],
                                          costs[i] - noise,
                                          costs[i] + noise,
                                          {at_1 / (setting * setting), slope * setting},
                                          false});
    }
    return probes;
}

static const double rising[] = {100, 100, 100, 104, 200};

static void with_rising_costs_the_lowest_allowed_setting_wins(void **state)
{
    (void)state;
    g_autoptr(GArray) probes = probes_of(rising, 1, 9, 0);
    struct choice choice = search_choose(probes);
    assert_true(choice.feasible);
    assert_between(choice.setting, 3, 3.01);
    assert_between(choice.as_good_up_to, 8.2, 8.3);
}

static void a_clearly_cheaper_setting_wins_but_noise_does_not(void **state)
{
    (void)state;
    const double dipping[] = {130, 120, 110, 100, 110};
    g_autoptr(GArray) clear = probes_of(dipping, 0, 0.5, 0);
    assert_near(search_choose(clear).setting, 7.44, 0.005);
    g_autoptr(GArray) noisy = probes_of(dipping, 20, 0.5, 0);
    assert_near(search_choose(noisy).setting, 1, 0);
}

static void noise_does_not_cut_the_good_range_short(void **state)
{
    (void)state;
    g_autoptr(GArray) probes = probes_of((const double[]){100, 112, 95, 110, 100}, 15, 0.5, 0);
    assert_near(search_choose(probes).as_good_up_to, 16, 0);
    assert_near(search_choose(probes).as_good_cost_high, 115, 0);
}

static void the_second_limit_ends_the_good_range(void **state)
{
    (void)state;
    g_autoptr(GArray) probes = probes_of(rising, 1, 9, 0.2);
    assert_between(search_choose(probes).as_good_up_to, 4.98, 5);
}

static void limits_that_conflict_give_the_nearest(void **state)
{
    (void)state;
    g_autoptr(GArray) probes = probes_of(rising, 1, 54, 2.0 / 3);
    struct choice choice = search_choose(probes);
    assert_false(choice.feasible);
    assert_near(choice.setting, 4.327, 0.003); /* Where both are strained alike. */
}

static void a_precise_probe_displaces_a_rough_one_close_by(void **state)
{
    (void)state;
    g_autoptr(GArray) probes = probes_of(rising, 1, 9, 0);
    search_add(probes, (struct probe){4.2, 50, 49, 51, .precise = true});
    assert_int_equal(probes->len, 5);
    assert_between(search_at(probes, 4).cost, 50, 55);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(with_rising_costs_the_lowest_allowed_setting_wins),
        cmocka_unit_test(a_clearly_cheaper_setting_wins_but_noise_does_not),
        cmocka_unit_test(noise_does_not_cut_the_good_range_short),
        cmocka_unit_test(the_second_limit_ends_the_good_range),
        cmocka_unit_test(limits_that_conflict_give_the_nearest),
        cmocka_unit_test(a_precise_probe_displaces_a_rough_one_close_by),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
