/* replica_reads.c: which copy a client reads, and whether that is stale. */
#include <math.h>

#include "models/redis/clients/state.h"

void replica_reads_copy_map(const struct application *application, struct client *client,
                            int informant)
{
    const struct backend *backend = &application->backend;
    int hosts = backend->host_count;
    client->replicas = g_renew(struct replica_link, client->replicas, hosts);
    for (int host = 0; host < hosts; host++)
        client->replicas[host].first = NOBODY;
    for (int host = 0; host < application->servers->count; host++) {
        int primary = backend->calls->reported_peer(backend->self, informant, host).primary;
        if (primary == NOBODY)
            continue;
        int32_t *first = &client->replicas[primary].first;
        client->replicas[host].next = *first;
        *first = host;
    }
}

/* The ideal client knows which replicas work. Any other passes over those that it is redialling. */
static int list_replicas(const struct application *application, uint32_t number, int primary,
                         int *hosts)
{
    const struct client *client = &application->clients[number];
    int count = 0;
    if (application->settings->routing == ROUTING_IDEAL) {
        int listed = server_list_replicas(application->servers, primary, hosts, MOST_REPLICAS);
        for (int i = 0; i < listed; i++)
            if (topology_is_reachable(application, number, hosts[i]))
                hosts[count++] = hosts[i];
        return count;
    }
    for (int host = client->replicas[primary].first; host != NOBODY && count < MOST_REPLICAS;
         host = client->replicas[host].next)
        if (!connections_are_lost(client, host))
            hosts[count++] = host;
    return count;
}

int replica_reads_choices(const struct application *application, uint32_t number, uint32_t zone,
                          int primary, int hosts[MOST_REPLICAS + 1])
{
    int count = list_replicas(application, number, primary, hosts), near = 0;
    bool prefers_near = application->settings->read_from == READ_NEAREST;
    if (prefers_near || !count)
        hosts[count++] = primary;
    for (int i = 0; prefers_near && i < count; i++)
        if (application->world->hosts[hosts[i]].zone == zone)
            hosts[near++] = hosts[i];
    return near ? near : count;
}

int replica_reads_choose(struct application *application, const struct call *call, int primary)
{
    int hosts[MOST_REPLICAS + 1];
    int count = replica_reads_choices(application, call->client, call->zone, primary, hosts);
    return hosts[random_below(&application->random, count)];
}

/* The stream reaches a healthy replica without an event. This is the time by which it really trails
 * the acknowledgement of some client's write, followed by this read's way in. */
static int64_t unseen_lag_ns(struct application *application, const struct call *call, int primary)
{
    const struct world *world = application->world;
    const struct workload_config *workload = application->demand->traffic.workload;
    struct random *random = &application->random;
    uint32_t from = world->hosts[primary].zone;
    uint32_t writer =
        random_below(random, (uint32_t)workload->clients) % (uint32_t)world->network->zones;
    int64_t stream_ns =
        network_one_way_ns(world->network, from, world->hosts[call->host].zone, random);
    int64_t reply_ns = network_one_way_ns(world->network, from, writer, random);
    return MAX(stream_ns - reply_ns - (world->now_ns - call->began_ns) - call->return_ns, 0);
}

/* The host with the newest claim to the shard. Under a fault, the replica may not know it. */
static int true_primary(const struct application *application, int replica, int shard)
{
    const struct server *server = &application->servers->on_host[replica];
    if (!application->world->live_effects && server->link == LINK_UP)
        return server->primary;
    g_autofree int *owners = application_true_primaries(application);
    return owners[shard] == NOBODY ? server->primary : owners[shard];
}

/* Keys are not stored, and a sample has too few writes to meet a read on its key. So the oracle
 * counts the writes that the replica lacks, each of which names this key by its popularity. */
double replica_reads_staleness(struct application *application, const struct call *call)
{
    const struct demand *demand = application->demand;
    const struct server *replica = &application->servers->on_host[call->host];
    if (replica->primary == NO_PRIMARY)
        return 0;
    int shard = demand->slots->shard_of_slot[call->slot];
    int primary = true_primary(application, call->host, shard);
    const struct data *truth = &application->servers->on_host[primary].data;
    if (replica->data.empty && !truth->empty)
        return 1;
    double key_share = traffic_key_share(&demand->traffic, call->key) * call->key_count;
    double writes_per_s =
        demand->traffic.rate_per_s * (double)demand->weight * mix_write_share(&demand->traffic.mix);
    double missing = (double)MAX(truth->progress.promised - replica->data.progress.promised, 0) /
                     demand->of_shard[shard].share;
    if (!demand->requests->wait_replicas)
        missing += writes_per_s * (double)unseen_lag_ns(application, call, primary) / NS_PER_S;
    return -expm1(-key_share * missing);
}
