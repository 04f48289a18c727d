/* slot_map.h: which shard has each slot at the start. */
#pragma once
#include "models/keys/slots.h"

struct slot_map {
    int16_t shard_of_slot[SLOT_COUNT]; /* Or NOBODY. */
};
