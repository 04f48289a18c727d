#include "sim/world/network.h"

#include "sim/scenario/scenario.h"

#define FIELD(member) .offset = offsetof(struct network_config, member)

static const char *const syn_backoffs[] = {"linear", "exponential", NULL};

const struct param network_params[] = {
    {"zones", PARAM_COUNT, FIELD(zones), .fallback = "1", .min = 1, .max = 1000,
     .ideal = "one zone", .help = "Availability zones, named zone-0, zone-1 and so on"},
    {"rtt", PARAM_DISTRIBUTION, FIELD(rtt), .fallback = "200us",
     .help = "Round-trip time within a zone"},
    {"cross-zone-rtt", PARAM_DISTRIBUTION, FIELD(cross_zone_rtt),
     .help = "Round-trip time between zones; rtt if absent"},
    {"loss", PARAM_PROBABILITY, FIELD(loss), .fallback = "0", .ideal = "no packet loss",
     .help = "Chance that a packet is dropped, in each direction"},
    {"mtu", PARAM_COUNT, FIELD(mtu_bytes), .fallback = "1500", .min = 576, .max = 65536,
     .help = "Largest packet in bytes; a longer message has more packets to lose"},
    {"clock-skew", PARAM_DURATION, FIELD(clock_skew_ns), .fallback = "0s", .max = NS_PER_DAY,
     .ideal = "perfect clocks", .help = "Each host's clock is off by up to this much, either way"},
    {"syn-backoff", PARAM_CHOICE, FIELD(syn_backoff), .fallback = "linear", .choices = syn_backoffs,
     .help = "How a connect is retried: every second at first, as from Linux 6.5, or at doubling "
             "intervals, as before it"},
    {0},
};

bool network_check(const struct network_config *network, const struct point *point, GError **error)
{
    /* A sweep over zones may well include 1, so only a missing `zones` is a mistake. */
    if (network->cross_zone_rtt.kind != DISTRIBUTION_ABSENT && !point_gives(point, "network.zones"))
        return point_refuse(point, "network.cross-zone-rtt", error,
                            "there is only one zone; set network.zones to 2 or more");
    return true;
}

int64_t network_clock_offset_ns(const struct network_config *network, struct random *random)
{
    if (network->clock_skew_ns == 0)
        return 0;
    return (int64_t)((2 * random_unit(random) - 1) * (double)network->clock_skew_ns);
}
