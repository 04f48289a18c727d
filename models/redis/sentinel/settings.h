/* settings.h: a scenario's `sentinel` section. Fields named after sentinel.conf mean what they do
 * there. */
#pragma once
#include "models/redis/common/settings.h"

enum { MOST_SENTINELS = 15, DEFAULT_PRIORITY = 100 };
enum sentinel_placement { PLACEMENT_APART, PLACEMENT_BESIDE };

struct sentinel_settings {
    int64_t sentinels, quorum;
    int placement;                                        /* enum sentinel_placement */
    const char *const *machine_names, *const *zone_names; /* NULL if not given. */
    const char *const *priority_texts;                    /* Likewise; the next is what they say. */
    int priority_of_place[MOST_REPLICAS + 1];
    int64_t down_after_ns, failover_timeout_ns, reboot_down_after_ns;
    int64_t parallel_syncs;
};

extern const struct param sentinel_params[];

/* N11: a leader needs the quorum, and a majority too. */
static inline int sentinel_votes_needed(const struct sentinel_settings *settings)
{
    return (int)MAX(settings->quorum, settings->sentinels / 2 + 1);
}
