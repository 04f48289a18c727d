#include "models/memcached/sampling/past.h"

#include <math.h>

/* A copy is stored or lost so many times, which leaves e^-4 of the start. */
enum { TURNOVERS = 4 };
/* Ejections that errors cause are left out if they touch under this share of what errors do. */
#define NEGLECTED_SHARE 0.01

/* The share of the operations that go to another node because of `error-rate`. */
static double share_sent_away_by_errors(const struct deployment *deployment, double ejection_s)
{
    double nodes = deployment->lists->nodes;
    double chance = deployment->config->memcached.error_rate / nodes;
    double share = deployment->traffic.rate_per_s / deployment->clients / nodes *
                   pow(chance, (double)deployment->client.failure_limit) * ejection_s;
    return share > NEGLECTED_SHARE * chance ? fmin(share, 1) : 0;
}

static bool keys_overflow_memory(const struct deployment *deployment)
{
    const struct memcached_settings *settings = &deployment->config->memcached;
    return settings->memory_bytes &&
           (double)settings->memory_bytes * deployment->lists->nodes <
               (double)settings->item_bytes * deployment->traffic.key_count;
}

struct past past_of(const struct deployment *deployment)
{
    if (!deployment_rehashes(deployment) || deployment->rehashes_by_modula ||
        deployment->lists->nodes == 1 || keys_overflow_memory(deployment))
        return (struct past){0};
    /* A read that hits leaves the copy as it is. */
    const struct traffic *traffic = &deployment->traffic;
    double writes_per_s =
        traffic->rate_per_s / traffic->key_count / cycle_operations(&traffic->mix);
    double ejection_s = distribution_mean_ns(&deployment->client.eject_for) / NS_PER_S;
    double by_errors_per_s = writes_per_s * share_sent_away_by_errors(deployment, ejection_s);
    double turnovers_per_s = by_errors_per_s;
    for (uint32_t i = 0; i < deployment_fault_count(deployment); i++) {
        const struct fault *fault = &deployment->plan->faults[i];
        double away_s = distribution_mean_ns(&fault->config->duration) / NS_PER_S + ejection_s;
        if (fault->kind != FAULT_CLOCK_STEP)
            turnovers_per_s += (deployment->empties[i] - expm1(-writes_per_s * away_s)) * NS_PER_S /
                               (double)fault->config->every_ns;
    }
    int64_t ttl_ns = deployment->config->memcached.ttl_ns;
    double wanted_ns = turnovers_per_s > 0 ? TURNOVERS * (double)NS_PER_S / turnovers_per_s : 0;
    return (struct past){ttl_ns ? fmin(wanted_ns, (double)ttl_ns) : wanted_ns,
                         by_errors_per_s > turnovers_per_s / 2};
}
