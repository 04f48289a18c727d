/* costs.h: how long the steps of a save, a sync and a restart take on a server's dataset. */
#pragma once
#include "models/redis/server/settings.h"

int64_t fork_cost_ns(const struct server_settings *settings);
int64_t save_cost_ns(const struct server_settings *settings);  /* In the child, after the fork. */
int64_t flush_cost_ns(const struct server_settings *settings); /* 0 if it is lazy. */
int64_t load_cost_ns(const struct server_settings *settings);

/* Whether a replica loads a snapshot as it arrives, and writes no file of it. */
bool loads_directly(const struct server_settings *settings, bool replica_empty);

static inline bool flushes_first(const struct server_settings *settings)
{
    return settings->diskless_load == LOAD_AFTER_FLUSH ||
           settings->diskless_load == LOAD_AFTER_FLUSHDB;
}

/* The stages of a full sync after the fork, one after the other. */
struct sync_costs {
    int64_t transfer_ns, flush_ns, load_ns;
};
struct sync_costs sync_costs(const struct server_settings *settings, bool primary_empty,
                             bool replica_empty);
/* From the fork until a replica that held data has loaded the new. */
int64_t full_sync_cost_ns(const struct server_settings *settings);
/* How fast a replica is sent the stream that it lacks; infinite without a dataset. */
double catch_up_bytes_per_s(const struct server_settings *settings);
