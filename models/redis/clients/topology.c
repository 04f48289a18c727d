/* topology.c: what a client believes about the cluster, and how it finds out better. */
#include "models/redis/clients/state.h"

void topology_patch(struct client *client, int slot, int host)
{
    if (!client->patches)
        client->patches = g_new0(struct patch, SLOT_COUNT);
    client->patches[slot] = (struct patch){client->refreshes, host};
}

void topology_learn_address(struct application *application, uint32_t number, int host,
                            uint8_t heard)
{
    uint8_t *known = &application->clients[number].addresses[host];
    if (*known == heard)
        return;
    *known = heard;
    application->changed_ns = application->world->now_ns;
    connections_renew(application, number, host);
}

static void copy_map(struct application *application, uint32_t number, int host)
{
    const struct backend *backend = &application->backend;
    struct client *client = &application->clients[number];
    client->refreshes++;
    bool changes = false;
    for (int shard = 0; shard < application->backend.shard_count; shard++) {
        int owners_host = backend->calls->reported_primary(backend->self, host, shard);
        changes |= client->host_of_shard[shard] != owners_host;
        client->host_of_shard[shard] = owners_host;
    }
    /* A first change may be to a stale view, and a second mend that. With a third, the client goes
     * to and fro between nodes that disagree, which is a standstill too. */
    if (changes && ++client->map_changes <= 2)
        application->changed_ns = application->world->now_ns;
    g_autoptr(GArray) moves = g_array_new(FALSE, FALSE, sizeof(struct backend_moved_slot));
    if (backend->calls->reported_moves)
        backend->calls->reported_moves(backend->self, host, moves);
    for (guint i = 0; i < moves->len; i++) {
        struct backend_moved_slot move = g_array_index(moves, struct backend_moved_slot, i);
        topology_patch(client, move.slot, move.host);
    }
    if (application->settings->read_from != READ_PRIMARY)
        replica_reads_copy_map(application, client, host);
    for (int other = 0; other < application->servers->count; other++)
        if (topology_is_astray(application, number, other))
            topology_learn_address(
                application, number, other,
                backend->calls->reported_peer(backend->self, host, other).address);
}

void topology_init(struct application *application, uint32_t number)
{
    const struct client_settings *settings = application->settings;
    struct client *client = &application->clients[number];
    int64_t age_ns =
        settings->refresh_every_ns
            ? (int64_t)(random_unit(&application->random) * (double)settings->refresh_every_ns)
            : settings->refresh_gap_ns;
    *client =
        (struct client){.host_of_shard = g_new0(int32_t, application->backend.shard_count),
                        .addresses = g_new0(uint8_t, application->backend.host_count),
                        .refreshed_ns = application->world->now_ns - age_ns,
                        .refreshed_calendar_ns = world_calendar_ns(application->world) - age_ns};
    copy_map(application, number, application->backend.first_informant);
}

bool topology_is_reachable(const struct application *application, uint32_t number, int host)
{
    const struct world *world = application->world;
    uint32_t clients = application_host(application, number);
    if (!(world->hosts[host].effects | world->hosts[clients].effects))
        return true;
    return world_running(world, host) && request_can_pass(world, clients, host);
}

static bool serves(const struct application *application, uint32_t number, int host, int slot)
{
    return application->backend.calls->claims(application->backend.self, host, slot) &&
           topology_is_reachable(application, number, host);
}

/* The ideal client stays with a node for as long as that one claims the slot and can be reached. */
static int route_ideally(const struct application *application, uint32_t number, int32_t *last_host,
                         int slot)
{
    if (*last_host != NOBODY && serves(application, number, *last_host, slot))
        return *last_host;
    for (int host = 0; host < application->servers->count; host++)
        if (serves(application, number, host, slot))
            return *last_host = host;
    return *last_host;
}

static int route_at_random(struct application *application, const struct client *client)
{
    int shards = application->backend.shard_count;
    int first = (int)random_below(&application->random, shards);
    int host = NOBODY;
    for (int i = 0; i < shards && host == NOBODY; i++)
        host = client->host_of_shard[(first + i) % shards];
    return host;
}

int topology_route(struct application *application, uint32_t number, int slot)
{
    const struct client_settings *settings = application->settings;
    struct client *client = &application->clients[number];
    int shard = application->demand->slots->shard_of_slot[slot];
    if (shard == NOBODY)
        return NOBODY;
    if (settings->routing == ROUTING_IDEAL)
        return route_ideally(application, number, &client->host_of_shard[shard], slot);
    /* Whatever failovers came before, such a client knows only the first primaries. */
    if (client_keeps_first_map(settings) && shard < application->backend.shard_count)
        client->host_of_shard[shard] = (int32_t)world_host_at(application->world, shard);
    if (settings->refresh_every_ns &&
        application->world->now_ns - client->refreshed_ns > settings->refresh_every_ns)
        topology_refresh(application, number, NOBODY);
    if (client->patches && client->patches[slot].refresh == client->refreshes)
        return client->patches[slot].host;
    return settings->routing == ROUTING_RANDOM ? route_at_random(application, client)
                                               : client->host_of_shard[shard];
}

struct trip topology_ask(struct application *application, uint32_t client, int host, int64_t at_ns,
                         int64_t timeout_ns)
{
    struct world *world = application->world;
    struct request request = {
        .client = application_sender(application, client, client % (uint32_t)world->network->zones),
        .server = (uint32_t)host,
        .sent_ns = at_ns,
        .timeout_ns = timeout_ns ? timeout_ns : CONNECT_TIMEOUT_NS};
    if (topology_is_astray(application, client, host))
        return (struct trip){TIME_NEVER, at_ns + request.timeout_ns, TRIP_TIMED_OUT};
    /* It waits in the node's queue too, and is refused while that is full. */
    request.work_ns = application->demand->requests->service_time.kind != DISTRIBUTION_ABSENT;
    return request_send(world, &request);
}

static int informant_count(const struct application *application)
{
    return application->backend.host_count - application->backend.first_informant;
}

/* They are asked in a ring. */
static int informant_at(const struct application *application, int place)
{
    return application->backend.first_informant + place % informant_count(application);
}

static int first_to_ask(struct application *application, const struct client *client, int failed)
{
    if (!application->settings->refreshes_in_order)
        return (int)random_below(&application->random, informant_count(application));
    int first = application->backend.first_informant ? 0 : MAX(client->host_of_shard[0], 0);
    return first + (informant_at(application, first) == failed);
}

/* The name that the client was configured with leads to a running node, wherever that is now. */
static int ask_by_name(struct application *application, uint32_t number, int first)
{
    int hosts = informant_count(application);
    for (int i = 0; i < hosts; i++) {
        int host = informant_at(application, first + i);
        if (topology_is_astray(application, number, host) &&
            topology_is_reachable(application, number, host))
            return host;
    }
    return NOBODY;
}

/* Asks one node after another until one answers. */
int64_t topology_refresh(struct application *application, uint32_t number, int failed)
{
    const struct client_settings *settings = application->settings;
    struct client *client = &application->clients[number];
    int64_t at_ns = application->world->now_ns;
    if (client->refreshing ||
        world_calendar_ns(application->world) - client->refreshed_calendar_ns <
            settings->refresh_gap_ns)
        return at_ns;
    client->refreshing = true;
    client->refreshed_ns = at_ns;
    client->refreshed_calendar_ns = world_calendar_ns(application->world);
    client->source = NOBODY;
    int hosts = informant_count(application);
    int first = first_to_ask(application, client, failed);
    int64_t timeout_ns =
        settings->refresh_timeout_ns ? settings->refresh_timeout_ns : settings->timeout_ns;
    for (int i = 0; i < hosts && client->source == NOBODY; i++) {
        int host = informant_at(application, first + i);
        if (!application->backend.calls->is_known(application->backend.self, host))
            continue; /* It has not joined, so no client knows of it. */
        struct trip trip = topology_ask(application, number, host, at_ns, timeout_ns);
        at_ns = trip.ended_ns;
        if (trip.end == TRIP_ANSWERED)
            client->source = host;
    }
    if (client->source == NOBODY)
        client->source = ask_by_name(application, number, first);
    application_plan(application, at_ns, STEP_REFRESHED, number);
    return at_ns;
}

void topology_on_refreshed(struct application *application, uint32_t number)
{
    struct client *client = &application->clients[number];
    client->refreshing = false;
    if (client->source != NOBODY)
        copy_map(application, number, client->source);
}
