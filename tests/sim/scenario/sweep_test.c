/* Sweeps and --set, and how they meet. */
#include "tests/support/toy_model.h"

static const char swept[] = "cache: {slave-timeout: 1s}\n"
                            "faults: {stall: {kind: crash, for: {dist: exponential, mean: 1s}}}\n"
                            "sweep: {cache.nodes: [1, 2, 4]}\n"
                            "run: {duration: 1s, replications: 10}\n";

/* `expected` has each point's coordinates, with ' for ". */
static void assert_points(const char *const *overrides, const char *expected)
{
    struct scenario *scenario = load_toy(swept, overrides);
    struct scenario *again =
        scenario_parse(scenario->resolved_yaml, "again.yaml", NULL, toy_models, NULL);
    assert_string_equal(again->resolved_yaml, scenario->resolved_yaml);
    g_autoptr(GString) points = g_string_new("");
    for (size_t i = 0; i < scenario->point_count; i++) {
        g_string_append(points, scenario->points[i].coordinates);
        assert_string_equal(again->points[i].coordinates, scenario->points[i].coordinates);
    }
    assert_string_equal(g_strdelimit(points->str, "\"", '\''), expected);
    scenario_free(again);
    scenario_free(scenario);
}

static void gives_every_combination(G_GNUC_UNUSED void **state)
{
    struct scenario *scenario = load_toy(swept, WORDS("sweep.faults.stall.for.mean=[2s, 3s]"));
    assert_int_equal(scenario->point_count, 6);
    for (size_t i = 0; i < 6; i++) {
        const struct toy_fault *fault = toy_at(scenario, i)->faults.items;
        assert_int_equal(toy_at(scenario, i)->nodes, 1 << i / 2);
        assert_true(fault->length.scale_ns == (i % 2 ? 3e9 : 2e9));
    }
    assert_string_equal(scenario->points[3].coordinates,
                        "{\"cache.nodes\": 2, \"faults.stall.for.mean\": 3000}");
    scenario_free(scenario);
}

static void writes_coordinates_by_type(G_GNUC_UNUSED void **state)
{
    assert_points(WORDS("sweep={Cache.Slave_Timeout: [5000, 250us]}"),
                  "{'cache.replica-timeout': 5000}{'cache.replica-timeout': 0.25}");
    assert_points(
        WORDS("sweep={cache.loss: [0.7%], cache.evict: [on], faults.stall.kind: [CRASH]}"),
        "{'cache.loss': 0.007, 'cache.evict': true, 'faults.stall.kind': 'crash'}");
    assert_points(WORDS("sweep={cache.popularity: [uniform, {zipf: 1}]}"),
                  "{'cache.popularity': 'uniform'}{'cache.popularity': '{zipf: 1}'}");
    assert_points(WORDS("sweep={faults.stall.for: [2s, null]}"),
                  "{'faults.stall.for': 2000}{'faults.stall.for': 'none'}");
}

static void overrides_reach_the_sweep(G_GNUC_UNUSED void **state)
{
    assert_points(WORDS("sweep.Cache.Nodes=[8, 9]"), "{'cache.nodes': 8}{'cache.nodes': 9}");
    assert_points(WORDS("cache.nodes=5"), "{'cache.nodes': 5}");
    assert_points(WORDS("cache={nodes: 6}"), "{'cache.nodes': 6}");
    assert_points(WORDS("sweep.cache.nodes=null"), "{}");
    assert_points(WORDS("cache.nodes=null"), "{}");
    assert_points(WORDS("sweep={}", "name='null'", "description=\"a: b\\n# c\""), "{}");
}

static void overrides_replace_add_and_remove(G_GNUC_UNUSED void **state)
{
    struct scenario *scenario =
        load_toy(swept, WORDS("cache.replica_timeout=1", "cache.replica_timeout=2",
                              "faults.new.kind=clock-step", "faults.stall=null", "name=a=b"));
    const struct toy *toy = toy_at(scenario, 0);
    assert_int_equal(toy->timeout_ns, 2 * NS_PER_MS);
    assert_int_equal(toy->faults.count, 1);
    assert_string_equal(((const struct toy_fault *)toy->faults.items)->name, "new");
    assert_string_equal(scenario->name, "a=b");
    scenario_free(scenario);
}

static void one_stopping_rule_replaces_the_other(G_GNUC_UNUSED void **state)
{
    struct scenario *scenario = load_toy(swept, WORDS("run.precision=1%"));
    assert_true(scenario->points->run.replications == 0 && scenario->points->run.precision == 0.01);
    scenario_free(scenario);
    scenario = load_toy("run: {duration: 1s, precision: 1%}", WORDS("run.replications=7"));
    assert_true(scenario->points->run.replications == 7 && scenario->points->run.precision == 0);
    assert_null(g_strrstr(scenario->resolved_yaml, "precision"));
    scenario_free(scenario);
}

static void refuses_what_could_not_take_effect(G_GNUC_UNUSED void **state)
{
    static const char *const cases[][4] = {
        {"--set cache.nods=1: cache: unknown setting 'nods'; did you mean 'nodes'", "cache.nods=1"},
        {"--set cache.nodes=many: cache.nodes: expected a whole number", "cache.nodes=many"},
        {"expected PATH=VALUE", "cache.nodes"},
        {"expected PATH=VALUE", "cache.nodes="},
        {"expected a path", "cache..nodes=1"},
        {"not valid YAML", "cache.nodes=[1"},
        {"with no 'x' within it", "cache.loss.x=1"},
        {"no faults.stal to remove", "faults.stal=null"},
        {"unknown value 'tyo'; did you mean 'toy'", "model=tyo"},
        {"keep one of the two", "run.precision=1%", "run.replications=3"},
        {"keep one of the two", "sweep.run.precision=[1%]", "run.replications=3"},
        {"cannot be swept", "sweep.run.seed=[1, 2]"},
        {"cannot be swept", "sweep.run.max_time=[1s]"},
        {"cannot be swept", "sweep.expect.error_rate.max=[1]"},
        {"a list of values", "sweep.cache.nodes=[]"},
        {"a list of values", "sweep.cache.nodes=4"},
        {"expected 1 to 100, found '101'", "sweep.cache.nodes=[1, 101]"},
        {"the value 1000ms twice", "sweep.cache.rtt=[1s, 1000ms]"},
        {"swept twice", "sweep={cache.slave-timeout: [1], cache.replica-timeout: [2]}"},
        {"lies within cache", "sweep.cache=[{}]"},
        {"the sweep replaces all of cache.mix", "sweep.cache.mix=[{}]", "cache.mix.get=1"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_toy_refused(swept, cases[i] + 1, cases[i][0]);
}

static void limits_the_points(G_GNUC_UNUSED void **state)
{
    g_autoptr(GString) values = g_string_new("sweep.cache.memory=[0");
    for (int i = 1; i < 3334; i++)
        g_string_append_printf(values, ",%d", i);
    assert_toy_refused(swept, WORDS(g_string_append(values, "]")->str),
                       "limit of 10000 combinations");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gives_every_combination),
        cmocka_unit_test(writes_coordinates_by_type),
        cmocka_unit_test(overrides_reach_the_sweep),
        cmocka_unit_test(overrides_replace_add_and_remove),
        cmocka_unit_test(one_stopping_rule_replaces_the_other),
        cmocka_unit_test(refuses_what_could_not_take_effect),
        cmocka_unit_test(limits_the_points),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
