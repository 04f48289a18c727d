#include "fuzz/harness.h"

#include <glob.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#include "models/registry.h"
#include "sim/scenario/scenario.h"
#include "sim/yaml/tree.h"

static char *input;
static size_t input_bytes;

static char three_nodes[] =
    "000000000000000000000000000000000000000a 192.0.2.1:1@2,alpha.example master - 0 0 1 connected "
    "0\n"
    "000000000000000000000000000000000000000b 192.0.2.2:1@2 master - 0 0 2 connected 1\n"
    "000000000000000000000000000000000000000c 192.0.2.3:1@2 master - 0 0 3 connected 2-16383\n";

/* The simulator is compiled to call these two in place of fopen and glob. */
FILE *open_fuzzed_input(const char *name, const char *mode G_GNUC_UNUSED)
{
    if (g_str_equal(name, THREE_NODES))
        return fmemopen(three_nodes, strlen(three_nodes), "rb");
    return fmemopen(input, input_bytes, "rb");
}

int find_fuzzed_input(const char *pattern G_GNUC_UNUSED, int flags,
                      int (*on_error)(const char *, int), glob_t *found)
{
    return glob("input", flags | GLOB_NOCHECK, on_error, found);
}

void require_result_or_refusal(const void *result, GError **error)
{
    g_assert(result ? !*error : g_error_matches(*error, CACHEQUAKE_ERROR, ERROR_INPUT));
    g_clear_error(error);
}

/* Stops short of the model's `complete`, which reads no input and takes as long as the keys. */
static void try_point(const struct model *model, const struct point *point)
{
    GError *error = NULL;
    struct point_description description = description_new();
    void *prepared = model->prepare(point, false, &description, &error);
    require_result_or_refusal(prepared, &error);
    if (prepared)
        model->release(prepared);
    description_clear(&description);
}

void try_scenario(const char *text, const char *const *overrides)
{
    GError *error = NULL;
    struct scenario *scenario = scenario_parse(text, "fuzz.yaml", overrides, all_models, &error);
    require_result_or_refusal(scenario, &error);
    if (scenario) /* The last has the latest value of every axis. */
        try_point(scenario->model, &scenario->points[scenario->point_count - 1]);
    scenario_free(scenario);
}

void try_draft(char *text, GError **error)
{
    require_result_or_refusal(text, error);
    if (!text)
        return;
    g_autoptr(GPtrArray) arena = arena_new();
    g_assert(tree_parse(arena, text, strlen(text), (struct tree_origin){.name = "draft"}, NULL));
    try_scenario(text, NULL);
    g_free(text);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t count)
{
    g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
    input = memcpy(g_malloc0(count + 1), bytes, count);
    input_bytes = count;
    fuzz(input);
    g_free(input);
    return 0;
}
