/* usage.h: the size and the load of a deployment, from its servers' INFO over time. */
#pragma once
#include "models/redis/import/info.h"

struct usage;

/* Numbers are NAN where nothing tells them. */
struct usage_summary {
    const char *release;       /* Of the first primary; NULL without any reading. */
    const char *other_release; /* NULL if all run the same. */
    /* Of a primary, on average, at its last reading. */
    double memory_bytes, keys, fork_s;
    double writes_per_s, write_bytes; /* Of a shard, on average. */
    double requests_per_s;            /* Likewise, with the writes. */
    double rates_period_s;
};

struct usage *usage_new(void);
void usage_free(struct usage *usage);

/* A node's readings come in the order of their times. */
void usage_add(struct usage *usage, const char *name, double at_s, const struct server_info *info);
/* The node has left, so that its last reading no longer describes the deployment. */
void usage_forget(struct usage *usage, const char *name);
/* NULL if there is none. */
const struct server_info *usage_latest(const struct usage *usage, const char *name);
/* Its texts last as long as `usage`. */
struct usage_summary usage_summarise(const struct usage *usage);
