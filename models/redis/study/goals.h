/* goals.h: the members that Redis adds to the `tune` section: short ways to ask for a timeout. */
#pragma once
#include <stdint.h>

#include "sim/scenario/tune_section.h"

struct tune_settings {
    struct tune_section common;
    const char *const *range;
    /* Each is 0 if not given. */
    double max_false_failovers_per_s, max_lost_writes_per_s;
    int64_t max_recovery_ns;
};
