#include "models/redis/clients/settings.h"

#include <string.h>

#include "models/redis/clients/presets.h"
#include "sim/scenario/scenario.h"
#include "sim/world/tcp.h"
#include "sim/yaml/names.h"

#define ON(name) ATTEMPT_ERROR_BIT(ATTEMPT_##name)

static const char *const routings[] = {"ideal", "random", "map", NULL};
static const char *const detours[] = {"never", "at-once", "after-reconnect", NULL};
static const char *const informants[] = {"any", "working", "all", NULL};
static const char *const jitters[] = {"none", "doubling", "deadline", "equal", NULL};
static const char *const error_names[] = {"moved",        "ask",        "tryagain",   "clusterdown",
                                          "readonly",     "noreplicas", "disconnect", "timeout",
                                          "pool-timeout", "reconnect",  NULL};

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
    {"timeout", PARAM_DURATION, FIELD(timeouts.attempt_ns), .max = NS_PER_HOUR,
     .help = "The timeout of each attempt; 0s for none"},
    {"deadline", PARAM_DURATION, FIELD(timeouts.deadline_ns), .max = NS_PER_HOUR,
     .help = "The timeout of all of a request's attempts together; 0s for none"},
    {"deadline-between-attempts", PARAM_FLAG, FIELD(deadline_between_attempts),
     .help = "Whether the deadline only prevents further attempts, and cuts no wait short"},
    {"connect-timeout", PARAM_DURATION, FIELD(timeouts.connect_ns), .max = NS_PER_HOUR,
     .help = "The timeout of a connect; 0s to use `timeout`, or without one the kernel's 127 s"},
    {"tcp-user-timeout", PARAM_DURATION, FIELD(timeouts.tcp_user_ns), .max = TCP_GIVE_UP_NS,
     .help = "TCP_USER_TIMEOUT: how long a request may go unacknowledged before TCP closes its "
             "connection; 0s for the kernel's 925 s"},
    {"keepalive", PARAM_DURATION, FIELD(timeouts.keepalive_ns), .max = 3 * NS_PER_HOUR,
     .help = "How long TCP keepalives take to close an idle connection to a silent host: the idle "
             "time, plus the probes times their interval; 0s for never"},
    {"silence-timeout", PARAM_DURATION, FIELD(timeouts.silence_ns), .max = NS_PER_HOUR,
     .help = "How long a connection may go without a reply that is due before the library closes "
             "it; 0s for ever"},
    {"attempts", PARAM_COUNT, FIELD(retry.attempts), .min = 1, .max = 10000,
     .help = "The most attempts that a request gets, including the first"},
    {"redirects", PARAM_COUNT, FIELD(redirects), .max = 10000,
     .help = "The most MOVED and ASK replies that one attempt follows"},
    {"redirects-use-attempts", PARAM_FLAG, FIELD(redirects_use_attempts),
     .help = "Whether each redirect also counts as an attempt"},
    {"retry-on", PARAM_NAMES, FIELD(retry_names),
     .help = "What is retried: any of tryagain, clusterdown, readonly, noreplicas, "
             "disconnect, timeout and pool-timeout"},
    {"retries-at-random", PARAM_FLAG, FIELD(retries_at_random),
     .help = "Whether a retry goes to a random primary"},
    {"queues-while-disconnected", PARAM_FLAG, FIELD(queues_while_disconnected),
     .help = "Whether requests wait for a node to be reconnected, instead of failing"},
    {"queue-timeout", PARAM_DURATION, FIELD(queue_timeout_ns), .max = NS_PER_HOUR,
     .help = "How long a request waits for a node to be reconnected; 0s to use `timeout`"},
    {"detours", PARAM_CHOICE, FIELD(detours), .choices = detours,
     .help = "When requests for a disconnected node start to go to another, which redirects them: "
             "never, at once, or after a reconnect has failed"},
    {"shares-connection", PARAM_FLAG, FIELD(shares_connection),
     .help = "Whether all requests to a node share one connection, which a timeout leaves open"},
    {"connections", PARAM_COUNT, FIELD(connections), .max = 1e6,
     .help = "The size of one client's pool of connections to one node; 0 for no limit"},
    {"pool-wait", PARAM_DURATION, FIELD(pool_wait_ns), .max = LONGEST_WAIT_NS,
     .help = "How long a request waits for a connection from a full pool before it times out; with "
             "0s it fails at once, and is not retried"},
    {"pool-serves-newest", PARAM_FLAG, FIELD(pool_serves_newest),
     .help = "Whether a free connection goes to the caller that has waited least, and not longest"},
    {"close-unlisted-after", PARAM_DURATION, FIELD(close_unlisted_ns), .max = NS_PER_HOUR,
     .help = "How soon the client closes its connections to a node that a refresh no longer "
             "lists; 0s for never"},
    {"failed-connects", PARAM_COUNT, FIELD(failed_connects), .max = 1e6,
     .help = "The failed connects in a row after which attempts fail at once, until the node is "
             "back; 0 for no limit"},
    {"redial", PARAM_DURATION, FIELD(redial_ns), .max = NS_PER_HOUR,
     .help = "How long an attempt keeps dialling a node that refuses"},
    {"backoff", PARAM_DURATION, FIELD(backoff_ns), .max = NS_PER_HOUR,
     .help = "The wait after a disconnect or a timeout, and after the first failed reconnect"},
    {"clusterdown-backoff", PARAM_DURATION, FIELD(clusterdown_backoff_ns), .max = NS_PER_HOUR,
     .help = "The wait after CLUSTERDOWN"},
    {"tryagain-backoff", PARAM_DURATION, FIELD(tryagain_backoff_ns), .max = NS_PER_HOUR,
     .help = "The wait after TRYAGAIN"},
    {"longest-backoff", PARAM_DURATION, FIELD(retry.longest_backoff_ns), .max = NS_PER_HOUR,
     .help = "The longest that any back-off may grow to; 0s for an hour"},
    {"jitter", PARAM_CHOICE, FIELD(retry.jitter), .choices = jitters,
     .help = "How a random wait is added. With `doubling`, its limit starts at the back-off and "
             "doubles with each retry. With `deadline`, it comes before a refresh, and its limit "
             "is the time left until the deadline divided by the square of the attempts left. "
             "With `equal`, the back-off doubles with each retry, and its second half is random"},
    {"backoff-spread", PARAM_DURATION, FIELD(retry.spread_ns), .max = NS_PER_HOUR,
     .help = "Every back-off is longer by a random time of up to this"},
    {"moved-patches-map", PARAM_FLAG, FIELD(moved_patches_map),
     .help = "Whether MOVED corrects that one slot in the map"},
    {"refresh-on", PARAM_NAMES, FIELD(refresh_names),
     .help =
         "What refreshes the map: any of moved, ask, tryagain, clusterdown, readonly, noreplicas, "
         "disconnect, timeout, pool-timeout and reconnect"},
    {"errors-per-refresh", PARAM_COUNT, FIELD(errors_per_refresh), .min = 1, .max = 10000,
     .help =
         "The number of disconnects and timeouts of one request after which the map is refreshed"},
    {"moves-per-refresh", PARAM_COUNT, FIELD(moves_per_refresh), .min = 1, .max = 10000,
     .help = "The number of MOVED replies after which the map is refreshed"},
    {"reconnects-before-refresh", PARAM_COUNT, FIELD(reconnects_before_refresh), .min = 1,
     .max = 10000, .help = "The first reconnect in a row that refreshes the map"},
    {"reconnect-refresh-gap", PARAM_DURATION, FIELD(reconnect_refresh_gap_ns), .max = NS_PER_HOUR,
     .help = "How long reconnects must have failed before each refresh that they cause"},
    {"refresh-every", PARAM_DURATION, FIELD(refresh_every_ns), .max = NS_PER_HOUR,
     .help = "The age at which a map in use is refreshed; 0s for never"},
    {"refresh-gap", PARAM_DURATION, FIELD(refresh_gap_ns), .max = NS_PER_HOUR,
     .help = "The least time between refreshes"},
    {"refresh-timeout", PARAM_DURATION, FIELD(refresh_timeout_ns), .max = NS_PER_HOUR,
     .help = "How long a refresh waits for each node that it asks; 0s to use `timeout`"},
    {"refresh-asks", PARAM_CHOICE, FIELD(refresh_asks), .choices = informants,
     .help = "Whom a refresh asks: `any` node, one after another until one answers; the same, but "
             "the `working` ones first; or `all` at once, waiting for the slowest"},
    {"refreshes-in-order", PARAM_FLAG, FIELD(refreshes_in_order),
     .help = "Whether a refresh starts at the first slot's primary, and not at a random node"},
    {"waits-for-refresh", PARAM_FLAG, FIELD(waits_for_refresh),
     .help = "Whether the request that starts a refresh waits for it"},
    {"follows-switch-master", PARAM_FLAG, FIELD(follows_switches),
     .help = "Whether the client subscribes to the sentinels, and moves to each new primary that "
             "they announce"},
    {"joins-refresh", PARAM_FLAG, FIELD(joins_refresh),
     .help = "Whether a request that would start a refresh waits for one that is under way"},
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
    {"wait-timeout", PARAM_DURATION, FIELD(wait_timeout_ns), .fallback = "1s", .max = NS_PER_HOUR,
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
    static const char not_queued[] =
        "this client does not reconnect in the background; set queues-while-disconnected";
    bool refreshes_on_reconnect = reconnects && client->refresh_on & ON(RECONNECT);
    const struct {
        const char *name;
        bool acts;
        const char *otherwise;
    } needs[] = {
        {"backoff",
         reconnects ||
             client->retry_on & (connection | ON(READONLY) | ON(NOREPLICAS) | ON(POOL_TIMEOUT)),
         not_retried},
        {"longest-backoff", reconnects || client->retry_on, not_retried},
        {"clusterdown-backoff", client->retry_on & ON(CLUSTERDOWN), not_retried},
        {"tryagain-backoff", client->retry_on & ON(TRYAGAIN), not_retried},
        {"jitter", client->retry_on || client->retry.jitter == JITTER_NONE, not_retried},
        {"retries-at-random", client->retry_on || !client->retries_at_random, not_retried},
        {"backoff-spread", reconnects || client->retry_on, not_retried},
        {"queue-timeout", reconnects, not_queued},
        {"detours", reconnects || !client->detours, not_queued},
        {"pool-serves-newest", client->pool_wait_ns || !client->pool_serves_newest,
         "no caller waits for a connection; set pool-wait"},
        {"pool-wait", client->connections, "this client's pool has no limit; set connections"},
        {"deadline-between-attempts",
         client->timeouts.deadline_ns || !client->deadline_between_attempts,
         "this client has no deadline; set one"},
        {"reconnects-before-refresh", refreshes_on_reconnect, not_refreshed},
        {"reconnect-refresh-gap", refreshes_on_reconnect, not_refreshed},
        {"close-unlisted-after", refreshes || !client->close_unlisted_ns, not_refreshed},
        {"refresh-asks", refreshes, not_refreshed},
        {"refreshes-in-order", client->refresh_asks != ASKS_ALL || !client->refreshes_in_order,
         "this client asks all nodes at once; change refresh-asks"},
        {"joins-refresh", client->waits_for_refresh || !client->joins_refresh,
         "this client waits for no refresh; set waits-for-refresh"},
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
    if (client->routing == ROUTING_IDEAL &&
        (strstr(name, "refresh") || strstr(name, "map") || strstr(name, "switch")))
        return "this client keeps no map; choose another preset, or set routing: map";
    if (client->routing == ROUTING_IDEAL &&
        (strstr(name, "connect") || strstr(name, "-timeout") || g_str_equal(name, "keepalive")))
        return "this client never waits for a silent node; choose another preset";
    if (g_str_equal(name, "read-from") && client->read_from && client->routing == ROUTING_RANDOM)
        return "this client does not know which node has a key; choose another preset";
    if (g_str_equal(name, "attempts") && client->retry.attempts > 1 && !client->retry_on &&
        !client->redirects_use_attempts)
        return "this client retries nothing; add retry-on, as in [clusterdown, disconnect, "
               "timeout]";
    if (g_str_equal(name, "retry-on") && client->retry_on && client->retry.attempts == 1)
        return "this client makes one attempt; raise attempts";
    if (g_str_equal(name, "jitter") && client->retry.jitter == JITTER_DEADLINE &&
        !client->timeouts.deadline_ns)
        return "this client has no deadline to share out; set one";
    return lacks_its_cause(client, name);
}

bool client_resolve(struct client_settings *client, const struct client_settings *given,
                    const struct point *point, GError **error)
{
    *client = *preset_settings(given->preset);
    client->preset = given->preset;
    client->errors_per_refresh = MAX(client->errors_per_refresh, 1);
    client->moves_per_refresh = MAX(client->moves_per_refresh, 1);
    client->reconnects_before_refresh = MAX(client->reconnects_before_refresh, 1);
    point_overlay(point, "redis.client", client_params, client, given);
    if (!client->retry.longest_backoff_ns)
        client->retry.longest_backoff_ns = NS_PER_HOUR;
    if (client->refresh_every_ns)
        client->refresh_gap_ns = MIN(client->refresh_gap_ns, client->refresh_every_ns);
    unsigned errors = ON(TRYAGAIN) | ON(READONLY) | ON(NOREPLICAS) | ON(CLUSTERDOWN) |
                      ON(DISCONNECT) | ON(TIMEOUT) | ON(POOL_TIMEOUT);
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
