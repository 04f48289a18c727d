#include "models/redis/cluster/node/roles.h"

#include "models/redis/cluster/node/bus.h"
#include "models/redis/cluster/node/saving.h"
#include "models/redis/cluster/node/slot_claims.h"

bool roles_has_replica(const struct view *view, int primary)
{
    for (int peer = 0; peer < view->cluster->node_count; peer++)
        if (view_is_replica(view, peer) && view->peers[peer].primary == primary)
            return true;
    return false;
}

static bool knows_any_replica(const struct view *view)
{
    for (int peer = 0; peer < view->cluster->node_count; peer++)
        if (view_is_replica(view, peer))
            return true;
    return false;
}

/* Records a change, with no further consequence. `primary` may be NOBODY. */
static void set_primary_of(struct view *view, int peer, int primary)
{
    int former = view->peers[peer].primary;
    view_touch(view, peer);
    view->peers[peer].primary = primary;
    if (former != NOBODY && !roles_has_replica(view, former))
        view->flags[former] &= ~PEER_WANTS_REPLICA;
    if (primary != NOBODY)
        view->flags[primary] |= PEER_WANTS_REPLICA;
    view_changed(view);
}

void roles_set_owner(struct view *view, int shard, int owner)
{
    int former = view->shards[shard].owner;
    if (former != NOBODY) {
        view_touch(view, former);
        view->peers[former].shard = NOBODY;
        view->node->voter_count--;
    }
    view->shards[shard] = (struct shard_view){.owner = owner};
    if (owner != NOBODY) {
        view_touch(view, owner);
        view->peers[owner].shard = shard;
        view->node->voter_count++;
        if (knows_any_replica(view))
            view->flags[owner] |= PEER_WANTS_REPLICA;
    }
    view_changed(view);
    uint32_t epoch = owner == NOBODY ? 0 : view->peers[owner].config_epoch;
    view_notify(view,
                (struct notice){
                    .kind = NOTICE_OWNER_LEARNT, .peer = owner, .shard = shard, .epoch = epoch});
}

static void give_up_slots(struct view *view, int peer)
{
    if (view_is_voter(view, peer))
        roles_set_owner(view, view->peers[peer].shard, NOBODY);
}

void roles_forget(struct view *view, int peer)
{
    give_up_slots(view, peer);
    set_primary_of(view, peer, NOBODY);
    for (int other = 0; other < view->cluster->node_count; other++)
        if (view->peers[other].primary == peer)
            view->peers[other].primary = NOBODY;
}

static void mark_primary(struct view *view, int peer)
{
    if (!view_is_replica(view, peer))
        return;
    view->flags[peer] &= ~PEER_REPLICA;
    if (view->peers[peer].primary != NOBODY)
        view->flags[peer] |= PEER_WANTS_REPLICA;
    set_primary_of(view, peer, NOBODY);
}

static void mark_replica(struct view *view, int peer)
{
    view->flags[peer] = (view->flags[peer] | PEER_REPLICA) & ~PEER_WANTS_REPLICA;
    view_changed(view);
}

/* V10 */
static void publish_change(struct view *view)
{
    if (view->config->rules->broadcasts_changes)
        bus_broadcast(view, MESSAGE_PONG, NOBODY);
}

void roles_follow(struct view *view, int primary, enum notice_kind announcement)
{
    struct process *process = &view->node->process;
    mark_replica(view, view->self);
    set_primary_of(view, view->self, primary);
    process->manual = (struct manual_failover){0};
    if (view->config->rules->new_primary_clears_start)
        process->election.start_ms = 0;
    view_notify(view, (struct notice){.kind = announcement,
                                      .peer = primary,
                                      .shard = view->peers[primary].shard});
    server_follow(&view->cluster->servers, view->node->host, view->cluster->nodes[primary].host,
                  view->peers[primary].address);
    publish_change(view);
}

void roles_promote(struct view *view, enum notice_reason reason, int votes)
{
    int former = view_primary(view), shard = view->peers[former].shard;
    mark_primary(view, view->self);
    view->node->process.manual = (struct manual_failover){0};
    server_promote(&view->cluster->servers, view->node->host);
    if (shard != NOBODY)
        roles_set_owner(view, shard, view->self);
    view_notify(view, (struct notice){.kind = NOTICE_PROMOTED,
                                      .reason = reason,
                                      .peer = former,
                                      .shard = shard,
                                      .epoch = view->peers[view->self].config_epoch,
                                      .value = votes});
    saving_then_send(view, MESSAGE_PONG, NOBODY);
}

void roles_claim_highest_epoch(struct view *view)
{
    view_touch(view, view->self);
    uint32_t highest = view->node->current_epoch;
    for (int peer = 0; peer < view->cluster->node_count; peer++)
        highest = MAX(highest, view->peers[peer].config_epoch);
    uint32_t *own = &view->peers[view->self].config_epoch;
    if (!*own || *own != highest)
        *own = ++view->node->current_epoch;
}

/* R53. A node whose primary has itself become the claimant's replica moves up the chain too. */
static void transfer(struct view *view, int shard, int claimant)
{
    int former = view->shards[shard].owner, primary = view_primary(view);
    give_up_slots(view, claimant);
    roles_set_owner(view, shard, claimant);
    if (former == view->self)
        roles_follow(view, claimant, NOTICE_DEMOTED);
    else if (primary != NOBODY && (primary == former || view->peers[primary].primary == claimant))
        roles_follow(view, claimant, NOTICE_FOLLOWED);
}

/* R50 */
static void hear_claim(struct view *view, int claimant, int shard, uint32_t epoch)
{
    int owner = view->shards[shard].owner;
    if (owner == NOBODY || (owner != claimant && (view->shards[shard].disowned ||
                                                  view->peers[owner].config_epoch < epoch)))
        transfer(view, shard, claimant);
}

/* R50, V3 */
static void hear_demotion(struct view *view, const struct message *message, int primary)
{
    int sender = message->sender, shard = view->peers[sender].shard;
    mark_replica(view, sender);
    bool to_shard_mate =
        shard != NOBODY && shard == message->shard && primary != NOBODY && primary != view->self;
    if (!view->config->rules->demotion_keeps_slots || !to_shard_mate) {
        give_up_slots(view, sender);
        return;
    }
    mark_primary(view, primary);
    uint32_t *epoch = &view->peers[primary].config_epoch;
    *epoch = MAX(*epoch, message->config_epoch);
    transfer(view, shard, primary);
}

/* V3. The two connections keep no common order, so a replica's header can follow its victory. */
static bool predates_promotion(const struct view *view, const struct message *message)
{
    const struct peer *sender = &view->peers[message->sender];
    return view->config->rules->demotion_keeps_slots && sender->shard != NOBODY &&
           sender->shard == message->shard && sender->config_epoch > message->config_epoch;
}

static void hear_role(struct view *view, const struct message *message)
{
    int sender = message->sender;
    if (message->primary == NOBODY) {
        mark_primary(view, sender);
        if (view_is_voter(view, sender)) {
            int shard = view->peers[sender].shard;
            view->shards[shard].disowned = message->shard != shard;
        }
        return;
    }
    if (predates_promotion(view, message))
        return;
    int primary = view->flags[message->primary] & PEER_UNKNOWN ? NOBODY : message->primary;
    if (!view_is_replica(view, sender))
        hear_demotion(view, message, primary);
    if (primary != NOBODY && primary != view->peers[sender].primary)
        set_primary_of(view, sender, primary);
}

/* R50, R51 */
static void hear_slots(struct view *view, const struct message *message)
{
    int sender = message->sender, shard = message->shard;
    int claimant = message->primary == NOBODY ? sender : view->peers[sender].primary;
    if (shard == NOBODY || claimant == NOBODY || view->shards[shard].owner == claimant)
        return;
    if (claimant == sender)
        hear_claim(view, sender, shard, message->config_epoch);
    int owner = view->shards[shard].owner;
    if (owner != NOBODY && owner != sender &&
        view->peers[owner].config_epoch > message->config_epoch)
        bus_send(view, sender, MESSAGE_UPDATE, owner);
}

/* R50, R51 for the slots that resharding moves one by one. */
static void hear_single_slots(struct view *view, const struct message *message)
{
    if (!view->cluster->claim_words || message->shard == NOBODY)
        return;
    if (view->shards[message->shard].owner == message->sender)
        slot_claims_hear_primary(view, message);
    int rival = slot_claims_rival(view, message);
    if (rival != NOBODY)
        bus_send(view, message->sender, MESSAGE_UPDATE, rival);
}

/* R52 */
static void resolve_collision(struct view *view, const struct message *message)
{
    uint32_t *own = &view->peers[view->self].config_epoch;
    if (message->config_epoch != *own || message->primary != NOBODY ||
        view_is_replica(view, view->self) ||
        view->node->id > view->cluster->nodes[message->sender].id)
        return;
    view_touch(view, view->self);
    *own = ++view->node->current_epoch;
    view_notify(
        view, (struct notice){.kind = NOTICE_EPOCH_BUMPED, .peer = message->sender, .epoch = *own});
    publish_change(view);
}

void roles_hear_header(struct view *view, const struct message *message)
{
    hear_role(view, message);
    hear_slots(view, message);
    hear_single_slots(view, message);
    resolve_collision(view, message);
}

void roles_hear_update(struct view *view, const struct message *message)
{
    int owner = message->subject;
    if (view->flags[owner] & (PEER_UNKNOWN | PEER_SELF) ||
        view->peers[owner].config_epoch >= message->subject_epoch)
        return;
    mark_primary(view, owner);
    view->peers[owner].config_epoch = message->subject_epoch;
    hear_claim(view, owner, message->subject_shard, message->subject_epoch);
    slot_claims_take(view, message, message->subject_shard, message->subject_epoch);
}
