/* The judge is python-jsonschema's command, which reads JSON only. */
#include <jansson.h>

#include "sim/yaml/tree.h"
#include "tests/support/program.h"

static json_t *as_json(const struct tree *tree)
{
    if (tree->kind == TREE_NULL)
        return json_null();
    if (tree->kind == TREE_SCALAR) {
        json_t *typed = json_loads(tree->text, JSON_DECODE_ANY, NULL);
        return typed ? typed : json_string(tree->text);
    }
    json_t *parent = tree->kind == TREE_MAP ? json_object() : json_array();
    for (size_t i = 0; i < tree->count; i++)
        if (tree->kind == TREE_MAP)
            json_object_set_new(parent, tree->children[i]->key, as_json(tree->children[i]));
        else
            json_array_append_new(parent, as_json(tree->children[i]));
    return parent;
}

static void add_instance(GStrvBuilder *command, const char *name, const char *yaml)
{
    g_autoptr(GPtrArray) arena = arena_new();
    struct tree *tree =
        tree_parse(arena, yaml, strlen(yaml), (struct tree_origin){name, true}, NULL);
    assert_non_null(tree);
    json_auto_t *json = as_json(tree);
    assert_int_equal(json_dump_file(json, name, 0), 0);
    g_strv_builder_add_many(command, "--instance", name, NULL);
}

static GStrvBuilder *new_command(void)
{
    write_file("schema.json", cachequake("reference", "--schema").out);
    GStrvBuilder *command = g_strv_builder_new();
    g_strv_builder_add_many(command, "jsonschema", "--output", "pretty", "schema.json", NULL);
    return command;
}

/* Returns the complaints, each headed by its instance's name in brackets. */
static char *validate(GStrvBuilder *command, bool *valid)
{
    g_auto(GStrv) words = g_strv_builder_end(command);
    char *complaints = NULL;
    int status;
    assert_true(g_spawn_sync(NULL, words, NULL, G_SPAWN_SEARCH_PATH | G_SPAWN_STDOUT_TO_DEV_NULL,
                             NULL, NULL, NULL, &complaints, &status, NULL));
    *valid = status == 0;
    return complaints;
}

static void the_shipped_scenarios_are_valid(G_GNUC_UNUSED void **state)
{
    g_autoptr(GStrvBuilder) command = new_command();
    g_autoptr(GDir) folder = g_dir_open(SOURCE_DIR "/scenarios", 0, NULL);
    for (const char *name; (name = g_dir_read_name(folder));) {
        g_autofree char *file = g_build_filename(SOURCE_DIR, "scenarios", name, NULL);
        g_autofree char *text = NULL;
        if (g_str_has_suffix(name, ".yaml") && g_file_get_contents(file, &text, NULL, NULL))
            add_instance(command, name, text);
    }
    add_instance(command, "drafted", cachequake("init").out);
    bool valid;
    g_autofree char *complaints = validate(command, &valid);
    if (!valid)
        fail_msg("%s", complaints);
}

static void mistakes_are_marked(G_GNUC_UNUSED void **state)
{
    static const char *const mistakes[][2] = {
        {"no-model", "name: x"},
        {"other-model", "{model: memcached, redis: {shards: 3}}"},
        {"misspelt", "{model: memcached, memcached: {mirors: 2}}"},
        {"no-unit", "{model: memcached, run: {duration: 60}}"},
        {"no-period", "{model: memcached, workload: {rate: 5ms}}"},
        {"too-likely", "{model: memcached, memcached: {error-rate: 2}}"},
        {"in-a-fault", "{model: redis-cluster, faults: {a: {evry: 1h}}}"},
        {"in-a-distribution", "{model: redis-cluster, network: {rtt: {dist: normal}}}"},
        {"in-a-sweep", "{model: memcached, sweep: {memcached.nodes: [1, many]}}"},
        {"no-such-metric", "{model: memcached, expect: {promotion_ms: {max: 1}}}"},
    };
    g_autoptr(GStrvBuilder) command = new_command();
    for (size_t i = 0; i < G_N_ELEMENTS(mistakes); i++)
        add_instance(command, mistakes[i][0], mistakes[i][1]);
    bool valid;
    g_autofree char *complaints = validate(command, &valid);
    assert_false(valid);
    for (size_t i = 0; i < G_N_ELEMENTS(mistakes); i++)
        assert_contains(complaints, mistakes[i][0]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(the_shipped_scenarios_are_valid),
        scratch_test(mistakes_are_marked),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
