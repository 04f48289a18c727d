/* settings.h: what the nodes of a cluster are set to, and what their operator does. Fields named
 * after redis.conf mean what they do there. study/settings.c declares the settings. */
#pragma once
#include <stdint.h>

#include "models/redis/common/reshard_settings.h"
#include "models/redis/common/versions.h"
#include "models/redis/server/costs.h"

#define NOMINAL_TICK_NS (100 * NS_PER_MS)

enum { MOST_REPLICAS = 15 }; /* Of one primary. */

struct redis_settings {
    int version;              /* enum redis_version; indexes redis_version_rules. */
    bool is_standalone;       /* Under Sentinel: there is one shard, and no slot matters. */
    int64_t shards, replicas; /* Replicas for each shard. */
    int64_t tick_ns;          /* The real period of the 100 ms timer. */
    int64_t fsync_ns, bus_message_ns;
    int64_t rejoin_after_ns; /* 0: a node with a new ID stays a stranger. */
    int64_t repair_after_ns;
    int64_t restore_after_ns; /* 0: primaries stay where failovers have put them. */
    int64_t false_failover_within_ns;

    struct server_settings server;
    struct reshard_settings reshard;

    int64_t node_timeout_ns;  /* Under Sentinel, down-after-milliseconds. */
    int64_t ping_interval_ns; /* 0: half the node timeout. */
    int64_t gossip_percent;
    int64_t replica_validity_factor;
    bool replica_no_failover;
    bool require_full_coverage;
    bool allow_reads_when_down;
    bool allow_replica_migration;
    int64_t migration_barrier;
    int64_t manual_failover_timeout_ns;

    const struct redis_settings *upgraded; /* NULL unless a rollout changes them. */
};

static inline const struct redis_settings *
settings_after_rollout(const struct redis_settings *settings)
{
    return settings->upgraded ? settings->upgraded : settings;
}

/* Those with the shorter node timeout, before or after an upgrade. */
static inline const struct redis_settings *settings_most_wary(const struct redis_settings *settings)
{
    const struct redis_settings *later = settings_after_rollout(settings);
    return later->node_timeout_ns < settings->node_timeout_ns ? later : settings;
}
