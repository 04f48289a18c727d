/* docs/reference/limits.md: what is past a limit is refused before it takes memory or time. */
#include <unistd.h>

#include "tests/cli/scenarios.h"

#ifdef __SANITIZE_ADDRESS__ /* It reserves terabytes of addresses. */
#define CONFINED "prlimit"
#else
/* Twice the promised second, for a busy machine. */
#define CONFINED "prlimit", "--as=300000000", "--cpu=2"
#endif
#define confined(...) run_tool(CONFINED, CACHEQUAKE_BINARY, __VA_ARGS__)

static const char *const commands[] = {"check", "run", "tune"};

/* `item` is a format that gets each number from 1 to `count`. Free it. */
static char *repeated(const char *before, const char *item, int count, const char *after)
{
    GString *text = g_string_new(before);
    for (int i = 1; i <= count; i++)
        g_string_append_printf(text, item, i);
    return g_string_free(g_string_append(text, after), FALSE);
}

static void too_many_nodes_keys_and_jobs(G_GNUC_UNUSED void **state)
{
    static const char *const cases[][4] = {
        {"failover.yaml", "--set=redis.shards=1501", "--exact", "at most 3000"},
        {"failover.yaml", "--set=workload={rate: 1/s, keys: 1e8, clients: 5001}", "--exact",
         "at most 5000"},
        {"failover.yaml", "--jobs=1025", "--exact", "1 to 1024"},
        {"failover.yaml", "--shard=1/100001", "--exact", "100000"},
        {"mirror.yaml", "--set=memcached.nodes=16385", "--exact", "1 to 16384"},
        {"mirror.yaml", "--set=memcached.mirrors=9", "--exact", "1 to 8"},
        {"mirror.yaml", "--set=workload.clients=1e6", "--exact", "the limit is 65535"},
        {"mirror.yaml", "--set=workload.clients=1000", "--set=memcached.nodes=5001",
         "at most 10000000"},
        {"mirror.yaml", "--set=faults.a={kind: crash, target: node, every: 1ms, for: 1s}",
         "--set=memcached.nodes=6", "over 10000 times a second"},
        {"mirror.yaml", "--set=workload.keys=100000001", "--exact", "1 to 100000000"},
        {"mirror.yaml", "--set=workload.keys=1e8", "--set=run.duration=1s", "at most 50000000"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_refused(confined("run", cases[i][0], cases[i][1], cases[i][2]), cases[i][3]);
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        assert_refused(confined(commands[i], cases[0][0], cases[0][1]), cases[0][3]);
    assert_false(file_exists("results"));
}

static void assert_text_refused(char *text, const char *part)
{
    write_file("large.yaml", text);
    g_free(text);
    assert_refused(confined("check", "large.yaml"), part);
}

static void too_much_yaml(G_GNUC_UNUSED void **state)
{
    assert_text_refused(g_strnfill(100000, '['), "limit of 32 levels");
    assert_text_refused(repeated("[", "%d,", 100001, "]"), "limit of 100000 values");
    assert_text_refused(repeated("", "# %80d\n", 20000, ""), "larger than the limit of 1 MB");
    g_autofree char *list = repeated("a: &a [", "%d,", 1000, "]\nb: &b {");
    assert_text_refused(repeated(list, "%d: *a,", 1000, "}"), "limit of 100000 values");
    g_autofree char *word = repeated("model: memcached\nname: &a a", "%09d", 50000, "\nsweep: {");
    assert_text_refused(repeated(word, "%d: *a,", 20000, "}"), "aliases stand for more than");
    assert_refused(confined("check", "/dev/zero"), "limit of 1 MB");
}

/* Gives the program an endless pipe of one line. */
#define confined_after_yes(line, ...)                                                              \
    run_tool("sh", "-c", "yes \"$0\" | \"$@\"", line, CONFINED, CACHEQUAKE_BINARY, __VA_ARGS__)

static void too_large_a_file(G_GNUC_UNUSED void **state)
{
    static const char *const cases[][3] = {
        {"1ms", "--set=network.rtt={file: /dev/stdin}", "limit of 100 MB"},
        {"# a note", "--set=redis.nodes-file=/dev/stdin", "limit of 16 MB"},
        {"hz 10", "--set=redis.config-file=/dev/stdin", "limit of 16 MB"},
        {"a zone-a", "--set=redis.zones-file=/dev/stdin", "limit of 16 MB"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_refused(confined_after_yes(cases[i][0], commands[i % G_N_ELEMENTS(commands)],
                                          "failover.yaml", cases[i][1]),
                       cases[i][2]);
    assert_refused(confined_after_yes("#", "check", "/dev/stdin"), "limit of 1 MB");
    assert_refused(run_tool("sh", "-c", "yes 1s | head -n 20000001 | \"$@\"", "sh", CONFINED,
                            CACHEQUAKE_BINARY, "check", "failover.yaml", cases[0][1]),
                   "limit of 20000000 lines");

    g_autofree char *nodes = repeated("", "%040d :1@2 master - 0 0 1 connected\n", 10001, "");
    write_file("nodes.txt", nodes);
    assert_refused(confined("init", "--nodes", "nodes.txt"),
                   ":10001: more than the limit of 10000");
    g_autofree char *log = repeated("", "0 9 4.50 %d\n", 9, " -- 15.00 seconds range\n");
    write_file("log.txt", log);
    assert_int_equal(truncate("log.txt", 65 << 20), 0);
    assert_refused(confined("init", "--stalls", "log.txt"), ":11: the line is longer than 64 MB");
}

static void a_trace_is_refused_without_reading_it_all(G_GNUC_UNUSED void **state)
{
    static const char trace[] = "--set=workload={trace: /dev/stdin}",
                      duration[] = "--set=run.duration=1s";
    g_autofree char *long_key = g_strnfill(251, 'k');
    assert_refused(confined_after_yes("key", "run", "mirror.yaml", trace), "no steady state");
    assert_refused(confined_after_yes("key", "check", "mirror.yaml",
                                      "--set=workload.trace=/dev/stdin", duration),
                   "the trace decides this");
    assert_refused(confined_after_yes(long_key, "tune", "failover.yaml", trace),
                   "shorten it to 250");
    assert_refused(run_tool("sh", "-c", "tr '\\0' k </dev/zero | \"$@\"", "sh", CONFINED,
                            CACHEQUAKE_BINARY, "check", "mirror.yaml", trace, duration),
                   ":1: the line is longer than 64 MB");
}

static void too_large_a_sweep(G_GNUC_UNUSED void **state)
{
    g_autofree char *many = repeated("--set=sweep.workload.clients=[", "%d,", 5001, "]");
    assert_refused(confined("check", "mirror.yaml", many), "limit of 10000 combinations");

    assert_text_refused(repeated("model: memcached\nsweep: {", "faults.f%d.at: [1s],", 201, "}"),
                        "limit of 200 paths");
    assert_text_refused(
        repeated("model: memcached\nsweep: {case: {a: {", "faults.f%d.at: 1s,", 201, "}}}"),
        "limit of 200 paths");

    g_autofree char *sweep = repeated("--set=sweep.network.zones=[", "%d,", 1000, "]");
    g_autofree char *faults =
        repeated("--set=faults={", "f%d: {kind: crash, target: node, at: 1s},", 1000, "}");
    assert_refused(confined("check", "failover.yaml", sweep, faults), "limit of 20 MB");
    static const char *const cases[][3] = {
        {"failover.yaml", "--set=workload={rate: 1/s, keys: 1e8}", "--exact"},
        {"failover.yaml", "--set=redis.reshard={at: 1s, keys: 1e8}", "--exact"},
        {"mirror.yaml", "--set=memcached.nodes=16384", "--set=memcached.placement=ketama"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_refused(confined("check", cases[i][0], sweep, cases[i][1], cases[i][2]),
                       "the limit is 4000 MB for all 1000");
}

static void a_late_point_is_refused_before_any_table_is_built(G_GNUC_UNUSED void **state)
{
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        assert_refused(confined(commands[i], "failover.yaml",
                                "--set=workload={rate: 1/s, keys: 1e8}",
                                "--set=sweep.redis.shards=[3, 4, 5, 1501]"),
                       "at most 3000");
    assert_refused(confined("run", "mirror.yaml", "--set=workload.keys=1e8",
                            "--set=sweep.workload.clients=[1, 2, 3, 65535]"),
                   "the limit is 65535");
}

static void many_faults_and_many_points_on_the_same_keys_are_cheap(G_GNUC_UNUSED void **state)
{
    g_autofree char *faults = repeated("model: redis-cluster\nrun: {duration: 2s}\nfaults: {",
                                       "F_%d: {kind: crash, target: node, at: 1s},", 9000, "}");
    write_file("faults.yaml", faults);
    assert_status(confined("check", "faults.yaml"), 0);
    g_autofree char *sweep = repeated("--set=sweep.network.rtt=[", "%dus,", 1000, "]");
    assert_status(
        confined("check", "failover.yaml", sweep, "--set=workload={rate: 1/s, keys: 1e6}"), 0);
}

static void sampling_makes_room_for_more_clients(G_GNUC_UNUSED void **state)
{
    static const char clients[] = "--set=workload={rate: 30000/s, clients: 50000}";
    assert_status(cachequake(RUN_FAILOVER, clients, "--set=run.replications=2"), 0);
    assert_refused(confined("check", "failover.yaml", clients, "--exact"), "at most 5000");
}

static void running_out_of_memory_is_no_crash(G_GNUC_UNUSED void **state)
{
#ifdef __SANITIZE_ADDRESS__
    skip();
#endif
    struct outcome outcome = run_tool("prlimit", "--as=200000000", CACHEQUAKE_BINARY, "check",
                                      "failover.yaml", "--set=workload={rate: 1/s, keys: 1e8}");
    assert_status(outcome, 3);
    assert_contains(outcome.err, "out of memory");
}

/* The database cannot be made, so nothing is simulated. */
static void a_study_that_may_outgrow_the_machine_says_so(G_GNUC_UNUSED void **state)
{
    struct outcome outcome = confined(
        "run", "failover.yaml", "--db=failover.yaml/db", "--jobs=1000", "--set=redis.shards=1500",
        "--set=network.zones=3", "--set=faults={f: {kind: crash, target: zone, at: 1s}}");
    assert_contains(outcome.err, "may need 46125 GB of memory");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scenario_test(too_many_nodes_keys_and_jobs),
        scenario_test(too_much_yaml),
        scenario_test(too_large_a_file),
        scenario_test(a_trace_is_refused_without_reading_it_all),
        scenario_test(too_large_a_sweep),
        scenario_test(a_late_point_is_refused_before_any_table_is_built),
        scenario_test(many_faults_and_many_points_on_the_same_keys_are_cheap),
        scenario_test(sampling_makes_room_for_more_clients),
        scenario_test(running_out_of_memory_is_no_crash),
        scenario_test(a_study_that_may_outgrow_the_machine_says_so),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
