/* what_if.h: the `what-if` section: the same scenario with longer or more frequent stalls. It
 * scales every `pause` fault, even one whose lengths come from a file. */
#pragma once
#include "sim/world/fault_plan.h"

#define STALL_FIT_PATH "what-if.stall-fit"

struct what_if {
    double stall_length, stall_rate; /* Factors; 0 if not given. */
    int stall_fit;                   /* enum tail_fit_side */
};

extern const struct param what_if_params[];

/* Replaces *faults with a scaled copy. `memory` takes what that allocates, to g_free. */
bool what_if_apply(const struct what_if *what_if, int64_t timeout_ns, struct param_entries *faults,
                   GPtrArray *memory, const struct point *point, GError **error);
bool fault_config_is_stall(const struct fault_config *fault);
bool fault_config_is_measured_stall(const struct fault_config *fault);
/* Whether STALL_FIT_PATH changes it. */
bool fault_config_is_in_doubt(const struct fault_config *fault);
/* The length, as the scenario gives it, beyond which a stall outlasts the timeout. */
double what_if_critical_ns(const struct what_if *what_if, int64_t timeout_ns);
