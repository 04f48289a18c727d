/* suspects.h: which faults a cache's harm is put down to, and the timeline of those faults. See
 * sim/harm/blame.h. */
#pragma once
#include "models/memcached/deployment.h"
#include "sim/harm/blame.h"

enum { MOST_TOLD_EVENTS = 48 };

/* Zeroed but for the deployment at first, and copied as it is. */
struct suspects {
    const struct deployment *deployment;
    struct blame blame;
    bool is_recovering; /* From a fault that stopped a host or its traffic. */
    bool is_over;       /* The events are of an incident that has ended. */
    int event_count;
    struct told_event {
        int64_t at_ns; /* On the calendar. */
        uint32_t fault, host;
        bool begins;
    } events[MOST_TOLD_EVENTS];
};

void suspects_note(struct suspects *suspects, const struct world *world,
                   const struct world_event *event);
/* The cache has settled under the faults that are in force. */
void suspects_settle(struct suspects *suspects, const struct world *world);
/* Whether the faults in force leave some key without any mirror. */
bool suspects_lose_keys(const struct suspects *suspects);
/* NULL if no fault has occurred. */
struct incident *suspects_tell(const struct suspects *suspects, int64_t number);
