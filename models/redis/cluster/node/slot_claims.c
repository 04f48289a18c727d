#include "models/redis/cluster/node/slot_claims.h"

#include <string.h>

#include "models/redis/cluster/node/bus.h"
#include "models/redis/cluster/node/roles.h"

_Static_assert(sizeof(struct gossip_entry) == sizeof(uint64_t), "a word takes an entry's room");

void slot_claims_write(const struct view *view, struct message *message)
{
    memcpy(message->entries + message->entry_count, slot_claims_of(view->cluster, view->self),
           view->cluster->claim_words * sizeof(uint64_t));
}

static int shard_in_view(const struct view *view, int move, bool opposite)
{
    const struct reshard_plan *plan = view->cluster->reshard_plan;
    bool moved = slot_claims_has_moved(view->cluster, view->self, move) != opposite;
    return moved ? plan->target : plan->moves[move].source;
}

enum dispute { MESSAGE_CLAIMS, MESSAGE_DISOWNS };

/* The first move from `move` on whose slot only the message, or only the view, gives to `shard`. */
static int next_dispute(const struct view *view, const struct message *message, enum dispute kind,
                        int shard, int move)
{
    const uint64_t *own = slot_claims_of(view->cluster, view->self);
    for (int word = move / CLAIM_WORD_BITS; word < view->cluster->claim_words; word++) {
        uint64_t theirs;
        memcpy(&theirs, message->entries + message->entry_count + word, sizeof theirs);
        for (uint64_t differing = theirs ^ own[word]; differing; differing &= differing - 1) {
            int disputed = word * CLAIM_WORD_BITS + __builtin_ctzll(differing);
            if (disputed >= move && shard_in_view(view, disputed, kind == MESSAGE_CLAIMS) == shard)
                return disputed;
        }
    }
    return NOBODY;
}

static int holder_of(const struct view *view, int move)
{
    return view->shards[shard_in_view(view, move, false)].owner;
}

static void flip(struct view *view, int move)
{
    slot_claims_of(view->cluster, view->self)[move / CLAIM_WORD_BITS] ^= UINT64_C(1)
                                                                         << move % CLAIM_WORD_BITS;
}

void slot_claims_take(struct view *view, const struct message *message, int shard, uint32_t epoch)
{
    for (int move = 0; (move = next_dispute(view, message, MESSAGE_CLAIMS, shard, move)) != NOBODY;
         move++) {
        int holder = holder_of(view, move);
        if (holder == NOBODY || view->peers[holder].config_epoch < epoch)
            flip(view, move);
    }
}

void slot_claims_hear_primary(struct view *view, const struct message *message)
{
    int shard = message->shard;
    slot_claims_take(view, message, shard, message->config_epoch);
    for (int move = 0; (move = next_dispute(view, message, MESSAGE_DISOWNS, shard, move)) != NOBODY;
         move++)
        flip(view, move);
}

int slot_claims_rival(const struct view *view, const struct message *message)
{
    for (int move = 0;
         (move = next_dispute(view, message, MESSAGE_CLAIMS, message->shard, move)) != NOBODY;
         move++) {
        int holder = holder_of(view, move);
        if (holder != NOBODY && view->peers[holder].config_epoch > message->config_epoch)
            return holder;
    }
    return NOBODY;
}

void slot_claims_assign(struct view *view, int first, int end, int owner)
{
    int target = view->cluster->reshard_plan->target;
    for (int move = first; move < end; move++)
        if (!slot_claims_has_moved(view->cluster, view->self, move))
            flip(view, move);
    if (owner == view->self)
        roles_claim_highest_epoch(view);
    bool is_new_primary =
        !(view->flags[owner] & (PEER_UNKNOWN | PEER_REPLICA)) && !view_is_voter(view, owner);
    if (view->shards[target].owner == NOBODY && is_new_primary)
        roles_set_owner(view, target, owner);
    if (owner == view->self)
        bus_broadcast(view, MESSAGE_PONG, NOBODY);
}
