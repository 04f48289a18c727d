/* The input as each kind of file that a scenario can import, and as a server's log. */
#include "fuzz/harness.h"
#include "models/redis/backtest/server_log.h"
#include "models/redis/init/draft.h"

void fuzz(const char *text G_GNUC_UNUSED)
{
    static const struct draft_sources sources[] = {
        {.nodes = "input"},
        {.config = "input"},
        {.nodes = THREE_NODES, .zones = "input"},
        {.info = "input"},
        {.sentinel = "input"},
        {.rtt = "input"},
        {.stalls = "input"},
        {.stalls = "input", .watched_ns = 1e17},
        {.stalls = "input", .column = "2", .unit = "ms"},
    };
    GError *error = NULL;
    g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < G_N_ELEMENTS(sources); i++)
        try_draft(draft_scenario(&sources[i], warnings, &error), &error);
    for (int of_sentinel = 0; of_sentinel < 2; of_sentinel++) {
        g_autoptr(GArray) timings = server_log_read("input", of_sentinel, &error);
        require_result_or_refusal(timings, &error);
    }
}
