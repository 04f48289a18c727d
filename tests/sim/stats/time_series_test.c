#include "sim/stats/time_series.h"

#include <math.h>

#include "sim/kernel/time.h"
#include "tests/support/check.h"

static void bins_are_round_and_a_short_last_one_keeps_its_rate(G_GNUC_UNUSED void **state)
{
    g_autoptr(GPtrArray) set = time_series_set_new();
    struct time_series *load = time_series_open(set, "load", TIME_RATE, 60100 * NS_PER_MS);
    assert_int_equal(load->bin_ns, 500 * NS_PER_MS);
    assert_int_equal(load->bin_count, 121);
    for (int64_t at_ms = -1000; at_ms < 70000; at_ms += 10)
        time_series_add(load, at_ms * NS_PER_MS, 1, 0);
    time_series_end_replication(set);
    assert_near(time_series_estimate(load, 0).value, 100, 1e-12);
    assert_near(time_series_estimate(load, 120).value, 100, 1e-12);
    assert_near(time_series_middle_ms(load, 120), 60050, 0);
}

static void each_replication_is_one_sample(G_GNUC_UNUSED void **state)
{
    g_autoptr(GPtrArray) set = time_series_set_new();
    struct time_series *errors = time_series_open(set, "errors", TIME_SHARE, 2);
    struct time_series *latency = time_series_open(set, "latency", TIME_P99, 2);
    for (int replication = 1; replication <= 3; replication++) {
        for (int i = 1; i <= 100; i++) {
            time_series_add(errors, 0, i <= 10 * replication, 1);
            time_series_add(latency, 0, i * replication, 1);
            time_series_mark(set, "fault", (replication + i) * NS_PER_MS);
        }
        time_series_end_replication(set);
    }
    struct estimate share = time_series_estimate(errors, 0);
    assert_near(share.value, 0.2, 1e-12);
    assert_int_equal(share.samples, 3);
    assert_true(share.ci_low < 0.1 && share.ci_high > 0.3);
    assert_near(time_series_estimate(latency, 0).value, 198, 0.002);
    assert_true(isnan(time_series_estimate(latency, 1).value));
    assert_near(time_series_estimate(set->pdata[2], 0).value, 3, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bins_are_round_and_a_short_last_one_keeps_its_rate),
        cmocka_unit_test(each_replication_is_one_sample),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
