#include "models/redis/cluster/node/report_table.h"

#include <glib.h>

#include "sim/kernel/random.h"
#include "tests/support/check.h"

enum { NODES = 12, LIFE_MS = 300 };

static int count_plainly(const uint32_t *heard_ms, uint32_t now_ms)
{
    int valid = 0;
    for (int reporter = 0; reporter < NODES; reporter++)
        valid += heard_ms[reporter] && now_ms - heard_ms[reporter] <= LIFE_MS;
    return valid;
}

/* The clock wraps round half way. */
static void a_table_counts_like_a_full_table(void **state G_GNUC_UNUSED)
{
    uint32_t plain[NODES][NODES] = {0};
    struct report_table table = {0}, clone = {0};
    struct random random = random_stream(1, 0, 0);
    report_table_add(&table, NODES, 0, 0, 1);
    report_table_remove_all(&table, 0);
    for (uint32_t now_ms = UINT32_MAX - 100000; now_ms != 100001; now_ms += 2) {
        int reporter = (int)random_below(&random, NODES),
            suspect = (int)random_below(&random, NODES);
        uint32_t action = random_below(&random, 40);
        if (action < 20 || !report_table_held(&table, suspect)) {
            report_table_add(&table, NODES, reporter, suspect, plain[suspect][reporter] = now_ms);
        } else if (action < 30) {
            report_table_remove(&table, reporter, suspect);
            plain[suspect][reporter] = 0;
        } else if (action < 38) {
            int valid = count_plainly(plain[suspect], now_ms);
            assert_int_equal(report_table_count(&table, suspect, now_ms - LIFE_MS, reporter),
                             MIN(valid, reporter));
        } else if (action == 38) {
            report_table_remove_all(&table, suspect);
            for (int each = 0; each < NODES; each++)
                plain[suspect][each] = 0;
        } else {
            report_table_copy(&clone, &table, NODES);
            report_table_copy(&table, &clone, NODES);
        }
    }
    report_table_free(&table);
    report_table_free(&clone);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_table_counts_like_a_full_table)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
