#include "models/memcached/settings.h"

#include <math.h>

#include "models/keys/slots.h"

#define FIELD(member) .offset = offsetof(struct memcached_settings, member)
#define ONLY(word)                                                                                 \
    .fallback = (word), .choices = (const char *const[])                                           \
    {                                                                                              \
        (word), NULL                                                                               \
    }

static const struct param memcached_params[] = {
    {"mirrors", PARAM_COUNT, FIELD(mirrors), .fallback = "2", .min = 1, .max = MOST_MIRRORS,
     .help = "Separate clusters that each hold every key; mirror i is in zone i mod `zones`"},
    {"nodes", PARAM_COUNT, FIELD(nodes), .fallback = "1", .min = 1, .max = SLOT_COUNT,
     .help = "Servers in each mirror"},
    {"placement", PARAM_CHOICE, FIELD(placement), ONLY("slots"),
     .help = "How a key finds its node: each owns a contiguous range of hash slots"},
    {"error-rate", PARAM_PROBABILITY, FIELD(error_rate), .fallback = "0",
     .ideal = "no request errors",
     .help = "Chance that a request fails on one node under the whole load; a node's own chance is "
             "this times its share of the load"},
    {"timestamp-resolution", PARAM_DURATION, FIELD(timestamp_resolution_ns), .fallback = "1ns",
     .min = 1, .max = 3600.0 * NS_PER_S, .ideal = "nanosecond timestamps",
     .help = "The tick of the timestamps written beside values"},
    {"client", PARAM_CHOICE, FIELD(client), ONLY("ideal"),
     .ideal = "a client that tries every request and never remaps",
     .help = "The client library: it tries every request, on all mirrors at once"},
    {"on-failure", PARAM_CHOICE, FIELD(on_failure), ONLY("fail"),
     .help = "What becomes of a failed request: it is not sent elsewhere"},
    {0},
};

const struct param memcached_sections[] = {
    {"memcached", PARAM_SECTION, offsetof(struct memcached_config, memcached),
     .members = memcached_params, .help = "The mirrors and their client"},
    {"network", PARAM_SECTION, offsetof(struct memcached_config, network),
     .members = network_params, .help = "Zones, links and clocks"},
    {"workload", PARAM_SECTION, offsetof(struct memcached_config, workload),
     .members = workload_params, .help = "The application's operations"},
    {0},
};

bool memcached_check(const struct memcached_config *config, const struct point *point,
                     GError **error)
{
    static const char *const packet_settings[] = {"network.loss", "network.mtu",
                                                  "network.syn-backoff"};
    for (size_t i = 0; i < G_N_ELEMENTS(packet_settings); i++)
        if (point_gives(point, packet_settings[i]))
            return point_refuse(point, packet_settings[i], error,
                                "the memcached model does not follow packets; remove this, and "
                                "give failed requests as memcached.error-rate");
    return network_check(&config->network, point, error) &&
           workload_check(&config->workload, point, error);
}

double slowest_round_trip_ns(const struct network_config *network, double share)
{
    uint32_t other_zone = network->zones > 1;
    return fmax(distribution_quantile_ns(&network->rtt, share),
                distribution_quantile_ns(network_rtt(network, 0, other_zone), share));
}
