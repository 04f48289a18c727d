/* replication.h: the link between a replica and its primary (R55, R56, R65). */
#pragma once
#include "sim/world/world.h"

struct cluster;
struct view;

enum link_state {
    LINK_NONE, /* On a primary. */
    LINK_DOWN,
    LINK_SYNCING, /* From the connect until the data has come. */
    LINK_LOADING,
    LINK_UP,
};

/* One node's side. It holds no pointers, and starts zeroed. */
struct replication {
    int64_t offset; /* Goes out in every bus header. */
    /* Replication IDs, or 0. The former one is shared up to former_offset. */
    uint64_t history, former_history;
    int64_t former_offset;
    int64_t
        promised; /* Writes in its data that were acknowledged to a client. Only oracles look. */
    bool emptied; /* It restarted with no data, and has not synced with anyone since. */
    int64_t loaded_ns; /* Until then it is loading data, and does not tick (R71). */

    enum link_state link;
    uint32_t socket;
    uint32_t record;  /* The primary's `struct follower` for this link, while it is up. */
    int64_t heard_ms; /* The last byte from the primary. */
    int64_t lost_ms;  /* When a link that was up went down; 0 if none has been up. */

    uint32_t followers;  /* A list in cluster.followers. */
    int good_followers;  /* R67 */
    uint32_t seconds;    /* Runs of the once-a-second job. */
    int64_t followed_ms; /* When that job last saw a follower. */
};

enum follower_state { FOLLOWER_WAITING, FOLLOWER_RECEIVING, FOLLOWER_ONLINE };

/* What a primary keeps for each replica that has asked to sync. */
struct follower {
    uint32_t next, socket;
    enum follower_state state;
    int node;
    bool behind; /* Part of the stream is still to be sent. */
    int64_t heard_ms;
    int64_t due_ns; /* When its transfer ends, or when it can next be sent more of the stream. */
};

/* Builds a link that is up and in sync; the view is a replica's in a new cluster. */
void replication_settle(struct view *view);
/* The node has a new primary, view_primary(view). It may have been one itself. */
void replication_follow(struct view *view);
void replication_promote(struct view *view);
/* Called on every tenth tick. */
void replication_each_second(struct view *view);
/* For TIMER_REPLICATION, whose subject is a host, if its process runs. */
void replication_on_timer(struct view *view);
/* A WORLD_MESSAGE, WORLD_CONNECTED or WORLD_CLOSED on CHANNEL_REPLICATION. Such messages are
 * records from message_new, which the receiver frees; the cluster frees those that are dropped. */
void replication_handle(struct view *view, const struct world_event *event);
/* The node's sockets are gone. */
void replication_crash(struct view *view);
void replication_restart(struct view *view, bool with_data);

/* R67: whether min-replicas-to-write lets a primary take a write. */
bool replication_allows_write(const struct cluster *cluster, int node);
/* Adds to a primary's stream. `promised` counts the writes that are acknowledged at once. */
void replication_write(struct cluster *cluster, int node, int64_t bytes, int64_t promised);
/* R66: how many replicas can tell a primary that they have its stream up to an offset. */
int replication_copies(const struct cluster *cluster, int node, int64_t offset);
/* Writes up to that offset are acknowledged only now, after a WAIT. */
void replication_promise(struct cluster *cluster, int node, int64_t offset, int64_t promised);

#define DATA_AGE_INFINITE INT64_MAX
/* R38, before the node timeout is subtracted. */
int64_t replication_data_age_ms(const struct view *view);
/* Whether a replica's link is up with no sync pending. */
bool replication_is_synced(const struct cluster *cluster, int node);
