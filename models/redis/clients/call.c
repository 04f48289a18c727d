/* call.c: a request as its client handles it: routed, sent, redirected, retried. */
#include "models/client/backoff.h"
#include "models/redis/clients/state.h"
#include "sim/world/tcp.h"

/* A request that will be served this soon is served at once, which saves its only event. */
#define FUSE_NS NS_PER_MS

struct deferral call_defer(struct application *application, const struct call *call, enum step step,
                           int64_t at_ns)
{
    uint32_t index = pool_take(&application->calls);
    struct call *kept = POOL_AT(&application->calls, struct call, index);
    *kept = *call;
    kept->waiting = true;
    kept->step = application_plan(application, MAX(at_ns, application->world->now_ns), step, index);
    return (struct deferral){index, kept->step};
}

struct call call_take_back(struct application *application, uint32_t record)
{
    struct call *kept = POOL_AT(&application->calls, struct call, record);
    struct call call = *kept;
    kept->waiting = false;
    pool_give_back(&application->calls, record);
    return call;
}

static void stamp_trouble(struct application *application, const struct call *call)
{
    application->last_trouble_ns =
        MAX(application->last_trouble_ns, call->began_ns + application->world->skipped_ns);
}

void call_note_trouble(struct application *application, struct call *call)
{
    application->troubled_calls += !call->troubled;
    call->troubled = true;
    stamp_trouble(application, call);
}

static void note_bad(struct application *application, const struct call *call)
{
    application->bad++;
    application->last_bad_ns = world_calendar_ns(application->world);
    if (call->host != NOBODY && application->world->hosts[call->host].effects)
        stamp_trouble(application, call);
}

void call_finish(struct application *application, const struct call *call, int64_t ended_ns,
                 bool failed)
{
    application->troubled_calls -= call->troubled;
    application->requests++;
    application->errors += failed;
    if (failed || ended_ns - call->began_ns > application->demand->late_ns)
        note_bad(application, call);
    application->observer.request(application->observer.context, call->began_ns, ended_ns,
                                  failed ? NOBODY : call->host);
}

void call_fail(struct application *application, struct call *call, int64_t at_ns)
{
    call_note_trouble(application, call);
    call_finish(application, call, at_ns, true);
}

struct deferral call_meet_error(struct application *application, struct call *call,
                                enum attempt_error error, int64_t at_ns)
{
    if (!error_redirects(error))
        call_note_trouble(application, call);
    call->error = error;
    return call_defer(application, call, STEP_ERROR, at_ns);
}

int64_t call_deadline_ns(const struct application *application, const struct call *call)
{
    int64_t deadline_ns = application->settings->deadline_ns;
    return deadline_ns ? call->began_ns + deadline_ns : TIME_NEVER;
}

static int64_t draw_work_ns(struct application *application)
{
    int64_t work_ns =
        distribution_draw_ns(&application->demand->requests->service_time, &application->random);
    return MIN(work_ns, LONGEST_HOLD_NS);
}

static struct trip travel(struct application *application, struct call *call)
{
    const struct client_settings *settings = application->settings;
    const struct demand *demand = application->demand;
    struct world *world = application->world;
    int64_t limit_ns = settings->timeout_ns ? world->now_ns + settings->timeout_ns : TIME_NEVER;
    limit_ns = MIN(limit_ns, call_deadline_ns(application, call));
    call->expires_ns = MIN(limit_ns, world->now_ns + LONGEST_HOLD_NS);
    call->held_ns = TIME_NEVER;
    struct request request = {
        .client = application_sender(application, call->client, call->zone),
        .server = (uint32_t)call->host,
        .sent_ns = world->now_ns,
        .timeout_ns = settings->routing == ROUTING_IDEAL ? TIMEOUT_IDEAL : TIME_NEVER,
    };
    if (limit_ns < TIME_NEVER)
        request.timeout_ns = MAX(limit_ns - world->now_ns, 1);
    if (demand->work_ns)
        request.work_ns = demand->work_ns;
    else if (demand->requests->service_time.kind != DISTRIBUTION_ABSENT)
        request.work_ns = draw_work_ns(application);
    if (world_backlog_ns(world, request.server) > 0) /* Even an instant request waits its turn. */
        request.work_ns =
            server_is_starting(application->servers, call->host) ? 0 : MAX(request.work_ns, 1);
    return request_send(world, &request);
}

/* L3. The attempt ends at its timeout, or when TCP closes its connection. */
static void await_in_vain(struct application *application, struct call *call, int64_t expires_ns)
{
    const struct world *world = application->world;
    int64_t closed_ns = world->now_ns + TCP_GIVE_UP_NS;
    bool stalls = application->settings->routing != ROUTING_IDEAL &&
                  tcp_would_give_up(world, application_host(application, call->client), call->host);
    bool closes = stalls && closed_ns <= expires_ns;
    if (closes || (stalls && application->settings->shares_connection))
        connections_stall(application, call);
    int64_t ends_ns = closes ? closed_ns : expires_ns;
    connections_hold(application, call, ends_ns);
    call_meet_error(application, call, closes ? ATTEMPT_DISCONNECT : ATTEMPT_TIMEOUT, ends_ns);
}

static void attempt(struct application *application, struct call *call)
{
    int64_t now_ns = application->world->now_ns;
    if (call->host == NOBODY) {
        call->host = topology_route(application, call->client, call->slot);
        if (call->route.readonly && call->host != NOBODY)
            call->host = replica_reads_choose(application, call, call->host);
    }
    if (call->host == NOBODY) {
        call_meet_error(application, call, ATTEMPT_CLUSTERDOWN, now_ns);
        return;
    }
    if (!connections_admit(application, call))
        return;
    application->hops++;
    struct trip trip = travel(application, call);
    if (trip.end == TRIP_ANSWERED) {
        call->return_ns = trip.ended_ns - trip.served_ns;
        if (!topology_is_reachable(application, call->client, call->host)) {
            call_note_trouble(application, call);
            connections_hold(application, call, trip.ended_ns);
        }
        if (trip.served_ns - now_ns <= FUSE_NS && world_running(application->world, call->host))
            handling_answer(application, call, trip.served_ns);
        else
            call_defer(application, call, STEP_SERVE, trip.served_ns);
        return;
    }
    if (call->route.writes && trip.served_ns < TIME_NEVER) {
        struct call orphan = *call;
        orphan.orphaned = true;
        orphan.troubled = false;
        call_defer(application, &orphan, STEP_SERVE, trip.served_ns);
    }
    if (trip.end == TRIP_REFUSED) {
        call_meet_error(application, call, ATTEMPT_DISCONNECT,
                        trip.ended_ns + application->settings->redial_ns);
    } else {
        await_in_vain(application, call, trip.ended_ns);
    }
}

static bool calls_for_refresh(struct application *application, struct call *call)
{
    const struct client_settings *settings = application->settings;
    if (!(settings->refresh_on & ATTEMPT_ERROR_BIT(call->error)))
        return false;
    if (call->error == ATTEMPT_MOVED)
        return ++application->clients[call->client].moves % settings->moves_per_refresh == 0;
    if (error_is_of_connection(call->error))
        return ++call->connection_errors % settings->errors_per_refresh == 0;
    return true;
}

/* Spends one of the request's attempts or redirects, if it has any left. */
static bool may_go_on(const struct client_settings *settings, struct call *call)
{
    if (error_redirects(call->error)) {
        call->attempts += settings->redirects_use_attempts;
        return ++call->redirects <= settings->redirects && call->attempts < settings->attempts;
    }
    call->redirects = 0;
    return settings->retry_on & ATTEMPT_ERROR_BIT(call->error) &&
           ++call->attempts < settings->attempts;
}

static int64_t retry_wait_ns(struct application *application, const struct call *call,
                             bool refreshes)
{
    const struct client_settings *settings = application->settings;
    int64_t wait_ns = call->error == ATTEMPT_CLUSTERDOWN ? settings->clusterdown_backoff_ns
                      : call->error == ATTEMPT_TRYAGAIN  ? settings->tryagain_backoff_ns
                                                         : settings->backoff_ns;
    int64_t spread_ns = 0;
    if (settings->jitter == JITTER_DOUBLING) {
        spread_ns = backoff_ns(wait_ns, 16 * settings->longest_backoff_ns, call->attempts);
    } else if (settings->jitter == JITTER_DEADLINE && refreshes && settings->deadline_ns) {
        int64_t left = settings->attempts - call->attempts;
        spread_ns =
            (call_deadline_ns(application, call) - application->world->now_ns) / (left * left);
    }
    wait_ns += (int64_t)(random_unit(&application->random) * (double)spread_ns);
    return MAX(MIN(wait_ns, settings->longest_backoff_ns), SHORTEST_WAIT_NS);
}

static void on_error(struct application *application, struct call *call)
{
    const struct client_settings *settings = application->settings;
    int64_t now_ns = application->world->now_ns;
    call->stalled = false;
    if (call->error == ATTEMPT_MOVED && settings->moved_patches_map)
        topology_patch(&application->clients[call->client], call->slot, call->host);
    bool refreshes = calls_for_refresh(application, call);
    int failed = error_is_of_connection(call->error) ? call->host : NOBODY;
    int64_t refreshed_ns = refreshes ? topology_refresh(application, call->client, failed) : now_ns;
    int64_t next_ns = settings->waits_for_refresh ? refreshed_ns : now_ns;
    call->route.asking = call->error == ATTEMPT_ASK;
    if (call->error == ATTEMPT_DISCONNECT && settings->queues_while_disconnected) {
        connections_lose(application, call->client, call->host);
        attempt(application, call);
        return;
    }
    if (now_ns >= call_deadline_ns(application, call) || !may_go_on(settings, call)) {
        call_fail(application, call, now_ns);
        return;
    }
    if (!error_redirects(call->error)) {
        next_ns += retry_wait_ns(application, call, refreshes);
        call->host = settings->retries_at_random
                         ? (int)random_below(&application->random, application->servers->count)
                         : NOBODY;
    }
    if (next_ns == now_ns)
        attempt(application, call);
    else if (next_ns < call_deadline_ns(application, call))
        call_defer(application, call, STEP_SEND, next_ns);
    else
        call_fail(application, call, call_deadline_ns(application, call));
}

/* Several keys are the aligned run that holds the one drawn, as one user's records would be. */
static void name_several_keys(const struct demand *demand, struct call *call)
{
    uint32_t count = (uint32_t)demand->requests->keys_per_request;
    call->key = MIN(call->key - call->key % count, demand->traffic.key_count - count);
    call->key_count = (uint16_t)count;
    call->slot = demand->slot_of_key[call->key];
    for (uint32_t i = 1; i < count; i++)
        call->route.crosses_slots |= demand->slot_of_key[call->key + i] != call->slot;
}

void call_begin(struct application *application, const struct arrival *arrival)
{
    const struct demand *demand = application->demand;
    struct call call = {
        .key = arrival->key,
        .client = arrival->client % demand->clients,
        .began_ns = application->world->now_ns,
        .host = NOBODY,
        .slot = demand->slot_of_key[arrival->key],
        .key_count = 1,
        .zone = (uint16_t)(arrival->client % (uint32_t)application->world->network->zones),
        .route.readonly = arrival->kind == REQUEST_GET && demand->client.read_from != READ_PRIMARY,
        .route.writes = arrival->kind != REQUEST_GET,
    };
    double multi_key_share = demand->requests->multi_key_share;
    if (multi_key_share > 0 && random_chance(&application->random, multi_key_share))
        name_several_keys(demand, &call);
    attempt(application, &call);
}

void call_resume(struct application *application, enum step step, struct call *call)
{
    if (step == STEP_SEND)
        attempt(application, call);
    else if (step == STEP_SERVE)
        handling_answer_late(application, call);
    else if (step == STEP_COUNT_COPIES)
        handling_count_copies(application, call);
    else
        on_error(application, call);
}
