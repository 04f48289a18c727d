#include "sim/world/network.h"

#include "sim/scenario/scenario.h"

#define FIELD(member) .offset = offsetof(struct network_config, member)

static const char *const syn_backoffs[] = {"linear", "exponential", NULL};

static const char *measured_loss(const void *section)
{
    const struct network_config *network = section;
    double probes = network->rtt.probes + network->cross_zone_rtt.probes;
    double answered = network->rtt.answered_probes + network->cross_zone_rtt.answered_probes;
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    return g_intern_string(
        g_ascii_formatd(text, sizeof text, "%.6g", network_loss_of_probes(probes, answered)));
}

const struct param network_params[] = {
    {"zones", PARAM_COUNT, FIELD(zones), .fallback = "1", .min = 1, .max = 1000,
     .ideal = "one zone", .help = "Availability zones, named zone-0, zone-1 and so on"},
    {"rtt", PARAM_DISTRIBUTION, FIELD(rtt), .fallback = "200us",
     .help = "Round-trip time within a zone"},
    {"cross-zone-rtt", PARAM_DISTRIBUTION, FIELD(cross_zone_rtt),
     .help = "Round-trip time between zones; rtt if absent"},
    {"loss", PARAM_PROBABILITY, FIELD(loss), .fallback = "0", .implied = measured_loss,
     .ideal = "no packet loss",
     .help = "Chance that a packet is dropped, in each direction; if absent, what any ping file of "
             "the round trips shows"},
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
