/* quiet_risk.h: what may happen between faults, and would be missed by a fast-forward. */
#pragma once
#include "models/redis/common/settings.h"
#include "sim/world/network.h"

#define YEAR_S ((double)NS_PER_YEAR / NS_PER_S)

/* Upper bounds on what loss and slow round trips do by themselves, in a cluster with no fault. */
struct quiet_risk {
    double pfails_per_year, failovers_per_year;
};
struct quiet_risk quiet_risk(const struct redis_settings *settings,
                             const struct network_config *network, int hosts);
