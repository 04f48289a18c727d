/* outages.h: what follows from a deployment's kinds of fault and its clients' rules alone, before
 * anything is simulated. */
#pragma once
#include "models/memcached/deployment.h"

/* Whether it only delays packets, and by too little to fail any request. */
bool outages_is_harmless_delay(const struct deployment *deployment, const struct fault *fault);
/* Whether a server may fail some of a client's requests and answer others. */
bool outages_are_flaky(const struct deployment *deployment);
/* Whether the clients all have one clock, meet every fault alike, and never eject a node. */
bool outages_treat_clients_alike(const struct deployment *deployment);
/* Whether no fault can fail a key on every mirror. That is so if the only one is a rollout whose
 * clients can use each mirror again before the next node stops. */
bool outages_spare_a_mirror(const struct deployment *deployment);
/* How long a fault can keep TCP resending a request that is sent late in its course. An ideal
 * client sends none, and one that has seen a timeout sends none until it can connect again. */
double outages_resending_ns(const struct deployment *deployment);

/* At least so great a share of the ejections is over within this; 0 if clients never eject. */
double outages_ejection_ns(const struct deployment *deployment, double share);
/* What one occurrence hits: of any one key's mirrors, and of the keys. */
uint32_t outages_mirrors_hit(const struct deployment *deployment, const struct fault *fault);
double outages_key_share_hit(const struct deployment *deployment, const struct fault *fault);
/* Whether reads leave a mirror that was emptied as it is, and no write comes to fill it. */
bool outages_leave_mirrors_cold(const struct deployment *deployment);
/* From a write until all that it replaces is gone. */
double outages_renewal_lag_ns(const struct deployment *deployment);

/* Rehashing leaves copies on other nodes. No write mends them, and they are read when the same node
 * is ejected again, perhaps months later. These are the rates at which one is stored or lost. */
struct turnover {
    double by_errors_per_s, all_per_s;
};

/* For a key that is written once in cycle_ns. */
struct turnover outages_turnover(const struct deployment *deployment, double cycle_ns);
/* Whether each key has one substitute in each mirror, which keeps such a copy for ever. */
bool outages_keep_away_copies(const struct deployment *deployment);
