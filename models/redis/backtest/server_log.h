/* server_log.h: the failovers in the log of one Redis or Valkey server. */
#pragma once
#include "models/redis/backtest/stopwatch.h"

/* Returns at least one struct timing, in the order in which they ended; or NULL on bad input. */
GArray *server_log_read(const char *file, GError **error);
