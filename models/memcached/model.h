/* model.h: mirrored memcached, as the engine sees it. */
#pragma once
#include "sim/scenario/model.h"

extern const struct model memcached_model;
