/* membership.h: which nodes a node knows (R62, R63). */
#pragma once
#include "models/redis/cluster/node/state.h"

enum { FORGET_BAN_MS = 60000 };

/* Makes the view that of a node that has never met another. Its rows may hold anything. */
void membership_reset(struct view *view);
/* Gives a stranger a record with these flags, and no link. */
void membership_add(struct view *view, int peer, uint16_t flags);
/* Without a ban. Harmless for a stranger. */
void membership_remove(struct view *view, int peer);

void membership_start_handshake(struct view *view, int peer, bool send_meet);
/* A PONG from `sender` came on the outbound link to `peer`, and either they differ or the handshake
 * is open. */
void membership_hear_identity(struct view *view, int peer, int sender);
/* Gossip named an unknown node. */
void membership_hear_of(struct view *view, int peer, uint16_t senders_flags);
void membership_forget(struct view *view, int peer, int64_t ban_ms);
/* Lifts the ban if it has run out. */
bool membership_is_banned(struct view *view, int peer);
/* R80 */
void membership_hear_address(struct view *view, int peer, uint8_t address);
