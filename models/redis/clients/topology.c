/* topology.c: what a client believes about the cluster, and how it finds out better. */
#include "models/redis/clients/state.h"
#include "sim/world/faults.h"

void topology_patch(struct client *client, int slot, int host)
{
    if (!client->patches)
        client->patches = g_hash_table_new(NULL, NULL);
    g_hash_table_insert(client->patches, GINT_TO_POINTER(slot), GINT_TO_POINTER(host));
}

void topology_copy_patches(struct client *to, const struct client *from)
{
    to->patches = NULL;
    if (!from->patches)
        return;
    GHashTableIter patches;
    g_hash_table_iter_init(&patches, from->patches);
    for (void *slot, *host; g_hash_table_iter_next(&patches, &slot, &host);)
        topology_patch(to, GPOINTER_TO_INT(slot), GPOINTER_TO_INT(host));
}

void topology_learn_address(struct application *application, uint32_t number, int host,
                            uint8_t heard)
{
    uint8_t *known = &application->clients[number].addresses[host];
    if (*known == heard)
        return;
    *known = heard;
    application->changed_ns = application->world->now_ns;
    reconnecting_hasten(application, number, host);
}

static int shard_led_by(const struct application *application, const struct client *client,
                        int host)
{
    for (int shard = 0; shard < application->backend.shard_count; shard++)
        if (client->host_of_shard[shard] == host)
            return shard;
    return NOBODY;
}

/* A map lists the primaries and their working replicas. Only a host with a fault is worth asking
 * about, since to leave out any other changes nothing. */
static void note_unlisted(struct application *application, uint32_t number, int informant)
{
    const struct backend *backend = &application->backend;
    struct client *client = &application->clients[number];
    for (int host = 0; host < application->servers->count; host++) {
        bool unlisted =
            application->world->hosts[host].effects &&
            shard_led_by(application, client, host) == NOBODY &&
            backend->calls->reported_peer(backend->self, informant, host).primary == NOBODY;
        if (unlisted && !client->unlisted[host]) {
            rounds_leave(application, number, topology_shard_on(application, number, host), host);
            connections_unlist(application, number, host);
        }
        client->unlisted[host] = unlisted;
    }
}

static void copy_moved_slots(const struct backend *backend, struct client *client, int informant)
{
    g_clear_pointer(&client->patches, g_hash_table_unref);
    if (!backend->settings->reshard.at_ns)
        return;
    g_autoptr(GArray) moves = g_array_new(FALSE, FALSE, sizeof(struct backend_moved_slot));
    backend->calls->reported_moves(backend->self, informant, moves);
    for (guint i = 0; i < moves->len; i++) {
        struct backend_moved_slot move = g_array_index(moves, struct backend_moved_slot, i);
        topology_patch(client, move.slot, move.host);
    }
}

static void copy_map(struct application *application, uint32_t number, int host)
{
    const struct backend *backend = &application->backend;
    struct client *client = &application->clients[number];
    bool changes = false;
    int former = client->host_of_shard[0];
    for (int shard = 0; shard < application->backend.shard_count; shard++) {
        int owners_host = backend->calls->reported_primary(backend->self, host, shard);
        if (client->host_of_shard[shard] == owners_host)
            continue;
        changes = true;
        rounds_leave(application, number, shard, client->host_of_shard[shard]);
        client->host_of_shard[shard] = owners_host;
    }
    if (changes && backend->first_informant)
        discovery_leave(application, number, former);
    /* A first change may be to a stale view, and a second mend that. With a third, the client goes
     * to and fro between nodes that disagree, which is quiescence too. */
    if (changes && ++client->map_changes <= 2)
        application->changed_ns = application->world->now_ns;
    copy_moved_slots(backend, client, host);
    note_unlisted(application, number, host);
    if (application->settings->read_from != READ_PRIMARY)
        replica_reads_copy_map(application, client, host);
    if (changes || client->replicas)
        pooling_follow_map(application, number);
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
                        .unlisted = g_new0(bool, application->backend.host_count),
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

bool topology_stalls_briefly(const struct application *application, uint32_t number, int host,
                             int64_t since_ns, int64_t limit_ns)
{
    const struct world *world = application->world;
    int64_t timeout_ns = MIN(application->demand->shortest_timeout_ns,
                             application->backend.settings->node_timeout_ns);
    return world->hosts[host].process == PROCESS_PAUSED &&
           faults_kind_end_ns(world, host, FAULT_PAUSE) - since_ns < MIN(timeout_ns, limit_ns) &&
           faults_leave_linked(world, application_host(application, number), host);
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

int topology_random_primary(struct application *application, uint32_t number)
{
    const struct client *client = &application->clients[number];
    int shards = application->backend.shard_count;
    int first = (int)random_below(&application->random, shards);
    int host = NOBODY;
    for (int i = 0; i < shards && host == NOBODY; i++)
        host = client->host_of_shard[(first + i) % shards];
    return host;
}

void topology_pass_refreshes(struct application *application, int64_t fast_forwarded_ns)
{
    int64_t period_ns = application->settings->refresh_every_ns,
            now_ns = application->world->now_ns;
    for (uint32_t number = 0; period_ns && number < application->demand->clients; number++) {
        struct client *client = &application->clients[number];
        if (client->refresh)
            continue;
        int64_t age_ns = (now_ns - client->refreshed_ns + fast_forwarded_ns) % period_ns;
        client->refreshed_ns = now_ns - age_ns;
        client->refreshed_calendar_ns = world_calendar_ns(application->world) - age_ns;
    }
}

void topology_refresh_if_due(struct application *application, uint32_t number)
{
    int64_t period_ns = application->settings->refresh_every_ns;
    if (period_ns &&
        application->world->now_ns - application->clients[number].refreshed_ns > period_ns)
        topology_refresh(application, number, NOBODY);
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
    if (client_keeps_first_map(settings) && !client->has_restarted &&
        shard < application->backend.shard_count)
        client->host_of_shard[shard] = (int32_t)world_host_at(application->world, shard);
    topology_refresh_if_due(application, number);
    void *patch;
    if (client->patches &&
        g_hash_table_lookup_extended(client->patches, GINT_TO_POINTER(slot), NULL, &patch))
        return GPOINTER_TO_INT(patch);
    return settings->routing == ROUTING_RANDOM ? topology_random_primary(application, number)
                                               : client->host_of_shard[shard];
}

int topology_shard_on(const struct application *application, uint32_t number, int host)
{
    const struct client *client = &application->clients[number];
    const struct connections *connections = connections_if_any(client, host);
    if (!client->replicas && connections && client->host_of_shard[connections->shard] == host)
        return connections->shard; /* Saves the search. */
    for (int shard = 0; client->replicas && shard < application->backend.shard_count; shard++) {
        int primary = client->host_of_shard[shard];
        for (int replica = primary == NOBODY ? NOBODY : client->replicas[primary].first;
             replica != NOBODY; replica = client->replicas[replica].next)
            if (replica == host)
                return shard;
    }
    return shard_led_by(application, client, host);
}

/* Of the shard's requests. */
static double share_sent_to(const struct application *application, uint32_t number, int primary,
                            int host)
{
    if (application->settings->read_from == READ_PRIMARY)
        return 1;
    double writes = mix_write_share(&application->demand->traffic.mix);
    double share = host == primary ? writes : 0;
    int hosts[MOST_REPLICAS + 1];
    int count = replica_reads_choices(application, number, application_zone(application, number),
                                      primary, hosts);
    for (int i = 0; i < count; i++)
        share += hosts[i] == host ? (1 - writes) / count : 0;
    return share;
}

double topology_unsampled_of(const struct application *application, uint32_t number, int shard,
                             int host)
{
    const struct demand *demand = application->demand;
    int primary = application->clients[number].host_of_shard[shard];
    return demand_unsampled_per_s(demand, number) * demand->of_shard[shard].share *
           share_sent_to(application, number, primary, host);
}

double topology_unsampled_per_s(const struct application *application, uint32_t number, int host)
{
    int shard = topology_shard_on(application, number, host);
    return shard == NOBODY || shard >= application->demand->shards
               ? 0
               : topology_unsampled_of(application, number, shard, host);
}

/* A server that loads its data answers at once, with an error. */
struct trip topology_send(struct application *application, struct request *request)
{
    int host = (int)request->server;
    if (world_backlog_ns(application->world, request->server) > 0) {
        request->waits_its_turn =
            host >= application->servers->count || !server_is_starting(application->servers, host);
        request->work_ns *= request->waits_its_turn;
    }
    return request_send(application->world, request);
}

struct trip topology_ask(struct application *application, uint32_t client, int host, int64_t at_ns,
                         int64_t timeout_ns)
{
    struct world *world = application->world;
    int64_t connect_ns = timeouts_connect_ns(&application->settings->timeouts);
    bool is_astray = topology_is_astray(application, client, host);
    bool connects =
        !is_astray && faults_leave_linked(world, application_host(application, client), host);
    if (!timeout_ns || (!connects && timeout_ns > connect_ns))
        timeout_ns = connect_ns;
    struct request request = {
        .client = application_sender(application, client, application_zone(application, client)),
        .server = (uint32_t)host,
        .sent_ns = at_ns,
        .timeout_ns = timeout_ns};
    if (is_astray)
        return (struct trip){TIME_NEVER, at_ns + request.timeout_ns, TRIP_TIMED_OUT};
    /* It is refused too while the node's queue is full. */
    request.work_ns = application->demand->requests->service_time.kind != DISTRIBUTION_ABSENT;
    return topology_send(application, &request);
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

static int first_to_ask(struct application *application, const struct client *client)
{
    if (!application->settings->refreshes_in_order)
        return (int)random_below(&application->random, informant_count(application));
    return application->backend.first_informant ? 0 : MAX(client->host_of_shard[0], 0);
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

/* Returns when the client knows the outcome. The first host to answer becomes its source. */
static int64_t ask_for_map(struct application *application, uint32_t number, int host,
                           int64_t at_ns)
{
    const struct client_settings *settings = application->settings;
    struct client *client = &application->clients[number];
    if (!application->backend.calls->is_known(application->backend.self, host))
        return at_ns;
    int64_t timeout_ns =
        settings->refresh_timeout_ns ? settings->refresh_timeout_ns : settings->timeouts.attempt_ns;
    struct trip trip =
        topology_ask(application, number, host, at_ns, timeout_ns ? timeout_ns : LONGEST_HOLD_NS);
    if (trip.end == TRIP_ANSWERED && client->source == NOBODY)
        client->source = host;
    return trip.ended_ns;
}

static int64_t ask_all(struct application *application, uint32_t number, int first)
{
    int64_t now_ns = application->world->now_ns, ends_ns = now_ns;
    for (int i = 0; i < informant_count(application); i++) {
        int64_t known_ns =
            ask_for_map(application, number, informant_at(application, first + i), now_ns);
        ends_ns = MAX(ends_ns, known_ns);
    }
    return ends_ns;
}

/* Goes round twice: for the hosts that the client trusts, and then for the rest. */
static int64_t ask_in_turn(struct application *application, uint32_t number, int first, int failed)
{
    const struct client *client = &application->clients[number];
    int64_t at_ns = application->world->now_ns;
    int count = informant_count(application);
    for (int i = 0; i < 2 * count && client->source == NOBODY; i++) {
        int host = informant_at(application, first + i);
        bool is_doubted = application->settings->refresh_asks == ASKS_WORKING &&
                          (host == failed || client->unlisted[host]);
        if (is_doubted == (i >= count))
            at_ns = ask_for_map(application, number, host, at_ns);
    }
    return at_ns;
}

static int64_t refresh(struct application *application, uint32_t number, int redirector, int failed)
{
    const struct client_settings *settings = application->settings;
    struct client *client = &application->clients[number];
    int64_t now_ns = application->world->now_ns;
    if (client->refresh)
        return settings->joins_refresh ? client->refresh_ends_ns : now_ns;
    if (world_calendar_ns(application->world) - client->refreshed_calendar_ns <
        settings->refresh_gap_ns)
        return now_ns;
    client->refreshed_ns = now_ns;
    client->refreshed_calendar_ns = world_calendar_ns(application->world);
    client->source = NOBODY;
    int first = redirector == NOBODY ? first_to_ask(application, client) : redirector;
    client->refresh_ends_ns = settings->refresh_asks == ASKS_ALL
                                  ? ask_all(application, number, first)
                                  : ask_in_turn(application, number, first, failed);
    if (client->source == NOBODY)
        client->source = ask_by_name(application, number, first);
    client->refresh =
        application_plan(application, client->refresh_ends_ns, STEP_REFRESHED, number);
    return settings->waits_for_refresh ? client->refresh_ends_ns : now_ns;
}

int64_t topology_refresh(struct application *application, uint32_t number, int failed)
{
    return refresh(application, number, NOBODY, failed);
}

int64_t topology_refresh_at(struct application *application, uint32_t number, int redirector)
{
    return refresh(application, number, redirector, NOBODY);
}

void topology_on_refreshed(struct application *application, uint32_t number)
{
    struct client *client = &application->clients[number];
    client->refresh = 0;
    if (client->source != NOBODY)
        copy_map(application, number, client->source);
}

void topology_restart(struct application *application, uint32_t number)
{
    struct client *client = &application->clients[number];
    application_cancel(application, client->refresh);
    client->refresh = 0;
    client->has_restarted = true;
    client->refreshed_ns = application->world->now_ns;
    client->refreshed_calendar_ns = world_calendar_ns(application->world);
    int first = first_to_ask(application, client);
    for (int i = 0; i < informant_count(application); i++) {
        int host = informant_at(application, first + i);
        if (topology_is_reachable(application, number, host) &&
            application->backend.calls->is_known(application->backend.self, host)) {
            copy_map(application, number, host);
            return;
        }
    }
}
