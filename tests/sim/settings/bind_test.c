#include <math.h>

#include "tests/support/toy_model.h"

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

static void says_where_and_what(G_GNUC_UNUSED void **state)
{
    static const char *const cases[][2] = {
        {"cache:\n  ndoes: 2\n",
         "study.yaml:3: cache: unknown setting 'ndoes'; did you mean 'nodes'"},
        {"cache: {timeout: 2}", "did you mean 'replica-timeout'"},
        {"nodes: 2", ":2: 'nodes' belongs under 'cache'"},
        {"cache:\n  nodes: 0", ":3: cache.nodes: expected 1 to 100, found '0'"},
        {"cache:\n  nodes:\n", ":3: cache.nodes: expected a whole number, found nothing"},
        {"cache: {nodes: [1, 2]}", "list them under `sweep`), found '[1, 2]'"},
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
        {"faults: {\"a\\Lb\": {kind: crash}}", "on one line"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_toy_refused(cases[i][0], NULL, cases[i][1]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_every_type_in_any_spelling),
        cmocka_unit_test(reads_distributions),
        cmocka_unit_test(says_where_and_what),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
