/* queueing.h: whether the queues of a healthy cluster stay clear of every timeout. */
#pragma once
#include "models/redis/clients/demand.h"

/* How many requests may arrive and be served as one without that ceasing to hold; under 1 if it
 * does not hold even for single ones. The demand is the whole stream, with a service time. */
double queueing_largest_lump(const struct demand *demand, const struct redis_settings *settings,
                             const struct slot_map *slots);
