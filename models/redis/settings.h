/* settings.h: a scenario's `redis` section. Fields named after redis.conf mean what they do there.
 */
#pragma once
#include <stdint.h>

#include "models/redis/application/settings.h"
#include "models/redis/reshard/settings.h"
#include "models/redis/versions.h"
#include "sim/settings/param.h"

#define NOMINAL_TICK_NS (100 * NS_PER_MS)

enum { MOST_REPLICAS = 15 }; /* Of one primary. */

struct redis_settings {
    int version;                        /* enum redis_version; indexes redis_version_rules. */
    int64_t shards, replicas;           /* Replicas for each shard. */
    const struct imported_nodes *nodes; /* Each NULL without its file. */
    const struct imported_zones *zones;
    const struct imported_config *config;
    int64_t tick_ns; /* The real period of the 100 ms timer. */
    int64_t fsync_ns;
    int64_t dataset_bytes; /* Of each shard. */
    int64_t fork_ns_per_gb, transfer_ns_per_gb, flush_ns_per_gb, load_ns_per_gb;
    int64_t rejoin_after_ns; /* 0: a node with a new ID stays a stranger. */
    int64_t false_failover_within_ns;

    struct reshard_settings reshard;
    struct client_settings client;
    struct request_settings requests;

    int64_t node_timeout_ns;
    int64_t ping_interval_ns; /* 0: half the node timeout. */
    int64_t gossip_percent;
    int64_t replica_validity_factor;
    bool replica_no_failover;
    bool require_full_coverage;
    bool allow_reads_when_down;
    bool allow_replica_migration;
    int64_t migration_barrier;
    int64_t manual_failover_timeout_ns;
    int64_t repl_ping_period_ns;
    int64_t repl_timeout_ns;
    int64_t diskless_sync_delay_ns;
    int64_t backlog_bytes; /* 0: the version's default. */
    int64_t backlog_ttl_ns;
    bool replica_lazy_flush;
    int64_t min_replicas_to_write, min_replicas_max_lag_ns;
};

extern const struct param redis_params[];

/* How long a step takes on one shard's data. */
static inline int64_t dataset_time_ns(const struct redis_settings *settings, int64_t ns_per_gb)
{
    return (int64_t)((double)settings->dataset_bytes / 1e9 * (double)ns_per_gb);
}

/* A full sync, from the fork until the replica has loaded the data. */
static inline int64_t dataset_sync_ns(const struct redis_settings *settings)
{
    return dataset_time_ns(settings, settings->fork_ns_per_gb + settings->transfer_ns_per_gb +
                                         settings->flush_ns_per_gb + settings->load_ns_per_gb);
}
