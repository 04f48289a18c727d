#include "models/redis/init/sentinel.h"

#include "models/redis/import/sentinel_config.h"
#include "models/redis/init/servers.h"
#include "sim/yaml/tree.h"

#define format(...) page_format(page, __VA_ARGS__)

enum { USUAL_REPLICAS = 2, USUAL_SENTINELS = 3, USUAL_PRIORITY = 100 };

static void draft_count(struct page *page, const char *name, int count, bool is_known)
{
    page_setting(page, format("  %s: %d", name, count),
                 is_known ? "measured" : "assumed; only a running sentinel's file lists them");
}

/* The primary is server 0. */
static struct group_member server_of(const struct imported_group *group, int index)
{
    return index ? group->replicas[index - 1] : group->primary;
}

static const char *name_of(struct page *page, struct group_member member)
{
    return format("%s:%d", member.host, member.port);
}

/* A host's place among the machines, to which it is added if it is new. */
static guint machine_of(GPtrArray *hosts, const char *host)
{
    guint index = hosts->len;
    if (!g_ptr_array_find_with_equal_func(hosts, host, g_str_equal, &index))
        g_ptr_array_add(hosts, (char *)host);
    return index;
}

/* `hosts` are the servers'. A sentinel's file seldom has its own address; if the others are beside
 * servers, it is taken to be beside one too. */
static void draft_placement(struct page *page, const struct imported_group *group, GPtrArray *hosts)
{
    guint of_servers = hosts->len;
    int count = group->other_sentinel_count;
    g_autofree guint *machines = g_new(guint, count + 1);
    g_autofree bool *is_taken = g_new0(bool, of_servers + count + 1);
    for (int i = 0; i < count; i++)
        is_taken[machines[i] = machine_of(hosts, group->other_sentinels[i].host)] = true;
    machines[count] = hosts->len;
    for (guint machine = of_servers; count > 0 && hosts->len == of_servers && machine-- > 0;)
        machines[count] =
            !is_taken[machine] || machines[count] == of_servers ? machine : machines[count];
    if (group->own_host)
        machines[count] = machine_of(hosts, group->own_host);
    g_autoptr(GString) list = g_string_new(NULL);
    for (int i = 0; i <= count; i++)
        g_string_append_printf(list, "%s%s-%u", i ? ", " : "",
                               machines[i] < of_servers ? "machine" : "host", machines[i]);
    page_setting(page, format("  machines: [%s]", list->str),
                 group->own_host ? "measured, by their addresses"
                                 : "measured, by their addresses; the last is assumed");
}

static void draft_priorities(struct page *page, const struct evidence *evidence,
                             const struct imported_group *group)
{
    g_autoptr(GString) list = g_string_new(NULL);
    bool is_usual = true;
    for (int i = 0; i <= group->replica_count; i++) {
        const struct server_info *info =
            usage_latest(evidence->usage, name_of(page, server_of(group, i)));
        double priority = info && info->numbers[INFO_PRIORITY] >= 0 ? info->numbers[INFO_PRIORITY]
                                                                    : USUAL_PRIORITY;
        is_usual &= priority == USUAL_PRIORITY;
        g_string_append_printf(list, "%s%.0f", i ? ", " : "", priority);
    }
    if (!is_usual)
        page_setting(page, format("  replica-priorities: [%s]", list->str),
                     "measured; the primary's is assumed");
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
            page_comment(page, 2, format("Assumed: %s has its default.", *name));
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
    /* A machine's loss may take a sentinel, with or without a server. */
    *outline = (struct outline){1, 1 + replicas, MAX(evidence->zones, 1),
                                .knows_zones = evidence->zones, .shares_machines = true};
    g_autoptr(GPtrArray) hosts = g_ptr_array_new();
    for (int i = 0; i <= group->replica_count; i++) {
        machine_of(hosts, server_of(group, i).host);
        struct watched_node *node =
            g_hash_table_lookup(evidence->history.by_name, name_of(page, server_of(group, i)));
        if (node)
            node->target = format("node-%d", i);
    }
    page_lines(page, "model: redis-sentinel\n\nredis:\n");
    draft_count(page, "replicas", replicas, has_run || evidence->shards);
    if (has_run)
        page_setting(page, format("  machines: %u", hosts->len),
                     "measured, by the servers' addresses");
    if (!draft_servers(page, evidence, false))
        return false;
    draft_sentinels(page, evidence, group, has_run);
    if (has_run)
        draft_placement(page, group, hosts);
    else
        page_setting(page, "  placement: apart", "assumed; or `beside` the servers");
    draft_priorities(page, evidence, group);
    page_lines(page, "\nnetwork:\n");
    page_setting(page, format("  zones: %d", outline->zones),
                 evidence->zones ? "measured" : "assumed");
    return true;
}
