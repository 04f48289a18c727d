#include <signal.h>

#include "tests/cli/scenarios.h"

/* Far more work than any test waits for. */
#define ENDLESS "--set", "run={duration: 10s, replications: 100000000}"
#define BATCHES_MATCH_POINTS                                                                       \
    "SELECT (SELECT sum(batches_done) FROM points) = (SELECT count(*) FROM batches)"

/* Adds a whole study, then starts a second and waits until it has stored some batches. */
static GSubprocess *start_second_study(void)
{
    assert_status(cachequake(RUN_FAILOVER), 0);
    GSubprocess *process = program_start(ARGUMENTS(RUN_FAILOVER, ENDLESS, "--jobs", "1"));
    for (int tries = 0; tries < 1200; tries++) {
        if (*query("a.sqlite", "SELECT 1 FROM batches WHERE study = 2 LIMIT 1"))
            break;
        g_usleep(G_USEC_PER_SEC / 20);
    }
    return process;
}

static struct outcome signal_second_study(int signal_number)
{
    GSubprocess *process = start_second_study();
    g_subprocess_send_signal(process, signal_number);
    return program_finish(process, "");
}

static void an_interrupted_run_keeps_what_was_finished(G_GNUC_UNUSED void **state)
{
    struct outcome run = signal_second_study(SIGINT);
    assert_status(run, 130);
    assert_contains(run.out, "Partial:");
    assert_contains(run.err, "this study needs about");
    assert_string_equal(query("a.sqlite", "SELECT status FROM studies"), "complete\npartial");
    assert_string_equal(query("a.sqlite",
                              "SELECT partial, value > 0 FROM estimates WHERE study = 2 "
                              "AND point_number = 1 AND metric = 'promotion_ms'"),
                        "1|1");
    assert_string_equal(query("a.sqlite", BATCHES_MATCH_POINTS), "1");
}

static void a_killed_run_leaves_a_sound_file(G_GNUC_UNUSED void **state)
{
    assert_status(signal_second_study(SIGKILL), -SIGKILL);
    assert_contains(cachequake("explain", "a.sqlite").out, "study 1\n");
    assert_refused(cachequake("plot", "a.sqlite", "--study", "2"), "was killed");
    assert_string_equal(query("a.sqlite", "PRAGMA integrity_check"), "ok");
    assert_string_equal(query("a.sqlite", BATCHES_MATCH_POINTS), "1");
    assert_contains(cachequake(RUN_FAILOVER).out, "study 3");
}

static void resuming_a_live_run_takes_it_over(G_GNUC_UNUSED void **state)
{
    GSubprocess *first = start_second_study();
    assert_contains(
        cachequake(RUN_FAILOVER, ENDLESS, "--set", "run.max-time=100ms", "--resume").err,
        "study 2 goes on");
    assert_refused(program_finish(first, ""), "another run has resumed study 2");
    assert_string_equal(query("a.sqlite", "SELECT status FROM studies"), "complete\npartial");
    assert_string_equal(query("a.sqlite", BATCHES_MATCH_POINTS), "1");
}

#define RUN_LONGER RUN_FAILOVER, "--format=csv", "--set=run.replications=400"

static void a_full_disk_leaves_a_sound_file_to_resume(G_GNUC_UNUSED void **state)
{
    assert_status(cachequake(RUN_FAILOVER), 0);
    const char *earlier = query("a.sqlite", "SELECT * FROM estimates");
    g_autofree char *limit = g_strconcat(
        "--fsize=",
        query("a.sqlite",
              "SELECT (page_count + 6) * page_size FROM pragma_page_count, pragma_page_size"),
        NULL);
    struct outcome full = run_tool("prlimit", limit, CACHEQUAKE_BINARY, RUN_LONGER);
    assert_status(full, 3);
    assert_contains(full.err, "--resume");
    assert_string_equal(query("a.sqlite", "PRAGMA integrity_check"), "ok");
    assert_string_equal(query("a.sqlite", "SELECT * FROM estimates"), earlier);

    struct outcome resumed = cachequake(RUN_LONGER, "--resume");
    assert_contains(resumed.err, "study 2 goes on");
    assert_contains(cachequake(RUN_LONGER, "--resume").err, "study 2 is already complete");
    assert_string_equal(resumed.out, cachequake(RUN_LONGER).out);
}

static void max_time_ends_a_run_as_partial(G_GNUC_UNUSED void **state)
{
    struct outcome run =
        cachequake(RUN_FAILOVER, ENDLESS, "--set", "run.max-time=100ms", "--format", "json");
    assert_status(run, 0);
    assert_contains(run.out, "\"partial\": true");
    assert_string_equal(query("a.sqlite", "SELECT status FROM studies"), "partial");
}

static void runs_can_share_a_new_file(G_GNUC_UNUSED void **state)
{
    GSubprocess *processes[4];
    for (size_t i = 0; i < G_N_ELEMENTS(processes); i++)
        processes[i] = program_start(ARGUMENTS(RUN_FAILOVER));
    for (size_t i = 0; i < G_N_ELEMENTS(processes); i++)
        assert_status(program_finish(processes[i], ""), 0);
    assert_string_equal(query("a.sqlite", "SELECT count(*) FROM estimates "
                                          "WHERE metric = 'promotion_ms' GROUP BY point, value"),
                        "4");
}

static void assert_refused_untouched(const char *path, const char *reason)
{
    const char *before = file_checksum(path);
    assert_refused(cachequake("run", "mirror.yaml", "--db", path), reason);
    assert_refused(cachequake("plot", path), reason);
    assert_string_equal(file_checksum(path), before);
}

static void foreign_and_newer_files_are_left_alone(G_GNUC_UNUSED void **state)
{
    assert_refused_untouched("mirror.yaml", "not a cachequake database");
    write_file("one-byte", "\n");
    assert_refused_untouched("one-byte", "not a cachequake database");
    query("theirs.sqlite", "CREATE TABLE notes (text)");
    assert_refused_untouched("theirs.sqlite", "not a cachequake database");
    assert_status(cachequake(RUN_FAILOVER), 0);
    query("a.sqlite", "PRAGMA user_version = 999");
    assert_refused_untouched("a.sqlite", "newer cachequake");
}

static void a_folder_that_cannot_be_made_is_the_environments_fault(G_GNUC_UNUSED void **state)
{
    assert_status(cachequake("run", "mirror.yaml", "--db", "mirror.yaml/a.sqlite"), 3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scenario_test(an_interrupted_run_keeps_what_was_finished),
        scenario_test(a_killed_run_leaves_a_sound_file),
        scenario_test(resuming_a_live_run_takes_it_over),
        scenario_test(a_full_disk_leaves_a_sound_file_to_resume),
        scenario_test(max_time_ends_a_run_as_partial),
        scenario_test(runs_can_share_a_new_file),
        scenario_test(foreign_and_newer_files_are_left_alone),
        scenario_test(a_folder_that_cannot_be_made_is_the_environments_fault),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
