#include "models/memcached/sampling/system_plan.h"

#include <math.h>

#include "models/memcached/outages.h"
#include "models/memcached/sampling/background.h"
#include "models/memcached/sampling/batches.h"
#include "sim/settings/quantity.h"

#define MOST_COPIES 5e7
#define MOST_WRITES 4e9 /* Versions have 32 bits. */
/* Up to so many operations, a run is simulated whole. The limit is higher with scripted faults. */
#define SHORT_RUN 5e5
#define SHORT_SCRIPTED_RUN 1e8
#define SHORT_EXACT_STEADY_STATE 1e6 /* For each occurrence of the rarest fault. */
#define COSTLIEST_FAULT 4e7          /* In operations, in a steady state. */
#define LONGEST_WARM_UP_NS (100.0 * NS_PER_YEAR)
/* Of the operations, those whose key may still show its warm start when the warm-up ends. */
#define STILL_WARM 0.01
/* Where a node fails more often than this, stale reads need no help. */
#define RARE_ERRORS 0.01
/* So many of a node's keys tell its share to within a tenth, and so many operations an incident's
 * cost. */
#define COSTING_COUNT 100.0
enum {
    LONGEST_REDRAW_STRIDE = 32,
    LEAST_KEYS = 8,
    MOST_KEYS_PER_NODE = 64,
    KEYS_PER_NODE = 4,
    MET_OPERATIONS = 8,
    STAND_INS_PER_NODE = 64,
    POPULARITY_POINTS = 64,
    TURNOVERS = 4, /* An away copy is stored or lost so often, which leaves e^-4 of the start. */
    CONTACTS = 20, /* Mean gaps between a client's requests to a node, to be sure of one. */
    MOST_OPEN_FAULTS = 8,   /* The sampler follows no more at once. */
    RESET_OPERATIONS = 100, /* What the smallest replication costs to begin and end. */
};

double plan_cycle_ns(const struct deployment *deployment, double key_share)
{
    const struct traffic *traffic = &deployment->traffic;
    double operations = mix_write_share(&traffic->mix) > 0 ? cycle_operations(&traffic->mix) : 1;
    if (deployment_replays_deletes(deployment))
        operations = 1 / traffic->mix.delete;
    return operations * NS_PER_S / (traffic->rate_per_s * key_share);
}

/* The share of the key that is colder than those of so many of the operations. */
static double key_share_past(const struct traffic *traffic, double operations)
{
    if (traffic->trace)
        return 1.0 / traffic->key_count;
    const struct popularity *all = &traffic->popularity;
    uint32_t low = 0, high = all->keys - 1;
    while (low < high) {
        uint32_t middle = (low + high) / 2;
        if (popularity_of(middle + 1, all->zipf).total_weight < operations * all->total_weight)
            low = middle + 1;
        else
            high = middle;
    }
    return popularity_share(all, low);
}

static double typical_cycle_ns(const struct deployment *deployment)
{
    return plan_cycle_ns(deployment, key_share_past(&deployment->traffic, 0.5));
}

double plan_cold_cycle_ns(const struct deployment *deployment)
{
    return plan_cycle_ns(deployment, key_share_past(&deployment->traffic, 0.95));
}

double plan_simulated_per_s(const struct system_plan *plan)
{
    const struct traffic *traffic = &plan->deployment->traffic;
    double typical = key_share_past(traffic, 0.5);
    double share = plan->samples_keys ? sample_size_keys(plan->sample, typical) * typical : 1;
    return traffic->rate_per_s * fmin(1, share);
}

struct fault_rates plan_fault_rates(const struct deployment *deployment)
{
    struct fault_rates rates = {.rarest_per_s = INFINITY};
    for (uint32_t i = 0; i < deployment_fault_count(deployment); i++) {
        double rate_per_s = fault_rate_per_s(&deployment->plan->faults[i]);
        rates.all_per_s += rate_per_s;
        rates.rarest_per_s = fmin(rates.rarest_per_s, rate_per_s > 0 ? rate_per_s : INFINITY);
    }
    double period_ns = (double)fault_plan_longest_period_ns(deployment->plan);
    rates.any_per_s = rates.all_per_s + (period_ns > 0 ? NS_PER_S / period_ns : 0);
    return rates;
}

bool plan_is_whole(const struct deployment *deployment, int64_t duration_ns, uint64_t chosen,
                   bool exact)
{
    double rate_per_s = deployment->traffic.rate_per_s;
    if (!duration_ns)
        return exact &&
               rate_per_s * (double)fault_plan_longest_period_ns(deployment->plan) / NS_PER_S <=
                   SHORT_EXACT_STEADY_STATE &&
               rate_per_s / plan_fault_rates(deployment).rarest_per_s <= SHORT_EXACT_STEADY_STATE;
    bool drifts = deployment->traffic.trace || deployment->config->workload.rate_changes.count ||
                  deployment->era_count > 1 || deployment->config->memcached.clock_drift > 0 ||
                  deployment->awaits_warmth;
    bool scripted = false;
    for (uint32_t i = 0; i < deployment_fault_count(deployment); i++)
        scripted |= !deployment->plan->faults[i].config->every_ns;
    return exact || drifts || chosen >> ORIGIN_PEAK_PER_S & 1 ||
           rate_per_s * (double)duration_ns / NS_PER_S <=
               (scripted ? SHORT_SCRIPTED_RUN : SHORT_RUN);
}

/* The share of the operations of which the fault that fills the most time meets a few on each node.
 * It is all of them if that fault always hits the same nodes, so that it meets its due share. */
static double share_to_meet(const struct deployment *deployment)
{
    double share = 0, most_load = 0,
           per_node_ns = deployment->traffic.rate_per_s / NS_PER_S / deployment->lists->nodes;
    for (uint32_t i = 0; i < deployment_fault_count(deployment); i++) {
        const struct fault *fault = &deployment->plan->faults[i];
        double length_ns = distribution_quantile_ns(&fault->config->duration, 0.9);
        double load = fault_config_recurs(fault->config) ? length_ns / fault_interval_ns(fault) : 1;
        if (load > most_load && !outages_is_harmless_delay(deployment, fault)) {
            most_load = load;
            share = fault->target == TARGET_NAMED_HOSTS
                        ? INFINITY
                        : MET_OPERATIONS / (per_node_ns * length_ns);
        }
    }
    return share;
}

/* Enough that each node has some; fewer where each takes long to be written again; and no fewer
 * than would leave the background most of the work. */
static void choose_keys(struct system_plan *plan)
{
    const struct deployment *deployment = plan->deployment;
    const struct traffic *traffic = &deployment->traffic;
    struct sample_size *size = &plan->sample;
    bool has_views = deployment_has_views(deployment), is_skewed = traffic->popularity.zipf > 0;
    *size =
        (struct sample_size){1, traffic->key_count, traffic->key_count, .candidates_per_key = 1};
    /* A window's verdict needs each incident's own cost, which a few skewed keys cannot tell. */
    bool judges_windows = plan->chosen >> MISS_SHARE & 1;
    if (plan->whole || deployment_has_contention(deployment) ||
        (judges_windows && plan->run->metrics && is_skewed) ||
        (has_views && !background_applies(deployment)))
        return;
    double nodes = deployment->lists->nodes, scale = fmin(1, 20 / cycle_operations(&traffic->mix));
    double least = scale * fmax(LEAST_KEYS, KEYS_PER_NODE * nodes);
    if (judges_windows && !is_skewed) {
        double for_budget = COSTING_COUNT * traffic->key_count /
                            (traffic->rate_per_s * slo_budget_s(&deployment->slo));
        least = fmax(least, nodes * CLAMP(for_budget / nodes, 2 * KEYS_PER_NODE, COSTING_COUNT));
        size->candidates_per_key = (uint32_t)ceil(COSTING_COUNT * nodes / least);
    }
    if (has_views)
        least = fmax(least, background_share(deployment) * traffic->key_count);
    /* The background meets a fault with each client, so as much work for the sample adds little. */
    size->share = scale * share_to_meet(deployment) * (has_views ? deployment->clients : 1);
    double most = fmax(least, fmin(scale * MOST_KEYS_PER_NODE * nodes,
                                   size->share / key_sample_all(traffic).coldest_share));
    bool leaves_some = 2 * most < traffic->key_count || is_skewed;
    plan->samples_keys = leaves_some || !has_views;
    if (!leaves_some)
        return;
    size->strata = key_sample_strata(&traffic->popularity);
    size->least_keys = (uint32_t)fmin(ceil(least), traffic->key_count);
    size->keys = (uint32_t)fmin(ceil(most), traffic->key_count);
    size->stand_ins = has_views ? STAND_INS_PER_NODE * deployment->lists->nodes : 0;
}

static void time_clients(struct system_plan *plan)
{
    const struct deployment *deployment = plan->deployment;
    const struct memcached_config *config = deployment->config;
    const struct client_policy *client = &deployment->client;
    double gap_ns = (double)NS_PER_S * deployment->clients * deployment->lists->nodes /
                    deployment->traffic.rate_per_s;
    if (deployment_reads_until_hit(deployment)) /* Later mirrors may see nothing but writes. */
        gap_ns *= cycle_operations(&deployment->traffic.mix);
    double timeout_ns = client->timeout_ns < TIME_NEVER
                            ? (double)MAX(client->timeout_ns, client->connect_timeout_ns)
                            : outages_resending_ns(deployment);
    double try_ns = gap_ns + quantile_or_zero_ns(&client->health.retry_interval, 0.9);
    double failing_ns = 2 * timeout_ns + (double)MAX(1, client->health.failure_limit) * try_ns +
                        (double)client->health.timeout_limit * gap_ns;
    if (client->health.counts_connections)
        failing_ns +=
            (double)MAX(client->health.failure_limit, client->health.timeout_limit) * timeout_ns;
    plan->operation_ns = (int64_t)fmin((deployment->mirrors + 2) *
                                               slowest_round_trip_ns(&config->network, 1 - 1e-9) +
                                           quantile_or_zero_ns(&config->origin.latency, 1 - 1e-9) +
                                           resends_ns(&config->network, 1 - 1e-9),
                                       NS_PER_YEAR);
    /* A read may wait for each mirror in turn, and its fill be resent after that. */
    double rounds =
        config->memcached.reads != READS_PARALLEL || is_given(&config->memcached.replication_lag)
            ? deployment->mirrors
            : 1;
    double waiting_ns = client_policy_wait_ns(client, timeout_ns);
    plan->run_up_ns =
        plan->operation_ns +
        (int64_t)fmin(rounds * waiting_ns + outages_resending_ns(deployment), NS_PER_YEAR);
    plan->detection_ns = (rounds + 1) * waiting_ns;
    if (!deployment_has_views(deployment))
        return;
    plan->contact_ns = CONTACTS * gap_ns;
    plan->detection_ns += failing_ns + 2 * (double)client->health.longest_ejection_ns;
    plan->retry_period_ns = 2 * (failing_ns + outages_ejection_ns(deployment, 0.9));
}

/* Away copies must build up, unless a run starts with them. */
static double building_up_ns(const struct system_plan *plan, double cycle_ns)
{
    int64_t ttl_ns = plan->deployment->config->memcached.ttl_ns;
    double per_s = outages_turnover(plan->deployment, cycle_ns).all_per_s;
    return per_s > 0 && !plan->warms_substitutes
               ? fmin(TURNOVERS * (double)NS_PER_S / per_s, ttl_ns ? (double)ttl_ns : INFINITY)
               : 0;
}

/* What a key holds is forgotten at its next write, or when it expires. The weights of the sampler
 * depend on the faults that the cache has yet to recover from, so those must build up too. That
 * takes the longer, the more often one fault prolongs the recovery from another. */
double plan_warm_up_ns(const struct system_plan *plan, double cycle_ns)
{
    const struct deployment *deployment = plan->deployment;
    bool only_expires =
        deployment->config->memcached.ttl_ns && mix_write_share(&deployment->traffic.mix) == 0;
    double own_ns = fmin(only_expires ? INFINITY : -log(STILL_WARM) * cycle_ns, plan->expiring_ns) +
                    (double)plan->operation_ns + plan->detection_ns + plan->retry_period_ns +
                    plan->renewal_lag_ns;
    double faults_per_ns = plan_fault_rates(deployment).all_per_s / NS_PER_S;
    double recovering_ns = plan->branches ? fmin(2 * own_ns * exp(2 * faults_per_ns * own_ns),
                                                 MOST_OPEN_FAULTS / faults_per_ns)
                                          : 0;
    return fmin(fmax(own_ns + building_up_ns(plan, cycle_ns), recovering_ns), LONGEST_WARM_UP_NS);
}

/* Read repair gives an old copy a new life, and a log of deletes grows until each key has one. */
static double expiring_ns(const struct deployment *deployment)
{
    const struct memcached_settings *settings = &deployment->config->memcached;
    bool outlives = (settings->read_repair && mix_write_share(&deployment->traffic.mix) > 0) ||
                    deployment_replays_deletes(deployment);
    return settings->ttl_ns && !outlives ? 2 * (double)settings->ttl_ns : INFINITY;
}

/* The cycle of the keys that decide the warm-up. The colder a key, the fewer of the operations it
 * has, and so the less of its start it need forget. */
static double slowest_cycle_ns(const struct deployment *deployment)
{
    double slowest_ns = 0;
    for (int i = 0; i < POPULARITY_POINTS; i++) {
        double depth = (double)i / POPULARITY_POINTS;
        double share = key_share_past(&deployment->traffic, 1 - pow(STILL_WARM, depth));
        slowest_ns = fmax(slowest_ns, (1 - depth) * plan_cycle_ns(deployment, share));
    }
    return slowest_ns;
}

static void plan_warm_up(struct system_plan *plan)
{
    const struct deployment *deployment = plan->deployment;
    double typical_ns = typical_cycle_ns(deployment);
    struct turnover turnover = outages_turnover(deployment, typical_ns);
    bool errors_eject = turnover.by_errors_per_s > turnover.all_per_s / 2;
    plan->always_uses_away_copies = errors_eject || deployment->scheme_count > 1;
    plan->expiring_ns = expiring_ns(deployment);
    plan->renewal_lag_ns = outages_renewal_lag_ns(deployment);
    plan->warm_up_ns = plan_warm_up_ns(plan, slowest_cycle_ns(deployment));
    plan->shortest_ns = plan->samples_keys ? plan_warm_up_ns(plan, typical_ns) : plan->warm_up_ns;
    plan->renewal_lag_ns += errors_eject ? building_up_ns(plan, typical_ns) : 0;
}

/* What is importance sampled gets a narrow interval, which must not hide a cause that is not. */
static enum scoring choose_scoring(const struct system_plan *plan)
{
    const struct deployment *deployment = plan->deployment;
    const struct memcached_config *config = deployment->config;
    /* A pair asks its second server only after a real failure, and so does a first-hit read. */
    if (plan->exact || config->memcached.error_rate == 0 || deployment_has_views(deployment) ||
        deployment_can_time_out(deployment, 0) || is_given(&config->memcached.replication_lag) ||
        deployment_reads_until_hit(deployment))
        return SCORING_ACTUAL;
    bool races = races_of(config).window_ns > 0 || memcached_has_queues(&config->memcached) ||
                 deployment_replays_deletes(deployment);
    return races || config->memcached.error_rate > RARE_ERRORS * deployment->lists->nodes
               ? SCORING_ERRORS_REDRAWN
               : SCORING_REDRAWN;
}

/* Whether a fault shows for ever after, so that there is no end to an incident. */
static bool has_lasting_scars(const struct deployment *deployment)
{
    return outages_leave_mirrors_cold(deployment) && !deployment->config->memcached.ttl_ns;
}

double plan_fault_operations(const struct deployment *deployment)
{
    const struct traffic *traffic = &deployment->traffic;
    double settling_s =
        7 * plan_cycle_ns(deployment, key_sample_all(traffic).coldest_share) / NS_PER_S;
    return traffic->rate_per_s * fmin(settling_s, 1 / plan_fault_rates(deployment).rarest_per_s);
}

static bool check_cost(const struct system_plan *plan, const struct point *point, GError **error)
{
    double operations = plan->samples_keys ? 0 : plan_fault_operations(plan->deployment);
    return operations <= COSTLIEST_FAULT ||
           point_refuse(point, "faults", error,
                        "%sthese keys affect each other, so all must be simulated together, for "
                        "%.3g million operations after each fault, which is too slow for a steady "
                        "state; give run.duration and let the faults happen `at` a time to see "
                        "what one costs, or lower workload.keys",
                        deployment_has_queues(plan->deployment)
                            ? "with origin.capacity, a service-time or a bandwidth, "
                            : "",
                        operations / 1e6);
}

static bool check_steady_state(const struct system_plan *plan, const struct point *point,
                               GError **error)
{
    const struct deployment *deployment = plan->deployment;
    if (!check_cost(plan, point, error))
        return false;
    if (has_lasting_scars(deployment))
        return point_refuse(
            point, "memcached.reads", error,
            "without writes or a ttl, a mirror that is emptied may stay so for ever, "
            "which leaves no steady state; give either, or run.duration");
    return !deployment->client.health.failure_limit || deployment->client.health.takes_back ||
           point_refuse(
               point, "memcached.client", error,
               "a client that never takes a node back has no steady state; give run.duration");
}

static double hottest_key_writes(const struct system_plan *plan)
{
    const struct traffic *traffic = &plan->deployment->traffic;
    return traffic->rate_per_s * traffic_key_share(traffic, 0) * mix_write_share(&traffic->mix) *
           (double)MIN(plan->run->duration_ns, traffic->span_ns) / NS_PER_S;
}

bool plan_choose(struct system_plan *plan, const struct deployment *deployment,
                 const struct point *point, uint64_t chosen, bool exact, GError **error)
{
    *plan = (struct system_plan){deployment, &point->run, chosen, .exact = exact};
    plan->whole = plan_is_whole(deployment, point->run.duration_ns, chosen, exact);
    double occurrences =
        plan_fault_rates(deployment).rarest_per_s * (double)point->run.duration_ns / NS_PER_S;
    plan->branches = !exact && !has_lasting_scars(deployment) &&
                     plan_fault_rates(deployment).all_per_s > 0 &&
                     !(plan->whole && occurrences >= COMMON_OCCURRENCES);
    choose_keys(plan);
    if ((double)plan->sample.keys * deployment->mirrors > MOST_COPIES)
        return point_refuse(point, "workload.keys", error,
                            "keys that run together may number at most %.0f, counting each "
                            "mirror's copy; use fewer",
                            MOST_COPIES);
    if (plan->whole && hottest_key_writes(plan) > MOST_WRITES)
        return point_refuse(
            point, "run.duration", error,
            "one key would be written over %.0f times in a run; shorten it, or lower workload.rate",
            MOST_WRITES);
    plan->fast_forwards =
        !plan->whole && (deployment->plan || plan->samples_keys || point->run.duration_ns);
    plan->has_episodes = plan->fast_forwards && episodes_apply(deployment);
    bool needs_ages = chosen >> STALE_AGE_MS & 1 || point_gives(point, "expect.stale_age_ms");
    plan->warms_substitutes = plan->branches && plan->samples_keys && !point->run.duration_ns &&
                              !needs_ages && outages_keep_away_copies(deployment);
    plan->scoring = choose_scoring(plan);
    time_clients(plan);
    plan_warm_up(plan);
    return point->run.duration_ns || check_steady_state(plan, point, error);
}

static void describe_shortcuts(const struct system_plan *plan,
                               struct point_description *description)
{
    g_autofree char *warm_up = quantity_format(PARAM_DURATION, plan->warm_up_ns);
    if (!plan->run->duration_ns)
        description_text(description, "warm_up", warm_up);
    description_fact(description, "simulated_keys", plan->sample.keys);
    if (plan->chosen >> MISS_SHARE & 1 && plan->sample.strata > 1)
        description_finding(description,
                            "With skewed keys, slo_miss_share needs every key simulated, which is "
                            "slow; name it in run.metrics to have it.");
    if (plan->exact && !plan->whole)
        description_finding(description,
                            "These faults are too rare to simulate all the time between them. "
                            "They occur at their true "
                            "rates, but quiescent time is fast-forwarded, and a sample of the "
                            "keys may stand for all.");
}

void plan_complete(struct system_plan *plan, struct point_description *description)
{
    const struct deployment *deployment = plan->deployment;
    const struct traffic *traffic = &deployment->traffic;
    if (plan->has_episodes)
        plan->episodes = episodes_plan(deployment, plan->exact);
    bool is_eventful = !plan->has_episodes || deployment->config->memcached.error_rate > 0 ||
                       plan->episodes.races.window_ns > 0;
    bool recurs = plan_fault_rates(deployment).any_per_s > 0;
    plan->healthy_operations = !recurs       ? BATCH_OPERATIONS / (double)plan->sample.strata
                               : is_eventful ? 4096
                                             : 512;

    double span_ns = plan->run->duration_ns ? (double)MIN(plan->run->duration_ns, traffic->span_ns)
                                            : 2 * plan->shortest_ns;
    double operations = plan_simulated_per_s(plan) * span_ns / NS_PER_S;
    if (plan->fast_forwards)
        operations =
            fmin(operations, plan->healthy_operations +
                                 20.0 * plan->sample.keys * cycle_operations(&traffic->mix));
    /* A batch's worth of second draws tells a long run's errors to about half a percent. */
    if (plan->whole && scoring_redraws_errors(plan->scoring) && plan->run->duration_ns)
        plan->redraw_stride = (uint32_t)fmin(operations / BATCH_OPERATIONS, LONGEST_REDRAW_STRIDE);
    /* A reset clears the hosts, and fills servers whose memory is limited. */
    double reset = deployment->host_names->len / 10.0 +
                   (deployment->capacity && !deployment->evicts_by_age ? traffic->key_count : 0);
    double batch_share = (RESET_OPERATIONS + reset + operations) * plan->sample.strata *
                         (plan->branches ? 8 : 1) / BATCH_OPERATIONS;
    description->replications_per_batch = (int64_t)ceil(1 / batch_share);
    description->batch_cost = fmax(1, batch_share / 2);
    description->batch_bytes = (plan->samples_keys ? 0 : contents_bytes(deployment, operations)) +
                               cache_views_bytes(deployment);
    describe_shortcuts(plan, description);
}
