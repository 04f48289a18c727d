/* drift.h: where the leaders stand after years of failovers.
 *
 * When a fault hits a zone or a named host, it matters which host of each group leads it by then.
 * That changes far too slowly for a trunk to sample well. But healthy systems that differ only in
 * this are the same up to the names of their hosts. So the outcomes of simulated faults, namely how
 * often they replaced the leaders that they hit, are resampled for as many years as are needed, and
 * a replacement is played by swapping two hosts' places. */
#pragma once
#include "sim/rare/allocation.h"

struct drift;

/* Borrows the setup. It starts from what the allocation has learnt. */
struct drift *drift_new(const struct sampler_setup *setup, const struct strata *strata,
                        const struct allocation *allocation, struct random random);
void drift_free(struct drift *drift); /* Accepts NULL. */
/* Notes the outcome of a simulated fault on a healthy system. A fault with a `period` has no
 * stratum, and goes by its number plus the count of the strata. */
void drift_learn(struct drift *drift, int stratum, int danger, double share_replaced);
/* Call this whenever the system, which must be healthy, has run since the last drift_on. */
void drift_attach(struct drift *drift, void *system);
/* Moves on by about as long as the leaders take to change places; the first time, by many times as
 * long. Returns the work that this took. */
double drift_on(struct drift *drift);
