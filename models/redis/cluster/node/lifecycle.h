/* lifecycle.h: how a node's process comes to be, stops and comes back (R63, R69, R76). */
#pragma once
#include "models/redis/cluster/node/state.h"

/* Fills a new cluster's nodes, as cluster_new describes. */
void lifecycle_settle(struct cluster *cluster, const int *shard_of_host);
/* A WORLD_FAULT_BEGAN or a WORLD_FAULT_ENDED. */
void lifecycle_handle_fault(struct cluster *cluster, const struct world_event *event);

/* What a cluster adds to a server's shutdown (V16). See struct server_context. */
bool lifecycle_is_unsafe_to_stop(void *cluster, int host);
void lifecycle_hand_over(void *cluster, int host);
