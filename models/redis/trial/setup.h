/* setup.h: a point of a study, checked and worked out once for all its batches. */
#pragma once
#include "models/redis/clients/demand.h"
#include "models/redis/trial/layout.h"
#include "models/redis/trial/protocol.h"
#include "sim/scenario/slo.h"
#include "sim/world/fault_plan.h"

/* Of the requests, where there is no workload: as in the default of `workload.mix`. */
#define IDEAL_WRITE_SHARE 0.2

struct setup {
    const struct protocol *protocol;
    struct sentinel_settings *sentinel;  /* NULL in a cluster. */
    const struct redis_section *section; /* As the scenario has it. */
    struct redis_settings *settings;     /* The section's, with its version's defaults. */
    const struct network_config *network;
    struct layout layout;
    /* Of the voters, which are the sentinels if there are any and otherwise the primaries: how many
     * must agree that a primary is down, and how many a failover needs. */
    int accusers_needed, voters_needed;
    struct time_scales scales;
    struct footprint footprint;
    /* Its world has the layout's hosts then any of the clients' own, and last the one from
     * where service is judged. */
    struct fault_plan *plan;
    GPtrArray *plan_memory;
    int64_t *minor_limits_ns;     /* For each fault; see fault_rules.h. */
    struct reshard_plan *reshard; /* NULL without `redis.reshard`. */
    struct demand *demand;        /* NULL without a workload. */
    bool exact;
    int64_t duration_ns; /* 0 for the steady state. */
    bool fast_forwards;
    bool counts_elections; /* So even those that are held in vain must be simulated. */
    bool lossy;            /* Loss or slow round trips may do harm without a fault. */
    struct slo_settings slo;
    /* The share of requests that the network alone makes late, in time that is simulated and in
     * time that is fast-forwarded. The second is 0 where samples of the background stand for it. */
    double late_share, fast_forwarded_late_share;
    struct sampler *sampler;
};

/* A trial's own random streams, numbered clear of the protocol's and the world's. */
enum { PURPOSE_PHASES = 1 << 30, PURPOSE_SNAPSHOTS, PURPOSE_REQUESTS };

static inline bool fault_is_for_good(const struct fault *fault)
{
    return fault_impairs(fault) && fault->config->duration.kind == DISTRIBUTION_ABSENT;
}

/* Whether an occurrence leaves the protocol as it was. Only requests that meet it may suffer. */
static inline bool setup_is_minor(const struct setup *setup, uint32_t fault, int64_t length_ns)
{
    return length_ns <= setup->minor_limits_ns[fault];
}

/* Whether a fault does not even trouble requests. */
static inline bool setup_is_inert(const struct setup *setup, uint32_t fault)
{
    return setup->minor_limits_ns[fault] == TIME_NEVER;
}
