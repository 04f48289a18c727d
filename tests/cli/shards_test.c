#include <glib/gstdio.h>
#include <string.h>
#include <unistd.h>

#include "tests/cli/scenarios.h"

#define SWEEP "--set=sweep.redis.replicas=[1, 2]", "--set=run.replications=4"
#define RUN_CSV "run", "failover.yaml", "--no-plot", "--format=csv", SWEEP
#define RUN_PART(shard) RUN_CSV, "--db", "{shard}.sqlite", "--shard", shard
#define MERGE "merge", "--no-plot", "--format=csv", "all.sqlite"

static void parts_merge_in_any_order_and_count_once(G_GNUC_UNUSED void **state)
{
    assert_contains(cachequake(RUN_PART("1/2")).err, "Shard:     1 of 2");
    assert_contains(cachequake(RUN_CSV, "--shard", "2/2").err, "results/failover-shard-2.sqlite");
    const char *whole = cachequake(RUN_CSV).out;
    assert_int_equal(g_remove("failover.yaml"), 0);
    struct outcome merged =
        cachequake(MERGE, "results/failover-shard-2.sqlite", "1.sqlite", "1.sqlite");
    assert_status(merged, 0);
    assert_string_equal(merged.out, whole);
}

static void expectations_wait_for_the_merge(G_GNUC_UNUSED void **state)
{
    assert_status(cachequake(RUN_PART("1/2"), "--set", "expect.promotion_ms={max: 5ms}"), 0);
    assert_status(cachequake(RUN_PART("2/2"), "--set", "expect.promotion_ms={max: 5ms}"), 0);
    struct outcome merged = cachequake(MERGE, "1.sqlite", "2.sqlite");
    assert_status(merged, 1);
    assert_contains(merged.err, "at most 5 at redis.replicas=1");
}

static void missing_and_unfinished_parts_are_named(G_GNUC_UNUSED void **state)
{
    assert_status(cachequake(RUN_PART("3/3")), 0);
    assert_status(cachequake(RUN_PART("2/3")), 0);
    query("2.sqlite", "UPDATE studies SET status = 'running'");
    assert_refused(cachequake(MERGE, "2.sqlite", "3.sqlite"),
                   "missing shard 1/3, shard 2/3 (unfinished in 2.sqlite)");
    assert_refused(cachequake("merge", "2.sqlite", "./2.sqlite"), "both the output and a part");
    assert_refused(cachequake(MERGE, "failover.yaml"), "not a cachequake database");
    assert_refused(cachequake(MERGE), "then the parts");
    assert_false(file_exists("all.sqlite"));
}

static void mismatched_parts_are_refused(G_GNUC_UNUSED void **state)
{
    static const char *const cases[][2] = {{"--seed=2", "seed (1 and 2)"},
                                           {"--exact", "mode (default and exact)"},
                                           {"--set=redis.shards=4", "in the scenario"},
                                           {"--shard=2/3", "number of shards (2 and 3)"}};
    assert_status(cachequake(RUN_PART("1/2")), 0);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        assert_status(cachequake(RUN_PART("2/2"), cases[i][0]), 0);
        assert_refused(cachequake(MERGE, "1.sqlite", "2.sqlite"), cases[i][1]);
    }
    assert_false(file_exists("all.sqlite"));
}

#define WITH_FIRST_STAGE                                                                           \
    "--set=sweep=null", "--set=run={duration: 20s, precision: 50%, metrics: [promotion_ms]}"

static void parts_with_other_numbers_are_refused(G_GNUC_UNUSED void **state)
{
    assert_status(cachequake(RUN_PART("1/2"), WITH_FIRST_STAGE), 0);
    assert_status(cachequake(RUN_PART("2/2"), WITH_FIRST_STAGE), 0);
    query("1.sqlite", "UPDATE batch_sums SET histogram = 'damaged'");
    assert_refused(cachequake("merge", "damaged.sqlite", "1.sqlite", "2.sqlite"), "is damaged");
    assert_string_equal(query("damaged.sqlite", "SELECT count(*) FROM studies"), "0");
    query("2.sqlite", "UPDATE batch_sums SET xx = xx + 1 WHERE batch = 0");
    assert_refused(cachequake(MERGE, "1.sqlite", "2.sqlite"),
                   "other numbers from the same first stage");
    assert_false(file_exists("all.sqlite"));
}

static void files_count_by_content_and_not_by_place(G_GNUC_UNUSED void **state)
{
    write_file("here.csv", "1ms\n2ms\n");
    write_file("there.csv", "1ms\n2ms\n");
    assert_status(cachequake(RUN_PART("1/2"), "--set=network.rtt={file: here.csv}"), 0);
    assert_status(cachequake(RUN_PART("2/2"), "--set=network.rtt={file: there.csv}"), 0);
    assert_status(cachequake(MERGE, "1.sqlite", "2.sqlite"), 0);
    write_file("here.csv", "1ms\n3ms\n");
    assert_contains(
        cachequake(RUN_PART("1/2"), "--set=network.rtt={file: here.csv}", "--resume").err,
        "study 2 is new");
    assert_refused(cachequake(MERGE, "1.sqlite", "2.sqlite"), "a file that it names");
}

#define IS_NEW(...) (strstr(cachequake(__VA_ARGS__, "--resume").err, "is new") != NULL)

static void included_and_swept_files_count_too(G_GNUC_UNUSED void **state)
{
    write_file("redis.conf", "include more.conf\n");
    static const char *const ways[] = {"--set=redis.config-file=redis.conf",
                                       "--set=sweep.redis.config-file=[more.conf]",
                                       "--set=sweep.case={a: {redis.config-file: more.conf}}"};
    for (size_t i = 0; i < G_N_ELEMENTS(ways); i++) {
        write_file("more.conf", "repl-timeout 60\n");
        assert_true(IS_NEW(RUN_FAILOVER, ways[i]));
        assert_false(IS_NEW(RUN_FAILOVER, ways[i]));
        write_file("more.conf", "repl-timeout 61\n");
        assert_true(IS_NEW(RUN_FAILOVER, ways[i]));
    }
    /* A stored scenario runs from any folder. */
    assert_string_equal(
        query("a.sqlite", "SELECT count(*) FROM studies WHERE scenario LIKE '%/%.conf%'"), "6");
}

static struct outcome run_on_pipe(const char *setting, const char *shard, const char *input)
{
    return program_finish(program_start(ARGUMENTS(RUN_PART(shard), setting)), input);
}

static void pipes_count_to_their_last_line(G_GNUC_UNUSED void **state)
{
    static const char *const cases[][3] = {
        {"--set=workload={trace: /dev/stdin, rate: 10/s}", "a\nb\n", "a\nc\n"},
        {"--set=network.rtt={file: /dev/stdin}", "1ms\n2ms\n", "1ms\n3ms\n"}};
    g_autofree char *blank = g_strnfill(5 << 20, ' ');
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *one = g_strconcat(blank, "\n", cases[i][1], NULL);
        g_autofree char *other = g_strconcat(blank, "\n", cases[i][2], NULL);
        assert_status(run_on_pipe(cases[i][0], "1/2", one), 0);
        assert_status(run_on_pipe(cases[i][0], "2/2", other), 0);
        assert_refused(cachequake(MERGE, "1.sqlite", "2.sqlite"), "a file that it names");
        assert_status(run_on_pipe(cases[i][0], "2/2", one), 0);
        assert_status(cachequake(MERGE, "1.sqlite", "2.sqlite"), 0);
    }
}

static void a_bad_shard_is_refused(G_GNUC_UNUSED void **state)
{
    static const char *const shards[] = {"0/2", "3/2", "2", "1/0", "1/2/3", "", "1/9999999"};
    for (size_t i = 0; i < G_N_ELEMENTS(shards); i++)
        assert_refused(cachequake(RUN_PART(shards[i])), "expected auto or K/N");
}

#define IN_ARRAY_0_TO_3                                                                            \
    "env", "-i", "SLURM_ARRAY_TASK_MIN=0", "SLURM_ARRAY_TASK_MAX=3", "SLURM_ARRAY_TASK_ID=2"
#define RUN_AUTO CACHEQUAKE_BINARY, RUN_PART("auto")

static void the_shard_follows_from_a_slurm_array(G_GNUC_UNUSED void **state)
{
    assert_refused(run_tool("env", "-i", RUN_AUTO), "not started by");
    assert_refused(run_tool(IN_ARRAY_0_TO_3, RUN_AUTO), "SLURM_ARRAY_TASK_COUNT");
    assert_refused(run_tool(IN_ARRAY_0_TO_3, "SLURM_ARRAY_TASK_COUNT=3", RUN_AUTO), "has gaps");
    assert_contains(run_tool(IN_ARRAY_0_TO_3, "SLURM_ARRAY_TASK_COUNT=4", RUN_AUTO).err, "3 of 4");
    assert_contains(run_tool(IN_ARRAY_0_TO_3, "SLURM_ARRAY_TASK_COUNT=4", "OMPI_COMM_WORLD_SIZE=2",
                             "OMPI_COMM_WORLD_RANK=1", RUN_AUTO)
                        .err,
                    "6 of 8");
}

static void real_mpi_ranks_share_one_file(G_GNUC_UNUSED void **state)
{
    assert_status(run_tool("mpirun", geteuid() == 0 ? "--allow-run-as-root" : "--quiet",
                           "--oversubscribe", "--host", "localhost", "-n", "3", CACHEQUAKE_BINARY,
                           RUN_FAILOVER, SWEEP, "--shard", "auto"),
                  0);
    assert_string_equal(query("a.sqlite", "SELECT shard, shards FROM studies ORDER BY 1"),
                        "1|3\n2|3\n3|3");
    assert_string_equal(cachequake(MERGE, "a.sqlite").out, cachequake(RUN_CSV).out);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scenario_test(parts_merge_in_any_order_and_count_once),
        scenario_test(expectations_wait_for_the_merge),
        scenario_test(missing_and_unfinished_parts_are_named),
        scenario_test(mismatched_parts_are_refused),
        scenario_test(parts_with_other_numbers_are_refused),
        scenario_test(files_count_by_content_and_not_by_place),
        scenario_test(included_and_swept_files_count_too),
        scenario_test(pipes_count_to_their_last_line),
        scenario_test(a_bad_shard_is_refused),
        scenario_test(the_shard_follows_from_a_slurm_array),
        scenario_test(real_mpi_ranks_share_one_file),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
