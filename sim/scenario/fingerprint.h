/* fingerprint.h: tells whether two runs, perhaps on different machines, simulate the same thing. */
#pragma once
#include "sim/scenario/tree.h"

/* A checksum of a bound scenario. Files count by their size and first megabytes, wherever they lie.
 * `run.max-time` and `run.seed` do not count. Free it. */
char *fingerprint_of(const struct tree *scenario);
