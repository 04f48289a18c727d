#include "models/memcached/sampling/background.h"

#include <math.h>

/* A read, and its fill. */
enum { MOST_ROUNDS = 2 };
enum { REQUESTS_PER_WAIT = 50 };
#define LONGEST_THINNED_GAP_NS (0.1 * NS_PER_S)

struct background {
    const struct deployment *deployment;
    struct observer *observer;
    struct cache *cache;
    struct random *random;
    const struct reach *reach;
    const struct key_sample *sample;
    GArray *reached;       /* uint32_t: the stand-ins within reach. */
    double mean_gap_ns;    /* Between one client's operations. */
    double doubtful_share; /* Of the operations: those that may draw an error. */
    struct background_client {
        int64_t failing_until_ns; /* When it has heard of all its failed requests. */
        int64_t wait_ns;          /* For the last of them. */
        double weight;            /* How many operations its next stands for. */
        bool doubtful;            /* Whether its next operation is one of that share. */
        bool is_aimed;            /* Whether it is on a key within reach. */
        uint32_t watched;         /* The server that last kept it alert, and probably still does. */
    } * clients;
    /* Entry 1 is the next operation's time. Each is the least of those at twice its place and after
     * that, and the last half are the clients'. */
    int64_t *due_ns;
};

bool background_applies(const struct deployment *deployment)
{
    const struct memcached_settings *settings = &deployment->config->memcached;
    bool asks_by_contents = settings->leases || settings->read_repair ||
                            is_given(&settings->replication_lag) || deployment->scheme_count > 1;
    return !deployment_has_contention(deployment) && !deployment_can_time_out(deployment, 0) &&
           !asks_by_contents;
}

double background_share(const struct deployment *deployment)
{
    double nodes = deployment->lists->nodes;
    double in_flight = deployment->traffic.rate_per_s / deployment->clients *
                       slowest_round_trip_ns(&deployment->config->network, 0.5) / NS_PER_S;
    /* After an error a client is alert until its next request to that node. */
    return fmin(1, deployment->config->memcached.error_rate / nodes * deployment->mirrors *
                       (MOST_ROUNDS + in_flight + nodes));
}

static bool is_disturbed(const struct background *background, uint32_t client_host, uint32_t server)
{
    const struct world *world = cache_world(background->cache);
    if (!world->hosts[client_host].effects && !world->hosts[server].effects)
        return false;
    bool waits_it_out = background->deployment->client.timeout_ns == TIME_NEVER &&
                        world->hosts[server].process == PROCESS_PAUSED &&
                        request_would_connect(world, client_host, server);
    return !waits_it_out;
}

/* When a client may next send to a server, if that is disturbed or it does not believe it well. */
static int64_t risk_from_ns(const struct background *background, uint32_t client_host,
                            uint32_t server, const struct node_health *known)
{
    struct node_health health = known ? known[server] : (struct node_health){0};
    return !health_is_clean(&health) ||
                   (health.has_failed &&
                    background->deployment->config->memcached.flush_on_rejoin) ||
                   is_disturbed(background, client_host, server)
               ? health.avoid_until_ns
               : TIME_NEVER;
}

static int64_t alert_from_ns(struct background *background, uint32_t client, int64_t now_ns)
{
    const struct deployment *deployment = background->deployment;
    uint32_t host = deployment->server_count + client,
             *watched = &background->clients[client].watched;
    const struct node_health *known = cache_view(background->cache, host);
    int64_t from_ns = risk_from_ns(background, host, *watched, known);
    bool avoids = false;
    for (uint32_t server = 0; server < deployment->server_count && from_ns > now_ns; server++) {
        if (server == deployment->first_gutter && !avoids)
            break;
        avoids |= known && known[server].avoid_until_ns > now_ns;
        from_ns = MIN(from_ns, risk_from_ns(background, host, server, known));
        *watched = from_ns <= now_ns && server < deployment->first_gutter ? server : *watched;
    }
    return MAX(from_ns, now_ns);
}

static int64_t draw_after_ns(struct background *background, int64_t from_ns, double share)
{
    double gap_ns = background->mean_gap_ns * random_exponential(background->random);
    return gap_ns < share * (double)(TIME_NEVER - from_ns) ? from_ns + (int64_t)(gap_ns / share)
                                                           : TIME_NEVER;
}

/* While a client waits for a failure that is far off, its other requests to that node only fail in
 * turn. Fewer of them then time what it believes as well. */
static double thinning(const struct background *background, int64_t waiting_ns)
{
    const struct deployment *deployment = background->deployment;
    double limit =
        (double)(deployment->client.health.failure_limit + deployment->client.health.timeout_limit);
    double gap_ns =
        fmin((double)waiting_ns / REQUESTS_PER_WAIT, LONGEST_THINNED_GAP_NS) / (1 + limit);
    return background->doubtful_share > 0
               ? 1
               : fmax(1, gap_ns / deployment->lists->nodes / background->mean_gap_ns);
}

/* Draws a client's next operation anew, since what it believes or faces may have changed. */
static void review(struct background *background, uint32_t client, int64_t now_ns)
{
    struct background_client *own = &background->clients[client];
    int64_t alert_ns =
        now_ns < own->failing_until_ns ? now_ns : alert_from_ns(background, client, now_ns);
    int64_t doubtful_ns = draw_after_ns(background, now_ns, background->doubtful_share);
    own->doubtful = doubtful_ns < alert_ns;
    own->weight = now_ns < own->failing_until_ns ? thinning(background, own->wait_ns) : 1;
    double reached = (double)background->reached->len / background->sample->stand_ins;
    int64_t next_ns =
        own->doubtful ? doubtful_ns : draw_after_ns(background, alert_ns, reached / own->weight);
    /* An operation on any key makes a client look at the servers whose ejections have ended. */
    int64_t look_ns = MAX(now_ns, cache_next_look_ns(background->cache, client));
    own->is_aimed = !own->doubtful && (next_ns < look_ns || background->reach->is_total);
    if (!own->doubtful && !own->is_aimed)
        next_ns = draw_after_ns(background, look_ns, 1 / own->weight);
    int64_t *due_ns = background->due_ns;
    size_t place = background->deployment->clients + client;
    due_ns[place] = next_ns;
    while (place /= 2)
        due_ns[place] = MIN(due_ns[2 * place], due_ns[2 * place + 1]);
}

void background_review(struct background *background)
{
    const struct key_sample *sample = background->sample;
    g_array_set_size(background->reached, sample->stand_ins);
    uint32_t *reached = (uint32_t *)background->reached->data, count = 0;
    for (uint32_t key = sample->count; key < sample->count + sample->stand_ins; key++)
        if (reach_has_key(background->reach, key))
            reached[count++] = key;
    g_array_set_size(background->reached, count);
    for (uint32_t client = 0; client < background->deployment->clients; client++)
        review(background, client, cache_world(background->cache)->now_ns);
}

/* Once a request has failed, the replies to others count too, until its client hears of that. */
void background_hear(struct background *background, const struct operation *operation)
{
    uint32_t client = operation->client - background->deployment->server_count;
    struct background_client *own = &background->clients[client];
    if (!operation_failed_requests(operation))
        return;
    if (operation->replies_ns > own->failing_until_ns) {
        own->failing_until_ns = operation->replies_ns;
        own->wait_ns = operation->replies_ns - operation->now_ns;
    }
    review(background, client, operation->now_ns);
}

struct background *background_new(const struct reach *reach, struct observer *observer,
                                  struct random *random)
{
    const struct deployment *deployment = reach->deployment;
    double worst_hazard = -log1p(-deployment_worst_error_chance(deployment));
    struct background *background = g_new(struct background, 1);
    *background = (struct background){
        .deployment = deployment,
        .observer = observer,
        .cache = observer_cache(observer),
        .random = random,
        .reach = reach,
        .sample = reach->sample,
        .reached = g_array_new(FALSE, FALSE, sizeof(uint32_t)),
        .doubtful_share = -expm1(-worst_hazard * MOST_ROUNDS * deployment->mirrors),
        .clients = g_new0(struct background_client, deployment->clients),
        .due_ns = g_new0(int64_t, 2 * (size_t)deployment->clients),
    };
    return background;
}

void background_start(struct background *background, const struct background *parent)
{
    const struct deployment *deployment = background->deployment;
    background->mean_gap_ns = (double)NS_PER_S * deployment->clients /
                              (deployment->traffic.rate_per_s * (1 - background->sample->share));
    for (uint32_t client = 0; client < deployment->clients; client++)
        background->clients[client] =
            parent ? parent->clients[client] : (struct background_client){0};
    background_review(background);
}

void background_free(struct background *background)
{
    if (!background)
        return;
    g_array_unref(background->reached);
    g_free(background->clients);
    g_free(background->due_ns);
    g_free(background);
}

int64_t background_due_ns(const struct background *background)
{
    return background ? background->due_ns[1] : TIME_NEVER;
}

/* These keys see too few operations to hit or miss truly, so each does as the sample last did. */
static void follow_the_sample(struct background *background, uint32_t key, int64_t now_ns)
{
    struct contents *contents = cache_contents(background->cache);
    uint32_t record = contents_record(contents, key);
    record =
        record ? record
               : contents_add(contents, key, background->sample->numbers[key], background->random);
    struct copy item = {.version = contents_key(contents, record)->origin_version};
    uint32_t lacking = observer_last_read_lacked(background->observer);
    for (uint32_t mirror = 0; mirror < contents->mirrors; mirror++) {
        item.state = lacking >> mirror & 1 ? COPY_ABSENT : COPY_VALUE;
        for (uint32_t index = contents_home(contents, record, mirror); index;
             index = contents_next(contents, index))
            contents_store(contents, index, item, now_ns);
    }
}

void background_issue(struct background *background, double weight)
{
    const struct deployment *deployment = background->deployment;
    int64_t now_ns = background_due_ns(background);
    size_t place = 1;
    while (place < deployment->clients)
        place = 2 * place + (background->due_ns[2 * place] != now_ns);
    uint32_t client = (uint32_t)place - deployment->clients;
    struct arrival arrival = {.at_ns = now_ns, .client = client};
    const struct key_sample *sample = background->sample;
    arrival.key = background->clients[client].is_aimed
                      ? g_array_index(background->reached, uint32_t,
                                      random_below(background->random, background->reached->len))
                      : sample->count + random_below(background->random, sample->stand_ins);
    arrival.kind = mix_draw(&deployment->traffic.mix, background->random);
    struct treatment treatment = {SCORING_FAILURES,
                                  .failure_weight = weight * background->clients[client].weight};
    if (background->clients[client].doubtful)
        treatment.hazard_to_error =
            -log1p(-background->doubtful_share * random_unit(background->random));
    follow_the_sample(background, arrival.key, now_ns);
    observer_issue(background->observer, arrival, &treatment, 0);
    review(background, client, now_ns);
}
