#include "models/redis/init/draft.h"

#include "models/redis/init/cluster.h"
#include "models/redis/init/measured_files.h"
#include "models/redis/init/sentinel.h"
#include "models/redis/init/servers.h"
#include "sim/draft/faults.h"

static bool draft_faults(struct page *page, struct evidence *evidence,
                         const struct outline *outline)
{
    const struct history *history = &evidence->history;
    struct fault_basis basis = {history, evidence->about, outline->servers,
                                outline->shares_machines, outline->knows_zones};
    page_lines(page, "\nfaults:\n");
    if (!evidence->files.stalls)
        draft_stalls(page, &basis, "`collect --for 7d` measures them");
    else if (!draft_logged_stalls(page, &evidence->files))
        return false;
    draft_outages(page, &basis);
    if (history_period_s(history) > 0)
        page_comment(page, 2,
                     page_format(page,
                                 "Failovers seen in %s: %d. They are no input, but a check on the "
                                 "failovers_per_year that the simulation gives.",
                                 page_seconds(page, history_period_s(history)),
                                 history->failovers));
    return true;
}

static void draft_question(struct page *page)
{
    draft_objective(page);
    page_lines(page, "\ntune:\n");
    page_setting(page, "  range: [1s, 60s]", "assumed");
    page_setting(page, "  max-false-failovers: 1/y", "assumed; or limit max-recovery, or both");
    page_lines(page,
               "\nrun:\n  precision: 10%\n"
               "  metrics: [unavailability, false_failovers_per_year, downtime_s_per_year]\n");
    page_setting(page, "  max-time: 5min", "an event too rare to see never reaches the precision");
}

static bool draft_all(struct page *page, struct evidence *evidence)
{
    page_lines(
        page,
        "# How available is this deployment, and which timeout suits it?\n"
        "# Each value is measured or assumed. Correct what is assumed, and then give this file to\n"
        "# `cachequake check`, to `run` for the availability, or to `tune` for the timeout.\n");
    struct outline outline = {0};
    if (!(evidence->files.sentinel ? draft_sentinel : draft_cluster)(page, evidence, &outline) ||
        !draft_links(page, &evidence->files, outline.zones))
        return false;
    draft_workload_hint(page, evidence, outline.shards);
    if (!draft_faults(page, evidence, &outline))
        return false;
    draft_question(page);
    return true;
}

char *draft_scenario(const struct draft_sources *sources, GPtrArray *warnings, GError **error)
{
    g_autoptr(GPtrArray) arena = arena_new();
    g_autoptr(GString) text = g_string_new(NULL);
    struct page page = {text, arena, warnings, error};
    struct evidence evidence;
    bool is_whole = evidence_gather(&evidence, sources, &page) && draft_all(&page, &evidence);
    evidence_clear(&evidence);
    return is_whole ? g_string_free(g_steal_pointer(&text), FALSE) : NULL;
}
