/* shutdown.h: what a node does on SIGTERM (S7, S8, V16). In the end it lets the world crash it. */
#pragma once
#include "models/redis/cluster/node/state.h"

void shutdown_signal(struct view *view);
/* For each tick after the signal, and for TIMER_EXIT. */
void shutdown_step(struct view *view);
