/* expect.h: a scenario's `expect` section, which gates a pipeline. */
#pragma once
#include "sim/study/results.h"
#include "sim/study/study.h"

/* Refuses an expectation of a metric that some point does not measure. */
bool expectations_measurable(const struct scenario *scenario, const struct study *study,
                             GError **error);
/* Whether every interval lies within its limits, so an undecided one does not hold.
 * Appends a line for each verdict to `report`. */
bool expectations_hold(const struct results *results, GString *report);
