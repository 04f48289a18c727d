/* How long an episode is, and what it may leave out. */
#include <math.h>

#include "models/memcached/sampling/episodes.h"

enum {
    RAREST_WRITE = 1000000, /* One operation in so many, if any. */
    EXACT_OPERATIONS = 512,
    BUSY_KEYS = 1000,
    MOST_FORGETTING_CYCLES = 10000,
    LONGEST_CHAIN = 10,
    LEASE_CYCLES = 2, /* A write voids a lease, but a read that waited for it looks again later. */
};
/* The chance in a cycle, at most, that a read which is left out would have failed and refilled. */
#define NEGLECTED_REFILLS 1e-3

bool episodes_check(const struct point *point, GError **error)
{
    const struct memcached_config *config = point->config;
    return cycle_operations(&config->workload.mix) <= RAREST_WRITE ||
           point_refuse(point, "workload.mix", error,
                        "fewer than one write in %d operations is too few for a steady state; "
                        "give run.duration, or more writes",
                        RAREST_WRITE);
}

static double worst_error_chance(const struct deployment *deployment)
{
    double worst = 0;
    for (uint32_t server = 0; server < deployment->server_count; server++)
        worst = fmax(worst, deployment_load(deployment, 0, server)->error_chance);
    return worst;
}

/* A mirror forgets its past with the first write that reaches it. */
static int64_t forgetting_cycles(const struct deployment *deployment)
{
    double worst = worst_error_chance(deployment);
    for (uint32_t i = 0; i < deployment_fault_count(deployment); i++) {
        const struct fault_config *fault = deployment->plan->faults[i].config;
        double outages = distribution_mean_ns(&fault->duration) / (double)fault->every_ns;
        worst = 1 - (1 - worst) * exp(-fmin(outages, 3));
    }
    if (worst <= 0 || worst >= 1 - 1e-9)
        return 1;
    return (int64_t)fmin(ceil(log(REMEMBERED / deployment->mirrors) / log(worst)),
                         MOST_FORGETTING_CYCLES);
}

/* Without faults or expiry, a key's first reads after a write leave nothing for later ones to fill
 * or repair. Those then change something only by failing on every mirror. */
static double read_stride(const struct deployment *deployment)
{
    const struct memcached_settings *settings = &deployment->config->memcached;
    double per_cycle = cycle_operations(&deployment->traffic.mix);
    double refills = per_cycle * pow(worst_error_chance(deployment), deployment->mirrors);
    if (deployment->plan || settings->ttl_ns || settings->tombstones || settings->leases ||
        refills > NEGLECTED_REFILLS)
        return 1;
    return fmax(1, per_cycle / UNTHINNED_OPERATIONS);
}

static int64_t episodes_per_batch(const struct episode_plan *plan)
{
    const struct traffic *traffic = &plan->deployment->traffic;
    double per_cycle = cycle_operations(&traffic->mix);
    double played = fmin(per_cycle, UNTHINNED_OPERATIONS + per_cycle / plan->read_stride);
    double operations = (double)(plan->forgetting_cycles + plan->scored_cycles) * played;
    /* Only the most popular keys can be busy enough to need more, in order to settle. */
    for (uint32_t key = 0; key < MIN(traffic->key_count, BUSY_KEYS); key++)
        operations += pow(traffic_key_share(traffic, key), 2) * traffic->rate_per_s *
                      plan->settling_ns / NS_PER_S;
    return (int64_t)ceil(BATCH_OPERATIONS / operations);
}

struct episode_plan episodes_plan(const struct deployment *deployment, bool exact)
{
    const struct memcached_config *config = deployment->config;
    double per_cycle = cycle_operations(&config->workload.mix);
    struct episode_plan plan = {
        .deployment = deployment,
        .exact = exact,
        .races = races_of(config),
        .settling_ns = 2 * slowest_round_trip_ns(&config->network, 0.99) +
                       quantile_or_zero_ns(&config->origin.latency, 0.99) +
                       resends_ns(&config->network, 0.999),
        .read_stride = exact ? 1 : read_stride(deployment),
        .forgetting_cycles =
            forgetting_cycles(deployment) + (config->memcached.leases ? LEASE_CYCLES : 0),
        .scored_cycles = exact ? (int64_t)ceil(EXACT_OPERATIONS / per_cycle) : 1,
    };
    plan.fault_memory_ns = fmin(deployment_longest_fault_ns(deployment, 1 - REMEMBERED) *
                                    (double)MIN(plan.forgetting_cycles, LONGEST_CHAIN),
                                (double)NS_PER_YEAR);
    /* A cold key's quiet spells are cut short to fit the clock. */
    double cycles = (double)(plan.forgetting_cycles + plan.scored_cycles);
    plan.longest_gap_ns = (double)TIME_NEVER / ((cycles + 64) * 4 * per_cycle);
    plan.episodes_per_batch = episodes_per_batch(&plan);
    return plan;
}
