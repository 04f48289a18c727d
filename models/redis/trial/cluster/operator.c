/* operator.c: the commands that an operator gives a cluster. Beyond what admin.h does, it brings
 * back nodes that have a new ID, and moves primaries home. */
#include "models/redis/trial/cluster/parts.h"
#include "sim/world/faults.h"

/* The primaries take the layout's first places. */
static int home_of(const struct admin *admin, int shard)
{
    return (int)world_host_at(admin->fleet->world, (uint32_t)shard);
}

/* A primary that was down still claims its shard, so the newest claim decides. */
static bool is_at_home(const struct admin *admin, int shard)
{
    struct node_status home = cluster_status_on(admin->fleet->self, home_of(admin, shard));
    for (int host = 0; home.shard == shard && host < admin->setup->layout.hosts; host++) {
        struct node_status rival = cluster_status_on(admin->fleet->self, host);
        if (rival.shard == shard && rival.config_epoch > home.config_epoch)
            return false;
    }
    return home.shard == shard;
}

/* Votes come by the voters' own links, so a node that has just started may not get them. */
static bool is_seen_by_all(const struct cluster *cluster, int host)
{
    for (int other = 0; other < cluster_host_count(cluster); other++) {
        struct peer_status peer =
            cluster_peer(cluster, cluster_node_on(cluster, other), cluster_node_on(cluster, host));
        if (other != host && peer.known && !faults_cut_off(cluster_world(cluster), other) &&
            (!peer.linked || peer.pfail || peer.fail))
            return false;
    }
    return true;
}

static bool is_synced_replica(const struct cluster *cluster, int host)
{
    struct node_status status = cluster_status_on(cluster, host);
    return status.running && status.ok && status.primary != NOBODY &&
           server_is_synced(cluster_servers((struct cluster *)cluster), host) &&
           is_seen_by_all(cluster, host);
}

bool cluster_host_is_ready(const struct fleet *fleet, int host, enum readiness readiness)
{
    struct cluster *cluster = fleet->self;
    if (readiness == READY_RUNNING)
        return !server_is_starting(cluster_servers(cluster), host);
    struct node_status status = cluster_status_on(cluster, host);
    if (status.shard == NOBODY)
        return is_synced_replica(cluster, host);
    for (int other = 0; status.ok && other < cluster_host_count(cluster); other++) {
        struct node_status follower = cluster_status_on(cluster, other);
        if (follower.running && follower.primary == cluster_node_on(cluster, host) &&
            !is_synced_replica(cluster, other))
            return false;
    }
    return status.ok && is_seen_by_all(cluster, host);
}

/* The command goes to a replica, so one that names a primary goes to a replica of it. */
bool cluster_ask_for_failover(struct fleet *fleet, int host, enum failover_mode mode,
                              int *recipient)
{
    struct cluster *cluster = fleet->self;
    bool is_primary = cluster_status_on(cluster, host).primary == NOBODY;
    *recipient = host;
    for (int other = 0; is_primary && other < cluster_host_count(cluster); other++) {
        struct node_status status = cluster_status_on(cluster, other);
        if (status.running && status.primary == cluster_node_on(cluster, host))
            *recipient = other;
    }
    return cluster_failover(cluster, cluster_node_on(cluster, *recipient), mode);
}

/* False once the host is no primary, or has no replica that could take over. */
bool cluster_hand_over(struct admin *admin, int host)
{
    int node = cluster_node_on(admin->fleet->self, host);
    struct node_status status = cluster_node(admin->fleet->self, node);
    if (!status.running || status.shard == NOBODY)
        return false;
    bool has_successor = false;
    for (int other = 0; other < admin->setup->layout.hosts; other++) {
        struct node_status successor = cluster_status_on(admin->fleet->self, other);
        if (!successor.running || admin_is_stopping(admin, other))
            continue;
        if (successor.primary == node && is_synced_replica(admin->fleet->self, other)) {
            admin_hand_over(admin, other);
            return true;
        }
        has_successor |= successor.primary == node || successor.shard == status.shard;
    }
    return has_successor;
}

static int running_owner(const struct admin *admin, int shard)
{
    for (int host = 0; host < admin->setup->layout.hosts; host++) {
        struct node_status status = cluster_status_on(admin->fleet->self, host);
        if (status.running && status.shard == shard)
            return cluster_node_on(admin->fleet->self, host);
    }
    return NOBODY;
}

/* Makes a stranger a replica in the shard that its host began in. False until that is done. */
static bool rejoin(struct admin *admin, int node)
{
    struct node_status status = cluster_node(admin->fleet->self, node);
    if (status.host == NOBODY || cluster_node_on(admin->fleet->self, status.host) != node)
        return true; /* It was replaced in its turn. */
    const struct layout *layout = &admin->setup->layout;
    int shard = layout->shard_of_host[status.host];
    int owner = running_owner(admin, shard == NOBODY ? layout->shards - 1 : shard);
    if (owner == NOBODY)
        return false;
    if (!cluster_peer(admin->fleet->self, node, owner).known) {
        cluster_meet(admin->fleet->self, node, owner);
        return false;
    }
    if (!cluster_replicate(admin->fleet->self, node, owner))
        return false;
    timeline_command(admin->timeline, status.host, COMMAND_REJOINED);
    return true;
}

/* Has every node forget an old ID. That waits until all can be told at once, lest gossip bring it
 * back, and until it has been replaced, since a forgotten primary never is. */
static bool forget(struct admin *admin, int old_node)
{
    int hosts = admin->setup->layout.hosts;
    for (int host = 0; host < hosts; host++) {
        struct peer_status view =
            cluster_peer(admin->fleet->self, cluster_node_on(admin->fleet->self, host), old_node);
        struct node_status status = cluster_status_on(admin->fleet->self, host);
        if (view.known && (!status.running || view.shard != NOBODY || status.primary == old_node))
            return false;
    }
    for (int host = 0; host < hosts; host++)
        cluster_forget(admin->fleet->self, cluster_node_on(admin->fleet->self, host), old_node);
    return true;
}

/* It does not work against a rollout, nor across a cut. */
static bool can_restore(const struct admin *admin, int shard)
{
    const struct world *world = admin->fleet->world;
    int home = home_of(admin, shard);
    struct node_status status = cluster_status_on(admin->fleet->self, home);
    return !world->rollouts && is_synced_replica(admin->fleet->self, home) &&
           !faults_cut_off(world, home) &&
           !faults_cut_off(world, cluster_host_of(admin->fleet->self, status.primary)) &&
           (cluster_node(admin->fleet->self, status.primary).shard == shard ||
            !faults_in_force(world));
}

/* A node that has migrated to another shard is first made a replica in its own. */
static bool restore(struct admin *admin, int shard)
{
    int home = home_of(admin, shard), owner = running_owner(admin, shard);
    struct node_status status = cluster_status_on(admin->fleet->self, home);
    if (is_at_home(admin, shard))
        return true;
    if (owner == NOBODY || !can_restore(admin, shard))
        return false;
    if (status.primary == owner)
        admin_hand_over(admin, home);
    else
        cluster_replicate(admin->fleet->self, cluster_node_on(admin->fleet->self, home), owner);
    return false;
}

static bool may_restore(const struct admin *admin, int shard)
{
    return can_restore(admin, shard) || is_at_home(admin, shard);
}

static const struct chore_type rejoining = {rejoin, .is_routine = false},
                               forgetting = {forget, .is_routine = false},
                               restoring = {restore, may_restore, true};

static void plan_restore(struct admin *admin, int shard)
{
    const struct redis_settings *settings = admin->setup->settings;
    if (!settings->restore_after_ns || shard == NOBODY || shard >= settings->shards)
        return;
    admin_cancel(admin, &restoring, shard);
    if (!is_at_home(admin, shard))
        admin_plan(admin, &restoring, shard, settings->restore_after_ns);
}

void cluster_plan_chores(struct admin *admin, const struct notice *notice)
{
    const struct redis_settings *settings = admin->setup->settings;
    if (!notice) {
        for (int shard = 0; shard < settings->shards; shard++)
            plan_restore(admin, shard);
    } else if (notice->kind == NOTICE_PROMOTED) {
        plan_restore(admin, notice->shard);
    } else if (notice->kind == NOTICE_RESTARTED && notice->node != notice->peer &&
               settings->rejoin_after_ns) {
        admin_plan(admin, &rejoining, notice->node, settings->rejoin_after_ns);
        admin_plan(admin, &forgetting, notice->peer, settings->rejoin_after_ns);
    }
}
