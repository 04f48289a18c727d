/* handling.c: a request as a node handles it. */
#include "models/redis/clients/state.h"

/* Looks again after an eighth of the time waited so far, which bounds both the error and the cost.
 */
static void hold(struct application *application, struct call *call, enum step step, int64_t now_ns)
{
    call->held_ns = MIN(call->held_ns, now_ns);
    int64_t next_ns = now_ns + MAX((now_ns - call->held_ns) / 8, SHORTEST_WAIT_NS);
    if (next_ns < call->expires_ns)
        call_defer(application, call, step, next_ns);
    else
        call_meet_error(application, call, ATTEMPT_TIMEOUT, call->expires_ns);
}

/* R66 */
void handling_count_copies(struct application *application, struct call *call)
{
    const struct request_settings *requests = application->demand->requests;
    int64_t now_ns = application->world->now_ns;
    struct backend_role role = application_role_on(application, call->host);
    bool is_gone = role.identity != call->identity ||
                   application->world->hosts[call->host].process == PROCESS_CRASHED;
    bool gave_up = requests->wait_timeout_ns && now_ns - call->held_ns >= requests->wait_timeout_ns;
    bool reachable = topology_is_reachable(application, call->client, call->host);
    if (is_gone || server_progress(application->servers, call->host).offset < call->offset) {
        call_meet_error(application, call, ATTEMPT_DISCONNECT, now_ns + call->return_ns);
    } else if (reachable && !role.is_replica &&
               server_copies(application->servers, call->host, call->offset) >=
                   requests->wait_replicas) {
        server_promise(application->servers, call->host, call->offset, application->demand->weight);
        losses_promise(application, call->host, application->demand->weight);
        call_finish(application, call, now_ns + call->return_ns, false);
    } else if (reachable && (role.is_replica || gave_up)) {
        call_fail(application, call, now_ns + call->return_ns); /* R53: demotion unblocks it. */
    } else {
        hold(application, call, STEP_COUNT_COPIES, now_ns);
    }
}

/* The first look comes after a round trip to the nearest replica. */
static void begin_wait(struct application *application, struct call *call, int64_t at_ns)
{
    int64_t nearest_ns =
        server_nearest_replica_ns(application->servers, call->host, &application->random);
    call->identity = application_role_on(application, call->host).identity;
    call->offset = server_progress(application->servers, call->host).offset;
    call->held_ns = at_ns;
    call_defer(application, call, STEP_COUNT_COPIES, MIN(at_ns + nearest_ns, call->expires_ns));
}

static void apply_write(struct application *application, const struct call *call, int64_t promised)
{
    const struct demand *demand = application->demand;
    int64_t bytes = demand->requests->write_bytes * call->key_count * demand->weight;
    server_write(application->servers, call->host,
                 (struct progress){bytes, demand->weight, promised});
    losses_promise(application, call->host, promised);
}

/* A value crosses to or from the client, and a written one to each replica. */
static void count_cross_zone_bytes(struct application *application, const struct call *call)
{
    const struct host *hosts = application->world->hosts;
    int crossings = hosts[call->host].zone != call->zone, replicas[MOST_REPLICAS];
    int count = call->route.writes ? server_list_replicas(application->servers, call->host,
                                                          replicas, MOST_REPLICAS)
                                   : 0;
    for (int i = 0; i < count; i++)
        crossings += hosts[replicas[i]].zone != hosts[call->host].zone;
    application->cross_zone_bytes +=
        (double)(crossings * application->demand->requests->write_bytes * call->key_count);
}

static void execute(struct application *application, struct call *call, int64_t at_ns)
{
    const struct demand *demand = application->demand;
    bool writes = call->route.writes;
    if (call->unsampled)
        return;
    application->served_on_host[call->host]++;
    if (application->world->network->zones > 1)
        count_cross_zone_bytes(application, call);
    if (call->route.readonly)
        application->stale += replica_reads_staleness(application, call);
    const struct redis_settings *settings = application->backend.settings;
    if (writes && settings->server.append_only && settings->server.append_fsync == FSYNC_ALWAYS)
        at_ns += settings->fsync_ns; /* S2 */
    if (writes && !server_allows_write(application->servers, call->host)) {
        call_meet_error(application, call, ATTEMPT_NOREPLICAS, at_ns + call->return_ns);
    } else if (writes && demand->requests->wait_replicas) {
        apply_write(application, call, 0);
        begin_wait(application, call, at_ns);
    } else {
        if (writes)
            apply_write(application, call, demand->weight);
        call_finish(application, call, at_ns + call->return_ns, false);
    }
}

static struct backend_answer ask_server(const struct application *application,
                                        const struct call *call)
{
    /* R71. A replica that loads a full sync, by contrast, redirects as usual, unless
     * it is asked to read. */
    if (server_is_starting(application->servers, call->host) ||
        (call->route.readonly && application->servers->on_host[call->host].link == LINK_LOADING))
        return (struct backend_answer){.reply = ROUTE_CLUSTERDOWN};
    const struct backend *backend = &application->backend;
    return backend->calls->answer(backend->self, call->host, call->slot, call->key, call->key_count,
                                  call->route);
}

void handling_answer(struct application *application, struct call *call, int64_t at_ns)
{
    struct backend_answer answer = ask_server(application, call);
    int64_t replied_ns = at_ns + call->return_ns;
    switch (answer.reply) {
    case ROUTE_SERVED:
        if (answer.is_held) /* R58 */
            hold(application, call, STEP_SERVE, at_ns);
        else
            execute(application, call, at_ns);
        break;
    case ROUTE_MOVED:
    case ROUTE_ASK:
        call->redirector = call->host;
        call->host = answer.host;
        topology_learn_address(application, call->client, answer.host, answer.address);
        call_meet_error(application, call, answer.reply == ROUTE_ASK ? ATTEMPT_ASK : ATTEMPT_MOVED,
                        replied_ns);
        break;
    case ROUTE_READONLY:
        call_meet_error(application, call, ATTEMPT_READONLY, replied_ns);
        break;
    case ROUTE_CROSSSLOT:
        call_finish(application, call, replied_ns, true);
        break;
    default:
        call_meet_error(application, call,
                        answer.reply == ROUTE_TRYAGAIN ? ATTEMPT_TRYAGAIN : ATTEMPT_CLUSTERDOWN,
                        replied_ns);
    }
}

/* A fault may have begun since the request was sent. */
void handling_answer_late(struct application *application, struct call *call)
{
    int64_t now_ns = application->world->now_ns;
    enum process_state process = application->world->hosts[call->host].process;
    if (call->orphaned) {
        struct backend_answer answer = ask_server(application, call);
        if (process == PROCESS_RUNNING && answer.reply == ROUTE_SERVED && !answer.is_held &&
            server_allows_write(application->servers, call->host))
            apply_write(application, call, 0);
    } else if (process == PROCESS_CRASHED) {
        call_meet_error(application, call, ATTEMPT_DISCONNECT, now_ns + call->return_ns);
    } else if (process == PROCESS_PAUSED) {
        call_note_trouble(application, call);
        hold(application, call, STEP_SERVE, now_ns);
    } else {
        handling_answer(application, call, now_ns);
    }
}
