/* invariants.h: what must hold in a Redis Cluster whatever the faults. Every cluster is under this
 * checker, and stops the program if it objects. It sees only notices and what cluster.h tells, so
 * it shares no logic with the protocol. A win costs a pass over the nodes, and any other notice
 * O(1). */
#pragma once
#include "models/redis/cluster/cluster.h"

/* What the checker remembers of one node. It starts zeroed, and holds no pointers. */
struct node_history {
    int64_t latest_ns;
    uint32_t current_epoch, vote_epoch;
    int64_t votes_granted; /* To it, ever. */
};

/* Give it every notice, as it happens, with a history for each node. Returns NULL, or what is
 * broken, to free. */
char *invariants_check(struct node_history *histories, const struct cluster *cluster,
                       const struct notice *notice);
