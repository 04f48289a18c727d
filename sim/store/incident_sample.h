/* incident_sample.h: the few timelines kept of one point, however long the study runs. */
#pragma once
#include "sim/scenario/model.h"

enum { INCIDENTS_FIRST = 3, INCIDENTS_SLOWEST = 5, INCIDENT_MAX_STEPS = 2000 };

/* `kept` owns its incidents: the first few offered, then the slowest few of the rest. Adds a copy
 * of each of `incidents` that belongs there, less the middle of an overlong timeline, and says
 * whether any did. */
bool incident_sample_offer(GPtrArray *kept, const GPtrArray *incidents);
