#include "models/redis/trial/sentinel/protocol.h"

#include <math.h>

#include "models/redis/sentinel/group.h"
#include "models/redis/trial/admin.h"
#include "models/redis/trial/metrics.h"
#include "sim/world/faults.h"

static const char *const actions[] = {"failover", NULL};

static struct time_scales time_scales(G_GNUC_UNUSED const struct setup *setup)
{
    return (struct time_scales){
        .first_warm_up_ns = SENTINEL_PING_PERIOD_NS,
        .warm_up_ns = 2 * SENTINEL_PING_PERIOD_NS,
        .ping_cycle_ns = SENTINEL_PING_PERIOD_NS,
        .rejoin_ns = 2 * SENTINEL_INFO_PERIOD_NS,
        .tilt_stall_ns = SENTINEL_TILT_TRIGGER_NS - 2 * NOMINAL_TICK_NS,
        .tilt_step_ns = SENTINEL_SHORTEST_TICK_NS,
    };
}

static double watched_pairs(const struct layout *layout)
{
    return layout->sentinels * (layout_members(layout) - 1.0);
}

static struct footprint footprint(const struct setup *setup)
{
    double pairs = watched_pairs(&setup->layout);
    return (struct footprint){.bytes = 1e4 + 400 * pairs, .work_s = 4e-7 * pairs};
}

static struct background_risk
background_risk(const struct setup *setup, const struct network_config *network, int64_t timeout_ns)
{
    double timeout_s = (double)timeout_ns / NS_PER_S;
    /* A ping may wait behind the reply to INFO. */
    double pair_per_s = unanswered_chance(network, timeout_ns, 0, 5200) / fmin(timeout_s, 1);
    double lone_per_s = setup->layout.sentinels * pair_per_s;
    double company = setup->accusers_needed > 1 ? fmin(1, lone_per_s * 2 * (timeout_s + 5)) : 1;
    return (struct background_risk){YEAR_S * watched_pairs(&setup->layout) * pair_per_s,
                                    YEAR_S * lone_per_s * company};
}

/* N11. Votes split if two sentinels stand before either has heard from the other, or three where
 * the last vote would otherwise decide. Among three, the first two must also have reached SDOWN
 * that close together, unless they need no agreement. */
static struct failover_delay split_vote(const struct setup *setup, const struct fault *fault)
{
    const struct sentinel_settings *config = setup->sentinel;
    const double tick_ns = 70.0 * NS_PER_MS;
    double trip_ns = distribution_mean_ns(network_rtt(setup->network, 0, setup->layout.zones > 1));
    double chance = fmin(1, (trip_ns + 2.0 * (double)setup->settings->fsync_ns) / tick_ns);
    if (config->sentinels % 2 && setup->voters_needed == config->sentinels / 2 + 1 &&
        !fault_may_hit_monitors(setup->plan, fault))
        chance *= chance;
    if (config->quorum > 1)
        chance *= config->sentinels <= 3 ? fmin(1, trip_ns / tick_ns) : 0.25;
    return (struct failover_delay){2.0 * (double)config->failover_timeout_ns,
                                   config->sentinels > 1 ? chance : 0};
}

static void *create(const struct setup *setup, struct world *world, uint64_t seed, uint64_t stream)
{
    return group_new(setup->settings, setup->sentinel, world, seed, stream);
}

static int node_on(G_GNUC_UNUSED const void *group, int host)
{
    return host;
}

static bool lags(const void *group, int host, G_GNUC_UNUSED int shard, int owner)
{
    int primary = group_monitored_primary(group, host);
    return primary != NOBODY && primary != owner;
}

static int64_t retry_period_ns(const void *group)
{
    return group_retry_period_ns(group);
}

static const char *hindrance(const struct fleet *fleet, G_GNUC_UNUSED const int *slots_of_shard)
{
    const struct layout *layout = &fleet->setup->layout;
    int servers = 0, sentinels = 0;
    for (int host = 0; host < layout_members(layout); host++)
        *(host < layout->hosts ? &servers : &sentinels) += !faults_cut_off(fleet->world, host);
    if (!servers)
        return "neither the primary nor a replica is left";
    return sentinels < fleet->setup->voters_needed
               ? "the sentinels that are left are too few to elect a leader"
               : NULL;
}

static bool is_synced_replica(const struct fleet *fleet, int host, int primary)
{
    struct node_status status = group_node(fleet->self, host);
    return status.running && status.primary == primary &&
           server_is_synced(fleet_servers(fleet), host);
}

/* Whether no sentinel that works holds a host as down, or has yet to learn of the primary. */
static bool is_seen_by_all(const struct fleet *fleet, int host)
{
    const struct layout *layout = &fleet->setup->layout;
    for (int sentinel = layout->hosts; sentinel < layout_members(layout); sentinel++) {
        struct peer_status peer = group_peer(fleet->self, sentinel, host);
        if (!faults_cut_off(fleet->world, sentinel) &&
            (lags(fleet->self, sentinel, 0, group_newest_primary(fleet->self)) ||
             (peer.known && (!peer.linked || peer.pfail))))
            return false;
    }
    return true;
}

static bool is_ready(const struct fleet *fleet, int host, enum readiness readiness)
{
    int servers = fleet->setup->layout.hosts, primary = group_newest_primary(fleet->self);
    bool is_loaded = host >= servers || group_node(fleet->self, host).ok;
    if (readiness == READY_RUNNING || !is_loaded)
        return is_loaded;
    for (int other = 0; other < servers; other++)
        if (other != primary &&
            (other == host || (host == primary && world_running(fleet->world, other))) &&
            !is_synced_replica(fleet, other, primary))
            return false;
    return is_seen_by_all(fleet, host);
}

/* The one that an operator would talk to. */
static int first_working_sentinel(const struct fleet *fleet)
{
    const struct layout *layout = &fleet->setup->layout;
    int sentinel = layout->hosts;
    while (sentinel < layout_members(layout) - 1 && faults_cut_off(fleet->world, sentinel))
        sentinel++;
    return sentinel;
}

static bool fail_over(struct fleet *fleet, int host, G_GNUC_UNUSED enum failover_mode mode,
                      int *recipient)
{
    *recipient = host < fleet->setup->layout.hosts ? first_working_sentinel(fleet) : host;
    return group_failover(fleet->self, *recipient);
}

/* As a pre-stop hook does, it waits until the sentinel names another primary. */
static bool hand_over(struct admin *admin, int host)
{
    const struct fleet *fleet = admin->fleet;
    if (!world_running(fleet->world, host) ||
        group_announced_primary(fleet->self, first_working_sentinel(fleet)) != host)
        return false;
    if (group_newest_primary(fleet->self) != host)
        return true;
    for (int other = 0; other < fleet->setup->layout.hosts; other++)
        if (is_synced_replica(fleet, other, host) && !admin_is_stopping(admin, other)) {
            admin_hand_over(admin, host);
            return true;
        }
    return false;
}

FORWARD_PROTOCOL_CALLS(group)

const struct protocol sentinel_protocol = {
    FORWARDED_PROTOCOL_CALLS,
    .metrics = sentinel_metrics,
    .vocabulary = &sentinel_vocabulary,
    .actions = actions,
    .time_scales = time_scales,
    .footprint = footprint,
    .background_risk = background_risk,
    .failover_delay = split_vote,
    .create = create,
    .backend = sentinel_backend,
    .node_on = node_on,
    .lags = lags,
    .hindrance = hindrance,
    .retry_period_ns = retry_period_ns,
    .is_ready = is_ready,
    .fail_over = fail_over,
    .hand_over = hand_over,
};
