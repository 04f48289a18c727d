/* The cache's life and its event loop. */
#include <string.h>

#include "models/memcached/cache/state.h"
#include "sim/world/faults.h"

/* Only the first batches keep a history, since a study keeps only a few incidents. */
enum { BATCHES_WITH_HISTORY = 2 };
/* More than one step can start, so that no exchange moves while a step holds it. */
enum { SPARE_EXCHANGES = 8 * MOST_MIRRORS };

static struct world *new_world(const struct deployment *deployment)
{
    struct world *world = world_new(&deployment->config->network, deployment->plan,
                                    deployment->host_names->len, NULL);
    for (uint32_t host = 0; host < world->host_count; host++)
        world->hosts[host].zone = deployment->zones[host];
    return world;
}

double cache_views_bytes(const struct deployment *deployment)
{
    size_t pair_bytes =
        deployment_has_views(deployment) ? sizeof(struct node_health) + sizeof(bool) : 0;
    return (double)deployment->clients * deployment->server_count * (double)pair_bytes;
}

struct cache *cache_new(const struct deployment *deployment, bool all_keys, struct batch *batch,
                        struct random *random)
{
    const struct memcached_settings *settings = &deployment->config->memcached;
    struct cache *cache = g_new(struct cache, 1);
    *cache = (struct cache){
        .deployment = deployment,
        .settings = settings,
        .mirrors = deployment->mirrors,
        .all_mirrors = (1U << deployment->mirrors) - 1,
        .all_keys = all_keys,
        .replicates = is_given(&settings->replication_lag),
        .random = random,
        .abandon = batch->abandon,
        .error_allowance = random_exponential(random),
        .world = new_world(deployment),
        .pristine_world = new_world(deployment),
        .wiped_ns = g_new0(int64_t, deployment->host_names->len),
        .key_events = all_keys && !deployment->shared ? g_new(uint32_t, KEY_GROUPS) : NULL,
        .views = deployment_has_views(deployment) ? g_new0(struct view, deployment->clients) : NULL,
        .exchanges = POOL_OF(struct exchange),
        .oracle.tallies = batch->tallies,
        .history = batch->index < BATCHES_WITH_HISTORY ? history_new(deployment, batch) : NULL,
    };
    size_t legs_bytes = deployment->mirrors * sizeof(struct leg);
    cache->exchanges.item_bytes += (uint32_t)(legs_bytes + 7) / 8 * 8;
    world_seed(cache->world, batch->seed, batch->index);
    contents_init(&cache->contents, deployment, all_keys ? deployment->traffic.key_count : 1);
    cache->always_home = !cache->views && !cache->contents.layout.away_at;
    return cache;
}

static void forget_views(struct cache *cache)
{
    for (uint32_t client = 0; cache->views && client < cache->deployment->clients; client++)
        route_forget(cache, cache->deployment->server_count + client);
}

void cache_free(struct cache *cache)
{
    history_free(cache->history);
    g_clear_pointer(&cache->background, background_free);
    pool_free(&cache->exchanges);
    g_free(cache->key_events);
    g_clear_pointer(&cache->key_weights, g_hash_table_unref);
    forget_views(cache);
    g_free(cache->views);
    contents_clear(&cache->contents);
    g_free(cache->wiped_ns);
    world_free(cache->pristine_world);
    world_free(cache->world);
    g_free(cache);
}

static void reset_world(struct cache *cache)
{
    struct world *world = cache->world;
    /* Copying costs more than a whole episode of one key, so it is kept for a world that changed.
     */
    if (world->strikes || cache->all_keys) {
        cache->pristine_world->network_random = world->network_random;
        cache->pristine_world->fault_random = world->fault_random;
        world_copy(world, cache->pristine_world);
        memset(cache->wiped_ns, 0, world->host_count * sizeof *cache->wiped_ns);
    } else {
        event_queue_clear(world->queue);
        world->now_ns = 0;
    }
}

void cache_reset(struct cache *cache, uint32_t only_key)
{
    reset_world(cache);
    g_clear_pointer(&cache->background, background_free);
    cache->only_key = only_key;
    cache->clock_seed = random_bits(cache->random);
    cache->origin_busy_until_ns = 0;
    cache->pending_events = cache->incomplete = 0;
    cache->next_fault_ns = 0;
    if (cache->key_events)
        memset(cache->key_events, 0, KEY_GROUPS * sizeof *cache->key_events);
    pool_clear(&cache->exchanges);
    contents_reset(&cache->contents, cache->random);
    forget_views(cache);
    if (cache->key_weights)
        g_hash_table_remove_all(cache->key_weights);
    oracle_reset(&cache->oracle);
    if (cache->history)
        history_forget(cache->history);
}

static void count_event(struct cache *cache, struct exchange *exchange, int change)
{
    cache->pending_events += (uint32_t)change;
    exchange->events += (uint32_t)change;
    if (cache->key_events)
        cache->key_events[exchange->key % KEY_GROUPS] += (uint32_t)change;
}

static struct exchange *exchange_at(const struct cache *cache, uint32_t index)
{
    return (struct exchange *)((char *)cache->exchanges.items +
                               (size_t)index * cache->exchanges.item_bytes);
}

static void release_if_idle(struct cache *cache, const struct exchange *exchange)
{
    if (!exchange->events)
        pool_give_back(&cache->exchanges, exchange->index);
}

/* Inlined, so that cache_issue need not build its `cause` in memory. */
inline __attribute__((always_inline)) struct exchange *exchange_new(struct cache *cache,
                                                                    const struct exchange *cause,
                                                                    enum errand errand,
                                                                    uint32_t mirrors)
{
    uint32_t index = pool_take(&cache->exchanges);
    struct exchange *exchange = exchange_at(cache, index);
    /* Field by field: clearing the whole first would cost a twentieth of an operation. */
    exchange->key = cause->key;
    exchange->record = cause->record;
    exchange->index = index;
    exchange->client = cause->client;
    exchange->errand = errand;
    exchange->scoring = SCORING_NONE;
    exchange->stands_for = cause->stands_for;
    exchange->lease_waits = 0;
    exchange->favours_loss = false;
    exchange->mirrors = (struct progress){.unsent = (uint16_t)mirrors};
    exchange->due_version = exchange->events = 0;
    exchange->began_ns = cause->began_ns;
    exchange->now_ns = cause->now_ns;
    exchange->error_boost = 0;
    exchange->error_allowance = cause->error_allowance;
    exchange->errors_weight = exchange->key_weight = 1;
    exchange->item = (struct copy){0};
    return exchange;
}

static void take_step(struct cache *cache, struct exchange *exchange, uint32_t step, int64_t at_ns)
{
    exchange->now_ns = at_ns;
    if (step < STEP_SEND)
        node_serve(cache, exchange, step);
    else if (step == STEP_REPLIES)
        transport_replies(cache, exchange);
    else if (step == STEP_SEND)
        transport_send(cache, exchange);
    else if (step == STEP_ORIGIN_READ)
        application_read_origin(cache, exchange);
    else
        application_loaded(cache, exchange, step == STEP_LOADED);
}

void exchange_defer(struct cache *cache, struct exchange *exchange, uint32_t step, int64_t at_ns)
{
    cache->quiet_until_ns = 0;
    count_event(cache, exchange, 1);
    event_queue_push(cache->world->queue, (struct event){at_ns, step, exchange->index});
}

void exchange_start(struct cache *cache, struct exchange *exchange, int64_t at_ns)
{
    if (at_ns == exchange->now_ns || exchange_is_due(cache, exchange, STEP_SEND, at_ns))
        transport_send(cache, exchange);
    release_if_idle(cache, exchange);
}

bool sender_is_running(struct cache *cache, struct exchange *exchange, enum step step)
{
    uint32_t sender = exchange->client;
    enum process_state process = cache->world->hosts[sender].process;
    bool forgotten = cache->wiped_ns[sender] > exchange->began_ns;
    if (process == PROCESS_RUNNING && !forgotten)
        return true;
    int64_t resumes_ns = faults_kind_end_ns(cache->world, sender,
                                            process == PROCESS_PAUSED ? FAULT_PAUSE : FAULT_CRASH);
    if (!forgotten && resumes_ns < TIME_NEVER)
        exchange_defer(cache, exchange, step, resumes_ns);
    else if (exchange->stands_for > 0 && exchange->errand <= ERRAND_DISCARD)
        cache->incomplete--;
    return false;
}

static void make_room(struct cache *cache)
{
    if (cache->exchanges.used + SPARE_EXCHANGES > cache->exchanges.capacity)
        pool_reserve(&cache->exchanges, 2 * (cache->exchanges.used + SPARE_EXCHANGES));
}

static void note_fault(struct cache *cache, const struct world_event *event)
{
    struct record record = {cache->world->now_ns,
                            event->kind == WORLD_FAULT_BEGAN ? HAPPENED_FAULT_BEGAN
                                                             : HAPPENED_FAULT_ENDED,
                            .version = event->subject, .server = (uint16_t)event->host};
    if (cache->history)
        history_add(cache->history, record);
    if (event->kind != WORLD_FAULT_BEGAN || !cache->deployment->empties[event->subject])
        return;
    cache->wiped_ns[event->host] = cache->world->now_ns;
    if (event->host < cache->deployment->server_count)
        contents_flush(&cache->contents, event->host);
    else if (cache->views)
        route_forget(cache, event->host);
}

static bool run_event(struct cache *cache, int64_t until_ns)
{
    struct world_event event = {0};
    if (*cache->abandon || !world_next(cache->world, until_ns, &event))
        return false;
    if (event.kind >= WORLD_MESSAGE) {
        note_fault(cache, &event);
        background_review_all(cache, cache->world->now_ns);
        return true;
    }
    make_room(cache);
    struct exchange *exchange = exchange_at(cache, event.subject);
    count_event(cache, exchange, -1);
    take_step(cache, exchange, event.kind, cache->world->now_ns);
    release_if_idle(cache, exchange);
    return true;
}

int64_t cache_next_fault_ns(struct cache *cache)
{
    if (!cache->deployment->plan)
        return TIME_NEVER;
    if (cache->next_fault_ns <= cache->world->now_ns ||
        cache->strikes_seen != cache->world->strikes) {
        cache->next_fault_ns = faults_next_change_ns(cache->world);
        cache->strikes_seen = cache->world->strikes;
    }
    return cache->next_fault_ns;
}

/* Whether an operation's steps, if taken early, could change or miss nothing else. */
static bool is_alone(const struct cache *cache, uint32_t key)
{
    if (cache->replicates)
        return false;
    return !cache->pending_events || (cache->key_events && !cache->key_events[key % KEY_GROUPS]);
}

static inline bool run_due_event(struct cache *cache, int64_t until_ns)
{
    return (cache->pending_events || cache_next_fault_ns(cache) <= until_ns) &&
           run_event(cache, until_ns);
}

/* Runs an event or an operation of the background, whichever comes first. */
static bool run_with_background(struct cache *cache, int64_t until_ns)
{
    int64_t due_ns = background_due_ns(cache->background);
    if (run_due_event(cache, MIN(due_ns, until_ns)))
        return true;
    if (due_ns > until_ns || *cache->abandon)
        return false;
    cache->world->now_ns = due_ns;
    background_step(cache);
    return true;
}

void cache_advance(struct cache *cache, int64_t until_ns)
{
    cache->quiet_until_ns = 0;
    while (cache->background ? run_with_background(cache, until_ns)
                             : run_due_event(cache, until_ns))
        ;
    cache->world->now_ns = until_ns;
}

void cache_jump(struct cache *cache, int64_t to_ns)
{
    struct background *background = g_steal_pointer(&cache->background);
    cache_advance(cache, to_ns);
    cache->background = background;
    background_review_all(cache, to_ns);
}

void cache_age_away(struct cache *cache, int64_t by_ns)
{
    contents_age_away(&cache->contents, by_ns);
}

void cache_age_homes(struct cache *cache, int64_t by_ns)
{
    contents_age_homes(&cache->contents, by_ns, cache->world->now_ns);
}

void cache_skip_to_faults(struct cache *cache, int64_t skipped_ns)
{
    faults_skip(cache->world, skipped_ns);
    cache->next_fault_ns = 0;
}

void cache_drain(struct cache *cache)
{
    cache->quiet_until_ns = 0;
    while (cache->incomplete && run_event(cache, TIME_NEVER))
        ;
}

bool cache_is_drained(const struct cache *cache)
{
    return !cache->incomplete || *cache->abandon;
}

inline __attribute__((always_inline)) void
cache_begin(struct cache *cache, const struct operation *operation, int64_t next_ns)
{
    const struct arrival *arrival = &operation->arrival;
    struct exchange cause = {
        .key = cache->all_keys ? arrival->key : 0,
        .client = cache->deployment->server_count + arrival->client,
        .stands_for = operation->scoring == SCORING_NONE ? 0 : operation->stands_for,
        .began_ns = arrival->at_ns,
        .now_ns = arrival->at_ns,
        .error_allowance = operation->error_allowance,
    };
    if (cache->world->hosts[cause.client].process != PROCESS_RUNNING)
        return; /* A dead or frozen application asks for nothing, and cannot change the origin. */
    cause.record = contents_record(&cache->contents, cause.key);
    if (!cause.record)
        cause.record =
            contents_add(&cache->contents, cause.key, key_number(cache, &cause), cache->random);
    if (is_alone(cache, cause.key)) {
        int64_t fault_ns = cache_next_fault_ns(cache);
        cache->quiet_until_ns = MIN(next_ns, fault_ns);
    }
    make_room(cache);
    struct exchange *exchange = exchange_new(cache, &cause, ERRAND_READ, cache->all_mirrors);
    exchange->scoring = operation->scoring;
    exchange->error_boost = operation->error_boost;
    exchange->favours_loss = operation->favours_loss;
    cache->incomplete += exchange->stands_for > 0;
    application_begin(cache, exchange, arrival->kind);
    exchange_start(cache, exchange, arrival->at_ns);
}

void cache_issue(struct cache *cache, const struct operation *operation, int64_t next_ns)
{
    cache_advance(cache, operation->arrival.at_ns);
    if (*cache->abandon)
        return;
    int64_t background_ns = background_due_ns(cache->background);
    cache_begin(cache, operation, MIN(next_ns, background_ns));
}

bool cache_probe(struct cache *cache, uint32_t server, double error_boost, double *weight)
{
    struct exchange probe = {.error_boost = error_boost, .errors_weight = *weight};
    struct request request = {.client = cache->deployment->server_count,
                              .server = server,
                              .sent_ns = cache->world->now_ns,
                              .timeout_ns = cache->deployment->client.timeout_ns};
    struct trip trip = transport_request(cache, &probe, 0, 0, &request);
    *weight = probe.errors_weight;
    return trip.end != TRIP_ANSWERED || probe.mirrors.errors;
}

void cache_prefetch(const struct cache *cache, uint32_t later_key, uint32_t sooner_key)
{
    const struct contents *contents = &cache->contents;
    uint32_t record = contents_record(contents, sooner_key);
    __builtin_prefetch(&contents->records[later_key]);
    uint32_t last = contents_home(contents, record, cache->mirrors) - 1;
    if (record) {
        __builtin_prefetch(contents_at(contents, record));
        __builtin_prefetch(contents_at(contents, record + (last - record) / 2));
        __builtin_prefetch(contents_at(contents, last));
    }
}

struct oracle *cache_oracle(struct cache *cache)
{
    return &cache->oracle;
}

struct world *cache_world(const struct cache *cache)
{
    return cache->world;
}

double cache_ejected_share(const struct cache *cache)
{
    return cache->ejected_pairs /
           ((double)cache->deployment->clients * cache->deployment->server_count);
}
