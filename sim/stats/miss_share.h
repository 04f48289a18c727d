/* miss_share.h: the share of windows in which incidents together cost more than the error budget.
 *
 * A batch's histogram has its incidents' costs, as shares of the budget. Its y counts windows, and
 * its x adds the costs up, each to at most 1. Incidents come independently, so a window's cost has
 * a compound Poisson distribution. */
#pragma once
#include "sim/stats/percentiles.h"

/* Sums whose estimate, as a METRIC_SHARE, is that share. Each group is one episode of them, and is
 * also left in `parts`, unless that is NULL. */
struct tally miss_share_tally(const struct batch_groups *groups, struct tally *parts);
