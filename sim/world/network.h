/* network.h: the `network` section, and the draws that need no world. */
#pragma once
#include <math.h>

#include "sim/base/error.h"
#include "sim/kernel/distribution.h"
#include "sim/settings/param.h"

struct point;

enum syn_backoff { SYN_BACKOFF_LINEAR, SYN_BACKOFF_EXPONENTIAL };

struct network_config {
    int64_t zones;
    struct distribution rtt, cross_zone_rtt; /* The second is absent if it equals the first. */
    double loss;
    int64_t mtu_bytes;
    int64_t clock_skew_ns;
    int syn_backoff; /* enum syn_backoff */
};

/* The members of a PARAM_SECTION named "network". */
extern const struct param network_params[];

/* Refuses settings that could have no effect. */
bool network_check(const struct network_config *network, const struct point *point, GError **error);

/* A probe is answered only if two packets arrive. */
static inline double network_loss_of_probes(double sent, double answered)
{
    return answered < sent ? 1 - sqrt(answered / sent) : 0;
}

static inline const struct distribution *network_rtt(const struct network_config *network,
                                                     uint32_t from_zone, uint32_t to_zone)
{
    bool crosses = from_zone != to_zone && network->cross_zone_rtt.kind != DISTRIBUTION_ABSENT;
    return crosses ? &network->cross_zone_rtt : &network->rtt;
}

/* The share of round trips that take longer than this, between zones picked at random. */
static inline double network_late_share(const struct network_config *network, int64_t limit_ns)
{
    double within = 1.0 / (double)network->zones;
    return within * distribution_share_above(&network->rtt, (double)limit_ns) +
           (1 - within) * distribution_share_above(network_rtt(network, 0, 1), (double)limit_ns);
}

static inline int64_t network_round_trip_ns(const struct network_config *network,
                                            uint32_t from_zone, uint32_t to_zone,
                                            struct random *random)
{
    const struct distribution *rtt = network_rtt(network, from_zone, to_zone);
    return rtt->kind == DISTRIBUTION_CONSTANT ? (int64_t)rtt->scale_ns
                                              : distribution_draw_ns(rtt, random);
}

/* Half of a round trip. Two such draws have the mean of `rtt` but a thinner tail, so halve one
 * round trip instead where a request and its reply are handled together. */
static inline int64_t network_one_way_ns(const struct network_config *network, uint32_t from_zone,
                                         uint32_t to_zone, struct random *random)
{
    return network_round_trip_ns(network, from_zone, to_zone, random) / 2;
}

/* What one host's clock adds to true time: uniform within `clock-skew` either way. */
int64_t network_clock_offset_ns(const struct network_config *network, struct random *random);
