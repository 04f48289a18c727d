#include "models/memcached/study/sampler.h"

#include <math.h>

#include "models/memcached/study/calm.h"
#include "sim/settings/quantity.h"
#include "sim/world/tcp.h"

/* The chance, at most, that a key still shows its warm start when scoring begins. */
#define REMEMBERED 1e-4
/* What one replication may hold in memory: its keys, and its operations in flight. */
#define MOST_COPIES 5e7
#define MOST_IN_FLIGHT 1e6
/* For a steady state of all keys together, in operations. */
#define SHORTEST_STRETCH 2e5
#define LONGEST_WARM_UP 5e6
#define LONGEST_STRETCH 2e8
#define LEAST_CALM 2e3
enum {
    EXACT_OPERATIONS = 512,
    BUSY_KEYS = 1000,
    MOST_FORGETTING_CYCLES = 10000,
    LONGEST_CHAIN = 10,
    STRIKES_PER_STRETCH = 5
};

static double quantile_or_zero_ns(const struct distribution *distribution, double share)
{
    return is_given(distribution) ? distribution_quantile_ns(distribution, share) : 0;
}

static const struct fault *faults_of(const struct deployment *deployment, uint32_t *count)
{
    *count = deployment->plan ? deployment->plan->count : 0;
    return deployment->plan ? deployment->plan->faults : NULL;
}

/* Whether any request can be held up, and so land among a later cycle's. */
static bool has_late_requests(const struct deployment *deployment)
{
    uint32_t count;
    const struct fault *faults = faults_of(deployment, &count);
    for (uint32_t i = 0; i < count; i++) {
        bool stops = faults[i].kind == FAULT_PAUSE || faults[i].kind == FAULT_CRASH;
        if (faults[i].kind == FAULT_LOSS || faults[i].kind == FAULT_DELAY ||
            faults[i].config->stagger_ns ||
            (stops && deployment_hits_clients(deployment, &faults[i])))
            return true;
    }
    return deployment->config->network.loss > 0 || deployment->client.timeout_ns != TIMEOUT_IDEAL;
}

/* What stops one key's cycle from being simulated apart from all else; NULL if nothing does. */
static const char *coupling(const struct deployment *deployment)
{
    const struct memcached_settings *settings = &deployment->config->memcached;
    if (deployment->shared)
        return deployment->shared;
    if (has_late_requests(deployment))
        return "requests can land late";
    bool only_expiry = settings->ttl_ns && mix_write_share(&deployment->traffic.mix) == 0;
    bool has_long_past = settings->leases || is_given(&settings->replication_lag) ||
                         deployment->scheme_count > 1 || only_expiry;
    return has_long_past ? "a write does not wipe out a key's past" : NULL;
}

static void plan_races(struct sampler *sampler)
{
    const struct memcached_config *config = sampler->deployment.config;
    const struct network_config *network = &config->network;
    bool several_clients = config->workload.clients > 1;
    bool crosses = network->zones > 1 && is_given(&network->cross_zone_rtt);
    bool overtakes =
        network->rtt.kind != DISTRIBUTION_CONSTANT || is_given(&config->origin.latency) ||
        (crosses && (several_clients || network->cross_zone_rtt.kind != DISTRIBUTION_CONSTANT));
    int64_t resolution_ns = config->memcached.timestamp_resolution_ns;
    /* A fill lands some round trips and a load after the read that missed. */
    double rounds =
        config->memcached.reads == READS_IN_TURN ? (double)config->memcached.mirrors : 1;
    double fill_ns = (rounds + 0.5) * slowest_round_trip_ns(network, 1 - 1e-6) +
                     quantile_or_zero_ns(&config->origin.latency, 1 - 1e-6);
    /* Each cause of a race reaches so far, and does most of its harm so near. */
    const struct {
        bool applies;
        double far_ns, near_ns;
    } causes[] = {
        {overtakes, fill_ns, fmax(slowest_round_trip_ns(network, 0.5) / 4, fill_ns / 1e4)},
        {several_clients && network->clock_skew_ns, 2 * (double)network->clock_skew_ns,
         (double)network->clock_skew_ns},
        {resolution_ns > 1, (double)resolution_ns, (double)resolution_ns},
    };
    sampler->overtakes = overtakes;
    sampler->finest_race_ns = INFINITY;
    for (size_t i = 0; i < G_N_ELEMENTS(causes); i++) {
        sampler->race_window_ns += causes[i].applies ? causes[i].far_ns : 0;
        sampler->finest_race_ns =
            fmin(sampler->finest_race_ns, causes[i].applies ? causes[i].near_ns : INFINITY);
    }
}

/* A mirror forgets its past with the first write that reaches it. */
static int64_t forgetting_cycles(const struct deployment *deployment)
{
    double worst = 0;
    for (uint32_t server = 0; server < deployment->server_count; server++)
        worst = fmax(worst, deployment_load(deployment, 0, server)->error_chance);
    uint32_t count;
    const struct fault *faults = faults_of(deployment, &count);
    for (uint32_t i = 0; i < count; i++) {
        double outages =
            distribution_mean_ns(&faults[i].config->duration) / (double)faults[i].config->every_ns;
        worst = 1 - (1 - worst) * exp(-fmin(outages, 3));
    }
    if (worst <= 0 || worst >= 1 - 1e-9)
        return 1;
    return (int64_t)fmin(ceil(log(REMEMBERED / deployment->mirrors) / log(worst)),
                         MOST_FORGETTING_CYCLES);
}

static double longest_fault_ns(const struct deployment *deployment, double share)
{
    uint32_t count;
    const struct fault *faults = faults_of(deployment, &count);
    double longest_ns = 0;
    for (uint32_t i = 0; i < count; i++)
        longest_ns = fmax(longest_ns, distribution_quantile_ns(&faults[i].config->duration, share));
    return longest_ns;
}

static bool check_episodes(const struct point *point, GError **error)
{
    const struct memcached_config *config = point->config;
    return cycle_operations(&config->workload.mix) <= RAREST_WRITE ||
           point_refuse(point, "workload.mix", error,
                        "fewer than one write in %d operations is too few for a steady state; "
                        "give run.duration, or more writes",
                        RAREST_WRITE);
}

void sampler_plan_episodes(struct sampler *sampler)
{
    const struct memcached_config *config = sampler->deployment.config;
    double per_cycle = cycle_operations(&config->workload.mix);
    plan_races(sampler);
    sampler->settling_ns = 2 * slowest_round_trip_ns(&config->network, 0.99) +
                           quantile_or_zero_ns(&config->origin.latency, 0.99);
    /* Only the most popular keys can be busy. */
    const struct traffic *traffic = &sampler->deployment.traffic;
    for (uint32_t key = 0; key < MIN(traffic->key_count, BUSY_KEYS); key++)
        sampler->mean_settling_cycles += pow(traffic_key_share(traffic, key), 2) *
                                         traffic->rate_per_s * sampler->settling_ns / NS_PER_S /
                                         per_cycle;
    sampler->forgetting_cycles = forgetting_cycles(&sampler->deployment);
    sampler->scored_cycles = sampler->exact ? (int64_t)ceil(EXACT_OPERATIONS / per_cycle) : 1;
    sampler->fault_memory_ns = fmin(longest_fault_ns(&sampler->deployment, 1 - REMEMBERED) *
                                        (double)MIN(sampler->forgetting_cycles, LONGEST_CHAIN),
                                    (double)NS_PER_YEAR);
    /* A cold key's quiet spells are cut short to fit the clock. */
    double cycles = (double)(sampler->forgetting_cycles + sampler->scored_cycles);
    sampler->longest_gap_ns = (double)TIME_NEVER / ((cycles + 64) * 4 * per_cycle);
}

/* Long enough for clients, queues and a key of average popularity to forget the warm start. */
static double warm_up_ns(const struct deployment *deployment)
{
    const struct traffic *traffic = &deployment->traffic;
    double gap_ns = (double)NS_PER_S / traffic->rate_per_s;
    double key_cycle_ns = gap_ns * traffic->key_count * fmin(cycle_operations(&traffic->mix), 16);
    double ejection_ns = deployment->client.failure_limit
                             ? quantile_or_zero_ns(&deployment->client.eject_for, 0.99)
                             : 0;
    double outage_ns = longest_fault_ns(deployment, 0.99) + ejection_ns;
    double wanted_ns =
        5 * fmax(key_cycle_ns, fmax(outage_ns, (double)deployment->config->memcached.ttl_ns));
    return fmin(wanted_ns, LONGEST_WARM_UP * gap_ns);
}

/* By then the least popular key has been written, and so mended, but for a chance of e^-7. */
static double aftermath_ns(const struct deployment *deployment)
{
    const struct traffic *traffic = &deployment->traffic;
    const struct client_policy *client = &deployment->client;
    double rarest_per_s = traffic->rate_per_s * traffic_key_share(traffic, traffic->key_count - 1);
    double mending_ns = 7 * cycle_operations(&traffic->mix) / rarest_per_s * NS_PER_S;
    double ejection_ns = client->failure_limit
                             ? fmax(quantile_or_zero_ns(&client->eject_for, 1 - REMEMBERED),
                                    (double)client->longest_ejection_ns)
                             : 0;
    /* TCP's last resend comes at most as long after a fault as the fault lasted. */
    double resend_ns = fmin(longest_fault_ns(deployment, 1 - REMEMBERED), TCP_MAX_TIMEOUT_NS);
    double sampling_ns = LEAST_CALM * NS_PER_S / traffic->rate_per_s;
    return fmax(sampling_ns, resend_ns +
                                 quantile_or_zero_ns(&client->retry_interval, 1 - REMEMBERED) +
                                 ejection_ns + mending_ns);
}

/* The share of a stretch that is simulated, at most. */
static double plan_calm(struct sampler *sampler)
{
    const struct deployment *deployment = &sampler->deployment;
    uint32_t count;
    const struct fault *faults = faults_of(deployment, &count);
    if (sampler->exact || !count)
        return 1;
    sampler->aftermath_ns = (int64_t)fmin(aftermath_ns(deployment), (double)NS_PER_YEAR);
    double share = 0;
    for (uint32_t i = 0; i < count; i++)
        share += fault_rate_per_s(&faults[i]) / NS_PER_S *
                 (distribution_mean_ns(&faults[i].config->duration) + calm_cost_ns(sampler));
    return fmin(share, 1);
}

static bool plan_stretches(struct sampler *sampler, const char *reason, const struct point *point,
                           struct survey *survey, GError **error)
{
    const struct deployment *deployment = &sampler->deployment;
    double gap_ns = (double)NS_PER_S / deployment->traffic.rate_per_s;
    double warming_ns = warm_up_ns(deployment);
    double scored_ns = fmax(2 * warming_ns, SHORTEST_STRETCH * gap_ns);
    uint32_t count;
    const struct fault *faults = faults_of(deployment, &count);
    for (uint32_t i = 0; i < count; i++)
        scored_ns =
            fmax(scored_ns, STRIKES_PER_STRETCH * (double)NS_PER_S / fault_rate_per_s(&faults[i]));
    double simulated_share = plan_calm(sampler);
    if (scored_ns * simulated_share > LONGEST_STRETCH * gap_ns || scored_ns > 100.0 * NS_PER_YEAR)
        return point_refuse(
            point, "faults", error,
            "keys must be simulated together, since %s, and at that pace these faults are too rare "
            "to be seen; give run.duration and let them happen `at` a time, or lower workload.rate",
            reason);
    if (deployment->client.failure_limit && !deployment->client.takes_back)
        return point_refuse(
            point, "memcached.client", error,
            "a client that never takes a node back has no steady state; give run.duration");
    sampler->warm_up_ns = (int64_t)warming_ns;
    sampler->scored_ns = (int64_t)scored_ns;
    g_autofree char *warming = quantity_format(PARAM_DURATION, warming_ns);
    g_autofree char *scored = quantity_format(PARAM_DURATION, scored_ns);
    survey_finding(survey,
                   "All keys run together, since %s. The steady state is taken from stretches of "
                   "%s, each after %s of warming up; keys that are written more rarely than that "
                   "still show their warm start.",
                   reason, scored, warming);
    g_autofree char *aftermath = quantity_format(PARAM_DURATION, (double)sampler->aftermath_ns);
    if (simulated_share < 1)
        survey_finding(
            survey,
            "From %s after a fault, when all but 0.1%% of the keys that it touched are mended, a "
            "sample stands for the calm until the next. Faults overlap only by chance.",
            aftermath);
    return true;
}

static bool check_size(const struct deployment *deployment, const struct point *point,
                       struct survey *survey, GError **error)
{
    double in_flight = deployment->traffic.rate_per_s *
                       slowest_round_trip_ns(&deployment->config->network, 0.99) / NS_PER_S;
    if (in_flight > MOST_IN_FLIGHT)
        return point_refuse(point, "workload.rate", error,
                            "this rate keeps %.3g operations in flight, and the limit is %.0f; "
                            "lower the rate or the round trip",
                            in_flight, MOST_IN_FLIGHT);
    bool together = point->run.duration_ns || coupling(deployment);
    if (together && (double)deployment->traffic.key_count * deployment->mirrors > MOST_COPIES)
        return point_refuse(point, "workload.keys", error,
                            "keys that run together may number at most %.0f, counting each "
                            "mirror's copy; use fewer",
                            MOST_COPIES);
    return survey_reserve(survey, deployment_bytes(deployment), point, "memcached.nodes", error);
}

bool sampler_plan(struct sampler *sampler, const struct point *point, struct survey *survey,
                  GError **error)
{
    const struct deployment *deployment = &sampler->deployment;
    const struct memcached_config *config = deployment->config;
    if (!check_size(deployment, point, survey, error))
        return false;
    const char *reason = coupling(deployment);
    sampler->key_by_key = !point->run.duration_ns && !reason;
    if (sampler->key_by_key)
        return check_episodes(point, error);

    /* Well-measured errors beside unseen faults would make an interval too narrow. A pair asks its
     * second server only after a real failure, and a lease is waited for after a real miss. */
    bool redraws = !sampler->exact && config->memcached.error_rate > 0 &&
                   deployment_is_undisturbed(deployment) &&
                   !is_given(&config->memcached.replication_lag) && !config->memcached.leases;
    sampler->scoring = redraws ? SCORING_ERRORS_REDRAWN : SCORING_ACTUAL;
    sampler->scored_ns = point->run.duration_ns;
    if (redraws)
        survey_finding(
            survey,
            "With all keys together, errors are oversampled but stale reads and misses are not.");
    return point->run.duration_ns || plan_stretches(sampler, reason, point, survey, error);
}
