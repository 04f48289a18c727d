/* A rollout of memcached nodes waits for time or for warmth. */
#include <math.h>

#include "tests/support/check.h"
#include "tests/support/simulate.h"

static const char once[] = "model: memcached\n"
                           "memcached: {nodes: 3, mirrors: 1}\n"
                           "workload: {rate: 6000/s, keys: 30000, mix: {get: 100%}}\n"
                           "faults: {it: {kind: rollout, target: node, at: 1s, for: 1s}}\n"
                           "run: {duration: 60s, replications: 4}\n";

static const char steady[] =
    "model: memcached\n"
    "memcached: {nodes: 3, mirrors: 1}\n"
    "workload: {rate: 6000/s, keys: 30000}\n"
    "faults: {it: {kind: rollout, target: node, period: 7d, for: 1min, stagger: 5min}}\n"
    "run: {max-batches: 16, metrics: [key_error_rate]}\n";

static void it_waits_for_time(void **state G_GNUC_UNUSED)
{
    assert_near(value_after(once, OVERRIDES("faults.it.stagger=10s"), "rollout_ms"),
                3 * 1500 + 2 * 10000, 0.04);
}

/* Each key is read every 5 s, so a node hits 90% after 5 ln 10 s. A block of reads and two probes
 * add about a second. */
static void it_waits_for_warmth(void **state G_GNUC_UNUSED)
{
    assert_near(value_after(once, OVERRIDES("faults.it.wait-for=warm"), "rollout_ms"),
                3 * (2000 + 5000 * log(10)), 0.06);
}

static void a_node_that_never_gets_warm_stalls_it(void **state G_GNUC_UNUSED)
{
    assert_between(value_after(once, OVERRIDES("faults.it.wait-for=warm", "memcached.ttl=1s"),
                               "rollout_unfinished_share"),
                   1, 1);
}

/* A third of the keys are away for three minutes a week. */
static void a_schedule_has_a_steady_state(void **state G_GNUC_UNUSED)
{
    assert_estimates(estimate_after(steady, NULL, "key_error_rate"), 1.0 / (7 * 24 * 60), 0.15);
    assert_estimates(
        estimate_after(steady,
                       OVERRIDES("faults.it={kind: rollout, target: node, every: 7d, for: 1min}"),
                       "key_error_rate"),
        1.0 / (7 * 24 * 60), 0.15);
}

static void what_only_redis_does_is_refused(void **state G_GNUC_UNUSED)
{
    assert_refused(once, OVERRIDES("faults.it.handover=yes"), "stop at once");
    assert_refused(once, OVERRIDES("faults.it.wait-for=synced"), "nothing to sync");
    assert_refused(once, OVERRIDES("faults.it.returns=new-address"), "by its name alone");
    assert_refused(once, OVERRIDES("memcached.warm-hit-rate=50%"), "no rollout");
    assert_refused(steady, OVERRIDES("faults.it.wait-for=warm"), "no steady state");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_waits_for_time),
        cmocka_unit_test(it_waits_for_warmth),
        cmocka_unit_test(a_node_that_never_gets_warm_stalls_it),
        cmocka_unit_test(a_schedule_has_a_steady_state),
        cmocka_unit_test(what_only_redis_does_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
