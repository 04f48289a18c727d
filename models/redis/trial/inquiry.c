#include "models/redis/trial/inquiry.h"

#include <math.h>

#include "sim/harm/blame.h"

/* Severities. Those of loss and delay are scaled by their strength. */
#define DEGRADED_PRIMARY 0.25
#define SUSPECTED_NODE 0.5
#define LOST_PRIMARY SEVERITY_OF_HARM
#define LOST_SHARD 2.0
#define LOST_MAJORITY 3.0
#define NO_FAULT UINT32_MAX

struct member {
    int shard; /* That it owns or replicates, or NOBODY. */
    bool is_down;
};

struct shard_view {
    int owner; /* The host with the newest claim, dead or alive; or NOBODY. */
    uint32_t epoch;
    bool has_copy;
};

struct inquiry {
    const struct setup *setup;
    struct fleet *fleet;
    struct blame blame;
    bool is_closed;     /* The fleet has recovered, and nothing has happened since. */
    cause_set stopping; /* The fault that is shutting a process down, if one is. */
    /* For each host that restarted and is not yet in sync, and so cannot take over: its fault. */
    uint32_t *restarts;
    int restart_count;
    /* Scratch space of the judge. */
    struct member *members;
    struct shard_view *shards;
    int accuser, accused; /* Hosts, or NOBODY. */
};

struct inquiry *inquiry_new(const struct setup *setup, struct fleet *fleet)
{
    struct inquiry *inquiry = g_new(struct inquiry, 1);
    *inquiry = (struct inquiry){setup,
                                fleet,
                                .is_closed = true,
                                .restarts = g_new(uint32_t, setup->layout.hosts),
                                .members = g_new(struct member, layout_members(&setup->layout)),
                                .shards = g_new(struct shard_view, setup->layout.shards)};
    for (int host = 0; host < setup->layout.hosts; host++)
        inquiry->restarts[host] = NO_FAULT;
    return inquiry;
}

void inquiry_free(struct inquiry *inquiry)
{
    g_free(inquiry->restarts);
    g_free(inquiry->members);
    g_free(inquiry->shards);
    g_free(inquiry);
}

void inquiry_copy(struct inquiry *to, const struct inquiry *from)
{
    to->blame = from->blame;
    to->stopping = from->stopping;
    to->is_closed = from->is_closed;
    to->restart_count = from->restart_count;
    memcpy(to->restarts, from->restarts, from->setup->layout.hosts * sizeof *from->restarts);
}

static void view_roles(struct inquiry *inquiry)
{
    const struct layout *layout = &inquiry->setup->layout;
    for (int shard = 0; shard < layout->shards; shard++)
        inquiry->shards[shard] = (struct shard_view){.owner = NOBODY};
    for (int host = 0; host < layout_members(layout); host++) {
        struct node_status status = fleet_status_on(inquiry->fleet, host);
        inquiry->members[host].shard = status.primary == NOBODY
                                           ? status.shard
                                           : fleet_node(inquiry->fleet, status.primary).shard;
        struct shard_view *view = status.shard == NOBODY ? NULL : &inquiry->shards[status.shard];
        if (view && (view->owner == NOBODY || status.config_epoch > view->epoch))
            *view = (struct shard_view){host, status.config_epoch, false};
    }
}

/* From 0 to 1, which a cut is. */
static double strength_of(const struct setup *setup, const struct fault *fault)
{
    if (fault->kind == FAULT_LOSS)
        return fault->config->loss;
    if (fault->kind != FAULT_DELAY)
        return fault_cuts_off(fault);
    double delay_ns = distribution_mean_ns(&fault->config->delay);
    return delay_ns /
           (delay_ns + (double)MIN(setup->settings->node_timeout_ns, setup->slo.latency_ns));
}

/* The severity of the hosts that are marked as down. */
static double judge_losses(struct inquiry *inquiry)
{
    const struct layout *layout = &inquiry->setup->layout;
    for (int shard = 0; shard < layout->shards; shard++)
        inquiry->shards[shard].has_copy = false;
    for (int host = 0; host < layout->hosts; host++) {
        const struct member *member = &inquiry->members[host];
        if (member->shard != NOBODY && !member->is_down && !layout->no_failover[host])
            inquiry->shards[member->shard].has_copy = true;
    }
    int owners = 0, lost = 0;
    bool lost_shard = false;
    for (const struct shard_view *view = inquiry->shards; view < inquiry->shards + layout->shards;
         view++) {
        bool is_lost = view->owner != NOBODY && inquiry->members[view->owner].is_down;
        owners += view->owner != NOBODY;
        lost += is_lost;
        lost_shard |= is_lost && !view->has_copy;
    }
    if (!lost)
        return 0;
    int sentinels = 0;
    for (int host = layout->hosts; host < layout_members(layout); host++)
        sentinels += !inquiry->members[host].is_down;
    bool lacks_votes =
        layout->sentinels ? sentinels < inquiry->setup->voters_needed : owners - lost <= owners / 2;
    return lacks_votes ? LOST_MAJORITY : lost_shard ? LOST_SHARD : LOST_PRIMARY;
}

static double judge(void *context, const GArray *suspects)
{
    struct inquiry *inquiry = context;
    const struct setup *setup = inquiry->setup;
    double severity = 0;
    for (int host = 0; host < layout_members(&setup->layout); host++)
        inquiry->members[host].is_down = false;
    for (guint i = 0; i < suspects->len; i++) {
        const struct fault_effect *effect = &g_array_index(suspects, struct fault_effect, i);
        if (setup_is_minor(setup, effect->fault, effect->length_ns))
            continue;
        const struct fault *fault = &setup->plan->faults[effect->fault];
        double strength = strength_of(setup, fault);
        int host = (int)effect->host;
        if (host >= layout_members(&setup->layout)) { /* The clients' own. */
            severity =
                fmax(severity, fault_cuts_off(fault) ? LOST_PRIMARY : DEGRADED_PRIMARY * strength);
            continue;
        }
        struct member *member = &inquiry->members[host];
        member->is_down |= fault_cuts_off(fault);
        if (host == inquiry->accuser || host == inquiry->accused)
            severity = fmax(severity, SUSPECTED_NODE + DEGRADED_PRIMARY * strength);
        else if (member->shard != NOBODY && inquiry->shards[member->shard].owner == host)
            severity = fmax(severity, DEGRADED_PRIMARY * strength);
    }
    return fmax(severity, judge_losses(inquiry));
}

static bool awaits_sync(const struct inquiry *inquiry, int host)
{
    return fleet_status_on(inquiry->fleet, host).primary != NOBODY &&
           !server_is_synced(fleet_servers(inquiry->fleet), host);
}

static bool is_saving_to_exit(const struct inquiry *inquiry, int host)
{
    if (host >= inquiry->setup->layout.hosts)
        return false;
    struct node_status status = fleet_status_on(inquiry->fleet, host);
    return status.stopping && status.stalled;
}

static struct culprits find_culprits(struct inquiry *inquiry, int accuser, int accused)
{
    const struct world *world = inquiry->fleet->world;
    if (!faults_in_force(world))
        return (struct culprits){0};
    g_autoptr(GArray) suspects = blame_suspects(world);
    /* A shutdown stops a process from serving as soon as its final save begins. */
    for (struct fault_effect effect = {0}; inquiry->stopping && faults_next_effect(world, &effect);)
        if (effect.waits && is_saving_to_exit(inquiry, (int)effect.host))
            g_array_append_val(suspects, effect);
    for (int host = 0; inquiry->restart_count && host < inquiry->setup->layout.hosts; host++) {
        struct fault_effect effect = {inquiry->restarts[host], host, .length_ns = TIME_NEVER};
        if (effect.fault != NO_FAULT && awaits_sync(inquiry, host))
            g_array_append_val(suspects, effect);
    }
    inquiry->accuser = accuser;
    inquiry->accused = accused;
    view_roles(inquiry);
    return blame_find(suspects, judge, inquiry);
}

static void set_restart(struct inquiry *inquiry, int host, uint32_t fault)
{
    inquiry->restart_count += (fault != NO_FAULT) - (inquiry->restarts[host] != NO_FAULT);
    inquiry->restarts[host] = fault;
}

cause_set inquiry_stop_due(struct inquiry *inquiry, const struct world_event *event, bool harmed)
{
    inquiry->stopping = cause_with(CAUSE_BACKGROUND, event->subject);
    if (!harmed)
        inquiry->blame.passing = inquiry->stopping;
    return blame_cause(&inquiry->blame);
}

cause_set inquiry_fault(struct inquiry *inquiry, const struct world_event *event, bool harmed)
{
    struct blame *blame = &inquiry->blame;
    if (setup_is_minor(inquiry->setup, event->subject, event->length_ns)) {
        bool is_primary = (int)event->host >= layout_members(&inquiry->setup->layout) ||
                          fleet_status_on(inquiry->fleet, (int)event->host).shard != NOBODY;
        bool is_alone = !harmed || blame_cause(blame) == CAUSE_BACKGROUND;
        if (is_alone && event->kind == WORLD_FAULT_BEGAN && (is_primary || !blame->passing))
            blame->passing = cause_with(CAUSE_BACKGROUND, event->subject);
        return blame_cause(blame);
    }
    if (inquiry->setup->plan->faults[event->subject].is_planned)
        inquiry->stopping = CAUSE_BACKGROUND;
    if (event->change == CHANGE_RESTARTED && (int)event->host < inquiry->setup->layout.hosts)
        set_restart(inquiry, (int)event->host, event->subject);
    inquiry->is_closed = false;
    blame_on_fault(blame, inquiry->fleet->world, event, find_culprits(inquiry, NOBODY, NOBODY),
                   harmed && !blame->passing);
    return blame_cause(blame);
}

/* Loss, delay and a replica's faults do no harm until they raise a suspicion. */
cause_set inquiry_suspicion(struct inquiry *inquiry, const struct notice *notice)
{
    struct blame *blame = &inquiry->blame;
    if (blame->standing.severity >= SUSPECTED_NODE)
        return blame_cause(blame);
    struct culprits found = find_culprits(inquiry, fleet_node(inquiry->fleet, notice->node).host,
                                          fleet_node(inquiry->fleet, notice->peer).host);
    if (found.severity >= SUSPECTED_NODE)
        blame->standing = found;
    blame->passing = CAUSE_BACKGROUND;
    inquiry->is_closed = false;
    return blame_cause(blame);
}

cause_set inquiry_promotion(struct inquiry *inquiry)
{
    blame_on_progress(&inquiry->blame, find_culprits(inquiry, NOBODY, NOBODY));
    return blame_cause(&inquiry->blame);
}

cause_set inquiry_review(struct inquiry *inquiry, bool at_rest, bool recovered)
{
    for (int host = 0; inquiry->restart_count && host < inquiry->setup->layout.hosts; host++)
        if (inquiry->restarts[host] != NO_FAULT &&
            (recovered || server_is_synced(fleet_servers(inquiry->fleet), host)))
            set_restart(inquiry, host, NO_FAULT);
    if (at_rest)
        inquiry->blame.passing = inquiry->stopping;
    if (at_rest && recovered && !inquiry->is_closed) {
        inquiry->blame.standing = find_culprits(inquiry, NOBODY, NOBODY);
        inquiry->is_closed = true;
    }
    return blame_cause(&inquiry->blame);
}
