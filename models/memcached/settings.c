#include "models/memcached/settings.h"

#include <math.h>

#include "models/keys/slots.h"
#include "sim/world/fault_plan.h"

#define WORDS(...)                                                                                 \
    (const char *const[])                                                                          \
    {                                                                                              \
        __VA_ARGS__, NULL                                                                          \
    }

static const struct param resize_params[] = {
    {"at", PARAM_DURATION, offsetof(struct resize, at_ns), .required = true,
     .help = "When the first client gets the new server list"},
    {"nodes", PARAM_COUNT, offsetof(struct resize, nodes), .required = true, .min = 1,
     .max = SLOT_COUNT, .help = "Servers in the new list; they are added to or taken from its end"},
    {"mirror", PARAM_COUNT, offsetof(struct resize, mirror), .min = 1, .max = MOST_MIRRORS,
     .help = "The mirror to resize, counted from 1; all of them if absent"},
    {"rollout", PARAM_DURATION, offsetof(struct resize, rollout_ns),
     .help = "The time over which the clients get the new list, one by one"},
    {0},
};

#define FIELD(member) .offset = offsetof(struct memcached_settings, member)

static const struct param memcached_params[] = {
    {"mirrors", PARAM_COUNT, FIELD(mirrors), .fallback = "2", .min = 1, .max = MOST_MIRRORS,
     .help = "The number of separate pools that each hold every key; they are placed in the zones "
             "in turn"},
    {"nodes", PARAM_COUNT, FIELD(nodes), .fallback = "1", .min = 1, .max = SLOT_COUNT,
     .help = "Servers in each mirror"},
    {"mirror-nodes", PARAM_NAMES, FIELD(mirror_nodes),
     .help = "The number of servers in each mirror, as a list, in place of `nodes`"},
    {"servers", PARAM_NAMES, FIELD(servers),
     .help = "The servers' names as the clients list them, mirror after mirror; `m1-n1` and so on "
             "if absent"},
    {"placement", PARAM_NAMES, FIELD(placement),
     .help = "How keys are placed on servers: a [scheme](placement.md#schemes) such as ketama, or "
             "a list with one for each mirror; the client's own scheme if absent"},
    {"client-placements", PARAM_NAMES, FIELD(client_placements),
     .help = "A list of schemes that are given to the clients in turn, in place of `placement`"},
    {"resize", PARAM_ENTRIES, FIELD(resizes), .members = resize_params,
     .entry_bytes = sizeof(struct resize),
     .help = "Changes to the number of servers, in order of time"},
    {"error-rate", PARAM_PROBABILITY, FIELD(error_rate),
     .help = "Chance that a request fails on one node under the whole load; a node's own chance is "
             "this times its share of the load"},
    {"service-time", PARAM_DISTRIBUTION, FIELD(service_time), .ideal = "no service time",
     .help = "How long a request keeps a node busy; a node serves one at a time"},
    {"bandwidth", PARAM_BANDWIDTH, FIELD(bandwidth_bits_per_s), .min = 1e3,
     .ideal = "unlimited bandwidth",
     .help = "The speed of each node's link in each direction; sets and hits queue for it"},
    {"memory", PARAM_SIZE, FIELD(memory_bytes), .min = 1, .ideal = "no eviction",
     .help = "The memory of each node; when it is full, the least recently used item is evicted"},
    {"item-size", PARAM_SIZE, FIELD(item_bytes), .min = 1,
     .help = "The size of one item, in memory and on a link"},
    {"ttl", PARAM_DURATION, FIELD(ttl_ns), .min = NS_PER_MS, .ideal = "no expiry",
     .help = "How long an item lasts once it is stored"},
    {"client", PARAM_SECTION, FIELD(client), .choices = client_policy_presets,
     .members = client_policy_params,
     .help = "The client library: a preset's name, or its settings"},
    {"on-failure", PARAM_CHOICE, FIELD(client.on_failure),
     .choices = WORDS("fail", "rehash", "gutter"),
     .help = "Where requests for an ejected node go: nowhere, to the other nodes, or to a gutter "
             "pool. The client's own if absent"},
    {"gutter-nodes", PARAM_COUNT, FIELD(gutter_nodes), .min = 1, .max = 1000,
     .help = "Servers in each mirror's gutter pool; 1 if absent"},
    {"gutter-ttl", PARAM_DURATION, FIELD(gutter_ttl_ns), .min = NS_PER_MS,
     .help = "How long an item lasts in the gutter; 10s if absent"},
    {"timestamp-resolution", PARAM_DURATION, FIELD(timestamp_resolution_ns), .fallback = "1ns",
     .min = 1, .max = NS_PER_HOUR, .ideal = "nanosecond timestamps",
     .help = "The resolution of the timestamps that are stored with values"},
    {"clock-drift", PARAM_PROBABILITY, FIELD(clock_drift), .max = 0.5,
     .help = "Each client's clock runs fast or slow by up to this share, from time 0"},
    {"reads", PARAM_CHOICE, FIELD(reads), .fallback = "parallel",
     .choices = WORDS("parallel", "in-turn", "first-hit"),
     .help =
         "Whether the mirrors are asked at once, one after another, or only until one has the key"},
    {"writes", PARAM_CHOICE, FIELD(client.writes),
     .choices = WORDS("all", "majority", "first", "none"),
     .help = "The mirrors whose replies a write waits for; it is sent to all. The client's own if "
             "absent"},
    {"replay-deletes", PARAM_DURATION, FIELD(replay_deletes_ns), .min = NS_PER_MS,
     .max = 24 * NS_PER_HOUR,
     .help = "If given, a delete that misses a key's node is logged, and tried at this interval "
             "until it arrives"},
    {"read-repair", PARAM_FLAG, FIELD(read_repair),
     .help = "A read writes the winning copy over the older or missing ones that it met"},
    {"tombstones", PARAM_FLAG, FIELD(tombstones),
     .help =
         "A delete writes a stamped marker, so a mirror that lacks a key no longer forces a miss"},
    {"leases", PARAM_FLAG, FIELD(leases),
     .help = "One client at a time may fill a missing key, and a write voids its lease"},
    {"warm-hit-rate", PARAM_PROBABILITY, FIELD(warm_hit_rate), .fallback = "90%",
     .help = "The hit rate that a node must reach over its latest 1,000 reads before a rollout "
             "counts it as warm"},
    {"flush-on-rejoin", PARAM_FLAG, FIELD(flush_on_rejoin),
     .help = "A client empties a node that has failed it before using it again"},
    {"replication-lag", PARAM_DISTRIBUTION, FIELD(replication_lag),
     .help = "If given, a client uses one mirror, and the servers pass writes to each other after "
             "this delay"},
    {0},
};

static const struct param origin_params[] = {
    {"latency", PARAM_DISTRIBUTION, offsetof(struct origin_settings, latency),
     .ideal = "an instant origin",
     .help = "The time from the database reading a value until the application has it"},
    {"capacity", PARAM_RATE, offsetof(struct origin_settings, capacity_per_s), .min = 1e-3,
     .ideal = "an origin of unlimited capacity",
     .help = "The rate of loads that the database can serve; further ones queue"},
    {"timeout", PARAM_DURATION, offsetof(struct origin_settings, timeout_ns), .min = 1,
     .max = NS_PER_HOUR,
     .help = "How long the application waits for a queued load, which the database still serves "
             "afterwards; 1s if absent"},
    {0},
};

#define SECTION(member) .offset = offsetof(struct memcached_config, member)

const struct param memcached_sections[] = {
    {"memcached", PARAM_SECTION, SECTION(memcached), .members = memcached_params,
     .help = "The mirrors and their clients"},
    {"origin", PARAM_SECTION, SECTION(origin), .members = origin_params,
     .help = "The database behind the cache"},
    {"network", PARAM_SECTION, SECTION(network), .members = network_params,
     .help = "Zones, links and clocks"},
    {"workload", PARAM_SECTION, SECTION(workload), .members = workload_params,
     .help = "The application's operations"},
    {"faults", PARAM_ENTRIES, SECTION(faults), .members = fault_params,
     .entry_bytes = sizeof(struct fault_config), .help = "What goes wrong"},
    {0},
};

/* A setting that makes sense only with, or only without, another. */
static const struct {
    const char *path, *other;
    bool needs_it;
} relations[] = {
    {"memcached.mirror-nodes", "memcached.nodes", false},
    {"memcached.client-placements", "memcached.placement", false},
    {"memcached.memory", "memcached.item-size", true},
    {"memcached.bandwidth", "memcached.item-size", true},
    {"memcached.gutter-nodes", "memcached.on-failure", true},
    {"memcached.gutter-ttl", "memcached.on-failure", true},
    {"memcached.replication-lag", "memcached.reads", false},
    {"memcached.replication-lag", "memcached.read-repair", false},
    {"memcached.replication-lag", "memcached.leases", false},
    {"memcached.replication-lag", "memcached.writes", false},
    {"memcached.replication-lag", "memcached.replay-deletes", false},
    {"origin.timeout", "origin.capacity", true},
    {"memcached.resize", "run.duration", true},
    {"memcached.clock-drift", "run.duration", true},
};

static bool check_faults(const struct memcached_config *config, const struct point *point,
                         GError **error)
{
    const struct fault_config *faults = config->faults.items;
    bool awaits_warmth = false;
    for (size_t i = 0; i < config->faults.count; i++) {
        g_autofree char *path = g_strconcat("faults.", faults[i].name, NULL);
        g_autofree char *returns = g_strconcat(path, ".returns", NULL);
        if (point_gives(point, returns) && faults[i].comeback == COMEBACK_NEW_IDENTITY)
            return point_refuse(
                point, returns, error,
                "a memcached node has no identity but its name; expected empty or with-data");
        if (faults[i].comeback == COMEBACK_NEW_ADDRESS)
            return point_refuse(
                point, returns, error,
                "a memcached node is known by its name alone; expected empty or with-data");
        if (faults[i].readiness == READY_SYNCED)
            return point_refuse(
                point, path, error,
                "a memcached node has nothing to sync with; use `wait-for: warm`, or `stagger`");
        awaits_warmth |= faults[i].readiness == READY_WARM;
        if (faults[i].readiness == READY_WARM && !point->run.duration_ns)
            return point_refuse(point, path, error,
                                "a node may never get warm, which leaves no steady state; give "
                                "run.duration, or wait with `stagger`");
        if (!point->run.duration_ns &&
            (!fault_config_recurs(&faults[i]) || !is_given(&faults[i].duration)))
            return point_refuse(point, path, error,
                                "a steady state needs faults that recur and end; give `for` and "
                                "either `every` or `period`, or give run.duration");
    }
    return awaits_warmth || !point_gives(point, "memcached.warm-hit-rate") ||
           point_refuse(point, "memcached.warm-hit-rate", error,
                        "no rollout has `wait-for: warm`; remove this");
}

bool memcached_check(const struct memcached_config *config, const struct point *point,
                     GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(relations); i++)
        if (point_gives(point, relations[i].path) &&
            point_gives(point, relations[i].other) != relations[i].needs_it)
            return point_refuse(point, relations[i].path, error,
                                relations[i].needs_it ? "give %s too"
                                                      : "this cannot be combined with %s; keep one",
                                relations[i].other);
    static const char *const unused[] = {"network.mtu", "network.syn-backoff"};
    for (size_t i = 0; i < G_N_ELEMENTS(unused); i++)
        if (point_gives(point, unused[i]))
            return point_refuse(
                point, unused[i], error,
                "a memcached request is one packet on an open connection; remove this");
    const struct memcached_settings *settings = &config->memcached;
    if (settings->item_bytes && !settings->memory_bytes && settings->bandwidth_bits_per_s == 0)
        return point_refuse(point, "memcached.item-size", error,
                            "give memcached.memory or memcached.bandwidth too");
    if (settings->memory_bytes && settings->memory_bytes < settings->item_bytes)
        return point_refuse(point, "memcached.memory", error,
                            "not one item fits; raise it, or lower memcached.item-size");
    return network_check(&config->network, point, error) && check_faults(config, point, error);
}

double slowest_round_trip_ns(const struct network_config *network, double share)
{
    uint32_t other_zone = network->zones > 1;
    return fmax(distribution_quantile_ns(&network->rtt, share),
                distribution_quantile_ns(network_rtt(network, 0, other_zone), share));
}
