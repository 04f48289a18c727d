/* Each client's choice of a server, by its own view of which are alive. */
#include <string.h>

#include "models/memcached/cache/state.h"

static size_t first_pair(const struct cache *cache, uint32_t client_host)
{
    return (size_t)(client_host - cache->deployment->server_count) *
           cache->deployment->server_count;
}

static struct view *view_of(const struct cache *cache, uint32_t client_host)
{
    return &cache->views[client_host - cache->deployment->server_count];
}

struct node_health *route_health(const struct cache *cache, const struct exchange *exchange,
                                 uint32_t server)
{
    bool has_view = cache->health && exchange->errand != ERRAND_FORWARD;
    return has_view ? &cache->health[first_pair(cache, exchange->client) + server] : NULL;
}

/* Takes back the servers whose time is up. */
static void review(struct cache *cache, const struct exchange *exchange)
{
    const struct client_policy *policy = &cache->deployment->client;
    struct view *view = view_of(cache, exchange->client);
    bool *ejected = &cache->ejected[first_pair(cache, exchange->client)];
    view->review_ns = TIME_NEVER;
    const bool *end = ejected + cache->deployment->server_count;
    for (const bool *out = ejected; (out = memchr(out, true, (size_t)(end - out))); out++) {
        uint32_t server = (uint32_t)(out - ejected);
        struct node_health *health = route_health(cache, exchange, server);
        bool due = exchange->now_ns >= health->avoid_until_ns;
        if (due && policy->reconnects_unseen &&
            !request_would_connect(cache->world, exchange->client, server)) {
            health_eject(health, policy, exchange->now_ns, cache->random);
        } else if (due) {
            ejected[server] = false;
            view->ejected--;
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
    uint32_t home = contents_home_server(&cache->contents, exchange->record, mirror);
    if (!era && !kind && (!ejected || (!ejected[home] && placement_moves_only_ejected(placement))))
        return home;
    char name[KEY_NAME_BYTES];
    size_t length = traffic_key_name(&deployment->traffic, key_number(cache, exchange), name);
    size_t node = placement_locate_without(placement, name, length,
                                           ejected ? ejected + list->first_server : NULL);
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
    if (view->ejected && exchange->now_ns >= view->review_ns)
        review(cache, exchange);
    bool rehashes = view->ejected && deployment->client.on_failure == ON_FAILURE_REHASH;
    uint32_t server =
        locate(cache, exchange, mirror, era,
               rehashes ? &cache->ejected[first_pair(cache, exchange->client)] : NULL);
    if (server != NO_SERVER && deployment->gutter_nodes && is_avoided(cache, exchange, server))
        server = deployment->first_gutter + mirror * deployment->gutter_nodes +
                 key_number(cache, exchange) % deployment->gutter_nodes;
    return server == NO_SERVER || is_avoided(cache, exchange, server) ? NO_SERVER : server;
}

void route_learn(struct cache *cache, const struct exchange *exchange)
{
    FOR_EACH_MIRROR (mirror, exchange->mirrors.round) {
        uint32_t server = exchange->legs[mirror].server;
        struct node_health *health =
            server == NO_SERVER ? NULL : route_health(cache, exchange, server);
        if (!health)
            continue;
        if (successes(exchange) >> mirror & 1) {
            health_on_success(health);
            continue;
        }
        bool *ejected = &cache->ejected[first_pair(cache, exchange->client) + server];
        if (!*ejected && health_on_failure(health, &cache->deployment->client,
                                           exchange->mirrors.timed_out >> mirror & 1,
                                           exchange->now_ns, cache->random)) {
            struct view *view = view_of(cache, exchange->client);
            *ejected = true;
            view->review_ns = view->ejected++ ? MIN(view->review_ns, health->avoid_until_ns)
                                              : health->avoid_until_ns;
            remember(cache, exchange, HAPPENED_EJECTION, server);
        }
    }
}

void route_forget(struct cache *cache, uint32_t client_host)
{
    if (!cache->health)
        return;
    size_t servers = cache->deployment->server_count;
    memset(&cache->health[first_pair(cache, client_host)], 0, servers * sizeof *cache->health);
    memset(&cache->ejected[first_pair(cache, client_host)], 0, servers * sizeof *cache->ejected);
    *view_of(cache, client_host) = (struct view){0};
}
