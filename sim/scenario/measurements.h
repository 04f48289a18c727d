/* measurements.h: measured durations, one a line or in a column of a CSV file. */
#pragma once
#include "sim/base/error.h"

/* At least one duration, in nanoseconds, ascending. Free it. NULL on bad input.
 * `column` is a heading or a number from 1; if NULL, the only column that has a unit of time.
 * A bare number takes `unit`, or if that is NULL the unit in its heading, as in "rtt_ms". */
double *measurements_read(const char *file, const char *column, const char *unit, size_t *count,
                          GError **error);
