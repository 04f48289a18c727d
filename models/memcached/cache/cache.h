/* cache.h: the application, its mirrored cache and the origin database, request by request. A cache
 * holds all of the workload's keys, or some of them. It only
 * acts, and tells its hooks what it did. */
#pragma once
#include "models/memcached/cache/operation.h"

enum notice {
    NOTICE_DETOUR,         /* A write goes to `server` instead of the key's home. */
    NOTICE_SENT,           /* A round of an operation that nobody awaits has been sent. */
    NOTICE_FAILING,        /* A round has been sent in which some request will fail. */
    NOTICE_ROUND_FAILED,   /* The client has now heard of that. */
    NOTICE_RETRY,          /* It will send those requests again, in an operation that follows. */
    NOTICE_LOAD_ASKED,     /* A read turns to the origin. */
    NOTICE_ORIGIN_READ,    /* The origin serves it. */
    NOTICE_LOADED,         /* The application has the value. */
    NOTICE_LOAD_TIMED_OUT, /* Or has given up on it. */
    NOTICE_LOST,           /* The operation ends, since its sender has crashed. */
    NOTICE_EJECTION,       /* The client ejects `server`. */
    NOTICE_RETURN,         /* It takes `server` back. */
    NOTICE_FLUSH,          /* It empties `server`. */
};

/* Each is given `context`, and none may call the cache's functions that run it. */
struct cache_hooks {
    void *context;
    /* One operation has given rise to another, such as a read to a fill. */
    void (*follows)(void *context, const struct operation *operation,
                    const struct operation *cause);
    void (*stored)(void *context, const struct operation *operation, uint32_t mirror);
    /* The last replies are in. A read that `waits` is followed by another. */
    void (*read_concluded)(void *context, const struct operation *read, struct verdict verdict,
                           bool waits);
    void (*concluded)(void *context,
                      const struct operation *operation); /* Any other of a client's. */
    void (*notice)(void *context, const struct operation *operation, enum notice notice,
                   uint32_t server);
    void (*fault_changed)(void *context, const struct world_event *event);
    /* These may be NULL. They take the place of chance for a request that is about to leave: the
     * first of cache_draw_error, and the second of the network's own draw of a loss. */
    bool (*draw_error)(void *context, const struct operation *operation, uint32_t mirror,
                       const struct node_load *load);
    enum packet_fate (*draw_first_packet)(void *context, const struct operation *operation,
                                          uint32_t server);
};

struct cache;

/* What the clients' views of the servers take, at most. */
double cache_views_bytes(const struct deployment *deployment);
/* Keeps `random`. Reset it before use. */
struct cache *cache_new(const struct deployment *deployment, uint32_t key_count,
                        struct cache_hooks hooks, struct random *random);
void cache_free(struct cache *cache);
/* Begins anew at time 0: warm, with new clock offsets, and with streams drawn from `random`. It
 * borrows `key_numbers`, which has the number in the workload of each of its keys; NULL if the two
 * are the same. */
void cache_reset(struct cache *cache, const uint32_t *key_numbers);
/* Straight after a reset, gives a key the copies that earlier ejections of its servers have left on
 * their substitutes. Only where outages_keep_away_copies. */
void cache_warm_substitutes(struct cache *cache, uint32_t key);
/* Makes `to`, which was made with the same arguments but for the hooks and `random`, a clone of
 * `from` that draws from its own `random`. */
void cache_clone(struct cache *to, const struct cache *from);

/* Runs the next step of an operation or a fault. If none is due by until_ns, returns false and
 * moves the clock there, unless it is TIME_NEVER. */
bool cache_step(struct cache *cache, int64_t until_ns);
/* Makes the operation of an arrival, to be handed straight to cache_start; NULL if its client is
 * stopped. Everything before the arrival must have been run. */
struct operation *cache_begin(struct cache *cache, struct arrival arrival);
/* Likewise for a probe from the first client. Its server takes the place of mirror 0. */
struct operation *cache_begin_probe(struct cache *cache, uint32_t server);
/* The promise that no operation which could bear on this one comes before next_ns lets the hops
 * that end by then run at once, without events. Unless the deployment's keys share something, only
 * operations on the same key bear on each other. */
void cache_start(struct cache *cache, struct operation *operation, int64_t next_ns);
/* Whether `memcached.error-rate` fails a request. */
bool cache_draw_error(struct cache *cache, const struct node_load *load);

/* When a fault next begins or ends. */
int64_t cache_next_fault_ns(struct cache *cache);
/* When the last step is due that was held up past an earlier such change, but not past the next. */
int64_t cache_held_steps_end_ns(struct cache *cache);
/* When all the work that is now queued is done, apart from what waits for the next change. */
int64_t cache_backlog_end_ns(struct cache *cache);
/* Brings that change nearer, and with it the steps that wait for it or a later one. All else stays
 * as it is. */
void cache_fast_forward(struct cache *cache, int64_t fast_forwarded_ns);

struct world *cache_world(const struct cache *cache);
struct contents *cache_contents(struct cache *cache);
/* The number in the workload of an operation's key. */
uint32_t cache_key_number(const struct cache *cache, const struct operation *operation);
/* What a client believes of each server; NULL if it believes all of them well. */
const struct node_health *cache_view(const struct cache *cache, uint32_t client_host);
/* Counts the clients whose requests can now be served there, up to `most`. */
uint32_t cache_senders(const struct cache *cache, uint32_t server, uint32_t most);
/* When the first of the ejections by a client, counted from 0, ends; TIME_NEVER if it has none. */
int64_t cache_next_look_ns(const struct cache *cache, uint32_t client);
/* The share of all pairs of a client and a server in which the server is ejected. */
double cache_ejected_share(const struct cache *cache);
