/* tool.h: an operator who adds a node and moves slots, one command at a time, from the host after
 * the cluster's last. Like redis-cli, the tool finds the primaries once, and stops at the first
 * error with the slot in hand left open. */
#pragma once
#include <stdbool.h>

struct cluster;

/* The subjects of TIMER_RESHARD. The target's work may outlast the tool's wait for it. */
enum reshard_timer { RESHARD_TIMER_STEP, RESHARD_TIMER_RESTORED };
void reshard_on_timer(struct cluster *cluster, enum reshard_timer timer);

/* Whether a node has the slot in hand marked MIGRATING, or IMPORTING. */
bool reshard_is_migrating(const struct cluster *cluster, int node);
bool reshard_is_importing(const struct cluster *cluster, int node);
