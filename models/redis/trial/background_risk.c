#include "models/redis/trial/background_risk.h"

#include <math.h>

/* A suspicion needs a ping to go unanswered for a whole timeout. So the ping or its pong takes half
 * of it: by a slow round trip, or by losing the first sending and every retry that fits (L3). */
double unanswered_chance(const struct network_config *network, int64_t timeout_ns, int64_t slack_ns,
                         double bytes)
{
    double half_ns = (double)timeout_ns / 2 - (double)slack_ns;
    if (half_ns <= 0)
        return 1;
    double slow = 0;
    double retry_ns = 0;
    for (uint32_t zone = 0; zone < 2; zone++) {
        const struct distribution *rtt = network_rtt(network, 0, zone);
        slow = fmax(slow, 1 - distribution_share_up_to(rtt, half_ns));
        retry_ns = fmax(retry_ns, 200.0 * NS_PER_MS + distribution_quantile_ns(rtt, 0.99));
    }
    double attempts = 1 + floor(log2(1 + (double)timeout_ns / 2 / retry_ns));
    double segments = ceil(bytes / (double)network->mtu_bytes);
    /* A retry fails if it or its acknowledgement is lost. */
    return fmin(1, 2 * (slow + segments * network->loss * pow(2 * network->loss, attempts - 1)));
}
