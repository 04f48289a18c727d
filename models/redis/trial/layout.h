/* layout.h: where a fleet's nodes stand at time 0. The primaries come first, in shard order, then
 * each shard's first replica, and so on. */
#pragma once
#include <stdbool.h>

#include "models/redis/common/slot_map.h"

struct layout {
    int hosts, shards, zones, machines; /* `hosts` counts the servers. */
    int sentinels; /* Their hosts follow the servers', in each of the arrays. */
    int *shard_of_host, *zone_of_host;
    int *machine_of_host;
    int *slots_of_shard; /* A nodes-file may leave some slots to no shard. */
    bool *no_failover;   /* For each host: a nodes-file flags it so. */
    struct slot_map *slots;
    char **host_names;    /* "node-0" and so on, NULL-terminated. */
    char **zone_names;    /* Likewise "zone-0", or the names in a zones-file. */
    char **machine_names; /* Likewise "machine-0", an address, or the names in a machines-file. */
};

/* The hosts that are not clients. */
static inline int layout_members(const struct layout *layout)
{
    return layout->hosts + layout->sentinels;
}
