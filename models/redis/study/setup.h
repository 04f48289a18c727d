/* setup.h: a point of a study, checked and worked out once for all its batches. */
#pragma once
#include "models/redis/clients/demand.h"
#include "models/redis/cluster/reshard_plan.h"
#include "models/redis/sampling/bands.h"
#include "models/redis/study/goals.h"
#include "models/redis/study/layout.h"
#include "models/redis/study/what_if.h"

struct redis_config {
    struct redis_section redis;
    struct network_config network;
    struct workload_config workload;
    struct param_entries faults;
    struct what_if what_if;
    struct tune_settings tune;
};

struct setup {
    const struct redis_section *section;
    struct redis_settings *settings; /* The section's, with its version's defaults. */
    const struct network_config *network;
    struct layout layout;
    /* Its world has the layout's hosts and then one more, from where service is judged. */
    struct fault_plan *plan;
    GPtrArray *plan_memory;
    struct reshard_plan *reshard; /* NULL without `redis.reshard`. */
    struct demand *demand;        /* NULL without a workload. */
    bool exact;
    bool steady; /* Without run.duration: the long run. */

    /* The pace: see pace.h. */
    int64_t unmeasured_ns; /* The start of a stretch, in which roles drift from the layout's. */
    int64_t measured_ns;
    bool skips_quiet;
    int snapshots; /* Replications that start from one quiet run. */
    /* Unless NULL, the long run is sampled as weighted excursions, and not as plain stretches. */
    struct bands *bands;
    double quiet_s;     /* The quiet time that a batch of them stands for. */
    int64_t watched_ns; /* How much of that it simulates, if anything can happen there. */
    /* The calendar time over which a batch's excursions move the primaries about as the true rates
     * would; 0 if it makes no difference where they are. */
    double carry_over_s;
};

/* The study's own random streams, numbered clear of the protocol's and the world's. */
enum { PURPOSE_SKIPS = 1 << 30, PURPOSE_SNAPSHOTS, PURPOSE_STRIKES, PURPOSE_REQUESTS };

static inline bool fault_is_for_good(const struct fault *fault)
{
    return fault_impairs(fault) && fault->config->duration.kind == DISTRIBUTION_ABSENT;
}

/* The model's `prepare` and `complete`. NULL on bad input. Borrows the point's config. */
struct setup *setup_prepare(const struct point *point, bool exact, struct survey *survey,
                            GError **error);
void setup_complete(struct setup *setup, const struct point *point, struct survey *survey);
/* Both of those. */
struct setup *setup_new(const struct point *point, bool exact, struct survey *survey,
                        GError **error);
void setup_free(struct setup *setup);
