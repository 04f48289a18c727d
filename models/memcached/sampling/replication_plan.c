/* How long a replication is, what it skips and what it oversamples. */
#include <math.h>

#include "models/memcached/sampling/background.h"
#include "models/memcached/sampling/calm.h"
#include "models/memcached/sampling/past.h"
#include "models/memcached/sampling/races.h"
#include "sim/settings/quantity.h"
#include "sim/world/tcp.h"

#define MOST_COPIES 5e7
/* For a steady state, in operations. */
#define SHORTEST_STRETCH 2e5
#define LONGEST_WARM_UP 5e6
#define LONGEST_STRETCH 2e8
#define LONGEST_PAST_NS (30.0 * NS_PER_YEAR)
#define LEAST_CALM 2e3
/* Where faults and their aftermath take more of the time than this, they overlap often enough. */
#define RARE_FAULTS_SHARE 0.1
/* Where a node fails more often than this, stale reads need no help. */
#define RARE_ERRORS 0.01
enum { STRIKES_PER_STRETCH = 5, LEAST_SAMPLED_KEYS = 1000, SAMPLED_KEYS_PER_SERVER = 16 };
/* What the smallest replication costs to begin and end. */
enum { RESET_OPERATIONS = 100 };

/* Keys that share nothing, or have a background, do not miss the others. No one key may outweigh a
 * sample, or the rare stretches that have it would decide the estimate. */
static uint32_t key_stride(const struct replication_plan *plan)
{
    const struct deployment *deployment = plan->deployment;
    if (plan->exact || (deployment->shared && !background_applies(deployment)))
        return 1;
    double sampled = fmax(LEAST_SAMPLED_KEYS, SAMPLED_KEYS_PER_SERVER * deployment->server_count);
    double stride = fmin(deployment->traffic.key_count / sampled,
                         1 / traffic_key_share(&deployment->traffic, 0));
    if (deployment->shared) /* The background should not be most of the work. */
        stride = fmin(stride, 1 / background_share(deployment));
    /* The shortest stretch must still fit the clock. */
    return (uint32_t)fmax(
        1, fmin(stride, deployment->traffic.rate_per_s * NS_PER_YEAR / NS_PER_S / LONGEST_WARM_UP));
}

/* The mean time between two of the operations that are simulated. */
static double operation_gap_ns(const struct replication_plan *plan)
{
    return (double)NS_PER_S * plan->key_stride / plan->deployment->traffic.rate_per_s;
}

/* Long enough for clients, queues and a key of average popularity to forget the warm start. */
static double warm_up_ns(const struct replication_plan *plan)
{
    const struct deployment *deployment = plan->deployment;
    const struct traffic *traffic = &deployment->traffic;
    double key_cycle_ns = (double)NS_PER_S / traffic->rate_per_s * traffic->key_count *
                          cycle_operations(&traffic->mix);
    double ejection_ns = deployment->client.failure_limit
                             ? quantile_or_zero_ns(&deployment->client.eject_for, 0.99)
                             : 0;
    double outage_ns = deployment_longest_fault_ns(deployment, 0.99) + ejection_ns;
    double wanted_ns =
        fmax(5 * key_cycle_ns, 2 * fmax(outage_ns, (double)deployment->config->memcached.ttl_ns));
    return fmin(wanted_ns, LONGEST_WARM_UP * operation_gap_ns(plan));
}

/* By then the least popular key has been written, and so mended, but for a chance of e^-7. */
static double aftermath_ns(const struct replication_plan *plan)
{
    const struct deployment *deployment = plan->deployment;
    const struct traffic *traffic = &deployment->traffic;
    double rarest_per_s = traffic->rate_per_s * traffic_key_share(traffic, traffic->key_count - 1);
    double mending_ns = 7 * cycle_operations(&traffic->mix) / rarest_per_s * NS_PER_S;
    /* TCP's last resend comes at most as long after a fault as the fault lasted. */
    double resend_ns =
        fmin(deployment_longest_fault_ns(deployment, 1 - REMEMBERED), TCP_MAX_TIMEOUT_NS);
    double sampling_ns = LEAST_CALM * operation_gap_ns(plan);
    return fmax(sampling_ns, resend_ns + calm_clients_memory_ns(deployment) + mending_ns);
}

/* The share of the time that faults take, each with so long after it; at most 1. */
static double busy_share(const struct deployment *deployment, double after_ns)
{
    double share = 0;
    for (uint32_t i = 0; i < deployment->plan->count; i++) {
        const struct fault *fault = &deployment->plan->faults[i];
        share += fault_rate_per_s(fault) / NS_PER_S *
                 (distribution_mean_ns(&fault->config->duration) + after_ns);
    }
    return fmin(share, 1);
}

static void plan_calm(struct replication_plan *plan)
{
    const struct deployment *deployment = plan->deployment;
    if (plan->exact || !deployment->plan)
        return;
    plan->aftermath_ns = (int64_t)fmin(aftermath_ns(plan), (double)NS_PER_YEAR);
    plan->sample_ns = plan->aftermath_ns / 4;
    plan->ages_away = !past_of(deployment).by_errors;
    plan->forces_overlaps =
        deployment->mirrors > 1 && busy_share(deployment, calm_cost_ns(plan)) < RARE_FAULTS_SHARE;
    /* Clients that shun a node after an error do most of their harm in the calm. */
    if (plan->key_stride > 1 && deployment->shared && deployment->config->memcached.error_rate > 0)
        plan->sample_ns = 4 * plan->aftermath_ns;
    plan->simulated_share = busy_share(deployment, calm_cost_ns(plan));
}

/* The share of the past that is simulated, at most. */
static double past_share(const struct replication_plan *plan)
{
    return plan->ages_away ? busy_share(plan->deployment, (double)plan->aftermath_ns) : 1;
}

/* Scoring gets as much work as all that comes before it. */
static void plan_past(struct replication_plan *plan)
{
    double longest_ns =
        fmin(LONGEST_STRETCH * operation_gap_ns(plan) / past_share(plan), LONGEST_PAST_NS);
    double past_ns = fmin(past_of(plan->deployment).wanted_ns, longest_ns);
    plan->past_ns = (int64_t)past_ns;
    double unscored_ns = past_ns * past_share(plan) + (double)plan->warm_up_ns;
    plan->scored_ns =
        MAX(plan->scored_ns, (int64_t)fmin(unscored_ns / plan->simulated_share, LONGEST_PAST_NS));
}

static bool plan_stretches(struct replication_plan *plan, const char *reason,
                           const struct point *point, GError **error)
{
    const struct deployment *deployment = plan->deployment;
    plan->key_stride = key_stride(plan);
    double gap_ns = operation_gap_ns(plan);
    double warming_ns = warm_up_ns(plan);
    double scored_ns = fmax(2 * warming_ns, SHORTEST_STRETCH * gap_ns);
    for (uint32_t i = 0; i < deployment_fault_count(deployment); i++)
        scored_ns = fmax(scored_ns, STRIKES_PER_STRETCH * (double)NS_PER_S /
                                        fault_rate_per_s(&deployment->plan->faults[i]));
    plan_calm(plan);
    if (scored_ns * plan->simulated_share > LONGEST_STRETCH * gap_ns ||
        scored_ns > 100.0 * NS_PER_YEAR)
        return point_refuse(
            point, "faults", error,
            "keys must be simulated together, since %s, and at that pace these faults are too rare "
            "to be seen; give run.duration and let them happen `at` a time, or lower workload.rate",
            reason);
    if (deployment->client.failure_limit && !deployment->client.takes_back)
        return point_refuse(
            point, "memcached.client", error,
            "a client that never takes a node back has no steady state; give run.duration");
    plan->warm_up_ns = (int64_t)warming_ns;
    plan->scored_ns = (int64_t)scored_ns;
    plan_past(plan);
    return true;
}

static void survey_stretches(const struct replication_plan *plan, const char *reason,
                             struct survey *survey)
{
    const struct deployment *deployment = plan->deployment;
    g_autofree char *warming = quantity_format(PARAM_DURATION, (double)plan->warm_up_ns);
    g_autofree char *scored = quantity_format(PARAM_DURATION, (double)plan->scored_ns);
    survey_finding(survey,
                   "All keys run together, since %s. The steady state is taken from stretches of "
                   "%s, each after %s of warming up; keys that are written more rarely than that "
                   "still show their warm start.",
                   reason, scored, warming);
    if (plan->key_stride > 1)
        survey_finding(
            survey,
            "The keys share nothing%s, so each stretch scores a different one in %u of them.",
            deployment->shared ? " else" : "", plan->key_stride);
    g_autofree char *aftermath = quantity_format(PARAM_DURATION, (double)plan->aftermath_ns);
    if (plan->simulated_share < 1)
        survey_finding(
            survey,
            "From %s after a fault, when all but 0.1%% of the keys that it touched are mended, a "
            "sample stands for the calm until the next. %s",
            aftermath,
            plan->forces_overlaps ? "Faults that overlap are oversampled."
                                  : "Faults overlap only by chance.");
    g_autofree char *past = quantity_format(PARAM_DURATION, (double)plan->past_ns);
    if (plan->past_ns)
        survey_finding(
            survey, "A further %s come first, for rehashing to leave its copies on other nodes.%s",
            past,
            (double)plan->past_ns < floor(past_of(deployment).wanted_ns)
                ? " They take longer still to build up, so the stale reads of them are "
                  "understated; give a shorter memcached.ttl."
                : "");
}

/* What is oversampled gets a narrow interval, which must not hide a cause that went unseen. */
static enum scoring choose_scoring(const struct replication_plan *plan)
{
    const struct deployment *deployment = plan->deployment;
    const struct memcached_config *config = deployment->config;
    bool sees_faults = deployment_is_undisturbed(deployment) ||
                       (plan->forces_overlaps && !client_policy_remembers(&deployment->client));
    /* A pair asks its second server only after a real failure. */
    if (plan->exact || config->memcached.error_rate == 0 || !sees_faults ||
        is_given(&config->memcached.replication_lag))
        return SCORING_ACTUAL;
    bool races = races_of(config).window_ns > 0 || is_given(&config->memcached.service_time);
    return races || config->memcached.error_rate > RARE_ERRORS * deployment->lists->nodes
               ? SCORING_ERRORS_REDRAWN
               : SCORING_REDRAWN;
}

bool replications_plan(struct replication_plan *plan, const char *reason, const struct point *point,
                       struct survey *survey, GError **error)
{
    if ((double)plan->deployment->traffic.key_count * plan->deployment->mirrors > MOST_COPIES)
        return point_refuse(point, "workload.keys", error,
                            "keys that run together may number at most %.0f, counting each "
                            "mirror's copy; use fewer",
                            MOST_COPIES);
    plan->scored_ns = point->run.duration_ns;
    plan->simulated_share = 1;
    plan->key_stride = 1;
    if (!point->run.duration_ns) {
        if (!plan_stretches(plan, reason, point, error))
            return false;
        survey_stretches(plan, reason, survey);
    }
    plan->scoring = choose_scoring(plan);
    if (plan->scoring == SCORING_ERRORS_REDRAWN)
        survey_finding(
            survey,
            "With all keys together, errors are oversampled but stale reads and misses are not.");
    return true;
}

void replications_survey_batch(const struct replication_plan *plan, struct survey *survey)
{
    const struct deployment *deployment = plan->deployment;
    const struct traffic *traffic = &deployment->traffic;
    double span_ns = fmin((double)plan->past_ns * past_share(plan) + (double)plan->warm_up_ns +
                              (double)plan->scored_ns * plan->simulated_share,
                          (double)traffic->span_ns);
    double operations = span_ns / operation_gap_ns(plan);
    /* A reset clears the hosts, and fills servers whose memory is limited.
     */
    double reset = deployment->host_names->len / 10.0 +
                   (deployment->config->memcached.memory_bytes ? traffic->key_count : 0);
    double batch_share = (RESET_OPERATIONS + reset + operations) / BATCH_OPERATIONS;
    survey->replications_per_batch = (int64_t)ceil(1 / batch_share);
    survey->batch_cost = fmax(1, batch_share / 2);
    survey->batch_bytes = contents_bytes(deployment, operations) + cache_views_bytes(deployment);
}
