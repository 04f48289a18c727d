/* sampling.h: what a point measures, and what it tells the sampler. */
#pragma once
#include "models/redis/study/setup.h"

/* Fills in the setup's sampler, and describes what is measured. */
void sampling_plan(struct setup *setup, const struct point *point,
                   struct point_description *description);
/* Whether a point asks only what its faults cost in the long run, and nothing about the time
 * between them. */
bool sampling_wants_only_rates(const struct point *point);
