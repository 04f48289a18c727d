/* unused.h: the settings that cannot matter to a scenario, so that its notes leave them out. */
#pragma once
#include "models/redis/study/setup.h"

void describe_unused_settings(const struct setup *setup, struct point_description *description);
