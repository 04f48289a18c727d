/* pooling.c: a client's limit on its connections to a host, and the callers that wait for one.
 *
 * The limit is taken to be ample for a healthy server, so only attempts in trouble count.
 *
 * A sample of the requests would fill a pool too slowly. So while a pool is in use, the requests
 * that the sample leaves out compete for it too, as a Poisson stream. They are counted nowhere, and
 * only those that get a connection are simulated, so their cost does not grow with the rate. */
#include "models/redis/clients/state.h"

/* Time for a caller whose connection has closed to retry, before a waiting one is woken. */
#define HANDOVER_NS (2 * SHORTEST_WAIT_NS)

#define SWAMPING_LOAD 2 /* Callers for each that a pool can serve. */

/* Unsampled requests that still wait: one that came at the start, and any others up to the end. */
struct arrival_span {
    int64_t start_ns, end_ns;
};

static void offer_at(struct application *application, uint32_t client, int host, int64_t at_ns)
{
    struct connections *connections = connections_of(application, client, host);
    application_cancel(application, connections->offer);
    connections->offer = application_plan_link(application, at_ns, STEP_OFFER, client, host);
}

void pooling_offer_soon(struct application *application, uint32_t client, int host)
{
    offer_at(application, client, host, application->world->now_ns + HANDOVER_NS);
}

static int64_t draw_gap_ns(struct application *application, const struct connections *connections)
{
    double gap_ns =
        random_exponential(&application->random) * NS_PER_S / connections->unsampled_per_s;
    return gap_ns < (double)LONGEST_HOLD_NS ? (int64_t)gap_ns : TIME_NEVER;
}

static int64_t next_unsampled_ns(struct application *application,
                                 const struct connections *connections, int64_t after_ns)
{
    int64_t gap_ns = draw_gap_ns(application, connections);
    return gap_ns < TIME_NEVER && after_ns + gap_ns < connections->left_ns ? after_ns + gap_ns
                                                                           : TIME_NEVER;
}

/* Returns whether the client still sends to the host. Those who already wait for it go on waiting.
 */
static bool follow_map(struct application *application, uint32_t client, int host)
{
    struct connections *connections = connections_of(application, client, host);
    int shard = topology_shard_on(application, client, host);
    if (shard == NOBODY || shard >= application->demand->shards) {
        connections->left_ns = MIN(connections->left_ns, application->world->now_ns);
        if (connections->unsampled_ns > connections->left_ns)
            connections->unsampled_ns = TIME_NEVER;
        return false;
    }
    connections->shard = shard;
    connections->unsampled_per_s = topology_unsampled_of(application, client, shard, host);
    connections->left_ns = TIME_NEVER;
    return true;
}

static bool has_unsampled(const struct application *application)
{
    return application->settings->connections && application->demand->weight > 1;
}

void pooling_follow_map(struct application *application, uint32_t client)
{
    for (int host = 0; has_unsampled(application) && host < application->servers->count; host++)
        if (connections_if_any(&application->clients[client], host))
            follow_map(application, client, host);
}

/* Then it makes no difference who has a connection meanwhile, and who waits for one. */
static bool thaw_serves_all(const struct application *application, uint32_t client, int host)
{
    return application->demand->requests->service_time.kind == DISTRIBUTION_ABSENT &&
           topology_stalls_briefly(application, client, host, application->world->now_ns,
                                   application->settings->pool_wait_ns);
}

void pooling_expect_unsampled(struct application *application, uint32_t client, int host)
{
    if (!has_unsampled(application))
        return;
    struct connections *connections = connections_of(application, client, host);
    if (connections->unsampled_ns < TIME_NEVER || thaw_serves_all(application, client, host) ||
        !follow_map(application, client, host))
        return;
    connections->unsampled_ns =
        next_unsampled_ns(application, connections, application->world->now_ns);
    pooling_offer_soon(application, client, host);
}

/* Whether new callers come much faster than the pool can time them out, and are served first. */
static bool is_swamped(const struct client_settings *settings,
                       const struct connections *connections)
{
    int64_t hold_ns = MIN(settings->timeouts.attempt_ns, timeouts_connect_ns(&settings->timeouts));
    return settings->pool_serves_newest && connections->unsampled_ns < TIME_NEVER &&
           connections->unsampled_per_s * (double)hold_ns / NS_PER_S >
               SWAMPING_LOAD * (double)settings->connections;
}

/* Past its deadline, an unsampled call can only take a connection from another. In a swamped pool
 * it never gets one, so it leaves, which keeps the queue from growing for as long as the fault. */
static int64_t wait_end_ns(const struct application *application,
                           const struct connections *connections, const struct call *call)
{
    const struct client_settings *settings = application->settings;
    int64_t end_ns = application->world->now_ns + settings->pool_wait_ns;
    return call->unsampled && is_swamped(settings, connections)
               ? MIN(end_ns, timeout_end_ns(call->called_ns, settings->timeouts.deadline_ns))
               : end_ns;
}

bool pooling_admit(struct application *application, struct connections *connections,
                   struct call *call)
{
    const struct client_settings *settings = application->settings;
    if (!settings->connections || connections->busy < settings->connections)
        return true;
    if (settings->pool_wait_ns)
        connections_await(application, connections, call, ATTEMPT_POOL_TIMEOUT,
                          wait_end_ns(application, connections, call));
    else
        call_fail(application, call, application->world->now_ns);
    return false;
}

void pooling_hold(struct application *application, struct call *call)
{
    if (!application->settings->connections)
        return;
    call->holds_connection = true;
    connections_of(application, call->client, call->host)->busy++;
    pooling_expect_unsampled(application, call->client, call->host);
}

bool pooling_release(struct application *application, struct call *call)
{
    if (!call->holds_connection)
        return false;
    call->holds_connection = false;
    return connections_of(application, call->client, call->host)->busy-- ==
           application->settings->connections;
}

void pooling_forget_unsampled(struct connections *connections)
{
    connections->unsampled_ns = TIME_NEVER;
    g_clear_pointer(&connections->unsampled_spans, g_array_unref);
}

/* Each of these takes the unsampled request that is next in turn, if it beats a rival that came at
 * rival_ns, and returns when it came. Otherwise it returns TIME_NEVER. */
static int64_t take_oldest_unsampled(struct application *application, uint32_t client, int host,
                                     int64_t rival_ns)
{
    struct connections *connections = connections_of(application, client, host);
    int64_t came_ns = connections->unsampled_ns;
    if (came_ns > rival_ns)
        return TIME_NEVER;
    connections->unsampled_ns = next_unsampled_ns(application, connections, came_ns);
    return came_ns;
}

/* A Poisson stream may be drawn backwards just as well. */
static int64_t take_newest_unsampled(struct application *application, uint32_t client, int host,
                                     int64_t rival_ns)
{
    struct connections *connections = connections_of(application, client, host);
    int64_t now_ns = application->world->now_ns;
    if (!connections->unsampled_spans)
        connections->unsampled_spans = g_array_new(FALSE, FALSE, sizeof(struct arrival_span));
    GArray *spans = connections->unsampled_spans;
    if (connections->unsampled_ns <= now_ns) {
        struct arrival_span span = {connections->unsampled_ns, MIN(now_ns, connections->left_ns)};
        g_array_append_val(spans, span);
        connections->unsampled_ns = next_unsampled_ns(application, connections, now_ns);
    }
    if (!spans->len)
        return TIME_NEVER;
    struct arrival_span *last = &g_array_index(spans, struct arrival_span, spans->len - 1);
    int64_t gap_ns = draw_gap_ns(application, connections);
    int64_t came_ns = MAX(last->end_ns - gap_ns, last->start_ns);
    if (came_ns < rival_ns) {
        last->end_ns = MIN(last->end_ns, rival_ns);
        return TIME_NEVER;
    }
    last->end_ns = came_ns;
    g_array_set_size(spans, spans->len - (came_ns == last->start_ns));
    return came_ns;
}

/* Returns false if nobody is waiting. The unsampled stream ends when it meets no trouble. */
static bool serve_next(struct application *application, uint32_t client, int host,
                       int64_t patient_since_ns)
{
    struct connections *connections = connections_of(application, client, host);
    const struct listed_call *next;
    int64_t came_ns;
    if (application->settings->pool_serves_newest) {
        next = call_list_last(application, &connections->waiting);
        came_ns = take_newest_unsampled(application, client, host,
                                        next ? next->since_ns : patient_since_ns);
    } else {
        next = call_list_first(application, &connections->waiting);
        came_ns = take_oldest_unsampled(application, client, host,
                                        next ? next->since_ns : application->world->now_ns);
    }
    if (came_ns < TIME_NEVER) {
        uint32_t busy = connections->busy;
        call_begin_unsampled(application, client, connections->shard, host, came_ns);
        if (connections->busy == busy)
            pooling_forget_unsampled(connections);
    } else if (next) {
        struct call call = call_wake(application, next->deferral);
        call_resume(application, STEP_SEND, &call);
    }
    return next || came_ns < TIME_NEVER;
}

/* Once the slots have left a host, whoever has waited past the deadline for it can only fail. To
 * wait for each one's turn would keep time from being skipped. */
static void dismiss_overdue(struct application *application, uint32_t client, int host)
{
    struct call_list *waiting = &connections_of(application, client, host)->waiting;
    int64_t deadline_ns = application->settings->timeouts.deadline_ns;
    if (!deadline_ns || topology_shard_on(application, client, host) != NOBODY)
        return;
    for (const struct listed_call *first;
         (first = call_list_first(application, waiting)) &&
         first->since_ns + deadline_ns <= application->world->now_ns;) {
        struct call call = call_wake(application, first->deferral);
        call_fail(application, &call, application->world->now_ns);
    }
}

void pooling_offer(struct application *application, uint32_t client, int host)
{
    const struct client_settings *settings = application->settings;
    struct connections *connections = connections_of(application, client, host);
    int64_t patient_since_ns = application->world->now_ns - settings->pool_wait_ns - HANDOVER_NS;
    if (connections->left_ns < TIME_NEVER && settings->timeouts.deadline_ns)
        patient_since_ns =
            MAX(patient_since_ns, application->world->now_ns - settings->timeouts.deadline_ns);
    if (connections->unsampled_ns < patient_since_ns)
        connections->unsampled_ns = next_unsampled_ns(application, connections, patient_since_ns);
    dismiss_overdue(application, client, host);
    while (connections->busy < settings->connections && !connections->dials) {
        if (serve_next(application, client, host, patient_since_ns))
            continue;
        if (connections->unsampled_ns < TIME_NEVER)
            offer_at(application, client, host, connections->unsampled_ns);
        return;
    }
}
