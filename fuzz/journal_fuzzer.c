/* The input as the log in a folder of `collect`'s. */
#include "fuzz/harness.h"
#include "models/redis/live/journal.h"
#include "sim/draft/faults.h"

void fuzz(const char *text G_GNUC_UNUSED)
{
    GError *error = NULL;
    struct history history;
    history_init(&history);
    struct usage *usage = usage_new();
    bool read = journal_read("input", &history, usage, &error);
    require_result_or_refusal(read ? &history : NULL, &error);
    if (read) {
        g_autoptr(GPtrArray) arena = arena_new(), warnings = arena_new();
        struct page page = {g_string_new("model: redis-cluster\nfaults:\n"), arena, warnings,
                            &error};
        struct fault_basis basis = {&history, "input", .servers = 6};
        usage_summarise(usage);
        draft_stalls(&page, &basis, "");
        draft_outages(&page, &basis);
        try_draft(g_string_free(page.text, FALSE), &error);
    }
    usage_free(usage);
    history_clear(&history);
}
