/* Each client's choice of a server, by its own view of which are alive. */
#include <string.h>

#include "models/memcached/cache/state.h"

static struct view *view_of(const struct cache *cache, uint32_t client_host)
{
    return &cache->views[client_host - cache->deployment->server_count];
}

struct node_health *route_health(const struct cache *cache, const struct exchange *exchange,
                                 uint32_t server)
{
    if (!cache->views || exchange->errand == ERRAND_FORWARD)
        return NULL;
    struct node_health *health = view_of(cache, exchange->client)->health;
    return health ? &health[server] : NULL;
}

/* Takes back the servers whose time is up. */
static void review(struct cache *cache, const struct exchange *exchange)
{
    const struct client_policy *policy = &cache->deployment->client;
    struct view *view = view_of(cache, exchange->client);
    bool *ejected = view->ejected;
    view->review_ns = TIME_NEVER;
    const bool *end = ejected + cache->deployment->server_count;
    for (const bool *out = ejected; (out = memchr(out, true, (size_t)(end - out))); out++) {
        uint32_t server = (uint32_t)(out - ejected);
        struct node_health *health = &view->health[server];
        bool due = exchange->now_ns >= health->avoid_until_ns;
        if (due && policy->reconnects_unseen &&
            !request_would_connect(cache->world, exchange->client, server)) {
            health_eject(health, policy, exchange->now_ns, cache->random);
        } else if (due) {
            ejected[server] = false;
            view->ejected_count--;
            cache->ejected_pairs--;
            remember(cache, exchange, HAPPENED_RETURN, server);
        }
        if (ejected[server])
            view->review_ns = MIN(view->review_ns, health->avoid_until_ns);
    }
}

/* `ejected` is NULL to place the key as if all were well. */
static uint32_t locate(const struct cache *cache, const struct exchange *exchange, uint32_t mirror,
                       uint32_t era, const bool *ejected)
{
    const struct deployment *deployment = cache->deployment;
    uint32_t kind = deployment->scheme_count > 1 && exchange->errand != ERRAND_FORWARD
                        ? (exchange->client - deployment->server_count) % deployment->scheme_count
                        : 0;
    const struct server_list *list = deployment_list(deployment, era, mirror);
    const struct placement *placement = list->maps[kind]->placement;
    uint32_t key = key_number(cache, exchange);
    size_t node = era || kind ? key_map_locate(list->maps[kind], &deployment->traffic, key)
                              : contents_home_server(&cache->contents, exchange->record, mirror) -
                                    list->first_server;
    if (ejected &&
        (ejected[list->first_server + node] || !placement_moves_only_ejected(placement))) {
        char name[KEY_NAME_BYTES];
        size_t length = traffic_key_name(&deployment->traffic, key, name);
        node = placement_locate_without(placement, name, length, ejected + list->first_server);
    }
    return node < list->nodes ? list->first_server + (uint32_t)node : NO_SERVER;
}

static bool is_avoided(const struct cache *cache, const struct exchange *exchange, uint32_t server)
{
    return exchange->now_ns < route_health(cache, exchange, server)->avoid_until_ns;
}

uint32_t route(struct cache *cache, const struct exchange *exchange, uint32_t mirror, uint32_t era)
{
    const struct deployment *deployment = cache->deployment;
    if (!route_health(cache, exchange, 0))
        return locate(cache, exchange, mirror, era, NULL);
    const struct view *view = view_of(cache, exchange->client);
    if (view->ejected_count && exchange->now_ns >= view->review_ns)
        review(cache, exchange);
    bool rehashes = view->ejected_count && deployment->client.on_failure == ON_FAILURE_REHASH;
    uint32_t server = locate(cache, exchange, mirror, era, rehashes ? view->ejected : NULL);
    if (server != NO_SERVER && deployment->gutter_nodes && is_avoided(cache, exchange, server))
        server = deployment->first_gutter + mirror * deployment->gutter_nodes +
                 key_number(cache, exchange) % deployment->gutter_nodes;
    return server == NO_SERVER || is_avoided(cache, exchange, server) ? NO_SERVER : server;
}

static void learn_failure(struct cache *cache, const struct exchange *exchange, uint32_t server,
                          bool timed_out)
{
    struct view *view = view_of(cache, exchange->client);
    if (!view->health) {
        view->health = g_new0(struct node_health, cache->deployment->server_count);
        view->ejected = g_new0(bool, cache->deployment->server_count);
    }
    struct node_health *health = &view->health[server];
    if (view->ejected[server] || !health_on_failure(health, &cache->deployment->client, timed_out,
                                                    exchange->now_ns, cache->random))
        return;
    view->ejected[server] = true;
    view->review_ns = view->ejected_count++ ? MIN(view->review_ns, health->avoid_until_ns)
                                            : health->avoid_until_ns;
    cache->ejected_pairs++;
    remember(cache, exchange, HAPPENED_EJECTION, server);
}

void route_learn(struct cache *cache, const struct exchange *exchange)
{
    FOR_EACH_MIRROR (mirror, exchange->mirrors.round) {
        uint32_t server = exchange->legs[mirror].server;
        if (server == NO_SERVER)
            continue;
        struct node_health *health = route_health(cache, exchange, server);
        if (!(successes(exchange) >> mirror & 1))
            learn_failure(cache, exchange, server, exchange->mirrors.timed_out >> mirror & 1);
        else if (health)
            health_on_success(health);
    }
    if (cache->background && exchange->mirrors.round & ~successes(exchange))
        background_review(cache, exchange->client, exchange->now_ns);
}

void route_forget(struct cache *cache, uint32_t client_host)
{
    struct view *view = view_of(cache, client_host);
    cache->ejected_pairs -= view->ejected_count;
    g_free(view->health);
    g_free(view->ejected);
    *view = (struct view){0};
}
