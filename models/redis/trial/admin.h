/* admin.h: the person or controller that gives the cluster commands. It sends the manual
 * failovers that a scenario lists among its faults, stops nodes for shutdowns and rollouts, brings
 * back nodes that have a new ID, and moves primaries home. */
#pragma once
#include "models/redis/cluster/cluster.h"
#include "models/redis/trial/setup.h"
#include "models/redis/trial/timeline.h"

/* Fault kinds, in the order of enum failover_mode; NULL-terminated. */
extern const char *const admin_actions[];

struct admin;

/* Borrows all three, and tells the timeline of each command. */
struct admin *admin_new(const struct setup *setup, struct cluster *cluster,
                        struct timeline *timeline);
void admin_free(struct admin *admin);
void admin_copy(struct admin *to, const struct admin *from); /* `to` keeps its cluster. */

/* Pass on the cluster's callbacks. They stop its run when they make work. */
void admin_notice(struct admin *admin, const struct notice *notice);
void admin_fault(struct admin *admin, const struct world_event *event);
void admin_stop_due(struct admin *admin, const struct world_event *event);

/* A rollout's readiness probe; see struct fault_targets. */
bool admin_host_is_ready(const void *cluster, uint32_t host, enum readiness readiness);

/* When admin_act next has something to do, on the calendar, or TIME_NEVER. */
int64_t admin_next_ns(const struct admin *admin);
/* Likewise, leaving out commands that have failed already: while nothing changes, they will again.
 */
int64_t admin_next_new_ns(const struct admin *admin);
/* Whether it has anything planned but to move primaries home, which is no part of an incident. */
bool admin_is_busy(const struct admin *admin);
/* Whether it will do something new that may mend the cluster. */
bool admin_has_remedy(const struct admin *admin);
/* Whether a host's node belongs to no shard, and no command is planned that could mend that. */
bool admin_is_stranger(const struct admin *admin, int host);
void admin_forget_chores(struct admin *admin); /* The cluster has been replaced. */
/* Gives the commands that are due. Call it between runs of the cluster. Returns whether it has
 * begun a failover or is seeing to a shutdown, which may go on without a notice. */
bool admin_act(struct admin *admin);
