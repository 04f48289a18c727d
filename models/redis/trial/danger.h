/* danger.h: how close a fleet is to harm. This only guides the sampler's effort. */
#pragma once
#include "models/redis/trial/fleet.h"

struct danger;

/* Borrows both. */
struct danger *danger_new(const struct setup *setup, const struct fleet *fleet);
void danger_free(struct danger *danger);
/* Call this whenever the fleet may have changed. */
void danger_outdate(struct danger *danger);

/* As in system.h. The classes are, by what a fault would take away: replicas alone; a primary; the
 * last copy of a shard; the majority of the voters. */
int danger_class(struct danger *danger, const uint32_t *hosts, uint32_t count);
int danger_leader(struct danger *danger, uint32_t host);
/* How far loss or delay has taken a working primary towards FAIL: by how long the others that would
 * make a quorum have waited for its answer. */
int danger_level(struct danger *danger);
/* Whether no fault stops a majority of the voters. */
bool danger_has_quorum(struct danger *danger);
/* Whether a shard has no running primary, though none of its hosts has a fault. */
bool danger_has_orphan_shard(struct danger *danger);
