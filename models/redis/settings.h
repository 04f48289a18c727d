/* settings.h: a scenario's `redis` section. Fields named after redis.conf mean what they do there.
 */
#pragma once
#include <stdint.h>

#include "models/redis/application/settings.h"
#include "models/redis/reshard/settings.h"
#include "models/redis/server/costs.h"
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
    int64_t rejoin_after_ns; /* 0: a node with a new ID stays a stranger. */
    int64_t false_failover_within_ns;

    struct server_settings server;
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
};

extern const struct param redis_params[];
