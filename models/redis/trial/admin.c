#include "models/redis/trial/admin.h"

#include "sim/world/world.h"

const char *const admin_actions[] = {"failover", "failover-force", "failover-takeover", NULL};

#define RETRY_NS NS_PER_S

enum chore_kind { CHORE_FAILOVER, CHORE_REJOIN, CHORE_FORGET };

struct chore {
    enum chore_kind kind;
    int64_t due_ns;
    int node;
    enum failover_mode mode;
    bool tried;
};

struct admin {
    const struct setup *setup;
    struct cluster *cluster;
    struct timeline *timeline;
    GArray *chores; /* struct chore, in the order that they arose */
};

struct admin *admin_new(const struct setup *setup, struct cluster *cluster,
                        struct timeline *timeline)
{
    struct admin *admin = g_new(struct admin, 1);
    *admin =
        (struct admin){setup, cluster, timeline, g_array_new(FALSE, FALSE, sizeof(struct chore))};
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
}

void admin_forget_chores(struct admin *admin)
{
    g_array_set_size(admin->chores, 0);
}

static int64_t today_ns(const struct admin *admin)
{
    return world_calendar_ns(cluster_world(admin->cluster));
}

static void add_chore(struct admin *admin, struct chore chore)
{
    g_array_append_val(admin->chores, chore);
    cluster_stop(admin->cluster);
}

void admin_notice(struct admin *admin, const struct notice *notice)
{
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
    if (fault_is_action(fault) && event->kind == WORLD_FAULT_BEGAN)
        add_chore(admin, (struct chore){CHORE_FAILOVER, today_ns(admin),
                                        cluster_node_on(admin->cluster, (int)event->host),
                                        .mode = fault_action(fault)});
}

/* The command goes to a replica, so one that names a primary goes to a replica of it. */
static void send_failover(const struct admin *admin, const struct chore *chore)
{
    struct node_status target = cluster_node(admin->cluster, chore->node);
    int recipient = target.host;
    for (int host = 0; target.primary == NOBODY && host < admin->setup->layout.hosts; host++) {
        struct node_status status = cluster_status_on(admin->cluster, host);
        if (status.running && status.primary == chore->node)
            recipient = host;
    }
    bool accepted =
        cluster_failover(admin->cluster, cluster_node_on(admin->cluster, recipient), chore->mode);
    timeline_command(admin->timeline, recipient,
                     accepted ? COMMAND_FAILOVER_ACCEPTED : COMMAND_FAILOVER_REFUSED);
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

static bool attempt(const struct admin *admin, const struct chore *chore)
{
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
    for (guint i = 0; i < admin->chores->len; i++)
        next_ns = MIN(next_ns, g_array_index(admin->chores, struct chore, i).due_ns);
    return next_ns;
}

int64_t admin_next_new_ns(const struct admin *admin)
{
    int64_t next_ns = TIME_NEVER;
    for (guint i = 0; i < admin->chores->len; i++) {
        const struct chore *chore = &g_array_index(admin->chores, struct chore, i);
        next_ns = chore->tried ? next_ns : MIN(next_ns, chore->due_ns);
    }
    return next_ns;
}

bool admin_is_stranger(const struct admin *admin, int host)
{
    struct node_status status = cluster_status_on(admin->cluster, host);
    return status.shard == NOBODY && status.primary == NOBODY &&
           admin->setup->layout.shard_of_host[host] != NOBODY &&
           admin_next_new_ns(admin) == TIME_NEVER;
}

void admin_act(struct admin *admin)
{
    int64_t now_ns = today_ns(admin);
    for (guint i = 0; i < admin->chores->len;) {
        struct chore *chore = &g_array_index(admin->chores, struct chore, i);
        if (chore->due_ns > now_ns) {
            i++;
        } else if (attempt(admin, chore)) {
            g_array_remove_index(admin->chores, i);
        } else {
            chore->due_ns = now_ns + RETRY_NS;
            chore->tried = true;
        }
    }
}
