/* background_risk.h: what may happen between faults, and would be missed by a fast-forward. */
#pragma once
#include "sim/world/network.h"

#define YEAR_S ((double)NS_PER_YEAR / NS_PER_S)

/* Upper bounds on what loss and slow round trips do by themselves, with no fault in force. */
struct background_risk {
    double pfails_per_year, failovers_per_year;
};

/* A bound on the chance that one ping of that size goes unanswered for a timeout. The node's timer
 * may lose slack_ns of each half of it. */
double unanswered_chance(const struct network_config *network, int64_t timeout_ns, int64_t slack_ns,
                         double bytes);
