#include <math.h>

#include "tests/sim/scenario/toy_model.h"

static void reads_every_type_in_any_spelling(G_GNUC_UNUSED void **state)
{
    struct scenario *scenario = load_toy("Cache:\n"
                                         "  NODES: 7\n"
                                         "  slave_timeout: 5000\n"
                                         "  memory: 2MB\n"
                                         "  evict: True\n"
                                         "  loss: 1/4\n"
                                         "  rate: 120/min\n"
                                         "  popularity: {zipf: 0.5}\n"
                                         "  mix: {set: 100%}\n"
                                         "faults:\n"
                                         "  Jump: {kind: Clock_Step, by: -2s}\n"
                                         "run: {seed: 1798879282123456789, metrics: Error-Rate}\n",
                                         NULL);
    const struct toy *toy = toy_at(scenario, 0);
    assert_int_equal(toy->nodes, 7);
    assert_int_equal(toy->timeout_ns, 5 * NS_PER_S);
    assert_int_equal(toy->memory_bytes, 2 << 20);
    assert_true(toy->evict && toy->loss == 0.25 && toy->rate == 2 && toy->zipf == 0.5);
    assert_true(toy->get == 0 && toy->set == 1);
    const struct toy_fault *fault = toy->faults.items;
    assert_int_equal(toy->faults.count, 1);
    assert_string_equal(fault->name, "Jump");
    assert_true(fault->kind == 1 && fault->by_ns == -2 * NS_PER_S);
    assert_int_equal(fault->length.kind, DISTRIBUTION_ABSENT);
    assert_int_equal(scenario->points->run.seed, 1798879282123456789);
    assert_string_equal(scenario->points->run.metrics[0], "error_rate");
    assert_null(scenario->points->run.metrics[1]);
    assert_true(point_gives(scenario->points, "cache.replica-timeout"));
    assert_false(point_gives(scenario->points, "cache.rtt"));
    scenario_free(scenario);
}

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
                                                       "#   cache.replica-timeout: 15000\n"
                                                       "#   cache.loss: 0\n"
                                                       "#   cache.mix: {get: 80%, set: 20%}\n"));
    assert_string_equal(scenario->assumptions[3].ideal, "no loss");
    scenario_free(scenario);
}

static void reads_distributions(G_GNUC_UNUSED void **state)
{
    static const struct {
        const char *override;
        double share, quantile_ns;
    } cases[] = {
        {"cache.rtt=3ms", 0.9, 3e6},
        {"cache.rtt={dist: exponential, mean: 1ms}", 0.5, M_LN2 * 1e6},
        {"cache.rtt={dist: lognormal, median: 300us, p99: 2ms}", 0.99, 2e6},
        {"cache.rtt={dist: uniform, min: 1ms, max: 5ms}", 0.25, 2e6},
        {"cache.rtt={dist: pareto, min: 1ms, alpha: 2}", 0.75, 2e6},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        struct scenario *scenario = load_toy("", WORDS(cases[i].override));
        assert_near(distribution_quantile_ns(&toy_at(scenario, 0)->rtt, cases[i].share),
                    cases[i].quantile_ns, 1e-9);
        scenario_free(scenario);
    }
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

static void follows_aliases_and_merges(G_GNUC_UNUSED void **state)
{
    struct scenario *scenario = load_toy("faults:\n"
                                         "  a: &base {kind: clock-step, by: 1s, for: 2s}\n"
                                         "  b: *base\n"
                                         "  c: {<<: *base, by: 3s}\n",
                                         WORDS("faults.b.by=5s"));
    const struct toy_fault *faults = toy_at(scenario, 0)->faults.items;
    assert_int_equal(faults[0].by_ns, NS_PER_S);
    assert_int_equal(faults[1].by_ns, 5 * NS_PER_S);
    assert_int_equal(faults[2].by_ns, 3 * NS_PER_S);
    assert_true(faults[2].length.scale_ns == 2e9);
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
        {"cache:\n  ndoes: 2\n",
         "study.yaml:3: cache: unknown setting 'ndoes'; did you mean 'nodes'"},
        {"cache: {timeout: 2}", "did you mean 'replica-timeout'"},
        {"nodes: 2", ":2: 'nodes' belongs under 'cache'"},
        {"cache:\n  nodes: 0", ":3: cache.nodes: expected 1 to 100, found '0'"},
        {"cache:\n  nodes:\n", ":3: cache.nodes: expected a whole number, found nothing"},
        {"cache: {nodes: [1, 2]}", "expected a whole number, found '[1, 2]'"},
        {"cache: {rtt: 200}", "cache.rtt: expected a duration with its unit"},
        {"cache: {rtt: 1e30s}", "expected 0s to 100y"},
        {"cache: {loss: 150%}", "expected 0 to 1"},
        {"cache: {evict: maybe}", "expected yes or no"},
        {"cache: {popularity: zipf}", "expected uniform or settings"},
        {"cache: {replica-timeout: 1, slave-timeout: 2}", "are one setting"},
        {"cache:\n  nodes: 1\n  Nodes: 2", ":4: 'Nodes' is given twice, first on line 3"},
        {"cache: {rtt: {dist: lognormal, median: 1ms}}", "'p99' is missing"},
        {"cache: {rtt: {dist: lognormal, median: 2ms, p99: 1ms}}", "at least the median"},
        {"cache: {rtt: {dist: uniform, min: 2ms, max: 1ms}}", "at least the min"},
        {"cache: {rtt: {dist: pareto, min: 0s, alpha: 2}}", "a min above 0"},
        {"cache: {rtt: {dist: exponential, mean: 1s, max: 2s}}", "'max' has no place"},
        {"cache: {rtt: {mean: 1s}}", "needs 'dist'"},
        {"cache: {rtt: {file: absent.csv}}", "absent.csv: No such file"},
        {"faults: {a: {kind: crsh}}", "faults.a.kind: unknown value 'crsh'; did you mean 'crash'"},
        {"faults:\n  a: {by: 1s}", ":3: faults.a: 'kind' is missing"},
        {"faults: {kind: crash}", "put 'kind' under a name"},
        {"faults: [{kind: crash}]", "entries that you name"},
        {"faults: {a.b: {kind: crash}}", "without dots"},
        {"run: {replications: 5}", "needs run.duration"},
        {"run: {duration: 1s, replications: 5, precision: 1%}", "keep one of the two"},
        {"run: {metrics: [eror_rate]}", "did you mean 'error_rate'"},
        {"run: {metrics: [error_rate, Error-Rate]}", "listed twice"},
        {"expect: {recovery: {max: 1}}", "did you mean 'recovery_ms'"},
        {"expect: {error_rate: 0.1}", "expected {max: X}"},
        {"expect: {error_rate: {max: 5}}", "expected 0 to 1"},
        {"expect: {error_rate: {min: 0.2, max: 0.1}}", "nothing could pass"},
        {"cache:\n\tnodes: 1", ":3: not valid YAML"},
        {"cache:\n\tnodes: 1", "not tabs"},
        {"cache: {nodes: 1\nrun: {}", "from line 2"},
        {"\n# caf\xe9 au lait\n", ":3: invalid trailing UTF-8 octet; save it as UTF-8"},
        {"cache: &loop {mix: *loop}", "needs a complete &loop"},
        {"---\nmodel: toy", ":3: a second document"},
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

static void stops_at_its_limits(G_GNUC_UNUSED void **state)
{
    g_autofree char *brackets = g_strnfill(1000, '[');
    g_autofree char *deep = g_strconcat("name: ", brackets, NULL);
    assert_toy_refused(deep, NULL, "limit of 32 levels");
    g_autoptr(GString) wide = g_string_new("a0: &a0 [x]\n");
    g_autoptr(GString) tall = g_string_new(wide->str);
    for (int i = 1; i < 40; i++) {
        g_string_append_printf(wide, "a%d: &a%d [*a%d, *a%d]\n", i, i, i - 1, i - 1);
        g_string_append_printf(tall, "a%d: &a%d [*a%d]\n", i, i, i - 1);
    }
    assert_toy_refused(wide->str, NULL, "limit of 100000 values");
    assert_toy_refused(tall->str, NULL, "limit of 32 levels");
    g_autoptr(GError) error = NULL;
    assert_null(scenario_load("/dev/zero", NULL, toy_models, &error));
    assert_input_error(error, "limit of 1 MB");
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
        cmocka_unit_test(reads_every_type_in_any_spelling),
        cmocka_unit_test(fills_and_names_defaults),
        cmocka_unit_test(reads_distributions),
        cmocka_unit_test(finds_measurements_beside_the_scenario),
        cmocka_unit_test(follows_aliases_and_merges),
        cmocka_unit_test(reads_limits_in_the_metrics_units),
        cmocka_unit_test(says_where_and_what),
        cmocka_unit_test(needs_a_model),
        cmocka_unit_test(stops_at_its_limits),
        cmocka_unit_test(lets_a_model_refuse_at_the_nearest_line),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
