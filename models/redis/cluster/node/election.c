#include "models/redis/cluster/node/election.h"

#include "models/redis/cluster/node/bus.h"
#include "models/redis/cluster/node/detection.h"
#include "models/redis/cluster/node/roles.h"
#include "models/redis/cluster/node/saving.h"
#include "models/redis/cluster/node/slot_claims.h"

enum {
    DELAY_STEP_MS = 500,
    TIMEOUTS_PER_STEP = 30,
    NO_DATA_DELAY_MS = 500,
    LEAST_ATTEMPT_MS = 2000
};

static int64_t attempt_ms(const struct view *view)
{
    return MAX(2 * view->config->timeout_ms, LEAST_ATTEMPT_MS);
}

/* R41, V11 */
static int64_t delay_step_ms(const struct view *view)
{
    if (!view->config->rules->scales_election_delay)
        return DELAY_STEP_MS;
    return MIN(DELAY_STEP_MS, view->config->timeout_ms / TIMEOUTS_PER_STEP);
}

static void remember_for(const struct view *view, int64_t duration_ms)
{
    struct cluster *cluster = view->cluster;
    int64_t ends_ns = world_calendar_ns(cluster->world) + (duration_ms + 1) * NS_PER_MS;
    cluster->memory_ends_ns = MAX(cluster->memory_ends_ns, ends_ns);
}

static bool is_sibling(const struct view *view, int peer)
{
    return peer != view->self && view_is_replica(view, peer) &&
           view->peers[peer].primary == view_primary(view);
}

static bool never_stands(const struct cluster *cluster, int node)
{
    return cluster->settings->replica_no_failover ||
           cluster->no_failover[cluster->nodes[node].host];
}

/* R40, V5 */
static int find_rank(const struct view *view)
{
    const struct cluster *cluster = view->cluster;
    int64_t offset = view_server(view)->data.progress.offset;
    int rank = 0;
    for (int peer = 0; peer < cluster->node_count; peer++) {
        if (!is_sibling(view, peer) || never_stands(cluster, peer))
            continue;
        bool wins_tie =
            view->config->rules->rank_ties_by_id && cluster->nodes[peer].id < view->node->id;
        rank +=
            view->peers[peer].offset > offset || (view->peers[peer].offset == offset && wins_tie);
    }
    return rank;
}

/* V8. A shard's number stands for its ID. */
static int find_shard_rank(const struct view *view)
{
    if (!view->config->rules->ranks_shards)
        return 0;
    int64_t validity_ms =
        view->config->timeout_ms * view->config->settings->replica_validity_factor;
    int rank = 0;
    for (int shard = 0; shard < view->peers[view_primary(view)].shard; shard++) {
        int owner = view->shards[shard].owner;
        if (owner == NOBODY || !(view->flags[owner] & PEER_FAIL))
            continue;
        bool given_up =
            validity_ms && view_calendar_ms(view) - view->peers[owner].fail_ms > validity_ms;
        rank += !given_up && roles_has_replica(view, owner);
    }
    return rank;
}

/* V14 */
static bool is_plainly_best(const struct view *view)
{
    const struct election *election = &view->node->process.election;
    if (!view->config->rules->best_replica_skips_delay ||
        !view_server(view)->data.progress.offset || election->rank || election->shard_rank)
        return false;
    for (int peer = 0; peer < view->cluster->node_count; peer++)
        if (is_sibling(view, peer) && !(view->flags[peer] & PEER_SEES_PRIMARY_FAILED))
            return false;
    return true;
}

/* R42, V5, V8 */
static void move_start_with_rank(struct view *view)
{
    struct election *election = &view->node->process.election;
    int rank = find_rank(view), shard_rank = find_shard_rank(view);
    if (!view->config->rules->start_moves_both_ways)
        rank = MAX(rank, election->rank);
    int steps = 2 * (rank - election->rank) + shard_rank - election->shard_rank;
    election->start_ms += steps * delay_step_ms(view);
    election->rank = rank;
    election->shard_rank = shard_rank;
    if (is_plainly_best(view))
        election->start_ms = MIN(election->start_ms, view_calendar_ms(view));
}

/* R41, R57, V11 */
static void schedule(struct view *view)
{
    struct cluster *cluster = view->cluster;
    struct election *election = &view->node->process.election;
    *election = (struct election){.start_ms = view_calendar_ms(view)};
    if (!view->node->process.manual.ends_ms) {
        int64_t step_ms = delay_step_ms(view);
        election->start_ms += step_ms + random_below(&cluster->random, step_ms);
        if (view->config->rules->scales_election_delay && !view_server(view)->data.progress.offset)
            election->start_ms += NO_DATA_DELAY_MS;
        move_start_with_rank(view);
    }
    view_notify(view, (struct notice){.kind = NOTICE_ELECTION_SCHEDULED,
                                      .peer = view_primary(view),
                                      .rank = election->rank,
                                      .value = election->start_ms - view_calendar_ms(view)});
    for (int peer = 0; peer < cluster->node_count; peer++)
        if (is_sibling(view, peer))
            bus_send(view, peer, MESSAGE_PONG, NOBODY);
}

static void notify_of_attempt(const struct view *view, enum notice_kind kind)
{
    const struct election *election = &view->node->process.election;
    view_notify(view, (struct notice){.kind = kind,
                                      .peer = view_primary(view),
                                      .rank = election->rank,
                                      .epoch = election->epoch,
                                      .value = election->votes});
}

/* R43 */
static void request_votes(struct view *view)
{
    struct election *election = &view->node->process.election;
    election->epoch = ++view->node->current_epoch;
    election->requested = true;
    notify_of_attempt(view, NOTICE_ELECTION_STARTED);
    saving_then_send(view, MESSAGE_VOTE_REQUEST, NOBODY);
}

/* R47 */
static void win(struct view *view)
{
    struct process *process = &view->node->process;
    uint32_t *epoch = &view->peers[view->self].config_epoch;
    *epoch = MAX(*epoch, process->election.epoch);
    process->election.concluded = true;
    roles_promote(view, process->manual.can_start ? REASON_MANUAL : REASON_NONE,
                  process->election.votes);
}

static void conclude_in_vain(struct view *view)
{
    struct election *election = &view->node->process.election;
    if (election->requested && !election->concluded)
        notify_of_attempt(view, NOTICE_ELECTION_EXPIRED);
    election->concluded = true;
}

/* R37 to R39 */
static enum notice_reason find_obstacle(const struct view *view)
{
    const struct redis_settings *settings = view->config->settings;
    int64_t timeout_ms = view->config->timeout_ms;
    if (view->node->process.manual.can_start)
        return REASON_NONE;
    if (never_stands(view->cluster, view->self))
        return REASON_NO_FAILOVER_SETTING;
    if (!settings->replica_validity_factor)
        return REASON_NONE;
    int64_t age_ms = server_data_age_ms(&view->cluster->servers, view->node->host);
    if (age_ms == DATA_AGE_INFINITE)
        return REASON_NEVER_SYNCED;
    if (age_ms > timeout_ms)
        age_ms -= timeout_ms;
    int64_t limit_ms = settings->server.ping_period_ns / NS_PER_MS +
                       timeout_ms * settings->replica_validity_factor;
    return age_ms > limit_ms ? REASON_DATA_TOO_OLD : REASON_NONE;
}

static void stand_aside(struct view *view, enum notice_reason obstacle)
{
    struct election *election = &view->node->process.election;
    if (obstacle != election->obstacle)
        view_notify(view, (struct notice){.kind = NOTICE_DID_NOT_STAND,
                                          .reason = obstacle,
                                          .peer = view_primary(view)});
    election->obstacle = obstacle;
}

bool election_is_called_for(const struct view *view)
{
    int primary = view_primary(view);
    return primary != NOBODY &&
           (view->flags[primary] & PEER_FAIL || view->node->process.manual.can_start) &&
           (view_is_voter(view, primary) || view->config->rules->fails_over_slotless);
}

bool election_awaits_fail(const struct view *view)
{
    int primary = view_primary(view);
    return primary != NOBODY && view->flags[primary] & PEER_PFAIL && view->node->process.ok &&
           view_is_voter(view, primary) && find_obstacle(view) == REASON_NONE;
}

void election_step(struct view *view)
{
    struct election *election = &view->node->process.election;
    if (!election_is_called_for(view)) {
        election->obstacle = REASON_NONE;
        return;
    }
    enum notice_reason obstacle = find_obstacle(view);
    if (obstacle != REASON_NONE) {
        stand_aside(view, obstacle);
        return;
    }
    if (view_calendar_ms(view) - election->start_ms > 2 * attempt_ms(view))
        schedule(view);
    else if (!election->requested && !view->node->process.manual.ends_ms)
        move_start_with_rank(view);

    int64_t age_ms = view_calendar_ms(view) - election->start_ms;
    remember_for(view, 2 * attempt_ms(view) - age_ms);
    if (age_ms < 0)
        return;
    if (age_ms > attempt_ms(view)) {
        conclude_in_vain(view);
        stand_aside(view, REASON_AWAITING_RETRY);
    } else if (!election->requested) {
        request_votes(view);
    } else if (election->votes >= view_quorum(view)) {
        win(view);
    }
}

/* R46, V9, V13 */
static enum notice_reason find_objection(const struct view *view, const struct message *request)
{
    int primary = view->peers[request->sender].primary;
    if (view->config->rules->no_votes_while_starting && detection_is_starting(view))
        return REASON_VOTER_STARTING;
    if (request->current_epoch < view->node->current_epoch)
        return REASON_OLD_EPOCH;
    if (view->node->vote_epoch == view->node->current_epoch)
        return REASON_ALREADY_VOTED;
    if (primary == NOBODY)
        return REASON_NOT_A_REPLICA;
    if (!(view->flags[primary] & PEER_FAIL) && !request->manual)
        return REASON_PRIMARY_NOT_FAILED;
    if (!view->config->rules->no_vote_hold &&
        view_calendar_ms(view) - view->peers[primary].voted_ms < 2 * view->config->timeout_ms)
        return REASON_VOTE_HOLD;
    int owner = request->shard == NOBODY ? NOBODY : view->shards[request->shard].owner;
    if ((owner != NOBODY && view->peers[owner].config_epoch > request->config_epoch) ||
        slot_claims_rival(view, request) != NOBODY)
        return REASON_STALE_CLAIM;
    return REASON_NONE;
}

void election_hear_request(struct view *view, const struct message *request)
{
    if (!view_is_voter(view, view->self))
        return;
    enum notice_reason objection = find_objection(view, request);
    view_notify(view, (struct notice){.kind = objection ? NOTICE_VOTE_REFUSED : NOTICE_VOTE_GRANTED,
                                      .reason = objection,
                                      .peer = request->sender,
                                      .shard = request->shard,
                                      .epoch = request->current_epoch});
    if (objection)
        return;
    view->node->vote_epoch = view->node->current_epoch;
    view->peers[view->peers[request->sender].primary].voted_ms = view_calendar_ms(view);
    remember_for(view, 2 * view->config->timeout_ms);
    saving_then_send(view, MESSAGE_VOTE, request->sender);
}

void election_hear_vote(struct view *view, const struct message *vote)
{
    struct election *election = &view->node->process.election;
    if (view_is_voter(view, vote->sender) && vote->current_epoch >= election->epoch) {
        election->votes++;
        view->election_due = true;
    }
}

/* V9 */
void election_hear_epoch(struct view *view, uint32_t epoch)
{
    struct election *election = &view->node->process.election;
    if (!view->config->rules->abandons_overtaken || !election->start_ms || !election->requested ||
        epoch < election->epoch || !view_is_replica(view, view->self))
        return;
    conclude_in_vain(view);
    election->start_ms = 0;
    view->election_due = true;
}
