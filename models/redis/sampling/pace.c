#include "models/redis/sampling/pace.h"

#include <math.h>

#include "models/redis/cluster/cluster.h"
#include "models/redis/sampling/allotment.h"
#include "models/redis/sampling/quiet_risk.h"
#include "models/redis/study/metrics.h"
#include "sim/scenario/scenario.h"
#include "sim/settings/quantity.h"

enum {
    MOST_NODES_TO_SHARE = 500, /* Beyond it, snapshots cost more memory than they save time. */
    STRETCH_RAREST_STRIKES = 16,
    STRETCH_MOST_STRIKES = 2000,
    MOST_SNAPSHOTS = 8,
    FEWEST_EPISODES = 100, /* Snapshots are not worth an interval that rests on fewer. */
};
#define LONGEST_WATCHED_NS (3600 * NS_PER_S)
#define BATCH_COST_S 0.01
/* With more suspicions than this in a timeout, by their loose bound, a cluster seldom settles. */
#define MOST_PFAILS_TO_WATCH 25
/* A watch stands for quiet time alone, and not for what is skipped during faults. */
#define BUSIEST_TO_WATCH 0.05
/* A study seldom has more batches than this, and allows for about three unseen events. */
#define BATCHES_PER_UNSEEN_EVENT 170

int64_t pace_aftermath_ns(const struct redis_settings *settings)
{
    return 4 * MAX(settings->node_timeout_ns, NS_PER_S) + settings->server.diskless_sync_delay_ns +
           full_sync_cost_ns(&settings->server);
}

static uint64_t metric_range(enum redis_metric first, enum redis_metric last)
{
    return (UINT64_C(2) << last) - (UINT64_C(1) << first);
}

/* The metrics that would come out too low if quiet time were skipped. */
static uint64_t metrics_of_quiet(struct quiet_risk risk)
{
    uint64_t pfails = UINT64_C(1) << REDIS_PFAILS | UINT64_C(1) << REDIS_PFAILS_PER_YEAR;
    return metric_range(REDIS_BUS_MESSAGES, REDIS_BUS_BYTES) |
           metric_range(REDIS_LATENCY_MS, REDIS_HOTTEST_NODE_SHARE) |
           (risk.pfails_per_year > NEGLIGIBLE_PER_YEAR ? pfails : 0);
}

static bool asks_for_any(const struct point *point, uint64_t metrics)
{
    for (int i = 0; point->run.metrics && i < REDIS_METRIC_COUNT; i++)
        if (metrics >> i & 1 && g_strv_contains(point->run.metrics, redis_metrics[i].name))
            return true;
    return false;
}

bool pace_wants_only_rates(const struct point *point)
{
    const struct redis_config *config = point->config;
    return !point->run.duration_ns && config->faults.count &&
           !asks_for_any(point, metrics_of_quiet((struct quiet_risk){0}));
}

/* Roughly the share of the time that excursions would fill. Infinite if one may never end. */
static double busy_share(const struct setup *setup)
{
    const struct redis_settings *settings = setup->settings;
    double busy = 0;
    for (uint32_t i = 0; i < setup->plan->count; i++) {
        const struct fault *fault = &setup->plan->faults[i];
        const struct fault_config *config = fault->config;
        if (config->comeback == COMEBACK_NEW_IDENTITY ||
            (fault->kind == FAULT_CLOCK_STEP && config->duration.kind == DISTRIBUTION_ABSENT))
            return INFINITY;
        double brief =
            fault_always_leaves_a_mark(fault)
                ? 0
                : distribution_share_up_to(&config->duration,
                                           (double)longest_unnoticed_ns(settings->node_timeout_ns));
        double after_ns =
            brief * (double)settings->tick_ns + (1 - brief) * (double)pace_aftermath_ns(settings);
        double lasts_ns = fault->kind < FAULT_ACTION ? distribution_mean_ns(&config->duration) : 0;
        busy += fault_rate_per_s(fault) *
                (lasts_ns + after_ns + (double)config->stagger_ns * fault->count) / NS_PER_S;
    }
    return busy;
}

/* Whether loss and slow round trips matter even where there is no fault. */
static bool quiet_matters(const struct point *point, struct quiet_risk risk)
{
    return risk.failovers_per_year > NEGLIGIBLE_PER_YEAR ||
           asks_for_any(point, metrics_of_quiet(risk));
}

static bool can_watch(const struct setup *setup, struct quiet_risk risk)
{
    double pfails = risk.pfails_per_year * (double)setup->settings->node_timeout_ns / NS_PER_YEAR;
    return setup->steady && !setup->demand && pfails < MOST_PFAILS_TO_WATCH &&
           busy_share(setup) < BUSIEST_TO_WATCH;
}

static bool can_skip(const struct setup *setup, const struct point *point, struct quiet_risk risk,
                     struct survey *survey)
{
    if (!setup->plan->count || setup->reshard ||
        asks_for_any(point, metrics_of_quiet((struct quiet_risk){0})))
        return false;
    /* A short run with requests is watched whole, for its latencies and its time series. */
    if (setup->demand && !setup->steady && point->run.duration_ns <= LONGEST_WATCHED_NS)
        return false;
    if (setup->demand && setup->demand->unrest) {
        survey_finding(survey, "quiet time is simulated in full, which is slow: %s",
                       setup->demand->unrest);
        return false;
    }
    if (quiet_matters(point, risk)) {
        bool watches = can_watch(setup, risk);
        if (risk.failovers_per_year > NEGLIGIBLE_PER_YEAR)
            survey_finding(
                survey,
                "%s: at this timeout, loss or slow round trips alone could cause a failover",
                watches
                    ? "only samples of the quiet time are simulated, so rates have high upper ends"
                    : "quiet time is simulated in full, which is slow");
        return watches;
    }
    survey_fact(survey, "neglected_failovers_per_year", risk.failovers_per_year);
    if (risk.pfails_per_year > NEGLIGIBLE_PER_YEAR)
        survey_finding(
            survey, "loss or slow round trips may raise lone suspicions in the quiet time that is "
                    "skipped, so those are not reported; name them in run.metrics to simulate it");
    return true;
}

/* Long enough for the rarest fault to strike often, unless the others would take too long. */
static double stretch_s(const struct fault_plan *plan, double simulated_per_s)
{
    double rarest_per_s = INFINITY;
    for (uint32_t i = 0; i < plan->count; i++)
        rarest_per_s = fmin(rarest_per_s, fault_rate_per_s(&plan->faults[i]));
    return plan->count
               ? fmin(STRETCH_RAREST_STRIKES / rarest_per_s, STRETCH_MOST_STRIKES / simulated_per_s)
               : 0;
}

/* Only sizes batches, so a rough figure will do: 3 microseconds for 6 nodes and a second. */
static double cost_s(const struct setup *setup, double simulated_ns)
{
    double pings =
        fmax(1, 5.0 * NS_PER_S / (double)MAX(setup->settings->node_timeout_ns, NS_PER_S));
    double requests_s = setup->demand ? 1e-7 * setup->demand->traffic.rate_per_s : 0;
    return simulated_ns / NS_PER_S *
           (3e-6 * pings * pow(setup->layout.hosts / 6.0, 1.7) + requests_s);
}

/* Whether it matters which node of a shard is its primary, and so what earlier incidents did. */
static bool roles_matter(const struct fault_plan *plan)
{
    for (uint32_t i = 0; i < plan->count; i++)
        if (plan->faults[i].target > TARGET_NODE)
            return true;
    return false;
}

static void pace_excursions(struct setup *setup, struct survey *survey)
{
    const struct bands *bands = setup->bands;
    double round_ns = 1.5 * bands->all->len * (double)pace_aftermath_ns(setup->settings);
    double rounds = BATCH_COST_S / cost_s(setup, round_ns);
    if (roles_matter(setup->plan) ||
        (setup->demand && client_keeps_first_map(&setup->demand->client)))
        setup->carry_over_s = stretch_s(setup->plan, bands->rate_per_s[true]);
    allot_samples(setup->bands, (int64_t)CLAMP(rounds, 1, 16), setup->carry_over_s);
    survey->batch_cost = allotted_runs(bands) *
                         cost_s(setup, (double)pace_aftermath_ns(setup->settings)) /
                         (2 * BATCH_COST_S);
    setup->quiet_s = allotted_quiet_s(bands);
    survey_text(survey, "method", "weighted incidents");
}

/* Gives each batch a sample of the quiet time, at about the cost of its excursions. A failover that
 * is never seen there must be allowed for, as far as their bound goes. */
static void pace_watch(struct setup *setup, const struct point *point, struct quiet_risk risk,
                       struct survey *survey)
{
    double watched_s = 2 * BATCH_COST_S * fmax(1, survey->batch_cost) / cost_s(setup, NS_PER_S);
    setup->watched_ns = (int64_t)(watched_s * NS_PER_S);
    double unseen_per_year = asks_for_any(point, metrics_of_quiet(risk)) ? risk.pfails_per_year
                                                                         : risk.failovers_per_year;
    setup->quiet_s = fmin(setup->quiet_s,
                          fmax(watched_s, YEAR_S / (unseen_per_year * BATCHES_PER_UNSEEN_EVENT)));
    survey->batch_cost *= 2;
}

/* The start of a stretch has no faults in force, and is left out until the long ones have come. */
static double longest_usual_fault_ns(const struct fault_plan *plan)
{
    double longest_ns = 0;
    for (uint32_t i = 0; i < plan->count; i++)
        if (!fault_is_for_good(&plan->faults[i]) && plan->faults[i].kind < FAULT_CLOCK_STEP)
            longest_ns =
                fmax(longest_ns, distribution_quantile_ns(&plan->faults[i].config->duration, 0.9));
    return longest_ns;
}

static void pace_stretches(struct setup *setup, double strikes_per_s, struct survey *survey)
{
    double shortest_ns = fmax(60.0 * NS_PER_S, 20.0 * (double)setup->settings->node_timeout_ns);
    shortest_ns = fmax(shortest_ns, 8 * longest_usual_fault_ns(setup->plan));
    double length_ns = fmax(stretch_s(setup->plan, strikes_per_s) * NS_PER_S, shortest_ns);
    setup->measured_ns = (int64_t)fmin(length_ns, 50.0 * NS_PER_YEAR);
    setup->unmeasured_ns = setup->plan->count ? setup->measured_ns / 4 : 0;
    g_autofree char *length = quantity_format(PARAM_DURATION, (double)setup->measured_ns);
    g_autofree char *method = g_strconcat("stretches of ", length, NULL);
    survey_text(survey, "method", method);
}

static void pace_steady_state(struct setup *setup, const struct point *point,
                              struct quiet_risk risk, struct survey *survey)
{
    struct bands *bands = bands_new(setup->plan, setup->settings->node_timeout_ns);
    if (setup->skips_quiet && busy_share(setup) < 1) {
        setup->bands = bands;
        pace_excursions(setup, survey);
        if (quiet_matters(point, risk))
            pace_watch(setup, point, risk, survey);
        return;
    }
    if (setup->skips_quiet)
        survey_finding(survey, "rare faults are not oversampled, since the cluster is seldom quiet "
                               "or may change for good");
    pace_stretches(setup, bands->rate_per_s[false] + bands->rate_per_s[true], survey);
    bands_free(bands);
}

static void pace_replications(struct setup *setup, const struct point *point, struct survey *survey)
{
    setup->measured_ns = point->run.duration_ns;
    if (setup->skips_quiet && setup->layout.hosts <= MOST_NODES_TO_SHARE)
        setup->snapshots = (int)CLAMP(point->run.replications / FEWEST_EPISODES, 1, MOST_SNAPSHOTS);
    double episode_s =
        setup->snapshots *
        cost_s(setup, (double)(setup->measured_ns +
                               cluster_first_warm_up_ns(setup->settings, setup->layout.hosts)));
    survey->replications_per_batch =
        setup->snapshots * (int64_t)CLAMP(2 * BATCH_COST_S / episode_s, 1, 64);
}

static uint64_t measured_metrics(const struct setup *setup, struct quiet_risk risk)
{
    bool noisy = risk.pfails_per_year > NEGLIGIBLE_PER_YEAR && !setup->skips_quiet;
    bool recurs = noisy;
    bool hits_several = setup->plan->count > 1;
    for (uint32_t i = 0; i < setup->plan->count; i++) {
        const struct fault *fault = &setup->plan->faults[i];
        recurs |= fault->config->every_ns > 0;
        hits_several |=
            fault->count > 1 || fault->target == TARGET_ZONE || fault->target == TARGET_NAMED_ZONES;
    }
    uint64_t metrics = metric_range(REDIS_BUS_MESSAGES, REDIS_BUS_BYTES);
    if (setup->plan->count)
        metrics |= metric_range(REDIS_PFAIL_MS,
                                hits_several ? REDIS_LAST_PROMOTION_MS : REDIS_RECOVERY_MS);
    if (setup->reshard)
        metrics |= metric_range(REDIS_RESHARD_MS, REDIS_STRANDED_KEYS);
    if (setup->plan->count || setup->reshard || noisy)
        metrics |= metric_range(REDIS_UNRECOVERED_SHARE,
                                setup->steady ? REDIS_UNRECOVERED_SHARE : REDIS_DOWNTIME_S);
    if (recurs)
        metrics |= metric_range(REDIS_PFAILS_PER_YEAR, REDIS_DOWNTIME_S_PER_YEAR);
    if (setup->demand)
        metrics |= metric_range(REDIS_REQUEST_ERROR_RATE, REDIS_HOTTEST_NODE_SHARE);
    if (setup->demand && !setup->steady && metrics >> REDIS_FAILOVERS & 1)
        metrics |= metric_range(REDIS_CLIENT_OUTAGE_MS, REDIS_LOST_WRITES);
    if (setup->demand && recurs)
        metrics |= metric_range(REDIS_CLIENT_OUTAGE_S_PER_YEAR, REDIS_LOST_WRITES_PER_YEAR);
    if (setup->demand && setup->demand->work_ns)
        metrics &= ~(UINT64_C(1) << REDIS_LATENCY_MS);
    return setup->skips_quiet ? metrics & ~metrics_of_quiet(risk) : metrics;
}

void pace_choose(struct setup *setup, const struct point *point, bool exact, struct survey *survey)
{
    struct quiet_risk risk = quiet_risk(setup->settings, setup->network, setup->layout.hosts);
    setup->skips_quiet = !exact && can_skip(setup, point, risk, survey);
    setup->snapshots = 1;
    if (setup->steady)
        pace_steady_state(setup, point, risk, survey);
    else
        pace_replications(setup, point, survey);
    /* Suspicions are reported from a watch only if asked for, since the bound on unseen ones must
     * then allow for them. */
    bool watches_pfails = setup->watched_ns && asks_for_any(point, metrics_of_quiet(risk));
    survey->metrics = measured_metrics(setup, watches_pfails ? (struct quiet_risk){0} : risk);
}
