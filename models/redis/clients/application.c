#include "models/redis/clients/application.h"

#include "models/redis/clients/state.h"
#include "sim/world/faults.h"

/* A shard that is still in trouble goes this many mean gaps unasked with a chance of e^-20. */
enum { GAPS_TO_RECOVER = 20 };
#define LONGEST_WATCH_NS (5.0 * NS_PER_S) /* For one stale client among many. */

int *application_true_primaries(const struct application *application)
{
    int *hosts = g_new(int, application->backend.shard_count);
    application->backend.calls->true_primaries(application->backend.self, hosts);
    return hosts;
}

static int64_t least_watch_ns(const struct demand *demand, int shards)
{
    double watch_ns = (double)GAPS_TO_RECOVER * NS_PER_S * shards / demand->traffic.rate_per_s;
    double per_client_ns =
        watch_ns * (double)demand->traffic.workload->clients / (double)demand->weight;
    return (int64_t)MAX(watch_ns, MIN(per_client_ns, LONGEST_WATCH_NS));
}

struct application *application_new(const struct demand *demand, struct backend backend,
                                    struct random random, struct application_observer observer)
{
    servers_expect_writes(backend.servers);
    struct application *application = g_new(struct application, 1);
    *application = (struct application){
        .demand = demand,
        .settings = &demand->client,
        .backend = backend,
        .servers = backend.servers,
        .world = backend.world,
        .observer = observer,
        .random = random_stream(random_bits(&random), 0, 0),
        .origin_ns = backend.world->now_ns,
        .steps = event_queue_new(),
        .calls = POOL_OF(struct call),
        .clients = g_new(struct client, demand->clients),
        .closings = g_array_new(FALSE, FALSE, sizeof(struct closing)),
        .noticed = g_new0(struct host, backend.world->host_count),
        .last_trouble_ns = -TIME_NEVER,
        .last_bad_ns = -TIME_NEVER,
        .served_on_host = g_new0(int64_t, backend.host_count),
        .rounds.settled = g_new0(bool, backend.shard_count),
        .least_watch_ns = least_watch_ns(demand, backend.shard_count),
    };
    application->promised_by_shard = losses_kept_by_shard(application);
    for (uint32_t client = 0; client < demand->clients; client++)
        topology_init(application, client);
    arrivals_open(&application->arrivals, &demand->traffic, random);
    application->next = arrivals_next(&application->arrivals);
    return application;
}

static void free_clients(struct application *application)
{
    for (uint32_t client = 0; client < application->demand->clients; client++) {
        g_free(application->clients[client].host_of_shard);
        g_free(application->clients[client].addresses);
        g_free(application->clients[client].unlisted);
        g_free(application->clients[client].replicas);
        g_clear_pointer(&application->clients[client].patches, g_hash_table_unref);
        connections_free(&application->clients[client], application->backend.host_count);
    }
}

void application_copy(struct application *to, const struct application *from, struct random random)
{
    int hosts = from->backend.host_count;
    free_clients(to);
    arrivals_close(&to->arrivals);
    g_array_unref(to->closings);
    g_free(to->watch.streams);
    struct application own = *to;
    *to = *from;
    to->backend = own.backend;
    to->servers = own.servers;
    to->world = own.world;
    to->observer = own.observer;
    to->random = random_stream(random_bits(&random), 0, 0);
    to->arrivals = arrivals_clone(&from->arrivals, random);
    event_queue_copy(to->steps = own.steps, from->steps);
    to->calls = own.calls;
    pool_copy(&to->calls, &from->calls);
    to->closings = g_array_copy(from->closings);
    to->noticed =
        memcpy(own.noticed, from->noticed, from->world->host_count * sizeof *from->noticed);
    to->served_on_host = memcpy(own.served_on_host, from->served_on_host, hosts * sizeof(int64_t));
    to->promised_by_shard = memcpy(own.promised_by_shard, from->promised_by_shard,
                                   from->backend.shard_count * sizeof(int64_t));
    to->watch.streams =
        g_memdup2(from->watch.streams, from->servers->count * sizeof *from->watch.streams);
    to->rounds.settled =
        memcpy(own.rounds.settled, from->rounds.settled, from->backend.shard_count * sizeof(bool));
    to->clients = own.clients;
    for (uint32_t number = 0; number < from->demand->clients; number++) {
        struct client *client = &to->clients[number];
        *client = from->clients[number];
        client->host_of_shard =
            g_memdup2(client->host_of_shard, from->backend.shard_count * sizeof(int32_t));
        client->replicas = g_memdup2(client->replicas, hosts * sizeof *client->replicas);
        client->addresses = g_memdup2(client->addresses, hosts);
        client->unlisted = g_memdup2(client->unlisted, hosts * sizeof *client->unlisted);
        topology_copy_patches(client, &from->clients[number]);
        connections_copy(client, &from->clients[number], hosts);
    }
}

void application_restart(struct application *application)
{
    application_abandon(application);
    servers_expect_writes(application->servers);
    free_clients(application);
    event_queue_clear(application->steps);
    pool_clear(&application->calls);
    g_array_set_size(application->closings, 0);
    memset(application->noticed, 0, application->world->host_count * sizeof *application->noticed);
    application->next_closing = 0;
    application->rounds = (struct rounds){.settled = application->rounds.settled};
    application->pending_steps = application->troubled_calls = 0;
    g_free(application->promised_by_shard);
    application->promised_by_shard = losses_kept_by_shard(application);
    for (uint32_t client = 0; client < application->demand->clients; client++)
        topology_init(application, client);
}

void application_free(struct application *application)
{
    if (!application)
        return;
    free_clients(application);
    arrivals_close(&application->arrivals);
    event_queue_free(application->steps);
    pool_free(&application->calls);
    g_free(application->clients);
    g_array_unref(application->closings);
    g_free(application->noticed);
    g_free(application->served_on_host);
    g_free(application->promised_by_shard);
    g_free(application->watch.streams);
    g_free(application->rounds.settled);
    g_free(application);
}

static void take_step(struct application *application, struct event step)
{
    uint32_t hosts = (uint32_t)application->backend.host_count;
    application->world->events++;
    if (step.kind == STEP_REFRESHED) {
        topology_on_refreshed(application, step.subject);
    } else if (step.kind == STEP_REDIAL) {
        reconnecting_dial(application, step.subject / hosts, (int)(step.subject % hosts));
    } else if (step.kind == STEP_OFFER) {
        pooling_offer(application, step.subject / hosts, (int)(step.subject % hosts));
    } else if (step.kind == STEP_SWITCH) {
        discovery_on_switch(application, step.subject / hosts, (int)(step.subject % hosts));
    } else if (step.kind == STEP_KILLED) {
        discovery_on_killed(application, step.subject / hosts, (int)(step.subject % hosts));
    } else if (step.kind == STEP_CLOSE) {
        connections_close_due(application);
    } else if (step.kind == STEP_ROUND) {
        rounds_take(application);
    } else if (step.kind == STEP_REFRESH_DUE) {
        topology_refresh_if_due(application, step.subject);
    } else {
        call_take_step(application, step.kind, step.subject);
    }
}

/* The cluster goes first at any instant. Its stops are passed on only between the application's
 * steps, since a step that has left the queue cannot go back. */
static bool run_requests(struct application *application, int64_t until_ns)
{
    const struct backend *backend = &application->backend;
    for (;;) {
        int64_t arrival_ns = application->origin_ns + application->next.at_ns;
        int64_t horizon_ns = MIN(arrival_ns, until_ns);
        struct event step;
        if (application->pending_steps && event_queue_pop(application->steps, horizon_ns, &step)) {
            bool stopped = false;
            application->stepping_ns = step.at_ns;
            while (!backend->calls->run(backend->self, step.at_ns))
                stopped = true;
            application->pending_steps--;
            take_step(application, step);
            if (stopped)
                return false;
            continue;
        }
        if (!backend->calls->run(backend->self, horizon_ns))
            return false;
        if (arrival_ns > until_ns)
            return true;
        /* Drawn early, so that the next key's slot is on its way from memory meanwhile. */
        struct arrival arrival = application->next;
        application->next = arrivals_next(&application->arrivals);
        __builtin_prefetch(application->demand->slot_of_key + application->next.key);
        call_begin(application, &arrival);
    }
}

bool application_run(struct application *application, int64_t until_ns)
{
    const struct world *world = application->world;
    if (application->closings->len)
        connections_plan_closings(application);
    do {
        noticing_review(application);
        int64_t change_ns = faults_in_force(world) ? faults_next_timer_ns(world) : TIME_NEVER;
        if (!run_requests(application, MIN(MAX(change_ns, world->now_ns + 1), until_ns)))
            return false;
    } while (world->now_ns < until_ns);
    noticing_review(application);
    return true;
}

void application_abandon(struct application *application)
{
    for (uint32_t index = 1; index < application->calls.used; index++) {
        const struct call *call = POOL_AT(&application->calls, struct call, index);
        if (call->waiting && call->troubled)
            call_finish(application, call, application->world->now_ns, true);
    }
}

int64_t application_last_trouble_ns(const struct application *application)
{
    return application->last_trouble_ns;
}

int64_t application_last_bad_ns(const struct application *application)
{
    return application->last_bad_ns;
}

int64_t application_watch_ns(const struct application *application)
{
    return MAX(application->least_watch_ns, 2 * application->rounds.gap_ns);
}

bool application_has_troubled_requests(const struct application *application)
{
    return application->troubled_calls;
}

struct application_counts application_take_counts(struct application *application)
{
    double weight = (double)application->demand->weight;
    int64_t served = 0, busiest = 0;
    for (int host = 0; host < application->backend.host_count; host++) {
        served += application->served_on_host[host];
        busiest = MAX(busiest, application->served_on_host[host]);
    }
    struct application_counts counts = {
        .requests = weight * ((double)application->requests + application->fast_forwarded_requests),
        .errors = weight * ((double)application->errors + application->fast_forwarded_errors),
        .bad = weight * ((double)application->bad + application->fast_forwarded_bad),
        .stale = weight * application->stale,
        .cross_zone_bytes = weight * application->cross_zone_bytes,
        .hops = weight * (double)application->hops,
        .served = weight * (double)(served - application->served),
        .served_by_busiest = weight * (double)(busiest - application->served_by_busiest),
    };
    application->served = served;
    application->served_by_busiest = busiest;
    application->watch.errors -= application->errors;
    application->watch.bad -= application->bad;
    application->stale = application->cross_zone_bytes = 0;
    application->requests = application->errors = application->bad = application->hops = 0;
    application->fast_forwarded_requests = application->fast_forwarded_errors =
        application->fast_forwarded_bad = 0;
    return counts;
}
