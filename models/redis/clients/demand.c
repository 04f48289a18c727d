#include "models/redis/clients/demand.h"

#include <math.h>

#include "models/keys/slots.h"
#include "models/redis/clients/queueing.h"
#include "sim/base/shared.h"

enum {
    MOST_CLIENTS = 5000,
    /* A sample times an outage to within one gap between a shard's requests. */
    SAMPLE_PER_SHARD_S = 100,
    STEADY_SAMPLE_PER_SHARD_S = 10,
    REQUESTS_PER_PERIOD = 50, /* From one client to one shard, between two refreshes. */
};

bool demand_check_absent(const struct point *point, GError **error)
{
    const char *remedy = "no requests are made; add a workload section, such as {rate: 1000/s}";
    if (point_gives(point, "redis.client"))
        return point_refuse(point, "redis.client", error, "%s", remedy);
    for (const struct param *param = request_params; param->name; param++) {
        bool sizes_writes = param->offset == offsetof(struct request_settings, write_bytes);
        if (point_gives_in(point, "redis.requests", param->name) &&
            !(sizes_writes && point_gives(point, "redis.write-rate")))
            return point_refuse(point, "redis.requests", error, "%s", remedy);
    }
    return true;
}

/* Hashes the key's real name. A tag goes in front of it, as in {7}key:70. */
static uint16_t hash_key(const struct demand *demand, uint32_t key)
{
    char name[KEY_NAME_BYTES + 32];
    int64_t keys_per_tag = demand->requests->keys_per_tag;
    size_t length = 0;
    if (keys_per_tag)
        length = (size_t)g_snprintf(name, sizeof name, "{%u}", (uint32_t)(key / keys_per_tag));
    return slot_of_key(name, length + traffic_key_name(&demand->traffic, key, name + length));
}

static const uint16_t *hash_keys(const struct demand *demand)
{
    const struct traffic *traffic = &demand->traffic;
    g_autofree char *identity = g_strdup_printf(
        "slots %u %" G_GINT64_FORMAT " %p %s", traffic->key_count, demand->requests->keys_per_tag,
        (const void *)traffic->trace, traffic->workload->key_pattern);
    uint16_t *slots = shared_find(identity);
    if (slots)
        return slots;
    slots = g_new(uint16_t, traffic->key_count);
    for (uint32_t key = 0; key < traffic->key_count; key++)
        slots[key] = hash_key(demand, key);
    return shared_add(identity, slots, g_free);
}

static bool check_requests(const struct redis_settings *settings, const struct demand *demand,
                           const struct point *point, GError **error)
{
    const struct request_settings *requests = demand->requests;
    if (point_gives(point, "redis.requests.keys-per-request") &&
        !point_gives(point, "redis.requests.multi-key-share"))
        return point_refuse(point, "redis.requests.keys-per-request", error,
                            "every request names one key; set multi-key-share too");
    if (point_gives(point, "redis.requests.wait-timeout") &&
        !point_gives(point, "redis.requests.wait-replicas"))
        return point_refuse(point, "redis.requests.wait-timeout", error,
                            "no write waits; set wait-replicas too");
    if (requests->multi_key_share > 0 && requests->keys_per_request > demand->traffic.key_count)
        return point_refuse(point, "redis.requests.keys-per-request", error,
                            "the workload has fewer keys than that; lower it");
    if (demand->client.read_from != READ_PRIMARY && demand->traffic.mix.get == 0 &&
        point_gives_in(point, "redis.client", "read-from"))
        return point_refuse(point, "redis.client.read-from", error,
                            "the workload has no reads; remove this");
    if (requests->wait_replicas > settings->replicas)
        return point_refuse(point, "redis.requests.wait-replicas", error,
                            "a shard has fewer replicas, so every write would fail; lower it");
    return true;
}

static bool takes_time(const struct demand *demand)
{
    return demand->requests->service_time.kind != DISTRIBUTION_ABSENT;
}

static bool crosses_slots(const struct demand *demand)
{
    uint32_t run = (uint32_t)demand->requests->keys_per_request, keys = demand->traffic.key_count;
    for (uint32_t key = 0; demand->requests->multi_key_share > 0 && key < keys; key++)
        if (demand->slot_of_key[key] != demand->slot_of_key[MIN(key - key % run, keys - run)])
            return true;
    return false;
}

/* Finds whether time can be fast-forwarded. Returns how many requests may be served as one. */
static double judge_quiescence(struct demand *demand, const struct redis_settings *settings,
                               const struct slot_map *slots)
{
    double lump = INFINITY;
    if (demand->traffic.trace)
        demand->why_never_quiescent =
            "a trace varies from moment to moment; give a rate and a popularity instead";
    else if (!settings->is_standalone && crosses_slots(demand))
        demand->why_never_quiescent =
            "some requests get CROSSSLOT; make keys-per-tag a multiple of keys-per-request";
    else if (takes_time(demand))
        lump = queueing_largest_lump(demand, settings, slots);
    if (lump < 1)
        demand->why_never_quiescent =
            "the busiest node's queue alone could outlast a timeout or slo.latency; lower the rate "
            "or the "
            "service-time, give slow commands as a pause fault, or lengthen the shortest timeout";
    return lump;
}

/* The most requests that one may stand for. */
static int64_t ample_weight(const struct demand *demand, const struct redis_settings *settings,
                            const struct point *point)
{
    double wanted_per_s = (double)settings->shards *
                          (point->run.duration_ns ? SAMPLE_PER_SHARD_S : STEADY_SAMPLE_PER_SHARD_S);
    return (int64_t)(demand->traffic.rate_per_s / wanted_per_s);
}

static bool check_clients(const struct demand *demand, const struct redis_settings *settings,
                          bool exact, const struct point *point, GError **error)
{
    bool is_sampled = !exact && !demand->traffic.trace && !takes_time(demand);
    int64_t weight = is_sampled ? ample_weight(demand, settings, point) : 1;
    return demand->clients <= MOST_CLIENTS * MAX(1, weight) ||
           point_refuse(point, "workload.clients", error,
                        "at most %d can be simulated one by one; lower it", MOST_CLIENTS);
}

/* A client that mends its map by the clock alone need not be as busy as a real one, only busy
 * enough to tell the time. More of them come nearer to the one that is last to recover. */
static double clients_by_the_clock(const struct demand *demand, int64_t shards)
{
    const struct client_settings *client = &demand->client;
    unsigned harmless = ATTEMPT_ERROR_BIT(ATTEMPT_MOVED) | ATTEMPT_ERROR_BIT(ATTEMPT_ASK) |
                        ATTEMPT_ERROR_BIT(ATTEMPT_READONLY);
    if (client->refresh_on & ~harmless || client->detours)
        return 0;
    double per_period =
        demand->traffic.rate_per_s / (double)shards * (double)client->refresh_every_ns / NS_PER_S;
    return fmin(floor(per_period / REQUESTS_PER_PERIOD), demand->clients);
}

/* Requests that take no service time do not disturb each other, so a sample can stand for them.
 * It comes from as few clients as can send it, each then as busy as a real one, or less. Those that
 * do are served in lumps, which keeps each node's load and backlog but not the latencies. */
static void choose_sample(struct demand *demand, const struct redis_settings *settings, double lump,
                          const struct point *point, struct point_description *description)
{
    int64_t weight = ample_weight(demand, settings, point);
    if (weight < 2)
        return;
    if (takes_time(demand) && (demand->why_never_quiescent || lump < 2)) {
        description_finding(
            description,
            "every request is simulated, since with a service time they queue behind each other");
        return;
    }
    demand->weight = (int64_t)fmin((double)weight, lump);
    demand->traffic.rate_per_s /= (double)demand->weight;
    double clients = fmax(ceil((double)demand->clients / (double)demand->weight),
                          clients_by_the_clock(demand, settings->shards));
    if (!demand->has_own_hosts && clients < demand->clients) {
        if (demand->client.routing != ROUTING_IDEAL)
            description_finding(
                description,
                "the sample of requests comes from %.0f of the %u clients, so the last of them "
                "may recover later than client outages say; --exact simulates them all",
                clients, demand->clients);
        demand->clients = (uint32_t)clients;
    }
    if (takes_time(demand))
        demand->work_ns =
            llround((double)demand->weight * distribution_mean_ns(&demand->requests->service_time));
}

struct demand *demand_new(const struct redis_settings *settings,
                          const struct client_settings *client,
                          const struct request_settings *requests,
                          const struct workload_config *workload, bool exact,
                          const struct point *point, struct point_description *description,
                          GError **error)
{
    if (workload->rate_changes.count) {
        point_refuse(point, "workload.rate-changes", error,
                     "a Redis workload keeps one rate; remove this, and sweep workload.rate, or "
                     "replay a trace");
        return NULL;
    }
    struct demand *demand = g_new(struct demand, 1);
    *demand = (struct demand){.late_ns = point->slo.latency_ns,
                              .requests = requests,
                              .weight = 1,
                              .clients = (uint32_t)workload->clients};
    bool valid = traffic_init(&demand->traffic, workload, point, error) &&
                 client_resolve(&demand->client, client, point, error);
    if (!valid || !check_requests(settings, demand, point, error) ||
        !check_clients(demand, settings, exact, point, error) ||
        !description_reserve(description,
                             (double)demand->traffic.key_count * sizeof *demand->slot_of_key, point,
                             "workload.keys", error)) {
        demand_free(demand);
        return NULL;
    }
    return demand;
}

static void share_out(struct demand *demand, int shards)
{
    demand->shards = shards;
    demand->of_shard = g_new0(struct shard_demand, shards);
    for (uint32_t key = 0; key < demand->traffic.key_count; key++) {
        struct shard_demand *shard =
            &demand->of_shard[demand->slots->shard_of_slot[demand->slot_of_key[key]]];
        shard->share += traffic_key_share(&demand->traffic, key);
        shard->key = key;
    }
}

void demand_complete(struct demand *demand, const struct redis_settings *settings,
                     const struct slot_map *slots, bool exact, bool rates_only,
                     const struct point *point, struct point_description *description)
{
    demand->slot_of_key = hash_keys(demand);
    demand->slots = slots;
    if (demand->traffic.mix.get == 0)
        demand->client.read_from = READ_PRIMARY;
    double lump = judge_quiescence(demand, settings, slots);
    if (!exact && !demand->traffic.trace)
        choose_sample(demand, settings, takes_time(demand) && !rates_only ? 1 : lump, point,
                      description);
    const struct client_settings *client = &demand->client;
    if (client->read_from != READ_PRIMARY ||
        (demand->weight > 1 && (client->connections || client->timeouts.keepalive_ns)))
        share_out(demand, (int)settings->shards);
    traffic_describe(&demand->traffic, point, description);
    description_text(description, "client", client_presets[demand->client.preset]);
    if (client->release)
        description_text(description, "client_release", client->release);
    description_fact(description, "requests_per_sample", (double)demand->weight);
}

int64_t demand_bytes_per_write(const struct demand *demand)
{
    const struct request_settings *requests = demand->requests;
    double keys = 1 + requests->multi_key_share * (double)(requests->keys_per_request - 1);
    return llround(keys * (double)requests->write_bytes);
}

void demand_free(struct demand *demand)
{
    if (!demand)
        return;
    traffic_clear(&demand->traffic);
    shared_release(demand->slot_of_key);
    g_free(demand->of_shard);
    g_free(demand);
}
