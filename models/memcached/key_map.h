/* key_map.h: a workload's keys on a list of servers. Finding each server's share takes a pass over
 * the keys, so mirrors, eras and sweep points that would find the same share one map. */
#pragma once
#include "models/keys/placement.h"
#include "models/traffic/traffic.h"

struct key_map {
    struct placement *placement;
    double *shares;       /* For each server, of the operations. */
    uint32_t *key_counts; /* For each server. */
    uint16_t *servers;    /* Of the first keys, where the scheme is slow to find them. */
    uint32_t kept_keys;
};

/* About what a map holds. */
double key_map_bytes(enum placement_scheme scheme, uint32_t server_count);
const struct key_map *key_map_open(const struct traffic *traffic, enum placement_scheme scheme,
                                   const char *const *servers, uint32_t server_count);
/* The position of a key's server in the list. */
size_t key_map_locate(const struct key_map *map, const struct traffic *traffic, uint32_t key);
void key_map_close(const struct key_map *map); /* Accepts NULL. */
