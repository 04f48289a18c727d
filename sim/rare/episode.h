/* episode.h: one trunk with all its branches. Episodes are independent of each other. */
#pragma once
#include "sim/rare/forest.h"

/* Leaves the episode's sums in forest->score. */
void episode_run(struct forest *forest, uint64_t stream);
