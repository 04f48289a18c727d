/* reconnecting.c: a client that dials a lost host in the background, while its requests queue. */
#include "models/redis/clients/state.h"

static void dial_at(struct application *application, uint32_t client, int host, int64_t at_ns)
{
    struct connections *connections = connections_of(application, client, host);
    application_cancel(application, connections->redial);
    connections->redial = application_plan_link(application, at_ns, STEP_REDIAL, client, host);
}

void reconnecting_begin(struct application *application, uint32_t client, int host)
{
    const struct client_settings *settings = application->settings;
    if (!settings->queues_while_disconnected || connections_of(application, client, host)->dials)
        return;
    struct connections *connections = connections_of(application, client, host);
    int64_t now_ns = application->world->now_ns;
    connections->dials = 1;
    connections->alarmed_ns = now_ns;
    connections->detours_from_ns = settings->detours == DETOUR_AT_ONCE ? now_ns : TIME_NEVER;
    dial_at(application, client, host, now_ns + SHORTEST_WAIT_NS);
    if (settings->refresh_on & ATTEMPT_ERROR_BIT(ATTEMPT_DISCONNECT))
        topology_refresh(application, client, host);
}

void reconnecting_hasten(struct application *application, uint32_t client, int host)
{
    if (connections_are_lost(&application->clients[client], host))
        dial_at(application, client, host, application->world->now_ns);
}

static void consider_refresh(struct application *application, uint32_t client, int host)
{
    const struct client_settings *settings = application->settings;
    struct connections *connections = connections_of(application, client, host);
    int64_t now_ns = application->world->now_ns;
    if (!(settings->refresh_on & ATTEMPT_ERROR_BIT(ATTEMPT_RECONNECT)) ||
        connections->dials < settings->reconnects_before_refresh ||
        now_ns - connections->alarmed_ns < settings->reconnect_refresh_gap_ns)
        return;
    connections->alarmed_ns = now_ns;
    topology_refresh(application, client, host);
}

static void send_queued(struct application *application, struct connections *connections)
{
    struct call_list queue = connections->waiting;
    connections->waiting = (struct call_list){0};
    struct call call;
    while (call_list_take(application, &queue, &call))
        call_resume(application, STEP_SEND, &call);
    call_list_clear(&queue);
}

void reconnecting_dial(struct application *application, uint32_t client, int host)
{
    const struct client_settings *settings = application->settings;
    struct connections *connections = connections_of(application, client, host);
    if (!connections->dials)
        return; /* The client has restarted since. */
    struct trip trip = topology_ask(application, client, host, application->world->now_ns, 0);
    if (trip.end == TRIP_ANSWERED) {
        rounds_leave(application, client, topology_shard_on(application, client, host), host);
        connections->dials = 0;
        connections->closed = false;
        send_queued(application, connections);
        return;
    }
    if (settings->detours == DETOUR_AFTER_RECONNECT)
        connections->detours_from_ns = MIN(connections->detours_from_ns, trip.ended_ns);
    consider_refresh(application, client, host);
    int64_t wait_ns =
        retry_reconnect_wait_ns(&settings->retry, MAX(settings->backoff_ns, NS_PER_MS),
                                connections->dials++, &application->random);
    dial_at(application, client, host, trip.ended_ns + wait_ns);
}

/* Any node of a cluster can say where the slot has gone. */
bool reconnecting_detours(const struct application *application, uint32_t number, int host)
{
    const struct client *client = &application->clients[number];
    return !application->backend.first_informant && connections_are_lost(client, host) &&
           application->world->now_ns >= client->connections[host]->detours_from_ns;
}

int reconnecting_detour(struct application *application, uint32_t number, int host)
{
    const struct backend *backend = &application->backend;
    const struct client *client = &application->clients[number];
    if (!reconnecting_detours(application, number, host))
        return host;
    int first = (int)random_below(&application->random, backend->host_count);
    for (int i = 0; i < backend->host_count; i++) {
        int other = (first + i) % backend->host_count;
        if (!connections_are_lost(client, other) && backend->calls->is_known(backend->self, other))
            return other;
    }
    return host;
}
