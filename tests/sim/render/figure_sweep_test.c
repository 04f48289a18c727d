#include <math.h>

#include "sim/render/figure/scale.h"
#include "sim/render/figure/study.h"
#include "tests/support/check.h"

static const struct metric METRICS[] = {{.name = "errors", .label = "share that fails"}, {0}};
static const struct model MODEL = {.name = "toy", .metrics = METRICS};

/* Point i estimates `errors` at 10^i, and has the facts `same` (7) and `own` (i). */
static struct results *results_of(const char *coordinates)
{
    struct results *results = results_new();
    results->name = g_strdup("A study");
    json_auto_t *list = json_loads(coordinates, 0, NULL);
    for (size_t i = 0; i < json_array_size(list); i++) {
        struct result_point *point =
            results_add_point(results, json_incref(json_array_get(list, i)));
        point->units = json_pack("{ss}", "net.timeout", "ms");
        const double value = pow(10, i);
        const struct result_row rows[] = {
            {.metric = g_strdup("errors"),
             .chosen = true,
             .estimate = {.value = value, .ci_low = value / 2, .ci_high = value * 2}},
            {.metric = g_strdup("unchosen"), .estimate = {.value = 1}},
            {.metric = g_strdup("unmeasured"), .chosen = true, .estimate = {.value = NAN}}};
        g_array_append_vals(point->rows, rows, G_N_ELEMENTS(rows));
        const struct fact facts[] = {{.name = g_strdup("same"), .number = 7},
                                     {.name = g_strdup("own"), .number = i}};
        g_array_append_vals(point->facts, facts, G_N_ELEMENTS(facts));
        point->partial = i == 3;
    }
    return results;
}

static const char GRID[] = "[{\"net.zones\": 1, \"net.timeout\": 500},"
                           " {\"net.zones\": 1, \"net.timeout\": 1500},"
                           " {\"net.zones\": 2, \"net.timeout\": 500},"
                           " {\"net.zones\": 2, \"net.timeout\": 1500}]";

static const struct series *series_at(const struct figure *figure, guint index)
{
    assert_true(index < figure->series->len);
    return figure->series->pdata[index];
}

static GPtrArray *default_figures(const char *coordinates)
{
    struct results *results = results_of(coordinates);
    GPtrArray *figures = results_figures(results, &MODEL);
    results_free(results);
    assert_int_equal(figures->len, 1);
    return figures;
}

static void each_combination_of_other_paths_is_a_series(void **state G_GNUC_UNUSED)
{
    struct results *results = results_of(GRID);
    struct figure *figure = figure_new("f", "F");
    const struct sweep_view view = {
        .results = results, .path = "net.timeout", .x_scale = 1e-3, .y_scale = 100};
    figure_add_metric(figure, &view, "errors", "Errors");
    figure_add_metric(figure, &view, "absent", "Absent");
    assert_int_equal(figure->series->len, 2);
    assert_string_equal(series_at(figure, 1)->label, "Errors, zones = 2");
    const struct figure_point *points = (void *)series_at(figure, 1)->points->data;
    assert_near(points[1].x, 1.5, 1e-12);
    assert_near(points[1].y, 1e5, 1e-12);
    assert_near(points[1].low, 5e4, 1e-12);
    assert_near(points[1].high, 2e5, 1e-12);
    assert_true(points[1].partial && !points[0].partial);

    figure_add_fact(figure, &view, "same", "Same");
    figure_add_fact(figure, &view, "own", "Own");
    assert_int_equal(figure->series->len, 5);
    assert_string_equal(series_at(figure, 2)->label, "Same");
    assert_int_equal(series_at(figure, 2)->style, SERIES_REFERENCE);
    assert_string_equal(series_at(figure, 4)->label, "Own, zones = 2");
    figure_free(figure);
    results_free(results);
}

static void default_figures_show_chosen_metrics_with_units(void **state G_GNUC_UNUSED)
{
    g_autoptr(GPtrArray) rows = default_figures(GRID);
    assert_string_equal(((struct figure *)rows->pdata[0])->categories->pdata[1], "timeout = 1.5s");
    assert_string_equal(series_at(rows->pdata[0], 1)->label, "zones = 2");
    g_autoptr(GPtrArray) figures = default_figures("[{\"net.zones\": 1, \"net.timeout\": 500},"
                                                   " {\"net.zones\": 2, \"net.timeout\": 500},"
                                                   " {\"net.zones\": 2, \"net.timeout\": 1500},"
                                                   " {\"net.zones\": 3, \"net.timeout\": 1500}]");
    const struct figure *figure = figures->pdata[0];
    assert_string_equal(figure->name, "errors");
    assert_string_equal(figure->title, "Share that fails");
    assert_string_equal(figure->subtitle, "A study");
    assert_string_equal(figure->x.label, "net.zones");
    assert_string_equal(series_at(figure, 1)->label, "timeout = 1.5s");
    assert_true(figure->y.logarithmic && !figure->x.logarithmic);
}

static void a_line_beneath_others_lies_deeper_than_they(void **state G_GNUC_UNUSED)
{
    const double heights[][3] = {{1, 2, 3}, {1, 2, 3}, {1, 2, 5}, {1, 2, 3}};
    struct figure *figure = figure_new("f", "F");
    for (int line = 0; line < 4; line++)
        for (int x = 0; x < 3; x++)
            series_add_exact(figure_series(figure, &"abcd"[line], SERIES_LINE), x,
                             heights[line][x]);
    struct scale y = figure_y_scale(figure);
    g_autofree guint *depths = figure_depths(figure, &y);
    assert_memory_equal(depths, ((guint[]){2, 1, 0, 0}), 4 * sizeof(guint));
    g_array_unref(y.ticks);
    figure_free(figure);
}

static void numbers_make_a_better_axis_than_text(void **state G_GNUC_UNUSED)
{
    g_autoptr(GPtrArray) figures = default_figures("[{\"v\": \"a\", \"net.timeout\": 1},"
                                                   " {\"v\": \"b\", \"net.timeout\": 2},"
                                                   " {\"v\": \"c\", \"net.timeout\": 3}]");
    assert_string_equal(((struct figure *)figures->pdata[0])->x.label, "net.timeout (ms)");
}

static void a_large_grid_is_sampled_and_drawn_as_bands(void **state G_GNUC_UNUSED)
{
    g_autoptr(GString) grid = g_string_new(NULL);
    for (int zones = 1; zones <= 19; zones++)
        for (int timeout = 1; timeout <= 50; timeout++)
            g_string_append_printf(grid, "%s{\"net.zones\": %d, \"net.timeout\": %d}",
                                   grid->len ? "," : "[", zones, timeout);
    g_autoptr(GPtrArray) figures = default_figures(g_string_append_c(grid, ']')->str);
    const struct figure *figure = figures->pdata[0];
    assert_true(figure->sampled);
    assert_int_equal(figure->series->len, 7);
    assert_string_equal(series_at(figure, 1)->label, "zones = 4");
    assert_string_equal(series_at(figure, 6)->label, "zones = 19");
    assert_int_equal(series_at(figure, 6)->style, SERIES_BAND);
    assert_int_equal(series_at(figure, 6)->points->len, 50);
}

static void other_values_become_categories(void **state G_GNUC_UNUSED)
{
    g_autoptr(GPtrArray) figures =
        default_figures("[{\"v\": \"uniform\"}, {\"v\": {\"zipf\": 0.99}}, {\"v\": 3}]");
    const struct figure *figure = figures->pdata[0];
    assert_int_equal(figure->categories->len, 3);
    assert_string_equal(figure->categories->pdata[0], "uniform");
    assert_string_equal(figure->categories->pdata[1], "{zipf: 0.99}");
    assert_string_equal(figure->categories->pdata[2], "3");
}

static void a_study_without_a_sweep_is_one_point(void **state G_GNUC_UNUSED)
{
    g_autoptr(GPtrArray) figures = default_figures("[{}]");
    const struct figure *figure = figures->pdata[0];
    assert_int_equal(figure->categories->len, 1);
    assert_int_equal(series_at(figure, 0)->points->len, 1);
    assert_null(figure->x.label);
}

static void draw_one(const struct results *results, GPtrArray *figures)
{
    g_ptr_array_add(figures, figure_new("own", results->name));
}

static void a_models_figures_replace_the_defaults(void **state G_GNUC_UNUSED)
{
    struct results *results = results_of(GRID);
    g_autoptr(GPtrArray) figures = results_figures(results, &(struct model){.draw = draw_one});
    assert_int_equal(figures->len, 1);
    assert_string_equal(((struct figure *)figures->pdata[0])->name, "own");
    results_free(results);
}

static void a_logarithmic_scale_holds_bounds_but_not_zero(void **state G_GNUC_UNUSED)
{
    struct figure *figure = figure_new("f", "F");
    figure->x.logarithmic = figure->y.logarithmic = true;
    struct series *series = figure_series(figure, "S", SERIES_LINE);
    series_add(series, (struct figure_point){.x = 64, .high = 1e-9});
    series_add(series, (struct figure_point){.x = 1, .y = 1e-3, .high = 1e-2});
    struct scale x = figure_x_scale(figure), y = figure_y_scale(figure);
    assert_int_equal(x.ticks->len, 2);
    assert_near(g_array_index(x.ticks, double, 1), 64, 0);
    assert_true(y.logarithmic && y.powers_of_ten);
    assert_between(y.min, 1e-10, 0.9e-9);
    assert_between(y.max, 1.1e-2, 1e-1);

    series_add_exact(series, 2, 0);
    struct scale linear = figure_y_scale(figure);
    assert_true(!linear.logarithmic && linear.min == 0);
    g_array_unref(x.ticks);
    g_array_unref(y.ticks);
    g_array_unref(linear.ticks);
    figure_free(figure);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_combination_of_other_paths_is_a_series),
        cmocka_unit_test(default_figures_show_chosen_metrics_with_units),
        cmocka_unit_test(a_line_beneath_others_lies_deeper_than_they),
        cmocka_unit_test(numbers_make_a_better_axis_than_text),
        cmocka_unit_test(a_large_grid_is_sampled_and_drawn_as_bands),
        cmocka_unit_test(other_values_become_categories),
        cmocka_unit_test(a_study_without_a_sweep_is_one_point),
        cmocka_unit_test(a_models_figures_replace_the_defaults),
        cmocka_unit_test(a_logarithmic_scale_holds_bounds_but_not_zero),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
