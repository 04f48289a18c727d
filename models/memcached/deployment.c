#include "models/memcached/deployment.h"

#include <math.h>

#include "models/keys/slots.h"
#include "sim/yaml/names.h"

/* Each client keeps a record of each server. */
#define MOST_HEALTH_RECORDS 1e7
enum { MOST_OCCURRENCES_PER_S = 10000 };
enum { BYTES_PER_HOST = 48 }; /* Roughly. */

static bool count_nodes(const struct memcached_settings *settings, const struct point *point,
                        uint32_t *nodes, GError **error)
{
    const char *const *counts = settings->mirror_nodes;
    if (counts && g_strv_length((char **)counts) != settings->mirrors)
        return point_refuse(point, "memcached.mirror-nodes", error,
                            "give one count for each of the %d mirrors", (int)settings->mirrors);
    for (int mirror = 0; mirror < settings->mirrors; mirror++) {
        guint64 count = (guint64)settings->nodes;
        if (counts && !g_ascii_string_to_unsigned(counts[mirror], 10, 1, SLOT_COUNT, &count, NULL))
            return point_refuse(point, "memcached.mirror-nodes", error,
                                "expected a count from 1 to %d, found '%s'", SLOT_COUNT,
                                counts[mirror]);
        nodes[mirror] = (uint32_t)count;
    }
    return true;
}

static bool size_lists(struct deployment *deployment, const struct point *point, GError **error)
{
    const struct memcached_settings *settings = &deployment->config->memcached;
    const struct resize *resizes = settings->resizes.items;
    uint32_t nodes[MOST_MIRRORS] = {0};
    if (!count_nodes(settings, point, nodes, error))
        return false;
    deployment->era_count = (uint32_t)settings->resizes.count + 1;
    deployment->lists =
        g_new0(struct server_list, (size_t)deployment->era_count * deployment->mirrors);
    for (uint32_t era = 0; era < deployment->era_count; era++) {
        const struct resize *resize = era ? &resizes[era - 1] : NULL;
        g_autofree char *path =
            resize ? g_strconcat("memcached.resize.", resize->name, NULL) : NULL;
        if (resize && resize->mirror > settings->mirrors)
            return point_refuse(point, path, error, "there are only %u mirrors",
                                deployment->mirrors);
        if (resize && era > 1 && resize->at_ns < resize[-1].at_ns + resize[-1].rollout_ns)
            return point_refuse(
                point, path, error,
                "this begins before '%s' is rolled out; list resizes in order of time",
                resize[-1].name);
        for (uint32_t mirror = 0; mirror < deployment->mirrors; mirror++) {
            if (resize && (!resize->mirror || resize->mirror == mirror + 1))
                nodes[mirror] = (uint32_t)resize->nodes;
            deployment->lists[era * deployment->mirrors + mirror].nodes = nodes[mirror];
        }
    }
    return true;
}

static void add_hosts(struct deployment *deployment, GArray *zones, const char *prefix,
                      uint32_t count, uint32_t zone)
{
    for (uint32_t i = 0; i < count; i++) {
        g_ptr_array_add(deployment->host_names, g_strdup_printf("%s%u", prefix, i + 1));
        uint16_t wrapped =
            (uint16_t)((zone == UINT32_MAX ? i : zone) % deployment->config->network.zones);
        g_array_append_val(zones, wrapped);
    }
}

static void lay_out_hosts(struct deployment *deployment)
{
    GArray *zones = g_array_new(FALSE, FALSE, sizeof(uint16_t));
    for (uint32_t mirror = 0; mirror < deployment->mirrors; mirror++) {
        uint32_t most = 0;
        for (uint32_t era = 0; era < deployment->era_count; era++) {
            struct server_list *list = &deployment->lists[era * deployment->mirrors + mirror];
            list->first_server = zones->len;
            most = MAX(most, list->nodes);
        }
        g_autofree char *prefix = g_strdup_printf("m%u-n", mirror + 1);
        add_hosts(deployment, zones, prefix, most, mirror);
    }
    deployment->first_gutter = zones->len;
    for (uint32_t mirror = 0; mirror < deployment->mirrors; mirror++) {
        g_autofree char *prefix = g_strdup_printf("m%u-gutter", mirror + 1);
        add_hosts(deployment, zones, prefix, deployment->gutter_nodes, mirror);
    }
    deployment->server_count = zones->len;
    add_hosts(deployment, zones, "client", deployment->clients, UINT32_MAX);
    deployment->zones = (uint16_t *)g_array_free(zones, FALSE);
}

static bool name_hosts(struct deployment *deployment, const struct point *point, GError **error)
{
    const char *const *servers = deployment->config->memcached.servers;
    if (deployment->host_names->len > WORLD_MAX_HOSTS)
        return point_refuse(point, "workload.clients", error,
                            "servers and clients come to %u hosts, and the limit is %d; use fewer",
                            deployment->host_names->len, WORLD_MAX_HOSTS);
    if ((double)deployment->clients * deployment->server_count > MOST_HEALTH_RECORDS)
        return point_refuse(point, "workload.clients", error,
                            "clients times servers may be at most %.0f; use fewer",
                            MOST_HEALTH_RECORDS);
    if (servers && g_strv_length((char **)servers) != deployment->first_gutter)
        return point_refuse(point, "memcached.servers", error,
                            "give %u names, mirror after mirror, counting any that a resize adds",
                            deployment->first_gutter);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (uint32_t server = 0; servers && servers[server]; server++) {
        if (!g_hash_table_add(seen, (void *)servers[server]))
            return point_refuse(point, "memcached.servers", error, "'%s' is listed twice",
                                servers[server]);
        g_free(deployment->host_names->pdata[server]);
        deployment->host_names->pdata[server] = g_strdup(servers[server]);
    }
    return true;
}

/* The scheme with which the clients of one kind use a mirror; -1 on bad input. */
static int find_scheme(const struct deployment *deployment, uint32_t mirror, uint32_t kind,
                       const struct point *point, GError **error)
{
    const struct memcached_settings *settings = &deployment->config->memcached;
    const char *const *names =
        settings->client_placements ? settings->client_placements : settings->placement;
    if (!names)
        return (int)deployment->client.placement;
    const char *path =
        settings->client_placements ? "memcached.client-placements" : "memcached.placement";
    uint32_t count = g_strv_length((char **)names);
    if (!settings->client_placements && count != 1 && count != deployment->mirrors)
        return point_refuse(point, path, error,
                            "give one scheme, or one for each of the %u mirrors",
                            deployment->mirrors) -
               1;
    const char *name = names[settings->client_placements ? kind : mirror % count];
    int scheme = names_find(placement_scheme_names, name);
    if (scheme < 0) {
        g_autofree char *hint = names_hint(placement_scheme_names, name);
        point_refuse(point, path, error, "unknown scheme '%s'; %s", name, hint);
    }
    return scheme;
}

static bool choose_for_list(struct deployment *deployment, uint32_t era, uint32_t mirror,
                            const struct point *point, GError **error)
{
    struct server_list *list = &deployment->lists[era * deployment->mirrors + mirror];
    for (uint32_t kind = 0; kind < deployment->scheme_count; kind++) {
        int scheme = find_scheme(deployment, mirror, kind, point, error);
        if (scheme < 0)
            return false;
        deployment->rehashes_in_vain |=
            !placement_rehashes(scheme) && deployment->client.on_failure == ON_FAILURE_REHASH;
        list->schemes[kind] = scheme;
    }
    return true;
}

static bool choose_schemes(struct deployment *deployment, const struct point *point, GError **error)
{
    const char *const *kinds = deployment->config->memcached.client_placements;
    deployment->scheme_count = kinds ? g_strv_length((char **)kinds) : 1;
    if (!deployment->scheme_count ||
        deployment->scheme_count > MIN(MOST_SCHEMES, deployment->clients))
        return point_refuse(point, "memcached.client-placements", error,
                            "give from 1 to %d schemes, and at least as many workload.clients",
                            MOST_SCHEMES);
    for (uint32_t era = 0; era < deployment->era_count; era++)
        for (uint32_t mirror = 0; mirror < deployment->mirrors; mirror++)
            if (!choose_for_list(deployment, era, mirror, point, error))
                return false;
    return true;
}

static bool check_fault(const struct deployment *deployment, const struct fault *fault,
                        const struct point *point, GError **error)
{
    g_autofree char *path = g_strconcat("faults.", fault->config->name, NULL);
    bool hits_clients = deployment_hits_clients(deployment, fault);
    if (fault_rate_per_s(fault) > MOST_OCCURRENCES_PER_S)
        return point_refuse(point, path, error,
                            "it would occur over %d times a second; lengthen `every`",
                            MOST_OCCURRENCES_PER_S);
    if (fault->kind == FAULT_CLOCK_STEP && !hits_clients)
        return point_refuse(point, path, error,
                            "only the clients' clocks stamp writes; give `target: client`");
    if (fault->is_planned && hits_clients)
        return point_refuse(point, path, error, "a %s stops nodes; choose another target",
                            fault->config->kind);
    if (fault->kind == FAULT_CRASH && hits_clients && point_gives_in(point, path, "returns"))
        return point_refuse(point, path, error,
                            "a client always comes back knowing nothing; remove `returns`");
    return true;
}

double deployment_bytes(const struct deployment *deployment)
{
    double bytes =
        (double)deployment->host_names->len * BYTES_PER_HOST +
        (double)deployment->era_count * deployment->server_count * sizeof(struct node_load);
    for (uint32_t i = 0; i < deployment->era_count * deployment->mirrors; i++)
        for (uint32_t kind = 0; kind < deployment->scheme_count; kind++)
            bytes += key_map_bytes(deployment->lists[i].schemes[kind], deployment->lists[i].nodes);
    return bytes;
}

static void place_on_list(const struct deployment *deployment, struct server_list *list,
                          struct node_load *loads)
{
    const char *const *names =
        (const char *const *)deployment->host_names->pdata + list->first_server;
    for (uint32_t kind = 0; kind < deployment->scheme_count; kind++) {
        list->maps[kind] =
            key_map_open(&deployment->traffic, list->schemes[kind], names, list->nodes);
        uint32_t users = (deployment->clients - kind - 1) / deployment->scheme_count + 1;
        for (uint32_t node = 0; node < list->nodes; node++)
            loads[node].share += list->maps[kind]->shares[node] * users / deployment->clients;
    }
    for (struct node_load *load = loads; load < loads + list->nodes; load++) {
        load->error_chance = fmin(1, deployment->config->memcached.error_rate * load->share);
        load->error_hazard = -log1p(-load->error_chance);
        if (deployment->evicts_by_age)
            load->turnover_per_ns =
                1 / deployment_eviction_age_ns(deployment, list->maps[0]->key_counts[load - loads]);
    }
}

void deployment_place_keys(struct deployment *deployment)
{
    size_t servers = deployment->server_count;
    deployment->loads = g_new0(struct node_load, deployment->era_count * servers);
    for (uint32_t i = 0; i < deployment->era_count * deployment->mirrors; i++) {
        struct server_list *list = &deployment->lists[i];
        place_on_list(deployment, list,
                      &deployment->loads[i / deployment->mirrors * servers + list->first_server]);
    }
}

static bool is_ready(const void *warmths, uint32_t host, enum readiness readiness)
{
    return readiness != READY_WARM || ((const struct warmth *)warmths)[host].is_warm;
}

static bool plan_faults(struct deployment *deployment, const struct point *point, GError **error)
{
    const struct memcached_config *config = deployment->config;
    if (!config->faults.count)
        return true;
    struct fault_targets targets = {.servers = deployment->server_count,
                                    .clients = deployment->clients,
                                    .is_ready = is_ready,
                                    .host_names =
                                        (const char *const *)deployment->host_names->pdata};
    deployment->plan = fault_plan_new(&config->faults, &targets, &config->network, point, error);
    deployment->empties = g_new0(bool, config->faults.count);
    for (uint32_t i = 0; deployment->plan && i < deployment->plan->count; i++) {
        const struct fault *fault = &deployment->plan->faults[i];
        if (!check_fault(deployment, fault, point, error))
            return false;
        deployment->awaits_warmth |= fault->config->readiness == READY_WARM;
        deployment->empties[i] =
            fault->kind == FAULT_CRASH && fault->config->comeback != COMEBACK_WITH_DATA;
    }
    return deployment->plan != NULL;
}

static bool servers_have_contention(const struct deployment *deployment)
{
    return memcached_has_queues(&deployment->config->memcached) ||
           (deployment->capacity && !deployment->evicts_by_age);
}

bool deployment_has_queues(const struct deployment *deployment)
{
    return memcached_has_queues(&deployment->config->memcached) ||
           deployment->config->origin.capacity_per_s > 0;
}

bool deployment_has_contention(const struct deployment *deployment)
{
    return servers_have_contention(deployment) || deployment_has_queues(deployment);
}

bool deployment_keys_interact(const struct deployment *deployment)
{
    return servers_have_contention(deployment) || deployment_has_views(deployment);
}

double deployment_eviction_age_ns(const struct deployment *deployment, double keys)
{
    const struct traffic *traffic = &deployment->traffic;
    /* A key whose last operation was a delete takes no room. */
    double stored = deployment->config->memcached.tombstones ? 1 : 1 - traffic->mix.delete;
    return deployment->working_set
               ? working_set_operations(deployment->working_set,
                                        (double)deployment->capacity / (keys * stored)) *
                     NS_PER_S / traffic->rate_per_s
               : INFINITY;
}

static void size_memory(struct deployment *deployment)
{
    const struct memcached_settings *settings = &deployment->config->memcached;
    int64_t items = settings->memory_bytes ? settings->memory_bytes / settings->item_bytes : 0;
    deployment->capacity = items < deployment->traffic.key_count ? (uint64_t)items : 0;
    if (deployment->capacity && !deployment->traffic.trace)
        deployment->working_set = working_set_new(&deployment->traffic.popularity);
}

bool deployment_init(struct deployment *deployment, const struct point *point, GError **error)
{
    const struct memcached_config *config = point->config;
    const struct memcached_settings *settings = &config->memcached;
    *deployment = (struct deployment){
        .config = config,
        .slo = point->slo,
        .mirrors = (uint32_t)settings->mirrors,
        .clients = (uint32_t)config->workload.clients,
        .host_names = g_ptr_array_new_null_terminated(0, g_free, TRUE),
    };
    if (!memcached_check(config, point, error) ||
        !client_policy_resolve(&deployment->client, &settings->client, point, error) ||
        !size_lists(deployment, point, error))
        return false;
    if (deployment->client.on_failure == ON_FAILURE_GUTTER)
        deployment->gutter_nodes = (uint32_t)MAX(1, settings->gutter_nodes);
    lay_out_hosts(deployment);
    if (!name_hosts(deployment, point, error) || !plan_faults(deployment, point, error) ||
        !choose_schemes(deployment, point, error) ||
        !traffic_init(&deployment->traffic, &config->workload, point, error))
        return false;
    size_memory(deployment);
    return true;
}

void deployment_clear(struct deployment *deployment)
{
    for (uint32_t i = 0; i < deployment->era_count * deployment->mirrors; i++) {
        for (uint32_t kind = 0; kind < MOST_SCHEMES; kind++)
            key_map_close(deployment->lists[i].maps[kind]);
    }
    working_set_free(deployment->working_set);
    g_free(deployment->loads);
    g_free(deployment->lists);
    g_free(deployment->zones);
    g_free(deployment->empties);
    g_ptr_array_unref(deployment->host_names);
    fault_plan_free(deployment->plan);
    traffic_clear(&deployment->traffic);
}

double deployment_spare_time_ns(const struct deployment *deployment)
{
    const struct network_config *network = &deployment->config->network;
    int64_t timeout_ns = deployment->client.timeout_ns;
    if (timeout_ns == TIMEOUT_IDEAL || timeout_ns >= TIME_NEVER)
        return INFINITY;
    return network->loss > 0 ? -INFINITY
                             : (double)MIN(timeout_ns, deployment->client.connect_timeout_ns) -
                                   slowest_round_trip_ns(network, 1 - 1e-12);
}

bool deployment_can_time_out(const struct deployment *deployment, double extra_ns)
{
    return deployment_spare_time_ns(deployment) <
           (memcached_has_queues(&deployment->config->memcached) ? INFINITY : extra_ns);
}

double deployment_worst_error_chance(const struct deployment *deployment)
{
    double worst = 0;
    for (uint32_t i = 0; i < deployment->era_count * deployment->server_count; i++)
        worst = fmax(worst, deployment->loads[i].error_chance);
    return worst;
}

bool deployment_hits_clients(const struct deployment *deployment, const struct fault *fault)
{
    for (uint32_t i = 0; fault->target == TARGET_NAMED_HOSTS && i < fault->count; i++)
        if (fault->named[i] >= deployment->server_count)
            return true;
    return fault->target == TARGET_CLIENT;
}

uint32_t deployment_era(const struct deployment *deployment, uint32_t client, int64_t now_ns)
{
    const struct resize *resizes = deployment->config->memcached.resizes.items;
    double turn = deployment->clients > 1 ? (double)client / (deployment->clients - 1) : 0;
    uint32_t era = 0;
    while (era + 1 < deployment->era_count &&
           now_ns >= resizes[era].at_ns + (int64_t)(turn * (double)resizes[era].rollout_ns))
        era++;
    return era;
}

void deployment_homes(const struct deployment *deployment, uint32_t key, uint16_t *servers)
{
    size_t node = 0;
    for (uint32_t mirror = 0; mirror < deployment->mirrors; mirror++) {
        const struct server_list *list = deployment_list(deployment, 0, mirror);
        if (mirror == 0 || list->maps[0] != list[-1].maps[0])
            node = key_map_locate(list->maps[0], &deployment->traffic, key);
        servers[mirror] = (uint16_t)(list->first_server + node);
    }
}
