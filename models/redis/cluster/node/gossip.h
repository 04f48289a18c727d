/* gossip.h: the section of a PING, PONG or MEET that tells of other nodes (R21 to R26).
 * In a large cluster nearly all the time goes here. */
#pragma once
#include "models/redis/cluster/node/state.h"

uint32_t gossip_most_entries(const struct view *view);
/* Fills in the message's entries. Returns the bytes that follow the header. */
uint32_t gossip_write(struct view *view, struct message *message, int recipient);
/* The sender must be known. */
void gossip_read(struct view *view, const struct message *message);
