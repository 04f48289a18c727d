/* standstill.h: a cluster that has not settled, but in which nothing more will happen until a fault
 * begins or ends: a shard is down, a quorum is lost, a host is cut off. It is known by its silence:
 * no node has had anything to log for longer than any timer runs. Times are the cluster's. */
#pragma once
#include "models/redis/study/setup.h"
#include "sim/world/world.h"

struct standstill {
    int64_t since_ns; /* The latest notice, or beginning or end of a fault. */
    int64_t wait_ns;  /* How long a silence proves it. */
    int64_t lead_ns;  /* Left unskipped before the next change, to put retries at a random phase. */
    int64_t thaw_ns;  /* Of the latest pause that was too brief to matter. */
    int obstacles;    /* Faults in force under which silence proves nothing. */
    int timed_cuts;   /* Cuts in force that will heal at a set phase of the retries across them. */
};

struct standstill standstill_new(const struct setup *setup, int64_t now_ns);
void standstill_fault(struct standstill *standstill, const struct setup *setup,
                      const struct world *world, const struct world_event *event,
                      struct random *random);

/* While slots are unserved, who reconnects first after a cut decides who will serve them. */
static inline bool standstill_holds(const struct standstill *standstill, int64_t now_ns,
                                    bool impaired)
{
    return !standstill->obstacles && !(standstill->timed_cuts && impaired) &&
           now_ns > standstill->thaw_ns && now_ns - standstill->since_ns >= standstill->wait_ns;
}
