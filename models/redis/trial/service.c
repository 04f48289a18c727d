#include "models/redis/trial/service.h"

#include <math.h>

#include "models/client/request_path.h"
#include "models/keys/slots.h"
#include "models/redis/server/server.h"
#include "sim/world/faults.h"

enum { DELAY_PROBES = 32 };

struct service {
    const struct layout *layout;
    const struct fleet *fleet;
    struct ideal_client *client;
    int64_t late_ns;
    int *shard_served_on; /* For each host: a shard, or NOBODY. */
    int *shard_read_on;   /* Likewise, if it serves at least the reads. */
    double read_share;    /* Of the requests: those that are judged apart as reads. */
    int *servers_of_shard, *slots_of_shard;
    int unserved_slots;
    double downtime_s;
    int64_t counted_until_ns;
};

int service_part_count(const struct setup *setup)
{
    return setup->layout.shards * (setup->settings->allow_reads_when_down ? 2 : 1);
}

struct service *service_new(const struct setup *setup, const struct fleet *fleet,
                            struct ideal_client *client, int64_t now_ns)
{
    const struct layout *layout = &setup->layout;
    struct service *service = g_new(struct service, 1);
    *service = (struct service){
        .layout = layout,
        .fleet = fleet,
        .client = client,
        .late_ns = setup->slo.latency_ns,
        .shard_served_on = g_new0(int, layout->hosts),
        .shard_read_on = g_new0(int, layout->hosts),
        .read_share = setup->settings->allow_reads_when_down ? 1 - IDEAL_WRITE_SHARE : 0,
        .servers_of_shard = g_new(int, layout->shards),
        .slots_of_shard = g_new(int, layout->shards),
    };
    service_reset(service, now_ns);
    return service;
}

void service_reset(struct service *service, int64_t now_ns)
{
    const struct layout *layout = service->layout;
    service->unserved_slots = SLOT_COUNT;
    service->downtime_s = 0;
    service->counted_until_ns = now_ns;
    memset(service->servers_of_shard, 0, layout->shards * sizeof(int));
    memcpy(service->slots_of_shard, layout->slots_of_shard, layout->shards * sizeof(int));
    for (int host = 0; host < layout->hosts; host++)
        service->shard_served_on[host] = service->shard_read_on[host] = NOBODY;
    service_review_all(service, now_ns);
}

void service_copy(struct service *to, const struct service *from)
{
    const struct layout *layout = from->layout;
    to->unserved_slots = from->unserved_slots;
    to->downtime_s = from->downtime_s;
    to->counted_until_ns = from->counted_until_ns;
    memcpy(to->shard_served_on, from->shard_served_on, layout->hosts * sizeof(int));
    memcpy(to->shard_read_on, from->shard_read_on, layout->hosts * sizeof(int));
    memcpy(to->servers_of_shard, from->servers_of_shard, layout->shards * sizeof(int));
    memcpy(to->slots_of_shard, from->slots_of_shard, layout->shards * sizeof(int));
}

void service_free(struct service *service)
{
    g_free(service->shard_served_on);
    g_free(service->shard_read_on);
    g_free(service->servers_of_shard);
    g_free(service->slots_of_shard);
    g_free(service);
}

double service_unserved_share(const struct service *service)
{
    return (double)service->unserved_slots / SLOT_COUNT;
}

static void count_downtime(struct service *service, int64_t now_ns)
{
    double elapsed_s = (double)(now_ns - service->counted_until_ns) / NS_PER_S;
    service->downtime_s += service_unserved_share(service) * elapsed_s;
    service->counted_until_ns = now_ns;
}

double service_take_downtime_s(struct service *service, int64_t now_ns)
{
    count_downtime(service, now_ns);
    double downtime_s = service->downtime_s;
    service->downtime_s = 0;
    return downtime_s;
}

/* The share of some requests to a host that its delays, or the clients', make late. */
static double delayed_share(const struct service *service, uint32_t host)
{
    struct world *world = service->fleet->world;
    uint32_t client = world->host_count - 1;
    if (!faults_kind_end_ns(world, host, FAULT_DELAY) &&
        !faults_kind_end_ns(world, client, FAULT_DELAY))
        return 0;
    int late = 0;
    for (uint32_t i = 0; i < DELAY_PROBES; i++) {
        int64_t trip_ns = network_round_trip_ns(world->network, i % world->network->zones,
                                                world->hosts[host].zone, &world->network_random);
        int64_t way_in_ns = faults_delay_ns(world, client, host);
        late += trip_ns + way_in_ns + faults_delay_ns(world, host, client) > service->late_ns;
    }
    return (double)late / DELAY_PROBES;
}

/* The share that its lost packets, or the clients', make late, beyond the network's own. */
static double resent_share(const struct service *service, uint32_t host)
{
    const struct world *world = service->fleet->world;
    uint32_t client = world->host_count - 1;
    if (!faults_kind_end_ns(world, host, FAULT_LOSS) &&
        !faults_kind_end_ns(world, client, FAULT_LOSS))
        return 0;
    double usual =
        request_resent_late_share(world->network->loss, world->network->loss, service->late_ns);
    double now =
        request_resent_late_share(1 - faults_passage(world, client, host),
                                  1 - faults_passage(world, host, client), service->late_ns);
    return fmax(0, now - usual) / (1 - usual);
}

/* Of some requests to a host that serves, of which `write_share` are writes. */
static double bad_share(const struct service *service, int host, double write_share)
{
    double refused = server_allows_write(fleet_servers(service->fleet), host) ? 0 : write_share;
    return 1 - (1 - refused) * (1 - delayed_share(service, (uint32_t)host)) *
                   (1 - resent_share(service, (uint32_t)host));
}

/* How some share of a shard's requests fare. `likely_host` is the first to try, or NOBODY. */
static struct part_state part_of(const struct service *service, const int *shard_on, int shard,
                                 int likely_host, double share, double write_share)
{
    int host = likely_host != NOBODY && shard_on[likely_host] == shard ? likely_host : NOBODY;
    for (int other = 0; host == NOBODY && other < service->layout->hosts; other++)
        host = shard_on[other] == shard ? other : NOBODY;
    return (struct part_state){share * service->slots_of_shard[shard] / SLOT_COUNT, host != NOBODY,
                               host == NOBODY ? 0 : bad_share(service, host, write_share)};
}

static void tell_client(struct service *service, int shard, int likely_host, int64_t now_ns)
{
    if (!service->client || shard == NOBODY)
        return;
    double rest = 1 - service->read_share;
    ideal_client_see(service->client, shard,
                     part_of(service, service->shard_served_on, shard, likely_host, rest,
                             service->read_share > 0 ? 1 : IDEAL_WRITE_SHARE),
                     now_ns);
    if (service->read_share > 0)
        ideal_client_see(
            service->client, service->layout->shards + shard,
            part_of(service, service->shard_read_on, shard, likely_host, service->read_share, 0),
            now_ns);
}

void service_review(struct service *service, int host, int64_t now_ns)
{
    if (host >= service->layout->hosts)
        return;
    struct node_status status = fleet_status_on(service->fleet, host);
    const struct world *world = service->fleet->world;
    bool answers = status.shard != NOBODY && status.running && !status.stalled &&
                   request_can_pass(world, world->host_count - 1, host);
    bool reads =
        answers && (status.ok || (service->read_share > 0 &&
                                  !server_is_starting(fleet_servers(service->fleet), host)));
    int before = service->shard_served_on[host], read_before = service->shard_read_on[host];
    int after = answers && status.ok ? status.shard : NOBODY;
    int read_after = service->shard_read_on[host] = reads ? status.shard : NOBODY;
    if (after != before) {
        count_downtime(service, now_ns);
        service->shard_served_on[host] = after;
        if (before != NOBODY && --service->servers_of_shard[before] == 0)
            service->unserved_slots += service->slots_of_shard[before];
        if (after != NOBODY && service->servers_of_shard[after]++ == 0)
            service->unserved_slots -= service->slots_of_shard[after];
    }
    if (read_before != read_after)
        tell_client(service, read_before, NOBODY, now_ns);
    tell_client(service, read_after, host, now_ns);
}

void service_review_all(struct service *service, int64_t now_ns)
{
    for (int host = 0; host < service->layout->hosts; host++)
        service_review(service, host, now_ns);
}

void service_move_slot(struct service *service, int from_shard, int to_shard, int64_t now_ns)
{
    count_downtime(service, now_ns);
    service->slots_of_shard[from_shard]--;
    service->slots_of_shard[to_shard]++;
    service->unserved_slots +=
        !service->servers_of_shard[to_shard] - !service->servers_of_shard[from_shard];
    tell_client(service, from_shard, NOBODY, now_ns);
    tell_client(service, to_shard, NOBODY, now_ns);
}

const int *service_slots_of_shard(const struct service *service)
{
    return service->slots_of_shard;
}
