/* The input as each kind of file that a scenario can import, and as a server's log. */
#include "fuzz/harness.h"
#include "models/redis/backtest/server_log.h"

void fuzz(const char *text G_GNUC_UNUSED)
{
    static const char *const importers[] = {
        "redis: {shards: 3}, network: {rtt: {file: input}}",
        "redis: {shards: 3}, network: {rtt: {file: input, column: 2, unit: ms}}",
        "faults: {a: {kind: pause, target: node, every: 1d, for: {file: input, tail: fitted}}}",
        "redis: {nodes-file: input}",
        "redis: {shards: 3, config-file: input}",
        "redis: {shards: 3, zones-file: input}",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(importers); i++) {
        g_autofree char *scenario = g_strdup_printf("{model: redis-cluster, %s}", importers[i]);
        try_scenario(scenario);
    }
    GError *error = NULL;
    g_autoptr(GArray) timings = server_log_read("input", &error);
    require_result_or_refusal(timings, &error);
}
