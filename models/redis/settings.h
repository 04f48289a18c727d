/* settings.h: a scenario's `redis` section. Fields named after redis.conf mean what they do there.
 */
#pragma once
#include <stdint.h>

#include "models/redis/versions.h"
#include "sim/scenario/param.h"

struct redis_settings {
    int version;              /* enum redis_version; indexes redis_version_rules. */
    int64_t shards, replicas; /* Replicas for each shard. */
    int64_t tick_ns;          /* The real period of the 100 ms timer. */
    int64_t full_sync_ns;     /* Fork, transfer and load, after the diskless sync delay. */
    int64_t rejoin_after_ns;  /* 0: a node with a new ID stays a stranger. */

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
};

extern const struct param redis_params[];
