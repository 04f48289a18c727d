/* settings.h: a memcached scenario's sections, as the user wrote them. */
#pragma once
#include "models/memcached/client.h"
#include "models/traffic/workload.h"
#include "sim/world/network.h"

enum { MOST_MIRRORS = 8 };

enum read_order { READS_PARALLEL, READS_IN_TURN, READS_FIRST_HIT };

struct resize {
    const char *name;
    int64_t at_ns, rollout_ns, nodes, mirror;
};

struct memcached_settings {
    int64_t mirrors, nodes;
    const char *const *mirror_nodes, *const *servers;
    const char *const *placement, *const *client_placements;
    struct param_entries resizes;

    double error_rate;
    struct distribution service_time;
    double bandwidth_bits_per_s;
    int64_t memory_bytes, item_bytes, ttl_ns;

    struct client_policy client;
    int64_t gutter_nodes, gutter_ttl_ns;
    int64_t timestamp_resolution_ns;
    double clock_drift;

    int reads; /* enum read_order */
    bool read_repair, tombstones, leases, flush_on_rejoin;
    int64_t replay_deletes_ns;
    struct distribution replication_lag;
    double warm_hit_rate;
};

struct origin_settings {
    struct distribution latency;
    double capacity_per_s;
    int64_t timeout_ns;
};

struct memcached_config {
    struct memcached_settings memcached;
    struct origin_settings origin;
    struct network_config network;
    struct workload_config workload;
    struct param_entries faults;
};

extern const struct param memcached_sections[];

static inline bool is_given(const struct distribution *distribution)
{
    return distribution->kind != DISTRIBUTION_ABSENT;
}

static inline double quantile_or_zero_ns(const struct distribution *distribution, double share)
{
    return is_given(distribution) ? distribution_quantile_ns(distribution, share) : 0;
}

/* Whether requests can wait for each other at a node: for its thread, or for its link. */
static inline bool memcached_has_queues(const struct memcached_settings *settings)
{
    return is_given(&settings->service_time) || settings->bandwidth_bits_per_s > 0;
}

/* How long an item holds a link that has a `bandwidth`. */
static inline int64_t memcached_transfer_ns(const struct memcached_settings *settings)
{
    return bounded_delay_ns((int64_t)MIN(
        8.0 * (double)settings->item_bytes * NS_PER_S / settings->bandwidth_bits_per_s + 0.5,
        (double)TIME_NEVER));
}

/* Refuses settings that contradict each other or could have no effect. */
bool memcached_check(const struct memcached_config *config, const struct point *point,
                     GError **error);
/* A quantile of the round trip, within a zone or between two, whichever is longer. */
double slowest_round_trip_ns(const struct network_config *network, double share);
