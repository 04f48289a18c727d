/* How availability, its causes and its tail are shown. */
#include "tests/cli/scenarios.h"

/* The long stall costs 2 s a day; the zone, with no replica elsewhere, an hour in two years. */
#define SCENARIO                                                                                   \
    "model: redis-cluster\n"                                                                       \
    "slo: {target: 99.99%}\n"                                                                      \
    "faults:\n"                                                                                    \
    "  stall: {kind: pause, target: primary, every: 1d, for: 3s}\n"                                \
    "  a zone: {kind: crash, target: zone, every: 2y, for: 1h}\n"                                  \
    "redis: {replicas: 0}\n"                                                                       \
    "run: {precision: 20%, max-batches: 8}\n"
#define RUN "run", "s.yaml", "--db=a.sqlite", "--jobs=1"

static void a_memcached_crash_lists_no_default_for_what_it_saved(void **state G_GNUC_UNUSED)
{
    write_file("s.yaml", "model: memcached\n"
                         "faults: {out: {kind: crash, target: node, every: 1d, for: 1s}}\n");
    struct outcome check = cachequake("check", "s.yaml");
    assert_contains(check.out, "network.rtt");
    assert_null(strstr(check.out, "returns"));
}

static void check_tells_of_faults_that_take_many_operations(void **state G_GNUC_UNUSED)
{
    write_file("s.yaml", "model: memcached\norigin: {capacity: 3000/s}\n"
                         "workload: {rate: 20000/s, keys: 100000}\n"
                         "faults: {out: {kind: crash, target: node, every: 30d, for: 10s}}\n");
    assert_contains(cachequake("check", "s.yaml").out, "3.5 million");
    assert_null(strstr(cachequake("check", "s.yaml", "--set=workload.keys=1000").out, "million"));
}

static void the_answer_comes_before_its_causes_its_tail_and_the_risks(void **state G_GNUC_UNUSED)
{
    write_file("s.yaml", SCENARIO);
    struct outcome run = cachequake(RUN);
    assert_status(run, 0);
    assert_in_order(
        run.out, ARGUMENTS("Availability is 99.99", "meets the target of 99.99%",
                           "allows 52.6 bad minutes", "nines", "\n4.", "\na zone ", "\nstall ",
                           "cachequake explain a.sqlite --study 1 --cause 'a zone'",
                           "outage over 5 min", "once in ", "30 days that miss 99.99%",
                           "Risk:      there are no replicas", "Defaults:", "slo.latency=1s",
                           "zone.returns=saved", "availability.png", "causes.png", "outages.png"));
    assert_null(strstr(run.out, "network.mtu"));
    assert_contains(cachequake("check", "s.yaml").out, "network.mtu: 1500");
    assert_null(strstr(cachequake("check", "s.yaml").out, "workload.rate"));

    assert_in_order(cachequake("explain", "a.sqlite", "--cause=a zone").out,
                    ARGUMENTS("A typical incident", "crashes", "1:00:00.000"));
    assert_refused(cachequake("explain", "a.sqlite", "--cause=zone"), "a zone");
    assert_refused(cachequake("explain", "a.sqlite", "--cause=stall", "--list"), "leave out");
    assert_in_order(cachequake("report", "a.sqlite", "--output=-").out,
                    ARGUMENTS("Availability is 99.99", "<img", "<h2>Causes", "<img", "<h2>The tail",
                              "<img", "<h2>Risks", "worst", "of “a zone”", "network.mtu"));
}

static void a_sweep_is_told_by_its_changes(void **state G_GNUC_UNUSED)
{
    write_file("s.yaml", SCENARIO);
    assert_in_order(cachequake(RUN, "--no-plot", "--set=sweep.slo.latency=[1s, 5s]").out,
                    ARGUMENTS("The unavailability is lower with “latency = 5s” than with “1s”",
                              "min a year", "change from 1s", "\n5s ", " -12"));
}

static void a_metric_may_apply_at_only_some_points(void **state G_GNUC_UNUSED)
{
#define READS "--set=workload.rate=100/s", "--set=run.metrics=[stale_read_rate, failovers]"
    struct outcome run =
        cachequake(RUN_FAILOVER, READS, "--set=sweep.redis.client.read-from=[primary, replica]");
    assert_status(run, 0);
    assert_in_order(run.out, ARGUMENTS("\nprimary ", "not measured here", "\nreplica ",
                                       "failovers is 1.00 at every point: the same in all 40"));
    assert_refused(cachequake(RUN_FAILOVER, READS), "measures stale_read_rate");
}

static void a_stalled_rollout_leads_the_answer(void **state G_GNUC_UNUSED)
{
    write_file("s.yaml",
               "model: redis-cluster\n"
               "faults: {up: {kind: rollout, target: node, at: 1s, for: 1s, wait-for: synced}}\n"
               "sweep: {faults.up.returns: [saved, new-identity]}\n"
               "run: {duration: 5min, replications: 4, metrics: [downtime_s]}\n");
    assert_contains(
        cachequake(RUN, "--no-plot").out,
        "\n\nThe chance that a rollout does not finish is 100% with “up.returns = new-identity”.");
}

static void kindred_defaults_are_counted_together(void **state G_GNUC_UNUSED)
{
    const char *out = cachequake(RUN_FAILOVER, "--set=redis.dataset=1GB").out;
    assert_in_order(out, ARGUMENTS("Defaults:", "redis.version=", "costs", "syncs"));
    assert_null(strstr(out, "fork-per-gb"));
}

static void a_default_that_follows_the_version_is_named_by_its_value(void **state G_GNUC_UNUSED)
{
    write_file("s.yaml", SCENARIO);
    assert_contains(cachequake("check", "s.yaml").out, "repl-backlog-size: 1mb\n");
    assert_contains(
        cachequake("check", "s.yaml", "--set=sweep.redis.version=[redis-8, valkey-9]").out,
        "repl-backlog-size: 1mb or 10mb\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scenario_test(a_memcached_crash_lists_no_default_for_what_it_saved),
        scenario_test(check_tells_of_faults_that_take_many_operations),
        scenario_test(the_answer_comes_before_its_causes_its_tail_and_the_risks),
        scenario_test(a_sweep_is_told_by_its_changes),
        scenario_test(a_metric_may_apply_at_only_some_points),
        scenario_test(a_stalled_rollout_leads_the_answer),
        scenario_test(kindred_defaults_are_counted_together),
        scenario_test(a_default_that_follows_the_version_is_named_by_its_value),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
