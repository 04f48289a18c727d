/* system.h: a cache whose keys run together, as the sampler of faults sees it. */
#pragma once
#include "models/memcached/sampling/system_plan.h"
#include "sim/rare/system.h"

/* Its setup is a complete struct system_plan. */
extern const struct system_type cache_system;
