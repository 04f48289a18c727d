/* inspection.c: the functions of group.h that only look. */
#include "models/redis/sentinel/state.h"
#include "sim/world/faults.h"

struct servers *group_servers(struct group *group)
{
    return &group->servers;
}

struct bus_counters group_bus_counters(const struct group *group)
{
    return group->traffic;
}

int group_monitored_primary(const struct group *group, int sentinel)
{
    return sentinel < group->server_count ? NOBODY : group->processes[sentinel].sentinel.primary;
}

int group_announced_primary(const struct group *group, int sentinel)
{
    return announced_primary(&group->processes[sentinel].sentinel);
}

int group_newest_primary(const struct group *group)
{
    const struct process *processes = group->processes;
    int newest = NOBODY;
    for_each_server (host, group)
        if (processes[host].configured_primary == NOBODY &&
            (newest == NOBODY || processes[host].promoted_in > processes[newest].promoted_in))
            newest = host;
    return newest;
}

struct node_status group_node(const struct group *group, int host)
{
    const struct process *process = &group->processes[host];
    struct node_status status = {host, group->world->hosts[host].process != PROCESS_CRASHED,
                                 world_running(group->world, host), .primary = NOBODY,
                                 .shard = NOBODY};
    if (host >= group->server_count) {
        status.ok = !process->sentinel.tilt_ms;
        status.current_epoch = process->sentinel.epoch;
        status.config_epoch = process->sentinel.config_epoch;
        return status;
    }
    const struct server *server = &group->servers.on_host[host];
    status.ok = !process->is_loading;
    status.stalled = server->stop_stage == STOP_SAVING;
    status.stopping = server->stop_stage != STOP_NOT_ASKED;
    status.primary = process->configured_primary;
    status.shard = status.primary == NOBODY ? 0 : NOBODY;
    status.holds_writes = status.primary == NOBODY && server_pauses_writes(server);
    status.config_epoch = process->promoted_in;
    return status;
}

struct peer_status group_peer(const struct group *group, int host, int peer)
{
    struct peer_status status = {.primary = NOBODY, .shard = NOBODY};
    if (host < group->server_count || host == peer)
        return status;
    struct view view = view_of(group, host);
    const struct instance *instance = &view.instances[peer];
    status.known = true;
    status.linked = is_connected(&view, peer);
    status.pfail = instance->is_down;
    status.fail = peer == view.own->primary && view.own->failover.is_down;
    if (instance->waiting_since_ms)
        status.silent_ns = MAX(view.now_ms - instance->waiting_since_ms, 0) * NS_PER_MS;
    status.replica = peer < group->server_count && peer != view.own->primary;
    if (status.replica && status.linked && !status.pfail && peer != announced_primary(view.own))
        status.primary = announced_primary(view.own);
    return status;
}

static bool can_talk(const struct group *group, int host, int peer)
{
    const struct world *world = group->world;
    return world_running(world, host) && world_running(world, peer) &&
           (host == peer || faults_leave_linked(world, host, peer));
}

bool group_is_disowned(const struct group *group, int server)
{
    if (group_newest_primary(group) == server)
        return false;
    for_each_sentinel (sentinel, group)
        if (group_announced_primary(group, sentinel) != server && can_talk(group, sentinel, server))
            return true;
    return false;
}

static bool hears_hellos(const struct group *group, int sentinel, int peer)
{
    bool hears = can_talk(group, sentinel, peer);
    for_each_server (server, group)
        hears = hears || (can_talk(group, sentinel, server) && can_talk(group, peer, server));
    return hears;
}

/* Whether what a sentinel holds of a host is what it will go on holding, and calls for no command.
 */
static bool is_settled_on(const struct view *view, int host)
{
    const struct group *group = view->group;
    const struct instance *instance = &view->instances[host];
    const struct sentinel *own = view->own;
    if (host >= group->server_count && hears_hellos(group, view->self, host) &&
        group->processes[host].sentinel.config_epoch != own->config_epoch)
        return false;
    if (!can_talk(group, view->self, host))
        return instance->is_down && !instance->agrees && instance->waiting_since_ms &&
               view->now_ms - instance->waiting_since_ms > group->down_after_ms;
    /* An answer lies in the future if the clock has stepped back, and pings wait for that time. */
    if (!is_connected(view, host) || !instance->connections[CHANNEL_COMMANDS].accepted ||
        instance->answered_ms > view->now_ms ||
        (instance->waiting_since_ms &&
         view->now_ms - instance->waiting_since_ms > group->down_after_ms / 4))
        return false;
    if (host >= group->server_count)
        return !instance->is_down;
    const struct process *server = &group->processes[host];
    bool is_primary = host == own->primary;
    return instance->report.primary == server->configured_primary &&
           instance->is_down == (is_primary && server->configured_primary != NOBODY) &&
           (is_primary
                ? !group->config->reboot_down_after_ns ||
                      (instance->report.run_id == server->run_id && !own->failover.rebooted_ms)
                : server->configured_primary == own->primary ||
                      view->instances[own->primary].is_down);
}

/* Whether it has reached the verdict on its primary that it will keep, and can do nothing about it.
 */
static bool has_no_failover_to_make(const struct view *view)
{
    const struct group *group = view->group;
    const struct sentinel *own = view->own;
    if (own->failover.stage == STAGE_RECONFIGURATION) {
        bool is_stuck = view->instances[own->failover.promoted].is_down;
        for_each_server (server, group)
            is_stuck &= server == own->primary || view->instances[server].is_down ||
                        view->instances[server].reconfiguration >= RECONF_IN_PROGRESS;
        return is_stuck;
    }
    if (own->failover.stage > STAGE_SELECTION || own->failover.is_forced)
        return false;
    int voters = 0, agreeing = 0;
    for_each_sentinel (peer, group) {
        bool votes = can_talk(group, view->self, peer) &&
                     group->processes[peer].sentinel.primary == own->primary;
        voters += votes;
        agreeing += votes && instances_of(group, peer)[own->primary].is_down;
    }
    if (!view->instances[own->primary].is_down || agreeing < group->config->quorum)
        return !own->failover.is_down && !own->failover.stage;
    bool has_successor = false;
    for_each_server (server, group)
        has_successor |= failover_is_eligible(view, server);
    return own->failover.is_down &&
           (!has_successor || voters < sentinel_votes_needed(group->config));
}

/* A host's kernel goes on resending what its process sent before it stopped. */
static bool will_hear_from_stopped_host(const struct group *group)
{
    const struct world *world = group->world;
    for (uint32_t handle = 1; faults_in_force(world) && handle < group->messages.used; handle++) {
        const struct message *message = POOL_AT(&group->messages, struct message, handle);
        if (!message->is_in_transit)
            continue;
        int sender = message->is_reply ? message->peer : message->sentinel;
        int receiver = message->is_reply ? message->sentinel : message->peer;
        if (!world_running(world, sender) && world_running(world, receiver) &&
            faults_leave_linked(world, sender, receiver))
            return true;
    }
    return false;
}

bool group_is_quiescent(const struct group *group)
{
    if (group->role_changes_on_their_way) /* TCP may deliver one long after a cut has healed. */
        return false;
    for_each_server (host, group)
        if (world_running(group->world, host) &&
            (group->processes[host].is_loading != server_is_starting(&group->servers, host) ||
             group->servers.on_host[host].stop_stage))
            return false;
    for_each_sentinel (sentinel, group) {
        struct view view = view_of(group, sentinel);
        if (!world_running(group->world, sentinel))
            continue;
        if (view.own->tilt_ms || monitor_would_tilt(&view) || !has_no_failover_to_make(&view))
            return false;
        for (int host = 0; host < group->host_count; host++)
            if (host != sentinel && !is_settled_on(&view, host))
                return false;
    }
    return !will_hear_from_stopped_host(group);
}

int64_t group_retry_period_ns(const struct group *group)
{
    for_each_sentinel (host, group)
        if (world_running(group->world, host) && group->processes[host].sentinel.failover.is_down)
            return (2 * group->failover_timeout_ms + LONGEST_DESYNC_MS / 2) * NS_PER_MS;
    return 0;
}

int64_t group_memory_ends_ns(const struct group *group)
{
    int64_t left_ms = 0;
    for_each_sentinel (host, group) {
        const struct failover *failover = &group->processes[host].sentinel.failover;
        if (failover->tried_ms && !failover->is_down && world_running(group->world, host))
            left_ms = MAX(left_ms, failover->tried_ms + 2 * group->failover_timeout_ms -
                                       view_of(group, host).calendar_ms);
    }
    return group->world->now_ns + left_ms * NS_PER_MS;
}
