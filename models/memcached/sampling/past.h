/* past.h: rehashing leaves copies on other nodes. No write mends them, and they are read when the
 * same node is ejected again, perhaps months later. A warm start has none, so a stretch begins with
 * a *past* in which they build up. */
#pragma once
#include "models/memcached/deployment.h"

struct past {
    double wanted_ns; /* By a key of average popularity; 0 if there is nothing to build up. */
    /* Errors eject nodes more than faults do, so those copies are renewed in a calm too. */
    bool by_errors;
};

struct past past_of(const struct deployment *deployment);
