/* plan.h: which slots a resharding moves, in what order, and the keys in them. Read-only. */
#pragma once
#include "models/redis/common/settings.h"
#include "models/redis/common/slot_map.h"
#include "sim/scenario/scenario.h"

struct slot_move {
    uint16_t slot, source;
    uint32_t first_key; /* In `keys`; the next move's is where this one's end. */
};

struct reshard_plan {
    int target, move_count;
    struct slot_move *moves; /* One more than move_count. A source's moves are together. */
    uint32_t *keys;          /* In the order of moving, which within a slot is arbitrary. */
    int16_t move_of_slot[SLOT_COUNT]; /* Or NOBODY. */
};

int reshard_slot_count(const struct redis_settings *settings);

/* Refuses a `redis.reshard` that is impossible, or has settings that could have no effect. */
bool reshard_check(const struct redis_settings *settings, const struct slot_map *slots,
                   const struct point *point, GError **error);

/* For settings that reshard_check has passed. `slot_of_key` is NULL without a workload. */
struct reshard_plan *reshard_plan_new(const struct redis_settings *settings,
                                      const struct slot_map *slots, const uint16_t *slot_of_key,
                                      uint32_t key_count);
void reshard_plan_free(struct reshard_plan *plan); /* Accepts NULL. */

/* Where in `keys` a key of that move's slot is. */
uint32_t reshard_plan_position(const struct reshard_plan *plan, int move, uint32_t key);
