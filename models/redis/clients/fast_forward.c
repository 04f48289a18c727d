/* fast_forward.c: what the requests of time that is not simulated would have done. */
#include "models/redis/clients/state.h"

/* A fast-forward is at most this many times as long as the clients have been quiescent, in case
 * they are still drifting. */
enum { AGES_PER_FAST_FORWARD = 16 };

static bool has_full_pool(const struct application *application)
{
    int64_t limit = application->settings->connections;
    for (uint32_t client = 0; limit && client < application->demand->clients; client++)
        for (int host = 0; host < application->servers->count; host++) {
            const struct connections *connections =
                connections_if_any(&application->clients[client], host);
            if (connections && connections->busy >= limit)
                return true;
        }
    return false;
}

/* Behind a pool that has no timeout, for a host that the client still uses. */
static bool waits_on_and_on(const struct application *application, const struct call *call)
{
    return call->error == ATTEMPT_POOL_TIMEOUT &&
           application->settings->pool_wait_ns == LONGEST_WAIT_NS &&
           topology_shard_on(application, call->client, call->host) != NOBODY;
}

/* Whether every timer of a client has had its turn, and every request from before has ended. */
static bool has_caught_up(const struct application *application, int64_t since_ns)
{
    const struct client_settings *settings = application->settings;
    int64_t timers_ns =
        MAX(settings->refresh_every_ns, settings->refresh_gap_ns) +
        settings->reconnect_refresh_gap_ns +
        (settings->queues_while_disconnected ? settings->retry.longest_backoff_ns : 0);
    int64_t age_ns = application->world->now_ns - since_ns;
    if (age_ns < timers_ns)
        return false;
    for (uint32_t number = 0; number < application->demand->clients; number++) {
        const struct client *client = &application->clients[number];
        if (client->refresh && client->refreshed_ns <= since_ns + timers_ns)
            return false;
    }
    for (uint32_t record = 1; record < application->calls.used; record++) {
        const struct call *call = POOL_AT(&application->calls, struct call, record);
        if (call->waiting && !call->orphaned && call->began_ns <= since_ns &&
            !waits_on_and_on(application, call))
            return false;
    }
    return true;
}

static void open_watch(struct application *application)
{
    struct watch *watch = &application->watch;
    watch->open = true;
    watch->opened_ns = application->world->now_ns;
    watch->errors = application->errors;
    watch->bad = application->bad;
    watch->troubled_calls = application->troubled_calls;
    watch->streams = g_renew(struct progress, watch->streams, application->servers->count);
    for (int host = 0; host < application->servers->count; host++)
        watch->streams[host] = server_progress(application->servers, host);
}

int64_t application_repeatable_ns(struct application *application, int64_t since_ns,
                                  int64_t watch_ns, int64_t room_ns)
{
    struct watch *watch = &application->watch;
    int64_t now_ns = application->world->now_ns;
    if (application->cluster_changed_ns != since_ns)
        for (uint32_t client = 0; client < application->demand->clients; client++)
            application->clients[client].map_changes = 0;
    application->cluster_changed_ns = since_ns;
    since_ns = MAX(since_ns, application->changed_ns);
    room_ns = MIN(room_ns, connections_close_in_ns(application));
    if (watch->since_ns != since_ns)
        *watch = (struct watch){.since_ns = since_ns, .streams = watch->streams};
    if (!watch->lag_ns && has_caught_up(application, since_ns))
        watch->lag_ns = now_ns - since_ns;
    if (watch->lag_ns && !watch->open)
        open_watch(application);
    /* The requests that the next change will find waiting must have been sent after the
     * fast-forward. */
    room_ns -= watch->lag_ns;
    if (!watch->open || now_ns - watch->opened_ns < watch_ns || room_ns <= 0)
        return 0;
    watch->room_ns = room_ns;
    int64_t age_ns = now_ns - since_ns + watch->fast_forwarded_ns;
    return age_ns < room_ns / AGES_PER_FAST_FORWARD ? age_ns * AGES_PER_FAST_FORWARD : room_ns;
}

static void write_elapsed(struct application *application, int host, struct progress added,
                          double times)
{
    struct servers *servers = application->servers;
    int64_t before = server_progress(servers, host).promised;
    server_write_elapsed(servers, host, added, times);
    losses_promise(application, host, server_progress(servers, host).promised - before);
}

static void repeat_watch(struct application *application, int64_t duration_ns)
{
    struct watch *watch = &application->watch;
    double times = (double)duration_ns / (double)(application->world->now_ns - watch->opened_ns);
    /* A queue for a pool may still be growing. Those who join it will be late, and will fail unless
     * the next change comes within their wait. */
    double queued = has_full_pool(application)
                        ? (double)(application->troubled_calls - watch->troubled_calls)
                        : 0;
    double doomed_share =
        (double)(watch->room_ns - application->settings->pool_wait_ns) / (double)duration_ns;
    double doomed = queued > 0 ? queued * CLAMP(doomed_share, 0, 1) : queued;
    application->fast_forwarded_errors +=
        times * MAX((double)(application->errors - watch->errors) + doomed, 0);
    application->fast_forwarded_bad +=
        times * MAX((double)(application->bad - watch->bad) + queued, 0);
    for (int host = 0; host < application->servers->count; host++) {
        struct progress watched = progress_along((struct progress){0}, watch->streams[host],
                                                 server_progress(application->servers, host), 1);
        if (!application_role_on(application, host).is_replica && watched.offset > 0)
            write_elapsed(application, host, watched, times);
    }
    watch->fast_forwarded_ns += duration_ns;
    watch->open = false;
}

/* A replica that is down falls behind by its shard's part of the writes. */
static void write_evenly(struct application *application, double requests)
{
    const struct demand *demand = application->demand;
    double writes = requests * (double)demand->weight * mix_write_share(&demand->traffic.mix) /
                    application->backend.shard_count;
    struct progress one = {demand_bytes_per_write(demand), 1, 1};
    g_autofree int *owners = application_true_primaries(application);
    if (application->backend.settings->is_standalone && owners[0] != NOBODY) {
        /* An old primary keeps the clients that it has, for as long as it serves them. */
        for (uint32_t client = 0; client < demand->clients; client++) {
            int host = topology_route(application, client, 0);
            bool serves = !application_role_on(application, host).is_replica &&
                          topology_is_reachable(application, client, host);
            write_elapsed(application, serves ? host : owners[0], one, writes / demand->clients);
        }
        return;
    }
    for (int shard = 0; shard < application->backend.shard_count; shard++)
        if (owners[shard] != NOBODY)
            write_elapsed(application, owners[shard], one, writes);
}

void application_fast_forward(struct application *application, int64_t duration_ns, bool quiescent)
{
    const struct demand *demand = application->demand;
    const struct watch *watch = &application->watch;
    double requests = demand->traffic.rate_per_s * (double)duration_ns / NS_PER_S;
    application->fast_forwarded_requests += requests;
    topology_pass_refreshes(application, duration_ns);
    bool repeats = !quiescent && watch->open && watch->opened_ns < application->world->now_ns;
    if (repeats &&
        application->last_trouble_ns >= world_calendar_ns(application->world) - duration_ns -
                                            (application->world->now_ns - watch->opened_ns))
        application->last_trouble_ns += duration_ns;
    if (repeats)
        repeat_watch(application, duration_ns);
    else
        write_evenly(application, requests);
}
