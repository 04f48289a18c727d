#include "models/memcached/sampling/exposure.h"

#include <math.h>

#include "models/client/queue_bound.h"
#include "models/memcached/outages.h"
#include "sim/world/tcp.h"

#define ERROR_METRICS (1U << KEY_ERROR_RATE | 1U << NODE_ERROR_RATE)
/* A fault is worth sampling apart if it occurs so many times as often as the rarest. */
#define MINOR_FREQUENCY 30

/* The chance, at most, that a write is involved in a race while no fault is in force. */
static double race_chance(const struct deployment *deployment)
{
    const struct memcached_settings *settings = &deployment->config->memcached;
    if (deployment_has_queues(deployment) || is_given(&settings->replication_lag) ||
        deployment->scheme_count > 1 || deployment->era_count > 1)
        return 1;
    double hottest_per_ns =
        deployment->traffic.rate_per_s * traffic_key_share(&deployment->traffic, 0) / NS_PER_S;
    return fmin(1, hottest_per_ns * races_of(deployment->config).window_ns);
}

/* The same for a request failing, if no queue holds it up. */
static double unqueued_failure_chance(const struct deployment *deployment)
{
    return deployment_spare_time_ns(deployment) < 0
               ? 1
               : fmax(deployment_worst_error_chance(deployment),
                      pow(deployment->config->network.loss, 15));
}

/* And whatever the queues do. */
static double failure_chance(const struct deployment *deployment)
{
    return memcached_has_queues(&deployment->config->memcached)
               ? 1
               : unqueued_failure_chance(deployment);
}

static bool is_stale_only_by_faults(const struct deployment *deployment)
{
    return race_chance(deployment) == 0 && failure_chance(deployment) == 0;
}

/* The same for an operation being late, with a delay added to its round trips. It may take two of
 * those and a load from the origin, and waits in no queue beyond that delay. */
static double unqueued_late_chance(const struct deployment *deployment, double delay_ns)
{
    const struct memcached_config *config = deployment->config;
    double part_ns = ((double)deployment->slo.latency_ns - 8 * delay_ns) / 4;
    if (part_ns <= 0)
        return 1;
    double resends = ceil(log2(1 + 2 * part_ns / TCP_MIN_TIMEOUT_NS));
    double slow_loads = is_given(&config->origin.latency)
                            ? distribution_share_above(&config->origin.latency, 2 * part_ns)
                            : 0;
    return fmin(1, network_late_share(&config->network, (int64_t)part_ns) + slow_loads +
                       pow(config->network.loss, resends));
}

static double late_chance(const struct deployment *deployment, double delay_ns)
{
    return deployment_has_contention(deployment) ? 1 : unqueued_late_chance(deployment, delay_ns);
}

uint64_t exposure_ruled_out(const struct deployment *deployment)
{
    uint64_t metrics = is_stale_only_by_faults(deployment) ? STALE_METRICS : 0;
    if (failure_chance(deployment) == 0)
        metrics |= ERROR_METRICS | 1U << CLUSTER_ERROR_RATE |
                   (late_chance(deployment, 0) == 0 ? AVAILABILITY_METRICS : 0);
    return metrics & ~(1U << STALE_AGE_MS);
}

/* Whether an operation that meets it may be late although another mirror answers. */
static bool can_make_late(const struct deployment *deployment, const struct fault *fault,
                          double longest_ns)
{
    if (fault->kind == FAULT_DELAY)
        return late_chance(deployment, distribution_quantile_ns(&fault->config->delay, 1 - 1e-12)) >
               1e-12;
    double wait_ns = fault->kind == FAULT_LOSS ? INFINITY : fault_silences(fault) ? longest_ns : 0;
    return fault->kind != FAULT_CLOCK_STEP &&
           client_policy_wait_ns(&deployment->client,
                                 fmin(wait_ns, (double)deployment->client.timeout_ns)) >
               (double)deployment->slo.latency_ns / 4;
}

/* The metrics that are right if a fault is held back while the cache is quiescent, and sampled
 * apart. One that fails no request can at most make reads stale. */
static uint64_t sound_beside(const struct system_plan *plan, const struct fault *fault)
{
    const struct deployment *deployment = plan->deployment;
    if (deployment_has_contention(deployment))
        return 0;
    if (outages_is_harmless_delay(deployment, fault))
        return ERROR_METRICS |
               (can_make_late(deployment, fault, INFINITY) ? 0 : AVAILABILITY_METRICS) |
               (is_stale_only_by_faults(deployment) ? STALE_METRICS : 0);
    if (fault->kind == FAULT_CLOCK_STEP)
        return deployment->mirrors == 1 ? UINT64_MAX : ERROR_METRICS | AVAILABILITY_METRICS;
    return 0;
}

static bool is_minor(const struct system_plan *plan, const struct fault *fault)
{
    return plan->fast_forwards && plan->branches && !(plan->chosen & ~sound_beside(plan, fault)) &&
           fault_rate_per_s(fault) >
               MINOR_FREQUENCY * plan_fault_rates(plan->deployment).rarest_per_s;
}

int64_t exposure_minor_limit_ns(const void *setup, const struct fault *fault)
{
    return is_minor(setup, fault) ? TIME_NEVER : -1;
}

uint64_t exposure_sound_metrics(const struct system_plan *plan)
{
    uint64_t sound = UINT64_MAX;
    for (uint32_t i = 0; i < deployment_fault_count(plan->deployment); i++) {
        const struct fault *fault = &plan->deployment->plan->faults[i];
        sound &= is_minor(plan, fault) ? sound_beside(plan, fault) : UINT64_MAX;
    }
    return sound;
}

uint64_t exposure_minor_metrics(const struct system_plan *plan)
{
    return exposure_ruled_out(plan->deployment) & STALE_METRICS;
}

/* Roughly the chance that a mirror fails a request, or has only just stopped doing so. */
static double mirror_failure_chance(const struct system_plan *plan)
{
    const struct deployment *deployment = plan->deployment;
    double chance = failure_chance(deployment);
    for (uint32_t i = 0; i < deployment_fault_count(deployment); i++) {
        const struct fault *fault = &deployment->plan->faults[i];
        double length_ns =
            distribution_quantile_ns(&fault->config->duration, 0.9) + plan->retry_period_ns;
        if (!outages_is_harmless_delay(deployment, fault) && fault->kind != FAULT_CLOCK_STEP)
            chance += fault_config_recurs(fault->config) ? length_ns / fault_interval_ns(fault) : 1;
    }
    return fmin(chance, 1);
}

int exposure_further_faults(const void *setup, const struct fault *fault, int metric)
{
    const struct system_plan *plan = setup;
    const struct deployment *deployment = plan->deployment;
    bool needs_all_mirrors =
        metric == KEY_ERROR_RATE ||
        (metric == UNAVAILABILITY && !can_make_late(deployment, fault, INFINITY));
    /* Where errors are the commoner way for a mirror to fail, they take the other faults' place. */
    bool needs_faults = mirror_failure_chance(plan) > 2 * failure_chance(deployment);
    return needs_all_mirrors && needs_faults
               ? (int)(deployment->mirrors - outages_mirrors_hit(deployment, fault))
               : 0;
}

/* The chance that one occurrence makes any copy stale without failing a write to a server that then
 * keeps its data; or 1 if it may do that too. */
static double stale_chance(const struct system_plan *plan, const struct fault *fault,
                           double longest_ns)
{
    const struct deployment *deployment = plan->deployment;
    const struct traffic *traffic = &deployment->traffic;
    double per_ns = traffic->rate_per_s / NS_PER_S;
    if (outages_is_harmless_delay(deployment, fault)) {
        if (deployment->client.writes != WRITES_ALL) /* Any read may overtake a write. */
            return 1;
        double delay_ns = 2 * distribution_quantile_ns(&fault->config->delay, 0.99);
        double racing_ns =
            fault->config->delay.kind == DISTRIBUTION_CONSTANT ? delay_ns : longest_ns;
        double writes_per_ns = per_ns * mix_write_share(&traffic->mix);
        return fmin(1, writes_per_ns / deployment->lists->nodes * racing_ns * writes_per_ns *
                           traffic_key_share(traffic, 0) * delay_ns);
    }
    bool all_see_alike = deployment->clients == 1 || !deployment_has_views(deployment);
    if (!deployment->empties[fault - deployment->plan->faults] || !all_see_alike ||
        deployment->client.health.failure_limit)
        return 1;
    /* A write may reach the restarted server before its client hears of the last refusal. */
    double in_flight = per_ns / deployment->lists->nodes *
                       slowest_round_trip_ns(&deployment->config->network, 0.99);
    return fmin(1,
                race_chance(deployment) + deployment_has_views(deployment) * in_flight * in_flight);
}

static bool only_fills_race(const struct deployment *deployment)
{
    struct memcached_config instant = *deployment->config;
    instant.origin.latency = (struct distribution){0};
    return races_of(&instant).window_ns == 0;
}

/* The same as race_chance, for one key at a time. Where only a slow fill can race, that takes a
 * miss, and a key that is renewed many times in a copy's life has none. */
static double lone_race_chance(const struct deployment *deployment)
{
    enum { RENEWALS = 20 };
    const struct request_mix *mix = &deployment->traffic.mix;
    if (!only_fills_race(deployment) || mix->delete > 0 || failure_chance(deployment) > 0)
        return race_chance(deployment);
    int64_t ttl_ns = deployment->config->memcached.ttl_ns;
    double per_ns = ttl_ns ? 1 / (mix_write_share(mix) * (double)ttl_ns) : 0;
    for (uint32_t server = 0; server < deployment->server_count; server++)
        per_ns = fmax(per_ns, deployment->loads[server].turnover_per_ns);
    return fmin(race_chance(deployment),
                RENEWALS * per_ns * races_of(deployment->config).window_ns);
}

/* Whether each key has one home in a mirror, which gets its requests at a steady rate. */
static bool has_plain_traffic(const struct deployment *deployment)
{
    return deployment->era_count == 1 && deployment->scheme_count == 1 &&
           !deployment->traffic.trace && !deployment->config->workload.rate_changes.count &&
           !is_given(&deployment->config->memcached.replication_lag) &&
           unqueued_failure_chance(deployment) == 0;
}

/* Whether a healthy cache holds every key for good. Mirrors whose stamps tie discard it. */
static bool keeps_every_key(const struct deployment *deployment)
{
    const struct memcached_settings *settings = &deployment->config->memcached;
    return has_plain_traffic(deployment) && !settings->ttl_ns && !deployment->capacity &&
           deployment->traffic.mix.delete == 0 &&
           (deployment->mirrors == 1 || settings->timestamp_resolution_ns == 1);
}

/* A wait that no request to a healthy server reaches, and that times none out; or INFINITY. */
static double healthy_wait_ns(const struct deployment *deployment)
{
    enum { WAITS_PER_LATENCY = 16 };
    const struct memcached_settings *settings = &deployment->config->memcached;
    if (!memcached_has_queues(settings))
        return 0;
    bool fills = !keeps_every_key(deployment);
    if (!has_plain_traffic(deployment) || settings->bandwidth_bits_per_s > 0 ||
        (fills && settings->leases))
        return INFINITY;
    double share = 0;
    for (uint32_t server = 0; server < deployment->server_count; server++)
        share = fmax(share, deployment->loads[server].share);
    double wait_ns = fmin(deployment_spare_time_ns(deployment) / 2,
                          (double)deployment->slo.latency_ns / WAITS_PER_LATENCY);
    /* A read that brings a fill or a repair counts as one request that takes twice as long. */
    double requests = fills || settings->read_repair ? 2 : 1;
    return queue_stays_under(&settings->service_time,
                             requests * share * deployment->traffic.rate_per_s / NS_PER_S,
                             wait_ns / requests)
               ? wait_ns
               : INFINITY;
}

/* The chances, at most, of what may befall an operation in a cache that is healthy and warm. */
struct healthy_risks {
    double failure, lateness, race;
    bool misses; /* Whether it may. */
};

static struct healthy_risks healthy_risks_of(const struct deployment *deployment)
{
    double wait_ns = healthy_wait_ns(deployment);
    bool misses = isinf(wait_ns) || !keeps_every_key(deployment);
    bool queues = isinf(wait_ns) || (misses && deployment->config->origin.capacity_per_s > 0);
    bool races = misses || wait_ns > 0 || !only_fills_race(deployment);
    return (struct healthy_risks){
        .failure = isinf(wait_ns) ? 1 : unqueued_failure_chance(deployment),
        .lateness = queues ? 1 : unqueued_late_chance(deployment, wait_ns),
        .race = races ? race_chance(deployment) : 0,
        .misses = misses,
    };
}

bool exposure_doubts_queues(const struct deployment *deployment)
{
    struct healthy_risks risks = healthy_risks_of(deployment);
    return deployment_has_queues(deployment) && (risks.lateness == 1 || risks.race > 0);
}

/* The share of the simulated operations, at most, that would show a harm which no fault causes. */
static double background_chance(const struct system_plan *plan, int metric)
{
    const struct deployment *deployment = plan->deployment;
    const struct memcached_settings *settings = &deployment->config->memcached;
    struct healthy_risks risks = healthy_risks_of(deployment);
    double failure = risks.failure;
    if (metric == UNAVAILABILITY)
        return fmin(1, background_chance(plan, KEY_ERROR_RATE) + risks.lateness);
    bool of_errors = ERROR_METRICS >> metric & 1;
    if (metric == REQUEST_ERROR_RATE || metric == ORIGIN_PEAK_PER_S)
        return risks.misses;
    if (metric == MISS_RATE &&
        (settings->ttl_ns || deployment->capacity || deployment->traffic.mix.delete > 0))
        return 1;
    /* Importance sampling meets these in nearly every episode, each time at a small weight. */
    if ((plan->has_episodes && !plan->exact) ||
        (of_errors && scoring_redraws_errors(plan->scoring)))
        return pow(failure, deployment->mirrors) +
               (of_errors ? 0 : pow(lone_race_chance(deployment), 2));
    if (plan->scoring == SCORING_REDRAWN)
        return pow(failure, deployment->mirrors - 1);
    return failure > 0 || (!of_errors && risks.race > 0);
}

/* Few samples have faults on every mirror at once. Each of those fails a whole node's keys for as
 * long as they meet, and stands for the samples in which they do not. */
static double unseen_meeting(const struct system_plan *plan, const struct fault *fault,
                             double shortest_ns, double longest_ns, double others)
{
    enum { SAMPLES_PER_MEETING = 8, STRATUM_RATIO = 4 };
    const struct deployment *deployment = plan->deployment;
    /* The last stratum has no end, but few of its faults last much longer than its shortest. */
    double lasting_ns =
        fmax(STRATUM_RATIO * shortest_ns, distribution_quantile_ns(&fault->config->duration, 0.9));
    double per_node_ns =
        deployment->traffic.rate_per_s / NS_PER_S * deployment->mirrors / deployment->server_count;
    double chance = mirror_failure_chance(plan) - failure_chance(deployment);
    return per_node_ns * fmin(longest_ns, lasting_ns) *
           pow(fmin(1, SAMPLES_PER_MEETING * chance), others);
}

/* Harm comes in operations, so what can go unseen is one more simulated operation that is harmed,
 * with its weight; and for a write that is missed, the reads up to the next. Where that takes other
 * mirrors to fail too, failure biasing gives it about the weight of their doing so. */
struct unseen_harm exposure_unseen(const void *setup, const struct fault *fault, double shortest_ns,
                                   double longest_ns, int metric)
{
    const struct system_plan *plan = setup;
    const struct deployment *deployment = plan->deployment;
    const struct traffic *traffic = &deployment->traffic;
    if (metric == MISS_SHARE && deployment->slo.target > 0) {
        struct unseen_harm bad =
            exposure_unseen(setup, fault, shortest_ns, longest_ns, UNAVAILABILITY);
        bad.size = fmin(1, bad.size / traffic->rate_per_s / slo_budget_s(&deployment->slo));
        return bad;
    }
    if (metric != UNAVAILABILITY && AVAILABILITY_METRICS >> metric & 1)
        return (struct unseen_harm){0};
    if (metric == ROLLOUT_UNFINISHED_SHARE) /* Only the end of a run cuts one short. */
        return (struct unseen_harm){fault && plan->run->duration_ns, 1};
    bool of_staleness = STALE_METRICS >> metric & 1;
    if (of_staleness && mix_write_share(&traffic->mix) == 0)
        return (struct unseen_harm){0};
    double per_ns = traffic->rate_per_s / NS_PER_S, duration_ns = (double)plan->run->duration_ns;
    double size = (of_staleness ? cycle_operations(&traffic->mix) : 1) * traffic->rate_per_s /
                  plan_simulated_per_s(plan);
    if (!fault) {
        double span_ns = fmin(duration_ns ? duration_ns : INFINITY,
                              NS_PER_S / plan_fault_rates(deployment).any_per_s);
        span_ns = isinf(span_ns) ? plan->shortest_ns : span_ns;
        double thinning = plan->fast_forwards ? plan_simulated_per_s(plan) * span_ns / NS_PER_S /
                                                    plan->healthy_operations
                                              : 1;
        return (struct unseen_harm){size * fmax(1, thinning) * background_chance(plan, metric), 1};
    }
    /* All keys meet errors alike, but it may be only the coldest that stay stale. */
    if (of_staleness)
        size = cycle_operations(&traffic->mix) *
               key_sample_greatest_weight(&traffic->popularity, plan->sample);
    longest_ns = fmin(longest_ns, duration_ns ? duration_ns : INFINITY);
    bool fails_none =
        outages_is_harmless_delay(deployment, fault) || fault->kind == FAULT_CLOCK_STEP;
    bool of_lateness = metric == UNAVAILABILITY && can_make_late(deployment, fault, longest_ns);
    if (fails_none && !of_staleness && !of_lateness)
        return (struct unseen_harm){0};
    if ((metric == KEY_ERROR_RATE || (metric == UNAVAILABILITY && !of_lateness)) &&
        failure_chance(deployment) == 0 && outages_spare_a_mirror(deployment))
        return (struct unseen_harm){0};
    /* A fault so brief that it meets few operations can harm no more than those. */
    size =
        fmin(size, (of_staleness ? cycle_operations(&traffic->mix) : 1) *
                       fmax(1, per_ns * (fmax(shortest_ns, longest_ns) + plan->retry_period_ns)));
    double others = deployment->mirrors - outages_mirrors_hit(deployment, fault);
    if (of_staleness && deployment_reads_until_hit(deployment)) /* No other mirror overrules it. */
        others = 0;
    double occurrences = fault_rate_per_s(fault) * duration_ns / NS_PER_S;
    /* Without branches, a rare fault may never be met, nor a common one on every mirror at once. */
    bool is_rare = occurrences > 0 && occurrences < COMMON_OCCURRENCES;
    bool tries_others =
        metric == KEY_ERROR_RATE && deployment_rehashes(deployment) && deployment->client.retries;
    bool must_meet =
        fault->config->every_ns && (others > 0 || tries_others) && metric != NODE_ERROR_RATE;
    if (!plan->branches && (is_rare || must_meet))
        size = fmax(size, per_ns * outages_key_share_hit(deployment, fault) *
                              fmin(distribution_mean_ns(&fault->config->duration), longest_ns));
    if (plan->branches && (metric == KEY_ERROR_RATE || (metric == UNAVAILABILITY && !of_lateness) ||
                           (of_staleness && !fails_none)))
        size *= pow(mirror_failure_chance(plan), others);
    if (plan->branches && exposure_further_faults(plan, fault, metric) && !fails_none)
        size = fmax(size, unseen_meeting(plan, fault, shortest_ns, longest_ns, others));
    return (struct unseen_harm){size * (of_staleness ? stale_chance(plan, fault, longest_ns) : 1),
                                1};
}
