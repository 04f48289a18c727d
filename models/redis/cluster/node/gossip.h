/* gossip.h: the section of a PING, PONG or MEET that tells of other nodes (R21 to R26).
 * In a large cluster nearly all the time goes here. */
#pragma once
#include "models/redis/cluster/node/state.h"

uint32_t gossip_most_entries(const struct view *view);
/* Fills in the message's entries. Returns the bytes that follow the header. A recipient that
 * knows the sender and is about to read the message may be given as `reader`, and otherwise that is
 * NULL. It then takes some of the pong times at once, and they are left out of the entries. */
uint32_t gossip_write(struct view *view, struct message *message, int recipient,
                      const struct view *reader);
/* The sender must be known. */
void gossip_read(struct view *view, const struct message *message);
