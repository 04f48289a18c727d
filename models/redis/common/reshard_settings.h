/* settings.h: a scenario's `redis.reshard` section. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

#include "sim/settings/param.h"

enum reshard_method { RESHARD_BY_KEY, RESHARD_ATOMIC };
enum big_key_type { BIG_KEY_HASH, BIG_KEY_SORTED_SET, BIG_KEY_STRING, BIG_KEY_TYPES };

struct big_key {
    int type; /* enum big_key_type */
    int64_t elements, bytes;
};

struct reshard_settings {
    int64_t at_ns; /* 0: there is no resharding. */
    bool add_node;
    int64_t to_shard;
    int64_t slots; /* 0: as many as even out the shards. */
    int method;    /* enum reshard_method */
    int64_t pipeline, timeout_ns;
    int64_t keys, value_bytes;
    struct big_key big_key;
    double cost_scale;
};

extern const struct param reshard_params[];

static inline bool reshard_adds_shard(const struct reshard_settings *settings)
{
    return settings->at_ns && settings->add_node;
}
