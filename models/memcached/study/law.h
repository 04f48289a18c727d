/* law.h: the theory for independent errors and even load, which the estimates are set beside. */
#pragma once
#include "models/memcached/settings.h"
#include "sim/study/results.h"

/* Adds its formula and value as facts, if there are such errors. */
void law_describe(const struct memcached_settings *settings, struct point_description *description);
/* NULL unless every point has the same. */
const char *law_shared_formula(const struct results *results);
/* Says how near the estimates came. */
void law_conclude(const struct results *results, GPtrArray *sentences);
