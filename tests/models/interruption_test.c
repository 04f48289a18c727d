/* A study stops at run.max-time, as it does at a signal, however busy its faults keep a batch. Each
 * of these batches would take hours, so one that does not stop runs into the test's time limit. */
#include "tests/support/check.h"
#include "tests/support/simulate.h"

#define MEMCACHED "model: memcached\n"
#define REDIS "model: redis-cluster\n"
#define STORM "faults: {storm: {kind: pause, target: zone, every: 1ms, for: 1h}}\n"

static const char *const storms[][2] = {
    {"memcached in a steady state", MEMCACHED STORM},
    {"memcached with a real client",
     MEMCACHED STORM "memcached: {client: twemproxy}\nworkload: {rate: 1/min}"},
    {"memcached for a month", MEMCACHED STORM "workload: {rate: 4/h}\nrun: {duration: 30d}"},
    {"Redis in a steady state", REDIS STORM},
    {"Redis for a month", REDIS STORM "redis: {cluster-node-timeout: 1h}\nrun: {duration: 30d}"},
};

static void stops_in_a_storm_of_faults(void **state)
{
    struct simulation run = simulate(*state, OVERRIDES("run.max-time=100ms"), false);
    assert_true(study_outcome(run.study, 0)->partial);
    simulation_free(&run);
}

int main(void)
{
    struct CMUnitTest tests[G_N_ELEMENTS(storms)];
    for (size_t i = 0; i < G_N_ELEMENTS(storms); i++)
        tests[i] = (struct CMUnitTest){storms[i][0], stops_in_a_storm_of_faults,
                                       .initial_state = (void *)storms[i][1]};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
