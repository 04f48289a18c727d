/* pong_time.h: when a node last knew a peer to be answering.
 * Gossip cuts these times to whole seconds (R24) for every entry that it reads, so they are kept as
 * *stamps*: the seconds, above ten bits of milliseconds. Stamps are in the order of their times,
 * and wrap round every 48 days, so only their differences mean anything. */
#pragma once
#include "models/redis/cluster/node/state.h"

enum { STAMP_MS_BITS = 10, STAMP_MS_MASK = (1 << STAMP_MS_BITS) - 1 };

static inline uint64_t pong_stamp(uint64_t at_ms)
{
    return at_ms / MS_PER_S << STAMP_MS_BITS | at_ms % MS_PER_S;
}

/* Above 0 if the first is the later. */
static inline int32_t pong_stamp_lead(uint32_t stamp, uint32_t other)
{
    return (int32_t)(stamp - other);
}

/* The time of a stamp, taking it to be within 24 days of near_ms. */
static inline int64_t pong_stamp_ms(uint32_t stamp, int64_t near_ms)
{
    uint64_t near = pong_stamp(near_ms), whole = near + pong_stamp_lead(stamp, near);
    return (whole >> STAMP_MS_BITS) * MS_PER_S + (whole & STAMP_MS_MASK);
}
