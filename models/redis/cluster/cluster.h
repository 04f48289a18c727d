/* cluster.h: a Redis Cluster, message by message. R and V numbers cite docs/methods/redis-rules.md.
 *
 * A *host* runs one process. A *node* is a cluster ID: node i starts on host i, and a host that
 * restarts with a new ID gets a node numbered past the hosts. A *shard* is a set of slots that
 * moves as one. Faults come from the cluster's world. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

#include "models/redis/common/settings.h"
#include "models/redis/common/status.h"

struct cluster;
struct fault_plan;
struct servers;
struct world;

/* A quiescent cluster at random phases. The first settings->shards hosts are the primaries, in
 * shard order; host i replicates shard shard_of_host[i], or with NOBODY is a stranger that waits
 * for cluster_meet. If no_failover[i], that host alone has cluster-replica-no-failover on. It takes
 * the world, which has a host for each entry, and borrows the settings and no_failover.
 * Pong times become correlated as in a real cluster (R77) within cluster_first_warm_up_ns. */
struct cluster *cluster_new(const struct redis_settings *settings, struct world *world,
                            const int *shard_of_host, const bool *no_failover, int host_count,
                            uint64_t seed, uint64_t batch);
void cluster_free(struct cluster *cluster); /* Accepts NULL. */
/* Roughly what a quiescent one takes. */
double cluster_bytes(const struct fault_plan *plan, int host_count);
/* Roughly what its largest fault adds to that at worst, in failure reports and FAIL messages. */
double cluster_incident_bytes(const struct fault_plan *plan, int host_count);
int64_t cluster_first_warm_up_ns(const struct redis_settings *settings, int host_count);
/* How long the pings take to forget an incident. */
int64_t cluster_warm_up_ns(const struct redis_settings *settings);

/* Clones, worlds included. `to` was built from the same settings and hosts; it keeps its observer.
 */
void cluster_copy(struct cluster *to, const struct cluster *from);
/* Gives the protocol a new random stream, so that clones part ways. The world has its own. */
void cluster_reseed(struct cluster *cluster, uint64_t seed, uint64_t batch);
const struct redis_settings *cluster_settings(const struct cluster *cluster);
struct world *cluster_world(const struct cluster *cluster);
struct servers *cluster_servers(struct cluster *cluster); /* See server/server.h. */

/* Lets pings and their pongs take no time, if the network is fast enough; see node/prompt_ping.h.
 */
void cluster_hasten_pings(struct cluster *cluster);
void cluster_observe(struct cluster *cluster, struct node_observer observer);

/* True on reaching until_ns; false if cluster_stop ended the run, after the event in hand. */
bool cluster_run(struct cluster *cluster, int64_t until_ns);
void cluster_stop(struct cluster *cluster);
int64_t cluster_now_ns(const struct cluster *cluster);

/* Operator commands. False if the node refuses, or its process is not running. */
bool cluster_failover(struct cluster *cluster, int node, enum failover_mode mode);
/* SIGTERM, for a host that has had a WORLD_STOP_DUE. It waits if the process is frozen. */
void cluster_terminate(struct cluster *cluster, int host);
bool cluster_meet(struct cluster *cluster, int node, int other);
bool cluster_forget(struct cluster *cluster, int node, int other);
bool cluster_replicate(struct cluster *cluster, int node, int primary);

int cluster_host_count(const struct cluster *cluster);
int cluster_shard_count(const struct cluster *cluster); /* With the one that resharding adds. */
int cluster_node_count(const struct cluster *cluster);  /* An upper bound on node numbers. */
int cluster_node_on(const struct cluster *cluster, int host);
int cluster_host_of(const struct cluster *cluster, int node);

struct node_status cluster_node(const struct cluster *cluster, int node);

static inline struct node_status cluster_status_on(const struct cluster *cluster, int host)
{
    return cluster_node(cluster, cluster_node_on(cluster, host));
}

struct peer_status cluster_peer(const struct cluster *cluster, int node, int peer);
int cluster_owner(const struct cluster *cluster, int node, int shard); /* Or NOBODY. */

/* Whether only pings will happen until the next fault or command: every live node runs, is `ok`
 * unless a shard is down, knows the true role, slots and epoch of every other, and suspects none of
 * them; the dead have been declared FAIL; no election or migration is pending. A sync may be
 * under way: see servers_next_change_ns. It may cost nodes squared. */
bool cluster_is_quiescent(const struct cluster *cluster);
/* Whether a failover may yet follow although nothing is being logged: a replica has missed the news
 * of its primary's FAIL, and is gathering the reports for it from random gossip (R23). */
bool cluster_has_silent_work(const struct cluster *cluster);
/* When the last vote hold and election record lapse (R45, R46), on cluster_now_ns. A quiescent
 * cluster that is past this time treats the next fault as it would a first one. */
int64_t cluster_memory_ends_ns(const struct cluster *cluster);
/* Moves the world's calendar over quiescent time, which must end before the next fault begins or
 * ends. Whatever grows old does so by that much, while clocks and pings keep their phases. */
void cluster_fast_forward(struct cluster *cluster, int64_t duration_ns);

struct bus_counters cluster_bus_counters(const struct cluster *cluster);
