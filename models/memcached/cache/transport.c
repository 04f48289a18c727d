/* An operation's requests and replies, in rounds: all mirrors at once, or one by one. */
#include "models/memcached/cache/state.h"
#include "sim/world/faults.h"

/* A server that cannot reach its pair keeps its log, and tries again. */
#define FORWARD_RETRY_NS NS_PER_S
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
    bool in_turn = operation->type == OPERATION_READ && cache->settings->reads == READS_IN_TURN;
    return in_turn ? unsent & -unsent : unsent;
}

/* Picks the server and its copy, and fits the request to what the client knows of that server. */
static void aim(struct cache *cache, struct operation *operation, uint32_t mirror, uint32_t era,
                struct request *request)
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
    if (health && !health_is_clean(health))
        request->timeout_ns = cache->deployment->client.connect_timeout_ns;
    if (health && health->failed_since_flush && cache->settings->flush_on_rejoin)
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

static struct trip send_request(struct cache *cache, struct operation *operation, uint32_t mirror,
                                uint32_t era)
{
    const struct deployment *deployment = cache->deployment;
    bool forwards = operation->type == OPERATION_FORWARD;
    struct request request = {
        .client = operation->client,
        .sent_ns = operation->now_ns,
        .timeout_ns = forwards ? TIMEOUT_IDEAL : deployment->client.timeout_ns,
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
    if (is_given(&cache->settings->service_time))
        request.work_ns = draw_delay_ns(&cache->settings->service_time, cache->random);
    if (cache->pending_events >= MOST_WAITING &&
        !request_can_pass(cache->world, request.client, request.server))
        request.timeout_ns = TIMEOUT_IDEAL;
    return request_send(cache->world, &request);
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

static uint32_t era_of(const struct deployment *deployment, const struct operation *operation)
{
    if (deployment->era_count == 1)
        return 0;
    uint32_t client =
        operation->type == OPERATION_FORWARD ? 0 : operation->client - deployment->server_count;
    return deployment_era(deployment, client, operation->now_ns);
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
    if (G_UNLIKELY(operation->mirrors.round & ~operation_successes(operation) &
                   ~operation->mirrors.withheld)) {
        /* What a client learns from a failure bears on operations that nobody has promised for. */
        cache->alone_until_ns = cache->views ? 0 : cache->alone_until_ns;
        notify(cache, operation, NOTICE_FAILING, NO_SERVER);
    }
}

static G_GNUC_NO_INLINE void send_round(struct cache *cache, struct operation *operation)
{
    uint32_t era = era_of(cache->deployment, operation);
    uint32_t round = begin_round(operation, next_round(cache, operation));

    struct landings landings;
    landings.mirrors = 0;
    int64_t ended_ns = operation->now_ns;
    FOR_EACH_MIRROR (mirror, round) {
        struct trip trip = send_request(cache, operation, mirror, era);
        if (trip.end == TRIP_ANSWERED) {
            operation->mirrors.answered |= 1U << mirror;
            landings.mirrors |= 1U << mirror;
        } else if (trip.end == TRIP_TIMED_OUT) {
            operation->mirrors.timed_out |= 1U << mirror;
            /* A write that the client has given up on may still land, after the steps that follow.
             */
            landings.mirrors |= (trip.served_ns < TIME_NEVER && operation_stores(operation->type))
                                << mirror;
            cache->alone_until_ns = 0;
        }
        landings.at_ns[mirror] = trip.served_ns;
        ended_ns = MAX(ended_ns, trip.ended_ns);
    }
    announce_round(cache, operation, ended_ns);
    land(cache, operation, &landings);
}

int64_t transport_direct_round_trip_ns(const struct deployment *deployment)
{
    const struct memcached_settings *settings = &deployment->config->memcached;
    const struct network_config *network = &deployment->config->network;
    int64_t timeout_ns = deployment->client.timeout_ns;
    int64_t round_trip_ns = bounded_delay_ns((int64_t)network->rtt.scale_ns);
    bool takes_fixed_time = network->rtt.kind == DISTRIBUTION_CONSTANT &&
                            !is_given(&network->cross_zone_rtt) && network->loss == 0 &&
                            !is_given(&settings->service_time) &&
                            (timeout_ns == TIMEOUT_IDEAL || round_trip_ns <= timeout_ns);
    bool asks_homes_together = deployment->era_count == 1 && deployment->scheme_count == 1 &&
                               settings->reads == READS_PARALLEL &&
                               !is_given(&settings->replication_lag);
    return takes_fixed_time && asks_homes_together ? round_trip_ns : -1;
}

static bool goes_direct(const struct cache *cache, const struct operation *operation)
{
    return cache->direct_round_trip_ns >= 0 && !faults_in_force(cache->world) &&
           operation->type != OPERATION_PROBE && !cache_view(cache, operation->client);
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

/* Leaves out the tries that are sure to fail, since nothing changes until some fault does. */
static int64_t next_try_ns(struct cache *cache, const struct operation *failed)
{
    uint32_t peer = failed->requests[__builtin_ctz(failed->mirrors.round)].server;
    bool out_of_reach = cache->world->hosts[peer].process == PROCESS_CRASHED ||
                        !request_can_pass(cache->world, failed->client, peer);
    int64_t change_ns = out_of_reach ? cache_next_fault_ns(cache) : failed->now_ns;
    return failed->now_ns +
           ((change_ns - failed->now_ns) / FORWARD_RETRY_NS + 1) * FORWARD_RETRY_NS;
}

static G_GNUC_NO_INLINE void retry_forward(struct cache *cache, const struct operation *failed)
{
    if (failed->item.version < record_of(cache, failed)->origin_version)
        return; /* A later write takes its place. */
    int64_t at_ns = next_try_ns(cache, failed);
    if (at_ns >= TIME_NEVER)
        return;
    struct operation *retry =
        operation_after(cache, failed, OPERATION_FORWARD, failed->mirrors.round);
    retry->item = failed->item;
    operation_start(cache, retry, at_ns);
}

void transport_replies(struct cache *cache, struct operation *operation)
{
    if (!sender_can_take(cache, operation, STEP_REPLIES))
        return;
    if (cache->views && operation->type != OPERATION_FORWARD)
        route_learn(cache, operation);
    uint32_t failed = operation->mirrors.round & ~operation_successes(operation);
    if (failed)
        notify(cache, operation, NOTICE_ROUND_FAILED, NO_SERVER);
    if (operation->type == OPERATION_FORWARD) {
        if (failed)
            retry_forward(cache, operation);
    } else if (operation->mirrors.unsent && (failed || !cache->replicates)) {
        transport_send(cache, operation);
    } else {
        application_conclude(cache, operation);
    }
}
