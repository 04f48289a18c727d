/* settings.h: a scenario's `redis` section. */
#pragma once
#include "models/redis/clients/settings.h"
#include "models/redis/common/settings.h"

struct redis_section {
    struct redis_settings cluster;
    struct redis_settings upgrade; /* Only what was given. */
    struct client_settings client;
    struct request_settings requests;
    int64_t total_dataset_bytes;        /* 0 if not given. */
    int64_t machines;                   /* Likewise. */
    const struct imported_nodes *nodes; /* Each NULL without its file. */
    const struct imported_zones *zones, *machines_listed;
    const struct imported_config *config;
};

extern const struct param redis_params[], upgrade_params[];
