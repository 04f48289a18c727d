#include "models/redis/init/cluster.h"

#include "models/redis/import/zones.h"
#include "models/redis/init/servers.h"

#define format(...) page_format(page, __VA_ARGS__)

static struct watched_node *watched(const struct evidence *evidence,
                                    const struct imported_node *node)
{
    return g_hash_table_lookup(evidence->history.by_name, node->name);
}

static void draft_counts(struct page *page, const struct evidence *evidence,
                         struct outline *outline)
{
    bool is_known = evidence->shards > 0;
    int replicas = is_known ? evidence->replicas : 1;
    outline->shards = is_known ? evidence->shards : 3;
    outline->servers = outline->shards * (1 + replicas);
    page_setting(page, format("  shards: %d", outline->shards),
                 is_known ? "measured" : "assumed; --nodes reads CLUSTER NODES");
    page_setting(page, format("  replicas: %d", replicas), is_known ? "measured" : "assumed");
}

static void draft_nodes(struct page *page, struct evidence *evidence,
                        const struct imported_nodes *cluster, struct outline *outline)
{
    outline->shards = cluster->shards;
    outline->servers = cluster->count;
    page_block(page, 2, "nodes-file", cluster->text,
               format("measured: %d primaries and %d replicas", cluster->shards,
                      cluster->count - cluster->shards));
    for (const char *const *remark = cluster->remarks; *remark; remark++)
        page_warn(page, 2, evidence->files.nodes, *remark);
    for (size_t i = 0; i < evidence->history.nodes->len; i++)
        ((struct watched_node *)evidence->history.nodes->pdata[i])->target = NULL;
    g_autoptr(GHashTable) addresses = g_hash_table_new(g_str_hash, g_str_equal);
    for (const struct imported_node *node = cluster->nodes; node < cluster->nodes + cluster->count;
         node++) {
        outline->shares_machines |= !g_hash_table_add(addresses, (char *)node->address);
        if (watched(evidence, node)) {
            watched(evidence, node)->target = node->name;
            watched(evidence, node)->machine = node->address;
        }
    }
}

static void append_listing(GString *list, const char *node, const char *zone)
{
    g_autofree char *escaped = line_replace("\"", zone, "\"\"");
    g_string_append_printf(list, "%s%s,\"%s\"\n", list->len ? "" : "host,zone\n", node, escaped);
}

/* A list of zones, if every node announces its own; else NULL. */
static const char *announced_zones(struct page *page, const struct evidence *evidence,
                                   const struct imported_nodes *cluster)
{
    g_autoptr(GString) list = g_string_new(NULL);
    for (int i = 0; i < cluster->count; i++) {
        const struct server_info *info = usage_latest(evidence->usage, cluster->nodes[i].name);
        if (!info || !*info->zone)
            return NULL;
        append_listing(list, cluster->nodes[i].name, info->zone);
    }
    return format("%s", list->str);
}

/* Returns the zones' names, or NULL. */
static char **draft_zone_list(struct page *page, struct evidence *evidence,
                              const struct imported_nodes *cluster, struct param_file *file)
{
    const struct imported_zones *zones = zones_import(file, page->error);
    g_autofree int *zone_of_node = g_new(int, cluster->count);
    char **names = zones ? zones_assign(zones, cluster, NULL, zone_of_node, page->error) : NULL;
    if (!names)
        return NULL;
    g_autoptr(GString) list = g_string_new(NULL);
    for (int i = 0; i < cluster->count; i++) {
        append_listing(list, cluster->nodes[i].name, names[zone_of_node[i]]);
        if (watched(evidence, &cluster->nodes[i]))
            watched(evidence, &cluster->nodes[i])->zone = format("%s", names[zone_of_node[i]]);
    }
    page_block(page, 2, "zones-file", list->str, "measured");
    return names;
}

/* Ends the `redis` section and starts `network`. */
static bool draft_zones(struct page *page, struct evidence *evidence,
                        const struct imported_nodes *cluster, struct outline *outline)
{
    struct param_file file = {evidence->files.zones, .arena = page->arena};
    if (file.name && !cluster)
        return fail_with(page->error, ERROR_INPUT, "--zones needs --nodes, or --from");
    if (!file.name && cluster && (file.text = announced_zones(page, evidence, cluster)))
        file.name = evidence->about;
    outline->knows_zones = file.name || evidence->zones;
    if (!file.name) {
        outline->zones = MAX(evidence->zones, 1);
        page_lines(page, "\nnetwork:\n");
        page_setting(page, format("  zones: %d", outline->zones),
                     evidence->zones ? "measured; the nodes are assumed to be spread evenly"
                                     : "assumed; --zones reads a list of hosts and zones");
        return true;
    }
    g_auto(GStrv) names = draft_zone_list(page, evidence, cluster, &file);
    if (!names)
        return false;
    outline->zones = (int)g_strv_length(names);
    page_lines(page, "\nnetwork:\n");
    page_setting(page, format("  zones: %d", outline->zones), "measured");
    g_autofree char *list = g_strjoinv(", ", names);
    page_comment(page, 2, format("A fault's target may name them: %s.", list));
    return true;
}

bool draft_cluster(struct page *page, struct evidence *evidence, struct outline *outline)
{
    if (evidence->is_standalone)
        return fail_with(page->error, ERROR_INPUT,
                         "%s: cluster mode is off; if Sentinel watches these servers, give its "
                         "sentinel.conf with --sentinel",
                         evidence->about);
    if (evidence->files.master)
        return fail_with(page->error, ERROR_INPUT, "--master needs --sentinel");
    page_lines(page, "model: redis-cluster\n\nredis:\n");
    const struct imported_nodes *cluster = NULL;
    struct param_file file = {evidence->files.nodes, .arena = page->arena};
    if (file.name && !(cluster = nodes_import(&file, page->error)))
        return false;
    if (cluster)
        draft_nodes(page, evidence, cluster, outline);
    else
        draft_counts(page, evidence, outline);
    return draft_servers(page, evidence, true) && draft_zones(page, evidence, cluster, outline);
}
