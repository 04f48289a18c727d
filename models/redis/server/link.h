/* link.h: what the files of this folder share, and above all the two ends of a replication link. */
#pragma once
#include "models/redis/server/server.h"

enum { LINK_PING_BYTES = 14, CUTS_THAT_SHOW_FUTILITY = 3 };

enum link_message_type {
    /* From the replica. */
    LINK_SYNC_REQUEST,
    LINK_ACK,
    LINK_LOADED, /* The first acknowledgement after a snapshot. */
    /* From the primary. */
    LINK_CONTINUE,
    LINK_FULL_SYNC,
    LINK_SNAPSHOT, /* The end of the transfer. */
    LINK_KEEPALIVE,
    LINK_STREAM,
};

struct link_message {
    enum link_message_type type;
    uint32_t record;
    struct data data; /* The replica's own, or what it is being brought up to. */
};

enum follower_state {
    FOLLOWER_WAITING,
    FOLLOWER_RECEIVING,
    FOLLOWER_LOADING,
    FOLLOWER_CATCHING_UP, /* It is sent the stream as fast as the link allows. */
    FOLLOWER_IN_STEP,
};

/* What a primary keeps for each replica that has asked to sync. Times in _ns are on the calendar.
 */
struct follower {
    uint32_t next, socket;
    enum follower_state state;
    int host;
    bool in_full_sync;            /* Until it is first in step. */
    bool stream_is_cut;           /* S5: its snapshot is still on the way, by the other channel. */
    bool batch_is_open;           /* Writes are waiting for due_ns. */
    bool asked_empty, sent_empty; /* Whether the replica, and the snapshot, lack the dataset. */
    struct progress sent;         /* The rest of the stream is in the primary's buffer. */
    int64_t read_offset;          /* The rest of what was sent is in the sockets. */
    int64_t heard_ms;
    int64_t due_ns; /* When its transfer ends, or when it can next be sent more of the stream. */
    int64_t drained_ns, soft_since_ns;
};

/* Whether it has loaded the snapshot, and is sent the stream. */
static inline bool follower_reads_stream(const struct follower *follower)
{
    return follower->state == FOLLOWER_CATCHING_UP || follower->state == FOLLOWER_IN_STEP;
}

/* As the primary lists it. */
static inline bool follower_is_online(const struct follower *follower)
{
    return follower->state == FOLLOWER_LOADING || follower_reads_stream(follower);
}

/* Whether a replica has received all of its primary's snapshot, and still has the link. */
static inline bool link_is_established(enum link_state link)
{
    return link == LINK_LOADING || link == LINK_UP;
}

/* One server at one instant. It lasts for one event. */
struct turn {
    struct servers *servers;
    const struct server_settings *settings;
    struct world *world;
    struct server *own;
    int host;
};

static inline struct turn turn_of(const struct servers *servers, int host)
{
    return (struct turn){(struct servers *)servers,
                         servers->context.settings[servers->context.world->hosts[host].rolled],
                         servers->context.world, &servers->on_host[host], host};
}

static inline int64_t turn_clock_ms(const struct turn *turn)
{
    int64_t clock_ns = world_clock_ns(turn->world, (uint32_t)turn->host);
    return (int64_t)((uint64_t)(turn->servers->wall_origin_ns + clock_ns) / NS_PER_MS);
}

static inline int64_t turn_calendar_ms(const struct turn *turn)
{
    return turn_clock_ms(turn) + turn->world->fast_forwarded_ns / NS_PER_MS;
}

/* Redis times replication with a clock that shows whole seconds. */
static inline int64_t whole_age_ms(int64_t now_ms, int64_t then_ms)
{
    const int64_t ms_per_s = NS_PER_S / NS_PER_MS;
    return (now_ms / ms_per_s - then_ms / ms_per_s) * ms_per_s;
}

static inline bool link_timed_out(const struct turn *turn, int64_t heard_ms)
{
    return whole_age_ms(turn_clock_ms(turn), heard_ms) > turn->settings->timeout_ns / NS_PER_MS;
}

static inline uint64_t link_new_history(struct servers *servers)
{
    return random_bits(&servers->random) | 1;
}

static inline void link_wake_after(const struct turn *turn, int64_t delay_ns)
{
    world_after(turn->world, delay_ns, turn->servers->context.timer_kind, (uint32_t)turn->host);
}

static inline struct follower *follower_at(const struct servers *servers, uint32_t record)
{
    return record ? POOL_AT(&servers->followers, struct follower, record) : NULL;
}

/* The body may disconnect the follower in hand. */
#define for_each_follower(each, turn)                                                              \
    for (struct follower * (each) = follower_at((turn)->servers, (turn)->own->followers),          \
                           *following;                                                             \
         (each) && (following = follower_at((turn)->servers, (each)->next), true);                 \
         (each) = following)

/* link.c */
void link_send(const struct turn *turn, uint32_t socket, struct link_message message);
struct link_message link_receive(struct servers *servers, uint32_t handle);
/* Whether both run, and no fault cuts them apart. */
bool link_can_flow(const struct world *world, int host, int peer);
/* On behalf of a replica. One whose sync is futile has nothing new to say. */
void link_announce(const struct servers *servers, int host, enum server_news news);

/* replica.c: the replica's end. */
void replica_branch_history(const struct turn *turn, uint64_t history);
void replica_on_timer(const struct turn *turn);
void replica_each_second(const struct turn *turn);
void replica_on_link_lost(const struct turn *turn);
void replica_on_message(const struct turn *turn, const struct link_message *message);

/* followers.c: the primary's end. */
uint32_t followers_add(const struct turn *turn, int host, uint32_t socket,
                       enum follower_state state);
void followers_tell(const struct turn *turn, const struct follower *follower,
                    enum link_message_type type);
void followers_on_timer(const struct turn *turn);
void followers_on_message(const struct turn *turn, const struct world_event *event,
                          const struct link_message *message);
void followers_on_close(const struct turn *turn, uint32_t socket);
void followers_expire_backlog(const struct turn *turn);
void followers_each_second(const struct turn *turn);
void followers_disconnect(const struct turn *turn, const struct follower *follower);

/* stream.c: what a primary writes, and how that reaches its followers. */
/* Makes the writes of the mean rate that have fallen due, if the server makes its own. */
void stream_make_writes(const struct turn *turn, bool elapsed);
/* Passes on what was added to the stream. */
void stream_feed(const struct turn *turn, bool elapsed);
/* Sends a follower that has loaded its data what it can take. It may disconnect it. */
void stream_send(const struct turn *turn, struct follower *follower);
/* From now on it is sent what it lacks, beginning with as much as can be stored for it. */
void stream_start_catching_up(const struct turn *turn, struct follower *follower,
                              double room_bytes);
/* What counts against the follower's limit. It may be negative while the replica has room. */
double stream_held_bytes(const struct turn *turn, const struct follower *follower);
