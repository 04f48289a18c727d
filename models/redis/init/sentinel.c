#include "models/redis/init/sentinel.h"

#include "models/redis/import/sentinel_config.h"
#include "models/redis/init/servers.h"
#include "models/redis/study/settings.h"
#include "sim/yaml/tree.h"

#define format(...) page_format(page, __VA_ARGS__)

enum { USUAL_REPLICAS = 2, USUAL_SENTINELS = 3 };

static void draft_count(struct page *page, const char *name, int count, bool is_known)
{
    page_setting(page, format("  %s: %d", name, count),
                 is_known ? "measured" : "assumed; only a running sentinel's file lists them");
}

static void name_target(struct page *page, struct evidence *evidence, struct group_member member,
                        int index)
{
    struct watched_node *node =
        g_hash_table_lookup(evidence->history.by_name, format("%s:%d", member.host, member.port));
    if (node)
        node->target = format("node-%d", index);
}

static void draft_sentinels(struct page *page, const struct evidence *evidence,
                            const struct imported_group *group, bool has_run)
{
    gint64 quorum = g_ascii_strtoll(tree_child(group->settings, "quorum")->text, NULL, 10);
    int sentinels = has_run ? group->other_sentinel_count + 1 : evidence->sentinels;
    page_lines(page, "\nsentinel:\n");
    draft_count(page, "sentinels",
                sentinels ? sentinels : (int)CLAMP(2 * quorum - 1, USUAL_SENTINELS, 99), sentinels);
    page_setting(page, format("  quorum: %" G_GINT64_FORMAT, quorum),
                 format("measured: for %s", group->name));
    for (const char *const *name = sentinel_setting_names; *name; name++) {
        const struct tree *value = tree_child(group->settings, *name);
        if (value)
            page_setting(page, format("  %s: %s", *name, value->text), "measured");
        else
            page_comment(page, 2, format("The file leaves %s at its default.", *name));
    }
}

bool draft_sentinel(struct page *page, struct evidence *evidence, struct outline *outline)
{
    const struct draft_sources *files = &evidence->files;
    if (files->nodes || files->zones)
        return fail_with(page->error, ERROR_INPUT,
                         "--nodes and --zones describe a cluster; for Sentinel, set network.zones "
                         "in the scenario");
    const struct imported_group *group = sentinel_config_import(
        &(struct param_file){files->sentinel, .arena = page->arena}, files->master, page->error);
    if (!group)
        return false;
    bool has_run = files->folder || group->replica_count || group->other_sentinel_count;
    int replicas = has_run            ? group->replica_count
                   : evidence->shards ? evidence->replicas
                                      : USUAL_REPLICAS;
    *outline = (struct outline){1, 1 + replicas, .zones = MAX(evidence->zones, 1)};
    name_target(page, evidence, group->primary, 0);
    for (int i = 0; i < group->replica_count; i++)
        name_target(page, evidence, group->replicas[i], 1 + i);
    page_lines(page, "model: redis-sentinel\n\nredis:\n");
    draft_count(page, "replicas", replicas, has_run || evidence->shards);
    if (!draft_servers(page, evidence, redis_params, false))
        return false;
    draft_sentinels(page, evidence, group, has_run);
    page_lines(page, "\nnetwork:\n");
    page_setting(page, format("  zones: %d", outline->zones),
                 evidence->zones ? "measured" : "assumed");
    return true;
}
