#include "models/redis/clients/settings.h"

#include <string.h>

#include "sim/scenario/scenario.h"
#include "sim/yaml/names.h"

#define MS(count) ((count)*NS_PER_MS)
#define SECONDS(count) ((count)*NS_PER_S)
#define ON(name) ATTEMPT_ERROR_BIT(ATTEMPT_##name)
#define HOUR_NS (3600.0 * NS_PER_S)

const char *const client_presets[] = {"ideal",   "naive",    "lettuce-6", "lettuce-7", "jedis",
                                      "ioredis", "go-redis", "redis-py",  NULL};

#define LETTUCE                                                                                    \
    .routing = ROUTING_MAP, .timeout_ns = SECONDS(60), .deadline_ns = SECONDS(60), .attempts = 1,  \
    .redirects = 5, .queues_while_disconnected = true, .shares_connection = true,                  \
    .backoff_ns = MS(1), .longest_backoff_ns = SECONDS(30)

/* In the order of client_presets. docs/reference/redis-clients.md gives the versions that they
 * describe. */
static const struct client_settings presets[] = {
    {.routing = ROUTING_IDEAL, .attempts = 1, .redirects = 16},
    {.routing = ROUTING_RANDOM,
     .timeout_ns = SECONDS(2),
     .attempts = 1,
     .redirects = 5,
     .refresh_on = ON(DISCONNECT) | ON(TIMEOUT)},
    {LETTUCE, .refresh_gap_ns = SECONDS(30)},
    {LETTUCE, .refresh_gap_ns = SECONDS(5), .refresh_on = ON(MOVED) | ON(ASK) | ON(RECONNECT)},
    {.routing = ROUTING_MAP,
     .timeout_ns = SECONDS(2),
     .deadline_ns = SECONDS(10),
     .attempts = 5,
     .redirects = 5,
     .redirects_use_attempts = true,
     .retry_on = ON(DISCONNECT) | ON(TIMEOUT),
     .jitter = JITTER_DEADLINE,
     .refresh_on = ON(MOVED) | ON(DISCONNECT) | ON(TIMEOUT),
     .errors_per_refresh = 2,
     .waits_for_refresh = true},
    {.routing = ROUTING_MAP,
     .attempts = 17,
     .redirects = 16,
     .redirects_use_attempts = true,
     .retry_on = ON(TRYAGAIN) | ON(CLUSTERDOWN) | ON(DISCONNECT),
     .retries_at_random = true,
     .shares_connection = true,
     .backoff_ns = MS(100),
     .clusterdown_backoff_ns = MS(100),
     .tryagain_backoff_ns = MS(100),
     .moved_patches_map = true,
     .refresh_on = ON(MOVED) | ON(CLUSTERDOWN) | ON(DISCONNECT),
     .refresh_timeout_ns = SECONDS(1)},
    {.routing = ROUTING_MAP,
     .timeout_ns = SECONDS(5),
     .attempts = 4,
     .redirects = 3,
     .redirects_use_attempts = true,
     .retry_on = ON(TRYAGAIN) | ON(CLUSTERDOWN) | ON(DISCONNECT) | ON(TIMEOUT),
     .redial_ns = MS(400),
     .backoff_ns = MS(10),
     .clusterdown_backoff_ns = MS(10),
     .tryagain_backoff_ns = MS(10),
     .longest_backoff_ns = SECONDS(1),
     .jitter = JITTER_DOUBLING,
     .refresh_on = ON(MOVED) | ON(ASK),
     .refresh_every_ns = SECONDS(60),
     .refresh_gap_ns = MS(200)},
    {.routing = ROUTING_MAP,
     .timeout_ns = SECONDS(5),
     .attempts = 11,
     .connections = 100,
     .redirects = 15,
     .retry_on = ON(TRYAGAIN) | ON(CLUSTERDOWN) | ON(DISCONNECT) | ON(TIMEOUT),
     .clusterdown_backoff_ns = MS(250),
     .tryagain_backoff_ns = MS(40),
     .moved_patches_map = true,
     .refresh_on = ON(MOVED) | ON(CLUSTERDOWN) | ON(DISCONNECT) | ON(TIMEOUT),
     .moves_per_refresh = 5,
     .refreshes_in_order = true,
     .waits_for_refresh = true},
};
_Static_assert(G_N_ELEMENTS(presets) + 1 == G_N_ELEMENTS(client_presets), "a name for each preset");

static const char *const routings[] = {"ideal", "random", "map", NULL};
static const char *const jitters[] = {"none", "doubling", "deadline", NULL};
static const char *const error_names[] = {"moved",       "ask",       "tryagain",
                                          "clusterdown", "readonly",  "disconnect",
                                          "timeout",     "reconnect", NULL};

#define FIELD(member) .offset = offsetof(struct client_settings, member)

static const char *const read_sources[] = {"primary", "replica", "nearest", NULL};

const struct param client_params[] = {
    {"preset", PARAM_CHOICE, FIELD(preset), .choices = client_presets,
     .help = "The library whose defaults the other settings override"},
    {"routing", PARAM_CHOICE, FIELD(routing), .choices = routings,
     .help = "Where a request goes first: to its true owner, to any primary, or by a cached map"},
    {"read-from", PARAM_CHOICE, FIELD(read_from), .choices = read_sources,
     .help = "Where a read goes: to the primary, to a replica if there is one, or to a copy in the "
             "client's zone if there is one; primary if absent"},
    {"timeout", PARAM_DURATION, FIELD(timeout_ns), .max = HOUR_NS,
     .help = "The timeout of each attempt; 0s for none"},
    {"deadline", PARAM_DURATION, FIELD(deadline_ns), .max = HOUR_NS,
     .help = "The timeout of all of a request's attempts together; 0s for none"},
    {"attempts", PARAM_COUNT, FIELD(attempts), .min = 1, .max = 10000,
     .help = "The most attempts that a request gets, including the first"},
    {"redirects", PARAM_COUNT, FIELD(redirects), .max = 10000,
     .help = "The most MOVED and ASK replies that one attempt follows"},
    {"redirects-use-attempts", PARAM_FLAG, FIELD(redirects_use_attempts),
     .help = "Whether each redirect also counts as an attempt"},
    {"retry-on", PARAM_NAMES, FIELD(retry_names),
     .help = "What is retried: any of tryagain, clusterdown, disconnect and timeout"},
    {"retries-at-random", PARAM_FLAG, FIELD(retries_at_random),
     .help = "Whether a retry goes to a random node"},
    {"queues-while-disconnected", PARAM_FLAG, FIELD(queues_while_disconnected),
     .help = "Whether requests wait for a node to be reconnected, instead of failing"},
    {"shares-connection", PARAM_FLAG, FIELD(shares_connection),
     .help = "Whether all requests to a node share one connection, which a timeout leaves open"},
    {"connections", PARAM_COUNT, FIELD(connections), .max = 1e6,
     .help = "The most requests that one client lets wait for one node; further ones fail at once. "
             "0 for no limit"},
    {"redial", PARAM_DURATION, FIELD(redial_ns), .max = HOUR_NS,
     .help = "How long an attempt keeps dialling a node that refuses"},
    {"backoff", PARAM_DURATION, FIELD(backoff_ns), .max = HOUR_NS,
     .help = "The wait after a disconnect or a timeout, and before the first reconnect"},
    {"clusterdown-backoff", PARAM_DURATION, FIELD(clusterdown_backoff_ns), .max = HOUR_NS,
     .help = "The wait after CLUSTERDOWN"},
    {"tryagain-backoff", PARAM_DURATION, FIELD(tryagain_backoff_ns), .max = HOUR_NS,
     .help = "The wait after TRYAGAIN"},
    {"longest-backoff", PARAM_DURATION, FIELD(longest_backoff_ns), .max = HOUR_NS,
     .help = "The longest that any back-off may grow to; 0s for an hour"},
    {"jitter", PARAM_CHOICE, FIELD(jitter), .choices = jitters,
     .help = "How a random wait is added. With `doubling`, its limit starts at the back-off and "
             "doubles with each retry. With `deadline`, it comes before a refresh, and its limit "
             "is the time left until the deadline divided by the square of the attempts left"},
    {"moved-patches-map", PARAM_FLAG, FIELD(moved_patches_map),
     .help = "Whether MOVED corrects that one slot in the map"},
    {"refresh-on", PARAM_NAMES, FIELD(refresh_names),
     .help = "What refreshes the map: any of moved, ask, tryagain, clusterdown, disconnect, "
             "timeout and reconnect"},
    {"errors-per-refresh", PARAM_COUNT, FIELD(errors_per_refresh), .min = 1, .max = 10000,
     .help =
         "The number of disconnects and timeouts of one request after which the map is refreshed"},
    {"moves-per-refresh", PARAM_COUNT, FIELD(moves_per_refresh), .min = 1, .max = 10000,
     .help = "The number of MOVED replies after which the map is refreshed"},
    {"refresh-every", PARAM_DURATION, FIELD(refresh_every_ns), .max = HOUR_NS,
     .help = "The age at which a map in use is refreshed; 0s for never"},
    {"refresh-gap", PARAM_DURATION, FIELD(refresh_gap_ns), .max = HOUR_NS,
     .help = "The least time between refreshes"},
    {"refresh-timeout", PARAM_DURATION, FIELD(refresh_timeout_ns), .max = HOUR_NS,
     .help = "How long a refresh waits for each node that it asks; 0s to use `timeout`"},
    {"refreshes-in-order", PARAM_FLAG, FIELD(refreshes_in_order),
     .help = "Whether a refresh asks the first slot's primary first, unless that has just failed; "
             "otherwise it starts at a random node"},
    {"waits-for-refresh", PARAM_FLAG, FIELD(waits_for_refresh),
     .help = "Whether the request that starts a refresh waits for it"},
    {0},
};

#undef FIELD
#define FIELD(member) .offset = offsetof(struct request_settings, member)

const struct param request_params[] = {
    {"service-time", PARAM_DISTRIBUTION, FIELD(service_time),
     .help = "How long a request keeps a node's one thread busy; no time if absent"},
    {"write-size", PARAM_SIZE, FIELD(write_bytes), .fallback = "100", .min = 1, .max = 512e6,
     .help = "What a write adds to the replication stream"},
    {"multi-key-share", PARAM_PROBABILITY, FIELD(multi_key_share),
     .help = "Share of requests that name several keys"},
    {"keys-per-request", PARAM_COUNT, FIELD(keys_per_request), .fallback = "2", .min = 2,
     .max = MOST_KEYS_PER_REQUEST,
     .help = "The number of consecutive keys that a multi-key request names"},
    {"keys-per-tag", PARAM_COUNT, FIELD(keys_per_tag), .min = 1,
     .help = "The number of consecutive keys that share a hash tag; no tags if absent"},
    {"wait-replicas", PARAM_COUNT, FIELD(wait_replicas), .max = 15,
     .help = "Each write is followed by WAIT for this many replicas, and fails with fewer"},
    {"wait-timeout", PARAM_DURATION, FIELD(wait_timeout_ns), .fallback = "1s", .max = HOUR_NS,
     .help = "WAIT's timeout; 0s for none"},
    {0},
};

/* Leaves *bits alone if no list was given. */
static bool read_errors(const char *const *names, unsigned allowed, unsigned *bits,
                        const struct point *point, const char *path, GError **error)
{
    if (names)
        *bits = 0;
    for (; names && *names; names++) {
        int kind = names_find(error_names, *names);
        if (kind < 0) {
            g_autofree char *hint = names_hint(error_names, *names);
            return point_refuse(point, path, error, "unknown name '%s'; %s", *names, hint);
        }
        if (!(allowed & ATTEMPT_ERROR_BIT(kind)))
            return point_refuse(point, path, error,
                                "'%s' is not an error that can be retried; remove it", *names);
        *bits |= ATTEMPT_ERROR_BIT(kind);
    }
    return true;
}

/* Settings that act only on certain errors. */
static const char *lacks_its_cause(const struct client_settings *client, const char *name)
{
    unsigned connection = ON(DISCONNECT) | ON(TIMEOUT);
    bool refreshes = client->refresh_on || client->refresh_every_ns;
    bool reconnects = client->queues_while_disconnected;
    static const char not_retried[] =
        "this client does not retry the errors that it is for; add them to retry-on";
    static const char not_refreshed[] =
        "nothing that it is for refreshes this client's map; add that to refresh-on";
    const struct {
        const char *name;
        bool acts;
        const char *otherwise;
    } needs[] = {
        {"backoff", reconnects || client->retry_on & connection, not_retried},
        {"longest-backoff", reconnects || client->retry_on, not_retried},
        {"clusterdown-backoff", client->retry_on & ON(CLUSTERDOWN), not_retried},
        {"tryagain-backoff", client->retry_on & ON(TRYAGAIN), not_retried},
        {"jitter", client->retry_on || client->jitter == JITTER_NONE, not_retried},
        {"retries-at-random", client->retry_on || !client->retries_at_random, not_retried},
        {"errors-per-refresh", client->refresh_on & connection, not_refreshed},
        {"moves-per-refresh", client->refresh_on & ON(MOVED), not_refreshed},
        {"refresh-gap", refreshes, not_refreshed},
        {"refresh-timeout", refreshes, not_refreshed},
        {"refreshes-in-order", refreshes || !client->refreshes_in_order, not_refreshed},
        {"waits-for-refresh", client->refresh_on || !client->waits_for_refresh, not_refreshed},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(needs); i++)
        if (!needs[i].acts && g_str_equal(name, needs[i].name))
            return needs[i].otherwise;
    return NULL;
}

/* Why a setting that the user gave could have no effect on this client, or NULL. */
static const char *idle_because(const struct client_settings *client, const char *name)
{
    if (client->routing == ROUTING_IDEAL && (strstr(name, "refresh") || strstr(name, "map")))
        return "this client keeps no map; choose another preset, or set routing: map";
    if (client->routing == ROUTING_IDEAL && strstr(name, "connection"))
        return "this client never waits for a silent node; choose another preset";
    if (g_str_equal(name, "read-from") && client->read_from && client->routing == ROUTING_RANDOM)
        return "this client does not know which node has a key; choose another preset";
    if (g_str_equal(name, "attempts") && client->attempts > 1 && !client->retry_on &&
        !client->redirects_use_attempts)
        return "this client retries nothing; add retry-on, as in [clusterdown, disconnect, "
               "timeout]";
    if (g_str_equal(name, "retry-on") && client->retry_on && client->attempts == 1)
        return "this client makes one attempt; raise attempts";
    if (g_str_equal(name, "jitter") && client->jitter == JITTER_DEADLINE && !client->deadline_ns)
        return "this client has no deadline to share out; set one";
    return lacks_its_cause(client, name);
}

bool client_resolve(struct client_settings *client, const struct client_settings *given,
                    const struct point *point, GError **error)
{
    *client = presets[given->preset];
    client->preset = given->preset;
    client->errors_per_refresh = MAX(client->errors_per_refresh, 1);
    client->moves_per_refresh = MAX(client->moves_per_refresh, 1);
    point_overlay(point, "redis.client", client_params, client, given);
    if (!client->longest_backoff_ns)
        client->longest_backoff_ns = SECONDS(3600);
    if (client->refresh_every_ns)
        client->refresh_gap_ns = MIN(client->refresh_gap_ns, client->refresh_every_ns);
    unsigned errors = ON(TRYAGAIN) | ON(READONLY) | ON(CLUSTERDOWN) | ON(DISCONNECT) | ON(TIMEOUT);
    if (!read_errors(client->retry_names, errors, &client->retry_on, point, "redis.client.retry-on",
                     error) ||
        !read_errors(client->refresh_names, ~0U, &client->refresh_on, point,
                     "redis.client.refresh-on", error))
        return false;
    for (const struct param *param = client_params; param->name; param++) {
        const char *reason = idle_because(client, param->name);
        if (reason && point_gives_in(point, "redis.client", param->name)) {
            g_autofree char *path = g_strconcat("redis.client.", param->name, NULL);
            return point_refuse(point, path, error, "%s", reason);
        }
    }
    return true;
}
