/* Each client's choice of a server, by its own view of which are alive. */
#include <string.h>

#include "models/memcached/cache/state.h"
#include "sim/world/tcp.h"

static struct view *view_of(const struct cache *cache, uint32_t client_host)
{
    return &cache->views[client_host - cache->deployment->server_count];
}

struct node_health *route_health(const struct cache *cache, const struct operation *operation,
                                 uint32_t server)
{
    if (!cache->views || operation_is_relayed(operation->type))
        return NULL;
    struct node_health *health = view_of(cache, operation->client)->health;
    return health ? &health[server] : NULL;
}

const struct node_health *cache_view(const struct cache *cache, uint32_t client_host)
{
    return cache->views ? view_of(cache, client_host)->health : NULL;
}

int64_t cache_next_look_ns(const struct cache *cache, uint32_t client)
{
    return cache->views[client].ejected_count ? cache->views[client].review_ns : TIME_NEVER;
}

static void set_ejected(struct cache *cache, struct view *view, uint32_t server, bool ejected,
                        int64_t now_ns)
{
    int change = ejected ? 1 : -1;
    view->ejected[server] = ejected;
    view->ejected_count += (uint32_t)change;
    cache->ejected_pairs += (uint32_t)change;
    turnover_note_ejection(cache, server, change, now_ns);
}

/* Takes back the servers whose time is up. */
static void review(struct cache *cache, const struct operation *operation)
{
    const struct health_policy *policy = &cache->deployment->client.health;
    struct view *view = view_of(cache, operation->client);
    bool *ejected = view->ejected;
    view->review_ns = TIME_NEVER;
    const bool *end = ejected + cache->deployment->server_count;
    for (const bool *out = ejected; (out = memchr(out, true, (size_t)(end - out))); out++) {
        uint32_t server = (uint32_t)(out - ejected);
        struct node_health *health = &view->health[server];
        if (health_takes_back(health, policy, cache->world, operation->client, server,
                              operation->now_ns, cache->random)) {
            set_ejected(cache, view, server, false, operation->now_ns);
            notify(cache, operation, NOTICE_RETURN, server);
        }
        if (ejected[server])
            view->review_ns = MIN(view->review_ns, health->avoid_until_ns);
    }
}

/* `ejected` is NULL to place the key as if all were well. */
static uint32_t locate(const struct cache *cache, const struct operation *operation,
                       uint32_t mirror, uint32_t era, const bool *ejected)
{
    const struct deployment *deployment = cache->deployment;
    uint32_t kind = deployment->scheme_count > 1 && operation->type != OPERATION_FORWARD
                        ? (operation->client - deployment->server_count) % deployment->scheme_count
                        : 0;
    const struct server_list *list = deployment_list(deployment, era, mirror);
    const struct placement *placement = list->maps[kind]->placement;
    uint32_t key = cache_key_number(cache, operation);
    size_t node = era || kind ? key_map_locate(list->maps[kind], &deployment->traffic, key)
                              : contents_home_server(&cache->contents, operation->record, mirror) -
                                    list->first_server;
    if (ejected && (ejected[list->first_server + node] ||
                    !placement_moves_only_ejected(list->schemes[kind]))) {
        char name[KEY_NAME_BYTES];
        size_t length = traffic_key_name(&deployment->traffic, key, name);
        node = placement_locate_without(placement, name, length, ejected + list->first_server);
    }
    return node < list->nodes ? list->first_server + (uint32_t)node : NO_SERVER;
}

uint32_t route_home(const struct cache *cache, const struct operation *operation, uint32_t mirror)
{
    return locate(cache, operation, mirror, route_era(cache->deployment, operation), NULL);
}

bool route_has_ejected(const struct cache *cache, const struct operation *operation,
                       uint32_t mirrors)
{
    const bool *ejected = view_of(cache, operation->client)->ejected;
    FOR_EACH_MIRROR (mirror, mirrors)
        if (!ejected[operation->requests[mirror].server])
            return false;
    return true;
}

static bool is_avoided(const struct cache *cache, const struct operation *operation,
                       uint32_t server)
{
    return operation->now_ns < route_health(cache, operation, server)->avoid_until_ns;
}

uint32_t route(struct cache *cache, const struct operation *operation, uint32_t mirror,
               uint32_t era)
{
    const struct deployment *deployment = cache->deployment;
    if (!route_health(cache, operation, 0))
        return locate(cache, operation, mirror, era, NULL);
    const struct view *view = view_of(cache, operation->client);
    if (view->ejected_count && operation->now_ns >= view->review_ns)
        review(cache, operation);
    bool rehashes = view->ejected_count && deployment->client.on_failure == ON_FAILURE_REHASH;
    uint32_t server = locate(cache, operation, mirror, era, rehashes ? view->ejected : NULL);
    if (server != NO_SERVER && deployment->gutter_nodes && is_avoided(cache, operation, server))
        server = deployment->first_gutter + mirror * deployment->gutter_nodes +
                 cache_key_number(cache, operation) % deployment->gutter_nodes;
    return server == NO_SERVER || is_avoided(cache, operation, server) ? NO_SERVER : server;
}

void cache_warm_substitutes(struct cache *cache, uint32_t key)
{
    const struct deployment *deployment = cache->deployment;
    struct operation asking = {.key = key};
    asking.record =
        contents_add(&cache->contents, key, cache_key_number(cache, &asking), cache->random);
    g_autofree bool *ejected = g_new0(bool, deployment->server_count);
    for (uint32_t mirror = 0; mirror < cache->mirrors; mirror++) {
        uint32_t home = contents_home_server(&cache->contents, asking.record, mirror);
        ejected[home] = true;
        uint32_t server = locate(cache, &asking, mirror, 0, ejected);
        /* Any operation but a delete leaves a value behind. */
        if (server == NO_SERVER || random_chance(cache->random, deployment->traffic.mix.delete))
            continue;
        uint32_t copy = contents_find(
            &cache->contents, contents_home(&cache->contents, asking.record, mirror), server);
        contents_store(&cache->contents, copy, (struct copy){.state = COPY_VALUE}, 0);
    }
}

static void learn_failure(struct cache *cache, const struct operation *operation, uint32_t mirror)
{
    uint32_t server = operation->requests[mirror].server;
    struct view *view = view_of(cache, operation->client);
    if (!view->health) {
        view->health = g_new0(struct node_health, cache->deployment->server_count);
        view->ejected = g_new0(bool, cache->deployment->server_count);
    }
    struct node_health *health = &view->health[server];
    const struct client_policy *policy = &cache->deployment->client;
    bool timed_out = operation->mirrors.timed_out >> mirror & 1;
    bool connected = !(operation->mirrors.unconnected >> mirror & 1);
    int64_t timeout_ns = connected ? policy->timeout_ns : policy->connect_timeout_ns;
    /* A client without a timeout of its own has waited for TCP, and the ideal one hardly at all. An
     * error of `error-rate` stands for the kind that the client counts. */
    struct request_failure failure = {timed_out ? CLAMP(timeout_ns, 1, TCP_GIVE_UP_NS) : 0,
                                      connected && !(operation->mirrors.errors >> mirror & 1)};
    if (view->ejected[server] ||
        !health_on_failure(health, &policy->health, failure, operation->now_ns, cache->random))
        return;
    if (policy->health.returns_in_rounds)
        health_await_round(health, &policy->health, &view->round_ns, operation->now_ns,
                           cache->world->fast_forwarded_ns);

    view->review_ns =
        view->ejected_count ? MIN(view->review_ns, health->avoid_until_ns) : health->avoid_until_ns;
    set_ejected(cache, view, server, true, operation->now_ns);
    notify(cache, operation, NOTICE_EJECTION, server);
}

G_GNUC_NO_INLINE void route_learn(struct cache *cache, const struct operation *operation)
{
    FOR_EACH_MIRROR (mirror, operation->mirrors.round) {
        uint32_t server = operation->requests[mirror].server;
        if (server == NO_SERVER)
            continue;
        struct node_health *health = route_health(cache, operation, server);
        if (!(operation_successes(operation) >> mirror & 1))
            learn_failure(cache, operation, mirror);
        else if (health)
            health_on_success(health);
    }
}

void route_forget(struct cache *cache, uint32_t client_host)
{
    struct view *view = view_of(cache, client_host);
    for (uint32_t server = 0; view->ejected_count; server++)
        if (view->ejected[server])
            set_ejected(cache, view, server, false, cache->world->now_ns);
    g_free(view->health);
    g_free(view->ejected);
    *view = (struct view){0};
}

void route_clone(struct cache *to, const struct cache *from)
{
    size_t servers = from->deployment->server_count;
    for (uint32_t client = 0; from->views && client < from->deployment->clients; client++) {
        route_forget(to, (uint32_t)servers + client);
        struct view *view = &to->views[client];
        *view = from->views[client];
        view->health = g_memdup2(view->health, servers * sizeof *view->health);
        view->ejected = g_memdup2(view->ejected, servers * sizeof *view->ejected);
    }
    to->ejected_pairs = from->ejected_pairs;
}
