/* The input as each kind of file that a scenario can import. */
#include "fuzz/harness.h"

void fuzz(const char *text G_GNUC_UNUSED)
{
    static const char *const importers[] = {
        "redis: {shards: 3}, network: {rtt: {file: input}}",
        "redis: {shards: 3}, network: {rtt: {file: input, column: 2, unit: ms}}",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(importers); i++) {
        g_autofree char *scenario = g_strdup_printf("{model: redis-cluster, %s}", importers[i]);
        try_scenario(scenario);
    }
}
