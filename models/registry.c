#include "models/registry.h"

#include "models/memcached/model.h"

const struct model *const all_models[] = {&memcached_model, NULL};
