/* Each follows the defaults in the source of the release that it names. The manual's page on Redis
 * clients says how near each comes to the running library. */
#include "models/redis/clients/presets.h"

#define MS(count) ((count)*NS_PER_MS)
#define SECONDS(count) ((count)*NS_PER_S)
#define ON(name) ATTEMPT_ERROR_BIT(ATTEMPT_##name)

static const struct client_settings ideal = {
    .routing = ROUTING_IDEAL,
    .retry.attempts = 1,
    .redirects = 16,
};

static const struct client_settings naive = {
    .routing = ROUTING_RANDOM,
    .timeouts.attempt_ns = SECONDS(2),
    .retry.attempts = 1,
    .redirects = 5,
    .refresh_on = ON(DISCONNECT) | ON(TIMEOUT),
};

/* The spread is the tick of the timer that its reconnects wait for. */
#define LETTUCE                                                                                    \
    .routing = ROUTING_MAP, .timeouts.attempt_ns = SECONDS(60),                                    \
    .timeouts.deadline_ns = SECONDS(60), .timeouts.connect_ns = SECONDS(10),                       \
    .retry = {.attempts = 1, .longest_backoff_ns = SECONDS(30), .spread_ns = MS(100)},             \
    .redirects = 5, .queues_while_disconnected = true, .shares_connection = true,                  \
    .backoff_ns = MS(1), .reconnects_before_refresh = 5, .refresh_asks = ASKS_ALL

static const struct client_settings lettuce_6 = {
    .release = "Lettuce 6.5",
    LETTUCE,
    .refresh_gap_ns = SECONDS(30),
};

static const struct client_settings lettuce_7 = {
    .release = "Lettuce 7.7",
    LETTUCE,
    .timeouts.keepalive_ns = SECONDS(13 + 3 * 13),
    .refresh_on = ON(MOVED) | ON(ASK) | ON(RECONNECT),
    .refresh_gap_ns = SECONDS(5),
};

static const struct client_settings jedis = {
    .release = "Jedis 7.5",
    .routing = ROUTING_MAP,
    .timeouts = {.attempt_ns = SECONDS(2), .deadline_ns = SECONDS(10)},
    .deadline_between_attempts = true,
    .retry = {.attempts = 5, .jitter = JITTER_DEADLINE},
    .redirects = 5,
    .redirects_use_attempts = true,
    .retry_on = ON(DISCONNECT) | ON(TIMEOUT),
    .connections = 8,
    .pool_wait_ns = LONGEST_WAIT_NS,
    .pool_serves_newest = true, /* It is not fair, and in the trials new callers get through. */
    .refresh_on = ON(MOVED) | ON(DISCONNECT) | ON(TIMEOUT),
    .errors_per_refresh = 2,
    .waits_for_refresh = true,
};

static const struct client_settings redisson = {
    .release = "Redisson 4.7",
    .routing = ROUTING_MAP,
    .read_from = READ_REPLICA,
    .timeouts.attempt_ns = SECONDS(3),
    .retry = {.attempts = 5, .longest_backoff_ns = SECONDS(2), .jitter = JITTER_EQUAL},
    .redirects = 16,
    .retry_on = ON(TRYAGAIN) | ON(CLUSTERDOWN) | ON(READONLY) | ON(NOREPLICAS) | ON(DISCONNECT) |
                ON(TIMEOUT) | ON(POOL_TIMEOUT),
    .backoff_ns = SECONDS(1),
    .clusterdown_backoff_ns = SECONDS(1),
    .tryagain_backoff_ns = SECONDS(1),
    .connections = 64,
    .pool_wait_ns = MS(1), /* It waits during its back-off. */
    .refresh_every_ns = SECONDS(5),
    .refresh_asks = ASKS_WORKING,
};

static const struct client_settings ioredis = {
    .release = "ioredis 6.2",
    .routing = ROUTING_MAP,
    .timeouts = {.connect_ns = SECONDS(10), .keepalive_ns = SECONDS(30 + 10)},
    .retry.attempts = 17,
    .redirects = 16,
    .redirects_use_attempts = true,
    .retry_on = ON(TRYAGAIN) | ON(CLUSTERDOWN) | ON(DISCONNECT),
    .retries_at_random = true,
    .backoff_ns = MS(100),
    .clusterdown_backoff_ns = MS(100),
    .tryagain_backoff_ns = MS(100),
    .shares_connection = true,
    .close_unlisted_ns = SECONDS(2),
    .moved_patches_map = true,
    .refresh_on = ON(MOVED) | ON(CLUSTERDOWN) | ON(DISCONNECT),
    .refresh_timeout_ns = SECONDS(1),
    .refresh_asks = ASKS_WORKING,
    .waits_for_refresh = true,
    .joins_refresh = true,
};

static const struct client_settings node_redis = {
    .release = "node-redis 6.4",
    .routing = ROUTING_MAP,
    .timeouts = {.connect_ns = SECONDS(5), .keepalive_ns = SECONDS(30 + 10)},
    .retry = {.attempts = 1, .longest_backoff_ns = SECONDS(2), .spread_ns = MS(200)},
    .redirects = 16,
    .backoff_ns = MS(100),
    .shares_connection = true,
    .queues_while_disconnected = true,
    .queue_timeout_ns = SECONDS(5),
    .close_unlisted_ns = MS(1),
    .refresh_on = ON(MOVED) | ON(RECONNECT),
    .reconnect_refresh_gap_ns = SECONDS(5),
    .refresh_asks = ASKS_WORKING,
    .waits_for_refresh = true,
    .joins_refresh = true,
};

static const struct client_settings glide = {
    .release = "Valkey GLIDE 2.5",
    .routing = ROUTING_MAP,
    .timeouts = {.deadline_ns = MS(250), .connect_ns = SECONDS(2), .tcp_user_ns = SECONDS(5)},
    .retry = {.attempts = 4, .longest_backoff_ns = MS(3200)},
    .redirects = 3,
    .redirects_use_attempts = true,
    .retry_on = ON(TRYAGAIN) | ON(CLUSTERDOWN),
    .backoff_ns = MS(200),
    .clusterdown_backoff_ns = MS(1280),
    .tryagain_backoff_ns = MS(1280),
    .shares_connection = true,
    .queues_while_disconnected = true,
    .detours = DETOUR_AFTER_RECONNECT,
    .moved_patches_map = true,
    .refresh_on = ON(MOVED),
    .refresh_every_ns = SECONDS(60),
    .refresh_gap_ns = MS(22500), /* The library draws it once, from 15 to 30 s. */
    .refresh_asks = ASKS_ALL,
};

static const struct client_settings stackexchange = {
    .release = "StackExchange.Redis 3.1",
    .routing = ROUTING_MAP,
    /* A heartbeat looks once a second for more than four timeouts without a reply. */
    .timeouts = {.attempt_ns = SECONDS(5), .deadline_ns = SECONDS(5), .silence_ns = MS(21500)},
    .retry = {.attempts = 1, .longest_backoff_ns = SECONDS(3), .spread_ns = SECONDS(1)},
    .redirects = 1,
    .backoff_ns = MS(2500),
    .shares_connection = true,
    .queues_while_disconnected = true,
    .detours = DETOUR_AT_ONCE,
    .moved_patches_map = true,
    .refresh_on = ON(MOVED) | ON(DISCONNECT),
    .refresh_every_ns = SECONDS(60),
    .refresh_gap_ns = SECONDS(5),
    .refresh_asks = ASKS_ALL,
};

/* Its pool has five connections for each processor, of which this assumes four. */
#define GO_REDIS(first_backoff_ns)                                                                 \
    .routing = ROUTING_MAP, .retry.attempts = 4, .retry.jitter = JITTER_DOUBLING, .redirects = 3,  \
    .redirects_use_attempts = true, .backoff_ns = (first_backoff_ns),                              \
    .clusterdown_backoff_ns = (first_backoff_ns), .tryagain_backoff_ns = (first_backoff_ns),       \
    .connections = 20, .failed_connects = 20, .refresh_on = ON(MOVED) | ON(ASK) | ON(READONLY),    \
    .refresh_gap_ns = MS(200)
#define GO_REDIS_RETRIES                                                                           \
    (ON(TRYAGAIN) | ON(CLUSTERDOWN) | ON(READONLY) | ON(DISCONNECT) | ON(TIMEOUT))

static const struct client_settings go_redis_9_7 = {
    .release = "go-redis 9.7",
    GO_REDIS(MS(8)),
    .timeouts = {.attempt_ns = SECONDS(3), .connect_ns = SECONDS(5)},
    .retry.longest_backoff_ns = MS(512),
    .retry_on = GO_REDIS_RETRIES,
    .pool_wait_ns = SECONDS(4),
    .refresh_every_ns = SECONDS(10),
};

static const struct client_settings go_redis = {
    .release = "go-redis 9.22",
    GO_REDIS(MS(10)),
    /* It dials five times, 100 ms apart, for up to 5 s each. */
    .timeouts = {.attempt_ns = SECONDS(5), .connect_ns = MS(25400), .keepalive_ns = SECONDS(45)},
    .redial_ns = MS(400),
    .retry.longest_backoff_ns = SECONDS(1),
    .retry_on = GO_REDIS_RETRIES | ON(NOREPLICAS) | ON(POOL_TIMEOUT),
    .pool_wait_ns = SECONDS(6),
    .refresh_every_ns = SECONDS(60),
};

/* After TRYAGAIN the library waits 50 ms, but on the later of its steps only. */
#define REDIS_PY                                                                                   \
    .routing = ROUTING_MAP, .redirects = 15,                                                       \
    .retry_on = ON(TRYAGAIN) | ON(CLUSTERDOWN) | ON(DISCONNECT) | ON(TIMEOUT),                     \
    .clusterdown_backoff_ns = MS(250), .tryagain_backoff_ns = MS(40), .moved_patches_map = true,   \
    .refresh_on = ON(MOVED) | ON(CLUSTERDOWN) | ON(DISCONNECT) | ON(TIMEOUT),                      \
    .moves_per_refresh = 5, .refresh_asks = ASKS_WORKING, .waits_for_refresh = true,               \
    .joins_refresh = true

static const struct client_settings redis_py_7 = {
    .release = "redis-py 7.4",
    REDIS_PY,
    .retry.attempts = 4,
    .refreshes_in_order = true,
};

static const struct client_settings redis_py = {
    .release = "redis-py 8.1",
    REDIS_PY,
    .timeouts = {.attempt_ns = SECONDS(5),
                 .connect_ns = SECONDS(5),
                 .keepalive_ns = SECONDS(30 + 3 * 5)},
    .retry.attempts = 11,
    .connections = 100,
};

/* The two ways of Sentinel's clients, with assumed timeouts. They ask as they reconnect, which is a
 * refresh and a second attempt. */
#define SENTINEL                                                                                   \
    .is_for_sentinel = true, .routing = ROUTING_MAP, .timeouts.attempt_ns = SECONDS(2),            \
    .retry.attempts = 2, .retry_on = ON(DISCONNECT) | ON(READONLY),                                \
    .refresh_on = ON(DISCONNECT) | ON(TIMEOUT) | ON(READONLY), .refresh_timeout_ns = MS(500),      \
    .refreshes_in_order = true, .waits_for_refresh = true, .joins_refresh = true

static const struct client_settings sentinel_asking = {SENTINEL};
static const struct client_settings sentinel_following = {SENTINEL, .follows_switches = true};

#define PRESETS(X)                                                                                 \
    X("ideal", ideal)                                                                              \
    X("naive", naive)                                                                              \
    X("lettuce-6", lettuce_6)                                                                      \
    X("lettuce-7", lettuce_7)                                                                      \
    X("jedis", jedis)                                                                              \
    X("ioredis", ioredis)                                                                          \
    X("go-redis", go_redis)                                                                        \
    X("redis-py", redis_py)                                                                        \
    X("go-redis-9.7", go_redis_9_7)                                                                \
    X("redis-py-7", redis_py_7)                                                                    \
    X("node-redis", node_redis)                                                                    \
    X("glide", glide)                                                                              \
    X("stackexchange", stackexchange)                                                              \
    X("redisson", redisson)                                                                        \
    X("sentinel-asking", sentinel_asking)                                                          \
    X("sentinel-following", sentinel_following)
#define NAME(name, settings) name,
#define SETTINGS(name, settings) &(settings),

const char *const client_presets[] = {PRESETS(NAME) NULL};

const struct client_settings *preset_settings(int preset)
{
    static const struct client_settings *const presets[] = {PRESETS(SETTINGS)};
    return presets[preset];
}
