/* world.h: hosts, their clocks, virtual time and everything pending. A model's loop is
 *
 *     while (world_next(world, until_ns, &event))
 *         switch (event.kind) { its own timers; the WORLD_ kinds }
 *
 * Connections are in tcp.h and faults in faults.h. */
#pragma once
#include "sim/kernel/event_queue.h"
#include "sim/world/network.h"
#include "sim/world/pool.h"

enum { WORLD_MAX_HOSTS = UINT16_MAX };

/* A model's own kinds are below WORLD_MESSAGE. */
enum world_event_kind {
    WORLD_MESSAGE = 0x40000000, /* `host` read the message `subject` from `socket`. */
    WORLD_CONNECTED,            /* `host`'s connect on `socket` completed. */
    WORLD_CLOSED,               /* Refused, reset, ended or timed out: forget `socket`. */
    WORLD_DROPPED,              /* The message `subject` will never be read. No other field. */
    WORLD_FAULT_BEGAN,          /* The plan's fault number `subject` hit `host`. */
    WORLD_FAULT_ENDED,
    WORLD_STOP_DUE,      /* That fault is about to stop `host`'s process: see faults_stop_within. */
    WORLD_ROLLOUT_ENDED, /* That rollout's last step is ready, after `length_ns`. */
    WORLD_INTERNAL,      /* This and later kinds never leave world_next. */
};

enum process_state { PROCESS_RUNNING, PROCESS_PAUSED, PROCESS_CRASHED };

/* What a fault did to the process. Overlapping faults give one change at each end of their span. */
enum process_change {
    CHANGE_NONE,
    CHANGE_PAUSED,
    CHANGE_RESUMED, /* Whatever arrived meanwhile is delivered after this event. */
    CHANGE_CRASHED, /* The process's sockets are gone, with no WORLD_CLOSED for it. */
    CHANGE_RESTARTED,
};

struct world_event {
    uint32_t kind, subject;
    union {
        struct {
            uint32_t socket, peer; /* `peer` is at the socket's other end. */
        };
        int64_t length_ns; /* Of a fault on this host. */
    };
    uint32_t host;
    uint8_t channel;  /* As given to tcp_connect. */
    uint8_t change;   /* enum process_change */
    uint8_t comeback; /* With CHANGE_RESTARTED: enum comeback */
};

struct host {
    int64_t clock_offset_ns;
    int64_t busy_until_ns; /* See world_occupy. */
    uint32_t effects;      /* The faults upon it, as a list; 0 if there are none. */
    uint16_t zone;
    uint16_t place;   /* The scenario's host that it stands for; see world_swap_places. */
    uint8_t process;  /* enum process_state */
    uint8_t comeback; /* While crashed, the worst enum comeback among its crashes. */
    bool rolled;      /* A rollout has stopped it, so from then on it runs what that brings. */
    uint8_t address;  /* Counts its moves. Nothing answers at an earlier one. */
};

struct fault_plan;

/* Models read `now_ns` and `hosts`, and set each host's zone (0 at first) before connecting it. */
struct world {
    int64_t now_ns;            /* Counts only the time that is simulated. */
    int64_t fast_forwarded_ns; /* The time that was fast-forwarded besides. */
    uint64_t events; /* Handled by this object, as a measure of work. A copy keeps its own. */
    struct event_queue *queue;
    struct host *hosts;
    uint32_t host_count;
    const struct network_config *network;
    const struct fault_plan *plan;
    const void *model; /* Handed to the plan's `has_role` and `is_ready`. */
    struct random network_random, fault_random;
    struct pool connections, packets, recoveries, effects;
    uint32_t occurrences;   /* So far; numbers the groups of hosts that were hit together. */
    uint32_t live_effects;  /* Begun or waiting their turn, and not yet ended. */
    uint32_t rollouts;      /* Under way. */
    bool socket_review_due; /* A process stopped or started, and its sockets do not know yet. */
};

/* `network`, `plan` (NULL for no faults) and `model` are borrowed. */
struct world *world_new(const struct network_config *network, const struct fault_plan *plan,
                        uint32_t host_count, const void *model);
void world_free(struct world *world);
/* Makes `to`, created with the same settings, a clone of `from`. It keeps its own `model`. */
void world_copy(struct world *to, const struct world *from);
/* Re-keys the streams, so that clones part ways. Purposes from 2^32 up are the world's. */
void world_seed(struct world *world, uint64_t seed, uint64_t replication);
/* Gives each host an offset within `clock-skew`. Clocks are perfect until then. */
void world_draw_clocks(struct world *world);

/* Renames two hosts: each takes the other's zone and machine, and the name by which faults and
 * people know it. */
void world_swap_places(struct world *world, uint32_t one, uint32_t other);

static inline uint32_t world_host_at(const struct world *world, uint32_t place)
{
    uint32_t host = place;
    while (world->hosts[host].place != place)
        host = world->hosts[host].place;
    return host;
}

/* The time that has really passed. A fast-forward moves this clock alone, so whatever must grow old
 * over quiescent time is stamped with it, while periodic timers keep their phases on now_ns. */
static inline int64_t world_calendar_ns(const struct world *world)
{
    return world->now_ns + world->fast_forwarded_ns;
}

static inline int64_t world_clock_ns(const struct world *world, uint32_t host)
{
    return world->now_ns + world->hosts[host].clock_offset_ns;
}

static inline bool world_running(const struct world *world, uint32_t host)
{
    return world->hosts[host].process == PROCESS_RUNNING;
}

/* Joins a first-come queue at now_ns, and returns when the work is done. */
static inline int64_t backlog_join(int64_t *busy_until_ns, int64_t now_ns, int64_t work_ns)
{
    *busy_until_ns = MAX(*busy_until_ns, now_ns) + work_ns;
    return *busy_until_ns;
}

/* Queues work for a host's only thread, and returns when it will be done. What arrives on the
 * host's sockets waits for the work that was queued before it. A crash empties the queue. */
static inline int64_t world_occupy(struct world *world, uint32_t host, int64_t work_ns)
{
    return backlog_join(&world->hosts[host].busy_until_ns, world->now_ns, work_ns);
}

/* How long something that reaches the host now has to wait; not above 0 if it is idle. */
static inline int64_t world_backlog_ns(const struct world *world, uint32_t host)
{
    return world->hosts[host].busy_until_ns - world->now_ns;
}

/* Timers run on true time and belong to no host: they also fire while a process is stopped.
 * Cancel one with event_queue_cancel. */
static inline event_id world_after(struct world *world, int64_t delay_ns, uint32_t kind,
                                   uint32_t subject)
{
    return event_queue_push(world->queue, (struct event){world->now_ns + delay_ns, kind, subject});
}

/* For world_next alone. Returns whether *event has become one for the model. */
bool world_handle(struct world *world, struct world_event *event);

/* Advances to the model's next event. If none is due by until_ns, advances to that time (unless it
 * is TIME_NEVER) and returns false. A timer sets only `kind` and `subject`. */
static inline bool world_next(struct world *world, int64_t until_ns, struct world_event *event)
{
    struct event due;
    while (event_queue_pop(world->queue, until_ns, &due)) {
        world->now_ns = due.at_ns;
        world->events++;
        event->kind = due.kind;
        event->subject = due.subject;
        if (due.kind < WORLD_INTERNAL || world_handle(world, event))
            return true;
    }
    if (until_ns < TIME_NEVER && until_ns > world->now_ns)
        world->now_ns = until_ns;
    return false;
}
