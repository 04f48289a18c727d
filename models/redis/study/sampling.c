#include "models/redis/study/sampling.h"

#include <math.h>

#include "models/client/request_path.h"
#include "models/redis/study/variant.h"
#include "models/redis/trial/background_risk.h"
#include "models/redis/trial/fault_rules.h"
#include "models/redis/trial/metrics.h"
#include "models/redis/trial/trial.h"
#include "sim/base/arena.h"
#include "sim/rare/sampler.h"
#include "sim/world/faults.h"

#define LONGEST_CHARTED_NS (3600 * NS_PER_S)
#define NEGLIGIBLE_SHARE_OF_WRITES 1e-8
/* With more suspicions than this in a timeout, by their loose bound, a cluster is seldom quiescent.
 */
#define MOST_PFAILS_TO_FAST_FORWARD 25

#define METRIC(name) (UINT64_C(1) << REDIS_##name)
#define METRICS(first, last) (2 * METRIC(last) - METRIC(first))
/* Every message and request bears on these, so they need all of the time simulated. */
#define METRICS_OF_ALL_TIME                                                                        \
    (METRICS(BUS_MESSAGES, BUS_BYTES) | METRICS(LATENCY_MS, CROSS_ZONE_BYTES))
/* These are 0 for as long as nothing goes wrong. */
#define METRICS_OF_HARM                                                                            \
    (METRICS(UNAVAILABILITY, OUTAGES_PER_YEAR) | METRICS(PFAILS, REPAIRS_PER_YEAR) |               \
     METRICS(CLIENT_OUTAGE_S, REQUEST_ERROR_RATE))

static bool needs_all_time(const struct point *point)
{
    return point->run.metrics &&
           point_chosen_metrics(point, point_variant(point)->protocol->metrics,
                                METRICS_OF_ALL_TIME);
}

bool sampling_wants_only_rates(const struct point *point)
{
    const struct redis_config *config = point->config;
    return !point->run.duration_ns && config->faults.count && !needs_all_time(point);
}

static bool can_fast_forward(const struct setup *setup, const struct point *point,
                             struct background_risk risk, struct point_description *description)
{
    if (setup->exact || !setup->plan->count || setup->reshard || needs_all_time(point))
        return false;
    /* A short run with requests is simulated whole, for its latencies and its time series. */
    if (setup->demand && setup->duration_ns && setup->duration_ns <= LONGEST_CHARTED_NS)
        return false;
    const char *why_never_quiescent = setup->demand ? setup->demand->why_never_quiescent : NULL;
    if (risk.pfails_per_year * (double)setup->settings->node_timeout_ns / NS_PER_YEAR >
        MOST_PFAILS_TO_FAST_FORWARD)
        why_never_quiescent =
            "at this timeout, loss or slow round trips alone raise suspicions all the time";
    if (why_never_quiescent)
        description_finding(description,
                            "the time between faults is simulated in full, which is slow: %s",
                            why_never_quiescent);
    return !why_never_quiescent;
}

static uint64_t measured_metrics(const struct setup *setup, struct background_risk risk)
{
    bool noisy = risk.pfails_per_year > NEGLIGIBLE_PER_YEAR;
    bool recurs = noisy;
    bool hits_several = setup->plan->count > 1;
    for (uint32_t i = 0; i < setup->plan->count; i++) {
        const struct fault *fault = &setup->plan->faults[i];
        recurs |= fault_config_recurs(fault->config);
        hits_several |= fault->count > 1 || fault_targets_groups(fault);
    }
    uint64_t metrics = METRICS(BUS_MESSAGES, BUS_BYTES);
    if (setup->plan->count)
        metrics |=
            hits_several ? METRICS(PFAIL_MS, LAST_PROMOTION_MS) : METRICS(PFAIL_MS, RECOVERY_MS);
    if (fault_plan_has_rollout(setup->plan))
        metrics |= METRICS(ROLLOUT_MS, ROLLOUT_UNFINISHED_SHARE);
    if (setup->reshard)
        metrics |= METRICS(RESHARD_MS, STRANDED_KEYS);
    if (setup->plan->count || setup->reshard || noisy)
        metrics |=
            setup->duration_ns ? METRICS(UNRECOVERED_SHARE, DOWNTIME_S) : METRIC(UNRECOVERED_SHARE);
    if (recurs)
        metrics |= METRICS(PFAILS_PER_YEAR, REPAIRS_PER_YEAR) | METRIC(OUTAGES_PER_YEAR);
    if (recurs && setup->slo.target > 0)
        metrics |= METRIC(SLO_MISS_SHARE);
    if (metrics & METRIC(UNRECOVERED_SHARE) || setup->demand || setup->late_share > 0)
        metrics |= METRIC(UNAVAILABILITY);
    if (setup->demand)
        metrics |= METRICS(REQUEST_ERROR_RATE, HOTTEST_NODE_SHARE);
    if (setup->demand && setup->demand->client.read_from != READ_PRIMARY)
        metrics |= METRIC(STALE_READ_RATE);
    if (setup->demand && setup->layout.zones > 1)
        metrics |= METRIC(CROSS_ZONE_BYTES);
    if (setup->demand && metrics & METRIC(FAILOVERS))
        metrics |= METRICS(CLIENT_OUTAGE_MS, LOST_WRITES);
    if (setup->demand && recurs)
        metrics |= METRICS(CLIENT_OUTAGE_S_PER_YEAR, LOST_WRITES_PER_YEAR);
    if (!setup->counts_elections)
        metrics &= ~METRIC(ELECTIONS);
    if (setup->demand && setup->demand->work_ns)
        metrics &= ~METRIC(LATENCY_MS);
    return setup->fast_forwards ? metrics & ~METRICS_OF_ALL_TIME : metrics;
}

/* Whether it matters which node of a shard is its primary, and so what earlier incidents did. */
static bool places_matter(const struct setup *setup)
{
    bool matter = setup->demand && client_keeps_first_map(&setup->demand->client);
    for (uint32_t i = 0; i < setup->plan->count; i++)
        matter |= fault_targets_places(&setup->plan->faults[i]);
    return matter && !setup->settings->restore_after_ns && setup->plan->count &&
           setup->layout.hosts > setup->layout.shards;
}

/* Only sizes batches, so a rough figure will do. */
static double cost_s(const struct setup *setup, double simulated_ns)
{
    double requests_s = setup->demand ? 1e-7 * setup->demand->traffic.rate_per_s : 0;
    return simulated_ns / NS_PER_S * (setup->footprint.work_s + requests_s);
}

static void describe_batches(const struct setup *setup, int64_t recovery_ns,
                             struct point_description *description)
{
    int systems = sampler_systems(setup->sampler);
    double warm_up_ns = (double)setup->scales.first_warm_up_ns;
    double trunk_ns = setup->fast_forwards ? (double)MIN(setup->duration_ns, 4 * recovery_ns)
                                           : (double)setup->duration_ns;
    double branches = systems == 1 ? 0 : setup->duration_ns ? 8 : 32;
    double episode_s = cost_s(setup, warm_up_ns + trunk_ns + branches * (double)recovery_ns);
    description->replications_per_batch = (int64_t)CLAMP(ORDINARY_BATCH_S / episode_s, 1, 64);
    description->batch_cost = episode_s / ORDINARY_BATCH_S;
    description->batch_bytes = systems * setup->footprint.bytes + setup->footprint.incident_bytes;
    description_text(description, "method",
                     systems > 1 ? "importance sampling of faults" : "plain simulation");
}

/* Lost writes are negligible by their share of all writes. */
static const struct metric *metrics_with_floors(struct setup *setup)
{
    struct metric *metrics =
        arena_allocate(setup->plan_memory, REDIS_METRIC_COUNT + 1, sizeof *metrics);
    for (size_t i = 0; setup->protocol->metrics[i].name; i++)
        metrics[i] = setup->protocol->metrics[i];
    double writes_per_year = setup->settings->server.writes_per_s * setup->layout.shards * YEAR_S;
    double *lost = &metrics[REDIS_LOST_WRITES_PER_YEAR].negligible;
    *lost = fmax(*lost, NEGLIGIBLE_SHARE_OF_WRITES * writes_per_year);
    return metrics;
}

void sampling_plan(struct setup *setup, const struct point *point,
                   struct point_description *description)
{
    const struct redis_settings *settings = setup->settings;
    setup->scales = setup->protocol->time_scales(setup);
    setup->footprint = setup->protocol->footprint(setup);
    struct background_risk risk = setup->protocol->background_risk(
        setup, setup->network, settings_most_wary(settings)->node_timeout_ns);
    setup->fast_forwards = can_fast_forward(setup, point, risk, description);
    setup->counts_elections =
        setup->duration_ns && (!setup->sentinel || setup->duration_ns <= LONGEST_CHARTED_NS);
    setup->lossy = risk.pfails_per_year > NEGLIGIBLE_PER_YEAR / 10 ||
                   (setup->demand && setup->network->loss > 0);
    setup->slo = point->slo;
    double slow = network_late_share(setup->network, point->slo.latency_ns),
           loss = setup->network->loss;
    setup->late_share =
        slow + (1 - slow) * request_resent_late_share(loss, loss, point->slo.latency_ns);
    setup->fast_forwarded_late_share = setup->lossy ? 0 : setup->late_share;
    setup->minor_limits_ns = g_new(int64_t, setup->plan->count);
    for (uint32_t i = 0; i < setup->plan->count; i++)
        setup->minor_limits_ns[i] = fault_rules_minor_limit_ns(setup, &setup->plan->faults[i]);
    description->metrics = measured_metrics(setup, risk);
    description->floors = metrics_with_floors(setup);

    int64_t recovery_ns = fault_rules_recovery_ns(setup);
    int64_t repair_ns =
        settings->repair_after_ns + settings->rejoin_after_ns + settings->restore_after_ns;
    int64_t warm_up_ns =
        setup->plan->count ? 2 * recovery_ns + setup->fast_forwards * repair_ns : 0;
    int64_t refill_ns = setup->fast_forwards ? fault_rules_refill_ns(setup) : 0;
    setup->sampler = sampler_new((struct sampler_setup){
        .type = &trial_type,
        .setup = setup,
        .faults = setup->plan,
        .run = &point->run,
        .metrics = description->floors,
        .chosen = point_chosen_metrics(point, setup->protocol->metrics, description->metrics),
        .exact = setup->exact,
        .fast_forwards = setup->fast_forwards,
        .recovery_ns = recovery_ns,
        .repair_ns = repair_ns,
        .lingering_ns = settings->restore_after_ns,
        .threshold_ns = settings->node_timeout_ns,
        .deepest = MAX(1 + (setup->layout.hosts - 1) / setup->layout.shards,
                       setup->layout.sentinels - setup->voters_needed + 2),
        .warm_up_ns = warm_up_ns + refill_ns,
        .shortest_ns =
            MAX(warm_up_ns + refill_ns, MAX(60 * NS_PER_S, 20 * settings->node_timeout_ns)),
        .background_ns = setup->lossy ? fault_rules_background_ns(settings) : 0,
        .minor_metrics = METRICS_OF_HARM,
        .places_matter = places_matter(setup),
        .priority_of_place = setup->sentinel ? setup->sentinel->priority_of_place : NULL,
    });
    describe_batches(setup, recovery_ns, description);
}
