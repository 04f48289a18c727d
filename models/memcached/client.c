#include "models/memcached/client.h"

#define SECTION "memcached.client"
#define SECONDS(s)                                                                                 \
    {                                                                                              \
        DISTRIBUTION_CONSTANT, .scale_ns = (s)*1e9                                                 \
    }
#define BETWEEN(low_s, high_s)                                                                     \
    {                                                                                              \
        DISTRIBUTION_UNIFORM, .scale_ns = (low_s)*1e9, .shape = ((high_s) - (low_s)) * 1e9         \
    }

const char *const client_policy_presets[] = {
    "ideal", "libmemcached", "pymemcache", "spymemcached",    "twemproxy",
    "dalli", "gomemcache",   "mcrouter",   "memcached-proxy", NULL};

/* The limits of those that eject no node by default apply once they are told to. */
static const struct client_policy presets[] = {
    {.timeout_ns = TIMEOUT_IDEAL,
     .connect_timeout_ns = TIMEOUT_IDEAL,
     .health = {.failure_limit = 1, .eject_for = SECONDS(1), .takes_back = true},
     .placement = PLACEMENT_SLOTS},
    {.release = "libmemcached 1.1.4",
     .timeout_ns = 5 * NS_PER_S,
     .connect_timeout_ns = 4 * NS_PER_S,
     .health = {.retry_interval = BETWEEN(2, 3),
                .failure_limit = 5,
                .counts_only_connects = true,
                .probation_limit = 1},
     .placement = PLACEMENT_MODULA},
    {.release = "pymemcache 3.5.2",
     .timeout_ns = TIME_NEVER,
     .connect_timeout_ns = TIME_NEVER,
     .health = {.retry_interval = SECONDS(1),
                .failure_limit = 3,
                .eject_for = SECONDS(60),
                .probation_limit = 2,
                .returns_in_rounds = true,
                .takes_back = true},
     .placement = PLACEMENT_RENDEZVOUS,
     .on_failure = ON_FAILURE_REHASH,
     .writes = WRITES_NONE},
    {.release = "spymemcached 2.12.3",
     .timeout_ns = 2500 * NS_PER_MS,
     .connect_timeout_ns = 2500 * NS_PER_MS,
     .health = {.failure_limit = 1,
                .timeout_limit = 1000,
                .eject_for = SECONDS(2),
                .longest_ejection_ns = 30 * NS_PER_S,
                .takes_back = true,
                .reconnects_unseen = true},
     .placement = PLACEMENT_JAVA_MODULA,
     .on_failure = ON_FAILURE_REHASH},
    {.release = "twemproxy 0.5.0",
     .timeout_ns = TIME_NEVER,
     .connect_timeout_ns = TIME_NEVER,
     .health = {.failure_limit = 2,
                .counts_connections = true,
                .eject_for = SECONDS(30),
                .takes_back = true},
     .placement = PLACEMENT_TWEMPROXY},
    /* It tries again for as long as any server is left. */
    {.release = "Dalli 5.0.6",
     .timeout_ns = NS_PER_S,
     .connect_timeout_ns = NS_PER_S,
     .retries = 10,
     .retry_delay_ns = 100 * NS_PER_MS,
     .health =
         {.failure_limit = 2, .eject_for = SECONDS(30), .takes_back = true, .probation_limit = 1},
     .always_ejects = true,
     .placement = PLACEMENT_DALLI,
     .on_failure = ON_FAILURE_REHASH},
    {.release = "gomemcache of 2025-04-03",
     .timeout_ns = 500 * NS_PER_MS,
     .connect_timeout_ns = 500 * NS_PER_MS,
     .placement = PLACEMENT_CRC32_MODULA},
    {.release = "mcrouter 2026.08.17",
     .timeout_ns = NS_PER_S,
     .connect_timeout_ns = NS_PER_S,
     .health = {.failure_limit = 1,
                .timeout_limit = 3,
                .eject_for = SECONDS(10),
                .longest_ejection_ns = 60 * NS_PER_S,
                .ejection_growth = 1.5,
                .least_jitter = 0.05,
                .most_jitter = 0.5,
                .takes_back = true,
                .reconnects_unseen = true,
                .probe_needs_reply = true},
     .always_ejects = true,
     .placement = PLACEMENT_CH3},
    /* It reconnects without a pause, so one refusal uses up all four tries. */
    {.release = "memcached 1.6.45's proxy",
     .timeout_ns = 3 * NS_PER_S,
     .connect_timeout_ns = 5 * NS_PER_S,
     .health = {.failure_limit = 1,
                .timeout_limit = 4,
                .counts_connections = true,
                .eject_for = SECONDS(3),
                .takes_back = true,
                .reconnects_unseen = true,
                .probe_needs_reply = true},
     .always_ejects = true,
     .placement = PLACEMENT_JUMP},
};
G_STATIC_ASSERT(G_N_ELEMENTS(presets) + 1 == G_N_ELEMENTS(client_policy_presets));

#define FIELD(member) .offset = offsetof(struct client_policy, member)

const struct param client_policy_params[] = {
    {"preset", PARAM_CHOICE, FIELD(preset), .fallback = "ideal", .choices = client_policy_presets,
     .ideal = "a client that sees failures at once",
     .help = "The library or proxy whose defaults fill in the rest"},
    {"timeout", PARAM_DURATION, FIELD(timeout_ns), .min = 1,
     .help = "How long the client waits for a reply"},
    {"connect-timeout", PARAM_DURATION, FIELD(connect_timeout_ns), .min = 1,
     .help =
         "How long it waits to connect, which it must after a failure; if only `timeout` is given, "
         "that applies here too"},
    {"retries", PARAM_COUNT, FIELD(retries), .max = 100,
     .help = "How often a failed request is sent again, to wherever its key then belongs"},
    {"retry-delay", PARAM_DURATION, FIELD(retry_delay_ns), .max = NS_PER_HOUR,
     .help = "The wait before a retry, unless the failure has ejected the node"},
    {"retry-interval", PARAM_DISTRIBUTION, FIELD(health.retry_interval),
     .help = "After a failure, how long requests to the node fail without being sent"},
    {"failure-limit", PARAM_COUNT, FIELD(health.failure_limit), .max = UINT16_MAX,
     .help = "The number of failures in a row after which a node is ejected; 0 for never"},
    {"timeout-limit", PARAM_COUNT, FIELD(health.timeout_limit), .min = 1, .max = UINT16_MAX,
     .help = "The number of timeouts in a row after which a node is ejected, if the client counts "
             "those separately"},
    {"counts-connections", PARAM_FLAG, FIELD(health.counts_connections),
     .help = "Whether requests that were waiting together count as one timeout"},
    {"counts-only-connects", PARAM_FLAG, FIELD(health.counts_only_connects),
     .help = "Whether a timeout or a reset merely closes the connection, so that only a failure to "
             "open one counts"},
    {"eject-for", PARAM_DISTRIBUTION, FIELD(health.eject_for),
     .help = "How long an ejected node stays out"},
    {"longest-ejection", PARAM_DURATION, FIELD(health.longest_ejection_ns),
     .help = "Each further ejection in a row lasts longer, up to this limit; 0s keeps them equal"},
    {"ejection-growth", PARAM_NUMBER, FIELD(health.ejection_growth), .min = 1, .max = 10,
     .help = "The factor by which ejections grow; 2 unless the preset has its own"},
    {"takes-back", PARAM_FLAG, FIELD(health.takes_back),
     .help = "Whether an ejected node is ever tried again"},
    {"returns-in-rounds", PARAM_FLAG, FIELD(health.returns_in_rounds),
     .help = "Whether the client looks at its ejected nodes only once in each `eject-for`, so that "
             "one may stay out twice as long"},
    {"probation-limit", PARAM_COUNT, FIELD(health.probation_limit), .max = UINT16_MAX,
     .help = "A lower limit of failures for a node that has just been taken back; 0 for none"},
    {"reconnects-unseen", PARAM_FLAG, FIELD(health.reconnects_unseen),
     .help =
         "Whether an ejected node is tried in the background, so that no request has to find out"},
    {"probe-needs-reply", PARAM_FLAG, FIELD(health.probe_needs_reply),
     .help = "Whether a try in the background needs a reply, or only a connection, which a frozen "
             "node accepts"},
    {0},
};

const char *client_ejection_setting(const struct point *point)
{
    static const char *const settings[] = {
        "timeout-limit",     "counts-connections", "eject-for",         "longest-ejection",
        "ejection-growth",   "takes-back",         "returns-in-rounds", "probation-limit",
        "reconnects-unseen", "probe-needs-reply"};
    for (size_t i = 0; i < G_N_ELEMENTS(settings); i++)
        if (point_gives_in(point, SECTION, settings[i]))
            return settings[i];
    return NULL;
}

static bool check_ejection(const struct health_policy *policy, const struct point *point,
                           GError **error)
{
    const char *setting = client_ejection_setting(point);
    if (setting && !policy->failure_limit && !point_gives_in(point, SECTION, "failure-limit") &&
        !point_gives(point, "memcached.on-failure"))
        return point_refuse(point, SECTION, error,
                            "%s has no effect, since this client ejects no node; give "
                            "failure-limit, or memcached.on-failure",
                            setting);
    if (policy->failure_limit && policy->takes_back &&
        policy->eject_for.kind == DISTRIBUTION_ABSENT)
        return point_refuse(point, "memcached.client.takes-back", error,
                            "say when, as in eject-for: 10s");
    return true;
}

bool client_policy_resolve(struct client_policy *policy, const struct client_policy *written,
                           const struct point *point, GError **error)
{
    *policy = presets[written->preset];
    struct health_policy *health = &policy->health;
    if (point_gives(point, "memcached.on-failure"))
        policy->on_failure = written->on_failure;
    if (point_gives(point, "memcached.writes"))
        policy->writes = written->writes;
    if (policy->on_failure == ON_FAILURE_FAIL && !policy->always_ejects)
        health->failure_limit = 0;
    if (point_gives_in(point, SECTION, "timeout"))
        policy->connect_timeout_ns = written->timeout_ns;
    health->takes_back |= point_gives_in(point, SECTION, "eject-for");
    point_overlay(point, SECTION, client_policy_params, policy, written);
    health->ejection_growth = health->ejection_growth > 0 ? health->ejection_growth : 2;
    return check_ejection(health, point, error);
}
