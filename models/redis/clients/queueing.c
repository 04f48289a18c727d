#include "models/redis/clients/queueing.h"

#include <math.h>

#include "models/client/queue_bound.h"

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

double queueing_largest_lump(const struct demand *demand, const struct redis_settings *settings,
                             const struct slot_map *slots)
{
    const struct distribution *service = &demand->requests->service_time;
    double rate_per_ns = busiest_rate_per_ns(demand, (int)settings->shards, slots);
    double limit_ns = give_up_limit_ns(demand, settings->node_timeout_ns);
    if (!queue_stays_under(service, rate_per_ns, limit_ns))
        return 0;
    /* Lumps of one length L meet the bound if load * exp(decay * L) <= 1. */
    double mean_ns = distribution_mean_ns(service), decay_per_ns = queue_decay_per_ns(limit_ns);
    return fmax(1, fmin(-log(rate_per_ns * mean_ns) / decay_per_ns, LONGEST_LUMP_NS) / mean_ns);
}
