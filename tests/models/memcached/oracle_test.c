#include "models/memcached/cache/oracle.h"

#include "tests/support/check.h"

static double age_ms(int64_t outdated_ms, int64_t read_ms)
{
    struct oracle oracle = {.jump = {.from_ms = 10000, .length_ms = 500000, .mending_ms = 3000}};
    struct copy copy = {0};
    oracle_outdate(&copy, CAUSE_RACE, outdated_ms * NS_PER_MS);
    return oracle_age_ms(&oracle, &copy, read_ms * NS_PER_MS);
}

static void only_a_copy_that_was_never_mended_ages_by_a_jump(G_GNUC_UNUSED void **state)
{
    assert_near(age_ms(1000, 510100), 509100, 0);
    assert_near(age_ms(9000, 510100), 1100, 0);
    assert_near(age_ms(510050, 510100), 50, 0);
}

static void operations_under_way_at_a_jump_keep_true_ages(G_GNUC_UNUSED void **state)
{
    assert_near(age_ms(9000, 10020), 1020, 0);
    assert_near(age_ms(10020, 510100), 80, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_a_copy_that_was_never_mended_ages_by_a_jump),
        cmocka_unit_test(operations_under_way_at_a_jump_keep_true_ages),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
