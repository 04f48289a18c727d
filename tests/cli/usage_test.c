#include "tests/cli/scenarios.h"

static void help_and_version_go_to_standard_output(G_GNUC_UNUSED void **state)
{
    assert_string_equal(cachequake("--version").out, "cachequake " CACHEQUAKE_VERSION "\n");
    assert_contains(cachequake("--help").out, "explain DB");
    struct outcome help = cachequake("run", "--help");
    assert_status(help, 0);
    assert_contains(help.out, "--set=PATH=VALUE");
    assert_string_equal(cachequake("help", "run").out, help.out);
    assert_refused(cachequake(NULL), "Usage:");
}

static void mistakes_get_the_nearest_name(G_GNUC_UNUSED void **state)
{
    assert_refused(cachequake("explian"), "did you mean 'explain'");
    assert_refused(cachequake("run", "mirror.yaml", "--sead=1"), "did you mean '--seed'");
    assert_refused(cachequake("run", "mirror.yaml", "--format", "jsn"), "did you mean 'json'");
}

static void bad_input_writes_nothing(G_GNUC_UNUSED void **state)
{
    assert_refused(cachequake("run"), "takes one SCENARIO");
    assert_refused(cachequake("run", "mirror.yaml", "failover.yaml"), "was given 2");
    assert_refused(cachequake("run", "absent.yaml"), "absent.yaml");
    assert_refused(cachequake("run", "mirror.yaml", "--jobs", "0"), "--jobs: expected");
    assert_refused(cachequake("run", "mirror.yaml", "--seed", "soon"), "--seed: expected");
    assert_refused(cachequake("run", "mirror.yaml", "--set", "memcached.mirors=2"), "mirrors");
    assert_refused(cachequake("run", "mirror.yaml", "--db", "."), "is not a file");
    assert_refused(cachequake("run", "mirror.yaml", "--db", ""), "is not a file");
    assert_refused(cachequake("plot", "results/absent.sqlite"), "no such database");
    assert_false(file_exists("results"));
}

static void common_slips_get_their_remedy(G_GNUC_UNUSED void **state)
{
    assert_refused(cachequake("check", "failover.yaml", "--set=slo.target=99.9"), "its % sign");
    assert_refused(cachequake("check", "failover.yaml", "--set=redis.shards=[3, 4]"), "`sweep`");
    assert_refused(cachequake("check", "failover.yaml", "--set=shards=4"), "is redis.shards");
}

static void a_file_of_the_wrong_kind_gets_the_remedy(G_GNUC_UNUSED void **state)
{
    assert_refused(cachequake("run", "nines"), "cachequake init nines > nines.yaml");
    assert_refused(cachequake("report", "mirror.yaml"), "the one that `run` wrote");
    assert_status(cachequake(RUN_FAILOVER), 0);
    assert_refused(cachequake("run", "a.sqlite"), "not a database");
}

static void an_error_names_its_point_of_the_sweep(G_GNUC_UNUSED void **state)
{
    assert_refused(cachequake("check", "failover.yaml", "--set=sweep.redis.shards=[3, 2000]",
                              "--set=sweep.case={small: {}, large: {redis.replicas: 2}}"),
                   "can be simulated (at the sweep's point redis.shards=2000, case=small)");
    assert_refused(cachequake("check", "failover.yaml", "--set=sweep.network.rtt.p99=[2ms, 1us]",
                              "--set=network.rtt={dist: lognormal, median: 1ms}"),
                   "(at the sweep's point network.rtt.p99=1us)");
    assert_null(strstr(cachequake("check", "mirror.yaml", "--set=memcached.ttl=x").err, "sweep"));
}

static void slot_takes_operands_or_lines(G_GNUC_UNUSED void **state)
{
    assert_string_equal(cachequake("slot", "foo", "123456789", "").out, "12182\n12739\n0\n");
    assert_string_equal(cachequake("slot", "--", "-{foo}", "é{foo}").out, "12182\n12182\n");
    struct outcome lines = program_finish(program_start(ARGUMENTS("slot")), "foo\r\n\nbar\nfoo");
    assert_string_equal(lines.out, "12182\n0\n5061\n12182\n");
}

static void check_prints_what_it_read_and_writes_nothing(G_GNUC_UNUSED void **state)
{
    struct outcome table = cachequake("check", "mirror.yaml", "--set", "workload.keys=1234");
    assert_status(table, 0);
    assert_contains(table.out, "keys: 1234");
    assert_contains(table.out, "2 points to simulate");
    assert_contains(cachequake("check", "failover.yaml", "--format", "json").out,
                    "\"primaries\": 3");
    assert_contains(cachequake("check", "failover.yaml", "--format", "csv").out, "primaries,3\n");
    assert_false(file_exists("results"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scenario_test(help_and_version_go_to_standard_output),
        scenario_test(mistakes_get_the_nearest_name),
        scenario_test(bad_input_writes_nothing),
        scenario_test(common_slips_get_their_remedy),
        scenario_test(a_file_of_the_wrong_kind_gets_the_remedy),
        scenario_test(an_error_names_its_point_of_the_sweep),
        scenario_test(slot_takes_operands_or_lines),
        scenario_test(check_prints_what_it_read_and_writes_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
