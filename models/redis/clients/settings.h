/* settings.h: the `redis.client` and `redis.requests` sections. */
#pragma once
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
    ATTEMPT_DISCONNECT,
    ATTEMPT_TIMEOUT,
    ATTEMPT_RECONNECT, /* The fifth or a later failure in a row to reconnect in the background. */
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
enum client_jitter { JITTER_NONE, JITTER_DOUBLING, JITTER_DEADLINE };

/* A duration of 0 means none. */
struct client_settings {
    int preset;
    int routing;   /* enum client_routing */
    int read_from; /* enum read_from */
    int64_t timeout_ns, deadline_ns;
    int64_t attempts, redirects;
    int64_t connections; /* To each node; 0 for no limit. */
    bool redirects_use_attempts, retries_at_random, queues_while_disconnected, moved_patches_map;
    bool shares_connection;
    int64_t redial_ns;
    int64_t backoff_ns, clusterdown_backoff_ns, tryagain_backoff_ns, longest_backoff_ns;
    int jitter; /* enum client_jitter */
    int64_t errors_per_refresh, moves_per_refresh;
    int64_t refresh_every_ns, refresh_gap_ns, refresh_timeout_ns;
    bool waits_for_refresh, refreshes_in_order;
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
           !client->refresh_every_ns;
}
