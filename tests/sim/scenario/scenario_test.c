#include <math.h>

#include "tests/support/toy_model.h"

static void fills_and_names_defaults(G_GNUC_UNUSED void **state)
{
    struct scenario *scenario = load_toy("cache: {nodes: 2, popularity: uniform}\nfaults:\n", NULL);
    assert_string_equal(scenario->name, "study");
    assert_string_equal(scenario->points->coordinates, "{}");
    assert_near(toy_at(scenario, 0)->get, 0.8, 1e-15);
    assert_near(scenario->points->run.precision, 0.05, 1e-15);
    assert_false(point_gives(scenario->points, "faults"));
    assert_non_null(g_strrstr(scenario->resolved_yaml, "# Defaults:\n"
                                                       "#   run.precision: 5%\n"
                                                       "#   run.seed: 1\n"
                                                       "#   slo.latency: 1s\n"
                                                       "#   slo.window: 30d\n"
                                                       "#   cache.replica-timeout: 15000\n"
                                                       "#   cache.loss: 0\n"
                                                       "#   cache.mix: {get: 80%, set: 20%}\n"));
    assert_string_equal(scenario->assumptions[5].ideal, "no loss");
    scenario_free(scenario);
}

static void finds_measurements_beside_the_scenario(G_GNUC_UNUSED void **state)
{
    struct scenario *scenario =
        load_toy("cache: {rtt: {file: rtt.csv}}\nsweep: {cache.nodes: [1, 2]}\n", NULL);
    assert_near(distribution_mean_ns(&toy_at(scenario, 0)->rtt), 500e3, 1e-12);
    assert_ptr_equal(toy_at(scenario, 0)->rtt.samples_ns, toy_at(scenario, 1)->rtt.samples_ns);
    struct scenario *moved =
        scenario_parse(scenario->resolved_yaml, "elsewhere.yaml", NULL, toy_models, NULL);
    assert_int_equal(toy_at(moved, 1)->rtt.sample_count, 4);
    scenario_free(moved);
    scenario_free(scenario);
}

static void reads_limits_in_the_metrics_units(G_GNUC_UNUSED void **state)
{
    struct scenario *scenario = load_toy("expect:\n"
                                         "  recovery-ms: {min: 500, max: 20s}\n"
                                         "  error_rate: {max: 1%}\n"
                                         "  failovers_per_year: {max: 1/d}\n",
                                         WORDS("expect.downtime_s_per_year.max=5min"));
    const struct expectation *limits = scenario->expectations;
    assert_int_equal(scenario->expectation_count, 4);
    assert_true(limits[0].metric == 1 && limits[0].min == 500 && limits[0].max == 20000);
    assert_true(limits[1].metric == 0 && limits[1].min == -INFINITY && limits[1].max == 0.01);
    assert_near(limits[2].max, 365.25, 1e-12);
    assert_near(limits[3].max, 300, 1e-12);
    scenario_free(scenario);
}

static void says_where_and_what(G_GNUC_UNUSED void **state)
{
    static const char *const cases[][2] = {
        {"run: {replications: 5}", "needs run.duration"},
        {"run: {duration: 1s, replications: 5, precision: 1%}", "keep one of the two"},
        {"run: {metrics: [eror_rate]}", "did you mean 'error_rate'"},
        {"run: {metrics: [error_rate, Error-Rate]}", "listed twice"},
        {"expect: {recovery: {max: 1}}", "did you mean 'recovery_ms'"},
        {"expect: {error_rate: 0.1}", "expected {max: X}"},
        {"expect: {error_rate: {max: 5}}", "expected 0 to 1"},
        {"expect: {error_rate: {min: 0.2, max: 0.1}}", "nothing could pass"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_toy_refused(cases[i][0], NULL, cases[i][1]);
}

static void needs_a_model(G_GNUC_UNUSED void **state)
{
    static const char *const texts[] = {"", "# nothing\n", "[model]", "some words", "name: x"};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        g_autoptr(GError) error = NULL;
        assert_null(scenario_parse(texts[i], "a.yaml", NULL, toy_models, &error));
        assert_input_error(error, "a.yaml:1: a scenario needs a line 'model: toy'");
    }
}

static void lets_a_model_refuse_at_the_nearest_line(G_GNUC_UNUSED void **state)
{
    struct scenario *scenario = load_toy("faults:\n  a:\n    kind: crash\n", NULL);
    g_autoptr(GError) error = NULL;
    assert_false(point_refuse(scenario->points, "faults.a.for", &error, "needs %d", 2));
    assert_input_error(error, "study.yaml:3: faults.a.for: needs 2");
    scenario_free(scenario);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(fills_and_names_defaults),
        cmocka_unit_test(finds_measurements_beside_the_scenario),
        cmocka_unit_test(reads_limits_in_the_metrics_units),
        cmocka_unit_test(says_where_and_what),
        cmocka_unit_test(needs_a_model),
        cmocka_unit_test(lets_a_model_refuse_at_the_nearest_line),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
