/* races.h: how near each other two operations on a key must be to get out of order, by round
 * trips, refills and clocks. */
#pragma once
#include "models/memcached/settings.h"

struct races {
    bool overtakes;   /* Whether requests can pass each other on the way. */
    double window_ns; /* Operations further apart than this keep their order. */
    double finest_ns; /* The shortest time scale on which they do not. */
};

/* How late TCP's resends make a request or its reply, at a quantile. */
double resends_ns(const struct network_config *network, double share);
struct races races_of(const struct memcached_config *config);
