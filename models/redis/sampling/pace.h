/* pace.h: which shortcuts are valid for a point, and how its work is cut into batches. */
#pragma once
#include "models/redis/study/setup.h"

/* Fills in the setup's pace, and tells the survey what is measured and what is neglected. */
void pace_choose(struct setup *setup, const struct point *point, bool exact, struct survey *survey);
/* Roughly how long after a fault has ended the cluster is still resyncing, or holding its votes. */
int64_t pace_aftermath_ns(const struct redis_settings *settings);
/* Whether a point asks only what its faults cost in the long run, and nothing about quiet time. */
bool pace_wants_only_rates(const struct point *point);
