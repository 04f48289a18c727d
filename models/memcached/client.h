/* client.h: one model of a client library's view of the nodes, with the real libraries as presets.
 */
#pragma once
#include "models/client/request_path.h"
#include "models/keys/placement.h"
#include "sim/scenario/scenario.h"

enum on_failure { ON_FAILURE_FAIL, ON_FAILURE_REHASH, ON_FAILURE_GUTTER };

struct client_policy {
    int preset;
    int64_t timeout_ns, connect_timeout_ns; /* As in struct request; the second after a failure. */
    struct distribution retry_interval;     /* Absent: every request is tried. */
    int64_t failure_limit, timeout_limit;   /* In a row, to eject a node; 0 never does. */
    struct distribution eject_for;
    int64_t longest_ejection_ns; /* Each ejection in a row doubles, up to this; 0 if it does not. */
    bool takes_back;
    bool reconnects_unseen; /* It takes a node back only once a background connect has worked. */
    enum placement_scheme placement;
    enum on_failure on_failure;
};

extern const struct param client_policy_params[];
extern const char *const client_policy_presets[];

/* The preset that `written` names, with whatever else the point gives laid over it. */
bool client_policy_resolve(struct client_policy *policy, const struct client_policy *written,
                           int written_on_failure, const struct point *point, GError **error);
/* The first that the point gives of the settings that matter only to ejection; NULL if none. */
const char *client_ejection_setting(const struct point *point);

static inline bool client_policy_remembers(const struct client_policy *policy)
{
    return policy->failure_limit || policy->retry_interval.kind != DISTRIBUTION_ABSENT ||
           policy->connect_timeout_ns != policy->timeout_ns;
}

/* What one client believes of one node. Zeroed, the node is well. */
struct node_health {
    int64_t avoid_until_ns;
    uint16_t failures, timeouts; /* In a row; the first counts refusals and errors. */
    uint8_t ejections;
    bool failed_since_flush;
};

/* Returns whether this failure ejects the node. */
bool health_on_failure(struct node_health *health, const struct client_policy *policy,
                       bool timed_out, int64_t now_ns, struct random *random);
/* Ejects the node, or keeps it out for a further spell. */
void health_eject(struct node_health *health, const struct client_policy *policy, int64_t now_ns,
                  struct random *random);

static inline bool health_is_clean(const struct node_health *health)
{
    return !health->failures && !health->timeouts && !health->ejections;
}

static inline void health_on_success(struct node_health *health)
{
    health->failures = health->timeouts = health->ejections = 0;
}
