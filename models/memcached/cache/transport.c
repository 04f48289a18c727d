/* An exchange's requests there and its replies back, in rounds: all mirrors at once, or one by one.
 */
#include "models/memcached/cache/state.h"

/* A server that cannot reach its pair keeps its log, and tries again. */
#define FORWARD_RETRY_NS NS_PER_S
/* With so many requests and replies waiting, the clients have run out of connections and buffers.
 */
enum { MOST_WAITING = 1000000 };

static uint32_t next_round(const struct cache *cache, const struct exchange *exchange)
{
    uint32_t unsent = exchange->mirrors.unsent;
    if (cache->replicates && exchange->errand != ERRAND_FORWARD) {
        /* A client prefers one server of the pair, the one in its zone if they go round together.
         */
        uint32_t preferred =
            1U << (exchange->client - cache->deployment->server_count) % cache->mirrors;
        return unsent & preferred ? preferred : unsent & -unsent;
    }
    bool in_turn = exchange->errand == ERRAND_READ && cache->settings->reads == READS_IN_TURN;
    return in_turn ? unsent & -unsent : unsent;
}

/* Picks the leg's server and copy, and fits the request to what the client knows of that server. */
static void aim(struct cache *cache, struct exchange *exchange, uint32_t mirror, uint32_t era,
                struct request *request)
{
    struct leg *leg = &exchange->legs[mirror];
    uint32_t home = leg->index;
    uint32_t server = route(cache, exchange, mirror, era);
    leg->server = (uint16_t)server;
    if (server == NO_SERVER)
        return;
    leg->index = contents_find(&cache->contents, home, server);
    if (leg->index != home && exchange->errand == ERRAND_WRITE)
        remember(cache, exchange, HAPPENED_DETOUR, server);
    const struct node_health *health = route_health(cache, exchange, server);
    if (health && !health_is_clean(health))
        request->timeout_ns = cache->deployment->client.connect_timeout_ns;
    if (health && health->failed_since_flush && cache->settings->flush_on_rejoin)
        exchange->mirrors.flushes |= 1U << mirror;
}

inline struct trip transport_request(struct cache *cache, struct exchange *exchange,
                                     uint32_t mirror, uint32_t era, struct request *request)
{
    const struct node_load *load = deployment_load(cache->deployment, era, request->server);
    if (load->error_chance > 0)
        errors_draw(cache, exchange, mirror, load);
    if (is_given(&cache->settings->service_time))
        request->work_ns = draw_delay_ns(&cache->settings->service_time, cache->random);
    if (cache->pending_events >= MOST_WAITING &&
        !request_can_pass(cache->world, request->client, request->server))
        request->timeout_ns = TIMEOUT_IDEAL;
    return request_send(cache->world, request);
}

static struct trip send_leg(struct cache *cache, struct exchange *exchange, uint32_t mirror,
                            uint32_t era)
{
    const struct deployment *deployment = cache->deployment;
    bool forwards = exchange->errand == ERRAND_FORWARD;
    struct request request = {
        .client = exchange->client,
        .sent_ns = exchange->now_ns,
        .timeout_ns = forwards ? TIMEOUT_IDEAL : deployment->client.timeout_ns,
        .loss_weight = exchange->favours_loss && exchange->errand != ERRAND_READ
                           ? &cache->oracle.history_weight
                           : NULL,
    };
    struct leg *leg = &exchange->legs[mirror];
    leg->index = contents_home(&cache->contents, exchange->record, mirror);
    leg->server = contents_copy(&cache->contents, leg->index)->server;
    if (!cache->always_home)
        aim(cache, exchange, mirror, era, &request);
    request.server = leg->server;
    if (request.server == NO_SERVER)
        return (struct trip){TIME_NEVER, exchange->now_ns, TRIP_REFUSED};
    return transport_request(cache, exchange, mirror, era, &request);
}

/* The mirrors whose requests of one round are served, and when. */
struct landings {
    uint32_t mirrors;
    int64_t at_ns[MOST_MIRRORS];
};

/* Requests that are served at the same instant share a step. */
static void land(struct cache *cache, struct exchange *exchange, const struct landings *landings)
{
    for (uint32_t waiting = landings->mirrors; waiting;) {
        int64_t at_ns = landings->at_ns[__builtin_ctz(waiting)];
        uint32_t together = waiting & -waiting;
        FOR_EACH_MIRROR (mirror, waiting & ~together)
            together |= (uint32_t)(landings->at_ns[mirror] == at_ns) << mirror;
        waiting &= ~together;
        if (exchange_is_due(cache, exchange, together, at_ns))
            node_serve(cache, exchange, together);
    }
}

static uint32_t era_of(const struct deployment *deployment, const struct exchange *exchange)
{
    if (deployment->era_count == 1)
        return 0;
    uint32_t client =
        exchange->errand == ERRAND_FORWARD ? 0 : exchange->client - deployment->server_count;
    return deployment_era(deployment, client, exchange->now_ns);
}

void transport_send(struct cache *cache, struct exchange *exchange)
{
    if (!sender_can_take(cache, exchange, STEP_SEND))
        return;
    uint32_t era = era_of(cache->deployment, exchange);
    uint32_t round = next_round(cache, exchange);
    exchange->mirrors.round = (uint16_t)round;
    exchange->mirrors.attempted |= round;
    exchange->mirrors.unsent &= ~round;

    struct landings landings;
    landings.mirrors = 0;
    int64_t ended_ns = exchange->now_ns;
    uint32_t sent = 0;
    FOR_EACH_MIRROR (mirror, round) {
        struct trip trip = send_leg(cache, exchange, mirror, era);
        if (trip.end == TRIP_ANSWERED) {
            exchange->mirrors.answered |= 1U << mirror;
            landings.mirrors |= 1U << mirror;
        } else if (trip.end == TRIP_TIMED_OUT) {
            exchange->mirrors.timed_out |= 1U << mirror;
            /* A write that the client has given up on may still land, after the steps that follow.
             */
            landings.mirrors |= (trip.served_ns < TIME_NEVER && exchange->errand != ERRAND_READ)
                                << mirror;
            cache->quiet_until_ns = 0;
        }
        sent += exchange->legs[mirror].server != NO_SERVER;
        landings.at_ns[mirror] = trip.served_ns;
        ended_ns = MAX(ended_ns, trip.ended_ns);
    }
    if (exchange->error_boost > 0)
        cache->oracle.history_weight *= exchange->errors_weight;
    if (exchange->errand != ERRAND_FORWARD)
        cache->oracle.requests += cache->oracle.history_weight * exchange->stands_for * sent;
    if (cache->background && round & ~successes(exchange))
        background_expect_failure(cache, exchange, ended_ns);
    land(cache, exchange, &landings);
    if (exchange_is_due(cache, exchange, STEP_REPLIES, ended_ns))
        transport_replies(cache, exchange);
}

/* Leaves out the tries that are sure to fail, since nothing changes until some fault does. */
static int64_t next_try_ns(struct cache *cache, const struct exchange *failed)
{
    uint32_t peer = failed->legs[__builtin_ctz(failed->mirrors.round)].server;
    bool out_of_reach = cache->world->hosts[peer].process == PROCESS_CRASHED ||
                        !request_can_pass(cache->world, failed->client, peer);
    int64_t change_ns = out_of_reach ? cache_next_fault_ns(cache) : failed->now_ns;
    return failed->now_ns +
           ((change_ns - failed->now_ns) / FORWARD_RETRY_NS + 1) * FORWARD_RETRY_NS;
}

static void retry_forward(struct cache *cache, const struct exchange *failed)
{
    if (failed->item.version < versions_of(cache, failed)->origin)
        return; /* A later write takes its place. */
    int64_t at_ns = next_try_ns(cache, failed);
    if (at_ns >= TIME_NEVER)
        return;
    struct exchange *retry = exchange_new(cache, failed, ERRAND_FORWARD, failed->mirrors.round);
    retry->item = failed->item;
    exchange_start(cache, retry, at_ns);
}

static void remember_failures(struct cache *cache, const struct exchange *exchange, uint32_t failed)
{
    FOR_EACH_MIRROR (mirror, failed) {
        uint32_t server = exchange->legs[mirror].server;
        remember(cache, exchange, HAPPENED_FAILURE,
                 server != NO_SERVER
                     ? server
                     : contents_home_server(&cache->contents, exchange->record, mirror));
    }
}

void transport_replies(struct cache *cache, struct exchange *exchange)
{
    if (!sender_can_take(cache, exchange, STEP_REPLIES))
        return;
    if (cache->views && exchange->errand != ERRAND_FORWARD)
        route_learn(cache, exchange);
    uint32_t failed = exchange->mirrors.round & ~successes(exchange);
    if (cache->history && exchange->errand != ERRAND_READ)
        remember_failures(cache, exchange, failed);
    if (exchange->errand == ERRAND_FORWARD) {
        if (failed)
            retry_forward(cache, exchange);
    } else if (exchange->mirrors.unsent && (failed || !cache->replicates)) {
        transport_send(cache, exchange);
    } else {
        application_conclude(cache, exchange);
    }
}
