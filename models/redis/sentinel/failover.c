/* failover.c: from ODOWN to the switch, and what a sentinel mends outside a failover (N8 to N19).
 */
#include "models/redis/sentinel/state.h"

enum {
    ASK_PERIOD_MS = 1000,
    MOST_UNANSWERED_ASKS = 100,
    LONGEST_ELECTION_MS = 10000,
    LONGEST_RECONF_WAIT_MS = 10000,
    STALE_LINK_TIMEOUTS = 10,
};

static void notify(const struct view *view, enum notice_kind kind, enum notice_reason reason,
                   int peer, int64_t value)
{
    group_notify(view->group, view->self,
                 (struct notice){kind, reason, .peer = peer, .epoch = view->own->failover.epoch,
                                 .value = value});
}

static void enter(const struct view *view, enum stage stage)
{
    view->own->failover.stage = stage;
    view->own->failover.stage_ms = view->now_ms;
}

static bool stage_timed_out(const struct view *view)
{
    return view->now_ms - view->own->failover.stage_ms > view->group->failover_timeout_ms;
}

static void give_up(const struct view *view, enum notice_kind kind, enum notice_reason reason,
                    int64_t votes)
{
    struct failover *failover = &view->own->failover;
    enter(view, STAGE_NONE);
    failover->is_forced = false;
    failover->promoted = NOBODY;
    notify(view, kind, reason, view->own->primary, votes);
}

/* N8 */
static void judge_agreement(const struct view *view)
{
    struct failover *failover = &view->own->failover;
    int agreeing = view->instances[view->own->primary].is_down;
    for_each_sentinel (peer, view->group)
        agreeing += agreeing && view->instances[peer].agrees;
    if (failover->is_down == (agreeing >= view->group->config->quorum))
        return;
    failover->is_down = !failover->is_down;
    notify(view, failover->is_down ? NOTICE_FAIL_DECLARED : NOTICE_FAIL_CLEARED, REASON_NONE,
           view->own->primary, agreeing);
}

/* N7 */
static void ask_peers(const struct view *view, bool at_once)
{
    const struct sentinel *own = view->own;
    for_each_sentinel (peer, view->group) {
        struct instance *instance = &view->instances[peer];
        int64_t age_ms = view->now_ms - instance->replied_ms;
        if (age_ms > 5L * ASK_PERIOD_MS) {
            instance->agrees = false;
            instance->vote = NOBODY;
        } else {
            view->own->due_ms = 0;
        }
        if (view->instances[own->primary].is_down && is_connected(view, peer) &&
            (at_once ||
             (age_ms >= ASK_PERIOD_MS && instance->unanswered[MESSAGE_ASK] < MOST_UNANSWERED_ASKS)))
            group_command(view, peer,
                          (struct message){MESSAGE_ASK, .primary = own->primary,
                                           .epoch = own->epoch,
                                           .author = own->failover.stage ? view->self : NOBODY});
    }
}

static void put_off_next_try(const struct view *view)
{
    view->own->failover.tried_ms =
        view->calendar_ms + random_below(&view->group->random, LONGEST_DESYNC_MS);
    view->own->failover.has_told_of_delay = false;
}

/* N10 */
static void consider_vote(const struct view *view, uint32_t epoch, int candidate)
{
    struct sentinel *own = view->own;
    if (epoch > own->epoch) {
        own->epoch = epoch;
        group_save(view);
    }
    if (own->vote_epoch >= epoch || own->epoch > epoch)
        return;
    own->failover.vote = candidate;
    own->vote_epoch = epoch;
    group_save(view);
    if (candidate != view->self)
        put_off_next_try(view);
    group_notify(view->group, view->self,
                 (struct notice){NOTICE_VOTE_GRANTED, .peer = candidate, .epoch = epoch});
}

void failover_on_ask(const struct view *view, const struct message *request)
{
    const struct sentinel *own = view->own;
    bool is_known = request->primary == own->primary;
    bool is_ballot = is_known && request->author != NOBODY;
    if (is_ballot)
        consider_vote(view, request->epoch, request->author);
    group_reply(
        view->group, request,
        (struct message){.flag = is_known && !own->tilt_ms && view->instances[own->primary].is_down,
                         .epoch = own->vote_epoch,
                         .author = is_ballot ? own->failover.vote : NOBODY});
}

static void start(const struct view *view, bool is_forced)
{
    struct failover *failover = &view->own->failover;
    enter(view, STAGE_ELECTION);
    failover->is_forced = is_forced;
    failover->epoch = ++view->own->epoch;
    put_off_next_try(view);
    notify(view, NOTICE_ELECTION_STARTED, is_forced ? REASON_MANUAL : REASON_NONE,
           view->own->primary, 0);
}

/* N9 */
static bool start_if_due(const struct view *view)
{
    struct failover *failover = &view->own->failover;
    if (!failover->is_down || failover->stage)
        return false;
    int64_t wait_ms = failover->tried_ms + 2 * view->group->failover_timeout_ms - view->calendar_ms;
    if (wait_ms <= 0) {
        start(view, false);
    } else if (!failover->has_told_of_delay) {
        failover->has_told_of_delay = true;
        notify(view, NOTICE_DID_NOT_STAND, REASON_NONE, view->own->primary, wait_ms);
    }
    return wait_ms <= 0;
}

static int votes_for(const struct view *view, int candidate)
{
    int votes = 0;
    for_each_sentinel (peer, view->group)
        votes += view->instances[peer].vote == candidate &&
                 view->instances[peer].vote_epoch == view->own->epoch;
    return votes;
}

/* N11 */
static void count_votes(const struct view *view)
{
    struct sentinel *own = view->own;
    struct failover *failover = &own->failover;
    int favourite = view->self;
    for_each_sentinel (candidate, view->group)
        if (votes_for(view, candidate) > votes_for(view, favourite))
            favourite = candidate;
    consider_vote(view, failover->epoch, favourite);
    int votes = votes_for(view, view->self) +
                (failover->vote == view->self && own->vote_epoch == failover->epoch);
    if (failover->is_forced || votes >= sentinel_votes_needed(view->group->config)) {
        enter(view, STAGE_SELECTION);
        notify(view, NOTICE_LEADER_ELECTED, failover->is_forced ? REASON_MANUAL : REASON_NONE,
               own->primary, votes);
    } else if (view->calendar_ms - failover->tried_ms >
               MIN(LONGEST_ELECTION_MS, view->group->failover_timeout_ms)) {
        give_up(view, NOTICE_ELECTION_EXPIRED, REASON_NONE, votes);
    }
}

static int priority_of(const struct view *view, int server)
{
    return view->group->config->priority_of_place[view->group->world->hosts[server].place];
}

bool failover_is_eligible(const struct view *view, int server)
{
    const struct instance *primary = &view->instances[view->own->primary];
    const struct instance *replica = &view->instances[server];
    int64_t allowed_ms = STALE_LINK_TIMEOUTS * view->group->down_after_ms +
                         (primary->is_down ? view->calendar_ms - primary->down_since_ms : 0);
    return replica != primary && !replica->is_down && priority_of(view, server) &&
           replica->report.link_down_ms <= allowed_ms;
}

static bool is_better(const struct view *view, int one, int other)
{
    const struct report *first = &view->instances[one].report;
    const struct report *second = &view->instances[other].report;
    if (priority_of(view, one) != priority_of(view, other))
        return priority_of(view, one) < priority_of(view, other);
    return first->offset != second->offset ? first->offset > second->offset
                                           : first->run_id < second->run_id;
}

/* N12, N13 */
static int select_replica(const struct view *view)
{
    int64_t fresh_ms =
        view->instances[view->own->primary].is_down ? 5 * PING_PERIOD_MS : 3 * INFO_PERIOD_MS;
    int best = NOBODY;
    for_each_server (server, view->group) {
        const struct instance *instance = &view->instances[server];
        if (failover_is_eligible(view, server) && is_connected(view, server) &&
            view->now_ms - instance->answered_ms <= 5L * PING_PERIOD_MS &&
            view->now_ms - instance->informed_ms <= fresh_ms &&
            (best == NOBODY || is_better(view, server, best)))
            best = server;
    }
    return best;
}

/* N21 */
bool failover_force(const struct view *view)
{
    if (view->own->failover.stage || select_replica(view) == NOBODY)
        return false;
    start(view, true);
    return true;
}

static void send_replicaof(const struct view *view, int server, int primary)
{
    const struct failover *failover = &view->own->failover;
    group_command(view, server,
                  (struct message){MESSAGE_REPLICAOF, .primary = primary, .epoch = failover->epoch,
                                   .former = view->own->primary,
                                   .reason = failover->is_forced ? REASON_MANUAL : REASON_NONE});
    if (primary != NOBODY)
        notify(view, NOTICE_REPOINTED, failover->stage ? REASON_NONE : REASON_MISCONFIGURED, server,
               0);
}

/* N15 */
static void reconfigure_replicas(const struct view *view)
{
    const struct sentinel *own = view->own;
    int promoted = own->failover.promoted, syncing = 0, awaited = 0;
    bool may_end = !view->instances[promoted].is_down;
    bool is_late = may_end && stage_timed_out(view);
    for_each_server (server, view->group)
        syncing += view->instances[server].reconfiguration == RECONF_SENT ||
                   view->instances[server].reconfiguration == RECONF_IN_PROGRESS;
    for_each_server (server, view->group) {
        struct instance *replica = &view->instances[server];
        if (server == promoted || server == own->primary)
            continue;
        bool has_room = syncing < view->group->config->parallel_syncs;
        if (has_room && replica->reconfiguration == RECONF_SENT &&
            view->now_ms - replica->reconfigured_ms > LONGEST_RECONF_WAIT_MS)
            replica->reconfiguration = RECONF_DONE;
        if ((has_room || is_late) && !replica->reconfiguration && is_connected(view, server)) {
            send_replicaof(view, server, promoted);
            replica->reconfiguration = RECONF_SENT;
            replica->reconfigured_ms = view->now_ms;
            syncing++;
        }
        awaited += replica->reconfiguration != RECONF_DONE && !replica->is_down;
    }
    if (may_end && (is_late || !awaited))
        monitor_switch(view, promoted);
}

/* One stage a tick. */
static void advance(const struct view *view)
{
    struct failover *failover = &view->own->failover;
    if (failover->stage == STAGE_ELECTION) {
        count_votes(view);
    } else if (failover->stage == STAGE_SELECTION) {
        failover->promoted = select_replica(view);
        if (failover->promoted == NOBODY) {
            give_up(view, NOTICE_FAILOVER_ABORTED, REASON_NO_GOOD_REPLICA, 0);
            return;
        }
        enter(view, STAGE_COMMAND);
        notify(view, NOTICE_REPLICA_SELECTED, REASON_NONE, failover->promoted, 0);
    } else if (failover->stage == STAGE_COMMAND && is_connected(view, failover->promoted)) {
        send_replicaof(view, failover->promoted, NOBODY);
        enter(view, STAGE_PROMOTION);
    } else if (failover->stage == STAGE_RECONFIGURATION) {
        reconfigure_replicas(view);
    } else if (failover->stage && stage_timed_out(view)) {
        give_up(view, NOTICE_FAILOVER_ABORTED, REASON_PROMOTION_TIMED_OUT, 0);
    }
}

/* The requests for votes leave only after the candidate has saved its own vote. */
void failover_step(const struct view *view)
{
    judge_agreement(view);
    bool has_started = start_if_due(view);
    advance(view);
    ask_peers(view, has_started);
}

/* N14 */
static void confirm_promotion(const struct view *view)
{
    view->own->config_epoch = view->own->failover.epoch;
    enter(view, STAGE_RECONFIGURATION);
    group_save(view);
    for (int host = 0; host < view->group->host_count; host++)
        view->instances[host].published_ms -= HELLO_PERIOD_MS + 1;
    notify(view, NOTICE_PROMOTION_SEEN, REASON_NONE, view->own->failover.promoted, 0);
}

/* N18, N19 */
static void mend_role(const struct view *view, int server)
{
    const struct instance *primary = &view->instances[view->own->primary];
    const struct instance *stray = &view->instances[server];
    bool claims = stray->report.primary == NOBODY;
    int64_t wait_ms = claims ? 4L * HELLO_PERIOD_MS : view->group->failover_timeout_ms;
    int64_t since_ms = claims ? stray->role_since_ms : stray->primary_since_ms;
    if (!primary->is_down && primary->report.primary == NOBODY &&
        view->now_ms - primary->informed_ms < 2L * INFO_PERIOD_MS &&
        view->calendar_ms - MAX(since_ms, stray->down_since_ms) > wait_ms)
        send_replicaof(view, server, view->own->primary);
}

void failover_on_report(const struct view *view, int server)
{
    const struct failover *failover = &view->own->failover;
    struct instance *replica = &view->instances[server];
    int followed = replica->report.primary;
    if (server == failover->promoted && followed == NOBODY) {
        if (failover->stage == STAGE_PROMOTION)
            confirm_promotion(view);
        return;
    }
    if (followed != view->own->primary)
        mend_role(view, server);
    if (replica->reconfiguration == RECONF_SENT && followed == failover->promoted)
        replica->reconfiguration = RECONF_IN_PROGRESS;
    if (replica->reconfiguration == RECONF_IN_PROGRESS && followed != NOBODY &&
        replica->report.link_is_up)
        replica->reconfiguration = RECONF_DONE;
}
