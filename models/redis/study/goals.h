/* goals.h: the `tune` section: where to look for a timeout, and what it must achieve. */
#pragma once
#include "sim/base/error.h"
#include "sim/settings/param.h"

struct point;

struct tune_settings {
    const char *const *range;
    double max_false_failovers_per_s; /* 0 if not given. */
    double max_lost_writes_per_s;     /* 0 if not given. */
    int64_t max_recovery_ns;          /* 0 if not given. */
};

extern const struct param tune_params[];

struct tune_goals {
    double low_ms, high_ms;
    double false_failovers_per_year, lost_writes_per_year,
        recovery_ms; /* Infinite where there is no limit. */
    bool by_default; /* The user gave no limit. */
};

bool tune_goals_read(const struct tune_settings *settings, const struct point *point,
                     struct tune_goals *goals, GError **error);
