/* setup.h: a point of a study, checked and worked out once for all its batches. */
#pragma once
#include "models/redis/study/layout.h"
#include "sim/world/fault_plan.h"

struct redis_config {
    struct redis_settings redis;
    struct network_config network;
    struct param_entries faults;
};

struct setup {
    const struct redis_settings *settings;
    const struct network_config *network;
    struct layout layout;
    /* Its world has the layout's hosts and then one more, from where service is judged. */
    struct fault_plan *plan;
    bool steady;           /* Without run.duration: each replication is a long stretch. */
    int64_t unmeasured_ns; /* The start of a stretch, in which roles drift from the layout's. */
    int64_t measured_ns;
    bool skips_quiet;
    int snapshots; /* Replications that start from one quiet run. */
};

/* The study's own random streams, numbered clear of the protocol's and the world's. */
enum { PURPOSE_SKIPS = 1 << 30, PURPOSE_SNAPSHOTS };

static inline bool fault_is_for_good(const struct fault *fault)
{
    return fault->kind < FAULT_CLOCK_STEP && fault->config->duration.kind == DISTRIBUTION_ABSENT;
}

/* NULL on bad input. Borrows the point's config. */
struct setup *setup_new(const struct point *point, bool exact, struct survey *survey,
                        GError **error);
void setup_free(struct setup *setup);
