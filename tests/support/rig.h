/* rig.h: a simulated Redis Cluster for a test to script, always under the invariant checker.
 *
 * The primaries are nodes 0 to shards - 1, and replicas go round the shards after them: with three
 * shards, node 0 has the replicas 3 and 6. Times are milliseconds since rig_start or rig_mark. */
#pragma once
#include "models/redis/cluster/cluster.h"
#include "sim/world/fault_plan.h"
#include "tests/support/check.h"
#include "tests/support/invariants.h"

enum {
    RIG_TIMEOUT_MS = 2000,
    RIG_TICK_MS = 101, /* Rounded up. */
    RIG_SEEDS = 40,
    RIG_MOST_HOSTS = 256,
    ANYONE = -2,
    FOR_GOOD = -1,
};

enum mishap {
    CRASH,
    CRASH_LOSING_DATA,
    CRASH_LOSING_ID,
    FREEZE,
    BLACKHOLE,
    CUT_OFF,
    CUT_INBOUND,
    CUT_OUTBOUND,
    HEAVY_LOSS,
    LONG_DELAY,
    CLOCK_FORWARD,
    CLOCK_BACK,
    CRASH_AND_RELOAD,
    MISHAP_COUNT,
};

struct rig {
    /* A test may change these before rig_start. At first: Redis 7.0's defaults, three shards of
     * one replica, a timeout of RIG_TIMEOUT_MS and a clean, fast network. */
    struct redis_settings settings;
    struct network_config network;
    int strangers; /* Further nodes, last in order, that have met nobody. */
    bool no_failover[RIG_MOST_HOSTS];
    bool traces; /* Prints every notice and mishap. */

    struct cluster *cluster;
    int hosts;
    uint64_t seed;
    struct fault_plan *plan;
    struct invariants *invariants;
    GArray *notices;
    int64_t mark_ns;
    const struct notice *awaited;
    const char *complaint;
};

/* A cmocka test whose state is a rig. */
#define rig_test(test) cmocka_unit_test_setup_teardown(test, rig_set_up, rig_tear_down)
int rig_set_up(void **state);
int rig_tear_down(void **state);

/* Replaces the cluster with a new, warmed-up one. */
void rig_start(struct rig *rig, uint64_t seed);
/* Runs the statement that follows on each of RIG_SEEDS new clusters. */
#define for_each_seed(rig)                                                                         \
    for (rig_start(rig, 0); (rig)->seed < RIG_SEEDS; rig_start(rig, (rig)->seed + 1))
#define for_each_version(rig)                                                                      \
    for ((rig)->settings.version = 0; (rig)->settings.version < REDIS_VERSION_COUNT;               \
         (rig)->settings.version++)

static inline bool rig_since(const struct rig *rig, enum redis_version version)
{
    return rig->settings.version >= (int)version;
}

/* Makes the present time 0, and forgets the notices so far. */
void rig_mark(struct rig *rig);

#define HOST(number) (UINT32_C(1) << (number))
/* Hits a set of hosts together, such as HOST(0) | HOST(3), for a time or FOR_GOOD. */
void rig_inject(struct rig *rig, enum mishap mishap, uint32_t hosts, int64_t duration_ms);

/* These four fail the test, naming the seed, if an invariant breaks. */
void rig_run(struct rig *rig, int64_t duration_ms);
/* The first such notice since the mark, running on until there is one; the test fails if none
 * comes. `node` and `peer` may be ANYONE, here and below. */
struct notice rig_await(struct rig *rig, enum notice_kind kind, int node, int peer);
/* Runs until every timer has had its turn, and demands that all views agree. */
void rig_converge(struct rig *rig);
/* Runs just until all views agree and the cluster calls itself quiescent. That can take minutes, as
 * a stale FAIL can wait that long on a connection that has backed off (L3). */
void rig_settle(struct rig *rig);

/* The time of the notice that rig_await gives. */
double rig_await_ms(struct rig *rig, enum notice_kind kind, int node, int peer);
double rig_ms(const struct rig *rig, struct notice notice);
int rig_count(const struct rig *rig, enum notice_kind kind, int node, int peer);
int rig_count_reason(const struct rig *rig, enum notice_kind kind, enum notice_reason reason);
