/* server.h: Redis processes, one on each host: their data, their disks and the replication links
 * between them. Who replicates whom is decided elsewhere. R and S numbers cite
 * docs/methods/redis-rules.md.
 *
 * A time in _ms is on the host's wall clock. Whatever must grow old over fast-forwarded time is on
 * the calendar (world_calendar_ns), as its comment says. */
#pragma once
#include "models/redis/server/persistence.h"
#include "sim/world/world.h"

#define NO_PRIMARY (-1)

enum link_state {
    LINK_NONE, /* On a primary. */
    LINK_DOWN,
    LINK_SYNCING, /* From the connect until the data has come. */
    LINK_LOADING,
    LINK_UP,
};

enum stop_stage { STOP_NOT_ASKED, STOP_SIGNALLED, STOP_AWAITS_REPLICAS, STOP_SAVING, STOP_DONE };

/* It holds no pointers. */
struct server {
    struct data data;
    int64_t loaded_ns; /* Until then it is loading data, and does not tick (R71). */
    bool starting;     /* That load is the one at start-up. */
    bool frozen, takes_writes;
    int64_t written_ns; /* Calendar: how far the writes of the mean rate have been made. */

    enum link_state link;
    int primary;
    uint8_t primary_address; /* Where it believes that host to be. */
    uint32_t socket;
    uint32_t record;       /* The primary's `struct follower` for this link, while it is up. */
    int64_t heard_ms;      /* The last byte from the primary. */
    int64_t lost_ms;       /* Calendar: when a link that was up went down; 0 if none has been up. */
    int cut_syncs;         /* Its full syncs in a row that failed with no fault to blame. */
    bool cut_sync_arrives; /* The snapshot of the last to overflow reaches it all the same. */

    uint32_t followers;      /* A list in servers.followers. */
    int good_followers;      /* R67 */
    uint32_t seconds;        /* Runs of the once-a-second job. */
    int64_t followed_ms;     /* Calendar: when it last had a follower. */
    uint64_t former_history; /* Shared up to former_offset; or 0. */
    int64_t former_offset;
    int64_t backlog_start; /* The offset before which it has seen nothing of the stream. */

    struct persistence disk;
    int64_t forks_ns; /* Calendar: its next fork for a save, if it makes those itself. */

    enum stop_stage stop_stage;
    int64_t stop_stage_ends_ns; /* At the latest. */
};

/* What a server would write in its log. */
enum server_news {
    NEWS_LINK_LOST,
    NEWS_PARTIAL_SYNC,
    NEWS_FULL_SYNC_STARTED,
    NEWS_FULL_SYNC_DONE,
    NEWS_BUFFER_OVERFLOWED,
    NEWS_SNAPSHOT_UNREADABLE,
    NEWS_SHUTDOWN_WAITS,
    NEWS_SHUTDOWN_REFUSED,
    NEWS_FINAL_SAVE,
    NEWS_WRITES_REFUSED, /* R67 */
    NEWS_WRITES_ALLOWED,
};

/* What the servers borrow from their owner. */
struct server_context {
    const struct server_settings *settings[2]; /* Before a host's rollout, and after it. */
    struct world *world;
    uint32_t timer_kind; /* For server_on_timer; its subject is a host. */
    uint8_t channel;     /* For server_handle. */
    void (*announce)(void *owner, int host, enum server_news news);
    void *owner;
    uint32_t exit_timer_kind; /* For server_step_shutdown; its subject is a host. */
    /* For the flags `safe` and `failover` of shutdown-on-sigterm, if the owner allows those. */
    bool (*exit_is_unsafe)(void *owner, int host);
    void (*hand_over)(void *owner, int host);
};

struct servers {
    struct server_context context;
    int count;
    struct server *on_host;
    struct pool followers, messages;
    struct random random;
    int64_t wall_origin_ns; /* Added to the hosts' clocks. */
    bool make_own_writes;   /* At the mean rate, until servers_expect_writes. */
    int64_t fork_period_ns; /* TIME_NEVER if saves do not stall them, or a fault does that. */
};

/* Primaries with no replicas, whose clients are on the next host, at random phases of their saves.
 * Each wall clock must be far from 0. */
void servers_init(struct servers *servers, struct server_context context, int count,
                  int64_t wall_origin_ns, struct random random);
void servers_clear(struct servers *servers);
void servers_copy(struct servers *to, const struct servers *from); /* `to` keeps its context. */
/* From now on, writes come only through server_write and server_write_elapsed. */
void servers_expect_writes(struct servers *servers);

/* The calendar has jumped ahead of the clocks, and nothing has changed meanwhile. A replica's
 * load now ends that much sooner, so its owner must bring forward the tick that waits for it. */
void servers_fast_forward(struct servers *servers, int64_t duration_ns);
/* The latest time, on the world's now_ns, to which the calendar may be fast-forwarded before some
 * server has something to do by itself; or TIME_NEVER. A futile sync counts only if its snapshots
 * arrive. */
int64_t servers_next_change_ns(const struct servers *servers);
/* Whether a replica's full sync fails again and again, as it will for ever. */
bool server_sync_is_futile(const struct servers *servers, int host);

/* Builds a link that is up and in sync, before any time has passed. */
void server_settle(struct servers *servers, int host, int primary);
/* It has a new primary. It may have been one itself. */
void server_follow(struct servers *servers, int host, int primary, uint8_t address);
void server_promote(struct servers *servers, int host);

enum write_access {
    WRITES_ARRIVE,
    WRITES_ABSENT, /* No client sends it any, or it turns them away. */
    WRITES_PAUSED, /* As by CLIENT PAUSE, which holds back its pings too. */
};
/* Decides whether it takes writes from now on. That is done each second, and must also be done
 * before a fast-forward, over which the decision stands. */
void server_admit_writes(struct servers *servers, int host, enum write_access access);
/* The replication and persistence work of every tenth tick. */
void server_each_second(struct servers *servers, int host, enum write_access access);
/* For the context's timer, if the process runs. */
void server_on_timer(struct servers *servers, int host);
/* A WORLD_MESSAGE, WORLD_CONNECTED or WORLD_CLOSED on the context's channel. */
void server_handle(struct servers *servers, const struct world_event *event);
/* For a WORLD_DROPPED. False if the message is another's, whose handles must stay below 2^31. */
bool servers_drop_message(struct servers *servers, uint32_t message);

void server_freeze(struct servers *servers, int host);
void server_thaw(struct servers *servers, int host);
void server_crash(struct servers *servers, int host); /* Its sockets are gone. */
void server_restart(struct servers *servers, int host, enum comeback comeback, int primary,
                    uint8_t address);

/* SIGTERM, for a host that has had a WORLD_STOP_DUE. It waits if the process is frozen. */
void server_terminate(struct servers *servers, int host);
/* For each tick after the signal, and for the context's exit timer. */
void server_step_shutdown(struct servers *servers, int host);

static inline bool server_pauses_writes(const struct server *server)
{
    return server->stop_stage > STOP_SIGNALLED;
}

/* R67: whether min-replicas-to-write lets a primary take a write. */
static inline bool server_allows_write(const struct servers *servers, int host)
{
    const struct server_settings *settings = servers->context.settings[0];
    return !settings->min_replicas_max_lag_ns ||
           servers->on_host[host].good_followers >= settings->min_replicas_to_write;
}
/* How far a server's data has come in its replication stream. */
static inline struct progress server_progress(const struct servers *servers, int host)
{
    return servers->on_host[host].data.progress;
}
/* Adds to a primary's stream. */
void server_write(struct servers *servers, int host, struct progress added);
/* Adds `times` that much, as the writes of fast-forwarded time: replicas that can keep up did. */
void server_write_elapsed(struct servers *servers, int host, struct progress added, double times);
/* The hosts that are sent its stream, up to `most` of them, and their number. */
int server_list_replicas(const struct servers *servers, int host, int *hosts, int most);
/* R66: how many replicas can tell a primary that they have its stream up to an offset. */
int server_copies(const struct servers *servers, int host, int64_t offset);
/* A draw of the shortest round trip to a replica; 0 if there is none. */
int64_t server_nearest_replica_ns(const struct servers *servers, int host, struct random *random);
/* Writes up to that offset are acknowledged only now, after a WAIT. */
void server_promise(struct servers *servers, int host, int64_t offset, int64_t promised);

#define DATA_AGE_INFINITE INT64_MAX
/* R38, before the node timeout is subtracted. */
int64_t server_data_age_ms(const struct servers *servers, int host);
/* Whether a replica's link is up, and it has caught up. */
bool server_is_synced(const struct servers *servers, int host);

/* R71: it answers nothing but -LOADING. */
static inline bool server_is_starting(const struct servers *servers, int host)
{
    const struct server *server = &servers->on_host[host];
    return server->starting && server->loaded_ns > servers->context.world->now_ns;
}
