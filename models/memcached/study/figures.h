/* figures.h: the figures of a memcached study. */
#pragma once
#include "sim/study/results.h"

void memcached_draw(const struct results *results, GPtrArray *figures);
