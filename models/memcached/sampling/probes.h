/* probes.h: asks every node of the first mirror at once, for the cluster error rate. */
#pragma once
#include "models/memcached/observer/observer.h"

/* Only where every request to a node fails by `error-rate` alone. */
bool probes_apply(const struct deployment *deployment);
void probes_run(const struct deployment *deployment, bool exact, struct batch *batch);
