#include "models/memcached/outages.h"

#include <math.h>

#include "sim/world/tcp.h"

/* Ejections that errors cause are left out if they touch under this share of what errors do. */
#define NEGLECTED_SHARE 0.01
#define SURELY (1 - 1e-12)

bool outages_is_harmless_delay(const struct deployment *deployment, const struct fault *fault)
{
    /* It may be met both ways at both ends, and several times over. */
    return fault->kind == FAULT_DELAY &&
           !deployment_can_time_out(deployment,
                                    16 * distribution_quantile_ns(&fault->config->delay, SURELY));
}

bool outages_are_flaky(const struct deployment *deployment)
{
    bool flaky = deployment->config->memcached.error_rate > 0;
    for (uint32_t i = 0; i < deployment_fault_count(deployment); i++)
        flaky |= deployment->plan->faults[i].kind == FAULT_LOSS ||
                 deployment->plan->faults[i].kind == FAULT_DELAY;
    return flaky;
}

double outages_resending_ns(const struct deployment *deployment)
{
    int64_t timeout_ns = deployment->client.timeout_ns;
    bool reconnects = deployment_has_views(deployment) && timeout_ns < TIME_NEVER, drops = false;
    for (uint32_t i = 0; i < deployment_fault_count(deployment); i++) {
        int kind = deployment->plan->faults[i].kind;
        drops |= kind == FAULT_LOSS ||
                 (!reconnects && (kind == FAULT_BLACKHOLE || kind == FAULT_PARTITION));
    }
    return drops && timeout_ns != TIMEOUT_IDEAL ? TCP_GIVE_UP_NS : 0;
}

double outages_ejection_ns(const struct deployment *deployment, double share)
{
    const struct health_policy *health = &deployment->client.health;
    double spell_ns =
        fmax(quantile_or_zero_ns(&health->eject_for, share), (double)health->longest_ejection_ns);
    return health->failure_limit ? spell_ns * (1 + health->returns_in_rounds + health->most_jitter)
                                 : 0;
}

/* How long after a node's return a client may still fail its keys, if one node stops in each such
 * time. With rehashing, that takes all nodes of a mirror to be ejected at once. */
static double withholding_ns(const struct deployment *deployment)
{
    const struct health_policy *health = &deployment->client.health;
    double substitutes = deployment_rehashes(deployment) ? INFINITY : 1;
    for (uint32_t mirror = 0; mirror < deployment->mirrors; mirror++) {
        const struct server_list *list = &deployment->lists[mirror];
        substitutes =
            fmin(substitutes, placement_always_rehashes(list->schemes[0]) ? list->nodes - 1 : 1);
    }
    return fmax(quantile_or_zero_ns(&health->retry_interval, SURELY),
                outages_ejection_ns(deployment, SURELY) / fmax(1, substitutes));
}

bool outages_spare_a_mirror(const struct deployment *deployment)
{
    const struct client_policy *client = &deployment->client;
    if (deployment_fault_count(deployment) != 1 || deployment->mirrors == 1 ||
        deployment->scheme_count > 1 || deployment->era_count > 1 || deployment->awaits_warmth ||
        (client->health.failure_limit && !client->health.takes_back))
        return false;
    const struct fault *fault = deployment->plan->faults;
    const struct fault_config *config = fault->config;
    double trip_ns = slowest_round_trip_ns(&deployment->config->network, SURELY);
    double step_ns =
        quantile_or_zero_ns(&config->duration, SURELY) + (double)(NS_PER_S + config->stagger_ns);
    bool laps_itself = config->every_ns ||
                       (config->period_ns && fault->count * step_ns > (double)config->period_ns);
    return fault->rolls && fault->target == TARGET_NODE && !laps_itself &&
           (double)config->stagger_ns >
               withholding_ns(deployment) +
                   (deployment->mirrors + 1) * client_policy_wait_ns(client, trip_ns);
}

/* The share of the operations that go to another node because of `error-rate`. */
static double share_sent_away_by_errors(const struct deployment *deployment, double ejection_s)
{
    double nodes = deployment->lists->nodes;
    double chance = deployment->config->memcached.error_rate / nodes;
    double share = deployment->traffic.rate_per_s / deployment->clients / nodes *
                   pow(chance, (double)deployment->client.health.failure_limit) * ejection_s;
    return share > NEGLECTED_SHARE * chance ? fmin(share, 1) : 0;
}

struct turnover outages_turnover(const struct deployment *deployment, double cycle_ns)
{
    bool evicts = deployment->capacity &&
                  deployment->capacity * deployment->lists->nodes < deployment->traffic.key_count;
    if (!deployment_rehashes(deployment) || deployment->rehashes_in_vain ||
        deployment->lists->nodes == 1 || evicts)
        return (struct turnover){0};
    /* A read that hits leaves the copy as it is. */
    double writes_per_s = NS_PER_S / cycle_ns;
    double ejection_s = distribution_mean_ns(&deployment->client.health.eject_for) / NS_PER_S;
    struct turnover turnover;
    turnover.all_per_s = turnover.by_errors_per_s =
        writes_per_s * share_sent_away_by_errors(deployment, ejection_s);
    for (uint32_t i = 0; i < deployment_fault_count(deployment); i++) {
        const struct fault *fault = &deployment->plan->faults[i];
        double away_s = distribution_mean_ns(&fault->config->duration) / NS_PER_S + ejection_s;
        if (fault_config_recurs(fault->config) && fault->kind != FAULT_CLOCK_STEP &&
            !outages_is_harmless_delay(deployment, fault))
            turnover.all_per_s += (deployment->empties[i] - expm1(-writes_per_s * away_s)) *
                                  NS_PER_S / fault_interval_ns(fault);
    }
    return turnover;
}

bool outages_treat_clients_alike(const struct deployment *deployment)
{
    const struct memcached_config *config = deployment->config;
    bool alike = !deployment->client.health.failure_limit && !deployment->gutter_nodes &&
                 !config->memcached.flush_on_rejoin && !config->network.clock_skew_ns &&
                 !deployment_replays_deletes(deployment);
    for (uint32_t i = 0; i < deployment_fault_count(deployment); i++) {
        const struct fault *fault = &deployment->plan->faults[i];
        alike &= !deployment_hits_clients(deployment, fault) &&
                 fault->config->clients == CLIENTS_OUTSIDE;
    }
    return alike;
}

bool outages_keep_away_copies(const struct deployment *deployment)
{
    const struct memcached_settings *settings = &deployment->config->memcached;
    bool keeps = deployment_rehashes(deployment) && !deployment->rehashes_in_vain &&
                 deployment->scheme_count == 1 && !deployment->capacity && !settings->ttl_ns &&
                 !settings->flush_on_rejoin && settings->error_rate == 0 &&
                 !(deployment_reads_until_hit(deployment) && deployment->traffic.mix.delete > 0);
    for (uint32_t mirror = 0; mirror < deployment->mirrors; mirror++)
        keeps &= placement_moves_only_ejected(deployment->lists[mirror].schemes[0]);
    for (uint32_t i = 0; i < deployment_fault_count(deployment); i++) {
        const struct fault *fault = &deployment->plan->faults[i];
        keeps &= !deployment->empties[i] && fault->target == TARGET_NODE && fault->count == 1;
    }
    return keeps;
}

bool outages_leave_mirrors_cold(const struct deployment *deployment)
{
    return deployment->plan && deployment_reads_until_hit(deployment) &&
           mix_write_share(&deployment->traffic.mix) == 0;
}

double outages_renewal_lag_ns(const struct deployment *deployment)
{
    const struct memcached_settings *settings = &deployment->config->memcached;
    bool replicates = is_given(&settings->replication_lag);
    /* A queue is at most 10 s long, and a pair tries again each second. */
    double lag_ns =
        (deployment_has_contention(deployment) ? 10.0 * NS_PER_S : 0) +
        (replicates ? NS_PER_S + distribution_quantile_ns(&settings->replication_lag, 1 - 1e-9)
                    : 0);
    lag_ns += deployment_replays_deletes(deployment) ? (double)settings->replay_deletes_ns : 0;
    lag_ns += outages_leave_mirrors_cold(deployment) ? (double)settings->ttl_ns : 0;
    /* A pair refuses writes until their clock has caught up with a step. */
    for (uint32_t i = 0; replicates && i < deployment_fault_count(deployment); i++)
        lag_ns += fabs((double)deployment->plan->faults[i].config->step_ns);
    return lag_ns;
}

uint32_t outages_mirrors_hit(const struct deployment *deployment, const struct fault *fault)
{
    uint32_t zones = (uint32_t)deployment->config->network.zones;
    bool of_zones = fault->target == TARGET_ZONE || fault->target == TARGET_NAMED_ZONES;
    if (deployment_hits_clients(deployment, fault) || fault->config->clients == CLIENTS_INSIDE)
        return deployment->mirrors;
    return MIN(deployment->mirrors,
               fault->count * (of_zones ? (deployment->mirrors - 1) / zones + 1 : 1));
}

double outages_key_share_hit(const struct deployment *deployment, const struct fault *fault)
{
    return fault->target == TARGET_NODE ? fmin(1, (double)fault->count / deployment->lists->nodes)
                                        : 1;
}
