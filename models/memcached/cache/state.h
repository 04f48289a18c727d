/* state.h: what the files of this folder share. */
#pragma once
#include "models/memcached/arbitration.h"
#include "models/memcached/cache/background.h"
#include "models/memcached/cache/history.h"

enum errand {
    ERRAND_READ,
    ERRAND_WRITE,
    ERRAND_DISCARD, /* Of copies that conflict. */
    ERRAND_FILL,
    ERRAND_REPAIR,  /* This and the next store only over an older timestamp. */
    ERRAND_FORWARD, /* From one server of a replicating pair to the other. */
};

/* The request to one mirror. */
struct leg {
    uint32_t index;  /* Of the copy on that server. */
    uint16_t server; /* NO_SERVER if it was not sent. */
    uint32_t token;  /* Of the lease that it was given, or fills with. */
    struct copy seen;
};

/* What has become of an exchange's requests, with a bit for each mirror. Not bytes, since a store
 * to one would make the compiler reload everything. */
struct progress {
    uint16_t unsent, round, attempted; /* Yet to be asked; being asked; asked so far. */
    uint16_t answered;                 /* Even if with an error. */
    uint16_t timed_out, errors, redrawn_errors, flushes, leased;
};

/* The requests that one errand sends, at once or in turn. */
struct exchange {
    uint32_t key;    /* 0 in a cache of one key. */
    uint32_t record; /* The key's, in the contents. */
    uint32_t index;  /* Its own, in the pool. */
    uint32_t client; /* The host that sends. */
    enum errand errand;
    enum scoring scoring;
    uint16_t lease_waits;
    bool favours_loss;
    struct progress mirrors;
    uint32_t due_version; /* For a read, the oldest that is not stale. */
    uint32_t events;      /* Pending; it is freed when none is left. */
    int64_t began_ns, now_ns;
    double stands_for; /* That of the operation that it serves; 0 if that is not scored. */
    double error_boost, error_allowance, errors_weight;
    double key_weight; /* For a read that saw an outdated copy, its key's at that time; else 1. */
    struct copy item;  /* What it stores. */
    struct leg legs[];
};

/* An event's subject is an exchange. A kind below these is the mask of the mirrors that it reaches.
 */
enum step {
    STEP_SEND = 1 << MOST_MIRRORS,
    STEP_REPLIES,
    STEP_ORIGIN_READ,
    STEP_LOADED,
    STEP_LOAD_FAILED
};

/* What one client believes of the servers. It has no arrays until one of them fails it. */
struct view {
    struct node_health *health;
    bool *ejected;
    uint32_t ejected_count;
    int64_t review_ns; /* When the first ejection ends. */
};

enum { KEY_GROUPS = 1 << 12 };

struct cache {
    const struct deployment *deployment;
    const struct memcached_settings *settings;
    uint32_t mirrors, all_mirrors;
    bool all_keys, replicates;
    bool always_home; /* No client ever sends a key elsewhere, or holds a request back. */
    uint32_t only_key;
    struct random *random;
    const atomic_bool *abandon;
    struct world *world, *pristine_world;
    uint64_t clock_seed;
    int64_t *wiped_ns; /* For each host, when a crash last cost it its memory. */

    struct contents contents;
    uint32_t lease_tokens;
    double error_allowance;
    GHashTable *key_weights; /* Key to double; NULL unless errors are spread. */
    int64_t origin_busy_until_ns;

    struct view *views; /* For each client; NULL if clients remember nothing. */
    uint32_t ejected_pairs;
    struct background *background; /* NULL unless it stands for keys that are left out. */

    struct pool exchanges;
    uint32_t pending_events, incomplete; /* The second counts scored operations. */
    int64_t next_fault_ns;               /* As of so many strikes. */
    uint32_t strikes_seen;
    /* By the low bits of their key; NULL where any pending event may bear on any operation. */
    uint32_t *key_events;
    int64_t quiet_until_ns; /* Steps before this need no event. */

    struct oracle oracle;
    struct history *history; /* May be NULL. */
};

static inline uint32_t key_number(const struct cache *cache, const struct exchange *exchange)
{
    return cache->all_keys ? exchange->key : cache->only_key;
}

static inline struct key_versions *versions_of(const struct cache *cache,
                                               const struct exchange *exchange)
{
    return contents_versions(&cache->contents, exchange->record);
}

/* The mirrors that answered without an error. */
static inline uint32_t successes(const struct exchange *exchange)
{
    return exchange->mirrors.answered & ~exchange->mirrors.errors;
}

static inline void remember(struct cache *cache, const struct exchange *exchange,
                            enum happening what, uint32_t server)
{
    if (cache->history)
        history_add(cache->history,
                    (struct record){exchange->now_ns, what, exchange->key, exchange->item.version,
                                    (uint16_t)exchange->client, (uint16_t)server});
}

#define FOR_EACH_MIRROR(mirror, mask)                                                              \
    for (uint32_t left = (mask), (mirror) = 0;                                                     \
         left && ((mirror) = (uint32_t)__builtin_ctz(left), true); left &= left - 1)

/* cache.c. An exchange lasts until the end of the step that leaves it without events. */
struct exchange *exchange_new(struct cache *cache, const struct exchange *cause, enum errand errand,
                              uint32_t mirrors);
void exchange_start(struct cache *cache, struct exchange *exchange, int64_t at_ns);
/* As cache_issue, once all before the operation has run. */
void cache_begin(struct cache *cache, const struct operation *operation, int64_t next_ns);
/* Leaves a step to an event. */
void exchange_defer(struct cache *cache, struct exchange *exchange, uint32_t step, int64_t at_ns);

/* True if nothing can come before a step, so that the caller takes it now. Otherwise it is
 * deferred. */
static inline bool exchange_is_due(struct cache *cache, struct exchange *exchange, uint32_t step,
                                   int64_t at_ns)
{
    if (at_ns >= cache->quiet_until_ns) {
        exchange_defer(cache, exchange, step, at_ns);
        return false;
    }
    exchange->now_ns = at_ns;
    return true;
}

/* When a fault next begins or ends. */
int64_t cache_next_fault_ns(struct cache *cache);
/* For sender_can_take alone. */
bool sender_is_running(struct cache *cache, struct exchange *exchange, enum step step);

/* A step waits while its sender is frozen or restarting, and is lost with the sender's memory. */
static inline bool sender_can_take(struct cache *cache, struct exchange *exchange, enum step step)
{
    return !cache->world->strikes || sender_is_running(cache, exchange, step);
}

/* routing.c: each client's choice of a server, and what it learns. */
enum { NO_SERVER = UINT16_MAX };
uint32_t route(struct cache *cache, const struct exchange *exchange, uint32_t mirror, uint32_t era);
/* NULL if the sender believes every server well. */
struct node_health *route_health(const struct cache *cache, const struct exchange *exchange,
                                 uint32_t server);
void route_learn(struct cache *cache, const struct exchange *exchange);
/* From now on the client believes every server well. */
void route_forget(struct cache *cache, uint32_t client_host);

/* errors.c. The last two need `key_weights`. */
void errors_draw(struct cache *cache, struct exchange *exchange, uint32_t mirror,
                 const struct node_load *load);
double errors_key_weight(const struct cache *cache, const struct exchange *exchange);
/* Ends a key's weight if the write that has finished leaves nothing of its past. */
void errors_forget_key(struct cache *cache, const struct exchange *write);

/* transport.c: requests there and replies back. */
struct trip transport_request(struct cache *cache, struct exchange *exchange, uint32_t mirror,
                              uint32_t era, struct request *request);
void transport_send(struct cache *cache, struct exchange *exchange);
void transport_replies(struct cache *cache, struct exchange *exchange);

/* node.c: what a server does with a request. */
void node_serve(struct cache *cache, struct exchange *exchange, uint32_t mirrors);

/* application.c: the mirroring wrapper, and reading through to the origin. */
void application_begin(struct cache *cache, struct exchange *exchange, enum request_kind kind);
void application_conclude(struct cache *cache, struct exchange *exchange);
/* Whether a read that misses would wait for another's lease, were these its errors. */
bool application_would_wait(const struct exchange *read, uint32_t errors);
void application_read_origin(struct cache *cache, struct exchange *read);
void application_loaded(struct cache *cache, struct exchange *read, bool succeeded);

/* judge.c: the oracle's look at a concluded exchange. */
struct verdict read_verdict(const struct cache *cache, const struct exchange *read,
                            uint32_t errors);
void judge_read(struct cache *cache, const struct exchange *read, struct verdict actual);
/* Of a read that will look again, as a lease is held. */
void judge_waiting_read(struct cache *cache, const struct exchange *read);
void judge_write(struct cache *cache, const struct exchange *write);
