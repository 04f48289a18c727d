/* prompt_ping.h: a tick's pings, and their pongs.
 *
 * Nearly all of a cluster's events are these. Where a round trip is nothing beside a tick, and
 * nothing can hold one up, the two nodes are handed each other's messages within the tick. The
 * messages are the same as over the network.
 *
 * A shard is *untouched* until a fault hits one of its nodes, a record of one changes, or one sends
 * over the network to an untouched shard. A ping between two untouched shards is *routine*: its
 * link is idle and neither header can hold news, so only the epoch and the gossip are handed over.
 * That leaves the records of pairs alone, which in a large cluster are not in the cache. */
#pragma once
#include "models/redis/cluster/node/state.h"

/* As bus_ping, but the ping may wait for prompt_ping_send_all. Returns whether it is routine. Then
 * it leaves no mark on the peer's record, and the tick need not await an answer. */
bool prompt_ping(struct view *view, int peer);
/* All of a tick's pings leave before it hears any pong. */
void prompt_ping_send_all(struct view *view);
void prompt_ping_hear_pongs(struct view *view);
