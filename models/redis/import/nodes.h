/* nodes.h: a cluster's members, from CLUSTER NODES, nodes.conf or CLUSTER SHARDS. */
#pragma once
#include <stdint.h>

#include "models/keys/slots.h"
#include "sim/settings/param.h"

struct imported_node {
    const char *name;     /* "192.0.2.11:6379" */
    const char *address;  /* Without the port. */
    const char *hostname; /* "" if it announces none. */
    int shard;
    bool no_failover;
    const char *id;
    int port; /* 0 if it has no address, or is still in its handshake. */
    bool is_replica;
};

/* The primaries that own slots, in the order of their first slots, and then their replicas.
 * A remark names each node that is left out. */
struct imported_nodes {
    const struct imported_node *nodes;
    int count, shards;
    int16_t shard_of_slot[SLOT_COUNT];         /* -1 if no node serves it. */
    const char *const *remarks;                /* NULL-terminated. */
    const struct imported_node *const *listed; /* With those left out; NULL-terminated. */
    const char *text; /* Reads the same, and is the same whichever node was asked, and when. */
};

/* Returns a struct imported_nodes, and supplies `shards`, and as `replicas` the most
 * that any shard has. */
const void *nodes_import(struct param_file *file, GError **error);
