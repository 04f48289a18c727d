/* protocol.h: Redis Cluster, as a trial sees it. */
#pragma once
#include "models/redis/trial/protocol.h"

extern const struct protocol cluster_protocol;
