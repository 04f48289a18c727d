/* incident_cost.h: what becomes of a run's bad requests once it is well again. They are one
 * incident's cost, which slo_miss_share is worked out from, and may be kept as an example. */
#pragma once
#include "sim/rare/run.h"

/* Scores the run's open harm, which must have been collected, and starts it anew. Unless the run
 * `was_upset`, harm without a cause is a steady trickle and no incident. */
void incident_cost_close(struct run *run, bool was_upset);
/* Counts the windows that incidents fall in. */
void incident_cost_pass_time(struct run *run, int64_t span_ns);
