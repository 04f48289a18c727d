/* status.h: what Cluster and Sentinel both show to those who watch or command them. */
#pragma once
#include <stdbool.h>

#include "models/redis/common/notice.h"

struct world_event;

/* Callbacks may read the nodes and stop the run, but give no commands. Any may be NULL. */
struct node_observer {
    void (*notice)(void *context, const struct notice *notice);
    /* A fault began or ended on a host, and the nodes have reacted. */
    void (*fault)(void *context, const struct world_event *event);
    void *context;
    /* A WORLD_STOP_DUE or a WORLD_ROLLOUT_ENDED. */
    void (*operation)(void *context, const struct world_event *event);
};

enum failover_mode { FAILOVER_DEFAULT, FAILOVER_FORCE, FAILOVER_TAKEOVER };

struct node_status {
    int host;          /* NOBODY for a number that was never used. */
    bool alive;        /* It has a process, perhaps frozen. */
    bool running;      /* Alive and not frozen. */
    bool ok;           /* Its own cluster state. Under Sentinel: it is not loading its data. */
    bool stalled;      /* By a long MIGRATE of its own, or its final save. */
    bool stopping;     /* It has had SIGTERM. */
    bool holds_writes; /* For a manual failover or a shutdown. */
    int primary;       /* NOBODY if it is one. */
    int shard;         /* The shard that it believes it owns, or NOBODY. */
    uint32_t current_epoch, config_epoch;
};

/* What `node` believes of `peer`, which may be itself. */
struct peer_status {
    bool known, linked, pfail, fail, no_address;
    int64_t silent_ns; /* How long it has waited for any answer to a ping (R19); or 0. */
    bool replica;
    int primary, shard; /* Or NOBODY. */
    uint32_t config_epoch;
};

struct bus_counters {
    uint64_t messages, bytes, cross_zone_bytes; /* Sent by all nodes since the cluster was built. */
};
