/* prompt_ping.h: a tick's pings, and their pongs.
 *
 * Nearly all of a cluster's events are these. Where a round trip is nothing beside a tick, and
 * nothing can hold one up, the two nodes are handed each other's messages within the tick. The
 * messages are the same as over the network. */
#pragma once
#include "models/redis/cluster/node/state.h"

/* As bus_ping, but the ping may wait for prompt_ping_send_all. */
void prompt_ping(struct view *view, int peer);
/* All of a tick's pings leave before it hears any pong. */
void prompt_ping_send_all(struct view *view);
void prompt_ping_hear_pongs(struct view *view);
