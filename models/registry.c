#include "models/registry.h"

#include "models/memcached/model.h"
#include "models/redis/model.h"

const struct model *const all_models[] = {&memcached_model, &redis_cluster_model,
                                          &redis_sentinel_model, NULL};
