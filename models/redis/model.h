/* model.h: Redis Cluster as a model that studies can run. */
#pragma once
#include "sim/scenario/model.h"

extern const struct model redis_cluster_model, redis_sentinel_model;
