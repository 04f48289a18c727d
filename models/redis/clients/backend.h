/* backend.h: all that clients need of a Redis deployment, be it a Cluster or a Sentinel group.
 *
 * Everything is named by its host in the world. The servers come first, then any other hosts that
 * clients talk to, then the clients' own. A deployment without slots has one shard. */
#pragma once
#include "models/redis/common/notice.h"
#include "models/redis/common/routing.h"
#include "models/redis/common/settings.h"
#include "models/redis/server/server.h"

/* What the server on a host believes of itself. */
struct backend_role {
    int identity; /* It changes when another server takes over the host. */
    bool is_replica;
    int shard;          /* The one that it serves as a primary, or NOBODY. */
    int followed_shard; /* The one whose primary it replicates, or NOBODY. */
};

struct backend_answer {
    enum route_reply reply;
    bool is_held;    /* A write that would be served has to wait, as for CLIENT PAUSE. */
    int host;        /* Where a redirect points, */
    uint8_t address; /* and the address that it gives. */
};

/* What one host tells clients of another. */
struct backend_peer {
    int primary; /* If it is listed as a working replica; else NOBODY. */
    uint8_t address;
};

/* A slot that is no longer with its first shard. */
struct backend_moved_slot {
    int slot, host;
};

struct backend_calls {
    /* Runs the deployment. False if it was stopped before until_ns. */
    bool (*run)(void *self, int64_t until_ns);
    struct backend_role (*role)(const void *self, int host);
    /* For the oracle: the host with the newest claim to each shard, dead or alive; or NOBODY. */
    void (*true_primaries)(const void *self, int *host_of_shard);
    /* For the ideal client: whether it may send the slot's requests to this server. */
    bool (*claims)(const void *self, int host, int slot);
    /* How a running server answers a request for key_count consecutive keys. */
    struct backend_answer (*answer)(const void *self, int host, int slot, uint32_t first_key,
                                    int key_count, struct route_request request);

    /* The topology that a host reports, if clients have heard of that host at all. */
    bool (*is_known)(const void *self, int host);
    int (*reported_primary)(const void *self, int host, int shard); /* Or NOBODY. */
    struct backend_peer (*reported_peer)(const void *self, int host, int server);
    /* Appends struct backend_moved_slot. NULL if slots never move. */
    void (*reported_moves)(const void *self, int host, GArray *moves);
};

/* Borrows everything. */
struct backend {
    const struct backend_calls *calls;
    void *self;
    struct world *world;
    struct servers *servers;
    const struct redis_settings *settings;
    int shard_count;
    int host_count;      /* Without the clients' own. */
    int first_informant; /* A refresh asks the hosts from this one on. */
};
