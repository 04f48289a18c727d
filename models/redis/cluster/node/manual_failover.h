/* manual_failover.h: CLUSTER FAILOVER, on the replica and on its primary (R57 to R59). */
#pragma once
#include "models/redis/cluster/node/state.h"

/* False if the node refuses. */
bool manual_failover_command(struct view *view, enum failover_mode mode);
void manual_failover_hear_start(struct view *view, int sender, uint32_t socket);

/* The rest are for a node that has one under way. */
void manual_failover_hear_header(struct view *view, const struct message *message);
/* Lets a replica stand once it has caught up with its paused primary. */
void manual_failover_progress(struct view *view);
void manual_failover_tick(struct view *view);
