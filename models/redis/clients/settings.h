/* settings.h: the `redis.client` and `redis.requests` sections. */
#pragma once
#include "models/client/retry.h"
#include "models/client/timeouts.h"
#include "sim/base/error.h"
#include "sim/kernel/distribution.h"
#include "sim/settings/param.h"

struct point;

/* What can come between a request and its answer. */
enum attempt_error {
    ATTEMPT_MOVED,
    ATTEMPT_ASK,
    ATTEMPT_TRYAGAIN,
    ATTEMPT_CLUSTERDOWN,
    ATTEMPT_READONLY,
    ATTEMPT_NOREPLICAS,
    ATTEMPT_DISCONNECT,
    ATTEMPT_TIMEOUT,
    ATTEMPT_POOL_TIMEOUT,
    ATTEMPT_RECONNECT, /* A failure to reconnect in the background. */
};
#define ATTEMPT_ERROR_BIT(error) (1U << (error))

static inline bool error_redirects(enum attempt_error error)
{
    return error == ATTEMPT_MOVED || error == ATTEMPT_ASK;
}

static inline bool error_is_of_connection(enum attempt_error error)
{
    return error == ATTEMPT_DISCONNECT || error == ATTEMPT_TIMEOUT || error == ATTEMPT_RECONNECT;
}

enum client_routing { ROUTING_IDEAL, ROUTING_RANDOM, ROUTING_MAP };
enum read_from { READ_PRIMARY, READ_REPLICA, READ_NEAREST };
enum client_detours { DETOUR_NEVER, DETOUR_AT_ONCE, DETOUR_AFTER_RECONNECT };
enum refresh_asks { ASKS_ANY, ASKS_WORKING, ASKS_ALL };

/* A request that nothing else ends fails after this long, by when TCP has given up (L3). */
#define LONGEST_WAIT_NS (930 * NS_PER_S)

/* A duration of 0 means none. settings.c says what each one means. */
struct client_settings {
    int preset;
    const char *release;  /* Of the library that the preset describes, or NULL. */
    bool is_for_sentinel; /* The preset is. */
    int routing;          /* enum client_routing */
    int read_from;        /* enum read_from */

    struct timeouts timeouts;
    bool deadline_between_attempts;
    struct retry_policy retry;
    int64_t redirects;
    bool redirects_use_attempts, retries_at_random;
    int64_t backoff_ns, clusterdown_backoff_ns, tryagain_backoff_ns;

    bool shares_connection, queues_while_disconnected;
    int detours;         /* enum client_detours */
    int64_t connections; /* To each node; 0 for no limit. */
    bool pool_serves_newest;
    int64_t failed_connects;
    int64_t pool_wait_ns, queue_timeout_ns, redial_ns, close_unlisted_ns;

    bool moved_patches_map;
    int64_t errors_per_refresh, moves_per_refresh, reconnects_before_refresh;
    int64_t refresh_every_ns, refresh_gap_ns, reconnect_refresh_gap_ns, refresh_timeout_ns;
    int refresh_asks; /* enum refresh_asks */
    bool waits_for_refresh, joins_refresh, refreshes_in_order;
    bool follows_switches;

    const char *const *retry_names, *const *refresh_names;
    unsigned retry_on, refresh_on; /* Those lists, as ATTEMPT_ERROR_BITs. */
};

struct request_settings {
    struct distribution service_time;
    int64_t write_bytes;
    double multi_key_share;
    int64_t keys_per_request, keys_per_tag;
    int64_t wait_replicas, wait_timeout_ns;
};

enum { MOST_KEYS_PER_REQUEST = 100 };

extern const char *const client_presets[];
extern const struct param client_params[], request_params[];

/* The preset, with whatever the user gave on top of it. */
bool client_resolve(struct client_settings *client, const struct client_settings *given,
                    const struct point *point, GError **error);

static inline bool client_keeps_first_map(const struct client_settings *client)
{
    return client->routing == ROUTING_MAP && !client->moved_patches_map && !client->refresh_on &&
           !client->refresh_every_ns && !client->follows_switches;
}
