#include "models/memcached/sampling/method.h"

#include <math.h>

#include "models/memcached/sampling/batches.h"
#include "models/memcached/sampling/exposure.h"
#include "models/memcached/sampling/probes.h"
#include "models/memcached/sampling/system.h"
#include "sim/rare/sampler.h"

#define MOST_IN_FLIGHT 1e6
/* Eviction by age errs by about one item in a server's. */
#define LEAST_AGED_CAPACITY 100
/* Ratios of a server's capacity to its own keys. Between them, what stays of the copies that
 * rehashing has left there depends on their order of use. */
#define TIGHT_RATIO 0.8
#define ROOMY_RATIO 2.5
#define LEAST_TURNOVERS 100 /* In a run of fixed duration, so that its start does not matter. */
#define AFFORDABLE_FAULT_OPERATIONS 1e6
#define CONTENTS_METRICS (READ_METRICS | 1U << LATENCY_MS | 1U << REQUESTS_PER_OPERATION)
#define LONGEST_NS (30.0 * NS_PER_YEAR)

static bool check_size(const struct deployment *deployment, const struct point *point,
                       struct point_description *description, GError **error)
{
    const struct traffic *traffic = &deployment->traffic;
    double in_flight =
        traffic->peak_per_s * slowest_round_trip_ns(&deployment->config->network, 0.99) / NS_PER_S;
    if (in_flight > MOST_IN_FLIGHT)
        return point_refuse(point, "workload.rate", error,
                            "this rate keeps %.3g operations in flight, and the limit is %.0f; "
                            "lower the rate or the round trip",
                            in_flight, MOST_IN_FLIGHT);
    if (!point->run.duration_ns && cycle_operations(&traffic->mix) > RAREST_WRITE &&
        !deployment->config->memcached.ttl_ns)
        return point_refuse(point, "workload.mix", error,
                            "fewer than one write in %d operations is too few for a steady state; "
                            "give run.duration, or more writes",
                            RAREST_WRITE);
    return description_reserve(description, deployment_bytes(deployment), point, "memcached.nodes",
                               error);
}

static bool ages_are_right(const struct deployment *deployment, int64_t duration_ns)
{
    const struct memcached_settings *settings = &deployment->config->memcached;
    bool sees_all_reads =
        !deployment_reads_until_hit(deployment) && !is_given(&settings->replication_lag);
    bool copies_expire =
        settings->ttl_ns && settings->error_rate == 0 &&
        (double)settings->ttl_ns / NS_PER_S * plan_fault_rates(deployment).any_per_s < 1;
    bool copies_linger = deployment_rehashes(deployment) && !copies_expire;
    bool can = true;
    for (uint32_t mirror = 0; mirror < deployment->mirrors; mirror++) {
        double keys = (double)deployment->traffic.key_count / deployment->lists[mirror].nodes;
        double ratio = (double)deployment->capacity / keys;
        can &= ratio >= ROOMY_RATIO ||
               (sees_all_reads && (ratio < TIGHT_RATIO || !copies_linger) &&
                (!duration_ns || ratio > 1 / TIGHT_RATIO ||
                 (double)duration_ns >
                     LEAST_TURNOVERS * deployment_eviction_age_ns(deployment, keys)));
    }
    return can;
}

/* Where ages are only roughly right, they still tell which operations fail, unless what a server
 * holds decides which is asked third, or makes a read late. */
static void choose_eviction(struct method *method, const struct point *point, uint64_t chosen)
{
    struct deployment *deployment = &method->deployment;
    const struct memcached_config *config = deployment->config;
    int64_t duration_ns = point->run.duration_ns;
    if (method->exact || !deployment->working_set || deployment->capacity < LEAST_AGED_CAPACITY ||
        deployment->scheme_count > 1 || deployment_has_queues(deployment) ||
        plan_is_whole(deployment, duration_ns, chosen, false))
        return;
    bool are_right = ages_are_right(deployment, duration_ns);
    bool tell_errors = !(deployment_reads_until_hit(deployment) && deployment->mirrors > 2) &&
                       2 * quantile_or_zero_ns(&config->origin.latency, 1 - 1e-9) <
                           (double)deployment->slo.latency_ns;
    if (!are_right && tell_errors && !duration_ns &&
        !(point->run.metrics && chosen & CONTENTS_METRICS) &&
        plan_fault_operations(deployment) > AFFORDABLE_FAULT_OPERATIONS)
        method->withheld = CONTENTS_METRICS;
    deployment->evicts_by_age = are_right || method->withheld;
}

bool method_choose(struct method *method, const struct point *point, const struct metric *metrics,
                   struct point_description *description, GError **error)
{
    const struct deployment *deployment = &method->deployment;
    bool has_windows = point->slo.target > 0 && plan_fault_rates(deployment).all_per_s > 0;
    uint64_t chosen = point_chosen_metrics(point, metrics, ~((uint64_t)!has_windows << MISS_SHARE));
    choose_eviction(method, point, chosen);
    chosen &= ~method->withheld;
    method->key_by_key = !point->run.duration_ns && !deployment->plan && episodes_apply(deployment);
    return check_size(deployment, point, description, error) &&
           (method->key_by_key ||
            plan_choose(&method->system, deployment, point, chosen, method->exact, error));
}

static struct sampler *new_sampler(const struct system_plan *plan, const struct metric *metrics)
{
    const struct deployment *deployment = plan->deployment;
    double batch_ns = BATCH_OPERATIONS / plan_simulated_per_s(plan) * NS_PER_S;
    /* A stale copy is read if the other mirrors fail before the key's next write. */
    double recovery_ns = (double)plan->operation_ns + plan->retry_period_ns / 2 +
                         (plan->chosen & STALE_METRICS ? 2 * plan_cold_cycle_ns(deployment) : 0);
    return sampler_new((struct sampler_setup){
        .type = &cache_system,
        .setup = plan,
        .faults = deployment->plan,
        .run = plan->run,
        .metrics = metrics,
        .chosen = plan->chosen,
        .exact = !plan->branches,
        .fast_forwards = plan->fast_forwards,
        .recovery_ns = (int64_t)fmin(recovery_ns, NS_PER_YEAR),
        .repair_ns =
            (int64_t)fmin(plan->contact_ns + plan->renewal_lag_ns + (double)plan->run_up_ns +
                              12 * plan_cold_cycle_ns(deployment),
                          LONGEST_NS),
        .deepest = (int)deployment->mirrors,
        .warm_up_ns = (int64_t)plan->warm_up_ns,
        .shortest_ns = (int64_t)fmin(
            fmax(plan->shortest_ns, deployment->plan && !plan->whole ? 0 : batch_ns), LONGEST_NS),
        .trunks = (int)plan->sample.strata,
        .minor_metrics = exposure_minor_metrics(plan),
    });
}

static void note_costly_faults(const struct system_plan *plan,
                               struct point_description *description)
{
    const double half_a_minute = 2e6; /* Of CPU time, for all the faults of a study. */
    if (plan->run->duration_ns || !plan->branches || plan->samples_keys)
        return;
    double operations = plan_fault_operations(plan->deployment);
    if (operations > half_a_minute)
        description_finding(description,
                            "These keys affect each other, so all are simulated for %.3g million "
                            "operations after each fault, and the study may take many minutes. To "
                            "see sooner what one fault costs, give run.duration and let it happen "
                            "`at` a time, or lower workload.keys.",
                            operations / 1e6);
}

void method_complete(struct method *method, const struct metric *metrics,
                     struct point_description *description)
{
    deployment_place_keys(&method->deployment);
    if (method->key_by_key) {
        method->episodes = episodes_plan(&method->deployment, method->exact);
        return;
    }
    plan_complete(&method->system, description);
    if (method->withheld)
        description_finding(description,
                            "With this eviction, stale reads, misses and latency need every key "
                            "simulated, which is slow; name them in run.metrics to have them.");
    if (method->system.fast_forwards && method->system.branches &&
        exposure_doubts_queues(&method->deployment))
        description_finding(description,
                            "These queues might make requests late or stale between faults too, "
                            "and little of that time is simulated, so some upper ends are high. "
                            "Run the scenario without faults to measure that time by itself.");
    note_costly_faults(&method->system, description);
    method->sampler = new_sampler(&method->system, metrics);
    description->batch_bytes *= sampler_systems(method->sampler);
}

uint64_t method_metrics(const struct method *method)
{
    const struct deployment *deployment = &method->deployment;
    uint64_t measured = 1U << UNAVAILABILITY | 1U << KEY_ERROR_RATE | 1U << NODE_ERROR_RATE |
                        1U << LATENCY_MS | 1U << REQUESTS_PER_OPERATION |
                        (deployment->traffic.mix.get > 0 ? READ_METRICS : 0);
    if (probes_apply(deployment))
        measured |= 1U << CLUSTER_ERROR_RATE;
    if (deployment->config->origin.capacity_per_s > 0)
        measured |= 1U << REQUEST_ERROR_RATE;
    if (method->key_by_key)
        return measured;
    if (fault_plan_has_rollout(deployment->plan))
        measured |= 1U << ROLLOUT_MS | 1U << ROLLOUT_UNFINISHED_SHARE;
    if (method->system.run->duration_ns && method->system.whole)
        measured |= 1U << ORIGIN_PEAK_PER_S;
    if (method->system.chosen >> MISS_SHARE & 1 && method->system.sample.strata == 1)
        measured |= 1U << MISS_SHARE;
    measured &= ~((uint64_t)method->system.warms_substitutes << STALE_AGE_MS);
    return measured & ~method->withheld & exposure_sound_metrics(&method->system);
}

void method_run(const struct method *method, struct batch *batch)
{
    if (method->key_by_key)
        episodes_run_batch(&method->episodes, batch);
    else
        sampler_run_batch(method->sampler, batch);
    if (probes_apply(&method->deployment))
        probes_run(&method->deployment, method->exact, batch);
    uint64_t ruled_out = method->key_by_key ? exposure_ruled_out(&method->deployment) : 0;
    for (int metric = 0; metric < MEMCACHED_METRICS; metric++)
        if (ruled_out >> metric & 1)
            tally_allow(&batch->tallies[metric], 0);
}

void method_clear(struct method *method)
{
    sampler_free(method->sampler);
    deployment_clear(&method->deployment);
}
