#include "models/redis/trial/quiet_risk.h"

#include <math.h>

/* A suspicion needs a ping to go unanswered for a whole timeout. So the ping or its pong takes half
 * of it: by a slow round trip, or by losing the first sending and every retry that fits (L3). */
static double unanswered_chance(const struct redis_settings *settings,
                                const struct network_config *network, int hosts)
{
    double half_ns = (double)settings->node_timeout_ns / 2 - 2.0 * (double)settings->tick_ns;
    if (half_ns <= 0)
        return 1;
    double slow = 0;
    double retry_ns = 0;
    for (uint32_t zone = 0; zone < 2; zone++) {
        const struct distribution *rtt = network_rtt(network, 0, zone);
        slow = fmax(slow, 1 - distribution_share_up_to(rtt, half_ns));
        retry_ns = fmax(retry_ns, 200.0 * NS_PER_MS + distribution_quantile_ns(rtt, 0.99));
    }
    double attempts = 1 + floor(log2(1 + (double)settings->node_timeout_ns / 2 / retry_ns));
    double segments = ceil((2400 + 104 * fmax(3, hosts / 10.0)) / (double)network->mtu_bytes);
    /* A retry fails if it or its acknowledgement is lost. */
    return fmin(1, 2 * (slow + segments * network->loss * pow(2 * network->loss, attempts - 1)));
}

struct quiet_risk quiet_risk(const struct redis_settings *settings,
                             const struct network_config *network, int hosts)
{
    double timeout_s = (double)settings->node_timeout_ns / NS_PER_S;
    double ping_interval_s =
        settings->ping_interval_ns ? (double)settings->ping_interval_ns / NS_PER_S : timeout_s / 2;
    double pings_per_s = 1 / ping_interval_s + 1.0 / fmax(1, hosts - 1); /* R11 and R9 */
    double pair_per_s = pings_per_s * unanswered_chance(settings, network, hosts);
    /* The smallest quorum is the likeliest: two primaries, within a report's life (R26). */
    double quorum_per_s =
        (double)settings->shards * 2 * pair_per_s * fmin(1, pair_per_s * 2 * timeout_s);
    return (struct quiet_risk){YEAR_S * hosts * (hosts - 1) * pair_per_s, YEAR_S * quorum_per_s};
}
