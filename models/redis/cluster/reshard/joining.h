/* joining.h: adding a primary and its replicas, as `redis-cli --cluster add-node` does. */
#pragma once
#include "models/redis/cluster/cluster.h"

/* Gives whichever of MEET and REPLICATE is due to the hosts from `first_host` on, of which the
 * first is to be the primary. True once every running node knows them all in their roles. */
bool joining_advance(struct cluster *cluster, int first_host, int host_count);
