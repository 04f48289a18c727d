/* protocol.h: all that differs between Cluster and Sentinel, as a trial sees it. `self` is a
 * protocol's own simulation of its nodes; fleet.h wraps the calls that take one. */
#pragma once
#include "models/redis/clients/backend.h"
#include "models/redis/common/status.h"
#include "models/redis/trial/background_risk.h"
#include "models/redis/trial/wording.h"
#include "sim/harm/score.h"
#include "sim/world/fault_plan.h"

struct admin;
struct fleet;
struct setup;

/* The spans that follow from a protocol's timers. */
struct time_scales {
    int64_t first_warm_up_ns; /* From a new fleet until its timers stand as in a real one. */
    int64_t warm_up_ns;       /* How long they take to forget an incident. */
    int64_t ping_cycle_ns;    /* A fault must find them at a random point of this. */
    int64_t rejoin_ns;        /* How long an old primary may be back before it starts to sync. */
    /* A longer stall of a sentinel, or a larger step of its clock, may put it into TILT. */
    int64_t tilt_stall_ns, tilt_step_ns;
};

/* What one fleet takes, roughly. */
struct footprint {
    double bytes, incident_bytes; /* When it is quiescent, and what its largest fault may add. */
    double work_s;                /* CPU time for a simulated second. */
};

/* How much longer a rare turn of events makes a failover, and roughly how likely that is at most.
 */
struct failover_delay {
    double length_ns, chance;
};

struct protocol {
    const struct metric *metrics; /* Indexed by enum redis_metric. */
    const struct vocabulary *vocabulary;
    const char *const *actions; /* Kinds of fault, in the order of enum failover_mode. */
    struct time_scales (*time_scales)(const struct setup *setup);
    struct footprint (*footprint)(const struct setup *setup);
    struct background_risk (*background_risk)(const struct setup *setup,
                                              const struct network_config *network,
                                              int64_t timeout_ns);
    /* NULL if none is far longer than the timeout. */
    struct failover_delay (*failover_delay)(const struct setup *setup, const struct fault *fault);

    /* Quiescent, with its hosts as in the layout. It takes the world. */
    void *(*create)(const struct setup *setup, struct world *world, uint64_t seed, uint64_t stream);
    void (*destroy)(void *self);
    void (*copy)(void *to, const void *from); /* `to` keeps its observer. */
    void (*reseed)(void *self, uint64_t seed, uint64_t stream);
    void (*observe)(void *self, struct node_observer observer);
    struct backend (*backend)(void *self, const struct setup *setup); /* Which also runs it. */
    void (*stop)(void *self);
    /* Both may be NULL: the start of a replication, and what is scored at its end. */
    void (*begin)(void *self, const struct setup *setup);
    void (*finish)(const void *self, const struct setup *setup, struct score *score);

    int (*node_on)(const void *self, int host);
    struct node_status (*status)(const void *self, int node);
    struct peer_status (*peer)(const void *self, int node, int peer);
    struct bus_counters (*traffic)(const void *self);
    /* Whether a host has yet to accept a shard's new owner, and a recovery waits for that. */
    bool (*lags)(const void *self, int host, int shard, int owner);
    /* What keeps a shard down where no node's own steps would say, as a clause; or NULL. */
    const char *(*hindrance)(const struct fleet *fleet, const int *slots_of_shard);

    /* Whether only pings will happen until the next fault or command. */
    bool (*is_quiescent)(const void *self);
    /* NULL unless that test is conclusive even while hosts are cut off, and failovers may be tried
     * in vain meanwhile. Then: the period of those tries, or 0. */
    int64_t (*retry_period_ns)(const void *self);
    /* Where it is not conclusive: whether even a long silence would prove nothing just now. */
    bool (*has_silent_work)(const void *self);
    /* From when, on now_ns, it treats a fault as it would a first one. */
    int64_t (*memory_ends_ns)(const void *self);
    void (*fast_forward)(void *self, int64_t duration_ns);

    /* What the operator does; see admin.h. */
    void (*terminate)(void *self, int host);
    bool (*is_ready)(const struct fleet *fleet, int host, enum readiness readiness);
    /* Asks for a failover of the host's shard. Returns whether *recipient, a host, accepted. */
    bool (*fail_over)(struct fleet *fleet, int host, enum failover_mode mode, int *recipient);
    /* Takes a step to relieve a primary that is to be stopped. False if none is left to take. */
    bool (*hand_over)(struct admin *admin, int host);
    /* Plans chores of its own for a notice or, with NULL, after a repair. May be NULL. */
    void (*plan_chores)(struct admin *admin, const struct notice *notice);
};

/* Both protocols have functions for these members, which differ only in their prefix and in the
 * type of `self`. The first macro wraps them, and the second lists the wrappers. */
#define FORWARD_PROTOCOL_CALLS(prefix)                                                             \
    static void forward_destroy(void *self)                                                        \
    {                                                                                              \
        prefix##_free(self);                                                                       \
    }                                                                                              \
    static void forward_copy(void *to, const void *from)                                           \
    {                                                                                              \
        prefix##_copy(to, from);                                                                   \
    }                                                                                              \
    static void forward_reseed(void *self, uint64_t seed, uint64_t stream)                         \
    {                                                                                              \
        prefix##_reseed(self, seed, stream);                                                       \
    }                                                                                              \
    static void forward_observe(void *self, struct node_observer observer)                         \
    {                                                                                              \
        prefix##_observe(self, observer);                                                          \
    }                                                                                              \
    static void forward_stop(void *self)                                                           \
    {                                                                                              \
        prefix##_stop(self);                                                                       \
    }                                                                                              \
    static struct node_status forward_status(const void *self, int node)                           \
    {                                                                                              \
        return prefix##_node(self, node);                                                          \
    }                                                                                              \
    static struct peer_status forward_peer(const void *self, int node, int other)                  \
    {                                                                                              \
        return prefix##_peer(self, node, other);                                                   \
    }                                                                                              \
    static struct bus_counters forward_traffic(const void *self)                                   \
    {                                                                                              \
        return prefix##_bus_counters(self);                                                        \
    }                                                                                              \
    static bool forward_is_quiescent(const void *self)                                             \
    {                                                                                              \
        return prefix##_is_quiescent(self);                                                        \
    }                                                                                              \
    static int64_t forward_memory_ends_ns(const void *self)                                        \
    {                                                                                              \
        return prefix##_memory_ends_ns(self);                                                      \
    }                                                                                              \
    static void forward_fast_forward(void *self, int64_t duration_ns)                              \
    {                                                                                              \
        prefix##_fast_forward(self, duration_ns);                                                  \
    }                                                                                              \
    static void forward_terminate(void *self, int host)                                            \
    {                                                                                              \
        prefix##_terminate(self, host);                                                            \
    }
#define FORWARDED_PROTOCOL_CALLS                                                                   \
    .destroy = forward_destroy, .copy = forward_copy, .reseed = forward_reseed,                    \
    .observe = forward_observe, .stop = forward_stop, .status = forward_status,                    \
    .peer = forward_peer, .traffic = forward_traffic, .is_quiescent = forward_is_quiescent,        \
    .memory_ends_ns = forward_memory_ends_ns, .fast_forward = forward_fast_forward,                \
    .terminate = forward_terminate
