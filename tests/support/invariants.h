/* invariants.h: what tests ask of a Redis Cluster beyond cluster/invariants.h, which is always on.
 */
#pragma once
#include "models/redis/cluster/cluster.h"

struct invariants;

struct invariants *invariants_new(const struct cluster *cluster, int shards);
void invariants_free(struct invariants *invariants);

/* Each returns NULL, or a description of what is broken, which lasts until the next call. */

/* No two nodes win a shard in one epoch. Votes that arrive a whole attempt late can break that on
 * real servers too, so a study does not insist on it. Give it every notice, as it happens. */
const char *invariants_judge(struct invariants *invariants, const struct notice *notice);
/* Convergence, some time after the last fault has ended: every shard has one live owner on which
 * all agree, and every node is `ok`, knows the others' true roles and suspects none of them. */
const char *invariants_judge_views(struct invariants *invariants);
