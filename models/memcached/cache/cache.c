/* The cache's life and its event loop. */
#include <string.h>

#include "models/memcached/cache/state.h"
#include "sim/world/faults.h"

enum { MOST_KEY_GROUPS = 1 << 12 };
/* More than one step can start, so that no operation moves while a step holds it. */
enum { SPARE_OPERATIONS = 8 * MOST_MIRRORS };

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

struct cache *cache_new(const struct deployment *deployment, uint32_t key_count,
                        struct cache_hooks hooks, struct random *random)
{
    const struct memcached_settings *settings = &deployment->config->memcached;
    uint32_t key_groups = MIN(1U << g_bit_storage(key_count), MOST_KEY_GROUPS);
    struct cache *cache = g_new(struct cache, 1);
    *cache = (struct cache){
        .deployment = deployment,
        .settings = settings,
        .mirrors = deployment->mirrors,
        .all_mirrors = (1U << deployment->mirrors) - 1,
        .replicates = is_given(&settings->replication_lag),
        .random = random,
        .hooks = hooks,
        .has_queues = memcached_has_queues(settings),
        .direct_types = transport_direct_types(deployment),
        .direct_round_trip_ns = bounded_delay_ns((int64_t)deployment->config->network.rtt.scale_ns),
        .links = settings->bandwidth_bits_per_s > 0 ? g_new(struct link, deployment->server_count)
                                                    : NULL,
        .owed_deletes = deployment_replays_deletes(deployment) ? g_new(uint8_t, key_count) : NULL,
        .world = new_world(deployment),
        .pristine_world = new_world(deployment),
        .wiped_ns = g_new0(int64_t, deployment->host_names->len),
        .key_groups = key_groups,
        .key_events = key_count > 1 && !deployment_keys_interact(deployment)
                          ? g_new(uint32_t, key_groups)
                          : NULL,
        .held_steps = g_array_new(FALSE, FALSE, sizeof(struct held_step)),
        .views = deployment_has_views(deployment) ? g_new0(struct view, deployment->clients) : NULL,
        .operations = POOL_OF(struct operation),
    };
    cache->operations.item_bytes +=
        (deployment->mirrors * sizeof(struct mirror_request) + 7) / 8 * 8;
    if (deployment->awaits_warmth)
        cache->world->model = cache->warmths = g_new0(struct warmth, deployment->server_count);
    contents_init(&cache->contents, deployment, key_count);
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
    pool_free(&cache->operations);
    g_free(cache->key_events);
    g_array_unref(cache->held_steps);
    forget_views(cache);
    g_free(cache->views);
    contents_clear(&cache->contents);
    g_free(cache->wiped_ns);
    g_free(cache->warmths);
    g_free(cache->links);
    g_free(cache->owed_deletes);
    world_free(cache->pristine_world);
    world_free(cache->world);
    g_free(cache);
}

/* Returns whether it has lost its streams. */
static bool reset_world(struct cache *cache)
{
    struct world *world = cache->world;
    /* Copying costs more than an episode of one key, so it is kept for a world that changed. */
    if (world->occurrences || is_given(&cache->settings->service_time)) {
        world_copy(world, cache->pristine_world);
        memset(cache->wiped_ns, 0, world->host_count * sizeof *cache->wiped_ns);
        g_array_set_size(cache->held_steps, 0);
        return true;
    }
    event_queue_clear(world->queue);
    world->now_ns = world->fast_forwarded_ns = 0;
    return false;
}

static void draw_streams(struct cache *cache)
{
    world_seed(cache->world, random_bits(cache->random), 0);
    cache->hazard_to_error = random_exponential(cache->random);
    cache->has_streams = true;
}

void cache_reset(struct cache *cache, const uint32_t *key_numbers)
{
    /* The short runs of one key go on with their streams, since new ones would cost a tenth. */
    if (reset_world(cache) || cache->contents.key_count > 1 || !cache->has_streams)
        draw_streams(cache);
    cache->key_numbers = key_numbers;
    cache->clock_seed = random_bits(cache->random);
    cache->origin_busy_until_ns = 0;
    cache->pending_events = 0;
    cache->next_fault_ns = 0;
    if (cache->key_events)
        memset(cache->key_events, 0, cache->key_groups * sizeof *cache->key_events);
    if (cache->links)
        memset(cache->links, 0, cache->deployment->server_count * sizeof *cache->links);
    if (cache->owed_deletes)
        memset(cache->owed_deletes, 0, cache->contents.key_count);
    pool_clear(&cache->operations);
    forget_views(cache);
    contents_reset(&cache->contents, cache->random);
}

void cache_clone(struct cache *to, const struct cache *from)
{
    world_copy(to->world, from->world);
    draw_streams(to);
    memcpy(to->wiped_ns, from->wiped_ns, from->world->host_count * sizeof *to->wiped_ns);
    if (from->warmths)
        memcpy(to->warmths, from->warmths, from->deployment->server_count * sizeof *to->warmths);
    if (from->key_events)
        memcpy(to->key_events, from->key_events, from->key_groups * sizeof *to->key_events);
    if (from->links)
        memcpy(to->links, from->links, from->deployment->server_count * sizeof *to->links);
    if (from->owed_deletes)
        memcpy(to->owed_deletes, from->owed_deletes, from->contents.key_count);
    g_array_set_size(to->held_steps, 0);
    g_array_append_vals(to->held_steps, from->held_steps->data, from->held_steps->len);
    route_clone(to, from);
    contents_clone(&to->contents, &from->contents);
    pool_copy(&to->operations, &from->operations);
    to->key_numbers = from->key_numbers;
    to->clock_seed = from->clock_seed;
    to->lease_tokens = from->lease_tokens;
    to->origin_busy_until_ns = from->origin_busy_until_ns;
    to->pending_events = from->pending_events;
    to->next_fault_ns = 0;
}

static void count_event(struct cache *cache, struct operation *operation, int change)
{
    cache->pending_events += (uint32_t)change;
    operation->events += (uint16_t)change;
    if (cache->key_events)
        cache->key_events[operation->key & (cache->key_groups - 1)] += (uint32_t)change;
}

static struct operation *operation_at(const struct cache *cache, uint32_t index)
{
    return (struct operation *)((char *)cache->operations.items +
                                (size_t)index * cache->operations.item_bytes);
}

static void release_if_idle(struct cache *cache, const struct operation *operation)
{
    if (!operation->events)
        pool_give_back(&cache->operations, operation->index);
}

/* Field by field: clearing the whole first would cost a twentieth of an operation. */
static struct operation *new_operation(struct cache *cache, enum operation_type type,
                                       uint32_t client, uint32_t mirrors, int64_t now_ns)
{
    uint32_t index = pool_take(&cache->operations);
    struct operation *operation = operation_at(cache, index);
    operation->index = index;
    operation->client = client;
    operation->type = type;
    operation->events = 0;
    operation->mirrors = (struct progress){.unsent = (uint16_t)mirrors};
    operation->lease_waits = 0;
    operation->fast_forwarded_ns = 0;
    operation->began_ns = operation->now_ns = now_ns;
    return operation;
}

struct operation *operation_after(struct cache *cache, const struct operation *cause,
                                  enum operation_type type, uint32_t mirrors)
{
    struct operation *operation = new_operation(cache, type, cause->client, mirrors, cause->now_ns);
    operation->key = cause->key;
    operation->record = cause->record;
    operation->began_ns = cause->began_ns;
    operation->fast_forwarded_ns = cause->fast_forwarded_ns;
    cache->hooks.follows(cache->hooks.context, operation, cause);
    return operation;
}

struct operation *operation_fork(struct cache *cache, const struct operation *cause,
                                 enum operation_type type)
{
    struct operation *fork = operation_after(cache, cause, type, 0);
    fork->mirrors = cause->mirrors;
    fork->lease_waits = cause->lease_waits;
    fork->item = cause->item;
    memcpy(fork->requests, cause->requests, cache->mirrors * sizeof *fork->requests);
    return fork;
}

static void take_step(struct cache *cache, struct operation *operation, uint32_t step,
                      int64_t at_ns)
{
    operation->now_ns = at_ns;
    switch (step) {
    case STEP_SEND:
        transport_send(cache, operation);
        break;
    case STEP_REPLIES:
        transport_replies(cache, operation);
        break;
    case STEP_RETURN:
        if (sender_can_take(cache, operation, STEP_RETURN))
            application_conclude(cache, operation);
        break;
    case STEP_LOAD:
        application_join_origin(cache, operation);
        break;
    case STEP_ORIGIN_READ:
        application_read_origin(cache, operation);
        break;
    case STEP_LOADED:
    case STEP_LOAD_FAILED:
        application_loaded(cache, operation, step == STEP_LOADED);
        break;
    default:
        node_serve(cache, operation, step);
    }
}

G_GNUC_NO_INLINE void operation_defer(struct cache *cache, struct operation *operation,
                                      uint32_t step, int64_t at_ns)
{
    cache->alone_until_ns = 0;
    if (!operation->events)
        operation->unheld_until_ns = 0;
    count_event(cache, operation, 1);
    struct held_step held = {.event = {at_ns, step, operation->index}};
    held.id = event_queue_push(cache->world->queue, held.event);
    if (faults_in_force(cache->world) && at_ns >= cache_next_fault_ns(cache))
        g_array_append_val(cache->held_steps, held);
    else
        operation->unheld_until_ns = MAX(operation->unheld_until_ns, at_ns);
}

G_GNUC_NO_INLINE void operation_start(struct cache *cache, struct operation *operation,
                                      int64_t at_ns)
{
    if (at_ns == operation->now_ns || operation_is_due(cache, operation, STEP_SEND, at_ns))
        transport_send(cache, operation);
    release_if_idle(cache, operation);
}

G_GNUC_NO_INLINE bool sender_is_running(struct cache *cache, struct operation *operation,
                                        enum step step)
{
    uint32_t sender = operation->client;
    enum process_state process = cache->world->hosts[sender].process;
    bool is_on_disk = operation->type == OPERATION_REPLAY;
    bool forgotten = cache->wiped_ns[sender] > operation->began_ns && !is_on_disk;
    if (process == PROCESS_RUNNING && !forgotten)
        return true;
    int64_t resumes_ns = faults_kind_end_ns(cache->world, sender,
                                            process == PROCESS_PAUSED ? FAULT_PAUSE : FAULT_CRASH);
    if (!forgotten && resumes_ns < TIME_NEVER)
        operation_defer(cache, operation, step, resumes_ns);
    else if (is_on_disk)
        relay_end_replay(cache, operation);
    else
        notify(cache, operation, NOTICE_LOST, NO_SERVER);
    return false;
}

static void make_room(struct cache *cache)
{
    if (cache->operations.used + SPARE_OPERATIONS > cache->operations.capacity)
        pool_reserve(&cache->operations, 2 * (cache->operations.used + SPARE_OPERATIONS));
}

static void wipe(struct cache *cache, uint32_t host)
{
    cache->wiped_ns[host] = cache->world->now_ns;
    if (host < cache->deployment->server_count)
        contents_flush(&cache->contents, host);
    else if (cache->views)
        route_forget(cache, host);
}

static G_GNUC_NO_INLINE bool run_event(struct cache *cache, int64_t until_ns)
{
    struct world_event event = {0};
    if (!world_next(cache->world, until_ns, &event))
        return false;
    if (event.kind == WORLD_FAULT_BEGAN && cache->deployment->empties[event.subject])
        wipe(cache, event.host);
    if (event.kind == WORLD_FAULT_ENDED && event.change == CHANGE_RESTARTED && cache->warmths &&
        event.host < cache->deployment->server_count)
        cache->warmths[event.host] = (struct warmth){0};
    bool changes_host = event.kind == WORLD_FAULT_BEGAN || event.kind == WORLD_FAULT_ENDED;
    if (changes_host)
        turnover_note_fault(cache, event.host);
    if (changes_host || event.kind == WORLD_ROLLOUT_ENDED) {
        cache->hooks.fault_changed(cache->hooks.context, &event);
        return true;
    }
    make_room(cache);
    cache->alone_until_ns = 0;
    struct operation *operation = operation_at(cache, event.subject);
    count_event(cache, operation, -1);
    take_step(cache, operation, event.kind, cache->world->now_ns);
    release_if_idle(cache, operation);
    return true;
}

int64_t cache_next_fault_ns(struct cache *cache)
{
    if (!cache->deployment->plan)
        return TIME_NEVER;
    if (cache->next_fault_ns <= cache->world->now_ns ||
        cache->occurrences_seen != cache->world->occurrences) {
        cache->next_fault_ns = faults_next_timer_ns(cache->world);
        cache->occurrences_seen = cache->world->occurrences;
    }
    return cache->next_fault_ns;
}

/* Whether an operation's steps, if taken early, could change or miss nothing else. */
static bool is_alone(const struct cache *cache, uint32_t key)
{
    if (cache->replicates)
        return false;
    return !cache->pending_events ||
           (cache->key_events && !cache->key_events[key & (cache->key_groups - 1)]);
}

bool cache_step(struct cache *cache, int64_t until_ns)
{
    if (cache->pending_events || cache_next_fault_ns(cache) <= until_ns)
        return run_event(cache, until_ns);
    cache->world->now_ns = until_ns;
    return false;
}

struct operation *cache_begin(struct cache *cache, struct arrival arrival)
{
    uint32_t client = cache->deployment->server_count + arrival.client;
    if (!world_running(cache->world, client))
        return NULL; /* A dead or frozen application asks for nothing, and cannot change the origin.
                      */
    make_room(cache);
    struct operation *operation =
        new_operation(cache, OPERATION_READ, client, cache->all_mirrors, arrival.at_ns);
    operation->key = arrival.key;
    operation->record = contents_record(&cache->contents, operation->key);
    if (G_UNLIKELY(!operation->record))
        operation->record = contents_add(&cache->contents, operation->key,
                                         cache_key_number(cache, operation), cache->random);
    if (arrival.kind != REQUEST_GET)
        application_write(cache, operation, arrival.kind);
    return operation;
}

struct operation *cache_begin_probe(struct cache *cache, uint32_t server)
{
    make_room(cache);
    struct operation *probe = new_operation(cache, OPERATION_PROBE, cache->deployment->server_count,
                                            1, cache->world->now_ns);
    probe->key = probe->record = 0;
    probe->requests[0].server = server;
    return probe;
}

__attribute__((flatten)) void cache_start(struct cache *cache, struct operation *operation,
                                          int64_t next_ns)
{
    int64_t fault_ns = cache_next_fault_ns(cache);
    cache->alone_until_ns = is_alone(cache, operation->key) ? MIN(next_ns, fault_ns) : 0;
    transport_send(cache, operation);
    release_if_idle(cache, operation);
}

int64_t cache_held_steps_end_ns(struct cache *cache)
{
    int64_t change_ns = cache_next_fault_ns(cache), end_ns = cache->world->now_ns;
    struct held_step *steps = (struct held_step *)cache->held_steps->data;
    guint kept = 0;
    for (guint i = 0; i < cache->held_steps->len; i++) {
        int64_t at_ns = steps[i].event.at_ns;
        end_ns = at_ns < change_ns ? MAX(end_ns, at_ns) : end_ns;
        if (at_ns >= cache->world->now_ns)
            steps[kept++] = steps[i];
    }
    g_array_set_size(cache->held_steps, kept);
    return end_ns;
}

int64_t cache_backlog_end_ns(struct cache *cache)
{
    int64_t change_ns = cache_next_fault_ns(cache);
    int64_t end_ns = MAX(cache->world->now_ns, cache->origin_busy_until_ns);
    for (uint32_t server = 0; server < cache->deployment->server_count; server++) {
        int64_t until_ns = cache->world->hosts[server].busy_until_ns;
        if (cache->links)
            until_ns = MAX(until_ns, MAX(cache->links[server].inbound_until_ns,
                                         cache->links[server].outbound_until_ns));
        end_ns = until_ns < change_ns ? MAX(end_ns, until_ns) : end_ns;
    }
    return end_ns;
}

void cache_fast_forward(struct cache *cache, int64_t fast_forwarded_ns)
{
    struct world *world = cache->world;
    int64_t change_ns = cache_next_fault_ns(cache);
    /* First, since a fault ends before what has waited for that. */
    faults_fast_forward(world, fast_forwarded_ns);
    cache->next_fault_ns = 0;
    for (guint i = 0; i < cache->held_steps->len; i++) {
        struct held_step *held = &g_array_index(cache->held_steps, struct held_step, i);
        if (held->event.at_ns < change_ns || !event_queue_cancel(world->queue, held->id))
            continue;
        /* A reply must not overtake its request, which may be slow but land before the change. */
        struct operation *operation = operation_at(cache, held->event.subject);
        int64_t shift_ns =
            CLAMP(held->event.at_ns - operation->unheld_until_ns, 0, fast_forwarded_ns);
        held->event.at_ns -= shift_ns;
        held->id = event_queue_push(world->queue, held->event);
        bool lands = !(held->event.kind & ~cache->all_mirrors);
        operation->fast_forwarded_ns += lands ? 0 : shift_ns;
    }
    for (struct host *host = world->hosts; host < world->hosts + world->host_count; host++)
        host->busy_until_ns -= host->busy_until_ns >= change_ns ? fast_forwarded_ns : 0;
}

struct contents *cache_contents(struct cache *cache)
{
    return &cache->contents;
}

uint32_t cache_key_number(const struct cache *cache, const struct operation *operation)
{
    return cache->key_numbers ? cache->key_numbers[operation->key] : operation->key;
}

struct world *cache_world(const struct cache *cache)
{
    return cache->world;
}

uint32_t cache_senders(const struct cache *cache, uint32_t server, uint32_t most)
{
    const struct world *world = cache->world;
    uint32_t senders = 0;
    for (uint32_t client = cache->deployment->server_count;
         client < world->host_count && senders < most && world_running(world, server); client++)
        senders += world_running(world, client) && request_can_pass(world, client, server);
    return senders;
}

double cache_ejected_share(const struct cache *cache)
{
    return cache->ejected_pairs /
           ((double)cache->deployment->clients * cache->deployment->server_count);
}
