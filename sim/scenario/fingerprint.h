/* fingerprint.h: tells whether two runs, perhaps on different machines, simulate the same thing. */
#pragma once
#include "sim/yaml/tree.h"

/* Adds a bound scenario to the checksum of the files that it read. Where those lie does not count,
 * nor do `run.max-time` and `run.seed`. */
void fingerprint_add(GChecksum *checksum, const struct tree *scenario);
