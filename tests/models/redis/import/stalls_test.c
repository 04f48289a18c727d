/* How many stalls a file shows, and over what period. */
#include "models/redis/import/stalls.h"

#include "tests/support/input_error.h"
#include "tests/support/program.h"

#define SAMPLE(name) SOURCE_DIR "/tests/data/samples/" name
#define RANGE " -- 15.00 seconds range\n"
#define START_S 1798873800

struct stalls {
    unsigned count;
    double longest_ms, period_s;
};

static struct measurement_request request_for(const char *file, const char *rows)
{
    return (struct measurement_request){file, .forms = redis_stall_forms, .of_events = true, rows};
}

static void assert_request(struct measurement_request request, struct stalls expected)
{
    g_autoptr(GError) error = NULL;
    struct measurements read;
    if (!measurements_read(request, &read, &error))
        fail_msg("%s", error->message);
    assert_int_equal(read.samples_ns->len, expected.count);
    assert_near(g_array_index(read.samples_ns, double, expected.count - 1),
                expected.longest_ms * 1e6, 1e-9);
    assert_near(read.watched_ns / 1e9, expected.period_s, 0.002);
    measurements_clear(&read);
}

static void assert_stalls(const char *text, struct stalls expected)
{
    write_file("input", text);
    assert_request(request_for("input", NULL), expected);
}

static void assert_unreadable(const char *text, const char *message)
{
    write_file("input", text);
    g_autoptr(GError) error = NULL;
    struct measurements read;
    assert_false(measurements_read(request_for("input", NULL), &read, &error));
    assert_input_error(error, message);
    measurements_clear(&read);
}

static GString *contents(const char *file)
{
    g_autofree char *text = NULL;
    assert_true(g_file_get_contents(file, &text, NULL, NULL));
    return g_string_new(text);
}

static void a_restart_is_no_stall(G_GNUC_UNUSED void **state)
{
    /* Three whole windows, 124 probes before the restart and 92 in the unfinished one. */
    const struct stalls expected = {2, 695, 9.02 + 1.26 + 1.63};
    g_autoptr(GString) log = contents(SAMPLE("latency-history-restart.txt"));
    assert_stalls(log->str, expected);
    g_autofree char *damaged = g_strconcat(log->str, "what?\n", NULL);
    assert_unreadable(damaged, "input:1070: not a line");
    g_string_replace(log, "\n", "\r\n", 0);
    assert_stalls(log->str, expected);
    g_string_replace(log, "\r\n", "\r", 0);
    assert_stalls(log->str, expected);

#define RESTART "0,40,0.00,100\n\r\033[0KReconnecting... 1\r\r\033[0K0,1001,9.00,101\n"
    assert_stalls(RESTART "0,1001,8.00,150\n" RANGE, (struct stalls){1, 40, 1});
    assert_stalls(RESTART "0,3000,30.00,150\n" RANGE, (struct stalls){2, 3000, 1});
    assert_stalls(RESTART RANGE "0,50,0.10,9\n" RANGE, (struct stalls){2, 50, 16});
    assert_stalls("0,20,0.10,9\n" RANGE "\r\033[0KReconnecting... 1\r", (struct stalls){1, 20, 15});
}

static void a_log_may_be_cut_anywhere(G_GNUC_UNUSED void **state)
{
    static const char *const lines[][2] = {
        {"0,695,10.00,100\n", "0,0,0.00,1\n0,0,0.00,2\n"},
        {"0 695 10.00 100\n", "1 1 1.00 1\n0 1 0.50 2\n"},
        {"0.031,695.000,10.000,100\n", "0.031,0.031,0.031,1\n0.031,0.031,0.031,2\n"},
        {"{\"min\": 0, \"max\": 695, \"avg\": 10.00, \"count\": 100}\n", ""},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(lines); i++) {
        const char *line = lines[i][0];
        g_autofree char *rest = g_strconcat(line, " -- 15.00 seconds rang", NULL);
        for (int kept = 0; kept <= (int)strlen(rest); kept++) {
            g_autofree char *cut =
                g_strdup_printf("%s" RANGE "%s%s%.*s", line, line, line, kept, rest);
            assert_stalls(cut, (struct stalls){2, 695, 17});
            g_autofree char *appended = g_strconcat(cut, lines[i][1], NULL);
            assert_stalls(appended, (struct stalls){2, 695, 17.01});
        }
    }
    assert_unreadable("0,1,0.10,7\n0,69\n0,1,0.10,9\n" RANGE, "input:2: not a line");
}

static void reads_fractional_milliseconds(G_GNUC_UNUSED void **state)
{
    static const char *const logs[] = {
        "0.031,250.336,0.103,812\n" RANGE,
        "0.031 250.336 0.103 812 0.089 0.315\n" RANGE,
        "0,031;250,336;0,103;812\n" RANGE,
        "min: 0.031, max: 250.336, avg: 0.103 (812 samples), p50: 0.089" RANGE,
        "{\"min\": 0.031, \"max\": 250.336, \"avg\": 0.103, \"count\": 812}\n" RANGE,
    };
    for (size_t i = 0; i < G_N_ELEMENTS(logs); i++)
        assert_stalls(logs[i], (struct stalls){1, 250.336, 15});
    assert_stalls("0.031 250.336 0.103 812\n", (struct stalls){1, 250.336, 0});
}

/* Newest first, one entry a minute. */
static void append_slow_log(GString *log, int newest, int oldest, int minutes_before_first)
{
    for (int id = newest; id >= oldest; id--)
        g_string_append_printf(log, "%d\n%d\n20000\nkeys\n*\n192.0.2.1:4000\n\n", id,
                               START_S + 60 * (minutes_before_first + id));
}

static void a_truncated_slow_log_covers_its_own_period(G_GNUC_UNUSED void **state)
{
    g_autoptr(GString) log = g_string_new("");
    append_slow_log(log, 9, 0, 0);
    assert_stalls(log->str, (struct stalls){10, 20, 0});
    append_slow_log(log, 14, 5, 0);
    append_slow_log(log, 4, 0, 15); /* After a restart. */
    assert_stalls(log->str, (struct stalls){20, 20, 0});
    append_slow_log(log, 59, 50, 15);
    assert_stalls(log->str, (struct stalls){30, 20, 30 * 60});
    append_slow_log(g_string_truncate(log, 0), 199, 190, 0);
    write_file("slow.txt", log->str);
    struct outcome init = cachequake("init", "--stalls=slow.txt", "--watched=1h");
    assert_contains(init.out, "every: 1min ");
    assert_contains(init.err, "it covers 10min, which is used in place of --watched");
    assert_contains(init.err, "10 of the 200 entries");
}

static void the_ids_of_a_slow_log_bound_the_rate_of_a_burst(G_GNUC_UNUSED void **state)
{
    g_autoptr(GString) log = g_string_new("");
    append_slow_log(log, 199, 190, 0);
    write_file("slow.txt", log->str);
    const char *in_a_second = "--stalls=" SAMPLE("slowlog-get-truncated.txt");
    assert_contains(cachequake("init", "--stalls=slow.txt", "--watched=200h").out, "every: 1h ");
    struct outcome init = cachequake("init", in_a_second, "--watched=200h");
    assert_contains(init.out, "every: 1h ");
    assert_contains(init.err, "all 200 are taken to fall within --watched");
    assert_refused(cachequake("init", in_a_second), "only the newest 10 of 200 entries");
}

static void reads_replies_in_csv_and_json(G_GNUC_UNUSED void **state)
{
#define AWKWARD "\"set\",\"a\\\",0,1798873800,999999,\\\\\",\"[x] y\""
    static const char *const dumps[] = {
        "1798873800,51,1798873860,250\n",
        "1798873800,51,1798873860,250\n1798873800,51,1798873860,250\n",
        "[[1798873800,51],[1798873860,250]]\n",
        "[\n  [\n    1798873800,\n    51\n  ],\n  [\n    1798873860,\n    250\n  ]\n]\n",
        "1,1798873860,51000," AWKWARD ",\"192.0.2.1:4000\",\"\","
        "0,1798873800,250000,\"keys\",\"*\",\"192.0.2.1:4000\",\"\"\n",
        "[[1,1798873860,51000,[" AWKWARD "],\"192.0.2.1:4000\",\"\"],"
        "[0,1798873800,250000,[\"keys\",\"*\"],\"192.0.2.1:4000\",\"\"]]\n",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(dumps); i++)
        assert_stalls(dumps[i], (struct stalls){2, 250, 0});
    assert_stalls("id,time,duration_ms,command,client\n7,1798873860,51,\"keys\",\"web\"\n",
                  (struct stalls){1, 51, 0});
}

static void append_history(GString *log, int first, int count)
{
    for (int minute = first; minute < first + count; minute++)
        g_string_append_printf(log, "%d\n25\n", START_S + 60 * minute);
}

static void a_full_history_covers_its_own_period(G_GNUC_UNUSED void **state)
{
    g_autoptr(GString) log = g_string_new("");
    append_history(log, 0, 159);
    assert_stalls(log->str, (struct stalls){159, 25, 0});
    append_history(log, 159, 1);
    assert_stalls(log->str, (struct stalls){160, 25, 160 * 60});
    append_history(log, 40, 160);
    assert_stalls(log->str, (struct stalls){200, 25, 200 * 60});
    append_history(log, 9000, 160);
    assert_stalls(log->str, (struct stalls){360, 25, 360 * 60});
}

/* Each digit is a row of that many seconds. Rows are a minute apart, or ever further. */
static const char *series(const char *digits, int step_s, int growth_s)
{
    static char text[4096];
    int length = g_snprintf(text, sizeof text, "%sstall_s\n", step_s ? "time," : "");
    for (int i = 0; digits[i]; i++) {
        if (step_s)
            length += g_snprintf(text + length, 20, "%d,", START_S + i * (step_s + i * growth_s));
        length += g_snprintf(text + length, 20, "%c\n", digits[i]);
    }
    return text;
}

static void a_gauge_shows_a_stall_when_it_changes(G_GNUC_UNUSED void **state)
{
    assert_request(request_for(SAMPLE("stalls-gauge.csv"), NULL), (struct stalls){7, 609, 86400});
    assert_stalls(series("999922220033", 60, 0), (struct stalls){2, 3000, 720});
    assert_stalls(series("330022229999", -60, 0), (struct stalls){2, 3000, 720});
    assert_stalls(series("000400000500", 60, 0), (struct stalls){2, 5000, 720});
    assert_unreadable(series("222222222222", 60, 0), "shows no event");
    assert_request(request_for("input", "events"), (struct stalls){12, 2000, 0});
    assert_unreadable(series("444422223333", 0, 0), "'rows: gauge' or 'rows: events'");
    assert_request(request_for("input", "gauge"), (struct stalls){2, 3000, 0});

    g_autoptr(GString) nodes = g_string_new("time,node,stall_s\n");
    for (int minute = 0; minute < 20; minute++)
        g_string_append_printf(nodes, "%1$d,a,1\n%1$d,b,2\n", START_S + 60 * minute);
    assert_unreadable(nodes->str, "export one node's");
}

static void other_tables_keep_every_row(G_GNUC_UNUSED void **state)
{
    assert_stalls(series("444422223333", 60, 60), (struct stalls){12, 4000, 0});
    assert_stalls(series("232234323243", 60, 0), (struct stalls){12, 4000, 0});
    assert_stalls(series("222233334444", 0, 0), (struct stalls){12, 4000, 0});
    write_file("input", series("444422223333", 60, 0));
    assert_request((struct measurement_request){.file = "input"}, (struct stalls){12, 4000, 0});
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(a_restart_is_no_stall),
        scratch_test(a_log_may_be_cut_anywhere),
        scratch_test(reads_fractional_milliseconds),
        scratch_test(a_truncated_slow_log_covers_its_own_period),
        scratch_test(the_ids_of_a_slow_log_bound_the_rate_of_a_burst),
        scratch_test(reads_replies_in_csv_and_json),
        scratch_test(a_full_history_covers_its_own_period),
        scratch_test(a_gauge_shows_a_stall_when_it_changes),
        scratch_test(other_tables_keep_every_row),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
