/* replication.h: the link between a replica and its primary (R55, R56, R65). */
#pragma once
#include "sim/world/world.h"

struct cluster;
struct view;

/* One node's side. It holds no pointers, and starts zeroed. */
struct replication {
    int64_t offset; /* Goes out in every bus header. */
};

/* Builds a link that is up and in sync; the view is a replica's in a new cluster. */
void replication_settle(struct view *view);
/* The node has a new primary, view_primary(view). It may have been one itself. */
void replication_follow(struct view *view);
void replication_promote(struct view *view);
/* Called on every tenth tick. */
void replication_each_second(struct view *view);
/* A WORLD_MESSAGE, WORLD_CONNECTED or WORLD_CLOSED on CHANNEL_REPLICATION. Such messages are
 * records from message_new, which the receiver frees; the cluster frees those that are dropped. */
void replication_handle(struct view *view, const struct world_event *event);
/* The node's sockets are gone. */
void replication_crash(struct view *view);
void replication_restart(struct view *view, bool with_data);

#define DATA_AGE_INFINITE INT64_MAX
/* R38, before the node timeout is subtracted. */
int64_t replication_data_age_ms(const struct view *view);
/* Whether a replica's link is up with no sync pending. */
bool replication_is_synced(const struct cluster *cluster, int node);
