#include "models/redis/study/durability.h"

#include <math.h>

#include "models/redis/import/config.h"
#include "models/redis/server/buffer.h"
#include "models/redis/server/persistence.h"
#include "sim/base/arena.h"
#include "sim/scenario/scenario.h"
#include "sim/yaml/tree.h"

enum { MIB = 1 << 20 };
#define ADVISED_HEADROOM 1.25

bool durability_is_given(const struct redis_section *section, const struct point *point,
                         const char *name)
{
    return point_gives_in(point, "redis", name) ||
           (section->config && tree_child(section->config->modelled, name));
}

static void imply_defaults(struct redis_settings *settings, const struct redis_section *section,
                           const struct point *point)
{
    struct server_settings *server = &settings->server;
    /* A cost that was measured by the GB includes the keys. */
    if (durability_is_given(section, point, "flush-per-gb") &&
        !durability_is_given(section, point, "flush-per-key"))
        server->flush_ns_per_key = 0;
    if (durability_is_given(section, point, "load-per-gb") &&
        !durability_is_given(section, point, "load-per-key"))
        server->load_ns_per_key = 0;
}

bool durability_read_shutdown(struct redis_settings *settings, const struct point *point,
                              const char *path, GError **error)
{
    struct server_settings *server = &settings->server;
    const char *complaint = shutdown_flags_parse(server->shutdown_text, &server->shutdown_flags);
    if (!complaint && server->shutdown_flags & (SHUTDOWN_SAFE | SHUTDOWN_FAILOVER) &&
        !redis_version_rules[settings->version].guards_shutdown)
        complaint = "safe and failover need the version valkey-9.0 or later";
    return !complaint || point_refuse(point, path, error, "%s", complaint);
}

/* The default of workload.keys only spreads the requests, and says nothing of the data's size. */
static void count_keys(struct setup *setup, const struct point *point)
{
    struct server_settings *server = &setup->settings->server;
    const struct traffic *traffic = &setup->demand->traffic;
    server->keys_are_implied =
        !point_gives(point, "redis.keys-per-shard") &&
        (server->dataset_bytes || traffic->trace || point_gives(point, "workload.keys"));
    if (server->writes_per_s <= 0)
        server->keys = 0;
    else if (server->keys_are_implied)
        server->keys = (int64_t)ceil(
            server->dataset_bytes ? (double)server->dataset_bytes / (double)server->bytes_per_key
                                  : (double)traffic->key_count / setup->layout.shards);
}

bool durability_prepare(struct setup *setup, const struct point *point, GError **error)
{
    struct server_settings *server = &setup->settings->server;
    const char *complaint = save_points_parse(server->save_text, &server->save);
    if (complaint)
        return point_refuse(point, "redis.save", error, "%s", complaint);
    complaint = buffer_limit_parse(server->buffer_limit_text, &server->buffer_limit);
    if (complaint)
        return point_refuse(point, "redis.client-output-buffer-limit", error, "%s", complaint);
    if (!durability_read_shutdown(setup->settings, point, "redis.shutdown-on-sigterm", error))
        return false;
    imply_defaults(setup->settings, setup->section, point);
    server->counts_past_writes = !setup->duration_ns;
    server->write_bytes = setup->section->requests.write_bytes;
    const struct demand *demand = setup->demand;
    if (!demand) {
        server->keys = 0;
        return !point_gives(point, "redis.keys-per-shard") ||
               point_refuse(point, "redis.keys-per-shard", error,
                            "this only limits lost writes, which are measured only with a "
                            "workload; add one, or remove this");
    }
    server->write_bytes = demand_bytes_per_write(demand);
    server->writes_per_s =
        demand->traffic.rate_per_s * mix_write_share(&demand->traffic.mix) / setup->layout.shards;
    count_keys(setup, point);
    return !point_gives(point, "redis.write-rate") ||
           point_refuse(point, "redis.write-rate", error,
                        "the workload already gives the writes; keep one of the two");
}

static bool has_fault_named(const struct fault_plan *plan, const char *name)
{
    for (uint32_t i = 0; i < plan->count; i++)
        if (strcmp(plan->faults[i].config->name, name) == 0)
            return true;
    return false;
}

/* A study of faults that happen once is about those incidents, which further ones would blur. There
 * each server makes its own forks. */
void durability_plan_forks(struct setup *setup)
{
    struct server_settings *server = &setup->settings->server;
    bool recurs = !setup->duration_ns;
    for (uint32_t i = 0; i < setup->plan->count; i++)
        recurs |= fault_config_recurs(setup->plan->faults[i].config);
    int64_t period_ns = persistence_fork_period_ns(server), fork_ns = fork_cost_ns(server);
    if (!recurs || !fork_ns || server->writes_per_s <= 0 || period_ns == TIME_NEVER)
        return;
    const char *name = "save";
    while (has_fault_named(setup->plan, name))
        name = arena_keep(setup->plan_memory, g_strconcat(name, "-fork", NULL));
    struct fault_config *config = arena_allocate(setup->plan_memory, 1, sizeof *config);
    *config = (struct fault_config){
        .name = name,
        .kind = "pause",
        .every_ns = period_ns + fork_ns,
        .duration = {DISTRIBUTION_CONSTANT, .scale_ns = (double)fork_ns},
    };
    setup->plan = fault_plan_add_pause(setup->plan, config);
    server->forks_by_fault = true;
}

static void describe_sync(const struct server_settings *server,
                          struct point_description *description)
{
    struct sync_outlook outlook = buffer_sync_outlook(server);
    double sync_s = (double)full_sync_cost_ns(server) / NS_PER_S;
    description_fact(description, "full_sync_s", sync_s);
    if (server->writes_per_s <= 0)
        return;
    description_fact(description, "sync_buffer_bytes", round(outlook.peak_bytes));
    double rate_mb = stream_bytes_per_s(server) / MIB;
    if (!outlook.catches_up)
        description_risk(description, SEVERITY_EXPOSED,
                         "a full sync cannot finish under any client-output-buffer-limit: each "
                         "shard's writes, %.3g MB a second, are more than transfer-per-gb lets a "
                         "replica catch up with; add shards, or give a faster transfer",
                         rate_mb);
    else if (isfinite(outlook.cut_after_s))
        description_risk(
            description, SEVERITY_EXPOSED,
            "a full sync cannot finish: it takes %.0f s, and %.3g MB of writes a second "
            "pass client-output-buffer-limit after %.0f s, so it starts over for ever; "
            "the primary must hold %.0f MB, so set \"replica %.0fmb 0 0\" or more, and "
            "leave it that much memory",
            sync_s, rate_mb, outlook.cut_after_s, ceil(outlook.peak_bytes / MIB),
            ceil(ADVISED_HEADROOM * outlook.peak_bytes / MIB));
}

void durability_describe(const struct setup *setup, struct point_description *description)
{
    const struct server_settings *server = &setup->settings->server;
    bool has_replicas = setup->layout.hosts > setup->layout.shards;
    int64_t fork_period_ns = persistence_fork_period_ns(server);
    if (server->dataset_bytes)
        description_fact(description, "fork_ms", (double)fork_cost_ns(server) / NS_PER_MS);
    if (server->writes_per_s > 0 && fork_period_ns != TIME_NEVER)
        description_fact(description, "save_period_s", (double)fork_period_ns / NS_PER_S);
    if (server->keys && server->keys_are_implied)
        description_fact(description, "keys_per_shard", (double)server->keys);
    if (server->buffer_limit.limits_clients)
        description_finding(description,
                            "client-output-buffer-limit: only the limit for replicas is "
                            "modelled, not that for normal clients");
    if (server->dataset_bytes && has_replicas)
        describe_sync(server, description);
}
