/* Every process repeats the sampler's pilot run, so all must get the same allocation from it. */
#include <signal.h>

#include "tests/support/program.h"

#define RUN "run", "zones.yaml", "--no-plot", "--format=csv"

static void write_scenario(void)
{
    write_file(
        "zones.yaml",
        "model: redis-cluster\n"
        "redis: {cluster-node-timeout: 3s}\n"
        "network: {zones: 3}\n"
        "faults:\n"
        "  stall: {kind: pause, target: node, every: 1d, for: {dist: exponential, mean: 1s}}\n"
        "  zone: {kind: crash, target: zone, every: 1y, for: 1h}\n"
        "run: {precision: 1%, max-batches: 12, metrics: [downtime_s_per_year]}\n");
}

static void jobs_and_shards_leave_the_numbers_alone(G_GNUC_UNUSED void **state)
{
    write_scenario();
    const char *alone = cachequake(RUN, "--jobs=1").out;
    assert_contains(alone, "downtime_s_per_year");
    assert_string_equal(cachequake(RUN, "--jobs=3").out, alone);
    assert_status(cachequake(RUN, "--shard=1/2", "--db=1.sqlite"), 0);
    assert_status(cachequake(RUN, "--shard=2/2", "--db=2.sqlite"), 0);
    assert_string_equal(
        cachequake("merge", "--no-plot", "--format=csv", "all.sqlite", "2.sqlite", "1.sqlite").out,
        alone);
}

static void a_run_that_is_stopped_in_its_pilot_run_resumes(G_GNUC_UNUSED void **state)
{
    write_scenario();
    GSubprocess *process = program_start(ARGUMENTS(RUN, "--db=a.sqlite", "--jobs=2"));
    for (int tries = 0; tries < 6000 && !*query("a.sqlite", "SELECT 1 FROM studies"); tries++)
        g_usleep(G_USEC_PER_SEC / 100);
    g_subprocess_send_signal(process, SIGINT);
    assert_status(program_finish(process, ""), 130);
    assert_string_equal(cachequake(RUN, "--db=a.sqlite", "--resume").out, cachequake(RUN).out);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(jobs_and_shards_leave_the_numbers_alone),
        scratch_test(a_run_that_is_stopped_in_its_pilot_run_resumes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
