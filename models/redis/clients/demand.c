#include "models/redis/clients/demand.h"

#include <math.h>

#include "models/keys/slots.h"
#include "models/redis/clients/queueing.h"
#include "sim/base/shared.h"

enum {
    MOST_CLIENTS = 5000,
    MOST_FOLLOWED_CLIENTS = 100,
    /* A sample times an outage to within one gap between a shard's requests. */
    SAMPLE_PER_SHARD = 3000, /* In a replication, within the next two limits. */
    LEAST_SAMPLE_PER_SHARD_S = 10,
    MOST_SAMPLE_PER_SHARD_S = 100,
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
    double lump = !takes_time(demand)     ? INFINITY
                  : demand->traffic.trace ? 0
                                          : queueing_largest_lump(demand, settings, slots);
    demand->may_overload = lump < 1;
    if (demand->traffic.trace)
        demand->why_never_quiescent =
            "a trace varies from moment to moment; give a rate and a popularity instead";
    else if (!settings->is_standalone && crosses_slots(demand))
        demand->why_never_quiescent =
            "some requests get CROSSSLOT; make keys-per-tag a multiple of keys-per-request";
    else if (demand->may_overload)
        demand->why_never_quiescent =
            "the busiest node's queue alone could outlast a timeout or slo.latency; lower the rate "
            "or the service-time, give slow commands as a pause fault, or lengthen the shortest "
            "timeout";
    return lump;
}

/* The most requests that one may stand for. */
static int64_t ample_weight(const struct demand *demand, const struct redis_settings *settings,
                            const struct point *point)
{
    double duration_s =
        point->run.duration_ns ? (double)point->run.duration_ns / NS_PER_S : INFINITY;
    double wanted_per_s =
        (double)settings->shards *
        CLAMP(SAMPLE_PER_SHARD / duration_s, LEAST_SAMPLE_PER_SHARD_S, MOST_SAMPLE_PER_SHARD_S);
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

/* Clients that have nothing to learn are alike, so the fewest that can send the sample will do.
 * Rounds do not follow single slots, so a resharding's redirects are right only from those few,
 * each then as busy as a real one. */
static void choose_clients(struct demand *demand, const struct redis_settings *settings)
{
    uint32_t fewest = (uint32_t)ceil((double)demand->clients / (double)demand->weight);
    demand->clients =
        MAX(fewest, MIN(demand->clients, demand->has_rounds ? MOST_FOLLOWED_CLIENTS : 1));
    demand->senders = settings->reshard.at_ns ? fewest : demand->clients;
}

/* Requests that take no service time do not disturb each other, so a sample can stand for them.
 * Those that do are served in lumps, which keeps each node's load and backlog but not the
 * latencies. */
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
    double gap_ns = (double)NS_PER_S * (double)settings->shards / demand->traffic.rate_per_s;
    demand->lag_ns = (int64_t)(gap_ns * (1 - 1 / (double)demand->weight));
    demand->has_rounds =
        demand->client.routing != ROUTING_IDEAL && !client_keeps_first_map(&demand->client);
    if (!demand->has_own_hosts)
        choose_clients(demand, settings);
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
                              .clients = (uint32_t)workload->clients,
                              .senders = (uint32_t)workload->clients};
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

static int64_t shortest_timeout_ns(const struct demand *demand)
{
    const struct client_settings *client = &demand->client;
    const int64_t timeouts_ns[] = {client->timeouts.attempt_ns,  client->timeouts.deadline_ns,
                                   client->timeouts.tcp_user_ns, client->timeouts.silence_ns,
                                   client->refresh_timeout_ns,   demand->requests->wait_timeout_ns};
    int64_t shortest_ns = TIME_NEVER;
    for (size_t i = 0; i < G_N_ELEMENTS(timeouts_ns); i++)
        shortest_ns = timeouts_ns[i] ? MIN(shortest_ns, timeouts_ns[i]) : shortest_ns;
    return shortest_ns;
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
    demand->shortest_timeout_ns = shortest_timeout_ns(demand);
    if (client->read_from != READ_PRIMARY || demand->weight > 1)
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
