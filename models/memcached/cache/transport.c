/* An exchange's requests there and its replies back, in rounds: all mirrors at once, or one by one.
 */
#include "models/memcached/cache/state.h"
#include "sim/stats/oversample.h"

/* A server that cannot reach its pair keeps its log, and tries again. */
#define FORWARD_RETRY_NS NS_PER_S
/* With so many requests and replies waiting, the clients have run out of connections and buffers.
 */
enum { MOST_WAITING = 1000000 };

static uint32_t next_round(const struct cache *cache, const struct exchange *exchange)
{
    uint32_t unsent = exchange->unsent;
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

static void draw_errors(struct cache *cache, struct exchange *exchange, uint32_t mirror,
                        double chance)
{
    uint32_t error =
        oversample_chance(cache->random, chance, exchange->error_boost, &exchange->errors_weight);
    exchange->errors |= error << mirror;
    /* Aims at about one mirror that answers, which is what exposes a stale copy. */
    double boost = cache->mirrors > 2 ? 1 - 1.0 / cache->mirrors : 0.5;
    if (exchange->scoring >= SCORING_ERRORS_REDRAWN && exchange->error_boost == 0)
        error = oversample_chance(cache->random, chance, boost, &exchange->errors_weight);
    exchange->redrawn_errors |= error << mirror;
}

static struct trip send_leg(struct cache *cache, struct exchange *exchange, uint32_t mirror,
                            uint32_t era)
{
    const struct deployment *deployment = cache->deployment;
    struct leg *leg = &exchange->legs[mirror];
    uint32_t server = route(cache, exchange, mirror, era);
    leg->server = (uint16_t)server;
    if (server == NO_SERVER)
        return (struct trip){TIME_NEVER, exchange->now_ns, TRIP_REFUSED};
    uint32_t home = contents_home(&cache->contents, exchange->key, mirror);
    leg->index = contents_find(&cache->contents, home, server);
    if (leg->index != home && exchange->errand == ERRAND_WRITE)
        remember(cache, exchange, HAPPENED_DETOUR, server);
    if (cache->settings->error_rate > 0)
        draw_errors(
            cache, exchange, mirror,
            deployment_error_chance(deployment, deployment_list(deployment, era, mirror), server));

    bool forwards = exchange->errand == ERRAND_FORWARD;
    struct request request = {
        .client = exchange->client,
        .server = server,
        .sent_ns = exchange->now_ns,
        .timeout_ns = forwards ? TIMEOUT_IDEAL : deployment->client.timeout_ns,
    };
    if (is_given(&cache->settings->service_time))
        request.work_ns =
            bounded_delay_ns(distribution_draw_ns(&cache->settings->service_time, cache->random));
    const struct node_health *health = route_health(cache, exchange, server);
    if (health && (health->failures || health->timeouts || health->ejections))
        request.timeout_ns = deployment->client.connect_timeout_ns;
    if (health && health->failed_since_flush && cache->settings->flush_on_rejoin)
        exchange->flushes |= 1U << mirror;
    if (cache->pending_events >= MOST_WAITING && !forwards &&
        !request_can_pass(cache->world, exchange->client, server))
        request.timeout_ns = TIMEOUT_IDEAL;
    return request_send(cache->world, &request);
}

void transport_send(struct cache *cache, struct exchange *exchange)
{
    if (!sender_can_take(cache, exchange, STEP_SEND))
        return;
    const struct deployment *deployment = cache->deployment;
    uint32_t client =
        exchange->errand == ERRAND_FORWARD ? 0 : exchange->client - deployment->server_count;
    uint32_t era =
        deployment->era_count > 1 ? deployment_era(deployment, client, exchange->now_ns) : 0;
    uint32_t round = next_round(cache, exchange);
    exchange->round = (uint8_t)round;
    exchange->attempted |= round;
    exchange->unsent &= ~round;

    int64_t served_ns[MOST_MIRRORS];
    int64_t ended_ns = exchange->now_ns;
    uint32_t served = 0;
    uint32_t sent = 0;
    FOR_EACH_MIRROR(mirror, round)
    {
        struct trip trip = send_leg(cache, exchange, mirror, era);
        exchange->answered |= (trip.end == TRIP_ANSWERED) << mirror;
        exchange->timed_out |= (trip.end == TRIP_TIMED_OUT) << mirror;
        /* A write that the client has given up on may still land. */
        if (trip.end == TRIP_ANSWERED ||
            (trip.served_ns < TIME_NEVER && exchange->errand != ERRAND_READ))
            served |= 1U << mirror;
        sent += exchange->legs[mirror].server != NO_SERVER;
        served_ns[mirror] = trip.served_ns;
        ended_ns = MAX(ended_ns, trip.ended_ns);
    }
    if (exchange->error_boost > 0)
        cache->oracle.history_weight *= exchange->errors_weight;
    if (exchange->counted && exchange->errand != ERRAND_FORWARD)
        cache->oracle.requests += cache->oracle.history_weight * sent;
    if (exchange->timed_out) /* What lands late may come after the steps that follow. */
        cache->quiet_until_ns = 0;
    while (served) { /* Requests that are served at the same instant share a step. */
        int64_t at_ns = served_ns[__builtin_ctz(served)];
        uint32_t together = 0;
        FOR_EACH_MIRROR(mirror, served)
        together |= (uint32_t)(served_ns[mirror] == at_ns) << mirror;
        served &= ~together;
        exchange_step(cache, exchange, together, at_ns);
    }
    exchange_step(cache, exchange, STEP_REPLIES, ended_ns);
}

/* Leaves out the tries that are sure to fail, since nothing changes until some fault does. */
static int64_t next_try_ns(struct cache *cache, const struct exchange *failed)
{
    uint32_t peer = failed->legs[__builtin_ctz(failed->round)].server;
    bool out_of_reach = cache->world->hosts[peer].process == PROCESS_CRASHED ||
                        !request_can_pass(cache->world, failed->client, peer);
    int64_t change_ns = out_of_reach ? cache_next_fault_ns(cache) : failed->now_ns;
    return failed->now_ns +
           ((change_ns - failed->now_ns) / FORWARD_RETRY_NS + 1) * FORWARD_RETRY_NS;
}

static void retry_forward(struct cache *cache, const struct exchange *failed)
{
    if (failed->item.version < cache->versions[failed->key].origin)
        return; /* A later write takes its place. */
    int64_t at_ns = next_try_ns(cache, failed);
    if (at_ns >= TIME_NEVER)
        return;
    struct exchange *retry = exchange_new(cache, failed, ERRAND_FORWARD, failed->round);
    retry->item = failed->item;
    exchange_start(cache, retry, at_ns);
}

static void remember_failures(struct cache *cache, const struct exchange *exchange, uint32_t failed)
{
    FOR_EACH_MIRROR(mirror, failed)
    {
        uint32_t server = exchange->legs[mirror].server;
        remember(cache, exchange, HAPPENED_FAILURE,
                 server != NO_SERVER
                     ? server
                     : contents_home_server(&cache->contents, exchange->key, mirror));
    }
}

void transport_replies(struct cache *cache, struct exchange *exchange)
{
    if (!sender_can_take(cache, exchange, STEP_REPLIES))
        return;
    if (cache->health)
        route_learn(cache, exchange);
    uint32_t failed = exchange->round & ~(exchange->answered & ~exchange->errors);
    if (cache->history && exchange->errand != ERRAND_READ)
        remember_failures(cache, exchange, failed);
    if (exchange->errand == ERRAND_FORWARD) {
        if (failed)
            retry_forward(cache, exchange);
    } else if (exchange->unsent && (failed || !cache->replicates)) {
        transport_send(cache, exchange);
    } else {
        application_conclude(cache, exchange);
    }
}
