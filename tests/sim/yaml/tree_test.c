#include "tests/support/toy_model.h"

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

static void says_where_the_syntax_is_wrong(G_GNUC_UNUSED void **state)
{
    static const char *const cases[][2] = {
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

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(follows_aliases_and_merges),
        cmocka_unit_test(says_where_the_syntax_is_wrong),
        cmocka_unit_test(stops_at_its_limits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
