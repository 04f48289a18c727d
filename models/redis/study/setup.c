#include "models/redis/study/setup.h"

#include <math.h>

#include "models/redis/cluster.h"
#include "models/redis/study/admin.h"
#include "models/redis/study/metrics.h"
#include "sim/scenario/quantity.h"
#include "sim/scenario/scenario.h"

enum {
    MOST_NODES = 3000,        /* Memory grows as the square. */
    MOST_NODES_TO_COPY = 500, /* Beyond it a snapshot costs more memory than it is worth. */
    MOST_STRIKES_PER_S = 1000,
    STRETCH_RAREST_STRIKES = 16,
    STRETCH_MOST_STRIKES = 2000,
    MOST_SNAPSHOTS = 8,
    FEWEST_EPISODES = 100, /* Snapshots are not worth an interval that rests on fewer. */
};

/* The chance of a round trip so slow that it is noticed, below which quiet time may be skipped. */
#define NEGLIGIBLE_CHANCE 1e-14

static bool check_version(const struct redis_settings *settings, const struct point *point,
                          GError **error)
{
    const struct version_rules *rules = &redis_version_rules[settings->version];
    const struct {
        const char *path;
        bool exists;
    } newer[] = {
        {"redis.cluster-ping-interval", rules->has_ping_interval || !settings->ping_interval_ns},
        {"redis.cluster-message-gossip-perc",
         rules->gossips_in_one_batch || settings->gossip_percent == 10},
        {"redis.cluster-manual-failover-timeout",
         rules->has_manual_timeout || settings->manual_failover_timeout_ns == 5 * NS_PER_S},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(newer); i++)
        if (!newer[i].exists)
            return point_refuse(
                point, newer[i].path, error,
                "%s has no such setting; remove it, or choose a later redis.version",
                redis_version_names[settings->version]);
    return true;
}

static bool check_settings(const struct redis_settings *settings, const struct point *point,
                           GError **error)
{
    int64_t nodes = settings->shards * (1 + settings->replicas);
    if (nodes > MOST_NODES)
        return point_refuse(point, "redis.shards", error,
                            "with their replicas these are %d nodes; at most %d can be simulated",
                            (int)nodes, MOST_NODES);
    if (settings->repl_timeout_ns <= settings->repl_ping_period_ns)
        return point_refuse(point, "redis.repl-timeout", error,
                            "an idle replica would time out between pings; make it longer than "
                            "repl-ping-replica-period");
    return check_version(settings, point, error);
}

/* What is wrong with a fault in this study, or NULL. */
static const char *objection_to(const struct setup *setup, const struct fault *fault,
                                const struct point *point)
{
    const struct fault_config *config = fault->config;
    if (fault->target == TARGET_CLIENT)
        return "this model has no client processes; target a primary, replica, node or zone";
    if (fault_rate_per_s(fault) > MOST_STRIKES_PER_S)
        return "it would strike over 1000 times a second; lengthen `every`";
    if (!setup->steady)
        return config->at_ns < point->run.duration_ns
                   ? NULL
                   : "it would strike after the replication's end; lengthen run.duration";
    if (!config->every_ns)
        return "a fault that happens once has no steady state; set run.duration, or use `every`";
    if (fault_is_for_good(fault))
        return "a fault that never ends has no steady state; set run.duration, or add `for`";
    if (config->comeback == COMEBACK_NEW_IDENTITY && !setup->settings->rejoin_after_ns)
        return "nodes with a new ID would never rejoin; set redis.rejoin-after, or run.duration";
    return NULL;
}

static bool has_role(const void *model, uint32_t host, enum fault_target role)
{
    struct node_status node = cluster_node(model, cluster_node_on(model, (int)host));
    return role == TARGET_PRIMARY ? node.shard != NOBODY : node.primary != NOBODY;
}

static bool plan_faults(struct setup *setup, const struct point *point, GError **error)
{
    const struct redis_config *config = point->config;
    struct fault_cast cast = {
        .servers = setup->layout.hosts,
        .clients = 1,
        .primaries = setup->layout.shards,
        .replicas = setup->layout.hosts - setup->layout.shards,
        .host_names = (const char *const *)setup->layout.host_names,
        .actions = admin_actions,
        .has_role = has_role,
    };
    setup->plan = fault_plan_new(&config->faults, &cast, setup->network, point, error);
    for (uint32_t i = 0; setup->plan && i < setup->plan->count; i++) {
        const struct fault *fault = &setup->plan->faults[i];
        const char *objection = objection_to(setup, fault, point);
        if (objection) {
            g_autofree char *path = g_strconcat("faults.", fault->config->name, NULL);
            return point_refuse(point, path, error, "%s", objection);
        }
    }
    return setup->plan;
}

/* R74: in a healthy cluster, no node is suspected while round trips stay below this. */
static bool quiet_is_safe(const struct setup *setup)
{
    const struct redis_settings *settings = setup->settings;
    double safe_ns = (double)(settings->node_timeout_ns - 4 * settings->tick_ns) / 8;
    for (uint32_t zone = 0; zone < 2; zone++)
        if (distribution_quantile_ns(network_rtt(setup->network, 0, zone), 1 - NEGLIGIBLE_CHANCE) >
            safe_ns)
            return false;
    return setup->network->loss == 0;
}

static bool asks_for_bus(const struct point *point)
{
    const char *const *names = point->run.metrics;
    return names && (g_strv_contains(names, redis_metrics[REDIS_BUS_MESSAGES].name) ||
                     g_strv_contains(names, redis_metrics[REDIS_BUS_BYTES].name));
}

/* Long enough for the rarest fault to strike often, unless the others would take too long. */
static int64_t stretch_ns(const struct setup *setup, struct survey *survey)
{
    double rarest_per_s = INFINITY;
    double total_per_s = 0;
    for (uint32_t i = 0; i < setup->plan->count; i++) {
        rarest_per_s = fmin(rarest_per_s, fault_rate_per_s(&setup->plan->faults[i]));
        total_per_s += fault_rate_per_s(&setup->plan->faults[i]);
    }
    double length_s = total_per_s > 0 ? fmin(STRETCH_RAREST_STRIKES / rarest_per_s,
                                             STRETCH_MOST_STRIKES / total_per_s)
                                      : 0;
    double shortest_ns = fmax(60.0 * NS_PER_S, 20.0 * setup->settings->node_timeout_ns);
    int64_t length_ns = (int64_t)fmin(fmax(length_s * NS_PER_S, shortest_ns), 50.0 * NS_PER_YEAR);
    g_autofree char *length = quantity_format(PARAM_DURATION, (double)length_ns);
    survey_text(survey, "stretch", length);
    return length_ns;
}

/* Only sizes batches, so a rough figure will do: 4 microseconds for 6 nodes and a second. */
static double replication_cost_s(const struct setup *setup)
{
    double simulated_s =
        (double)(setup->measured_ns + cluster_warm_up_ns(setup->settings)) / NS_PER_S;
    return simulated_s * 4e-6 * pow(setup->layout.hosts / 6.0, 1.7);
}

static void choose_pace(struct setup *setup, const struct point *point, bool exact,
                        struct survey *survey)
{
    bool may_skip = !exact && setup->plan->count && !asks_for_bus(point);
    setup->skips_quiet = may_skip && quiet_is_safe(setup);
    if (may_skip && !setup->skips_quiet)
        survey_finding(survey, "quiet time is simulated in full, since packet loss or a slow round "
                               "trip alone could get a node suspected at this timeout");

    setup->measured_ns = setup->steady ? stretch_ns(setup, survey) : point->run.duration_ns;
    setup->unmeasured_ns = setup->steady && setup->plan->count ? setup->measured_ns / 4 : 0;

    bool copies = setup->skips_quiet && !setup->steady && setup->layout.hosts <= MOST_NODES_TO_COPY;
    setup->snapshots =
        copies ? CLAMP(point->run.replications / FEWEST_EPISODES, 1, MOST_SNAPSHOTS) : 1;
    double episodes = 0.02 / (replication_cost_s(setup) * setup->snapshots);
    survey->replications_per_batch = setup->snapshots * (int64_t)CLAMP(episodes, 1, 64);
}

static uint64_t metric_range(enum redis_metric first, enum redis_metric last)
{
    return (UINT64_C(2) << last) - (UINT64_C(1) << first);
}

static uint64_t measured_metrics(const struct setup *setup)
{
    bool noisy = !quiet_is_safe(setup);
    bool recurs = noisy;
    bool hits_several = setup->plan->count > 1;
    for (uint32_t i = 0; i < setup->plan->count; i++) {
        const struct fault *fault = &setup->plan->faults[i];
        recurs |= fault->config->every_ns > 0;
        hits_several |=
            fault->count > 1 || fault->target == TARGET_ZONE || fault->target == TARGET_NAMED_ZONES;
    }
    uint64_t metrics = setup->skips_quiet ? 0 : metric_range(REDIS_BUS_MESSAGES, REDIS_BUS_BYTES);
    if (setup->plan->count)
        metrics |= metric_range(REDIS_PFAIL_MS,
                                hits_several ? REDIS_LAST_PROMOTION_MS : REDIS_RECOVERY_MS);
    if (setup->plan->count || noisy)
        metrics |= metric_range(REDIS_UNRECOVERED_SHARE,
                                setup->steady ? REDIS_UNRECOVERED_SHARE : REDIS_DOWNTIME_S);
    if (recurs)
        metrics |= metric_range(REDIS_PFAILS_PER_YEAR, REDIS_DOWNTIME_S_PER_YEAR);
    return metrics;
}

static void survey_settings(const struct setup *setup, struct survey *survey)
{
    const struct redis_settings *settings = setup->settings;
    double delivered = 1 - setup->network->loss;
    survey_text(survey, "version", redis_version_names[settings->version]);
    survey_fact(survey, "cluster_node_timeout_ms", (double)settings->node_timeout_ns / NS_PER_MS);
    survey_fact(survey, "rtt_mean_ms", distribution_mean_ns(&setup->network->rtt) / NS_PER_MS);
    survey_fact(survey, "round_trip_loss", 1 - delivered * delivered);
    if (settings->replica_no_failover)
        survey_finding(
            survey, "cluster-replica-no-failover is on: only a manual failover replaces a primary");
}

struct setup *setup_new(const struct point *point, bool exact, struct survey *survey,
                        GError **error)
{
    const struct redis_config *config = point->config;
    if (!check_settings(&config->redis, point, error) ||
        !network_check(&config->network, point, error))
        return NULL;
    struct setup *setup = g_new0(struct setup, 1);
    setup->settings = &config->redis;
    setup->network = &config->network;
    setup->layout = layout_new(&config->redis, (int)config->network.zones);
    setup->steady = !point->run.duration_ns;
    if (!plan_faults(setup, point, error)) {
        setup_free(setup);
        return NULL;
    }
    layout_survey(&setup->layout, survey);
    survey_settings(setup, survey);
    choose_pace(setup, point, exact, survey);
    survey->metrics = measured_metrics(setup);
    return setup;
}

void setup_free(struct setup *setup)
{
    layout_clear(&setup->layout);
    fault_plan_free(setup->plan);
    g_free(setup);
}
