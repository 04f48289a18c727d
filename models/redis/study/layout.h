/* layout.h: where a cluster's nodes stand at time 0. The primaries come first, in shard order, then
 * each shard's first replica, and so on. Primaries go round the zones, and a shard's replicas go
 * round the zones that its primary is not in. A nodes-file gives the shards and names instead,
 * still with the primaries first. */
#pragma once
#include "models/redis/cluster/slot_map.h"
#include "models/redis/study/settings.h"
#include "sim/scenario/model.h"

struct layout {
    int hosts, shards, zones;
    int *shard_of_host, *zone_of_host;
    int *machine_of_host; /* The first host that has the same address. */
    int *slots_of_shard;  /* A nodes-file may leave some slots to no shard. */
    bool *no_failover;    /* For each host: a nodes-file flags it so. */
    struct slot_map *slots;
    char **host_names; /* "node-0" and so on, NULL-terminated. */
    char **zone_names; /* Likewise "zone-0", or the names in a zones-file. */
};

int64_t layout_hosts(const struct redis_section *section); /* Before any resharding. */
struct layout layout_new(const struct redis_section *section, int zones);
/* Appends a shard with no slots, whose hosts are strangers until a resharding brings them in. */
void layout_add_shard(struct layout *layout, int hosts);
void layout_clear(struct layout *layout);
int layout_assigned_slots(const struct layout *layout);
/* Adds the layout's facts. */
void layout_survey(const struct layout *layout, struct survey *survey);
