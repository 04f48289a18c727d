#include "sim/study/timing.h"

#include <glib.h>

#include "tests/support/check.h"

static void foretells_a_long_batch_without_its_warm_up(G_GNUC_UNUSED void **state)
{
    struct timing timing = {0};
    timing_watch(&timing, 9, 0);
    assert_near(timing_batch_s(&timing), 9, 1e-9);
    timing_watch(&timing, 10, 0.0001);
    timing_watch(&timing, 11, 0.0002);
    assert_near(timing_batch_s(&timing), 11, 1e-9);
    timing_watch(&timing, 13, 0.0004);
    assert_near(timing_batch_s(&timing), 10009, 1e-6);
    timing_add(&timing, 7000);
    timing_add(&timing, 9000);
    assert_near(timing_batch_s(&timing), 8000, 1e-9);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(foretells_a_long_batch_without_its_warm_up)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
