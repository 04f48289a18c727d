#include <math.h>

#include "sim/render/answer.h"
#include "sim/render/standing.h"
#include "sim/render/words.h"
#include "tests/support/check.h"

static const struct metric METRICS[] = {{"wait_ms", METRIC_DURATION, .label = "mean wait"}, {0}};
static const struct model MODEL = {.name = "toy", .metrics = METRICS};

#define SIZES "[{\"a.size\": 4}, {\"a.size\": 1}, {\"a.size\": 2}]"
#define CASES "[{\"case\": \"one\"}, {\"case\": \"two\"}, {\"case\": \"three\"}]"

/* Each interval is a tenth of the value either way, and reaches 5 ms where nothing was seen. */
static void assert_answer(const char *coordinates, const double *values, const char *expected)
{
    struct results *results = results_new();
    json_auto_t *list = json_loads(coordinates, 0, NULL);
    for (size_t i = 0; i < json_array_size(list); i++) {
        const struct result_row row = {
            g_strdup("wait_ms"), true,
            .estimate = {values[i], 0.9 * values[i], .ci_high = values[i] ? 1.1 * values[i] : 5}};
        g_array_append_val(results_add_point(results, json_incref(json_array_get(list, i)))->rows,
                           row);
    }
    g_autoptr(GPtrArray) sentences = g_ptr_array_new_with_free_func(g_free);
    answer_study(sentences, results, &MODEL);
    assert_int_equal(sentences->len, 1);
    assert_string_equal(sentences->pdata[0], expected);
    results_free(results);
}

static void one_point_is_told_with_its_interval(void **state G_GNUC_UNUSED)
{
    assert_answer("[{}]", (double[]){2000}, "The mean wait is 2 s (95% interval: 1.8 s to 2.2 s).");
    assert_answer("[{}]", (double[]){0}, "The mean wait is under 5 ms (no case was seen).");
    assert_answer("[{}]", (double[]){NAN},
                  "The mean wait is unknown: there was nothing to measure.");
}

static void a_trend_is_claimed_only_where_the_intervals_show_it(void **state G_GNUC_UNUSED)
{
#define START "As a.size goes from 1 to 4, the mean wait "
    assert_answer(SIZES, (double[]){400, 100, 95}, START "rises from 100 ms to 400 ms.");
    assert_answer(SIZES, (double[]){0, 100, 50},
                  START "falls from 100 ms to under 5 ms (none seen at 4).");
    assert_answer(SIZES, (double[]){110, 100, 105},
                  START "does not clearly change (100 ms to 110 ms).");
    assert_answer(SIZES, (double[]){300, 100, 20},
                  START "is lowest at 2 (20 ms) and highest at 4 (300 ms).");
}

static void the_setting_is_compared_and_not_the_faults(void **state G_GNUC_UNUSED)
{
#define UNDER(length)                                                                              \
    "{\"faults.f.for\": " #length ", \"a.v\": \"x\"}, {\"faults.f.for\": " #length                 \
    ", \"a.v\": \"y\"}"
    assert_answer(
        "[" UNDER(1) ", " UNDER(2) ", " UNDER(3) "]", (double[]){10, 10, 300, 200, 900, 400},
        "The mean wait is lower with “v = y” than with “x” in 2 of 3 cases. The gap is widest "
        "with “f.for = 3”: 400 ms against 900 ms, a difference of -500 ms (-600 to -400 ms).");
}

static void paired_batches_tell_apart_what_overlaps(void **state G_GNUC_UNUSED)
{
    struct results *results = results_new();
    for (int i = 0; i < 2; i++) {
        struct result_row row = {g_strdup("wait_ms"), true,
                                 .estimate = {100 + 8 * i, 90 + 8 * i, .ci_high = 110 + 8 * i}};
        g_array_append_val(results_add_point(results, json_pack("{si}", "a.size", i))->rows, row);
    }
    const struct result_point *one = results_point(results, 0), *other = results_point(results, 1);
    assert_false(clearly_below(one, other, "wait_ms"));
    struct tally groups[PERCENTILE_GROUPS] = {0};
    for (int i = 0; i < PERCENTILE_GROUPS; i++)
        tally_episode(&groups[i], i, 1);
    g_array_index(one->rows, struct result_row, 0).residuals = residuals_of(groups);
    g_array_index(other->rows, struct result_row, 0).residuals = residuals_of(groups);
    assert_true(clearly_below(one, other, "wait_ms"));
    results_free(results);
}

static void cases_are_ranked_with_their_ties_and_gaps(void **state G_GNUC_UNUSED)
{
    assert_answer(CASES, (double[]){105, 900, 100},
                  "The mean wait is lowest with “three” (100 ms; much the same with “one”) and "
                  "highest with “two” (900 ms).");
    assert_answer(
        CASES, (double[]){0, 1, 4},
        "The mean wait is lowest with “two” (1 ms) and highest with “three” (4 ms). No case "
        "was seen with “one”, which shows only that it is under 5 ms there.");
    assert_answer(SIZES, (double[]){NAN, 100, 200},
                  "The mean wait is lowest with “size = 1” (100 ms) and highest with “size = 2” "
                  "(200 ms). At 1 of the 3 points there was nothing to measure.");
}

static void amounts_have_three_digits_and_a_handy_unit(void **state G_GNUC_UNUSED)
{
    const struct {
        struct metric metric;
        double number;
        const char *words;
    } cases[] = {
        {{.kind = METRIC_SHARE}, 2.513e-7, "1 in 3.98 million"},
        {{.kind = METRIC_SHARE}, 2.5e-5, "1 in 40,000"},
        {{.kind = METRIC_SHARE}, 0.0251, "2.51%"},
        {{.kind = METRIC_DURATION}, 999.9, "1 s"},
        {{.kind = METRIC_DURATION}, 0.2, "200 µs"},
        {{.kind = METRIC_COUNT, .unit = "s"}, 900, "15 min"},
        {{.kind = METRIC_COUNT, .unit = "s"}, 0, "0 s"},
        {{.kind = METRIC_MEAN, .unit = "B"}, 12345, "12.3 kB"},
        {{.kind = METRIC_COUNT}, 123456, "123,000"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *words = words_amount(&cases[i].metric, cases[i].number);
        assert_string_equal(words, cases[i].words);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_point_is_told_with_its_interval),
        cmocka_unit_test(a_trend_is_claimed_only_where_the_intervals_show_it),
        cmocka_unit_test(the_setting_is_compared_and_not_the_faults),
        cmocka_unit_test(paired_batches_tell_apart_what_overlaps),
        cmocka_unit_test(cases_are_ranked_with_their_ties_and_gaps),
        cmocka_unit_test(amounts_have_three_digits_and_a_handy_unit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
