/* Names that a shell, SQL, gnuplot, a browser or a spreadsheet might act on stay plain text. */
#include "tests/cli/scenarios.h"

#define NAME "=1+2 it's \"q\" `touch x` $(touch y) <script> 日本語"
#define NAME_IN_YAML "'=1+2 it''s \"q\" `touch x` $(touch y) <script> 日本語'"

static const char scenario[] = NAME ".yaml";

/* The study takes its name from the file, and the one case of its sweep has that name too. */
static int enter_with_names(void **state)
{
    int failed = scratch_enter(state);
    write_file(NAME ".csv", "1ms\n2ms\n");
    write_file(
        scenario,
        "model: redis-cluster\n"
        "description: " NAME_IN_YAML "\n"
        "redis: {shards: 3, replicas: 1, cluster-node-timeout: 2000}\n"
        "network: {rtt: {file: '=1+2 it''s \"q\" `touch x` $(touch y) <script> 日本語.csv'}}\n"
        "faults: {outage: {kind: crash, target: primary, at: 1s}}\n"
        "sweep: {case: {" NAME_IN_YAML ": {redis.replicas: 2}}}\n"
        "run: {duration: 10s, replications: 4}\n");
    return failed;
}

static int leave_with_nothing_run(void **state)
{
    bool touched = file_exists("x") || file_exists("y");
    return scratch_leave(state) || touched;
}

#define names_test(test)                                                                           \
    cmocka_unit_test_setup_teardown(test, enter_with_names, leave_with_nothing_run)

static void in_sql_tables_and_csv(G_GNUC_UNUSED void **state)
{
    struct outcome run = cachequake("run", scenario, "--no-plot", "--db", NAME);
    assert_status(run, 0);
    assert_contains(run.out, NAME " (redis-cluster");
    assert_string_equal(query(NAME, "SELECT name, description FROM studies"), NAME "|" NAME);
    assert_string_equal(query(NAME, "SELECT json_extract(point, '$.case') FROM points"), NAME);
    assert_contains(cachequake("explain", NAME).out, NAME ", study 1");
    assert_contains(
        cachequake("run", scenario, "--resume", "--no-plot", "--db", NAME, "--format=csv").out,
        "\n\"'=1+2 it's \"\"q\"\" `touch x` $(touch y) <script> 日本語\",");
}

static void in_the_figures_of_merged_parts(G_GNUC_UNUSED void **state)
{
    static const char part[] = NAME ".part";
    assert_status(cachequake("run", scenario, "--db", part, "--shard", "1/2"), 0);
    assert_status(cachequake("run", scenario, "--db", part, "--shard", "2/2"), 0);
    assert_status(cachequake("merge", NAME, part), 0);
    g_autoptr(GDir) folder = g_dir_open(NAME "-study-1", 0, NULL);
    g_autoptr(GString) figures = g_string_new(NULL);
    for (const char *file; (file = g_dir_read_name(folder));) {
        g_autofree char *path = g_build_filename(NAME "-study-1", file, NULL);
        g_autofree char *svg = NULL;
        if (g_str_has_suffix(file, ".svg") && g_file_get_contents(path, &svg, NULL, NULL))
            g_string_append(figures, svg);
    }
    assert_contains(figures->str, "`touch x` $(touch y) &lt;script");
    assert_contains(figures->str, "日本語");
    assert_null(strstr(figures->str, "<script"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        names_test(in_sql_tables_and_csv),
        names_test(in_the_figures_of_merged_parts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
