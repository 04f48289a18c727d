#include "models/redis/trial/cluster/protocol.h"

#include <math.h>

#include "models/redis/cluster/reshard.h"
#include "models/redis/cluster/serving.h"
#include "models/redis/trial/cluster/parts.h"
#include "models/redis/trial/metrics.h"
#include "sim/world/faults.h"

static const char *const actions[] = {"failover", "failover-force", "failover-takeover", NULL};

static struct time_scales time_scales(const struct setup *setup)
{
    const struct redis_settings *settings = setup->settings;
    int64_t warm_up_ns = cluster_warm_up_ns(settings);
    /* Pings come in waves half a timeout apart, unless it is so long that gossip makes them
     * needless. */
    return (struct time_scales){cluster_first_warm_up_ns(settings, setup->layout.hosts), warm_up_ns,
                                .ping_cycle_ns = MIN(settings->node_timeout_ns / 2, warm_up_ns)};
}

/* Three microseconds for six nodes. */
static struct footprint footprint(const struct setup *setup)
{
    int hosts = setup->layout.hosts;
    double pings =
        fmax(1, 5.0 * NS_PER_S / (double)MAX(setup->settings->node_timeout_ns, NS_PER_S));
    return (struct footprint){cluster_bytes(setup->plan, hosts),
                              cluster_incident_bytes(setup->plan, hosts),
                              3e-6 * pings * pow(hosts / 6.0, 1.7)};
}

static struct background_risk
background_risk(const struct setup *setup, const struct network_config *network, int64_t timeout_ns)
{
    const struct redis_settings *settings = settings_most_wary(setup->settings);
    int hosts = setup->layout.hosts;
    double timeout_s = (double)timeout_ns / NS_PER_S;
    double ping_interval_s =
        settings->ping_interval_ns ? (double)settings->ping_interval_ns / NS_PER_S : timeout_s / 2;
    double pings_per_s = 1 / ping_interval_s + 1.0 / fmax(1, hosts - 1); /* R11 and R9 */
    double pair_per_s = pings_per_s * unanswered_chance(network, timeout_ns, 2 * settings->tick_ns,
                                                        2400 + 104 * fmax(3, hosts / 10.0));
    /* The smallest quorum is the likeliest: two primaries, within a report's life (R26). */
    double quorum_per_s =
        (double)settings->shards * 2 * pair_per_s * fmin(1, pair_per_s * 2 * timeout_s);
    return (struct background_risk){YEAR_S * hosts * (hosts - 1) * pair_per_s,
                                    YEAR_S * quorum_per_s};
}

static void *create(const struct setup *setup, struct world *world, uint64_t seed, uint64_t stream)
{
    const struct layout *layout = &setup->layout;
    struct cluster *cluster = cluster_new(setup->settings, world, layout->shard_of_host,
                                          layout->no_failover, layout->hosts, seed, stream);
    serving_use_slots(cluster, layout->slots);
    if (!setup->exact && !setup->lossy)
        cluster_hasten_pings(cluster);
    return cluster;
}

static void begin(void *cluster, const struct setup *setup)
{
    if (setup->reshard)
        reshard_start(cluster, setup->reshard);
}

static void finish(const void *cluster, const struct setup *setup, struct score *score)
{
    if (!setup->reshard)
        return;
    struct reshard_outcome outcome = reshard_outcome(cluster);
    if (outcome.finished)
        score_duration_ns(score, REDIS_RESHARD_MS, outcome.duration_ns);
    score_add(score, REDIS_RESHARD_UNFINISHED_SHARE, !outcome.finished, 1);
    score_duration_ns(score, REDIS_RESHARD_BLOCK_MS, outcome.longest_block_ns);
    score_add(score, REDIS_STRANDED_KEYS, outcome.stranded_keys, 1);
}

static bool lags(const void *cluster, int host, int shard, int owner)
{
    int node = cluster_node_on(cluster, host);
    struct node_status status = cluster_node(cluster, node);
    bool member = status.shard != NOBODY || status.primary != NOBODY;
    return member && (!status.ok || cluster_owner(cluster, node, shard) != owner);
}

/* The shard that a host's node owns or replicates, or NOBODY. */
static int shard_on(const struct cluster *cluster, int host)
{
    struct node_status status = cluster_status_on(cluster, host);
    int node = cluster_node_on(cluster, host);
    return status.primary == NOBODY ? status.shard
                                    : cluster_peer(cluster, node, status.primary).shard;
}

/* Whether a host replicates an ID that is gone, and does not hold it as failed. */
static bool follows_lost_id(const struct cluster *cluster, int host)
{
    int primary = cluster_status_on(cluster, host).primary;
    if (primary == NOBODY)
        return false;
    struct peer_status peer = cluster_peer(cluster, cluster_node_on(cluster, host), primary);
    return peer.no_address && !peer.fail;
}

static const char *hindrance(const struct fleet *fleet, const int *slots_of_shard)
{
    const struct cluster *cluster = fleet->self;
    const struct layout *layout = &fleet->setup->layout;
    g_autofree bool *manned = g_new0(bool, layout->shards);
    int voters = 0, shards = 0;
    bool lost_id = false, empty_shard = false;
    for (int host = 0; host < layout->hosts; host++) {
        int shard = shard_on(cluster, host);
        if (faults_cut_off(cluster_world(cluster), host) || shard == NOBODY)
            continue;
        manned[shard] = true;
        voters += cluster_status_on(cluster, host).shard != NOBODY;
        lost_id |= follows_lost_id(cluster, host);
    }
    for (int shard = 0; shard < layout->shards; shard++) {
        shards += slots_of_shard[shard] > 0;
        empty_shard |= slots_of_shard[shard] && !manned[shard];
    }
    if (empty_shard)
        return "a shard has neither its primary nor a replica left";
    if (lost_id)
        return "a primary came back with a new ID before it was declared failed, so its replica "
               "waits for CLUSTER FAILOVER FORCE";
    return voters <= shards / 2 ? "the primaries that are left are no majority, so no replica can "
                                  "be elected without CLUSTER FAILOVER TAKEOVER"
                                : NULL;
}

FORWARD_PROTOCOL_CALLS(cluster)

static int node_on(const void *cluster, int host)
{
    return cluster_node_on(cluster, host);
}

static bool has_silent_work(const void *cluster)
{
    return cluster_has_silent_work(cluster);
}

const struct protocol cluster_protocol = {
    FORWARDED_PROTOCOL_CALLS,
    .metrics = redis_metrics,
    .vocabulary = &cluster_vocabulary,
    .actions = actions,
    .time_scales = time_scales,
    .footprint = footprint,
    .background_risk = background_risk,
    .create = create,
    .backend = cluster_backend,
    .begin = begin,
    .finish = finish,
    .node_on = node_on,
    .has_silent_work = has_silent_work,
    .lags = lags,
    .hindrance = hindrance,
    .is_ready = cluster_host_is_ready,
    .fail_over = cluster_ask_for_failover,
    .hand_over = cluster_hand_over,
    .plan_chores = cluster_plan_chores,
};
