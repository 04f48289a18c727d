#include "models/redis/import/unmodelled.h"

#include <glib.h>

#include "sim/base/pattern.h"

#define WHOLE(pattern) "^(?i)(?:" pattern ")$"

/* docs/reference/redis-server.md says what each can do. */
static const struct {
    const char *name, *assumed;
} settings[] = {
    {WHOLE("maxmemory|maxmemory-clients"), WHOLE("0")},
    {WHOLE("(replica|slave)-ignore-maxmemory"), WHOLE("yes")},
    {WHOLE("maxclients"), WHOLE("\\d{5,}")},
    {WHOLE("client-query-buffer-limit"), WHOLE("1gb|1073741824")},
    {WHOLE("timeout"), WHOLE("0")},
    {WHOLE("tcp-keepalive"), WHOLE("300")},
    {WHOLE("hz"), WHOLE("10")},
    {WHOLE("busy-reply-threshold|lua-time-limit"), WHOLE("5000")},
    {WHOLE("stop-writes-on-bgsave-error"), WHOLE("no")},
    {WHOLE("no-appendfsync-on-rewrite"), WHOLE("no")},
    {WHOLE("aof-load-truncated|aof-use-rdb-preamble|rdbcompression"), WHOLE("yes")},
    {WHOLE("rdb-key-save-delay|key-load-delay"), WHOLE("0")},
    {WHOLE("(replica|slave)-(serve-stale-data|read-only)"), WHOLE("yes")},
    {WHOLE("replica-ignore-disk-write-errors|repl-disable-tcp-nodelay|tls-replication"),
     WHOLE("no")},
    {WHOLE("propagation-error-behavior"), WHOLE("ignore")},
    {WHOLE("auto-failover-on-shutdown"), WHOLE("no")},
    {WHOLE("cluster-link-sendbuf-limit"), WHOLE("0")},
    {WHOLE("cluster-slot-migration-write-pause-timeout"), WHOLE("10000")},
    {WHOLE("cluster-slot-migration-handoff-max-lag-bytes"), WHOLE("1mb|1048576")},
    {WHOLE("cluster-blacklist-ttl"), WHOLE("60")},
    {WHOLE("cluster-config-save-behavior"), WHOLE("sync")},
};

bool unmodelled_matters(const char *name, const char *value)
{
    for (size_t i = 0; i < G_N_ELEMENTS(settings); i++)
        if (line_matches(settings[i].name, name))
            return !line_matches(settings[i].assumed, value);
    return false;
}
