/* quantity.h: numbers with units, as people write and read them. */
#pragma once
#include <stdbool.h>

#define BYTES_PER_GB 0x1p30 /* As in redis.conf. */

#include "sim/settings/param.h"

/* Durations up to this leave room to add them to any simulated time. */
#define LONGEST_DURATION_YEARS 100

/* Reads a count, number, probability, duration, rate or size into the unit that param.h gives its
 * type. `bare_unit` (or NULL) stands in for a missing unit. The range is the caller's to check. */
bool quantity_parse(enum param_type type, const char *text, const char *bare_unit, double *value);
/* "1.5s", "2/y", "4GB": six significant digits, which quantity_parse reads back. Free it. */
char *quantity_format(enum param_type type, double value);
/* What a value of the type looks like, to follow "expected". */
const char *quantity_description(enum param_type type);
/* Nanoseconds in a unit such as "ms" or "seconds"; 0 if it is no unit of time. */
double quantity_time_unit_ns(const char *name);
