#include "models/redis/trial/admin.h"

#include "models/redis/server/server.h"
#include "sim/world/faults.h"

const char *const admin_actions[] = {"failover", "failover-force", "failover-takeover", NULL};

#define RETRY_NS NS_PER_S
#define HANDOVER_POLL_NS (100 * NS_PER_MS)

enum chore_kind {
    CHORE_FAILOVER,
    CHORE_REJOIN,
    CHORE_FORGET,
    CHORE_RESTORE,   /* Moves a shard's primary home. */
    CHORE_HAND_OVER, /* Then it becomes the next. */
    CHORE_TERMINATE, /* Lasts until the process has gone, so that its last steps are simulated. */
};

struct chore {
    enum chore_kind kind;
    int64_t due_ns;
    int node;
    enum failover_mode mode;
    bool tried;
    int shard, host;
    int64_t grace_ns, ends_ns;
};

struct admin {
    const struct setup *setup;
    struct cluster *cluster;
    struct timeline *timeline;
    GArray *chores;           /* struct chore, in the order that they arose */
    int64_t failover_ends_ns; /* Its latest handover may be under way until then. */
    bool has_commanded;       /* In the present admin_act. */
};

struct admin *admin_new(const struct setup *setup, struct cluster *cluster,
                        struct timeline *timeline)
{
    struct admin *admin = g_new(struct admin, 1);
    *admin =
        (struct admin){setup, cluster, timeline, g_array_new(FALSE, FALSE, sizeof(struct chore)),
                       .has_commanded = false};
    return admin;
}

void admin_free(struct admin *admin)
{
    g_array_unref(admin->chores);
    g_free(admin);
}

void admin_copy(struct admin *to, const struct admin *from)
{
    g_array_append_vals(g_array_set_size(to->chores, 0), from->chores->data, from->chores->len);
    to->failover_ends_ns = from->failover_ends_ns;
}

#define for_each_chore(each, admin)                                                                \
    for (struct chore * (each) = (struct chore *)(admin)->chores->data;                            \
         (each) && (each) < (struct chore *)(admin)->chores->data + (admin)->chores->len;          \
         (each)++)

static int64_t today_ns(const struct admin *admin)
{
    return world_calendar_ns(cluster_world(admin->cluster));
}

static void add_chore(struct admin *admin, struct chore chore)
{
    g_array_append_val(admin->chores, chore);
    cluster_stop(admin->cluster);
}

/* The primaries take the layout's first places. */
static int home_of(const struct admin *admin, int shard)
{
    return (int)world_host_at(cluster_world(admin->cluster), (uint32_t)shard);
}

/* A primary that was down still claims its shard, so the newest claim decides. */
static bool is_at_home(const struct admin *admin, int shard)
{
    struct node_status home = cluster_status_on(admin->cluster, home_of(admin, shard));
    for (int host = 0; home.shard == shard && host < admin->setup->layout.hosts; host++) {
        struct node_status rival = cluster_status_on(admin->cluster, host);
        if (rival.shard == shard && rival.config_epoch > home.config_epoch)
            return false;
    }
    return home.shard == shard;
}

static void plan_restore(struct admin *admin, int shard)
{
    const struct redis_settings *settings = admin->setup->settings;
    if (!settings->restore_after_ns || shard == NOBODY || shard >= settings->shards)
        return;
    for (guint i = admin->chores->len; i-- > 0;) {
        const struct chore *chore = &g_array_index(admin->chores, struct chore, i);
        if (chore->kind == CHORE_RESTORE && chore->shard == shard)
            g_array_remove_index(admin->chores, i);
    }
    if (!is_at_home(admin, shard))
        add_chore(admin, (struct chore){CHORE_RESTORE, today_ns(admin) + settings->restore_after_ns,
                                        .shard = shard});
}

void admin_forget_chores(struct admin *admin)
{
    g_array_set_size(admin->chores, 0);
    for (int shard = 0; shard < admin->setup->settings->shards; shard++)
        plan_restore(admin, shard);
}

void admin_notice(struct admin *admin, const struct notice *notice)
{
    if (notice->kind == NOTICE_PROMOTED) {
        admin->failover_ends_ns = 0;
        plan_restore(admin, notice->shard);
    }
    int64_t delay_ns = admin->setup->settings->rejoin_after_ns;
    if (notice->kind != NOTICE_RESTARTED || notice->node == notice->peer || !delay_ns)
        return;
    add_chore(admin,
              (struct chore){CHORE_REJOIN, today_ns(admin) + delay_ns, .node = notice->node});
    add_chore(admin,
              (struct chore){CHORE_FORGET, today_ns(admin) + delay_ns, .node = notice->peer});
}

void admin_fault(struct admin *admin, const struct world_event *event)
{
    const struct fault *fault = &admin->setup->plan->faults[event->subject];
    for_each_chore(chore, admin) if (event->change == CHANGE_CRASHED &&
                                     chore->kind == CHORE_TERMINATE &&
                                     chore->host == (int)event->host)
    {
        chore->due_ns = today_ns(admin);
        cluster_stop(admin->cluster);
    }
    if (fault_is_action(fault) && event->kind == WORLD_FAULT_BEGAN)
        add_chore(admin, (struct chore){CHORE_FAILOVER, today_ns(admin),
                                        cluster_node_on(admin->cluster, (int)event->host),
                                        .mode = fault_action(fault)});
}

void admin_stop_due(struct admin *admin, const struct world_event *event)
{
    const struct fault_config *config = admin->setup->plan->faults[event->subject].config;
    add_chore(admin, (struct chore){CHORE_HAND_OVER, today_ns(admin), .host = (int)event->host,
                                    .grace_ns = config->grace_ns,
                                    .ends_ns = today_ns(admin) +
                                               (config->hands_over ? config->grace_ns : 0)});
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

bool admin_host_is_ready(const void *cluster, uint32_t host, enum readiness readiness)
{
    if (readiness == READY_RUNNING)
        return !server_is_starting(cluster_servers((struct cluster *)cluster), (int)host);
    struct node_status status = cluster_status_on(cluster, (int)host);
    if (status.shard == NOBODY)
        return is_synced_replica(cluster, (int)host);
    for (int other = 0; status.ok && other < cluster_host_count(cluster); other++) {
        struct node_status follower = cluster_status_on(cluster, other);
        if (follower.running && follower.primary == cluster_node_on(cluster, (int)host) &&
            !is_synced_replica(cluster, other))
            return false;
    }
    return status.ok && is_seen_by_all(cluster, (int)host);
}

static void command_failover(struct admin *admin, int host, enum failover_mode mode)
{
    admin->has_commanded = true;
    bool accepted = cluster_failover(admin->cluster, cluster_node_on(admin->cluster, host), mode);
    timeline_command(admin->timeline, host,
                     accepted ? COMMAND_FAILOVER_ACCEPTED : COMMAND_FAILOVER_REFUSED);
}

/* One at a time, since elections that share an epoch split the votes. */
static void hand_over_to(struct admin *admin, int host)
{
    if (today_ns(admin) < admin->failover_ends_ns)
        return;
    admin->failover_ends_ns =
        today_ns(admin) + admin->setup->settings->manual_failover_timeout_ns + RETRY_NS;
    command_failover(admin, host, FAILOVER_DEFAULT);
}

/* The command goes to a replica, so one that names a primary goes to a replica of it. */
static void send_failover(struct admin *admin, const struct chore *chore)
{
    struct node_status target = cluster_node(admin->cluster, chore->node);
    int recipient = target.host;
    for (int host = 0; target.primary == NOBODY && host < admin->setup->layout.hosts; host++) {
        struct node_status status = cluster_status_on(admin->cluster, host);
        if (status.running && status.primary == chore->node)
            recipient = host;
    }
    command_failover(admin, recipient, chore->mode);
}

static int running_owner(const struct admin *admin, int shard)
{
    for (int host = 0; host < admin->setup->layout.hosts; host++) {
        struct node_status status = cluster_status_on(admin->cluster, host);
        if (status.running && status.shard == shard)
            return cluster_node_on(admin->cluster, host);
    }
    return NOBODY;
}

/* Makes a stranger a replica in the shard that its host began in. False until that is done. */
static bool rejoin(const struct admin *admin, int node)
{
    struct node_status status = cluster_node(admin->cluster, node);
    if (status.host == NOBODY || cluster_node_on(admin->cluster, status.host) != node)
        return true; /* It was replaced in its turn. */
    const struct layout *layout = &admin->setup->layout;
    int shard = layout->shard_of_host[status.host];
    int owner = running_owner(admin, shard == NOBODY ? layout->shards - 1 : shard);
    if (owner == NOBODY)
        return false;
    if (!cluster_peer(admin->cluster, node, owner).known) {
        cluster_meet(admin->cluster, node, owner);
        return false;
    }
    if (!cluster_replicate(admin->cluster, node, owner))
        return false;
    timeline_command(admin->timeline, status.host, COMMAND_REJOINED);
    return true;
}

/* Has every node forget an old ID. That waits until all can be told at once, lest gossip bring it
 * back, and until it has been replaced, since a forgotten primary never is. */
static bool forget(const struct admin *admin, int old_node)
{
    int hosts = admin->setup->layout.hosts;
    for (int host = 0; host < hosts; host++) {
        struct peer_status view =
            cluster_peer(admin->cluster, cluster_node_on(admin->cluster, host), old_node);
        struct node_status status = cluster_status_on(admin->cluster, host);
        if (view.known && (!status.running || view.shard != NOBODY || status.primary == old_node))
            return false;
    }
    for (int host = 0; host < hosts; host++)
        cluster_forget(admin->cluster, cluster_node_on(admin->cluster, host), old_node);
    return true;
}

static bool is_being_stopped(const struct admin *admin, int host)
{
    for_each_chore(chore,
                   admin) if ((chore->kind == CHORE_HAND_OVER || chore->kind == CHORE_TERMINATE) &&
                              chore->host == host) return true;
    return false;
}

/* False once the host is no primary, or has no replica that could take over. */
static bool hand_over(struct admin *admin, int host)
{
    int node = cluster_node_on(admin->cluster, host);
    struct node_status status = cluster_node(admin->cluster, node);
    if (!status.running || status.shard == NOBODY)
        return false;
    bool has_successor = false;
    for (int other = 0; other < admin->setup->layout.hosts; other++) {
        struct node_status successor = cluster_status_on(admin->cluster, other);
        if (!successor.running || is_being_stopped(admin, other))
            continue;
        if (successor.primary == node && is_synced_replica(admin->cluster, other)) {
            hand_over_to(admin, other);
            return true;
        }
        has_successor |= successor.primary == node || successor.shard == status.shard;
    }
    return has_successor;
}

/* Returns whether the process has gone. */
static bool stop(struct admin *admin, struct chore *chore)
{
    struct world *world = cluster_world(admin->cluster);
    int64_t now_ns = today_ns(admin);
    admin->has_commanded = true;
    chore->due_ns = now_ns + HANDOVER_POLL_NS;
    if (chore->kind == CHORE_HAND_OVER && now_ns < chore->ends_ns && hand_over(admin, chore->host))
        return false;
    bool is_alive = cluster_status_on(admin->cluster, chore->host).alive;
    if (is_alive && chore->kind == CHORE_HAND_OVER) {
        chore->kind = CHORE_TERMINATE;
        chore->ends_ns = now_ns + chore->grace_ns;
        timeline_command(admin->timeline, chore->host, COMMAND_TERMINATED);
        cluster_terminate(admin->cluster, chore->host);
    }
    if (is_alive && now_ns < chore->ends_ns) {
        chore->due_ns = MIN(now_ns + RETRY_NS, chore->ends_ns);
        return false;
    }
    if (is_alive)
        timeline_command(admin->timeline, chore->host, COMMAND_KILLED);
    faults_stop_within(world, (uint32_t)chore->host, 0);
    return true;
}

/* It does not work against a rollout, nor across a cut. */
static bool can_restore(const struct admin *admin, int shard)
{
    const struct world *world = cluster_world(admin->cluster);
    int home = home_of(admin, shard);
    struct node_status status = cluster_status_on(admin->cluster, home);
    return !world->rollouts && is_synced_replica(admin->cluster, home) &&
           !faults_cut_off(world, home) &&
           !faults_cut_off(world, cluster_host_of(admin->cluster, status.primary)) &&
           (cluster_node(admin->cluster, status.primary).shard == shard || !faults_in_force(world));
}

/* A node that has migrated to another shard is first made a replica in its own. */
static bool restore(struct admin *admin, int shard)
{
    int home = home_of(admin, shard), owner = running_owner(admin, shard);
    struct node_status status = cluster_status_on(admin->cluster, home);
    if (is_at_home(admin, shard))
        return true;
    if (owner == NOBODY || !can_restore(admin, shard))
        return false;
    if (status.primary == owner)
        hand_over_to(admin, home);
    else
        cluster_replicate(admin->cluster, cluster_node_on(admin->cluster, home), owner);
    return false;
}

static bool attempt(struct admin *admin, struct chore *chore)
{
    if (chore->kind == CHORE_HAND_OVER || chore->kind == CHORE_TERMINATE)
        return stop(admin, chore);
    chore->due_ns = today_ns(admin) + RETRY_NS;
    chore->tried = true;
    if (chore->kind == CHORE_RESTORE)
        return restore(admin, chore->shard);
    if (chore->kind == CHORE_REJOIN)
        return rejoin(admin, chore->node);
    if (chore->kind == CHORE_FORGET)
        return forget(admin, chore->node);
    send_failover(admin, chore);
    return true;
}

int64_t admin_next_ns(const struct admin *admin)
{
    int64_t next_ns = TIME_NEVER;
    for_each_chore(chore, admin) next_ns = MIN(next_ns, chore->due_ns);
    return next_ns;
}

int64_t admin_next_new_ns(const struct admin *admin)
{
    int64_t next_ns = TIME_NEVER;
    for_each_chore(chore, admin) if (!chore->tried || (chore->kind == CHORE_RESTORE &&
                                                       (can_restore(admin, chore->shard) ||
                                                        is_at_home(admin, chore->shard)))) next_ns =
        MIN(next_ns, chore->due_ns);
    return next_ns;
}

bool admin_is_busy(const struct admin *admin)
{
    for_each_chore(chore, admin) if (chore->kind != CHORE_RESTORE) return true;
    return false;
}

bool admin_has_remedy(const struct admin *admin)
{
    for_each_chore(chore, admin) if (chore->kind != CHORE_RESTORE && !chore->tried) return true;
    return false;
}

bool admin_is_stranger(const struct admin *admin, int host)
{
    struct node_status status = cluster_status_on(admin->cluster, host);
    return status.shard == NOBODY && status.primary == NOBODY &&
           admin->setup->layout.shard_of_host[host] != NOBODY && !admin_has_remedy(admin);
}

bool admin_act(struct admin *admin)
{
    admin->has_commanded = false;
    int64_t now_ns = today_ns(admin);
    for (guint i = 0; i < admin->chores->len;) {
        struct chore *chore = &g_array_index(admin->chores, struct chore, i);
        if (chore->due_ns <= now_ns && attempt(admin, chore))
            g_array_remove_index(admin->chores, i);
        else
            i++;
    }
    return admin->has_commanded;
}
