/* call.c: a request as its client handles it: routed, sent, redirected, retried. */
#include "models/redis/clients/state.h"
#include "sim/world/faults.h"

/* A request that is served or meets an error this soon is handled at once, which saves an event. */
#define FUSE_NS NS_PER_MS

struct deferral call_defer(struct application *application, const struct call *call, enum step step,
                           int64_t at_ns)
{
    uint32_t index = pool_take(&application->calls);
    struct call *kept = POOL_AT(&application->calls, struct call, index);
    *kept = *call;
    kept->waiting = true;
    kept->has_waited = at_ns > application->world->now_ns;
    kept->step = application_plan(application, MAX(at_ns, application->world->now_ns), step, index);
    return (struct deferral){index, kept->step};
}

static struct call take_back(struct application *application, uint32_t record)
{
    struct call *kept = POOL_AT(&application->calls, struct call, record);
    struct call call = *kept;
    kept->waiting = false;
    pool_give_back(&application->calls, record);
    return call;
}

/* A caller that retries at once takes its connection again before a waiting one is woken. */
void call_take_step(struct application *application, enum step step, uint32_t record)
{
    struct call call = take_back(application, record);
    int host = call.host;
    bool was_full = pooling_release(application, &call);
    call_resume(application, step, &call);
    if (was_full)
        pooling_offer(application, call.client, host);
}

struct call call_wake(struct application *application, struct deferral deferral)
{
    application_cancel(application, deferral.step);
    struct call call = take_back(application, deferral.record);
    if (pooling_release(application, &call))
        pooling_offer_soon(application, call.client, call.host);
    return call;
}

static void stamp_trouble(struct application *application, const struct call *call)
{
    application->last_trouble_ns =
        MAX(application->last_trouble_ns, call->began_ns + application->world->fast_forwarded_ns);
}

void call_note_trouble(struct application *application, struct call *call)
{
    if (call->unsampled)
        return;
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
    if (call->unsampled)
        return;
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

struct deferral call_await_error(struct application *application, struct call *call,
                                 enum attempt_error error, int64_t at_ns)
{
    if (!error_redirects(error))
        call_note_trouble(application, call);
    call->error = error;
    return call_defer(application, call, STEP_ERROR, at_ns);
}

static int64_t deadline_ns(const struct application *application, const struct call *call)
{
    return timeout_end_ns(call->called_ns, application->settings->timeouts.deadline_ns);
}

int64_t call_interruption_ns(const struct application *application, const struct call *call)
{
    return application->settings->deadline_between_attempts ? TIME_NEVER
                                                            : deadline_ns(application, call);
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
    int64_t limit_ns = MIN(timeout_end_ns(world->now_ns, settings->timeouts.attempt_ns),
                           call_interruption_ns(application, call));
    bool is_ideal = limit_ns == TIME_NEVER && settings->routing == ROUTING_IDEAL;
    call->expires_ns = limit_ns < TIME_NEVER ? limit_ns : world->now_ns + LONGEST_HOLD_NS;
    call->held_ns = TIME_NEVER;
    struct request request = {
        .client = application_sender(application, call->client, call->zone),
        .server = (uint32_t)call->host,
        .sent_ns = world->now_ns,
        .timeout_ns = is_ideal ? TIMEOUT_IDEAL : LONGEST_WAIT_NS,
    };
    if (limit_ns < TIME_NEVER)
        request.timeout_ns = MAX(limit_ns - world->now_ns, 1);
    if (call->unsampled) /* The sample brings its work. */
        request.work_ns = 0;
    else if (demand->work_ns)
        request.work_ns = demand->work_ns;
    else if (demand->requests->service_time.kind != DISTRIBUTION_ABSENT)
        request.work_ns = draw_work_ns(application);
    return topology_send(application, &request);
}

static int choose_host(struct application *application, struct call *call)
{
    if (call->goes_anywhere) {
        call->goes_anywhere = false;
        return topology_random_primary(application, call->client);
    }
    int host = topology_route(application, call->client, call->slot);
    if (call->route.readonly && host != NOBODY)
        host = replica_reads_choose(application, call, host);
    return application->settings->detours && host != NOBODY
               ? reconnecting_detour(application, call->client, host)
               : host;
}

static void attempt(struct application *application, struct call *call)
{
    int64_t now_ns = application->world->now_ns;
    bool is_ideal = application->settings->routing == ROUTING_IDEAL;
    if (call->host == NOBODY)
        call->host = choose_host(application, call);
    if (call->host == NOBODY) {
        call_meet_error(application, call, ATTEMPT_CLUSTERDOWN, now_ns);
        return;
    }
    if (!connections_admit(application, call))
        return;
    application->hops += !call->unsampled;
    struct trip trip = travel(application, call);
    if (trip.end == TRIP_ANSWERED) {
        call->return_ns = trip.ended_ns - trip.served_ns;
        bool is_troubled = !topology_is_reachable(application, call->client, call->host);
        if (is_troubled)
            call_note_trouble(application, call);
        if (is_troubled && !is_ideal)
            connections_await_reply(application, call, STEP_SERVE, trip.served_ns);
        else if (trip.served_ns - now_ns <= FUSE_NS &&
                 world_running(application->world, call->host))
            handling_answer(application, call, trip.served_ns);
        else
            call_defer(application, call, STEP_SERVE, trip.served_ns);
        return;
    }
    if (call->route.writes && !call->unsampled && trip.served_ns < TIME_NEVER) {
        struct call orphan = *call;
        orphan.orphaned = true;
        orphan.troubled = false;
        call_defer(application, &orphan, STEP_SERVE, trip.served_ns);
    }
    if (trip.end == TRIP_REFUSED) {
        call->failed_to_connect = true;
        call_meet_error(application, call, ATTEMPT_DISCONNECT,
                        trip.ended_ns + application->settings->redial_ns);
    } else if (is_ideal) {
        call_meet_error(application, call, ATTEMPT_TIMEOUT, trip.ended_ns);
    } else {
        call->error = ATTEMPT_TIMEOUT;
        connections_await_reply(application, call, STEP_ERROR, trip.ended_ns);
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
        return ++call->redirects <= settings->redirects &&
               call->attempts < settings->retry.attempts;
    }
    call->redirects = 0;
    return settings->retry_on & ATTEMPT_ERROR_BIT(call->error) &&
           ++call->attempts < settings->retry.attempts;
}

static int64_t backoff_of(struct application *application, const struct call *call, bool refreshes,
                          int64_t now_ns)
{
    const struct client_settings *settings = application->settings;
    int64_t base_ns = call->error == ATTEMPT_CLUSTERDOWN ? settings->clusterdown_backoff_ns
                      : call->error == ATTEMPT_TRYAGAIN  ? settings->tryagain_backoff_ns
                                                         : settings->backoff_ns;
    int64_t left_ns =
        refreshes && settings->timeouts.deadline_ns ? deadline_ns(application, call) - now_ns : 0;
    int64_t wait_ns =
        retry_wait_ns(&settings->retry, base_ns, call->attempts, left_ns, &application->random);
    return MAX(wait_ns, call->has_waited ? 0 : SHORTEST_WAIT_NS);
}

/* Returns when the call may go on. A client that MOVED teaches nothing needs the new map first. */
static int64_t refresh_for(struct application *application, const struct call *call)
{
    if (call->error == ATTEMPT_MOVED && !application->settings->moved_patches_map)
        return topology_refresh_at(application, call->client, call->redirector);
    int failed = error_is_of_connection(call->error) ? call->host : NOBODY;
    if (failed != NOBODY && application->rounds.next &&
        !topology_is_reachable(application, call->client, failed))
        connections_of(application, call->client, failed)->prompts_refreshes = true;
    int64_t ends_ns = topology_refresh(application, call->client, failed);
    return error_redirects(call->error) ? application->world->now_ns : ends_ns;
}

static void go_on_at(struct application *application, struct call *call, enum step step,
                     int64_t at_ns)
{
    int64_t limit_ns = deadline_ns(application, call);
    if (step == STEP_SEND && !error_redirects(call->error)) {
        call->host = NOBODY;
        call->goes_anywhere = application->settings->retries_at_random;
    }
    if (at_ns == application->world->now_ns && step == STEP_SEND)
        attempt(application, call);
    else if (at_ns < limit_ns)
        call_defer(application, call, step, at_ns);
    else
        call_fail(application, call, MAX(limit_ns, application->world->now_ns));
}

/* Without a timeout of its own, the client would still be waiting. */
static bool is_past_give_up_limit(const struct application *application, const struct call *call,
                                  int64_t now_ns)
{
    const struct client_settings *settings = application->settings;
    return call->error == ATTEMPT_TIMEOUT && !settings->timeouts.attempt_ns &&
           now_ns - call->called_ns >= LONGEST_WAIT_NS;
}

/* Every library backs off first, and then refreshes. */
static void back_off(struct application *application, struct call *call, bool refreshes,
                     int64_t now_ns)
{
    int64_t until_ns = now_ns + backoff_of(application, call, refreshes, now_ns);
    if (refreshes &&
        until_ns - application->world->now_ns <= SHORTEST_WAIT_NS) { /* Saves a step. */
        int64_t refreshed_ns = refresh_for(application, call);
        go_on_at(application, call, STEP_SEND, MAX(until_ns, refreshed_ns));
    } else {
        go_on_at(application, call, refreshes ? STEP_REFRESH : STEP_SEND, until_ns);
    }
}

/* `now_ns` is when the client learns of it; see can_foresee. */
static void on_error(struct application *application, struct call *call, int64_t now_ns)
{
    const struct client_settings *settings = application->settings;
    if (call->error == ATTEMPT_MOVED && settings->moved_patches_map)
        topology_patch(&application->clients[call->client], call->slot, call->host);
    if (call->failed_to_connect)
        connections_count_failed_connect(application, call);
    call->failed_to_connect = false;
    call->route.asking = call->error == ATTEMPT_ASK;
    if (call->error == ATTEMPT_DISCONNECT && settings->queues_while_disconnected) {
        reconnecting_begin(application, call->client, call->host);
        attempt(application, call);
        return;
    }
    bool is_overdue = now_ns >= deadline_ns(application, call);
    if (is_past_give_up_limit(application, call, now_ns) ||
        (is_overdue && settings->deadline_between_attempts)) {
        call_fail(application, call, now_ns);
        return;
    }
    bool refreshes = calls_for_refresh(application, call);
    if (is_overdue || !may_go_on(settings, call)) {
        if (refreshes)
            refresh_for(application, call);
        call_fail(application, call, now_ns);
    } else if (error_redirects(call->error)) {
        go_on_at(application, call, STEP_SEND, refreshes ? refresh_for(application, call) : now_ns);
    } else {
        back_off(application, call, refreshes, now_ns);
    }
}

/* Whether the client's response to the call's error can be settled before at_ns. It can if that
 * only ends the call or plans its next step, and sends nothing. */
static bool can_foresee(const struct application *application, const struct call *call,
                        int64_t at_ns)
{
    const struct client_settings *settings = application->settings;
    unsigned error = ATTEMPT_ERROR_BIT(call->error);
    if (at_ns - application->world->now_ns > FUSE_NS || error_redirects(call->error) ||
        call->holds_connection ||
        (call->error == ATTEMPT_DISCONNECT && settings->queues_while_disconnected) ||
        !world_running(application->world, application_host(application, call->client)))
        return false;
    bool backs_off = settings->retry_on & error && call->attempts + 1 < settings->retry.attempts &&
                     at_ns < deadline_ns(application, call);
    return backs_off || !(settings->refresh_on & error);
}

void call_meet_error(struct application *application, struct call *call, enum attempt_error error,
                     int64_t at_ns)
{
    call->error = error;
    if (!can_foresee(application, call, at_ns)) {
        call_await_error(application, call, error, at_ns);
        return;
    }
    call_note_trouble(application, call);
    call->has_waited = at_ns > application->world->now_ns;
    on_error(application, call, MAX(at_ns, application->world->now_ns));
}

/* Whether its client's process keeps the call from its step. If so, it has been failed or put off.
 */
static bool is_held_up(struct application *application, struct call *call, enum step step)
{
    const struct world *world = application->world;
    uint32_t host = application_host(application, call->client);
    if (G_LIKELY(world->hosts[host].process == PROCESS_RUNNING))
        return false;
    int64_t thaw_ns = faults_kind_end_ns(world, host, FAULT_PAUSE);
    call_note_trouble(application, call);
    if (world->hosts[host].process == PROCESS_CRASHED ||
        thaw_ns - world->now_ns > LONGEST_WAIT_NS) {
        call_fail(application, call, world->now_ns);
        return true;
    }
    if (step == STEP_SEND && call->host == NOBODY && !call->attempts)
        call->called_ns = thaw_ns;
    call_defer(application, call, step, thaw_ns);
    return true;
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
        .client = arrival->client % demand->senders,
        .began_ns = application->world->now_ns,
        .called_ns = application->world->now_ns,
        .host = NOBODY,
        .slot = demand->slot_of_key[arrival->key],
        .key_count = 1,
        .zone = (uint16_t)application_zone(application, arrival->client),
        .route.readonly = arrival->kind == REQUEST_GET && demand->client.read_from != READ_PRIMARY,
        .route.writes = arrival->kind != REQUEST_GET,
    };
    double multi_key_share = demand->requests->multi_key_share;
    if (multi_key_share > 0 && random_chance(&application->random, multi_key_share))
        name_several_keys(demand, &call);
    if (!is_held_up(application, &call, STEP_SEND))
        attempt(application, &call);
}

static struct call unsampled_call(const struct application *application, uint32_t client, int shard,
                                  int host, int64_t began_ns)
{
    const struct demand *demand = application->demand;
    return (struct call){
        .key = demand->of_shard[shard].key,
        .client = client,
        .began_ns = began_ns,
        .called_ns = began_ns,
        .host = host,
        .slot = demand->slot_of_key[demand->of_shard[shard].key],
        .key_count = 1,
        .zone = (uint16_t)application_zone(application, client),
        .route.readonly = demand->client.read_from != READ_PRIMARY &&
                          host != application->clients[client].host_of_shard[shard],
        .unsampled = true,
    };
}

void call_begin_unsampled(struct application *application, uint32_t client, int shard, int host,
                          int64_t began_ns)
{
    struct call call = unsampled_call(application, client, shard, host, began_ns);
    call_resume(application, STEP_SEND, &call);
}

void call_begin_in_round(struct application *application, uint32_t client, int shard, int host,
                         bool writes, int64_t at_ns)
{
    struct call call = unsampled_call(application, client, shard, host, at_ns);
    call.route.writes = writes && !call.route.readonly;
    if (host != NOBODY && !call.route.readonly)
        call.host = reconnecting_detour(application, client, host);
    if (at_ns > application->world->now_ns)
        call_defer(application, &call, STEP_SEND, at_ns);
    else
        attempt(application, &call);
}

void call_resume(struct application *application, enum step step, struct call *call)
{
    if (step == STEP_SERVE)
        handling_answer_late(application, call);
    else if (step == STEP_COUNT_COPIES)
        handling_count_copies(application, call);
    else if (is_held_up(application, call, step))
        return;
    else if (step == STEP_SEND)
        attempt(application, call);
    else if (step == STEP_REFRESH)
        go_on_at(application, call, STEP_SEND, refresh_for(application, call));
    else
        on_error(application, call, application->world->now_ns);
}
