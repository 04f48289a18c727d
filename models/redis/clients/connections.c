/* connections.c: a client's connections to each host: their limit, their end, and reconnecting. */
#include "models/client/backoff.h"
#include "models/redis/clients/state.h"
#include "sim/world/faults.h"
#include "sim/world/tcp.h"

enum { RECONNECTS_BEFORE_REFRESH = 5 };

struct queued_call {
    struct deferral timeout;
    int64_t expires_ns;
};

/* A sample's limit is seldom whole. Rounding it at random keeps its mean. */
static struct connections *connections_of(struct application *application, uint32_t number,
                                          int host)
{
    struct client *client = &application->clients[number];
    int hosts = application->backend.host_count;
    if (!client->connections) {
        client->connections = g_new0(struct connections, hosts);
        for (int each = 0; application->settings->connections && each < hosts; each++)
            client->connections[each].most_stuck =
                (uint32_t)(application->demand->connections + random_unit(&application->random));
    }
    return &client->connections[host];
}

void connections_copy(struct client *to, const struct client *from, int hosts)
{
    to->connections = g_memdup2(from->connections, hosts * sizeof *from->connections);
    for (int host = 0; to->connections && host < hosts; host++)
        if (to->connections[host].queue)
            to->connections[host].queue = g_array_copy(to->connections[host].queue);
}

void connections_free(struct client *client, int hosts)
{
    for (int host = 0; client->connections && host < hosts; host++)
        g_clear_pointer(&client->connections[host].queue, g_array_unref);
    g_free(client->connections);
}

static void plan(struct application *application, int64_t at_ns, enum step step, uint32_t client,
                 int host)
{
    application_plan(application, at_ns, step, client * application->backend.host_count + host);
}

static void enqueue(struct application *application, struct connections *connections,
                    struct call *call)
{
    int64_t timeout_ns = application->settings->timeout_ns;
    int64_t expires_ns = MIN(call->began_ns + (timeout_ns ? timeout_ns : LONGEST_HOLD_NS),
                             call_deadline_ns(application, call));
    struct queued_call queued = {call_meet_error(application, call, ATTEMPT_TIMEOUT, expires_ns),
                                 expires_ns};
    if (!connections->queue)
        connections->queue = g_array_new(FALSE, FALSE, sizeof queued);
    g_array_append_val(connections->queue, queued);
}

/* An attempt that has to connect first is bounded by the connect timeout, if by nothing shorter. */
static void fail_to_connect(struct application *application, struct call *call)
{
    int64_t now_ns = application->world->now_ns, timeout_ns = application->settings->timeout_ns;
    int64_t expires_ns =
        MIN(timeout_ns ? now_ns + timeout_ns : TIME_NEVER, call_deadline_ns(application, call));
    if (expires_ns < now_ns + CONNECT_TIMEOUT_NS)
        call_meet_error(application, call, ATTEMPT_TIMEOUT, expires_ns);
    else
        call_meet_error(application, call, ATTEMPT_DISCONNECT, now_ns + CONNECT_TIMEOUT_NS);
}

/* Only attempts in trouble count against the limit, which is taken to be ample for a healthy node.
 */
bool connections_admit(struct application *application, struct call *call)
{
    bool stalls = application->settings->connections &&
                  !request_can_pass(application->world, application_host(application, call->client),
                                    call->host);
    bool is_astray = application->settings->routing != ROUTING_IDEAL &&
                     topology_is_astray(application, call->client, call->host);
    if (!stalls && !is_astray && !application->clients[call->client].connections)
        return true;
    struct connections *connections = connections_of(application, call->client, call->host);
    if (connections->closed &&
        faults_leave_linked(application->world, application_host(application, call->client),
                            call->host))
        connections->closed = false;
    if (is_astray && application->settings->queues_while_disconnected)
        connections_lose(application, call->client, call->host);
    if (connections->failures)
        enqueue(application, connections, call);
    else if (connections->closed || is_astray)
        fail_to_connect(application, call);
    else if ((stalls || connections->stuck) && connections->stuck >= connections->most_stuck)
        call_fail(application, call, application->world->now_ns);
    else
        return true;
    return false;
}

void connections_hold(struct application *application, const struct call *call, int64_t until_ns)
{
    if (!application->settings->connections)
        return;
    connections_of(application, call->client, call->host)->stuck++;
    plan(application, until_ns, STEP_RELEASE, call->client, call->host);
}

static void redial_later(struct application *application, uint32_t client, int host,
                         int64_t from_ns)
{
    const struct client_settings *settings = application->settings;
    int64_t wait_ns = backoff_ns(MAX(settings->backoff_ns, NS_PER_MS), settings->longest_backoff_ns,
                                 connections_of(application, client, host)->failures++);
    plan(application, from_ns + wait_ns, STEP_REDIAL, client, host);
}

void connections_lose(struct application *application, uint32_t client, int host)
{
    if (!connections_of(application, client, host)->failures)
        redial_later(application, client, host, application->world->now_ns);
}

/* L3. A connection's time runs from the first request that stalled on it. */
void connections_stall(struct application *application, struct call *call)
{
    const struct world *world = application->world;
    struct connections *connections = connections_of(application, call->client, call->host);
    struct give_up give_up = {world_calendar_ns(world) + TCP_GIVE_UP_NS, call->client, call->host};
    if (!connections->stalled)
        g_array_append_val(application->give_ups, give_up);
    connections->stalled = true;
    call->stalled = application->settings->shares_connection;
}

int64_t connections_give_up_in_ns(const struct application *application)
{
    if (!application->give_ups->len)
        return TIME_NEVER;
    int64_t due_ns = g_array_index(application->give_ups, struct give_up, 0).calendar_ns;
    return MAX(due_ns - world_calendar_ns(application->world), 0);
}

static void disconnect_stalled_calls(struct application *application, struct give_up give_up)
{
    for (uint32_t record = 1; record < application->calls.used; record++) {
        const struct call *kept = POOL_AT(&application->calls, struct call, record);
        if (!kept->waiting || !kept->stalled || kept->client != give_up.client ||
            kept->host != give_up.host)
            continue;
        event_queue_cancel(application->steps, kept->step);
        application->pending_steps--;
        struct call call = call_take_back(application, record);
        call.stalled = false;
        call_meet_error(application, &call, ATTEMPT_DISCONNECT, application->world->now_ns);
    }
}

void connections_give_up(struct application *application)
{
    while (!connections_give_up_in_ns(application)) {
        struct give_up give_up = g_array_index(application->give_ups, struct give_up, 0);
        g_array_remove_index(application->give_ups, 0);
        struct connections *connections = connections_of(application, give_up.client, give_up.host);
        connections->stalled = false;
        connections->closed = true;
        application->changed_ns = application->world->now_ns;
        disconnect_stalled_calls(application, give_up);
        if (application->settings->queues_while_disconnected)
            connections_lose(application, give_up.client, give_up.host);
    }
}

static void send_queued(struct application *application, struct connections *connections)
{
    g_autoptr(GArray) queue = g_steal_pointer(&connections->queue);
    for (guint i = 0; queue && i < queue->len; i++) {
        struct deferral timeout = g_array_index(queue, struct queued_call, i).timeout;
        if (!event_queue_cancel(application->steps, timeout.step))
            continue;
        application->pending_steps--;
        struct call call = call_take_back(application, timeout.record);
        call_resume(application, STEP_SEND, &call);
    }
}

void connections_renew(struct application *application, uint32_t client, int host)
{
    if (application->clients[client].connections &&
        connections_of(application, client, host)->failures)
        plan(application, application->world->now_ns, STEP_REDIAL, client, host);
}

/* Waits until half of them have gone, so that each is moved about once. */
static void drop_expired(GArray *queue, int64_t now_ns)
{
    guint expired = 0;
    if (!queue || !queue->len ||
        g_array_index(queue, struct queued_call, queue->len / 2).expires_ns >= now_ns)
        return;
    while (expired < queue->len &&
           g_array_index(queue, struct queued_call, expired).expires_ns < now_ns)
        expired++;
    g_array_remove_range(queue, 0, expired);
}

static void redial(struct application *application, uint32_t client, int host)
{
    struct connections *connections = connections_of(application, client, host);
    if (!connections->failures)
        return; /* A dial at a new address has overtaken this one. */
    struct trip trip = topology_ask(application, client, host, application->world->now_ns, 0);
    if (trip.end == TRIP_ANSWERED) {
        connections->failures = 0;
        send_queued(application, connections);
        return;
    }
    drop_expired(connections->queue, application->world->now_ns);
    if (connections->failures >= RECONNECTS_BEFORE_REFRESH &&
        application->settings->refresh_on & ATTEMPT_ERROR_BIT(ATTEMPT_RECONNECT))
        topology_refresh(application, client, host);
    redial_later(application, client, host, trip.ended_ns);
}

void connections_step(struct application *application, struct event step)
{
    uint32_t hosts = (uint32_t)application->backend.host_count;
    uint32_t client = step.subject / hosts;
    int host = (int)(step.subject % hosts);
    if (step.kind == STEP_REDIAL)
        redial(application, client, host);
    else
        connections_of(application, client, host)->stuck--;
}
