/* schedule.h: the faults that come `at` a time or with a `period`. They get no branches, but a
 * random fault that meets one may do rare harm. So each has a *window*, in which the others are
 * sampled more densely. `seed` gives the phases that the scenario leaves open. */
#pragma once
#include "sim/rare/strata.h"

struct schedule_window {
    int64_t lead_ns, length_ns; /* It opens that long before the fault begins. */
    double boost;               /* The density that it adds, relative to the usual one. */
};

/* When a fault first occurs from from_ns on; TIME_NEVER if it does not, or is a random one. */
int64_t schedule_next_ns(const struct fault_plan *plan, uint64_t seed, uint32_t fault,
                         int64_t from_ns);
/* For a fault that the system takes so long to go through. */
struct schedule_window schedule_window_of(const struct sampler_setup *setup,
                                          const struct strata *strata, uint32_t fault,
                                          int64_t upset_ns);
/* How many times the usual density applies now. `windows` has one for each fault, or is NULL. */
double schedule_boost(const struct schedule_window *windows, const struct fault_plan *plan,
                      uint64_t seed, int64_t now_ns);
