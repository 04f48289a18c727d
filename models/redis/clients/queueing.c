/* By Kingman's bound, a wait passes t with a chance under exp(-decay * t), for any decay at which
 * rate * (E[exp(decay * service)] - 1) <= decay. */
#include "models/redis/clients/queueing.h"

#include <math.h>

enum {
    NEVER = 40,    /* Not even a year of a million requests a second meets a chance of e^-40. */
    HALVINGS = 48, /* Service times rarer than 2^-48 are left out. */
};
#define LONGEST_LUMP_NS (20.0 * NS_PER_MS) /* Small beside a tick. */

static double busiest_rate_per_ns(const struct demand *demand, int shards,
                                  const struct slot_map *slots)
{
    g_autofree double *shares = g_new0(double, shards);
    double busiest = 0;
    for (uint32_t key = 0; key < demand->traffic.key_count; key++) {
        double *share = &shares[slots->shard_of_slot[demand->slot_of_key[key]]];
        *share += traffic_key_share(&demand->traffic, key);
        busiest = fmax(busiest, *share);
    }
    if (demand->client.routing == ROUTING_RANDOM) /* It also redirects its part of the rest. */
        busiest += (1 - busiest) / shards;
    return busiest * demand->traffic.rate_per_s / NS_PER_S;
}

/* A ping waits at both ends, so half the node timeout at each. */
static double give_up_limit_ns(const struct demand *demand, int64_t node_timeout_ns)
{
    const struct client_settings *client = &demand->client;
    int64_t shortest_ns = MIN(node_timeout_ns / 2, demand->late_ns);
    if (client->timeouts.attempt_ns)
        shortest_ns = MIN(shortest_ns, client->timeouts.attempt_ns);
    return (double)(client->timeouts.deadline_ns ? MIN(shortest_ns, client->timeouts.deadline_ns)
                                                 : shortest_ns);
}

/* At least (E[exp(decay * service)] - 1) / decay: the mean, and the rest rounded up in bands. */
static double effective_service_ns(const struct distribution *service, double decay_per_ns)
{
    double sum_ns = distribution_mean_ns(service);
    for (int band = 1; band <= HALVINGS; band++) {
        double share = ldexp(1, -band);
        double exponent = decay_per_ns * distribution_quantile_ns(service, 1 - share);
        sum_ns += share * (expm1(exponent) - exponent) / decay_per_ns;
    }
    return sum_ns;
}

double queueing_largest_lump(const struct demand *demand, const struct redis_settings *settings,
                             const struct slot_map *slots)
{
    const struct distribution *service = &demand->requests->service_time;
    double rate_per_ns = busiest_rate_per_ns(demand, (int)settings->shards, slots);
    double decay_per_ns = NEVER / give_up_limit_ns(demand, settings->node_timeout_ns);
    if (!(rate_per_ns * effective_service_ns(service, decay_per_ns) < 1))
        return 0;
    /* Lumps of one length L meet the bound if load * exp(decay * L) <= 1. */
    double mean_ns = distribution_mean_ns(service);
    return fmax(1, fmin(-log(rate_per_ns * mean_ns) / decay_per_ns, LONGEST_LUMP_NS) / mean_ns);
}
