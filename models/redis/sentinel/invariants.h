/* invariants.h: what must hold in the sentinels' elections whatever the faults. Every group is
 * under this checker, which sees only notices and so shares no logic with the protocol. */
#pragma once
#include "models/redis/common/notice.h"
#include "models/redis/sentinel/settings.h"

/* For each host. It starts zeroed. */
struct ballots {
    struct {
        uint32_t vote_epoch, led_epoch; /* The latest in which it voted, and was elected. */
        int64_t votes_received;         /* Ever. */
    } of_host[1 + MOST_REPLICAS + MOST_SENTINELS];
};

/* Give it every notice, with its node's current epoch. Returns what is broken, or NULL. */
const char *ballots_check(struct ballots *ballots, const struct notice *notice,
                          uint32_t current_epoch, const struct sentinel_settings *settings);
