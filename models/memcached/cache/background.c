#include <math.h>

#include "models/memcached/cache/state.h"

/* A read, and its fill. */
enum { MOST_ROUNDS = 2 };

bool background_applies(const struct deployment *deployment)
{
    const struct memcached_config *config = deployment->config;
    const struct memcached_settings *settings = &config->memcached;
    int64_t timeout_ns = deployment->client.timeout_ns;
    bool can_time_out = timeout_ns != TIMEOUT_IDEAL && timeout_ns < TIME_NEVER &&
                        (config->network.loss > 0 ||
                         slowest_round_trip_ns(&config->network, 1 - 1e-12) > (double)timeout_ns);
    bool asks_by_contents = settings->leases || settings->read_repair ||
                            is_given(&settings->replication_lag) || deployment->scheme_count > 1;
    return deployment_has_views(deployment) && !deployment_contention(deployment) &&
           !can_time_out && !asks_by_contents;
}

double background_share(const struct deployment *deployment)
{
    double nodes = deployment->lists->nodes;
    double in_flight = deployment->traffic.rate_per_s / deployment->clients *
                       slowest_round_trip_ns(&deployment->config->network, 0.5) / NS_PER_S;
    /* After an error a client is alert until its next request to that node. */
    double share = deployment->config->memcached.error_rate / nodes * deployment->mirrors *
                   (MOST_ROUNDS + in_flight + nodes);
    for (uint32_t i = 0; i < deployment_fault_count(deployment); i++) {
        const struct fault *fault = &deployment->plan->faults[i];
        share += fault_rate_per_s(fault) / NS_PER_S *
                 distribution_mean_ns(&fault->config->duration) *
                 (fault->kind != FAULT_CRASH || !deployment->client.failure_limit);
    }
    return fmin(share, 1);
}

void background_start(struct cache *cache, uint32_t first_key, uint32_t stride)
{
    const struct deployment *deployment = cache->deployment;
    double worst_hazard = 0;
    for (uint32_t server = 0; server < deployment->server_count; server++)
        worst_hazard = fmax(worst_hazard, deployment_load(deployment, 0, server)->error_hazard);
    cache->background = g_new(struct background, 1);
    *cache->background = (struct background){
        .first_key = first_key,
        .stride = stride,
        .mean_gap_ns = (double)NS_PER_S * deployment->clients / deployment->traffic.rate_per_s,
        .doubtful_share = -expm1(-worst_hazard * MOST_ROUNDS * deployment->mirrors),
        .clients = g_new0(struct background_client, deployment->clients),
        .due_ns = g_new0(int64_t, 2 * (size_t)deployment->clients),
    };
    background_review_all(cache, 0);
}

void background_free(struct background *background)
{
    g_free(background->clients);
    g_free(background->due_ns);
    g_free(background);
}

static bool is_disturbed(const struct cache *cache, uint32_t client_host, uint32_t server)
{
    const struct world *world = cache->world;
    if (!world->hosts[client_host].effects && !world->hosts[server].effects)
        return false;
    bool waits_it_out = cache->deployment->client.timeout_ns == TIME_NEVER &&
                        world->hosts[server].process == PROCESS_PAUSED &&
                        request_would_connect(world, client_host, server);
    return !waits_it_out;
}

/* When the client may next send to a server that is disturbed, or that it does not believe well. */
static int64_t alert_from_ns(const struct cache *cache, uint32_t client, int64_t now_ns)
{
    const struct deployment *deployment = cache->deployment;
    const struct node_health *known = cache->views[client].health;
    int64_t from_ns = TIME_NEVER;
    bool avoids = false;
    for (uint32_t server = 0; server < deployment->server_count && from_ns > now_ns; server++) {
        if (server == deployment->first_gutter && !avoids)
            break;
        struct node_health health = known ? known[server] : (struct node_health){0};
        avoids |= health.avoid_until_ns > now_ns;
        if (!health_is_clean(&health) ||
            (health.failed_since_flush && cache->settings->flush_on_rejoin) ||
            is_disturbed(cache, deployment->server_count + client, server))
            from_ns = MIN(from_ns, health.avoid_until_ns);
    }
    return MAX(from_ns, now_ns);
}

static int64_t draw_after_ns(struct cache *cache, int64_t from_ns, double share)
{
    double gap_ns = cache->background->mean_gap_ns * random_exponential(cache->random);
    return gap_ns < share * (double)(TIME_NEVER - from_ns) ? from_ns + (int64_t)(gap_ns / share)
                                                           : TIME_NEVER;
}

void background_review(struct cache *cache, uint32_t client_host, int64_t now_ns)
{
    struct background *background = cache->background;
    uint32_t client = client_host - cache->deployment->server_count;
    struct background_client *own = &background->clients[client];
    int64_t alert_ns =
        now_ns < own->failing_until_ns ? now_ns : alert_from_ns(cache, client, now_ns);
    int64_t doubtful_ns = draw_after_ns(cache, now_ns, background->doubtful_share);
    own->doubtful = doubtful_ns < alert_ns;
    int64_t *due_ns = background->due_ns;
    size_t place = cache->deployment->clients + client;
    due_ns[place] = own->doubtful ? doubtful_ns : draw_after_ns(cache, alert_ns, 1);
    while (place /= 2)
        due_ns[place] = MIN(due_ns[2 * place], due_ns[2 * place + 1]);
    cache->quiet_until_ns = MIN(cache->quiet_until_ns, due_ns[1]);
}

void background_review_all(struct cache *cache, int64_t now_ns)
{
    for (uint32_t client = 0; cache->background && client < cache->deployment->clients; client++)
        background_review(cache, cache->deployment->server_count + client, now_ns);
}

void background_expect_failure(struct cache *cache, const struct exchange *exchange,
                               int64_t heard_ns)
{
    struct background_client *own =
        &cache->background->clients[exchange->client - cache->deployment->server_count];
    own->failing_until_ns = MAX(own->failing_until_ns, heard_ns);
    background_review(cache, exchange->client, exchange->now_ns);
}

void background_step(struct cache *cache)
{
    const struct deployment *deployment = cache->deployment;
    const struct background *background = cache->background;
    int64_t now_ns = background_due_ns(background);
    size_t place = 1;
    while (place < deployment->clients)
        place = 2 * place + (background->due_ns[2 * place] != now_ns);
    uint32_t client = (uint32_t)place - deployment->clients;
    struct operation operation = {.arrival = {.at_ns = now_ns, .client = client}};
    operation.arrival.key = popularity_draw(&deployment->traffic.popularity, cache->random);
    operation.arrival.kind = mix_draw(&deployment->traffic.mix, cache->random);
    if (background->clients[client].doubtful)
        operation.error_allowance =
            -log1p(-background->doubtful_share * random_unit(cache->random));
    background_review(cache, deployment->server_count + client, now_ns);
    if (background_has_key(background, operation.arrival.key))
        cache_begin(cache, &operation, 0);
}
