/* election.h: a replica's bid to replace its primary, and the voters' answer (R37 to R48). */
#pragma once
#include "models/redis/cluster/node/state.h"

/* Whether the node is a replica with a reason to stand. */
bool election_is_called_for(const struct view *view);
/* Whether it is a replica that suspects its primary, and would stand if that were FAIL. */
bool election_awaits_fail(const struct view *view);
void election_step(struct view *view);
void election_hear_request(struct view *view, const struct message *request);
void election_hear_vote(struct view *view, const struct message *vote);
/* A peer's config epoch has risen to `epoch`. */
void election_hear_epoch(struct view *view, uint32_t epoch);
