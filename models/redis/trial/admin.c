#include "models/redis/trial/admin.h"

#include "sim/world/faults.h"

#define RETRY_NS NS_PER_S
#define HANDOVER_POLL_NS (100 * NS_PER_MS)

struct chore {
    const struct chore_type *type;
    int subject;
    int64_t due_ns;
    bool tried;
    enum failover_mode mode;
    int64_t grace_ns, ends_ns;
};

/* Its own chores, whose subject is a host. The second becomes the third, which lasts until the
 * process has gone, so that its last steps are simulated. */
static struct chore_type failing_over, handing_over, terminating;

struct admin *admin_new(struct fleet *fleet, struct timeline *timeline)
{
    struct admin *admin = g_new(struct admin, 1);
    *admin = (struct admin){fleet->setup, fleet, timeline,
                            .chores = g_array_new(FALSE, FALSE, sizeof(struct chore))};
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
    return world_calendar_ns(admin->fleet->world);
}

static void add_chore(struct admin *admin, struct chore chore)
{
    g_array_append_val(admin->chores, chore);
    fleet_stop(admin->fleet);
}

void admin_plan(struct admin *admin, const struct chore_type *type, int subject, int64_t delay_ns)
{
    add_chore(admin, (struct chore){type, subject, .due_ns = today_ns(admin) + delay_ns});
}

void admin_cancel(struct admin *admin, const struct chore_type *type, int subject)
{
    for (guint i = admin->chores->len; i-- > 0;) {
        const struct chore *chore = &g_array_index(admin->chores, struct chore, i);
        if (chore->type == type && chore->subject == subject)
            g_array_remove_index(admin->chores, i);
    }
}

void admin_forget_chores(struct admin *admin)
{
    g_array_set_size(admin->chores, 0);
    if (admin->fleet->protocol->plan_chores)
        admin->fleet->protocol->plan_chores(admin, NULL);
}

void admin_notice(struct admin *admin, const struct notice *notice)
{
    if (notice->kind == NOTICE_PROMOTED)
        admin->failover_ends_ns = 0;
    if (admin->fleet->protocol->plan_chores)
        admin->fleet->protocol->plan_chores(admin, notice);
}

void admin_fault(struct admin *admin, const struct world_event *event)
{
    const struct fault *fault = &admin->setup->plan->faults[event->subject];
    int host = (int)event->host;
    for_each_chore (chore, admin)
        if (event->change == CHANGE_CRASHED && chore->type == &terminating &&
            chore->subject == host) {
            chore->due_ns = today_ns(admin);
            fleet_stop(admin->fleet);
        }
    if (fault_is_action(fault) && event->kind == WORLD_FAULT_BEGAN)
        add_chore(admin, (struct chore){&failing_over, host, today_ns(admin),
                                        .mode = fault_action(fault)});
}

void admin_stop_due(struct admin *admin, const struct world_event *event)
{
    const struct fault_config *config = admin->setup->plan->faults[event->subject].config;
    add_chore(admin, (struct chore){&handing_over, (int)event->host, today_ns(admin),
                                    .grace_ns = config->grace_ns,
                                    .ends_ns = today_ns(admin) +
                                               (config->hands_over ? config->grace_ns : 0)});
}

static void command_failover(struct admin *admin, int host, enum failover_mode mode)
{
    int recipient;
    admin->has_commanded = true;
    bool accepted = admin->fleet->protocol->fail_over(admin->fleet, host, mode, &recipient);
    timeline_command(admin->timeline, recipient,
                     accepted ? COMMAND_FAILOVER_ACCEPTED : COMMAND_FAILOVER_REFUSED);
}

/* One at a time, since elections that share an epoch split the votes. */
void admin_hand_over(struct admin *admin, int host)
{
    if (today_ns(admin) < admin->failover_ends_ns)
        return;
    admin->failover_ends_ns =
        today_ns(admin) + admin->setup->settings->manual_failover_timeout_ns + RETRY_NS;
    command_failover(admin, host, FAILOVER_DEFAULT);
}

static bool is_a_stop(const struct chore *chore)
{
    return chore->type == &handing_over || chore->type == &terminating;
}

bool admin_is_stopping(const struct admin *admin, int host)
{
    for_each_chore (chore, admin)
        if (is_a_stop(chore) && chore->subject == host)
            return true;
    return false;
}

/* Returns whether the process has gone. */
static bool stop(struct admin *admin, struct chore *chore)
{
    struct world *world = admin->fleet->world;
    int64_t now_ns = today_ns(admin);
    admin->has_commanded = true;
    chore->due_ns = now_ns + HANDOVER_POLL_NS;
    if (chore->type == &handing_over && now_ns < chore->ends_ns &&
        admin->fleet->protocol->hand_over(admin, chore->subject))
        return false;
    bool is_alive = fleet_status_on(admin->fleet, chore->subject).alive;
    if (is_alive && chore->type == &handing_over) {
        chore->type = &terminating;
        chore->ends_ns = now_ns + chore->grace_ns;
        timeline_command(admin->timeline, chore->subject, COMMAND_TERMINATED);
        admin->fleet->protocol->terminate(admin->fleet->self, chore->subject);
    }
    if (is_alive && now_ns < chore->ends_ns) {
        chore->due_ns = MIN(now_ns + RETRY_NS, chore->ends_ns);
        return false;
    }
    if (is_alive)
        timeline_command(admin->timeline, chore->subject, COMMAND_KILLED);
    faults_stop_within(world, (uint32_t)chore->subject, 0);
    return true;
}

static bool attempt(struct admin *admin, struct chore *chore)
{
    if (is_a_stop(chore))
        return stop(admin, chore);
    chore->due_ns = today_ns(admin) + RETRY_NS;
    chore->tried = true;
    if (chore->type != &failing_over)
        return chore->type->attempt(admin, chore->subject);
    command_failover(admin, chore->subject, chore->mode);
    return true;
}

int64_t admin_next_ns(const struct admin *admin)
{
    int64_t next_ns = TIME_NEVER;
    for_each_chore (chore, admin)
        next_ns = MIN(next_ns, chore->due_ns);
    return next_ns;
}

int64_t admin_next_new_ns(const struct admin *admin)
{
    int64_t next_ns = TIME_NEVER;
    for_each_chore (chore, admin)
        if (!chore->tried ||
            (chore->type->may_succeed && chore->type->may_succeed(admin, chore->subject)))
            next_ns = MIN(next_ns, chore->due_ns);
    return next_ns;
}

bool admin_is_busy(const struct admin *admin)
{
    for_each_chore (chore, admin)
        if (!chore->type->is_routine)
            return true;
    return false;
}

bool admin_has_remedy(const struct admin *admin)
{
    for_each_chore (chore, admin)
        if (!chore->type->is_routine && !chore->tried)
            return true;
    return false;
}

bool admin_is_stranger(const struct admin *admin, int host)
{
    struct node_status status = fleet_status_on(admin->fleet, host);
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
