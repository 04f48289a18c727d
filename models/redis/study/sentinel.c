/* sentinel.c: what only Sentinel adds to the setup of a point. */
#include "models/redis/study/risks.h"
#include "models/redis/study/variant.h"
#include "models/redis/trial/sentinel/protocol.h"
#include "sim/scenario/scenario.h"
#include "sim/yaml/names.h"

/* Patterns for the settings that mean something in a cluster only. */
static const char *const cluster_settings[] = {
    "redis.shards",
    "redis.nodes-file",
    "redis.zones-file",
    "redis.machines-file",
    "redis.bus-message-time",
    "redis.rejoin-after",
    "redis.restore-primaries-after",
    "redis.reshard*",
    "redis.cluster-*",
    "redis.upgrade.cluster-*",
    "redis.requests.keys-per-tag",
    "redis.client.redirects*",
    "redis.client.tryagain-backoff",
    "redis.client.move*",
    "redis.client.retries-at-random",
    "redis.client.detours",
    "redis.client.close-unlisted-after",
};

struct search {
    const struct point *point;
    char *found;
};

static void find_cluster_setting(G_GNUC_UNUSED const struct param *param, const char *name,
                                 void *context)
{
    struct search *search = context;
    g_autofree char *path = g_strconcat("redis.", name, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(cluster_settings) && !search->found; i++)
        if (g_pattern_match_simple(cluster_settings[i], path) && point_gives(search->point, path))
            search->found = g_steal_pointer(&path);
}

static bool refuse_cluster_settings(const struct point *point, GError **error)
{
    struct search search = {point, NULL};
    param_walk(redis_params, find_cluster_setting, &search);
    g_autofree char *path = search.found;
    if (!path)
        return true;
    const char *remedy = g_str_equal(path, cluster_variant.timeout_path)
                             ? "give sentinel.down-after-milliseconds instead"
                             : "remove it, or choose `model: redis-cluster`";
    return point_refuse(point, path, error, "only Redis Cluster has this setting; %s", remedy);
}

static bool check_list(const char *const *list, int64_t count, const char *noun,
                       const struct point *point, const char *path, GError **error)
{
    return !list || g_strv_length((char **)list) == count ||
           point_refuse(point, path, error, "give one for each %s, which makes %d", noun,
                        (int)count);
}

static bool read_priorities(struct sentinel_settings *sentinel, int servers,
                            const struct point *point, GError **error)
{
    static const char path[] = "sentinel.replica-priorities";
    const char *const *texts = sentinel->priority_texts;
    if (!check_list(texts, servers, "server", point, path, error))
        return false;
    for (int server = 0; server < servers; server++) {
        guint64 priority = DEFAULT_PRIORITY;
        if (texts && !g_ascii_string_to_unsigned(texts[server], 10, 0, G_MAXINT32, &priority, NULL))
            return point_refuse(point, path, error,
                                "expected whole numbers from 0, as in [100, 100, 0], not '%s'",
                                texts[server]);
        sentinel->priority_of_place[server] = (int)priority;
    }
    return true;
}

static bool settle(struct setup *setup, const struct point *point, GError **error)
{
    const struct redis_config *config = point->config;
    struct sentinel_settings *sentinel = g_memdup2(&config->sentinel, sizeof config->sentinel);
    setup->sentinel = sentinel;
    setup->settings->is_standalone = true;
    setup->settings->shards = 1;
    setup->settings->node_timeout_ns = sentinel->down_after_ns;
    setup->accusers_needed = (int)sentinel->quorum;
    setup->voters_needed = sentinel_votes_needed(sentinel);
    if (sentinel->quorum > sentinel->sentinels)
        return point_refuse(point, "sentinel.quorum", error,
                            "there are only %d sentinels, so they could never agree; lower it",
                            (int)sentinel->sentinels);
    if (sentinel->machine_names && point_gives(point, "sentinel.placement"))
        return point_refuse(point, "sentinel.placement", error,
                            "sentinel.machines already places them; keep one of the two");
    return refuse_cluster_settings(point, error) &&
           check_list(sentinel->machine_names, sentinel->sentinels, "sentinel", point,
                      "sentinel.machines", error) &&
           check_list(sentinel->zone_names, sentinel->sentinels, "sentinel", point,
                      "sentinel.zones", error) &&
           read_priorities(sentinel, 1 + (int)setup->settings->replicas, point, error);
}

static bool prepare(struct setup *setup, const struct point *point,
                    struct point_description *description, GError **error)
{
    const struct sentinel_settings *sentinel = setup->sentinel;
    struct layout *layout = &setup->layout;
    const char *const *zones = (const char *const *)layout->zone_names;
    int shared = sentinel->placement == PLACEMENT_BESIDE ? layout->machines : 0;
    for (int i = 0; i < sentinel->sentinels; i++) {
        int zone = sentinel->zone_names ? names_find(zones, sentinel->zone_names[i]) : NOBODY;
        if (sentinel->zone_names && zone < 0)
            return point_refuse(point, "sentinel.zones", error,
                                "'%s' is not among %s to %s; correct it, or raise network.zones",
                                sentinel->zone_names[i], zones[0], zones[layout->zones - 1]);
        const char *machine = sentinel->machine_names ? sentinel->machine_names[i]
                              : i < shared            ? layout->machine_names[i]
                                                      : NULL;
        int placed = layout_add_sentinel(layout, machine, zone);
        if (zone != NOBODY && placed != zone)
            return point_refuse(point, "sentinel.zones", error,
                                "sentinel-%d is on %s, which is in %s; give that zone", i, machine,
                                zones[placed]);
    }
    for (int host = 1; host < layout->hosts; host++)
        layout->no_failover[host] = !sentinel->priority_of_place[host];
    layout_describe(layout, description);
    description_fact(description, "quorum", setup->accusers_needed);
    description_fact(description, "votes_needed", setup->voters_needed);
    return true;
}

/* What is wrong with a fault under Sentinel, or NULL. */
static const char *objection_to(const struct fault *fault)
{
    enum comeback comeback = fault->config->comeback;
    if (comeback == COMEBACK_NEW_IDENTITY)
        return "only a cluster's nodes have an ID to lose; use `returns: empty`";
    if (comeback == COMEBACK_NEW_ADDRESS)
        return "a change of address is not modelled under Sentinel; use `returns: saved` if the "
               "hosts go by names that follow them";
    if (fault->target == TARGET_MONITOR &&
        (comeback != COMEBACK_SAVED || fault->config->hands_over))
        return "a sentinel has no data and no role to hand over; remove `returns` and `handover`";
    return NULL;
}

static bool check(const struct setup *setup, const struct point *point,
                  struct point_description *description, GError **error)
{
    for (uint32_t i = 0; i < setup->plan->count; i++) {
        const struct fault *fault = &setup->plan->faults[i];
        g_autofree char *path = g_strconcat("faults.", fault->config->name, NULL);
        if (objection_to(fault))
            return point_refuse(point, path, error, "%s", objection_to(fault));
    }
    const struct client_settings *client = setup->demand ? &setup->demand->client : NULL;
    if (client && (client->release || client->routing == ROUTING_RANDOM))
        return point_refuse(point, "redis.client", error,
                            "that is a cluster's client; choose sentinel-asking or "
                            "sentinel-following, and give it your library's timeouts and retries");
    unsigned before = setup->settings->server.shutdown_flags;
    unsigned after = settings_after_rollout(setup->settings)->server.shutdown_flags;
    unsigned of_clusters = SHUTDOWN_SAFE | SHUTDOWN_FAILOVER;
    if ((before | after) & of_clusters)
        return point_refuse(point,
                            before & of_clusters ? "redis.shutdown-on-sigterm"
                                                 : "redis.upgrade.shutdown-on-sigterm",
                            error, "safe and failover act in a cluster only; remove them");
    risks_describe_sentinels(setup, description);
    return true;
}

static void complete(struct setup *setup, struct point_description *description)
{
    for (size_t i = 0; i < G_N_ELEMENTS(cluster_settings); i++)
        description_unused(description, cluster_settings[i], NULL);
    if (setup->section->config)
        description_finding(description,
                            "config-file: its cluster-* settings do nothing under Sentinel, and "
                            "priorities come from sentinel.replica-priorities alone");
    if (setup->sentinel->machine_names)
        description_unused(description, "sentinel.placement", NULL);
    if (setup->layout.hosts < 4) /* A failover moves one replica at most. */
        description_unused(description, "sentinel.parallel-syncs", NULL);
    if (!setup->settings->server.dataset_bytes)
        description_minor(description, "sentinel.master-reboot-down-after-period", NULL);
}

const struct variant sentinel_variant = {
    &sentinel_protocol, "sentinel.down-after-milliseconds", "down_after_ms", settle, prepare, check,
    complete,
};
