#include "models/memcached/sampling/races.h"

#include <math.h>

#include "models/client/backoff.h"
#include "sim/world/tcp.h"

double resends_ns(const struct network_config *network, double share)
{
    double late_ns = 0, chance = 2 * network->loss;
    for (uint32_t resend = 0; chance > 1 - share && resend <= TCP_MAX_TIMEOUTS; resend++) {
        late_ns += (double)backoff_ns(TCP_MIN_TIMEOUT_NS, TCP_MAX_TIMEOUT_NS, resend);
        chance *= network->loss;
    }
    return late_ns;
}

struct races races_of(const struct memcached_config *config)
{
    const struct network_config *network = &config->network;
    bool several_clients = config->workload.clients > 1;
    bool crosses = network->zones > 1 && is_given(&network->cross_zone_rtt);
    /* A value that is copied from a later mirror may land after the key's delete. */
    bool refills = config->memcached.reads == READS_FIRST_HIT && config->memcached.read_repair;
    bool overtakes =
        refills || network->rtt.kind != DISTRIBUTION_CONSTANT ||
        is_given(&config->origin.latency) ||
        (crosses && (several_clients || network->cross_zone_rtt.kind != DISTRIBUTION_CONSTANT));
    int64_t resolution_ns = config->memcached.timestamp_resolution_ns;
    /* A fill lands some round trips and a load after the read that missed. */
    double rounds =
        config->memcached.reads != READS_PARALLEL ? (double)config->memcached.mirrors : 1;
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
        {network->loss > 0, fill_ns + TCP_MIN_TIMEOUT_NS + resends_ns(network, 1 - 1e-6),
         TCP_MIN_TIMEOUT_NS},
        {resolution_ns > 1, (double)resolution_ns, (double)resolution_ns},
    };
    struct races races = {overtakes || network->loss > 0, 0, INFINITY};
    for (size_t i = 0; i < G_N_ELEMENTS(causes); i++) {
        races.window_ns += causes[i].applies ? causes[i].far_ns : 0;
        races.finest_ns = fmin(races.finest_ns, causes[i].applies ? causes[i].near_ns : INFINITY);
    }
    return races;
}
