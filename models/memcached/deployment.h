/* deployment.h: what is fixed for a whole point: the servers, where each key lives, and the faults
 * that may occur. Servers are hosts from 0, mirror after mirror; gutters and clients follow. */
#pragma once
#include "models/memcached/key_map.h"
#include "models/memcached/settings.h"
#include "models/traffic/arrivals.h"
#include "models/traffic/working_set.h"
#include "sim/scenario/slo.h"
#include "sim/world/fault_plan.h"

enum { MOST_SCHEMES = 6 };

/* One mirror's servers while its clients hold one list. */
struct server_list {
    uint32_t first_server, nodes;
    enum placement_scheme schemes[MOST_SCHEMES]; /* One for each kind of client. */
    const struct key_map *maps[MOST_SCHEMES];
};

/* All 0 for a server that is not on its mirror's list. */
struct node_load {
    double share;           /* Of its mirror's requests. */
    double error_chance;    /* Of each request. */
    double error_hazard;    /* -log(1 - error_chance) */
    double turnover_per_ns; /* 1 / its eviction age while all is well; 0 unless it evicts by age. */
};

/* A node's reads since it restarted, in blocks. An array of these is a world's `model`. */
struct warmth {
    uint32_t reads, hits; /* Of the present block. */
    bool is_warm;         /* By the last whole one. */
};

struct deployment {
    const struct memcached_config *config;
    struct slo_settings slo;
    struct client_policy client;
    struct traffic traffic;
    uint32_t mirrors, clients, scheme_count;
    uint32_t first_gutter, gutter_nodes; /* The second is for each mirror, and may be 0. */
    uint32_t server_count;
    bool rehashes_in_vain; /* By a scheme that moves no key. */

    uint64_t capacity; /* Items on a server; 0 if it has room for every key. */
    /* A server evicts whatever has gone unused for as long as its keys take to fill it, which
     * spares it an order of use, and so the other keys. It may be set until the keys are placed. */
    bool evicts_by_age;
    struct working_set *working_set; /* NULL without a capacity, or with a trace. */
    GPtrArray *host_names;
    uint16_t *zones; /* For each host. */
    /* An era is the time between two resizes. The list for era e and mirror m is at e * mirrors +
     * m. */
    uint32_t era_count;
    struct server_list *lists;
    struct node_load *loads; /* For each era and server. */
    struct fault_plan *plan; /* NULL without faults. */
    bool awaits_warmth;      /* A rollout does. */
    bool *empties;           /* For each fault: whether its host loses what it held in memory. */
};

/* Checks a point, and is quick but for reading a trace. Clear the deployment even if this fails. */
bool deployment_init(struct deployment *deployment, const struct point *point, GError **error);
/* About what it holds once its keys are placed. */
double deployment_bytes(const struct deployment *deployment);
/* Completes it, by placing every key once. */
void deployment_place_keys(struct deployment *deployment);
void deployment_clear(struct deployment *deployment);

static inline const struct server_list *deployment_list(const struct deployment *deployment,
                                                        uint32_t era, uint32_t mirror)
{
    return &deployment->lists[era * deployment->mirrors + mirror];
}

/* No faults, and a client that neither times out nor remembers failures. */
static inline bool deployment_is_undisturbed(const struct deployment *deployment)
{
    return !deployment->plan && deployment->client.timeout_ns == TIMEOUT_IDEAL &&
           !client_policy_remembers(&deployment->client);
}

/* Whether clients keep a view of the servers. */
static inline bool deployment_has_views(const struct deployment *deployment)
{
    return client_policy_remembers(&deployment->client) ||
           deployment->config->memcached.flush_on_rejoin;
}

static inline bool deployment_replays_deletes(const struct deployment *deployment)
{
    return deployment->config->memcached.replay_deletes_ns && deployment->traffic.mix.delete > 0;
}

/* Whether a read stops at the first mirror that has the key. */
static inline bool deployment_reads_until_hit(const struct deployment *deployment)
{
    return deployment->config->memcached.reads == READS_FIRST_HIT && deployment->mirrors > 1;
}

/* Whether keys move to other nodes, and leave copies there. */
static inline bool deployment_rehashes(const struct deployment *deployment)
{
    return deployment->client.on_failure == ON_FAILURE_REHASH &&
           deployment->client.health.failure_limit;
}

static inline uint32_t deployment_fault_count(const struct deployment *deployment)
{
    return deployment->plan ? deployment->plan->count : 0;
}

/* Whether a round trip of a healthy server, with `extra_ns` more, can outlast the timeout. */
bool deployment_can_time_out(const struct deployment *deployment, double extra_ns);
/* How long a queue or a delay may hold up a request before it could time out; INFINITY without a
 * timeout, and below 0 if the network alone could make it. */
double deployment_spare_time_ns(const struct deployment *deployment);
/* The greatest chance with which `error-rate` fails a request. The keys must be placed. */
double deployment_worst_error_chance(const struct deployment *deployment);
/* At the servers, on their links, or at the origin. */
bool deployment_has_queues(const struct deployment *deployment);
/* Whether keys compete for queues, or for places in a server's order of use. */
bool deployment_has_contention(const struct deployment *deployment);
/* Whether they bear on each other before they reach the origin: so, or through the clients' views.
 */
bool deployment_keys_interact(const struct deployment *deployment);
/* How long an unused item lasts on a server that gets all requests for so many keys, which is the
 * characteristic time of Che's approximation. INFINITY if they fit. */
double deployment_eviction_age_ns(const struct deployment *deployment, double keys);
bool deployment_hits_clients(const struct deployment *deployment, const struct fault *fault);
/* The era whose lists a client holds at a time. */
uint32_t deployment_era(const struct deployment *deployment, uint32_t client, int64_t now_ns);
/* A key's server in each mirror at the start, by the first client's scheme. */
void deployment_homes(const struct deployment *deployment, uint32_t key, uint16_t *servers);

static inline const struct node_load *deployment_load(const struct deployment *deployment,
                                                      uint32_t era, uint32_t server)
{
    return &deployment->loads[era * deployment->server_count + server];
}
