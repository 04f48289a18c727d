#include <math.h>

#include "sim/render/export.h"
#include "sim/render/summary.h"
#include "sim/render/text_table.h"
#include "sim/render/words.h"
#include "tests/support/program.h"

static void add_point(struct results *results, const char *label, struct estimate estimate)
{
    struct result_point *point = results_add_point(results, json_pack("{ss}", "label", label));
    struct result_row row = {g_strdup("errors"), true, estimate, .imprecise = estimate.value == 0};
    g_array_append_val(point->rows, row);
    struct point_description description = {.facts = point->facts};
    description_fact(&description, "nodes", 6);
    description_text(&description, "own", label);
    if (isnan(estimate.value))
        result_add_finding(point, "Idle.", SEVERITY_LATENT);
    else
        result_add_finding(point, "Busy.", SEVERITY_NOTE);
}

static int make_results(void **state)
{
    struct results *results = *state = results_new();
    results->name = g_strdup("demo");
    results->model = g_strdup("toy");
    add_point(results, "日本語", (struct estimate){2.5e-7, 2.3e-7, 2.7e-7, .samples = 10});
    add_point(results, "=1+1", (struct estimate){0, 0, 0.0037, .samples = 1000});
    add_point(results, "a,\"b\"", (struct estimate){NAN, NAN, NAN, .samples = 0});
    results_add_default(results, "skew", "0s", "perfect clocks");
    results_add_default(results, "keys", "100", NULL);
    results_add_default(results, "mtu", "1500", NULL)->minor = true;
    return 0;
}

static int free_results(void **state)
{
    results_free(*state);
    return 0;
}

static void the_table_aligns_and_never_calls_the_unseen_zero(void **state)
{
    g_autoptr(GString) text = g_string_new(NULL);
    summary_estimates(text, *state, NULL, "a.sqlite", false);
    assert_contains(text->str, "Risk:      Idle. (at label=a,\"b\")\n\n"
                               "label   errors    95% interval      change from 日本語\n"
                               "日本語  2.5e-7    2.3e-7 to 2.7e-7\n"
                               "=1+1    < 0.0037  none seen         -2.5e-7 (-2.7e-7 to +0.0037)\n"
                               "a,\"b\"   -         nothing to measure\n");
}

static void assert_observed(struct result_point point, struct result_row row, const char *words)
{
    row.estimate = tally_estimate(&row.sums, row.kind);
    g_autofree char *observed = words_observed(&point, &row);
    assert_string_equal(observed ? observed : "", words);
}

static void what_was_observed_is_told(G_GNUC_UNUSED void **state)
{
    const struct result_point ten = {.replications = 10}, steady = {0};
    struct result_row unseen = {.kind = METRIC_SHARE, .denominator = "requests"};
    struct result_row once = {.kind = METRIC_COUNT};
    for (int i = 0; i < 10; i++) {
        tally_episode(&unseen.sums, 0, 240000);
        tally_episode(&once.sums, 1, 1);
    }
    assert_observed(ten, unseen, "none seen in 10 replications (2.4 million requests)");
    assert_observed(steady, unseen, "none seen in 2.4 million requests");
    tally_allow(&unseen.sums, 0);
    assert_observed(steady, unseen, "ruled out by the protocol");
    assert_observed(ten, once, "the same in all 10 replications; up to 31% of others may differ");
    tally_episode(&once.sums, 2, 1);
    assert_observed((struct result_point){.replications = 11}, once, "");
    assert_observed((struct result_point){.partial = true}, (struct result_row){0},
                    "none yet; the run was cut short");
    assert_observed((struct result_point){.not_run = true}, (struct result_row){0}, "not run yet");
}

static void assert_words(char *words, const char *expected)
{
    assert_string_equal(words, expected);
    g_free(words);
}

#define AROUND(value, low, high) (&(struct estimate){(value), (low), .ci_high = (high)})

static void digits_follow_the_interval_in_a_handy_unit(G_GNUC_UNUSED void **state)
{
    const struct notation time = {.unit = "ms"}, plain = {0}, percent = {100, .unit = "%"};
    assert_words(words_estimate_in_range(time, AROUND(3602432, 3602432, 3602432)), "1.001 h");
    assert_words(words_estimate_in_range(time, AROUND(20310, 20120, 20480)),
                 "20.3 s (20.1 to 20.5 s)");
    assert_words(words_estimate_in_range(time, AROUND(1012, 700, 1320)), "1.0 s (700 ms to 1.4 s)");
    assert_words(words_estimate_in_range(time, AROUND(5200, 4900, NAN)), "5.2 s (4.9 s or more)");
    assert_words(words_estimate_in_range(plain, AROUND(1207, 1140, 1292)), "1210 (1140 to 1300)");
    assert_words(words_estimate_in_range(percent, AROUND(0.9999432, 0.9999411, 0.9999453)),
                 "99.9943% (99.9941% to 99.9946%)");
    assert_words(words_estimate(percent, AROUND(1 - 3e-9, 1 - 5e-7, 1)), "99.9999997%");
    assert_words(words_change(time, AROUND(-1200, -2500, 100)), "-1.2 s (-2.5 s to +100 ms)");
    assert_words(words_how_often(AROUND(0.25, 0.2, 0.3)), "once in 4 years");
    assert_words(words_how_often_range(AROUND(0.25, 0.2, 0.3)), "3.3 to 5.0 years");
    assert_words(words_how_often_range(AROUND(9e-5, 5.6e-7, 5.5e-4)),
                 "1,800 years to 1.8 million years");
    assert_words(words_how_often(AROUND(0, 0, 0.0123)), "under once in 81 years");
    assert_words(words_how_often(AROUND(1e-100, 1e-101, 1e-99)), "practically never");
    assert_words(words_how_often(AROUND(12.3, 11, 14)), "12 a year");
}

static void notes_say_where_they_apply(void **state)
{
    g_autoptr(GString) text = g_string_new(NULL);
    summary_notes(text, *state, NULL);
    assert_string_equal(text->str,
                        "Precision: errors has not reached run.precision (at label==1+1)\n"
                        "Finding:   Busy. (at label=日本語; label==1+1)\n"
                        "Ideal:     perfect clocks (skew)\n"
                        "Defaults:  keys=100; also 1 minor one (see `cachequake check`)\n");
}

static void csv_quotes_text_and_disarms_formulas(void **state)
{
    g_autoptr(GString) text = g_string_new(NULL);
    export_estimates_csv(text, *state);
    assert_string_equal(text->str,
                        "label,metric,value,ci_low,ci_high,samples,p10,p50,p90,p99,partial,"
                        "p10_ci_low,p10_ci_high,p50_ci_low,p50_ci_high,p90_ci_low,p90_ci_high,p99_"
                        "ci_low,p99_ci_high\n"
                        "日本語,errors,2.5e-07,2.3e-07,2.7e-07,10,,,,,,,,,,,,,\n"
                        "'=1+1,errors,0,0,0.0037,1000,,,,,,,,,,,,,\n"
                        "\"a,\"\"b\"\"\",errors,,,,0,,,,,,,,,,,,,\n");
}

static void json_has_null_for_a_missing_number(void **state)
{
    g_autoptr(GString) text = g_string_new(NULL);
    export_estimates_json(text, *state);
    json_auto_t *document = json_loads(text->str, 0, NULL);
    double value;
    assert_int_equal(json_unpack(document, "{s[{sf} {} {sn sn}]}", "estimates", "value", &value,
                                 "value", "ci_high"),
                     0);
    assert_near(value, 2.5e-7, 0);
}

static void a_description_leads_with_what_all_points_share(void **state)
{
    g_autoptr(GString) text = g_string_new(NULL);
    export_description_json(text, *state);
    json_auto_t *document = json_loads(text->str, 0, NULL);
    json_auto_t *facts = json_pack("{si}", "nodes", 6);
    json_auto_t *findings = json_pack("[ss]", "Idle.", "Busy.");
    assert_true(json_equal(json_object_get(document, "facts"), facts));
    assert_true(json_equal(json_object_get(document, "findings"), findings));
    g_string_truncate(text, 0);
    summary_description(text, *state);
    assert_contains(text->str, "Facts:\n  nodes  6\n\nFacts at label=日本語:\n  own  日本語\n");
}

static void a_paragraph_hangs_under_its_lead(G_GNUC_UNUSED void **state)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_autofree char *long_word = g_strnfill(TEXT_WIDTH - 10, 'x');
    text_paragraph(text, "Lead: ", "%s one two\tthree\n", long_word);
    assert_true(g_str_has_suffix(text->str, "x one\n      two three\n"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_was_observed_is_told),
        cmocka_unit_test(the_table_aligns_and_never_calls_the_unseen_zero),
        cmocka_unit_test(digits_follow_the_interval_in_a_handy_unit),
        cmocka_unit_test(notes_say_where_they_apply),
        cmocka_unit_test(csv_quotes_text_and_disarms_formulas),
        cmocka_unit_test(json_has_null_for_a_missing_number),
        cmocka_unit_test(a_description_leads_with_what_all_points_share),
        cmocka_unit_test(a_paragraph_hangs_under_its_lead),
    };
    return cmocka_run_group_tests(tests, make_results, free_results);
}
