/* stalls.h: how long a server stood still, from `redis-cli --latency-history` or `--latency`,
 * LATENCY HISTORY, or SLOWLOG GET. */
#pragma once
#include "sim/measured/measurements.h"

extern const struct measurement_form redis_stall_forms[];
