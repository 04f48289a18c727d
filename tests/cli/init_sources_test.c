/* `init` on INFO, CLUSTER SHARDS, a sentinel.conf and a folder of `collect`'s. */
#include <glib/gstdio.h>
#include <jansson.h>

#include "models/redis/import/info.h"
#include "tests/support/live.h"

#define SEEDS SOURCE_DIR "/fuzz/seeds/"

static const char *drafted(struct outcome init)
{
    assert_status(init, 0);
    write_file("draft.yaml", init.out);
    return init.out;
}

static void shards_read_as_nodes_do_in_every_format(G_GNUC_UNUSED void **state)
{
    struct redis servers[3] = {{.options = "--cluster-announce-hostname cache-1.example"}};
    redis_form_cluster(servers, 3, 2);
    write_file("layout.txt", redis_cli(servers, "cluster nodes"));
    const char *expected = drafted(cachequake("init", "--nodes=layout.txt"));
    for (const char *const *format = ARGUMENTS("--raw", "--no-raw", "-3 --raw", "-3 --no-raw",
                                               "--csv", "--json", "-2 --json");
         *format; format++) {
        write_file("layout.txt", redis_cli(servers, "%s cluster shards", *format));
        assert_string_equal(drafted(cachequake("init", "--nodes=layout.txt")), expected);
    }
    write_file("layout.txt", "slots\n0\n16383\nnodes\nid\n");
    assert_refused(cachequake("init", "--nodes=layout.txt"), "give the whole reply");
    for (int i = 0; i < 3; i++)
        redis_kill(&servers[i]);
}

static void check_commands(const json_t *commands)
{
    enum { NAME, FLAGS = 2, SUBCOMMANDS = 9 };
    for (size_t i = 0; i < json_array_size(commands); i++) {
        const json_t *command = json_array_get(commands, i);
        const char *name = json_string_value(json_array_get(command, NAME));
        g_autofree char *flags = json_dumps(json_array_get(command, FLAGS), 0);
        struct server_info info = info_unknown();
        info_count_calls(&info, name, 1);
        if ((info.numbers[INFO_WRITES] == 1) != !!strstr(flags, "\"write\""))
            fail_msg("%s has the flags %s", name, flags);
        check_commands(json_array_get(command, SUBCOMMANDS));
    }
}

static void info_gives_the_version_the_size_and_the_writes(G_GNUC_UNUSED void **state)
{
    struct redis server = {0};
    redis_form_cluster(&server, 1, 1);
    json_auto_t *commands = json_loads(redis_cli(&server, "--json command"), 0, NULL);
    assert_true(json_array_size(commands) > 100);
    if (strstr(redis_cli(&server, "info server"),
               "redis_version:7.0")) /* Later ones add commands. */
        check_commands(commands);
    write_file("info.txt", redis_cli(&server, "info"));
    redis_kill(&server);
    assert_true(
        line_matches("dataset: \\S+B +# measured", drafted(cachequake("init", "--info=info.txt"))));

    const char *draft = drafted(cachequake("init", "--info=" SEEDS "import/info.txt"));
    for (const char *const *line =
             ARGUMENTS("version: valkey-8.1 ", "dataset: 1.86GB ", "memory-per-key: 400B ",
                       "fork-per-gb: 16.1ms ", "write-rate: 50/s ", "workload: {rate: 600/s");
         *line; line++)
        assert_contains(draft, *line);
    write_file("info.txt", "redis_version:6.2.7\r\nredis_mode:standalone\r\n");
    assert_refused(cachequake("init", "--info=info.txt"), "--sentinel");
    assert_contains(
        cachequake("init", "--info=info.txt", "--config=" SEEDS "import/sentinel.conf").err,
        "Redis 6.2.7 is not modelled");
    assert_refused(cachequake("init", "--info=" SEEDS "import/sentinel.conf"),
                   "no line gives redis_version");
}

static void sentinels_are_placed_by_their_addresses(G_GNUC_UNUSED void **state)
{
    const char *draft = drafted(cachequake("init", "--sentinel=" SEEDS "import/sentinel.conf"));
    assert_contains(draft, "machines: [machine-2, machine-0, machine-1]");
    assert_contains(draft, "down-after-milliseconds: 5000 ");
    assert_null(strstr(draft, "hunter2"));
    write_file("fresh.conf", "sentinel monitor main 192.0.2.1 6379 3\n");
    assert_true(line_matches("sentinels: 5 +# assumed",
                             drafted(cachequake("init", "--config=fresh.conf"))));
    write_file("fresh.conf", "port 26379\nsentinel monitor main 192.0.2.1 6379\n");
    assert_refused(cachequake("init", "--config=fresh.conf"),
                   "fresh.conf:2: expected a whole number for quorum");
}

static void a_folder_gives_the_time_that_was_really_watched(G_GNUC_UNUSED void **state)
{
    assert_refused(cachequake("init", "--from=."), "not a folder that `collect");
    assert_status(run_tool("cp", SEEDS "journal/events.jsonl", "events.jsonl"), 0);
    assert_status(
        run_tool("cp", SOURCE_DIR "/tests/data/samples/nodes-redis7-healthy.txt", "nodes.txt"), 0);
    /* Two runs of 10 h, less a pause of 2 h. One stall was a fork, and the last line is cut short.
     */
    const char *draft = drafted(cachequake("init", "--from=."));
    assert_contains(draft, "measured: 2 in 18h of node time");
    assert_contains(draft, "[700ms, 2.5s]");
    assert_contains(draft, "measured: 2 in 10.8d of node time"); /* With its uptime. */
    assert_contains(draft, "unseen-stall:");
    assert_contains(cachequake("check", "draft.yaml").out,
                    "faults.restart: its rate was measured from only 2");
    write_file("events.jsonl", "{\"at\": \"soon\"}\n");
    assert_refused(cachequake("init", "--from=."), "events.jsonl:1: not an entry");
}

static double failovers_by(const char *fit)
{
    json_auto_t *result = json_loads(
        cachequake("run", "few.yaml", "--format=json", "--no-plot", "--jobs=1", "--set", fit).out,
        0, NULL);
    const json_t *estimates = json_object_get(result, "estimates");
    for (size_t i = 0; i < json_array_size(estimates); i++) {
        const json_t *row = json_array_get(estimates, i);
        if (g_str_equal(json_string_value(json_object_get(row, "metric")), "failovers_per_year"))
            return json_number_value(json_object_get(row, "value"));
    }
    return 0;
}

static void a_rate_from_few_events_has_a_heaviest_fit(G_GNUC_UNUSED void **state)
{
    write_file("few.yaml", "model: redis-cluster\nrun: {metrics: [failovers_per_year]}\n"
                           "faults: {it: {kind: crash, target: primary, every: 1y, seen: 2, for: "
                           "{samples: [1min x2]}}}\n");
    assert_near(failovers_by("what-if.stall-fit=best"), 3, 0.1);
    assert_near(failovers_by("what-if.stall-fit=heaviest"), 3 * 7.225 / 2, 0.1);
    assert_refused(cachequake("check", "few.yaml", "--set=faults.it.for={samples: [1s x99999999]}"),
                   "limit of");
    assert_refused(cachequake("check", "few.yaml", "--set=faults.it.for={samples: [80]}"),
                   "80ms x3");
}

static void a_long_log_is_rounded_but_keeps_its_longest(G_GNUC_UNUSED void **state)
{
    g_autoptr(GString) stalls = g_string_new("stall (ms)\n");
    for (int i = 1; i <= 200000; i++)
        g_string_append_printf(stalls, "%.3f\n", 20 + 91234.0 / i);
    write_file("stalls.csv", stalls->str);
    assert_true(strlen(drafted(cachequake("init", "--stalls=stalls.csv", "--watched=1y"))) < 30000);
    assert_int_equal(g_remove("stalls.csv"), 0);
    assert_true(line_matches("stalls +200000\n +longest_stall_ms +91254\n",
                             cachequake("check", "draft.yaml", "--exact").out));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(shards_read_as_nodes_do_in_every_format),
        scratch_test(info_gives_the_version_the_size_and_the_writes),
        scratch_test(sentinels_are_placed_by_their_addresses),
        scratch_test(a_folder_gives_the_time_that_was_really_watched),
        scratch_test(a_rate_from_few_events_has_a_heaviest_fit),
        scratch_test(a_long_log_is_rounded_but_keeps_its_longest),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
