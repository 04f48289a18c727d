/* prediction.h: what the nodes' logs would show when one primary of a healthy cluster crashes. */
#pragma once
#include "models/redis/backtest/stopwatch.h"
#include "sim/scenario/scenario.h"

struct prediction {
    int crashes;
    GArray *durations_s[PHASE_COUNT]; /* Doubles, ascending; from every node that saw the phase. */
};

/* Uses the point's cluster, network and seed, but not its faults or requests. NULL on bad input. */
struct prediction *prediction_new(const struct point *point, GError **error);
void prediction_free(struct prediction *prediction);
