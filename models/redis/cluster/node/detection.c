#include "models/redis/cluster/node/detection.h"

#include "models/redis/cluster/node/bus.h"

enum { START_WAIT_MS = 2000, LEAST_REJOIN_WAIT_MS = 500, MOST_REJOIN_WAIT_MS = 5000 };

static struct report_table *table_of(const struct view *view)
{
    return &view->cluster->report_tables[view->self];
}

static void unflag_if_unreported(struct view *view, int peer)
{
    if (!report_table_held(table_of(view), peer))
        view->flags[peer] &= ~PEER_REPORTED;
}

void detection_drop_reports(struct view *view, int peer)
{
    if (view->flags[peer] & PEER_REPORTED)
        report_table_remove_all(table_of(view), peer);
    view->flags[peer] &= ~PEER_REPORTED;
}

static void remove_report(struct view *view, int reporter, int peer)
{
    if (!(view->flags[peer] & PEER_REPORTED))
        return;
    report_table_remove(table_of(view), reporter, peer);
    unflag_if_unreported(view, peer);
}

static void add_report(struct view *view, int reporter, int peer)
{
    struct cluster *cluster = view->cluster;
    int64_t heard_ms = view->now_ms;
    if (view->config->rules->coarse_reports) {
        if (view->flags[peer] & PEER_FAIL)
            return;
        heard_ms = (heard_ms + MS_PER_S - 1) / MS_PER_S * MS_PER_S;
    }
    view_raise(view, peer, PEER_REPORTED);
    report_table_add(table_of(view), cluster->node_count, reporter, peer, heard_ms);
}

static bool has_valid_reports(struct view *view, int peer, int needed)
{
    if (!(view->flags[peer] & PEER_REPORTED) || report_table_held(table_of(view), peer) < needed)
        return needed <= 0;
    int valid = report_table_count(table_of(view), peer,
                                   view->now_ms - 2 * view->config->timeout_ms, needed);
    unflag_if_unreported(view, peer);
    return valid >= needed;
}

bool detection_is_reported(struct view *view, int peer)
{
    return has_valid_reports(view, peer, 1);
}

static void clear_pfail(struct view *view, int peer)
{
    view->node->process.pfail_count -= (view->flags[peer] & PEER_PFAIL) != 0;
    view->flags[peer] &= ~PEER_PFAIL;
    view_changed(view);
}

static void set_fail(struct view *view, int peer)
{
    cluster_touch(view->cluster, peer); /* Its replicas' headers will say so. */
    clear_pfail(view, peer);
    view_raise(view, peer, PEER_FAIL);
    view->peers[peer].fail_ms = view_calendar_ms(view);
    if (view->config->rules->scales_election_delay && peer == view_primary(view))
        view->election_due = true;
}

void detection_declare_fail(struct view *view, int peer, int accusers)
{
    set_fail(view, peer);
    view_notify(view,
                (struct notice){.kind = NOTICE_FAIL_DECLARED, .peer = peer, .value = accusers});
    bus_broadcast(view, MESSAGE_FAIL, peer);
}

void detection_hear_fail(struct view *view, int sender, int peer)
{
    if (view->flags[peer] & (PEER_SELF | PEER_UNKNOWN | PEER_FAIL))
        return;
    set_fail(view, peer);
    view_notify(view, (struct notice){.kind = NOTICE_FAIL_LEARNT, .peer = peer, .value = sender});
}

/* R26, V5 */
static bool opinion_counts(const struct view *view, int node)
{
    return view->config->rules->only_voters_report ? view_is_voter(view, node)
                                                   : !view_is_replica(view, node);
}

/* R27 */
static void test_quorum(struct view *view, int peer)
{
    if (!(view->flags[peer] & PEER_PFAIL))
        return;
    int needed = view_quorum(view) - opinion_counts(view, view->self);
    if (has_valid_reports(view, peer, needed))
        detection_declare_fail(view, peer, view_quorum(view));
}

void detection_suspect(struct view *view, int peer)
{
    const struct version_rules *rules = view->config->rules;
    view_raise(view, peer, PEER_PFAIL);
    view->node->process.pfail_count++;
    view_changed(view);
    view_notify(view, (struct notice){.kind = NOTICE_PFAIL, .peer = peer});
    bool decides_alone = rules->sole_voter_fails_at_once && view->node->voter_count == 1;
    if (view_is_voter(view, view->self) && (decides_alone || rules->tests_quorum_on_pfail))
        test_quorum(view, peer);
}

void detection_hear_opinion(struct view *view, int sender, int peer, bool accuses)
{
    if (!opinion_counts(view, sender))
        return;
    if (accuses) {
        add_report(view, sender, peer);
        test_quorum(view, peer);
    } else {
        remove_report(view, sender, peer);
    }
}

void detection_reconsider(struct view *view, int peer)
{
    if (view->flags[peer] & PEER_PFAIL) {
        clear_pfail(view, peer);
        view_notify(view, (struct notice){.kind = NOTICE_PFAIL_CLEARED, .peer = peer});
    } else if (!view_is_voter(view, peer) ||
               view_calendar_ms(view) - view->peers[peer].fail_ms > 2 * view->config->timeout_ms) {
        view->flags[peer] &= ~PEER_FAIL;
        view_changed(view);
        view_notify(view, (struct notice){.kind = NOTICE_FAIL_CLEARED, .peer = peer});
    }
}

void detection_forget(struct view *view, int peer)
{
    clear_pfail(view, peer);
    detection_drop_reports(view, peer);
    for (int other = 0; other < view->cluster->node_count; other++)
        remove_report(view, peer, other);
}

bool detection_is_starting(const struct view *view)
{
    const struct process *process = &view->node->process;
    return !process->ok && !view_is_replica(view, view->self) &&
           (!process->first_evaluation_ms ||
            view->now_ms - process->first_evaluation_ms < START_WAIT_MS);
}

/* R50, R79 */
static bool open_slot_is_uncovered(const struct view *view)
{
    const struct cluster *cluster = view->cluster;
    const struct reshard *reshard = &cluster->reshard;
    if (!reshard->importing || reshard->target != view->self || view_is_replica(view, view->self) ||
        view->config->rules->replicates_open_slots)
        return false;
    return view->flags[reshard->source] & (PEER_FAIL | PEER_STRANGER) ||
           (view_is_replica(view, reshard->source) && !view->config->rules->demotion_keeps_slots);
}

/* R32, R33 */
static enum notice_reason find_trouble(const struct view *view)
{
    int reachable = 0;
    bool covered = !open_slot_is_uncovered(view);
    for (int shard = 0; shard < view->cluster->shard_count; shard++) {
        int owner = view->shards[shard].owner;
        if (owner == NOBODY && shard == view->config->settings->shards)
            continue; /* The shard that resharding adds has no slots yet. */
        uint16_t flags = owner == NOBODY ? PEER_FAIL : view->flags[owner];
        covered &= !(flags & PEER_FAIL);
        reachable += !(flags & PEER_SUSPECTED);
    }
    if (reachable < view_quorum(view))
        return REASON_MINORITY;
    bool needs_coverage = view->config->settings->require_full_coverage;
    return needs_coverage && !covered ? REASON_SLOTS_UNCOVERED : REASON_NONE;
}

/* R34 */
static bool is_rejoining(const struct view *view)
{
    int64_t wait_ms = CLAMP(view->config->timeout_ms, LEAST_REJOIN_WAIT_MS, MOST_REJOIN_WAIT_MS);
    return !view_is_replica(view, view->self) &&
           view->now_ms - view->node->process.minority_ms < wait_ms;
}

static int64_t since_last_tick_ms(const struct view *view)
{
    const struct process *process = &view->node->process;
    return MAX(view->cluster->world->now_ns - process->tick_ns, 0) % process->tick_period_ns /
           NS_PER_MS;
}

void detection_evaluate_state(struct view *view)
{
    struct process *process = &view->node->process;
    if (!process->first_evaluation_ms)
        process->first_evaluation_ms = view->now_ms;
    if (detection_is_starting(view))
        return;
    enum notice_reason trouble = find_trouble(view);
    if (trouble == REASON_MINORITY)
        process->minority_ms = view->now_ms;
    else if (process->trouble == REASON_MINORITY) /* As each tick that was skipped would have. */
        process->minority_ms = MAX(process->minority_ms, view->now_ms - since_last_tick_ms(view));
    process->trouble = trouble;
    bool ok = trouble == REASON_NONE;
    if (ok == process->ok || (ok && is_rejoining(view)))
        return;
    process->ok = ok;
    view_notify(view, (struct notice){.kind = ok ? NOTICE_STATE_OK : NOTICE_STATE_FAIL,
                                      .reason = trouble,
                                      .peer = NOBODY});
}
