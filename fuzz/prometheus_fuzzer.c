/* The input as a reply of Prometheus. */
#include "fuzz/harness.h"
#include "models/memcached/init/draft.h"
#include "models/redis/init/draft.h"

void fuzz(const char *text G_GNUC_UNUSED)
{
    GError *error = NULL;
    struct metrics *metrics = metrics_read("input", &error);
    require_result_or_refusal(metrics, &error);
    if (!metrics)
        return;
    g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
    try_draft(draft_scenario(&(struct draft_sources){.metrics = metrics}, warnings, &error),
              &error);
    if (metrics_have(metrics, memcached_exporter.prefix))
        try_draft(memcached_draft_scenario(metrics, warnings, &error), &error);
    metrics_free(metrics);
}
