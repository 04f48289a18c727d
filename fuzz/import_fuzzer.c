/* The input as each kind of file that a scenario can import, and as a server's log. */
#include "fuzz/harness.h"
#include "models/redis/backtest/server_log.h"
#include "models/redis/init/draft.h"
#include "sim/yaml/tree.h"

/* What `init` writes must be a scenario, whatever the files hold. */
static void try_draft(const struct draft_sources *sources)
{
    GError *error = NULL;
    g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *text = draft_scenario(sources, warnings, &error);
    require_result_or_refusal(text, &error);
    if (!text)
        return;
    g_autoptr(GPtrArray) arena = arena_new();
    g_assert(tree_parse(arena, text, strlen(text), (struct tree_origin){.name = "draft"}, NULL));
    try_scenario(text, NULL);
}

void fuzz(const char *text G_GNUC_UNUSED)
{
    static const struct draft_sources sources[] = {
        {.nodes = "input"},
        {.config = "input"},
        {.nodes = THREE_NODES, .zones = "input"},
        {.rtt = "input"},
        {.stalls = "input"},
        {.stalls = "input", .watched_ns = 1e17},
        {.stalls = "input", .column = "2", .unit = "ms"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(sources); i++)
        try_draft(&sources[i]);
    GError *error = NULL;
    g_autoptr(GArray) timings = server_log_read("input", &error);
    require_result_or_refusal(timings, &error);
}
