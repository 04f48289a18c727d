/* scenarios.h: small studies for the tests of the binary. */
#pragma once
#include "tests/support/program.h"

static inline int enter_with_scenarios(void **state)
{
    int failed = scratch_enter(state);
    write_file("mirror.yaml", "name: mirror\n"
                              "model: memcached\n"
                              "memcached: {mirrors: 2, nodes: 1, error-rate: 10%}\n"
                              "workload:\n"
                              "  rate: 1000/s\n"
                              "  keys: 2000\n"
                              "  mix: {get: 80%, set: 20%}\n"
                              "sweep:\n"
                              "  memcached.nodes: [1, 2]\n"
                              "run: {precision: 5%, metrics: [key_error_rate]}\n");
    write_file("failover.yaml", "model: redis-cluster\n"
                                "redis: {shards: 3, replicas: 1, cluster-node-timeout: 2000}\n"
                                "faults:\n"
                                "  outage: {kind: crash, target: primary, at: 1s}\n"
                                "run: {duration: 20s, replications: 40}\n");
    return failed;
}

/* A test that starts in a folder with mirror.yaml and failover.yaml. */
#define scenario_test(test)                                                                        \
    cmocka_unit_test_setup_teardown(test, enter_with_scenarios, scratch_leave)
#define RUN_MIRROR "run", "mirror.yaml", "--no-plot", "--db", "a.sqlite"
#define RUN_FAILOVER "run", "failover.yaml", "--no-plot", "--db", "a.sqlite" /* The quicker. */

static inline void assert_in_order(const char *text, const char *const *parts)
{
    for (; *parts; parts++) {
        assert_contains(text, *parts);
        text = strstr(text, *parts);
    }
}
