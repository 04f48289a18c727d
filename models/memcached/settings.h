/* settings.h: a memcached scenario's sections. */
#pragma once
#include "models/traffic/workload.h"
#include "sim/world/network.h"

enum { MOST_MIRRORS = 8 };

struct memcached_settings {
    int64_t mirrors, nodes;
    int placement, client, on_failure;
    double error_rate;
    int64_t timestamp_resolution_ns;
};

struct memcached_config {
    struct memcached_settings memcached;
    struct network_config network;
    struct workload_config workload;
};

extern const struct param memcached_sections[];

bool memcached_check(const struct memcached_config *config, const struct point *point,
                     GError **error);
/* A quantile of the round trip, within a zone or between two, whichever is longer. */
double slowest_round_trip_ns(const struct network_config *network, double share);
