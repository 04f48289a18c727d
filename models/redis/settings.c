#include "models/redis/settings.h"

#include "sim/kernel/time.h"

#define FIELD(member) .offset = offsetof(struct redis_settings, member)
#define DAY_NS (86400.0 * NS_PER_S)

static const char *const restart_names[] = {"with-data", "empty", "new-id", NULL};

const struct param redis_params[] = {
    {"version", PARAM_CHOICE, FIELD(version), .fallback = "redis-7.0",
     .choices = redis_version_names, .help = "The server whose rules the nodes follow"},
    {"shards", PARAM_COUNT, FIELD(shards), .fallback = "3", .min = 1, .max = 4000,
     .help = "Primaries, which share the slots evenly"},
    {"replicas", PARAM_COUNT, FIELD(replicas), .fallback = "1", .max = 15,
     .help = "Replicas of each primary"},
    {"restart", PARAM_CHOICE, FIELD(restart), .fallback = "with-data", .choices = restart_names,
     .help =
         "What a crashed node comes back with: nodes.conf and data, nodes.conf alone, or neither"},
    {"tick", PARAM_DURATION, FIELD(tick_ns), .fallback = "100.6ms", .min = 100 * NS_PER_MS,
     .max = 200 * NS_PER_MS,
     .help = "The real period of the server's 100 ms timer, which is re-armed after its work"},
    {"full-sync-time", PARAM_DURATION, FIELD(full_sync_ns), .fallback = "0s", .max = DAY_NS,
     .ideal = "instant full syncs", .help = "Time to fork, transfer and load a shard's data"},
    {"cluster-node-timeout", PARAM_DURATION, FIELD(node_timeout_ns), .fallback = "15000",
     .bare_unit = "ms", .min = NS_PER_MS, .max = DAY_NS,
     .help = "Silence after which a node suspects a peer"},
    {"cluster-ping-interval", PARAM_DURATION, FIELD(ping_interval_ns), .fallback = "0",
     .bare_unit = "ms", .max = DAY_NS,
     .help = "Age of a pong at which a ping is due; 0 is half the timeout (not in redis-7.0)"},
    {"cluster-message-gossip-perc", PARAM_COUNT, FIELD(gossip_percent), .fallback = "10", .min = 1,
     .max = 100, .help = "Percentage of the nodes that a message gossips about (valkey-9)"},
    {"cluster-replica-validity-factor", PARAM_COUNT, FIELD(replica_validity_factor),
     .fallback = "10", .alias = "cluster-slave-validity-factor", .max = 10000,
     .help = "Timeouts of staleness that bar a replica from standing; 0 never bars it"},
    {"cluster-replica-no-failover", PARAM_FLAG, FIELD(replica_no_failover), .fallback = "no",
     .alias = "cluster-slave-no-failover", .help = "Replicas never stand by themselves"},
    {"cluster-require-full-coverage", PARAM_FLAG, FIELD(require_full_coverage), .fallback = "yes",
     .help = "Every shard refuses requests while any slot has no working owner"},
    {"cluster-allow-replica-migration", PARAM_FLAG, FIELD(allow_replica_migration),
     .fallback = "yes", .help = "Spare replicas move to primaries that have none left"},
    {"cluster-migration-barrier", PARAM_COUNT, FIELD(migration_barrier), .fallback = "1",
     .max = 1e9, .help = "Working replicas that a primary keeps when one migrates"},
    {"cluster-manual-failover-timeout", PARAM_DURATION, FIELD(manual_failover_timeout_ns),
     .fallback = "5000", .bare_unit = "ms", .min = NS_PER_MS, .max = DAY_NS,
     .help = "Time after which CLUSTER FAILOVER is abandoned (settable in Valkey)"},
    {"repl-ping-replica-period", PARAM_DURATION, FIELD(repl_ping_period_ns), .fallback = "10",
     .bare_unit = "s", .alias = "repl-ping-slave-period", .min = NS_PER_S, .max = DAY_NS,
     .help = "Time between a primary's pings on the replication link"},
    {"repl-timeout", PARAM_DURATION, FIELD(repl_timeout_ns), .fallback = "60", .bare_unit = "s",
     .min = NS_PER_S, .max = DAY_NS, .help = "Silence after which a replication link is closed"},
    {"repl-diskless-sync-delay", PARAM_DURATION, FIELD(diskless_sync_delay_ns), .fallback = "5",
     .bare_unit = "s", .max = DAY_NS, .help = "A primary's wait before it starts a full sync"},
    {0},
};
