/* slot_claims.h: single slots that change shard (R46, R50 to R52).
 *
 * A node believes of each slot in the resharding plan that it is still its source shard's, or
 * already the target's: one bit. Every message carries its sender's bits, and where they give a
 * slot to the sender's own shard they are a claim, which config epochs decide. The slots of a shard
 * change owner together, so a failover needs nothing from here. */
#pragma once
#include "models/redis/cluster/node/state.h"
#include "models/redis/cluster/reshard_plan.h"

enum { CLAIM_WORD_BITS = 64 };

static inline uint64_t *slot_claims_of(const struct cluster *cluster, int node)
{
    return cluster->claims + (size_t)node * cluster->claim_words;
}

static inline bool slot_claims_has_moved(const struct cluster *cluster, int node, int move)
{
    return slot_claims_of(cluster, node)[move / CLAIM_WORD_BITS] >> move % CLAIM_WORD_BITS & 1;
}

/* The bits follow a message's gossip, and each word takes the room of one entry. */
void slot_claims_write(const struct view *view, struct message *message);
/* Takes the slots that a message claims for a shard, where `epoch` is the higher. */
void slot_claims_take(struct view *view, const struct message *message, int shard, uint32_t epoch);
/* Likewise for a primary's header, which also gives up what it no longer claims. */
void slot_claims_hear_primary(struct view *view, const struct message *message);
/* A node that holds a slot claimed in the header under a higher epoch, or NOBODY. */
int slot_claims_rival(const struct view *view, const struct message *message);
/* CLUSTER SETSLOT NODE: the slots of moves from `first` up to `end` are `owner`'s. */
void slot_claims_assign(struct view *view, int first, int end, int owner);
