/* group.h: a primary, its replicas and their sentinels, message by message. N numbers cite
 * docs/methods/sentinel-rules.md.
 *
 * The world's first hosts are the servers, with the primary on host 0, and the sentinels follow.
 * In notices and statuses a node is its host, and the one shard is 0. */
#pragma once
#include "models/redis/common/status.h"
#include "models/redis/sentinel/settings.h"

#define SENTINEL_PING_PERIOD_NS NS_PER_S
#define SENTINEL_INFO_PERIOD_NS (10 * NS_PER_S)
#define SENTINEL_TILT_TRIGGER_NS (2 * NS_PER_S)
#define SENTINEL_TILT_PERIOD_NS (30 * NS_PER_S)
#define SENTINEL_SHORTEST_TICK_NS (52 * NS_PER_MS)

struct group;

/* A quiescent group at random phases. It takes the world, and borrows the settings. */
struct group *group_new(const struct redis_settings *redis, const struct sentinel_settings *config,
                        struct world *world, uint64_t seed, uint64_t stream);
void group_free(struct group *group);
/* Clones, worlds included. `to` was built from the same settings; it keeps its observer. */
void group_copy(struct group *to, const struct group *from);
void group_reseed(struct group *group, uint64_t seed, uint64_t stream);
void group_observe(struct group *group, struct node_observer observer);
struct servers *group_servers(struct group *group);

/* True on reaching until_ns; false if group_stop ended the run, after the event in hand. */
bool group_run(struct group *group, int64_t until_ns);
void group_stop(struct group *group);

/* SENTINEL FAILOVER. False if that sentinel refuses, or is not running. */
bool group_failover(struct group *group, int sentinel);
/* SIGTERM, for a host that has had a WORLD_STOP_DUE. */
void group_terminate(struct group *group, int host);

/* A server's config_epoch is that of the failover that promoted it, which only an oracle knows. */
struct node_status group_node(const struct group *group, int host);
/* What a sentinel believes of a host; `primary` is set for a replica that it would give clients. */
struct peer_status group_peer(const struct group *group, int host, int peer);
/* The primary that a sentinel has switched to, and the one that it gives clients. They differ only
 * while it leads a failover (N16). The first is NOBODY for a server. */
int group_monitored_primary(const struct group *group, int sentinel);
int group_announced_primary(const struct group *group, int sentinel);
int group_newest_primary(const struct group *group); /* Dead or alive; or NOBODY. */
/* Whether a server has been replaced, and can be reached by a sentinel that says so. */
bool group_is_disowned(const struct group *group, int server);
struct bus_counters group_bus_counters(const struct group *group);

/* Whether the sentinels will change nothing until a fault begins or ends. Unless loss or delay is
 * in force this is conclusive, whatever is cut off. They may still be trying failovers in vain. */
bool group_is_quiescent(const struct group *group);
/* The period of those tries, or 0 if there are none. Fast-forward by whole periods only. */
int64_t group_retry_period_ns(const struct group *group);
/* When the last wait after an election lapses (N9), on the world's now_ns. */
int64_t group_memory_ends_ns(const struct group *group);
/* Moves the world's calendar over quiescent time, which must end before the next fault. */
void group_fast_forward(struct group *group, int64_t duration_ns);
