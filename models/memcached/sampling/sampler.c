#include "models/memcached/sampling/sampler.h"

#include "models/memcached/sampling/probes.h"

#define MOST_IN_FLIGHT 1e6
/* Up to here a resend is only a slow round trip. Beyond, they come minutes late. */
#define MOST_LOSS_BY_KEY 0.1

/* Whether any request can be held up, and so land among a later cycle's. */
static bool has_late_requests(const struct deployment *deployment)
{
    for (uint32_t i = 0; i < deployment_fault_count(deployment); i++) {
        const struct fault *fault = &deployment->plan->faults[i];
        bool stops = fault->kind == FAULT_PAUSE || fault->kind == FAULT_CRASH;
        if (fault->kind == FAULT_LOSS || fault->kind == FAULT_DELAY || fault->config->stagger_ns ||
            (stops && deployment_hits_clients(deployment, fault)))
            return true;
    }
    return deployment->config->network.loss > (deployment->plan ? 0 : MOST_LOSS_BY_KEY) ||
           deployment->client.timeout_ns != TIMEOUT_IDEAL;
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
    bool has_long_past = (settings->leases && deployment->plan) ||
                         is_given(&settings->replication_lag) || deployment->scheme_count > 1 ||
                         only_expiry;
    return has_long_past ? "a write does not wipe out a key's past" : NULL;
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
    return survey_reserve(survey, deployment_bytes(deployment), point, "memcached.nodes", error);
}

bool sampler_choose(struct sampler *sampler, const struct point *point, struct survey *survey,
                    GError **error)
{
    const struct deployment *deployment = &sampler->deployment;
    if (!check_size(deployment, point, survey, error))
        return false;
    const char *reason = coupling(deployment);
    sampler->key_by_key = !point->run.duration_ns && !reason;
    if (sampler->key_by_key)
        return episodes_check(point, error);
    sampler->replications =
        (struct replication_plan){.deployment = deployment, .exact = sampler->exact};
    return replications_plan(&sampler->replications, reason, point, survey, error);
}

void sampler_complete(struct sampler *sampler, struct survey *survey)
{
    deployment_place_keys(&sampler->deployment);
    if (sampler->key_by_key)
        sampler->episodes = episodes_plan(&sampler->deployment, sampler->exact);
    else
        replications_survey_batch(&sampler->replications, survey);
}

void sampler_run(const struct sampler *sampler, struct batch *batch)
{
    if (sampler->key_by_key)
        episodes_run(&sampler->episodes, batch);
    else
        replications_run(&sampler->replications, batch);
    if (probes_apply(&sampler->deployment))
        probes_run(&sampler->deployment, sampler->exact, batch);
}
