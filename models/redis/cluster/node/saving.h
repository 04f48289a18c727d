/* saving.h: synced saves of nodes.conf, which block the node and hold back its next message (R6).
 */
#pragma once
#include "models/redis/cluster/node/state.h"

void saving_start(struct view *view);
/* Saves, and only then sends a message to `recipient`, or to everyone if that is NOBODY. */
void saving_then_send(struct view *view, enum message_type type, int recipient);
/* Sends the held message if its save is over. */
void saving_release(struct view *view);
