/* fault_rules.h: what the protocol's rules say that a fault can and cannot do. They tell the
 * sampler which occurrences are minor, and which harm its intervals must allow for. No estimate is
 * computed from them. */
#pragma once
#include "models/redis/trial/setup.h"
#include "sim/rare/system.h"

/* As in system.h. */
int64_t fault_rules_minor_limit_ns(const struct setup *setup, const struct fault *fault);
struct unseen_harm fault_rules_unseen(const struct setup *setup, const struct fault *fault,
                                      double shortest_ns, double longest_ns, int metric);
/* Roughly how long after a fault has ended the fleet is still resyncing, or holding its votes. */
int64_t fault_rules_recovery_ns(const struct setup *setup);
/* The length of a sample of the time without faults. */
int64_t fault_rules_background_ns(const struct redis_settings *settings);
struct unseen_meeting fault_rules_unseen_meeting(const struct setup *setup,
                                                 const struct fault *fault, double shortest_ns,
                                                 double longest_ns, int metric);
/* How long a steady state takes to forget that its shards began full; 0 if they mostly are. */
int64_t fault_rules_refill_ns(const struct setup *setup);
