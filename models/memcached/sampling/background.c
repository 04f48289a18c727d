#include "models/memcached/sampling/background.h"

#include <float.h>
#include <math.h>

#include "models/memcached/outages.h"
#include "sim/world/faults.h"
#include "sim/world/tcp.h"

/* A read, and its fill. */
enum { MOST_ROUNDS = 2 };
enum { REQUESTS_PER_WAIT = 50, LEAST_REQUESTS_PER_FAILURE = 2 };
#define MOST_EXTRA_LOAD 0.02          /* On a client that stands for others. */
#define SHORT_GAP_NS (0.1 * NS_PER_S) /* Beside any time for which a client avoids a node. */

struct background {
    const struct deployment *deployment;
    struct observer *observer;
    struct cache *cache;
    struct random *random;
    const struct reach *reach;
    const struct key_sample *sample;
    GArray *reached; /* uint32_t: the stand-ins within reach. */
    struct key_list taken_over;
    uint32_t senders;      /* The clients that stand for all. */
    double mean_gap_ns;    /* Between one client's operations. */
    double patience_ns;    /* The longest hold-up that fails no request. */
    double widest_gap_ns;  /* Between the thinned requests that decide what a client does. */
    double doubtful_share; /* Of the operations: those that may draw an error. */
    bool only_counts; /* Whether the first failures in a row alone decide what a client does. */
    struct background_client {
        int64_t failing_since_ns; /* With no change in what it faces since; or TIME_NEVER. */
        int64_t failing_until_ns; /* When it has heard of all its failed requests. */
        int64_t wait_ns;          /* For the last of them. */
        double weight;            /* How many operations its next stands for. */
        enum background_key {
            KEY_REACHED,
            KEY_ANY,
            KEY_DOUBTFUL, /* Any, in an operation of that share. */
            KEY_TAKEN_OVER,
        } key;            /* Of its next. */
        uint32_t watched; /* The server that last kept it alert, and probably still does. */
    } * clients;
    /* Entry 1 is the next operation's time. Each is the least of those at twice its place and after
     * that, and the last half are the clients'. */
    int64_t *due_ns;
};

bool background_applies(const struct deployment *deployment)
{
    const struct memcached_settings *settings = &deployment->config->memcached;
    /* A repair or a second look goes to a server that has just answered, which as a rule tells
     * nothing new. */
    bool asks_by_contents =
        (settings->leases && (outages_are_flaky(deployment) || deployment->mirrors > 1)) ||
        (settings->read_repair && outages_are_flaky(deployment)) ||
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

/* How long the faults on a host may hold up a request that leaves now; INFINITY if for ever. */
static double hold_up_ns(const struct background *background, uint32_t host)
{
    const struct world *world = cache_world(background->cache);
    int64_t cut_ns = MAX(faults_kind_end_ns(world, host, FAULT_BLACKHOLE),
                         faults_kind_end_ns(world, host, FAULT_PARTITION)) -
                     world->now_ns;
    if (world->hosts[host].process == PROCESS_CRASHED ||
        cut_ns > TCP_GIVE_UP_NS - TCP_MAX_TIMEOUT_NS - NS_PER_S ||
        faults_kind_end_ns(world, host, FAULT_LOSS))
        return INFINITY;
    if (faults_kind_end_ns(world, host, FAULT_DELAY))
        return (double)TIME_NEVER; /* Any timeout may run out. */
    return (double)MAX(0, faults_kind_end_ns(world, host, FAULT_PAUSE) - world->now_ns) +
           (cut_ns > 0 ? (double)(2 * cut_ns + TCP_MIN_TIMEOUT_NS) : 0);
}

/* Whether a request that leaves now may fail. */
static bool is_disturbed(const struct background *background, uint32_t client_host, uint32_t server)
{
    const struct host *hosts = cache_world(background->cache)->hosts;
    return (hosts[client_host].effects || hosts[server].effects) &&
           hold_up_ns(background, server) + hold_up_ns(background, client_host) >
               background->patience_ns;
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

/* A client's next operation among a share of all. */
static int64_t draw_after_ns(struct background *background, int64_t from_ns, double share)
{
    if (share == 0 || from_ns == TIME_NEVER)
        return TIME_NEVER;
    double gap_ns = background->mean_gap_ns * random_exponential(background->random);
    return gap_ns < share * (double)(TIME_NEVER - from_ns) ? from_ns + (int64_t)(gap_ns / share)
                                                           : TIME_NEVER;
}

/* While a client waits for a failure that is far off, its other requests to that node only fail in
 * turn. Fewer of them then time what it believes as well, and fewer still once those that will
 * eject the node are surely on their way. `since_ns` has passed since the first left. */
static double thinning(const struct background *background, int64_t waiting_ns, int64_t since_ns)
{
    const struct deployment *deployment = background->deployment;
    const struct health_policy *health = &deployment->client.health;
    double gap_ns = fmin((double)waiting_ns / REQUESTS_PER_WAIT, background->widest_gap_ns);
    if (background->only_counts &&
        (double)waiting_ns < quantile_or_zero_ns(&health->eject_for, 0.01))
        gap_ns =
            fmax(gap_ns, (double)since_ns / fmax(LEAST_REQUESTS_PER_FAILURE,
                                                 (double)REQUESTS_PER_WAIT / deployment->clients));
    gap_ns /= (double)(1 + health->failure_limit + health->timeout_limit);
    return background->doubtful_share > 0
               ? 1
               : fmax(1, gap_ns / deployment->lists->nodes / background->mean_gap_ns);
}

/* Draws a client's next operation anew, since what it believes or faces may have changed. */
static void review(struct background *background, uint32_t client, int64_t now_ns)
{
    struct background_client *own = &background->clients[client];
    bool is_failing = now_ns < own->failing_until_ns;
    int64_t alert_ns = is_failing ? now_ns : alert_from_ns(background, client, now_ns);
    /* An operation on any key makes a client look at the servers whose ejections have ended. */
    int64_t look_ns = MAX(now_ns, cache_next_look_ns(background->cache, client));
    if (!is_failing || look_ns == now_ns)
        own->failing_since_ns = TIME_NEVER;
    own->weight =
        is_failing ? thinning(background, own->wait_ns, now_ns - own->failing_since_ns) : 1;
    double reached = (double)background->reached->len / background->sample->stand_ins;
    double left_out = 1 - background->sample->share;
    own->key = KEY_REACHED;
    int64_t next_ns = draw_after_ns(background, alert_ns, left_out * reached / own->weight);
    if (next_ns >= look_ns) {
        own->key = KEY_ANY;
        own->weight = is_failing ? thinning(background, own->wait_ns, 0) : 1;
        next_ns = draw_after_ns(background, look_ns, left_out / own->weight);
    }
    int64_t doubtful_ns = draw_after_ns(background, now_ns, left_out * background->doubtful_share);
    if (doubtful_ns < alert_ns) {
        own->key = KEY_DOUBTFUL;
        next_ns = doubtful_ns;
    }
    int64_t taken_ns = draw_after_ns(background, alert_ns, background->taken_over.share);
    if (taken_ns < next_ns) {
        own->key = KEY_TAKEN_OVER;
        own->weight = 1;
        next_ns = taken_ns;
    }
    int64_t *due_ns = background->due_ns;
    size_t place = background->deployment->clients + client;
    due_ns[place] = client < background->senders ? next_ns : TIME_NEVER;
    while (place /= 2)
        due_ns[place] = MIN(due_ns[2 * place], due_ns[2 * place + 1]);
}

static void review_clients(struct background *background)
{
    for (uint32_t client = 0; client < background->deployment->clients; client++)
        review(background, client, cache_world(background->cache)->now_ns);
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
        background->clients[client].failing_since_ns = TIME_NEVER;
    review_clients(background);
}

void background_take_over(struct background *background, struct key_list keys)
{
    background->taken_over = keys;
    review_clients(background);
}

uint16_t background_choose_clients(struct background *background, bool few)
{
    const struct deployment *deployment = background->deployment;
    /* Each stands for others of its zone, and is given their operations on the sample's keys. That
     * must be few more, unless it already tries each node as good as at once. */
    double zones = (double)deployment->config->network.zones;
    double extra = background->sample->share * deployment->clients / zones;
    double cycle_ns = fmin(background->patience_ns,
                           quantile_or_zero_ns(&deployment->client.health.retry_interval, 0.01));
    bool is_prompt =
        REQUESTS_PER_WAIT * background->mean_gap_ns * deployment->lists->nodes < cycle_ns;
    double needed = zones * (is_prompt ? 1 : ceil(extra / MOST_EXTRA_LOAD));
    few = few && needed < deployment->clients && !outages_are_flaky(deployment) &&
          outages_treat_clients_alike(deployment);
    uint32_t before = background->senders;
    background->senders = few ? (uint32_t)needed : deployment->clients;
    if (background->senders != before)
        review_clients(background);
    return few ? (uint16_t)needed : 0;
}

/* Once a request has failed, the replies to others count too, until its client hears of that. */
void background_hear(struct background *background, const struct operation *operation)
{
    uint32_t client = operation->client - background->deployment->server_count;
    struct background_client *own = &background->clients[client];
    if (!operation_failed_requests(operation))
        return;
    own->failing_since_ns = MIN(own->failing_since_ns, operation->now_ns);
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
    const struct health_policy *health = &deployment->client.health;
    double worst_hazard = -log1p(-deployment_worst_error_chance(deployment));
    int64_t timeout_ns = MIN(deployment->client.timeout_ns, deployment->client.connect_timeout_ns);
    double trip_ns = slowest_round_trip_ns(&deployment->config->network, 1 - 1e-12);
    struct background *background = g_new(struct background, 1);
    *background = (struct background){
        .deployment = deployment,
        .observer = observer,
        .cache = observer_cache(observer),
        .random = random,
        .reach = reach,
        .sample = reach->sample,
        .reached = g_array_new(FALSE, FALSE, sizeof(uint32_t)),
        .mean_gap_ns = (double)NS_PER_S * deployment->clients / deployment->traffic.rate_per_s,
        .patience_ns = timeout_ns < TIME_NEVER ? fmax(0, (double)timeout_ns - trip_ns) : DBL_MAX,
        .widest_gap_ns = fmax(SHORT_GAP_NS, (health->failure_limit > 0) *
                                                quantile_or_zero_ns(&health->eject_for, 0.01) /
                                                REQUESTS_PER_WAIT),
        .only_counts = health->failure_limit && !health->counts_connections &&
                       !health->counts_only_connects && !is_given(&health->retry_interval) &&
                       !outages_are_flaky(deployment),
        .doubtful_share = -expm1(-worst_hazard * MOST_ROUNDS * deployment->mirrors),
        .clients = g_new0(struct background_client, deployment->clients),
        .due_ns = g_new0(int64_t, 2 * (size_t)deployment->clients),
    };
    return background;
}

void background_start(struct background *background, const struct background *parent)
{
    const struct deployment *deployment = background->deployment;
    for (uint32_t client = 0; client < deployment->clients; client++)
        background->clients[client] =
            parent ? parent->clients[client] : (struct background_client){0};
    background->senders = parent ? parent->senders : deployment->clients;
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

static uint32_t draw_key(struct background *background, enum background_key kind, int64_t now_ns)
{
    const struct key_sample *sample = background->sample;
    if (kind == KEY_TAKEN_OVER)
        return key_list_draw(&background->taken_over, background->random);
    uint32_t key = kind == KEY_REACHED
                       ? g_array_index(background->reached, uint32_t,
                                       random_below(background->random, background->reached->len))
                       : sample->count + random_below(background->random, sample->stand_ins);
    follow_the_sample(background, key, now_ns);
    return key;
}

void background_issue(struct background *background, double weight)
{
    const struct deployment *deployment = background->deployment;
    int64_t now_ns = background_due_ns(background);
    size_t place = 1;
    while (place < deployment->clients)
        place = 2 * place + (background->due_ns[2 * place] != now_ns);
    uint32_t client = (uint32_t)place - deployment->clients;
    const struct background_client *own = &background->clients[client];
    struct arrival arrival = {now_ns, draw_key(background, own->key, now_ns), .client = client};
    arrival.kind = mix_draw(&deployment->traffic.mix, background->random);
    weight *= own->weight * deployment->clients / background->senders;
    struct treatment treatment = {SCORING_FAILURES, .failure_weight = weight};
    if (own->key == KEY_DOUBTFUL)
        treatment.hazard_to_error =
            -log1p(-background->doubtful_share * random_unit(background->random));
    observer_issue(background->observer, arrival, &treatment, 0);
    review(background, client, now_ns);
}
