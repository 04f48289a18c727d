#include "models/redis/study/setup.h"

#include <math.h>

#include "models/redis/cluster/reshard_plan.h"
#include "models/redis/import/config.h"
#include "models/redis/import/nodes.h"
#include "models/redis/study/durability.h"
#include "models/redis/study/imported.h"
#include "models/redis/study/sampling.h"
#include "models/redis/study/unused.h"
#include "models/redis/study/upgrade.h"
#include "models/redis/study/variant.h"
#include "models/redis/trial/fleet.h"
#include "sim/rare/sampler.h"
#include "sim/scenario/scenario.h"
#include "sim/settings/quantity.h"
#include "sim/yaml/names.h"
#include "sim/yaml/tree.h"

enum {
    MOST_NODES = 3000, /* Memory grows as the square. */
    LAYOUT_BYTES_PER_NODE = 64,
    MOST_CLIENT_HOSTS = 1000,
    MOST_OCCURRENCES_PER_S = 1000,
};

static bool check_version(const struct redis_settings *settings, const struct point *point,
                          GError **error)
{
    const struct version_rules *rules = &redis_version_rules[settings->version];
    const struct {
        const char *path;
        bool exists;
    } newer[] = {
        {"redis.cluster-ping-interval", rules->has_ping_interval || !settings->ping_interval_ns},
        {"redis.dual-channel-replication-enabled",
         rules->has_dual_channel || !settings->server.dual_channel},
        {"redis.replica-full-sync-buffer-limit",
         rules->prefers_dual_channel || !settings->server.sync_buffer_bytes},
        {"redis.cluster-message-gossip-perc",
         rules->gossips_in_one_batch || settings->gossip_percent == 10},
        {"redis.cluster-manual-failover-timeout",
         rules->has_manual_timeout || settings->manual_failover_timeout_ns == 5 * NS_PER_S},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(newer); i++)
        if (!newer[i].exists)
            return point_refuse(
                point, newer[i].path, error,
                "%s has no such setting; remove it, or choose a later redis.version",
                redis_version_names[settings->version]);
    return true;
}

/* The server counts these in whole seconds, and would not start with anything else. */
static bool check_whole_seconds(const struct redis_section *section, const struct point *point,
                                GError **error)
{
    for (const struct param *param = redis_params; param->name; param++) {
        if (g_strcmp0(param->bare_unit, "s") != 0 ||
            G_STRUCT_MEMBER(const int64_t, section, param->offset) % NS_PER_S == 0)
            continue;
        g_autofree char *path = g_strconcat("redis.", param->name, NULL);
        return point_refuse(point, path, error, "the server takes whole seconds only; round it");
    }
    return true;
}

static bool check_settings(const struct setup *setup, const struct point *point, GError **error)
{
    const struct redis_section *section = setup->section;
    const struct redis_settings *settings = setup->settings;
    int64_t nodes = layout_hosts(section, settings);
    if (nodes > MOST_NODES)
        return point_refuse(point, "redis.shards", error,
                            "with their replicas these are %d nodes; at most %d can be simulated",
                            (int)nodes, MOST_NODES);
    int64_t zones = ((const struct redis_config *)point->config)->network.zones;
    if (section->machines && (section->machines < zones || section->machines > nodes))
        return point_refuse(
            point, "redis.machines", error,
            "each zone needs a machine, and each machine a node; give from %d to %d", (int)zones,
            (int)nodes);
    if (settings->server.timeout_ns <= settings->server.ping_period_ns)
        return point_refuse(point, "redis.repl-timeout", error,
                            "an idle replica would time out between pings; make it longer than "
                            "repl-ping-replica-period");
    return check_whole_seconds(section, point, error) && imported_check(section, point, error) &&
           check_version(settings, point, error);
}

/* What is wrong with a fault in this study, or NULL. */
static const char *objection_to(const struct setup *setup, const struct fault *fault,
                                const struct point *point)
{
    const struct fault_config *config = fault->config;
    if ((fault->target == TARGET_CLIENT || config->clients == CLIENTS_BY_ZONE) && !setup->demand)
        return "there are no clients to hit; add a workload";
    if (fault->target == TARGET_CLIENT && !fault_impairs(fault))
        return "this does nothing to a client; use crash, pause, blackhole, partition, loss or "
               "delay";
    if (fault->target == TARGET_CLIENT && config->comeback != COMEBACK_SAVED)
        return "a client always comes back with nothing but a new map; remove `returns`";
    if (setup->demand && setup->demand->has_own_hosts && setup->demand->clients > MOST_CLIENT_HOSTS)
        return "faults can tell at most 1000 clients apart; lower workload.clients";
    if (fault_is_action(fault) && setup->layout.hosts == setup->layout.shards)
        return "a manual failover needs a replica; raise redis.replicas";
    if (config->readiness == READY_WARM)
        return "a Redis node does not warm up, but syncs; use `wait-for: synced`";
    if (config->hands_over && setup->layout.hosts == setup->layout.shards)
        return "a handover needs a replica; raise redis.replicas";
    if (fault->target == TARGET_ZONE && setup->network->zones > layout_members(&setup->layout))
        return "some zones hold no node, so it would often hit nothing; lower network.zones";
    if (fault_rate_per_s(fault) > MOST_OCCURRENCES_PER_S)
        return "it would occur over 1000 times a second; lengthen `every`";
    if (setup->duration_ns)
        return config->at_ns < point->run.duration_ns
                   ? NULL
                   : "it would occur after the replication's end; lengthen run.duration";
    if (!fault_config_recurs(config))
        return "a fault that happens once has no steady state; set run.duration, or use `every`";
    if (fault_is_for_good(fault))
        return "a fault that never ends has no steady state; set run.duration, or add `for`";
    return NULL;
}

static bool has_role(const void *model, uint32_t host, enum fault_target role)
{
    struct node_status node = fleet_status_on(model, (int)host);
    return role == TARGET_PRIMARY ? node.shard != NOBODY : node.primary != NOBODY;
}

static bool is_ready(const void *model, uint32_t host, enum readiness readiness)
{
    const struct fleet *fleet = model;
    return fleet->protocol->is_ready(fleet, (int)host, readiness);
}

static bool tells_clients_apart(const struct param_entries *entries)
{
    const struct fault_config *faults = entries->items;
    for (size_t i = 0; i < entries->count; i++)
        if (faults[i].clients == CLIENTS_BY_ZONE ||
            (faults[i].target[0] && names_match("client", faults[i].target[0])))
            return true;
    return false;
}

static bool plan_faults(struct setup *setup, const struct point *point, GError **error)
{
    const struct redis_config *config = point->config;
    bool has_own_hosts = setup->demand && tells_clients_apart(&config->faults);
    if (has_own_hosts)
        setup->demand->has_own_hosts = true;
    struct fault_targets targets = {
        .servers = layout_members(&setup->layout),
        .monitors = setup->layout.sentinels,
        .clients = has_own_hosts ? setup->demand->clients : 1,
        .primaries = setup->settings->shards,
        .replicas = setup->layout.hosts - setup->layout.shards,
        .host_names = (const char *const *)setup->layout.host_names,
        .zone_names = (const char *const *)setup->layout.zone_names,
        .actions = setup->protocol->actions,
        .has_role = has_role,
        .machines = setup->layout.machines,
        .machine_of_place = setup->layout.machine_of_host,
        .machine_names = (const char *const *)setup->layout.machine_names,
        .stops_gracefully = true,
        .is_ready = is_ready,
    };
    struct param_entries faults = config->faults;
    setup->plan_memory = g_ptr_array_new_with_free_func(g_free);
    if (!what_if_apply(&config->what_if, setup->settings->node_timeout_ns, &faults,
                       setup->plan_memory, point, error))
        return false;
    setup->plan = fault_plan_new(&faults, &targets, setup->network, point, error);
    for (uint32_t i = 0; setup->plan && i < setup->plan->count; i++) {
        const struct fault *fault = &setup->plan->faults[i];
        const char *objection = objection_to(setup, fault, point);
        if (objection) {
            g_autofree char *path = g_strconcat("faults.", fault->config->name, NULL);
            return point_refuse(point, path, error, "%s", objection);
        }
    }
    return setup->plan;
}

static void describe_settings(const struct setup *setup, struct point_description *description)
{
    const struct redis_settings *settings = setup->settings;
    double delivered = 1 - setup->network->loss;
    description_text(description, "version", redis_version_names[settings->version]);
    description_text(description, "release", redis_version_rules[settings->version].release);
    description_fact(description, variant_of(setup->sentinel)->timeout_fact,
                     (double)settings->node_timeout_ns / NS_PER_MS);
    description_fact(description, "rtt_mean_ms",
                     distribution_mean_ns(&setup->network->rtt) / NS_PER_MS);
    description_fact(description, "round_trip_loss", 1 - delivered * delivered);
    /* It is not refused, since a sweep or a redis.conf may well give it to every point. */
    if (!setup->demand && setup->settings->server.min_replicas_to_write)
        description_finding(
            description,
            "without a workload, %g%% of the requests are taken to be writes, which "
            "min-replicas-to-write may refuse",
            100 * IDEAL_WRITE_SHARE);
}

static bool share_dataset(struct setup *setup, const struct point *point,
                          struct point_description *description, GError **error)
{
    int64_t total_bytes = setup->section->total_dataset_bytes;
    int64_t *shard_bytes = &setup->settings->server.dataset_bytes;
    if (total_bytes && point_gives(point, "redis.dataset"))
        return point_refuse(point, "redis.total-dataset", error,
                            "redis.dataset already gives each shard's data; keep one of the two");
    if (total_bytes) {
        *shard_bytes = total_bytes / setup->layout.shards;
        description_unused(description, "redis.dataset", NULL);
    }
    description->servers = setup->layout.hosts;
    description->held_bytes = (double)*shard_bytes * setup->layout.hosts;
    return true;
}

static bool plan_demand(struct setup *setup, const struct point *point,
                        struct point_description *description, GError **error)
{
    const struct redis_config *config = point->config;
    if (!point_gives(point, "workload"))
        return demand_check_absent(point, error);
    setup->demand = demand_new(setup->settings, &config->redis.client, &config->redis.requests,
                               &config->workload, setup->exact, point, description, error);
    return setup->demand;
}

static bool lay_out(struct setup *setup, const struct point *point,
                    struct point_description *description, GError **error)
{
    double hosts = (double)layout_hosts(setup->section, setup->settings);
    if (!check_settings(setup, point, error) || !network_check(setup->network, point, error) ||
        !description_reserve(description, sizeof(struct slot_map) + hosts * LAYOUT_BYTES_PER_NODE,
                             point, "redis.shards", error))
        return false;
    setup->layout = layout_new(setup->section, setup->settings, (int)setup->network->zones);
    return imported_apply(setup, point, description, error);
}

struct setup *setup_prepare(const struct point *point, bool exact,
                            struct point_description *description, GError **error)
{
    const struct redis_config *config = point->config;
    const struct variant *variant = point_variant(point);
    struct setup *setup = g_new(struct setup, 1);
    *setup = (struct setup){
        .protocol = variant->protocol,
        .section = &config->redis,
        .settings = g_memdup2(&config->redis.cluster, sizeof config->redis.cluster),
        .network = &config->network,
        .exact = exact,
        .duration_ns = point->run.duration_ns,
    };
    if (!variant->settle(setup, point, error) || !lay_out(setup, point, description, error) ||
        !share_dataset(setup, point, description, error) ||
        !plan_demand(setup, point, description, error) ||
        !durability_prepare(setup, point, error) ||
        !variant->prepare(setup, point, description, error) || !plan_faults(setup, point, error)) {
        setup_free(setup);
        return NULL;
    }
    durability_plan_forks(setup);
    if (!upgrade_prepare(setup, point, error) ||
        (variant->check && !variant->check(setup, point, description, error)))
        g_clear_pointer(&setup, setup_free);
    return setup;
}

void setup_complete(struct setup *setup, const struct point *point,
                    struct point_description *description)
{
    if (setup->demand)
        demand_complete(setup->demand, setup->settings, setup->layout.slots, setup->exact,
                        sampling_wants_only_rates(point), point, description);
    describe_settings(setup, description);
    variant_of(setup->sentinel)->complete(setup, description);
    durability_describe(setup, description);
    describe_unused_settings(setup, description);
    sampling_plan(setup, point, description);
}

struct setup *setup_new(const struct point *point, bool exact,
                        struct point_description *description, GError **error)
{
    struct setup *setup = setup_prepare(point, exact, description, error);
    if (setup)
        setup_complete(setup, point, description);
    return setup;
}

void setup_free(struct setup *setup)
{
    demand_free(setup->demand);
    layout_clear(&setup->layout);
    reshard_plan_free(setup->reshard);
    sampler_free(setup->sampler);
    g_free(setup->minor_limits_ns);
    fault_plan_free(setup->plan);
    g_clear_pointer(&setup->plan_memory, g_ptr_array_unref);
    g_free(setup->settings);
    g_free(setup->sentinel);
    g_free(setup);
}
