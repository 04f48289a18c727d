/* node_health.h: what a client believes of one server: when it stops sending to it, when it ejects
 * it, and when it tries it again. It knows no protocol, and leaves to the caller where the requests
 * for an ejected server go. */
#pragma once
#include "sim/world/world.h"

struct health_policy {
    struct distribution retry_interval;   /* Of sending nothing after a failure. May be absent. */
    int64_t failure_limit, timeout_limit; /* In a row, to eject a node; 0 never does. */
    /* Requests share one connection, so those that were waiting when it failed count as one. */
    bool counts_connections;
    /* A request that fails on a connection only closes it, and what counts is failing to open one.
     */
    bool counts_only_connects;
    struct distribution eject_for;
    int64_t longest_ejection_ns; /* Ejections in a row grow up to this; 0 if they do not. */
    double ejection_growth;
    double least_jitter,
        most_jitter; /* Shares that are added to an ejection, beyond the longest. */
    bool takes_back;
    int64_t probation_limit; /* A lower limit for a node that has just been taken back; or 0. */
    bool returns_in_rounds;  /* It looks at its ejected nodes only once in each `eject_for`. */
    bool reconnects_unseen;  /* It takes a node back only once a background probe has worked. */
    bool probe_needs_reply;  /* Otherwise a connection suffices, which a frozen server accepts. */
};

/* Zeroed, the node is well. */
struct node_health {
    int64_t avoid_until_ns;
    uint16_t failures, timeouts; /* In a row; the first counts refusals and errors. */
    uint8_t ejections;
    bool is_disconnected;
    bool has_failed; /* Since the caller last cleared this. */
};

static inline bool health_policy_remembers(const struct health_policy *policy)
{
    return policy->failure_limit || policy->retry_interval.kind != DISTRIBUTION_ABSENT;
}

struct request_failure {
    int64_t waited_ns; /* The timeout that ran out, or 0 for any other failure. */
    bool had_connection;
};

/* Returns whether this failure ejects the node, until its avoid_until_ns. */
bool health_on_failure(struct node_health *health, const struct health_policy *policy,
                       struct request_failure failure, int64_t now_ns, struct random *random);
/* After an ejection, for a policy that returns in rounds: puts off the node's return to a round.
 * The client keeps `round_ns` for all its nodes, from 0. It is on the world's calendar. */
void health_await_round(struct node_health *health, const struct health_policy *policy,
                        int64_t *round_ns, int64_t now_ns, int64_t fast_forwarded_ns);
/* For a node that a client has ejected. If its time is up but it fails the probe, it stays out for
 * a further spell. */
bool health_takes_back(struct node_health *health, const struct health_policy *policy,
                       const struct world *world, uint32_t client, uint32_t server, int64_t now_ns,
                       struct random *random);

/* Whether its last request succeeded, so that a connection is open. */
static inline bool health_is_clean(const struct node_health *health)
{
    return !health->is_disconnected;
}

/* A client that counts each timeout of a shared connection keeps that open until it ejects the
 * node. Others close theirs at the first failure. */
static inline bool health_has_connection(const struct node_health *health,
                                         const struct health_policy *policy)
{
    return health_is_clean(health) ||
           (policy->failure_limit && policy->timeout_limit && !policy->counts_connections &&
            !health->failures && !health->ejections);
}

static inline void health_on_success(struct node_health *health)
{
    health->failures = health->timeouts = health->ejections = 0;
    health->is_disconnected = false;
}
