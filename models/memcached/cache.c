#include "models/memcached/cache.h"

#include <string.h>

#include "sim/kernel/event_queue.h"
#include "sim/stats/oversample.h"
#include "sim/world/pool.h"

/* A longer round trip, which only a Pareto tail gives, would run the clock past its end. */
#define LONGEST_ROUND_TRIP_NS (NS_PER_YEAR / 12)

/* A zeroed key is warm: every mirror holds version 0, older than any write. */
struct copy {
    int64_t timestamp;
    uint64_t version; /* Stands for the value's bytes too. */
};
#define COPY_ABSENT UINT64_MAX

struct key {
    uint64_t origin_version;
    uint64_t finished_version; /* The oracle's: of the latest write that has finished. */
    uint32_t node_plus_one;
    struct copy copies[]; /* One for each mirror. */
};

enum errand { ERRAND_READ, ERRAND_WRITE, ERRAND_DISCARD, ERRAND_FILL };

/* One request to each mirror, all sent at once. */
struct exchange {
    struct operation operation;
    enum errand errand;
    uint32_t client;
    uint32_t unvisited; /* Bit i: the request to mirror i is on its way. */
    uint64_t version;   /* The one written; for a read, the oldest that is not stale. */
    struct copy written;
    int64_t finish_ns; /* When the last reply is back. */
    enum verdict_kind verdict;
    struct copy seen[MOST_MIRRORS];
};

/* An event's kind is the set of mirrors that its exchange reaches, or else this. */
enum { EVENT_FINISH = 0 };

struct cache {
    const struct deployment *deployment;
    const struct memcached_config *config;
    uint32_t mirrors, all_mirrors;
    struct random *random;
    uint64_t clock_seed;
    char *keys;
    size_t key_bytes;
    uint32_t key_count;
    struct event_queue *events;
    struct pool exchanges; /* An event's subject is an index here. */
    uint32_t in_flight, unscored;
    struct oracle oracle;
};

struct cache *cache_new(const struct deployment *deployment, uint32_t key_count,
                        struct random *random)
{
    uint32_t mirrors = (uint32_t)deployment->config->memcached.mirrors;
    size_t key_bytes = sizeof(struct key) + mirrors * sizeof(struct copy);
    struct cache *cache = g_new(struct cache, 1);
    *cache = (struct cache){
        .deployment = deployment,
        .config = deployment->config,
        .mirrors = mirrors,
        .all_mirrors = (1U << mirrors) - 1,
        .random = random,
        .keys = g_malloc_n(key_count, key_bytes),
        .key_bytes = key_bytes,
        .key_count = key_count,
        .events = event_queue_new(),
        .exchanges = POOL_OF(struct exchange),
    };
    return cache;
}

void cache_free(struct cache *cache)
{
    pool_free(&cache->exchanges);
    event_queue_free(cache->events);
    g_free(cache->keys);
    g_free(cache);
}

void cache_reset(struct cache *cache)
{
    memset(cache->keys, 0, cache->key_count * cache->key_bytes);
    event_queue_clear(cache->events);
    pool_clear(&cache->exchanges);
    cache->in_flight = cache->unscored = 0;
    cache->clock_seed = random_bits(cache->random);
    cache->oracle = (struct oracle){0};
}

static struct key *key_at(const struct cache *cache, uint32_t key)
{
    return (struct key *)(cache->keys + key * cache->key_bytes);
}

void cache_place(struct cache *cache, uint32_t key, uint16_t node)
{
    key_at(cache, key)->node_plus_one = node + 1U;
}

bool cache_is_placed(const struct cache *cache, uint32_t key)
{
    return key_at(cache, key)->node_plus_one != 0;
}

struct failures cache_draw_failures(struct cache *cache, uint32_t key, double boosted)
{
    double chance =
        deployment_error_chance(cache->deployment, key_at(cache, key)->node_plus_one - 1);
    struct failures failures = {0, 1};
    for (uint32_t mirror = 0; mirror < cache->mirrors; mirror++)
        failures.mirrors |=
            (uint32_t)oversample_chance(cache->random, chance, boosted, &failures.weight) << mirror;
    return failures;
}

/* A client's offset is a function of the client, so a million of them cost nothing to reset. */
static int64_t read_clock(const struct cache *cache, uint32_t client, int64_t now_ns)
{
    const struct network_config *network = &cache->config->network;
    int64_t resolution_ns = cache->config->memcached.timestamp_resolution_ns;
    /* The epoch keeps the slowest clock's first stamp after the warm copies' 0. */
    int64_t clock_ns = now_ns + network->clock_skew_ns + resolution_ns;
    if (network->clock_skew_ns) {
        struct random own = random_stream(cache->clock_seed, client, 0);
        clock_ns += network_clock_offset_ns(network, &own);
    }
    return resolution_ns == 1 ? clock_ns : clock_ns / resolution_ns;
}

static struct verdict arbitrate_read(const struct cache *cache, const struct exchange *read,
                                     uint32_t failed)
{
    struct mirror_reply replies[MOST_MIRRORS];
    for (uint32_t mirror = 0; mirror < cache->mirrors; mirror++) {
        const struct copy *copy = &read->seen[mirror];
        enum reply_status held = copy->version == COPY_ABSENT ? REPLY_MISSING : REPLY_FOUND;
        replies[mirror] =
            (struct mirror_reply){failed >> mirror & 1 ? REPLY_UNREACHABLE : held, copy->timestamp,
                                  &copy->version, sizeof copy->version};
    }
    return arbitrate(replies, cache->mirrors);
}

static void score(struct cache *cache, const struct exchange *exchange, struct verdict actual)
{
    const struct operation *operation = &exchange->operation;
    struct failures judged = operation->judged;
    bool all_failed = judged.mirrors == cache->all_mirrors;
    if (exchange->errand == ERRAND_READ) {
        bool same = judged.mirrors == operation->failures.mirrors;
        struct verdict verdict = same ? actual : arbitrate_read(cache, exchange, judged.mirrors);
        all_failed = verdict.kind == VERDICT_ERROR;
        double weight = judged.weight;
        if (operation->scoring == SCORING_ACTUAL) {
            verdict = actual;
            weight = 1;
        }
        oracle_score_read(&cache->oracle, verdict.kind, exchange->seen[verdict.mirror].version,
                          exchange->version, weight);
    }
    oracle_score_failures(&cache->oracle, (uint32_t)__builtin_popcount(judged.mirrors), all_failed,
                          judged.weight);
    cache->unscored--;
}

/* The requests to some mirrors arrive. Once the last has, the replies are known, so a hit needs
 * no event for their way back. Returns whether the client will have more to do at finish_ns. */
static bool visit(struct cache *cache, struct exchange *exchange, uint32_t mirrors)
{
    struct key *key = key_at(cache, exchange->operation.key);
    uint32_t failed = exchange->operation.failures.mirrors;
    bool reads = exchange->errand == ERRAND_READ;
    for (uint32_t left = reads ? mirrors : mirrors & ~failed; left; left &= left - 1) {
        int mirror = __builtin_ctz(left);
        if (reads)
            exchange->seen[mirror] = key->copies[mirror];
        else
            key->copies[mirror] = exchange->written;
    }
    exchange->unvisited &= ~mirrors;
    if (exchange->unvisited)
        return true;
    struct verdict verdict = reads ? arbitrate_read(cache, exchange, failed) : (struct verdict){0};
    exchange->verdict = verdict.kind;
    if (exchange->operation.scoring != SCORING_NONE)
        score(cache, exchange, verdict);
    return reads ? verdict.kind != VERDICT_HIT : exchange->errand != ERRAND_FILL;
}

/* The last reply is back. Returns whether the exchange has become its own follow-up. */
static bool finish(struct cache *cache, struct exchange *exchange)
{
    struct key *key = key_at(cache, exchange->operation.key);
    if (exchange->errand == ERRAND_WRITE) {
        key->finished_version = MAX(key->finished_version, exchange->version);
        return false;
    }
    struct operation *operation = &exchange->operation;
    operation->at_ns = exchange->finish_ns;
    operation->failures = cache_draw_failures(cache, operation->key, 0);
    operation->scoring = SCORING_NONE;
    if (exchange->errand == ERRAND_READ && exchange->verdict == VERDICT_CONFLICT) {
        exchange->errand = ERRAND_DISCARD;
        exchange->written.version = COPY_ABSENT;
    } else {
        exchange->errand = ERRAND_FILL;
        exchange->written = (struct copy){read_clock(cache, exchange->client, operation->at_ns),
                                          key->origin_version};
        oracle_score_origin_load(&cache->oracle, operation->at_ns);
    }
    return true;
}

static struct exchange *exchange_at(const struct cache *cache, uint32_t index)
{
    return POOL_AT(&cache->exchanges, struct exchange, index);
}

static void draw_round_trips(struct cache *cache, struct exchange *exchange, int64_t *arrivals_ns)
{
    const struct network_config *network = &cache->config->network;
    uint32_t zones = (uint32_t)network->zones;
    uint32_t client_zone = zones > 1 ? exchange->client % zones : 0;
    int64_t slowest_ns = 0;
    for (uint32_t mirror = 0; mirror < cache->mirrors; mirror++) {
        int64_t trip_ns = network_round_trip_ns(network, client_zone,
                                                zones > 1 ? mirror % zones : 0, cache->random);
        trip_ns = MIN(trip_ns, LONGEST_ROUND_TRIP_NS);
        arrivals_ns[mirror] = exchange->operation.at_ns + trip_ns / 2;
        slowest_ns = MAX(slowest_ns, trip_ns);
    }
    exchange->finish_ns = exchange->operation.at_ns + slowest_ns;
    exchange->unvisited = cache->all_mirrors;
}

/* Requests that arrive at the same instant share an event. */
static void schedule_visits(struct cache *cache, uint32_t index, const int64_t *arrivals_ns)
{
    uint32_t together = 0;
    for (uint32_t mirror = 0; mirror < cache->mirrors; mirror++) {
        together |= 1U << mirror;
        if (mirror + 1 == cache->mirrors || arrivals_ns[mirror + 1] != arrivals_ns[mirror]) {
            event_queue_push(cache->events, (struct event){arrivals_ns[mirror], together, index});
            together = 0;
        }
    }
}

/* Runs an exchange and its follow-ups at once while they end before quiet_until_ns, and leaves
 * the rest to events. Returns whether any is left. */
static bool send(struct cache *cache, uint32_t index, int64_t quiet_until_ns)
{
    struct exchange *exchange = exchange_at(cache, index);
    do {
        int64_t arrivals_ns[MOST_MIRRORS];
        draw_round_trips(cache, exchange, arrivals_ns);
        if (exchange->finish_ns >= quiet_until_ns) {
            schedule_visits(cache, index, arrivals_ns);
            return true;
        }
    } while (visit(cache, exchange, cache->all_mirrors) && finish(cache, exchange));
    return false;
}

static void retire(struct cache *cache, uint32_t index)
{
    pool_give_back(&cache->exchanges, index);
    cache->in_flight--;
}

static void handle(struct cache *cache, struct event event)
{
    struct exchange *exchange = exchange_at(cache, event.subject);
    bool goes_on;
    if (event.kind == EVENT_FINISH) {
        goes_on = finish(cache, exchange) && send(cache, event.subject, 0);
    } else {
        goes_on = visit(cache, exchange, event.kind);
        if (goes_on && !exchange->unvisited)
            event_queue_push(cache->events,
                             (struct event){exchange->finish_ns, EVENT_FINISH, event.subject});
    }
    if (!goes_on)
        retire(cache, event.subject);
}

void cache_advance(struct cache *cache, int64_t until_ns)
{
    struct event event;
    while (cache->in_flight && event_queue_pop(cache->events, until_ns, &event))
        handle(cache, event);
}

void cache_issue(struct cache *cache, const struct operation *operation, int64_t next_ns)
{
    cache_advance(cache, operation->at_ns);
    uint32_t index = pool_take(&cache->exchanges);
    struct exchange *exchange = exchange_at(cache, index);
    struct key *key = key_at(cache, operation->key);
    uint32_t clients = (uint32_t)cache->config->workload.clients;
    exchange->operation = *operation;
    exchange->client = clients > 1 ? random_below(cache->random, clients) : 0;
    if (operation->kind == REQUEST_GET) {
        exchange->errand = ERRAND_READ;
        exchange->version = key->finished_version;
    } else {
        exchange->errand = ERRAND_WRITE;
        exchange->version = ++key->origin_version;
        exchange->written =
            (struct copy){read_clock(cache, exchange->client, operation->at_ns),
                          operation->kind == REQUEST_SET ? exchange->version : COPY_ABSENT};
    }
    cache->unscored += operation->scoring != SCORING_NONE;
    bool alone = ++cache->in_flight == 1;
    if (!send(cache, index, alone ? next_ns : 0))
        retire(cache, index);
}

uint32_t cache_unscored(const struct cache *cache)
{
    return cache->unscored;
}

const struct oracle *cache_oracle(const struct cache *cache)
{
    return &cache->oracle;
}
