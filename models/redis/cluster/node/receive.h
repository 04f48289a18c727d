/* receive.h: what a node does with an event on one of its bus connections (R13, R14, R16, R31). */
#pragma once
#include "models/redis/cluster/node/state.h"

void receive_bus_event(struct view *view, const struct world_event *event);
/* A PING, whose answer is left to the caller, or the PONG to one; see prompt_ping.h. */
void receive_prompt_message(struct view *view, const struct message *message);
/* One from bus_hand_over_gossip. */
void receive_routine_message(struct view *view, const struct message *message);
