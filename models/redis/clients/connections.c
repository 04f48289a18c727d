/* connections.c: a client's connections to each host: how they open, close and reconnect. */
#include <math.h>

#include "models/redis/clients/state.h"
#include "sim/world/faults.h"

struct connections *connections_of(struct application *application, uint32_t number, int host)
{
    struct client *client = &application->clients[number];
    if (!client->connections)
        client->connections = g_new0(struct connections *, application->backend.host_count);
    if (!client->connections[host]) {
        client->connections[host] = g_new(struct connections, 1);
        *client->connections[host] =
            (struct connections){.unsampled_ns = TIME_NEVER, .left_ns = TIME_NEVER};
    }
    return client->connections[host];
}

void connections_copy(struct client *to, const struct client *from, int hosts)
{
    to->connections = from->connections ? g_new0(struct connections *, hosts) : NULL;
    for (int host = 0; host < hosts; host++) {
        const struct connections *original = connections_if_any(from, host);
        if (!original)
            continue;
        struct connections *copy = to->connections[host] = g_memdup2(original, sizeof *original);
        copy->waiting = call_list_copy(original->waiting);
        copy->unsampled_spans =
            original->unsampled_spans ? g_array_copy(original->unsampled_spans) : NULL;
        copy->sent = call_list_copy(original->sent);
    }
}

void connections_free(struct client *client, int hosts)
{
    for (int host = 0; client->connections && host < hosts; host++) {
        if (!client->connections[host])
            continue;
        call_list_clear(&client->connections[host]->waiting);
        call_list_clear(&client->connections[host]->sent);
        pooling_forget_unsampled(client->connections[host]);
        g_free(client->connections[host]);
    }
    g_clear_pointer(&client->connections, g_free);
}

void connections_await(struct application *application, struct connections *connections,
                       struct call *call, enum attempt_error error, int64_t until_ns)
{
    until_ns = MIN(until_ns, call_interruption_ns(application, call));
    call_list_add(application, &connections->waiting,
                  call_await_error(application, call, error, until_ns));
}

static void await_reconnect(struct application *application, struct connections *connections,
                            struct call *call)
{
    const struct client_settings *settings = application->settings;
    int64_t timeout_ns =
        settings->queue_timeout_ns ? settings->queue_timeout_ns : settings->timeouts.attempt_ns;
    connections_await(application, connections, call, ATTEMPT_TIMEOUT,
                      call->called_ns + (timeout_ns ? timeout_ns : LONGEST_WAIT_NS));
}

/* A request for a shared connection waits in a queue meanwhile, with its timeout running. */
static void fail_to_connect(struct application *application, struct call *call)
{
    const struct client_settings *settings = application->settings;
    const struct timeouts *timeouts = &settings->timeouts;
    int64_t now_ns = application->world->now_ns;
    int64_t failed_ns = now_ns + timeouts_connect_ns(timeouts);
    int64_t expires_ns = call_interruption_ns(application, call);
    if (settings->shares_connection || !timeouts->connect_ns)
        expires_ns = MIN(expires_ns, timeout_end_ns(now_ns, timeouts->attempt_ns));
    pooling_hold(application, call);
    call->failed_to_connect = true;
    call_meet_error(application, call,
                    expires_ns <= failed_ns ? ATTEMPT_TIMEOUT : ATTEMPT_DISCONNECT,
                    MIN(expires_ns, failed_ns));
}

/* The requests that the sample leaves out have failed too, unless they are being simulated. */
static bool has_given_up_connecting(const struct application *application,
                                    const struct connections *connections, uint32_t client,
                                    int host)
{
    double left = (double)(application->settings->failed_connects - connections->failed_connects);
    if (!connections->failed_connects || left <= 0)
        return connections->failed_connects;
    return connections->unsampled_ns == TIME_NEVER &&
           topology_unsampled_per_s(application, client, host) *
                   (double)(application->world->now_ns - connections->first_failed_ns) / NS_PER_S >=
               left;
}

static bool is_astray(const struct application *application, uint32_t client, int host)
{
    return application->settings->routing != ROUTING_IDEAL &&
           topology_is_astray(application, client, host);
}

bool connections_fail_untried(struct application *application, uint32_t client, int host)
{
    struct connections *connections = connections_of(application, client, host);
    if (connections->failed_connects && !is_astray(application, client, host) &&
        request_would_connect(application->world, application_host(application, client), host))
        connections->failed_connects = 0;
    return has_given_up_connecting(application, connections, client, host);
}

bool connections_admit(struct application *application, struct call *call)
{
    const struct client_settings *settings = application->settings;
    bool has_moved = is_astray(application, call->client, call->host);
    if (!has_moved && !connections_if_any(&application->clients[call->client], call->host))
        return true;
    struct connections *connections = connections_of(application, call->client, call->host);
    if (has_moved)
        reconnecting_begin(application, call->client, call->host);
    if (connections->dials) {
        await_reconnect(application, connections, call);
        return false;
    }
    if (!pooling_admit(application, connections, call))
        return false;
    if (connections_fail_untried(application, call->client, call->host)) {
        call_meet_error(application, call, ATTEMPT_DISCONNECT, application->world->now_ns);
        return false;
    }
    connections->closed =
        connections->closed &&
        timeouts_end_connect(&settings->timeouts, application->world,
                             application_host(application, call->client), call->host);
    if (!connections->closed && !has_moved)
        return true;
    fail_to_connect(application, call);
    return false;
}

void connections_count_failed_connect(struct application *application, const struct call *call)
{
    if (!application->settings->failed_connects)
        return;
    struct connections *connections = connections_of(application, call->client, call->host);
    if (!connections->failed_connects++)
        connections->first_failed_ns = application->world->now_ns;
}

void connections_plan_closings(struct application *application)
{
    application_cancel(application, application->next_closing);
    if (application->closings->len)
        application->next_closing = application_plan(
            application, application->world->now_ns + connections_close_in_ns(application),
            STEP_CLOSE, 0);
}

static void close_later(struct application *application, uint32_t client, int host,
                        int64_t delay_ns, enum closing_cause cause)
{
    GArray *closings = application->closings;
    struct closing closing = {world_calendar_ns(application->world) + delay_ns, client, host,
                              cause};
    guint place = closings->len;
    while (place &&
           g_array_index(closings, struct closing, place - 1).calendar_ns > closing.calendar_ns)
        place--;
    g_array_insert_val(closings, place, closing);
    if (!place)
        connections_plan_closings(application);
}

/* A shared connection's time runs from the first request that stalled on it. A request that has
 * one to itself takes the open one, so the next has to connect. */
void connections_await_reply(struct application *application, struct call *call, enum step step,
                             int64_t until_ns)
{
    const struct client_settings *settings = application->settings;
    const struct world *world = application->world;
    struct connections *connections = connections_of(application, call->client, call->host);
    uint32_t from = application_host(application, call->client);
    int64_t closes_in_ns =
        connections->stalled
            ? TIME_NEVER
            : timeouts_close_busy_in_ns(&settings->timeouts, world, from, call->host);
    if (!settings->shares_connection) {
        connections->closed = !faults_leave_linked(world, from, call->host);
        if (closes_in_ns <= until_ns - world->now_ns) {
            step = STEP_ERROR;
            until_ns = world->now_ns + closes_in_ns;
            call->error = ATTEMPT_DISCONNECT;
        }
    } else if (closes_in_ns < TIME_NEVER) {
        connections->stalled = true;
        close_later(application, call->client, call->host, closes_in_ns, CLOSING_UNANSWERED);
    }
    call_note_trouble(application, call);
    pooling_hold(application, call);
    call_list_add(application, &connections->sent, call_defer(application, call, step, until_ns));
}

void connections_fall_silent(struct application *application, uint32_t client, int host)
{
    int64_t closes_in_ns =
        timeouts_close_idle_in_ns(&application->settings->timeouts, application->world,
                                  application_host(application, client), host);
    if (closes_in_ns == TIME_NEVER)
        return;
    double unsampled =
        topology_unsampled_per_s(application, client, host) * (double)closes_in_ns / NS_PER_S;
    if (random_chance(&application->random, exp(-unsampled)))
        close_later(application, client, host, closes_in_ns, CLOSING_IDLE);
}

void connections_unlist(struct application *application, uint32_t client, int host)
{
    int64_t delay_ns = application->settings->close_unlisted_ns;
    if (delay_ns && connections_if_any(&application->clients[client], host))
        close_later(application, client, host, delay_ns, CLOSING_UNLISTED);
}

static void disconnect_sent(struct application *application, struct connections *connections)
{
    struct call call;
    while (call_list_take(application, &connections->sent, &call))
        call_meet_error(application, &call, ATTEMPT_DISCONNECT, application->world->now_ns);
}

void connections_close(struct application *application, uint32_t client, int host)
{
    struct connections *connections = connections_of(application, client, host);
    connections->stalled = false;
    connections->closed = true;
    application->changed_ns = application->world->now_ns;
    disconnect_sent(application, connections);
    reconnecting_begin(application, client, host);
}

/* The client is done with the host. Connections that callers have borrowed stay theirs. */
static void abandon(struct application *application, struct connections *connections)
{
    application_cancel(application, connections->redial);
    connections->dials = 0;
    pooling_forget_unsampled(connections);
    application->changed_ns = application->world->now_ns;
    struct call call;
    while (call_list_take(application, &connections->waiting, &call))
        call_fail(application, &call, application->world->now_ns);
    if (!application->settings->shares_connection)
        return;
    connections->stalled = false;
    connections->closed = true;
    while (call_list_take(application, &connections->sent, &call))
        if (application->settings->queues_while_disconnected)
            call_fail(application, &call, application->world->now_ns);
        else
            call_meet_error(application, &call, ATTEMPT_DISCONNECT, application->world->now_ns);
}

int64_t connections_close_in_ns(const struct application *application)
{
    if (!application->closings->len)
        return TIME_NEVER;
    int64_t due_ns = g_array_index(application->closings, struct closing, 0).calendar_ns;
    return MAX(due_ns - world_calendar_ns(application->world), 0);
}

void connections_close_due(struct application *application)
{
    while (!connections_close_in_ns(application)) {
        struct closing closing = g_array_index(application->closings, struct closing, 0);
        g_array_remove_index(application->closings, 0);
        struct connections *connections = connections_of(application, closing.client, closing.host);
        bool is_idle =
            !connections->stalled && !connections->closed &&
            !faults_leave_linked(application->world, application_host(application, closing.client),
                                 closing.host);
        if (closing.cause == CLOSING_UNLISTED)
            abandon(application, connections);
        else if (closing.cause == CLOSING_IDLE ? is_idle : connections->stalled)
            connections_close(application, closing.client, closing.host);
    }
    connections_plan_closings(application);
}
