/* popularity_table.h: draws keys as popularity_draw does, but several times as quickly, at the cost
 * of a table of some kilobytes. */
#pragma once
#include "models/traffic/popularity.h"

struct popularity_table;

/* For all of a workload's keys. Free it with g_free. */
struct popularity_table *popularity_table_new(const struct popularity *all);
uint32_t popularity_table_draw(const struct popularity_table *table, struct random *random);
