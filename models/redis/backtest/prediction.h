/* prediction.h: what the nodes' logs would show when one primary of a healthy cluster crashes. */
#pragma once
#include "models/redis/backtest/stopwatch.h"
#include "sim/scenario/scenario.h"

struct prediction {
    int crashes;
    GArray *durations_s[PHASE_COUNT]; /* Doubles, ascending; from every node that saw the phase. */
};

/* Hears, before they begin, of the crashes to be simulated and roughly how long they will take. */
typedef void prediction_forecast(int crashes, double seconds);

/* Uses the point's cluster, network and seed, but not its faults or requests. NULL on bad input. */
struct prediction *prediction_new(const struct point *point, prediction_forecast *forecast,
                                  GError **error);
void prediction_free(struct prediction *prediction);
