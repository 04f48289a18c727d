#include <glib/gstdio.h>

#include "tests/cli/scenarios.h"

#define HOSTILE "=\"a\" 'b' `touch x` $(touch x) <script>alert(1)<script> 本当"
#define HOSTILE_END "`touch x` $(touch x) &lt;script&gt;alert(1)&lt;script&gt; 本当"
#define RUN_FAILOVER "run", "failover.yaml", "--no-plot", "--db", "a.sqlite"

static const char *page_of(struct outcome outcome)
{
    assert_status(outcome, 0);
    return outcome.out;
}
#define PAGE(...) page_of(cachequake("report", "--output=-", __VA_ARGS__))

/* The first embedded file of a type. Free it. */
static char *embedded(const char *page, const char *type)
{
    assert_contains(page, type);
    const char *start = strchr(strstr(page, type), ',') + 1;
    char *text = g_strndup(start, strcspn(start, "\""));
    gsize length;
    g_base64_decode_inplace(text, &length);
    text[length] = '\0';
    return text;
}

static void the_page_leads_with_the_answer_and_needs_nothing_else(void **state G_GNUC_UNUSED)
{
    write_file("rtt.csv", "rtt_ms\n0.2\n0.3\n0.4\n");
    write_file("redis.conf", "cluster-node-timeout 9000\nrepl-timeout 70\n");
    assert_status(cachequake(RUN_FAILOVER, "--set=redis.config-file=redis.conf",
                             "--set=network.rtt={file: rtt.csv}",
                             "--set=expect.failovers={max: 0.5}"),
                  1);
    g_unlink("rtt.csv");
    assert_contains(cachequake("report", "a.sqlite").out, "a.html");
    assert_true(file_exists("a.html"));
    const char *page = PAGE("a.sqlite");
    assert_in_order(page, ARGUMENTS("<h1>failover", "The mean time to a replica", "promotion is 3.",
                                    "FAILED", "image/svg+xml", "95% interval", "recovered after",
                                    "network.rtt", "read 3 durations", ">measured<",
                                    "redis.repl-timeout", "70s", "from redis.config-file", "2000ms",
                                    ">given<", "ideal: perfect clocks", ">default<",
                                    "cachequake run scenario.yaml</pre>"));
    assert_false(g_regex_match_simple("(src|href)=\"(?!data:|#)|url\\(|<link|<script", page, 0, 0));
}

static void its_scenario_and_command_give_the_same_numbers(void **state G_GNUC_UNUSED)
{
    const char *first = cachequake(RUN_MIRROR, "--seed=7", "--exact", "--format=csv").out;
    const char *page = PAGE("a.sqlite");
    assert_contains(page, "the cache fails is lower with “nodes = 2” than with “1”");
    assert_contains(page, "% of 1/(10²·n²)");
    assert_contains(page, "<pre>cachequake run scenario.yaml --exact</pre>");
    g_autofree char *scenario = embedded(page, "data:application/yaml");
    write_file("scenario.yaml", scenario);
    assert_string_equal(
        cachequake("run", "scenario.yaml", "--exact", "--no-plot", "--format=csv").out, first);
}

static void several_studies_are_compared(void **state G_GNUC_UNUSED)
{
    cachequake(RUN_MIRROR);
    cachequake(RUN_MIRROR);
    assert_null(strstr(PAGE("a.sqlite"), "compared"));
    cachequake(RUN_MIRROR, "--set=memcached.mirrors=3");
    assert_in_order(
        PAGE("a.sqlite"),
        ARGUMENTS("2 studies compared",
                  "lower in study 3 (mirrors = 3) than in study 2 (mirrors = 2) in 2 of 2 cases",
                  "widest with “nodes = 1”", "What differs", "memcached.mirrors", "Side by side"));
    assert_contains(PAGE("a.sqlite", "--study=1", "--study=2"), "does not clearly differ");
    cachequake("run", "failover.yaml", "--no-plot", "--db=b.sqlite");
    assert_in_order(PAGE("a.sqlite", "b.sqlite"),
                    ARGUMENTS("share none", "study 3 of a.sqlite", "study 1 of b.sqlite"));
}

static void a_comparison_leads_with_what_differs_and_pairs_its_rows(void **state G_GNUC_UNUSED)
{
#define TWO_METRICS "--set=run.metrics=[pfail_ms, promotion_ms]", "--set=sweep.redis.shards=[3, 4]"
    cachequake(RUN_FAILOVER, TWO_METRICS);
    cachequake(RUN_FAILOVER, TWO_METRICS, "--set=redis.fsync=300ms");
    const char *page = PAGE("a.sqlite");
    assert_contains(page, "promotion is higher");
    assert_true(strstr(page, "promotion is higher") < strstr(page, "first suspicion"));
    const char *rows = strstr(page, "<td>3<");
    assert_true(strstr(rows, "study 2") < strstr(rows, "<td>4<"));
}

static void a_tuning_is_one_study_with_its_advice(void **state G_GNUC_UNUSED)
{
    write_file("s.yaml", "model: redis-cluster\n"
                         "faults: {crash: {kind: crash, target: primary, every: 90d, for: 1min}}\n"
                         "tune: {range: [2s, 3s]}\n"
                         "run: {precision: 20%, max-batches: 8}\n");
    struct outcome tuned = cachequake("tune", "s.yaml", "--db=a.sqlite", "--no-plot");
    assert_contains(tuned.out, "CONFIG SET cluster-node-timeout 2000");
    const char *page = PAGE("a.sqlite");
    const char *today = strstr(tuned.out, "Today:") + strlen("Today:     ");
    g_autofree char *outlook = g_strndup(today, strcspn(today, "\n"));
    assert_in_order(page, ARGUMENTS("but cluster-node-timeout = 2s lowers the unavailability",
                                    "CONFIG SET cluster-node-timeout 2000", outlook, "<td>3s<",
                                    "cachequake tune scenario.yaml"));
    assert_null(strstr(page, "compared"));
    assert_null(strstr(page, "sweep:"));
    assert_contains(cachequake("plot", "a.sqlite", "--terminal").out, "Advised: 2s");
}

static void hostile_names_stay_text(void **state G_GNUC_UNUSED)
{
    write_file("s.yaml", "name: |-\n  " HOSTILE "\ndescription: |-\n  " HOSTILE "\n"
                         "model: redis-cluster\n"
                         "faults: {<script>: {kind: crash, target: primary, at: 1s}}\n"
                         "sweep: {case: {<script>: {}, <b>: {redis.shards: 4}}}\n"
                         "run: {duration: 30s, replications: 4, metrics: [failovers]}\n");
    assert_status(cachequake("run", "s.yaml", "--no-plot", "--db", HOSTILE), 0);
    const char *page = PAGE(HOSTILE, HOSTILE);
    assert_in_order(
        page, ARGUMENTS("study 1 of =&quot;a&quot;", HOSTILE_END, "<h1>=&quot;", HOSTILE_END));
    assert_null(strstr(page, "<script"));
    assert_contains(cachequake("plot", HOSTILE, "--terminal").out, "<script> ");
    assert_status(cachequake("plot", HOSTILE, "--keep", "--output=."), 0);
    g_autofree char *svg = NULL;
    g_file_get_contents("failovers.svg", &svg, NULL, NULL);
    assert_contains(svg, "`touch x` $(touch x) &lt;script>");
    assert_false(file_exists("x"));
}

static void plot_takes_a_metric_and_an_axis(void **state G_GNUC_UNUSED)
{
    cachequake(RUN_MIRROR, "--set=sweep.memcached.mirrors=[1, 2]");
    const char *sketch = page_of(cachequake("plot", "a.sqlite", "--terminal", "--metric=miss_rate",
                                            "--x=memcached.mirrors", "--width=50"));
    assert_in_order(sketch, ARGUMENTS("Share of reads that miss", "+---", "> memcached.mirrors",
                                      "o nodes = 1", "x nodes = 2"));
    assert_false(file_exists("a-study-1"));

    assert_status(cachequake("plot", "a.sqlite", "--figure=errors", "--y-scale=linear", "--keep",
                             "--output=."),
                  0);
    g_autofree char *script = NULL;
    g_file_get_contents("errors.gp", &script, NULL, NULL);
    assert_contains(script, "\"How often a mirrored cache fails\"");
    assert_null(strstr(script, "logscale y"));
    const char *drawn = file_checksum("errors.png");
    g_unlink("errors.png");
    assert_true(
        g_spawn_command_line_sync("gnuplot --default-settings errors.gp", NULL, NULL, NULL, NULL));
    assert_string_equal(file_checksum("errors.png"), drawn);
}

static void bad_options_are_refused_with_a_remedy(void **state G_GNUC_UNUSED)
{
    cachequake(RUN_MIRROR);
    assert_refused(cachequake("plot", "a.sqlite", "--metric=key_eror_rate"), "key_error_rate");
    assert_refused(cachequake("plot", "a.sqlite", "--x=memcached.node"), "memcached.nodes");
    assert_refused(cachequake("plot", "a.sqlite", "--figure=error"), "errors");
    assert_refused(cachequake("plot", "a.sqlite", "--terminal", "--keep"), "writes no files");
    assert_refused(cachequake("report"), "usage");
    assert_refused(cachequake("report", "a.sqlite", "--study=2"), "the latest is 1");
    assert_refused(cachequake("report", "a.sqlite", "a.sqlite", "--study=1"), "single database");
    assert_refused(cachequake("report", "a.sqlite", "--output=./a.sqlite"), "is the database");
    assert_refused(cachequake("report", "a.sqlite", "--output=."), "not a file");
    assert_refused(cachequake("report", "mirror.yaml"), "mirror.yaml");
    assert_false(file_exists("a.html"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scenario_test(the_page_leads_with_the_answer_and_needs_nothing_else),
        scenario_test(its_scenario_and_command_give_the_same_numbers),
        scenario_test(several_studies_are_compared),
        scenario_test(a_comparison_leads_with_what_differs_and_pairs_its_rows),
        scenario_test(a_tuning_is_one_study_with_its_advice),
        scenario_test(hostile_names_stay_text),
        scenario_test(plot_takes_a_metric_and_an_axis),
        scenario_test(bad_options_are_refused_with_a_remedy),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
