/* Advice in the words of redis.conf, and of each client library. */
#include "models/redis/advice/advisor.h"

#include "sim/settings/quantity.h"

#define IN_SECONDS .scale = 1e-3
#define LESS_THE_FIRST .offset = (-1)

static const struct library_option options[] = {
    {"lettuce", "timeout", "RedisURI.Builder.withTimeout(Duration.ofMillis(", .after = "))"},
    {"lettuce", "deadline", "TimeoutOptions.enabled(Duration.ofMillis(", .after = "))"},
    {"lettuce", "connect-timeout", "SocketOptions.Builder.connectTimeout(Duration.ofMillis(",
     .after = "))"},
    {"lettuce", "tcp-user-timeout",
     "TcpUserTimeoutOptions.builder().enable().tcpUserTimeout(Duration.ofMillis(", .after = "))"},
    {"lettuce", "reconnects-before-refresh", "refreshTriggersReconnectAttempts(", .after = ")"},
    {"lettuce", "redirects", "ClusterClientOptions.Builder.maxRedirects(", .after = ")"},
    {"lettuce", "refresh-every", "enablePeriodicRefresh(Duration.ofMillis(", .after = "))"},
    {"lettuce", "refresh-gap", "adaptiveRefreshTriggersTimeout(Duration.ofMillis(", .after = "))"},
    {"jedis", "timeout", "DefaultJedisClientConfig.builder().timeoutMillis(", .after = ")"},
    {"jedis", "connect-timeout", "DefaultJedisClientConfig.builder().connectionTimeoutMillis(",
     .after = ")"},
    {"jedis", "deadline", "RedisClusterClient.builder().maxTotalRetriesDuration(Duration.ofMillis(",
     .after = "))"},
    {"jedis", "attempts", "RedisClusterClient.builder().maxAttempts(", .after = ")"},
    {"jedis", "refresh-every",
     "RedisClusterClient.builder().topologyRefreshPeriod(Duration.ofMillis(", .after = "))"},
    {"jedis", "connections", "ConnectionPoolConfig.setMaxTotal(", .after = ")"},
    {"redisson", "timeout", "ClusterServersConfig.setTimeout(", .after = ")"},
    {"redisson", "attempts", "ClusterServersConfig.setRetryAttempts(", ")", LESS_THE_FIRST},
    {"redisson", "refresh-every", "ClusterServersConfig.setScanInterval(", .after = ")"},
    {"redisson", "tcp-user-timeout", "Config.setTcpUserTimeout(", .after = ")"},
    {"stackexchange", "connect-timeout", "connectTimeout=", .after = ""},
    {"stackexchange", "refresh-every", "configCheckSeconds=", "", IN_SECONDS},
    {"glide", "deadline", "requestTimeout: ", .after = ""},
    {"glide", "connect-timeout", "advancedConfiguration: {connectionTimeout: ", .after = "}"},
    {"glide", "refresh-every", "periodicChecks: {duration_in_sec: ", "}", IN_SECONDS},
    {"node-redis", "queue-timeout", "commandOptions: {timeout: ", .after = "}"},
    {"node-redis", "connect-timeout", "defaults: {socket: {connectTimeout: ", .after = "}}"},
    {"node-redis", "redirects", "maxCommandRedirections: ", .after = ""},
    {"node-redis", "reconnect-refresh-gap",
     "topologyRefreshOnReconnectionAttemptStrategy: ", .after = ""},
    {"ioredis", "deadline", "redisOptions: {commandTimeout: ", .after = "}"},
    {"ioredis", "connect-timeout", "redisOptions: {connectTimeout: ", .after = "}"},
    {"ioredis", "silence-timeout", "redisOptions: {socketTimeout: ", .after = "}"},
    {"ioredis", "timeout", "redisOptions: {commandTimeout: ", .after = "}"},
    {"ioredis", "attempts", "maxRedirections: ", "", LESS_THE_FIRST},
    {"ioredis", "backoff", "retryDelayOnFailover: ", .after = ""},
    {"ioredis", "clusterdown-backoff", "retryDelayOnClusterDown: ", .after = ""},
    {"ioredis", "tryagain-backoff", "retryDelayOnTryAgain: ", .after = ""},
    {"ioredis", "refresh-every", "slotsRefreshInterval: ", .after = ""},
    {"ioredis", "refresh-timeout", "slotsRefreshTimeout: ", .after = ""},
    {"go-redis", "timeout", "ReadTimeout: ", .after = " * time.Millisecond"},
    {"go-redis", "attempts", "MaxRedirects: ", "", LESS_THE_FIRST},
    {"go-redis", "backoff", "MinRetryBackoff: ", .after = " * time.Millisecond"},
    {"go-redis", "longest-backoff", "MaxRetryBackoff: ", .after = " * time.Millisecond"},
    {"go-redis", "connections", "PoolSize: ", .after = ""},
    {"go-redis", "pool-wait", "PoolTimeout: ", .after = " * time.Millisecond"},
    {"go-redis-9.7", "refresh-every",
     "ClusterStateReloadInterval: ", .after = " * time.Millisecond // needs 9.18 or later"},
    {"go-redis", "refresh-every", "ClusterStateReloadInterval: ", .after = " * time.Millisecond"},
    {"redis-py", "timeout", "socket_timeout=", "", IN_SECONDS},
    {"redis-py", "connect-timeout", "socket_connect_timeout=", "", IN_SECONDS},
    {"redis-py", "attempts", "retry=Retry(backoff, retries=", ")", LESS_THE_FIRST},
    {"redis-py", "connections", "max_connections=", .after = ""},
    {"redis-py", "moves-per-refresh", "reinitialize_steps=", .after = ""},
    {0},
};

/* The `redis` section ends with the server's own settings. */
static bool is_in_redis_conf(const struct path *path)
{
    return path->length == 2 && g_str_equal(path->steps[0].name, "redis") &&
           path->param >= param_find(redis_params, "cluster-node-timeout");
}

static char *conf_value(const struct param *param, const json_t *value)
{
    if (json_is_boolean(value))
        return g_strdup(json_is_true(value) ? "yes" : "no");
    if (json_is_string(value))
        return g_strdup(json_string_value(value));
    double unit_ms = param->bare_unit ? quantity_time_unit_ns(param->bare_unit) / NS_PER_MS : 1;
    return g_strdup_printf("%.0f", json_number_value(value) / unit_ms);
}

static bool instruct(struct advice *advice, const struct path *path, const json_t *value)
{
    if (!is_in_redis_conf(path))
        return false;
    g_autofree char *text = conf_value(path->param, value);
    const char *quote = !*text || strchr(text, ' ') ? "\"" : "";
    advice_instruct(advice, "In redis.conf", "%s %s", path->param->name, *text ? text : "\"\"");
    advice_instruct(advice, "On every running node", "CONFIG SET %s %s%s%s", path->param->name,
                    quote, text, quote);
    return true;
}

/* The `sentinel` section ends with sentinel.conf's own settings. */
static bool instruct_sentinels(struct advice *advice, const struct path *path, const json_t *value)
{
    const struct param *quorum = param_find(sentinel_params, "quorum");
    if (path->length != 2 || !g_str_equal(path->steps[0].name, "sentinel") || path->param < quorum)
        return instruct(advice, path, value);
    g_autofree char *text = conf_value(path->param, value);
    if (path->param == quorum)
        advice_instruct(advice, "In sentinel.conf", "sentinel monitor NAME HOST PORT %s", text);
    else
        advice_instruct(advice, "In sentinel.conf", "sentinel %s NAME %s", path->param->name, text);
    advice_instruct(advice, "On every running sentinel", "SENTINEL SET NAME %s %s",
                    path->param->name, text);
    return true;
}

/* The libraries' options above are those of their cluster clients. */
const struct advisor sentinel_advisor = {
    .pose = redis_pose,
    .check = redis_check_question,
    .instruct = instruct_sentinels,
    .review = redis_review,
};

const struct advisor redis_advisor = {
    .pose = redis_pose,
    .check = redis_check_question,
    .instruct = instruct,
    .client_path = "redis.client",
    .options = options,
    .review = redis_review,
    .upgrade = redis_upgrade_advice,
};
