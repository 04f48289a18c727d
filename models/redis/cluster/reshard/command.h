/* command.h: how the resharding tool's commands travel; private to this folder. */
#pragma once
#include "models/client/request_path.h"
#include "models/redis/cluster/node/state.h"
#include "models/redis/cluster/reshard.h"
#include "models/redis/cluster/reshard/tool.h"

static inline const struct slot_move *move_in_hand(const struct cluster *cluster)
{
    return &cluster->reshard_plan->moves[cluster->reshard.move];
}

/* One request from a host to a node, behind the work that the node already has. */
struct trip command_request(struct cluster *cluster, int from_host, int node, int64_t sent_ns,
                            int64_t work_ns, int64_t timeout_ns);
/* Sends a command once the last has been answered. Returns when it takes effect, or fails. */
int64_t command_send(struct cluster *cluster, int node, int64_t work_ns);
/* Sets the step, and the timer at which it is taken. */
void command_due_at(struct cluster *cluster, enum reshard_step step, int64_t at_ns);
/* Both of those, for a command that moves no keys. */
void command_send_plain(struct cluster *cluster, enum reshard_step step, int node);

/* Why a node can no longer play its part, or REASON_NONE. */
enum notice_reason command_obstacle(const struct cluster *cluster, int node);
void command_announce(const struct cluster *cluster, int node, struct notice notice);
/* With REASON_NONE the resharding is complete. */
void command_end_run(struct cluster *cluster, enum notice_reason trouble, int node);
