/* watch_list.h: the peers that a tick has to look at. The rest have a link, and no ping out or due.
 */
#pragma once
#include "models/redis/cluster/node/state.h"

struct watch_list {
    const uint16_t *peers; /* In order. The next list overwrites them. */
    int count;
    int64_t next_ping_ms; /* None of the rest will be due before this. */
};

struct watch_list watch_list_of(const struct view *view);
