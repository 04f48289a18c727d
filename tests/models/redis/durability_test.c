/* What `check` says of persistence. */
#include "tests/support/program.h"

static void a_wipe_in_a_steady_state_is_called_a_lower_bound(G_GNUC_UNUSED void **state)
{
    write_file("wipe.yaml", "model: redis-cluster\n"
                            "workload: {rate: 30/s}\n"
                            "faults: {oom: {kind: crash, target: node, every: 30d, for: 1s}}\n");
    assert_null(strstr(cachequake("check", "wipe.yaml").out, "lower bound"));
    assert_contains(cachequake("check", "wipe.yaml", "--set", "redis.save=''").out, "lower bound");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(a_wipe_in_a_steady_state_is_called_a_lower_bound),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
