/* model.h: mirrored memcached, as the engine sees it. */
#pragma once
#include "sim/study/model.h"

extern const struct model memcached_model;
