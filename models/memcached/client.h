/* client.h: one model of a client library or proxy, with the real ones as presets. */
#pragma once
#include "models/client/node_health.h"
#include "models/client/request_path.h"
#include "models/keys/placement.h"
#include "sim/scenario/scenario.h"

enum on_failure { ON_FAILURE_FAIL, ON_FAILURE_REHASH, ON_FAILURE_GUTTER };
/* The mirrors whose replies a write waits for. */
enum write_wait { WRITES_ALL, WRITES_MAJORITY, WRITES_FIRST, WRITES_NONE };

struct client_policy {
    int preset;
    const char *release; /* Whose defaults these are; NULL for the ideal client. */
    int64_t timeout_ns, connect_timeout_ns; /* As in struct request; the second after a failure. */
    int64_t retries, retry_delay_ns;        /* Of a request that was sent and failed. */
    struct health_policy health;
    bool always_ejects; /* Even if that sends the node's keys nowhere else. */
    enum placement_scheme placement;
    int on_failure, writes; /* The enums above. The scenario gives them beside `client`. */
};

extern const struct param client_policy_params[];
extern const char *const client_policy_presets[];

/* The preset that `written` names, with whatever else the point gives laid over it. */
bool client_policy_resolve(struct client_policy *policy, const struct client_policy *written,
                           const struct point *point, GError **error);
/* The first that the point gives of the settings that matter only to ejection; NULL if none. */
const char *client_ejection_setting(const struct point *point);

/* Whether a failure changes what it does next. */
static inline bool client_policy_remembers(const struct client_policy *policy)
{
    return health_policy_remembers(&policy->health) || policy->retries ||
           policy->connect_timeout_ns != policy->timeout_ns;
}

/* How long one request may keep its caller waiting, if each try fails after `try_ns`. */
static inline double client_policy_wait_ns(const struct client_policy *policy, double try_ns)
{
    return policy->retries
               ? try_ns + (double)policy->retries * (try_ns + (double)policy->retry_delay_ns)
               : try_ns;
}
