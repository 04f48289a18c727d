/* costs.h: the time that moving keys takes, from measurements of real servers. */
#pragma once
#include "models/redis/common/settings.h"

struct move_cost {
    int64_t dump_ns;    /* The source serialises and sends. */
    int64_t restore_ns; /* The target rebuilds, while the source of a MIGRATE waits. */
    int64_t delete_ns;  /* The source then frees a big key. */
    int64_t bytes;
};

/* One MIGRATE of ordinary keys, and perhaps the big one, without the network's part. */
struct move_cost cost_of_migrate(const struct redis_settings *settings, int64_t keys, bool big_key);
/* The same keys streamed in the background, which blocks neither end. */
int64_t cost_of_atomic_ns(const struct redis_settings *settings, int64_t keys, bool big_key);
/* CLUSTER SETSLOT and CLUSTER GETKEYSINSLOT. */
int64_t cost_of_command_ns(const struct redis_settings *settings, bool saves_config);
