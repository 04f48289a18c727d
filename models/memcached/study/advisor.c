#include "models/memcached/study/advisor.h"

#define IN_SECONDS .scale = 1e-3

static const struct library_option options[] = {
    {"libmemcached", "timeout", "MEMCACHED_BEHAVIOR_POLL_TIMEOUT = ", .after = ""},
    {"libmemcached", "connect-timeout", "MEMCACHED_BEHAVIOR_CONNECT_TIMEOUT = ", .after = ""},
    {"libmemcached", "retry-interval", "MEMCACHED_BEHAVIOR_RETRY_TIMEOUT = ", "", IN_SECONDS},
    {"libmemcached", "failure-limit", "MEMCACHED_BEHAVIOR_SERVER_FAILURE_LIMIT = ", .after = ""},
    {"libmemcached", "eject-for", "MEMCACHED_BEHAVIOR_DEAD_TIMEOUT = ", "", IN_SECONDS},
    {"pymemcache", "timeout", "timeout=", "", IN_SECONDS},
    {"pymemcache", "connect-timeout", "connect_timeout=", "", IN_SECONDS},
    {"pymemcache", "retry-interval", "retry_timeout=", "", IN_SECONDS},
    {"pymemcache", "failure-limit", "retry_attempts=", "", .offset = -1},
    {"pymemcache", "eject-for", "dead_timeout=", "", IN_SECONDS},
    {"spymemcached", "timeout", "setOpTimeout(", .after = ")"},
    {"spymemcached", "timeout-limit", "setTimeoutExceptionThreshold(", .after = ")"},
    {"spymemcached", "longest-ejection", "setMaxReconnectDelay(", ")", IN_SECONDS},
    {"twemproxy", "timeout", "timeout: ", .after = ""},
    {"twemproxy", "failure-limit", "server_failure_limit: ", .after = ""},
    {"twemproxy", "eject-for", "server_retry_timeout: ", .after = ""},
    {"dalli", "timeout", "socket_timeout: ", "", IN_SECONDS},
    {"dalli", "retry-delay", "socket_failure_delay: ", "", IN_SECONDS},
    {"dalli", "failure-limit", "socket_max_failures: ", .after = ""},
    {"dalli", "eject-for", "down_retry_delay: ", "", IN_SECONDS},
    {"gomemcache", "timeout", "client.Timeout = ", " * time.Microsecond", .scale = 1e3},
    {"mcrouter", "timeout", "--server-timeout=", .after = ""},
    {"mcrouter", "timeout-limit", "--timeouts-until-tko=", .after = ""},
    {"mcrouter", "eject-for", "--probe-timeout-initial=", .after = ""},
    {"mcrouter", "longest-ejection", "--probe-timeout-max=", .after = ""},
    {"memcached-proxy", "timeout", "mcp.backend_read_timeout(", ")", IN_SECONDS},
    {"memcached-proxy", "connect-timeout", "mcp.backend_connect_timeout(", ")", IN_SECONDS},
    {"memcached-proxy", "timeout-limit", "mcp.backend_failure_limit(", ")", .offset = -1},
    {"memcached-proxy", "eject-for", "mcp.backend_retry_waittime(", ")", IN_SECONDS},
    {0},
};

const struct advisor memcached_advisor = {.client_path = "memcached.client", .options = options};
