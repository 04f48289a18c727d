/* roles.h: who is whose replica and who owns which slots, in one node's view (R50 to R53). */
#pragma once
#include "models/redis/cluster/node/state.h"

bool roles_has_replica(const struct view *view, int primary);

/* Records a change, with no further consequence. `owner` may be NOBODY. */
void roles_set_owner(struct view *view, int shard, int owner);
void roles_forget(struct view *view, int peer);

/* The node itself changes role. */
void roles_follow(struct view *view, int primary, enum notice_kind announcement);
void roles_promote(struct view *view, enum notice_reason reason, int votes);
/* Takes a config epoch without a vote, unless it already holds the highest (R52). */
void roles_claim_highest_epoch(struct view *view);

/* The role, slots and config epoch in a PING, PONG or MEET from a known sender. */
void roles_hear_header(struct view *view, const struct message *message);
void roles_hear_update(struct view *view, const struct message *message);
