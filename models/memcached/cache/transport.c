/* An operation's requests and replies, in rounds: all mirrors at once, or one by one. */
#include "models/memcached/cache/state.h"
#include "sim/world/faults.h"

/* With so many requests and replies waiting, the clients have run out of connections and buffers.
 */
enum { MOST_WAITING = 1000000 };

static uint32_t next_round(const struct cache *cache, const struct operation *operation)
{
    uint32_t unsent = operation->mirrors.unsent;
    if (cache->replicates && operation->type != OPERATION_FORWARD) {
        /* A client prefers one server of the pair, the one in its zone if they go round together.
         */
        uint32_t preferred =
            1U << (operation->client - cache->deployment->server_count) % cache->mirrors;
        return unsent & preferred ? preferred : unsent & -unsent;
    }
    bool in_turn = operation->type == OPERATION_READ && cache->settings->reads != READS_PARALLEL;
    return in_turn ? unsent & -unsent : unsent;
}

/* Picks the server and its copy, and fits the request to what the client knows of that server. */
static G_GNUC_NO_INLINE void aim(struct cache *cache, struct operation *operation, uint32_t mirror,
                                 uint32_t era, struct request *request)
{
    struct mirror_request *own = &operation->requests[mirror];
    uint32_t home = own->copy;
    own->server = route(cache, operation, mirror, era);
    if (own->server == NO_SERVER)
        return;
    own->copy = contents_find(&cache->contents, home, own->server);
    if (own->copy != home && operation->type == OPERATION_WRITE)
        notify(cache, operation, NOTICE_DETOUR, own->server);
    const struct node_health *health = route_health(cache, operation, own->server);
    if (health && !health_has_connection(health, &cache->deployment->client.health) &&
        !request_would_connect(cache->world, operation->client, own->server)) {
        request->timeout_ns = cache->deployment->client.connect_timeout_ns;
        operation->mirrors.unconnected |= 1U << mirror;
    }
    if (health && health->has_failed && cache->settings->flush_on_rejoin)
        operation->mirrors.flushes |= 1U << mirror;
}

static G_GNUC_NO_INLINE void draw_next_error(struct cache *cache)
{
    cache->hazard_to_error = random_exponential(cache->random);
}

/* Requests use up an exponential amount of hazard, so that only a failure costs a draw. */
bool cache_draw_error(struct cache *cache, const struct node_load *load)
{
    cache->hazard_to_error -= load->error_hazard;
    if (G_LIKELY(cache->hazard_to_error > 0))
        return false;
    draw_next_error(cache);
    return true;
}

static bool draw_error(struct cache *cache, const struct operation *operation, uint32_t mirror,
                       uint32_t era)
{
    const struct node_load *load =
        deployment_load(cache->deployment, era, operation->requests[mirror].server);
    return cache->hooks.draw_error
               ? cache->hooks.draw_error(cache->hooks.context, operation, mirror, load)
               : cache_draw_error(cache, load);
}

static void aim_home(const struct cache *cache, struct operation *operation, uint32_t mirror)
{
    struct mirror_request *own = &operation->requests[mirror];
    own->copy = contents_home(&cache->contents, operation->record, mirror);
    own->server = contents_copy(&cache->contents, own->copy)->server;
}

static G_GNUC_NO_INLINE struct trip send_through_queues(struct cache *cache,
                                                        const struct operation *operation,
                                                        uint32_t mirror, struct request *request)
{
    if (is_given(&cache->settings->service_time))
        request->work_ns = draw_delay_ns(&cache->settings->service_time, cache->random);
    struct trip trip = request_send(cache->world, request);
    return cache->links ? link_carry(cache, operation, mirror, request, trip) : trip;
}

static struct trip send_request(struct cache *cache, struct operation *operation, uint32_t mirror,
                                uint32_t era)
{
    const struct deployment *deployment = cache->deployment;
    struct request request = {
        .client = operation->client,
        .sent_ns = operation->now_ns,
        .timeout_ns =
            operation_is_relayed(operation->type) ? TIMEOUT_IDEAL : deployment->client.timeout_ns,
    };
    struct mirror_request *own = &operation->requests[mirror];
    if (operation->type != OPERATION_PROBE) {
        aim_home(cache, operation, mirror);
        if (!cache->always_home)
            aim(cache, operation, mirror, era, &request);
    }
    request.server = own->server;
    if (request.server == NO_SERVER) {
        operation->mirrors.withheld |= 1U << mirror;
        return (struct trip){TIME_NEVER, operation->now_ns, TRIP_REFUSED};
    }
    if (draw_error(cache, operation, mirror, era))
        operation->mirrors.errors |= 1U << mirror;
    if (cache->hooks.draw_first_packet && cache->world->network->loss > 0)
        request.first_packet =
            cache->hooks.draw_first_packet(cache->hooks.context, operation, request.server);
    if (cache->pending_events >= MOST_WAITING &&
        !request_can_pass(cache->world, request.client, request.server))
        request.timeout_ns = TIMEOUT_IDEAL;
    return cache->has_queues ? send_through_queues(cache, operation, mirror, &request)
                             : request_send(cache->world, &request);
}

/* The mirrors whose requests of one round are served, and when. */
struct landings {
    uint32_t mirrors;
    int64_t at_ns[MOST_MIRRORS];
};

/* Requests that are served at the same instant share a step. */
static void land(struct cache *cache, struct operation *operation, const struct landings *landings)
{
    for (uint32_t waiting = landings->mirrors; waiting;) {
        int64_t at_ns = landings->at_ns[__builtin_ctz(waiting)];
        uint32_t together = waiting & -waiting;
        FOR_EACH_MIRROR (mirror, waiting & ~together)
            together |= (uint32_t)(landings->at_ns[mirror] == at_ns) << mirror;
        waiting &= ~together;
        if (operation_is_due(cache, operation, together, at_ns))
            node_serve(cache, operation, together);
    }
}

static uint32_t begin_round(struct operation *operation, uint32_t round)
{
    operation->mirrors.round = (uint16_t)round;
    operation->mirrors.attempted |= round;
    operation->mirrors.unsent &= ~round;
    return round;
}

static void announce_round(struct cache *cache, struct operation *operation, int64_t replies_ns)
{
    operation->replies_ns = replies_ns;
    if (!operation_is_awaited(operation->type))
        notify(cache, operation, NOTICE_SENT, NO_SERVER);
    if (G_UNLIKELY(operation_failed_requests(operation))) {
        /* What a client learns from a failure bears on operations that nobody has promised for. */
        cache->alone_until_ns = cache->views ? 0 : cache->alone_until_ns;
        notify(cache, operation, NOTICE_FAILING, NO_SERVER);
    }
}

static G_GNUC_NO_INLINE void send_round(struct cache *cache, struct operation *operation)
{
    uint32_t era = route_era(cache->deployment, operation);
    uint32_t round = begin_round(operation, next_round(cache, operation));

    struct landings landings;
    landings.mirrors = 0;
    int64_t ended_ns = operation->now_ns, ends_ns[MOST_MIRRORS];
    FOR_EACH_MIRROR (mirror, round) {
        struct trip trip = send_request(cache, operation, mirror, era);
        if (trip.end == TRIP_ANSWERED) {
            operation->mirrors.answered |= 1U << mirror;
            landings.mirrors |= 1U << mirror;
        } else if (trip.end == TRIP_TIMED_OUT) {
            operation->mirrors.timed_out |= 1U << mirror;
            /* A write that the client has given up on may still land, after the steps that follow,
             * unless it was waiting for a connection and so never left. */
            if (trip.served_ns < TIME_NEVER && operation_stores(operation->type))
                landings.mirrors |= 1U << mirror & ~operation->mirrors.unconnected;
            cache->alone_until_ns = 0;
        }
        landings.at_ns[mirror] = trip.served_ns;
        ends_ns[mirror] = trip.ended_ns;
        ended_ns = MAX(ended_ns, trip.ended_ns);
    }
    if (G_UNLIKELY(cache->deployment->client.writes != WRITES_ALL))
        ended_ns = write_wait_shorten(cache, operation, ends_ns, ended_ns);
    announce_round(cache, operation, ended_ns);
    land(cache, operation, &landings);
}

uint32_t transport_direct_types(const struct deployment *deployment)
{
    const struct memcached_settings *settings = &deployment->config->memcached;
    const struct network_config *network = &deployment->config->network;
    int64_t timeout_ns = deployment->client.timeout_ns;
    int64_t round_trip_ns = bounded_delay_ns((int64_t)network->rtt.scale_ns);
    bool takes_fixed_time = network->rtt.kind == DISTRIBUTION_CONSTANT &&
                            !is_given(&network->cross_zone_rtt) && network->loss == 0 &&
                            !memcached_has_queues(settings) &&
                            (timeout_ns == TIMEOUT_IDEAL || round_trip_ns <= timeout_ns);
    bool asks_homes_together = deployment->era_count == 1 && deployment->scheme_count == 1 &&
                               !is_given(&settings->replication_lag);
    uint32_t types = 0;
    for (enum operation_type type = 0; type <= OPERATION_REPLAY; type++) {
        bool is_plain = operation_stores(type)
                            ? deployment->client.writes == WRITES_ALL
                            : type == OPERATION_READ && settings->reads == READS_PARALLEL;
        types |= (uint32_t)(takes_fixed_time && asks_homes_together && is_plain) << type;
    }
    return types;
}

static bool goes_direct(const struct cache *cache, const struct operation *operation)
{
    return cache->direct_types >> operation->type & 1 && !faults_in_force(cache->world) &&
           !cache_view(cache, operation->client);
}

/* What send_round comes to when nothing is in the way, as it is for most operations. */
static void send_direct(struct cache *cache, struct operation *operation)
{
    uint32_t round = begin_round(operation, operation->mirrors.unsent);
    int64_t sent_ns = operation->now_ns;
    FOR_EACH_MIRROR (mirror, round) {
        aim_home(cache, operation, mirror);
        if (G_UNLIKELY(draw_error(cache, operation, mirror, 0)))
            operation->mirrors.errors |= 1U << mirror;
    }
    operation->mirrors.answered = (uint16_t)round;
    announce_round(cache, operation, sent_ns + cache->direct_round_trip_ns);
    if (operation_is_due(cache, operation, round, sent_ns + cache->direct_round_trip_ns / 2))
        node_serve(cache, operation, round);
}

void transport_send(struct cache *cache, struct operation *operation)
{
    if (!sender_can_take(cache, operation, STEP_SEND))
        return;
    if (goes_direct(cache, operation))
        send_direct(cache, operation);
    else
        send_round(cache, operation);
    if (operation_is_due(cache, operation, STEP_REPLIES, operation->replies_ns))
        transport_replies(cache, operation);
}

/* Returns whether it is sent again. That takes a new operation, since the requests that timed out
 * may yet land. */
static G_GNUC_NO_INLINE bool retry(struct cache *cache, const struct operation *failed)
{
    const struct client_policy *policy = &cache->deployment->client;
    uint16_t mirrors = (uint16_t)operation_failed_requests(failed);
    if (!mirrors || failed->mirrors.retries >= policy->retries)
        return false;
    notify(cache, failed, NOTICE_RETRY, NO_SERVER);
    struct operation *again = operation_fork(cache, failed, failed->type);
    struct progress *progress = &again->mirrors;
    progress->retries++;
    progress->unsent |= mirrors;
    progress->answered &= ~mirrors;
    progress->timed_out &= ~mirrors;
    progress->errors &= ~mirrors;
    progress->flushes &= ~mirrors;
    progress->unconnected &= ~mirrors;
    if (policy->writes == WRITES_NONE)
        progress->unconfirmed &= ~mirrors;
    int64_t delay_ns = route_has_ejected(cache, failed, mirrors) ? 0 : policy->retry_delay_ns;
    operation_defer(cache, again, STEP_SEND, failed->now_ns + delay_ns);
    return true;
}

/* Whether the mirror that has just answered leaves nothing to ask the others. */
static bool settles(const struct cache *cache, const struct operation *operation)
{
    const struct copy *seen = &operation->requests[__builtin_ctz(operation->mirrors.round)].seen;
    return cache->replicates || (cache->settings->reads == READS_FIRST_HIT && !copy_is_blank(seen));
}

void transport_replies(struct cache *cache, struct operation *operation)
{
    if (!sender_can_take(cache, operation, STEP_REPLIES))
        return;
    if (cache->views && !operation_is_relayed(operation->type))
        route_learn(cache, operation);
    uint32_t failed = operation->mirrors.round & ~operation_successes(operation);
    if (failed)
        notify(cache, operation, NOTICE_ROUND_FAILED, NO_SERVER);
    if (operation_is_relayed(operation->type))
        relay_conclude(cache, operation);
    else if (failed && retry(cache, operation))
        return;
    else if (operation->mirrors.unsent && (failed || !settles(cache, operation)))
        transport_send(cache, operation);
    else
        application_conclude(cache, operation);
}
