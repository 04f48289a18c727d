/* queue_bound.h: whether a server's queue can make requests wait long, under Poisson arrivals.
 *
 * By Kingman's bound, a wait passes t with a chance under exp(-decay * t), for any decay at which
 * rate * (E[exp(decay * service)] - 1) <= decay. */
#pragma once
#include <stdbool.h>

#include "sim/kernel/distribution.h"

/* The decay at which a wait as long as the limit never happens. */
double queue_decay_per_ns(double limit_ns);
/* Whether the bound shows that no wait reaches the limit. */
bool queue_stays_under(const struct distribution *service, double rate_per_ns, double limit_ns);
