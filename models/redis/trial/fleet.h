/* fleet.h: a point's servers, with the protocol that fails them over, whichever that is. */
#pragma once
#include "models/redis/trial/setup.h"

struct fleet {
    const struct protocol *protocol;
    const struct setup *setup;
    void *self;
    struct world *world; /* Its `model` is this fleet. */
    struct backend backend;
};

/* Settled, but not yet warmed up. Unless `like` is NULL, its clocks are one warm-up behind that
 * world's. */
struct fleet *fleet_new(const struct setup *setup, uint64_t seed, uint64_t stream,
                        const struct world *like);
void fleet_free(struct fleet *fleet);
/* Makes `clone` a copy of `fleet` that goes its own way. */
void fleet_clone(struct fleet *clone, const struct fleet *fleet, uint64_t seed, uint64_t stream);
/* Stops early if the batch is abandoned. */
void fleet_run_unobserved(struct fleet *fleet, int64_t duration_ns, const struct batch *batch);

/* True on reaching until_ns; false if fleet_stop ended the run, after the event in hand. */
static inline bool fleet_run(struct fleet *fleet, int64_t until_ns)
{
    return fleet->backend.calls->run(fleet->self, until_ns);
}

static inline void fleet_stop(struct fleet *fleet)
{
    fleet->protocol->stop(fleet->self);
}

static inline struct servers *fleet_servers(const struct fleet *fleet)
{
    return fleet->backend.servers;
}

static inline int fleet_node_on(const struct fleet *fleet, int host)
{
    return fleet->protocol->node_on(fleet->self, host);
}

static inline struct node_status fleet_node(const struct fleet *fleet, int node)
{
    return fleet->protocol->status(fleet->self, node);
}

static inline struct node_status fleet_status_on(const struct fleet *fleet, int host)
{
    return fleet_node(fleet, fleet_node_on(fleet, host));
}

static inline struct peer_status fleet_peer(const struct fleet *fleet, int node, int peer)
{
    return fleet->protocol->peer(fleet->self, node, peer);
}

static inline int64_t fleet_memory_ends_ns(const struct fleet *fleet)
{
    return fleet->protocol->memory_ends_ns(fleet->self);
}
