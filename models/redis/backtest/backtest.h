/* backtest.h: places the timings of real failovers among those that a scenario predicts. */
#pragma once
#include "models/redis/backtest/prediction.h"

/* Appends the comparison for the failovers in a server's log. False on bad input. */
bool backtest_text(GString *out, const struct scenario *scenario, const char *log,
                   prediction_forecast *forecast, GError **error);
