/* state.h: what the files of this folder share. */
#pragma once
#include "models/memcached/cache/cache.h"

/* An event's subject is an operation. Any other kind is the mask of the mirrors that it reaches. */
enum step {
    STEP_SEND = 1 << MOST_MIRRORS,
    STEP_REPLIES,
    STEP_RETURN,
    STEP_LOAD,
    STEP_ORIGIN_READ,
    STEP_LOADED,
    STEP_LOAD_FAILED
};

/* What one client believes of the servers. It has no arrays until one of them fails it. */
struct view {
    struct node_health *health;
    bool *ejected;
    uint32_t ejected_count;
    int64_t review_ns; /* When the first ejection ends. */
    int64_t round_ns;  /* See health_await_round. */
};

/* A step that was due, when it was deferred, after a fault would next begin or end. */
struct held_step {
    struct event event;
    event_id id;
};

/* When a server's link has carried all that it was given. */
struct link {
    int64_t inbound_until_ns, outbound_until_ns;
};

struct cache {
    const struct deployment *deployment;
    const struct memcached_settings *settings;
    struct cache_hooks hooks;
    uint32_t mirrors, all_mirrors;
    bool replicates, has_streams;
    bool always_home; /* No client ever sends a key elsewhere, or holds a request back. */
    bool has_queues;
    /* A bit for each type of operation whose requests all go straight to their homes together, and
     * take this fixed time, while no fault is in force and their client believes all servers well.
     */
    uint32_t direct_types;
    int64_t direct_round_trip_ns;
    const uint32_t *key_numbers;
    struct random *random;
    struct world *world, *pristine_world;
    uint64_t clock_seed;
    int64_t *wiped_ns;      /* For each host, when a crash last cost it its memory. */
    struct warmth *warmths; /* For each server; NULL unless a rollout waits for that. */

    struct contents contents;
    uint32_t lease_tokens;
    double hazard_to_error; /* See cache_draw_error. */
    int64_t origin_busy_until_ns;
    struct link *links; /* For each server; NULL without a bandwidth. */
    uint8_t
        *owed_deletes; /* For each key, the mirrors that await a replay; NULL without replays. */

    struct view *views; /* For each client; NULL if clients remember nothing. */
    uint32_t ejected_pairs;

    struct pool operations;
    uint32_t pending_events;
    int64_t next_fault_ns; /* As of so many occurrences of faults. */
    uint32_t occurrences_seen;
    /* By the low bits of their key; NULL where any pending event may bear on any operation. */
    uint32_t *key_events, key_groups;
    GArray *held_steps;     /* struct held_step; some may have been taken since. */
    int64_t alone_until_ns; /* Steps before this need no event. */
};

static inline struct key_record *record_of(const struct cache *cache,
                                           const struct operation *operation)
{
    return contents_key(&cache->contents, operation->record);
}

static inline void notify(const struct cache *cache, const struct operation *operation,
                          enum notice notice, uint32_t server)
{
    cache->hooks.notice(cache->hooks.context, operation, notice, server);
}

/* cache.c. An operation lasts until the end of the step that leaves it without events. */
struct operation *operation_after(struct cache *cache, const struct operation *cause,
                                  enum operation_type type, uint32_t mirrors);
/* One that goes on from where `cause` is, with its item and requests. */
struct operation *operation_fork(struct cache *cache, const struct operation *cause,
                                 enum operation_type type);
void operation_start(struct cache *cache, struct operation *operation, int64_t at_ns);
/* Leaves a step to an event. */
void operation_defer(struct cache *cache, struct operation *operation, uint32_t step,
                     int64_t at_ns);

/* True if nothing can come before a step, so that the caller takes it now. Otherwise it is
 * deferred. */
static inline bool operation_is_due(struct cache *cache, struct operation *operation, uint32_t step,
                                    int64_t at_ns)
{
    if (G_UNLIKELY(at_ns >= cache->alone_until_ns)) {
        operation_defer(cache, operation, step, at_ns);
        return false;
    }
    operation->now_ns = at_ns;
    return true;
}

/* For sender_can_take alone. */
bool sender_is_running(struct cache *cache, struct operation *operation, enum step step);

/* A step waits while its sender is frozen or restarting, and is lost with the sender's memory. */
static inline bool sender_can_take(struct cache *cache, struct operation *operation, enum step step)
{
    return !cache->world->occurrences || sender_is_running(cache, operation, step);
}

/* routing.c: each client's choice of a server, and what it learns. */
uint32_t route(struct cache *cache, const struct operation *operation, uint32_t mirror,
               uint32_t era);
/* The era whose lists the sender holds now. */
static inline uint32_t route_era(const struct deployment *deployment,
                                 const struct operation *operation)
{
    if (deployment->era_count == 1)
        return 0;
    uint32_t client =
        operation->type == OPERATION_FORWARD ? 0 : operation->client - deployment->server_count;
    return deployment_era(deployment, client, operation->now_ns);
}
/* Where the sender would now put the key if it believed every server well. */
uint32_t route_home(const struct cache *cache, const struct operation *operation, uint32_t mirror);
/* Whether it has ejected the server of each of these mirrors' requests. */
bool route_has_ejected(const struct cache *cache, const struct operation *operation,
                       uint32_t mirrors);
/* NULL if the sender believes every server well. */
struct node_health *route_health(const struct cache *cache, const struct operation *operation,
                                 uint32_t server);
void route_learn(struct cache *cache, const struct operation *operation);
/* From now on the client believes every server well. */
void route_forget(struct cache *cache, uint32_t client_host);
void route_clone(struct cache *to, const struct cache *from);

/* turnover.c. `change` is 1 if a client has ejected the server, and -1 if that has ended. */
void turnover_note_ejection(struct cache *cache, uint32_t server, int change, int64_t now_ns);
/* A fault has begun or ended on a host. */
void turnover_note_fault(struct cache *cache, uint32_t host);

/* transport.c: requests there and replies back. */
uint32_t transport_direct_types(const struct deployment *deployment);
void transport_send(struct cache *cache, struct operation *operation);
void transport_replies(struct cache *cache, struct operation *operation);

/* write_wait.c. Given when each request of a round that has just been sent ends, and the last,
 * returns when the client has heard all that it will. It may arrange an early return. */
int64_t write_wait_shorten(struct cache *cache, struct operation *operation, const int64_t *ends_ns,
                           int64_t ended_ns);

/* links.c: a request's trip, with the time that its item waits for the server's link and holds it.
 */
struct trip link_carry(struct cache *cache, const struct operation *operation, uint32_t mirror,
                       const struct request *request, struct trip trip);

/* relay.c: writes that are tried until they arrive. */
void relay_conclude(struct cache *cache, const struct operation *operation);
/* Arranges a replay for each mirror in which a concluded delete did not reach the key's home. */
void relay_log_delete(struct cache *cache, const struct operation *delete);
void relay_end_replay(struct cache *cache, const struct operation *replay);

/* node.c: what a server does with a request. */
void node_serve(struct cache *cache, struct operation *operation, uint32_t mirrors);

/* application.c: the mirroring wrapper, and reading through to the origin. */
void application_write(struct cache *cache, struct operation *write, enum request_kind kind);
void application_conclude(struct cache *cache, struct operation *operation);
void application_join_origin(struct cache *cache, struct operation *read);
void application_read_origin(struct cache *cache, struct operation *read);
void application_loaded(struct cache *cache, struct operation *read, bool succeeded);
