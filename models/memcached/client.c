#include "models/memcached/client.h"

#include "models/client/backoff.h"

#define SECTION "memcached.client"
#define SECONDS(s)                                                                                 \
    {                                                                                              \
        DISTRIBUTION_CONSTANT, .scale_ns = (s)*1e9                                                 \
    }
#define BETWEEN(low_s, high_s)                                                                     \
    {                                                                                              \
        DISTRIBUTION_UNIFORM, .scale_ns = (low_s)*1e9, .shape = ((high_s) - (low_s)) * 1e9         \
    }

const char *const client_policy_presets[] = {"ideal",        "libmemcached", "pymemcache",
                                             "spymemcached", "twemproxy",    NULL};

/* The defaults of libmemcached 1.1.4, pymemcache 3.5.2, spymemcached 2.12.3 and twemproxy 0.5.0.
 * The failure limits of those that do not remap apply once they are told to. */
static const struct client_policy presets[] = {
    {.timeout_ns = TIMEOUT_IDEAL,
     .connect_timeout_ns = TIMEOUT_IDEAL,
     .failure_limit = 1,
     .eject_for = SECONDS(1),
     .takes_back = true,
     .placement = PLACEMENT_SLOTS},
    {.timeout_ns = 5 * NS_PER_S,
     .connect_timeout_ns = 4 * NS_PER_S,
     .retry_interval = BETWEEN(2, 3),
     .failure_limit = 5,
     .placement = PLACEMENT_MODULA},
    {.timeout_ns = TIME_NEVER,
     .connect_timeout_ns = TIME_NEVER,
     .retry_interval = SECONDS(1),
     .failure_limit = 3,
     .eject_for = BETWEEN(60, 120),
     .takes_back = true,
     .placement = PLACEMENT_RENDEZVOUS,
     .on_failure = ON_FAILURE_REHASH},
    {.timeout_ns = 2500 * NS_PER_MS,
     .connect_timeout_ns = 2500 * NS_PER_MS,
     .failure_limit = 1,
     .timeout_limit = 1000,
     .eject_for = SECONDS(2),
     .longest_ejection_ns = 30 * NS_PER_S,
     .takes_back = true,
     .reconnects_unseen = true,
     .placement = PLACEMENT_SPYMEMCACHED,
     .on_failure = ON_FAILURE_REHASH},
    {.timeout_ns = TIME_NEVER,
     .connect_timeout_ns = TIME_NEVER,
     .failure_limit = 2,
     .eject_for = SECONDS(30),
     .takes_back = true,
     .placement = PLACEMENT_TWEMPROXY},
};

#define FIELD(member) .offset = offsetof(struct client_policy, member)

const struct param client_policy_params[] = {
    {"preset", PARAM_CHOICE, FIELD(preset), .fallback = "ideal", .choices = client_policy_presets,
     .ideal = "a client that sees failures at once",
     .help = "The library whose defaults fill in the rest"},
    {"timeout", PARAM_DURATION, FIELD(timeout_ns), .min = 1,
     .help = "How long the client waits for a reply"},
    {"connect-timeout", PARAM_DURATION, FIELD(connect_timeout_ns), .min = 1,
     .help = "How long it waits for a node whose last request failed; if only `timeout` is given, "
             "that applies here too"},
    {"retry-interval", PARAM_DISTRIBUTION, FIELD(retry_interval),
     .help = "After a failure, how long requests to the node fail without being sent"},
    {"failure-limit", PARAM_COUNT, FIELD(failure_limit), .max = UINT16_MAX,
     .help = "The number of failures in a row after which a node is ejected; 0 for never"},
    {"timeout-limit", PARAM_COUNT, FIELD(timeout_limit), .min = 1, .max = UINT16_MAX,
     .help = "The number of timeouts in a row after which a node is ejected, if the client counts "
             "those separately"},
    {"eject-for", PARAM_DISTRIBUTION, FIELD(eject_for),
     .help = "How long an ejected node stays out"},
    {"longest-ejection", PARAM_DURATION, FIELD(longest_ejection_ns),
     .help = "Each further ejection in a row lasts twice as long, up to this limit; 0s for no "
             "doubling"},
    {"takes-back", PARAM_FLAG, FIELD(takes_back),
     .help = "Whether an ejected node is ever tried again"},
    {"reconnects-unseen", PARAM_FLAG, FIELD(reconnects_unseen),
     .help =
         "Whether an ejected node is tried in the background, so that no request has to find out"},
    {0},
};

const char *client_ejection_setting(const struct point *point)
{
    static const char *const settings[] = {"timeout-limit", "eject-for", "longest-ejection",
                                           "takes-back", "reconnects-unseen"};
    for (size_t i = 0; i < G_N_ELEMENTS(settings); i++)
        if (point_gives_in(point, SECTION, settings[i]))
            return settings[i];
    return NULL;
}

static bool check_ejection(const struct client_policy *policy, const struct point *point,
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
                           int written_on_failure, const struct point *point, GError **error)
{
    *policy = presets[written->preset];
    if (point_gives(point, "memcached.on-failure"))
        policy->on_failure = written_on_failure;
    if (policy->on_failure == ON_FAILURE_FAIL)
        policy->failure_limit = 0;
    if (point_gives_in(point, SECTION, "timeout"))
        policy->connect_timeout_ns = written->timeout_ns;
    policy->takes_back |= point_gives_in(point, SECTION, "eject-for");
    point_overlay(point, SECTION, client_policy_params, policy, written);
    return check_ejection(policy, point, error);
}

void health_eject(struct node_health *health, const struct client_policy *policy, int64_t now_ns,
                  struct random *random)
{
    int64_t spell_ns =
        policy->takes_back ? distribution_draw_ns(&policy->eject_for, random) : TIME_NEVER;
    if (policy->longest_ejection_ns > spell_ns)
        spell_ns = backoff_ns(spell_ns, policy->longest_ejection_ns, health->ejections);
    health->avoid_until_ns = MIN(now_ns + spell_ns, TIME_NEVER);
    health->ejections += health->ejections < UINT8_MAX;
    health->failures = health->timeouts = 0;
}

bool health_on_failure(struct node_health *health, const struct client_policy *policy,
                       bool timed_out, int64_t now_ns, struct random *random)
{
    health->failed_since_flush = true;
    if (now_ns < health->avoid_until_ns) /* It was sent before the client knew. */
        return false;
    bool apart = timed_out && policy->timeout_limit;
    uint16_t *count = apart ? &health->timeouts : &health->failures;
    *count += *count < UINT16_MAX;
    if (policy->failure_limit &&
        *count >= (apart ? policy->timeout_limit : policy->failure_limit)) {
        health_eject(health, policy, now_ns, random);
        return true;
    }
    if (policy->retry_interval.kind != DISTRIBUTION_ABSENT)
        health->avoid_until_ns = now_ns + distribution_draw_ns(&policy->retry_interval, random);
    return false;
}
