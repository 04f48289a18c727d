/* layout.h: where a cluster's nodes stand at time 0. The primaries come first, in shard order, then
 * each shard's first replica, and so on. */
#pragma once
#include <stdbool.h>

#include "models/redis/common/slot_map.h"

struct layout {
    int hosts, shards, zones, machines;
    int *shard_of_host, *zone_of_host;
    int *machine_of_host;
    int *slots_of_shard; /* A nodes-file may leave some slots to no shard. */
    bool *no_failover;   /* For each host: a nodes-file flags it so. */
    struct slot_map *slots;
    char **host_names;    /* "node-0" and so on, NULL-terminated. */
    char **zone_names;    /* Likewise "zone-0", or the names in a zones-file. */
    char **machine_names; /* Likewise "machine-0", an address, or the names in a machines-file. */
};
