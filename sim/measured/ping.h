/* ping.h: round trips and losses in the output of ping and fping, for any number of hosts and runs.
 * A host that never answers is down, not lossy, and is left out with a remark. */
#pragma once
#include "sim/measured/measurements.h"

extern const struct measurement_form ping_forms[];
