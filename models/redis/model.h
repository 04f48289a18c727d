/* model.h: Redis Cluster as a model that studies can run. */
#pragma once
#include "sim/study/model.h"

extern const struct model redis_cluster_model;
