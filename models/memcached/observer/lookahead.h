/* lookahead.h: the next operations of all keys. Knowing them lets the cache fetch their keys early,
 * and run each to its end at once if nothing that bears on it comes between. */
#pragma once
#include "models/memcached/observer/observer.h"

enum { LOOKAHEAD = 256, LOOKAHEAD_KEY_GROUPS = 1 << 12 };

struct lookahead {
    struct arrivals arrivals;
    uint32_t group_mask; /* Operations bear on each other only if these bits of their keys agree. */
    uint32_t taken;
    int64_t latest_ns; /* Of all that have been drawn. */
    struct coming {
        struct arrival arrival;
        int64_t next_ns; /* Of the next in its group; 0 if that is not yet known. */
    } ring[LOOKAHEAD];
    uint8_t latest_of_group[LOOKAHEAD_KEY_GROUPS]; /* A place in the ring, perhaps since reused. */
};

/* Takes over the arrivals. `keys_interact` says that operations on any keys bear on each other. */
void lookahead_open(struct lookahead *lookahead, struct arrivals arrivals, bool keys_interact);
/* `to` is closed. Unless they come from a trace, its arrivals are drawn anew from now_ns on. */
void lookahead_clone(struct lookahead *to, const struct lookahead *from, struct random random,
                     int64_t now_ns);
/* Draws the operations anew from now_ns on, as arrivals_restrict leaves them. */
void lookahead_restrict(struct lookahead *lookahead, struct key_list only, int64_t now_ns);
void lookahead_close(struct lookahead *lookahead);

static inline int64_t lookahead_next_ns(const struct lookahead *lookahead)
{
    return lookahead->ring[lookahead->taken % LOOKAHEAD].arrival.at_ns;
}

/* Issues the next operation. No operation from elsewhere comes before horizon_ns. */
void lookahead_issue(struct lookahead *lookahead, struct observer *observer,
                     const struct treatment *treatment, int64_t horizon_ns);
