#include "models/redis/cluster/node/manual_failover.h"

#include "models/redis/cluster/node/bus.h"
#include "models/redis/cluster/node/roles.h"

static struct manual_failover *begin(struct view *view)
{
    struct process *process = &view->node->process;
    int64_t limit_ms = view->config->settings->manual_failover_timeout_ns / NS_PER_MS;
    process->manual = (struct manual_failover){.ends_ms = view->now_ms + limit_ms};
    view_changed(view);
    return &process->manual;
}

bool manual_failover_command(struct view *view, enum failover_mode mode)
{
    int primary = view_primary(view);
    if (primary == NOBODY ||
        (mode == FAILOVER_DEFAULT && view->flags[primary] & (PEER_FAIL | PEER_UNLINKED)))
        return false;
    if (mode == FAILOVER_TAKEOVER) {
        roles_claim_highest_epoch(view);
        roles_promote(view, REASON_TAKEOVER, 0);
        return true;
    }
    begin(view)->can_start = mode == FAILOVER_FORCE;
    if (mode == FAILOVER_DEFAULT)
        bus_send(view, primary, MESSAGE_MANUAL_START, NOBODY);
    if (view->config->rules->prompt_manual_failover) {
        view->node->process.election.start_ms = 0;
        view->election_due = mode == FAILOVER_FORCE;
    }
    return true;
}

void manual_failover_hear_start(struct view *view, int sender, uint32_t socket)
{
    if (view->peers[sender].primary != view->self || view_is_replica(view, view->self))
        return;
    begin(view)->replica = sender;
    bus_reply(view, socket, MESSAGE_PING, sender);
}

void manual_failover_hear_header(struct view *view, const struct message *message)
{
    struct manual_failover *manual = &view->node->process.manual;
    if (message->manual && message->sender == view_primary(view) && !manual->heard_offset) {
        manual->heard_offset = true;
        manual->paused_offset = message->offset;
    }
}

void manual_failover_progress(struct view *view)
{
    struct manual_failover *manual = &view->node->process.manual;
    if (manual->heard_offset && !manual->can_start &&
        manual->paused_offset == view_server(view)->data.progress.offset) {
        manual->can_start = true;
        view->election_due = true;
    }
}

void manual_failover_tick(struct view *view)
{
    struct manual_failover *manual = &view->node->process.manual;
    if (!view_is_replica(view, view->self))
        bus_ping(view, manual->replica);
    if (view->now_ms <= manual->ends_ms)
        return;
    *manual = (struct manual_failover){0};
    view_notify(view, (struct notice){.kind = NOTICE_MANUAL_FAILOVER_ABANDONED,
                                      .peer = view_primary(view)});
}
