/* risks.h: what is wrong with a layout that can be seen without simulating it. */
#pragma once
#include "models/redis/study/setup.h"

/* Adds a finding for each kind of risk. The layout is as at time 0, with no shard added. */
void risks_describe(const struct layout *layout, const struct redis_section *section,
                    struct point_description *description);
/* Likewise for a primary under Sentinel, once the faults are planned. */
void risks_describe_sentinels(const struct setup *setup, struct point_description *description);
