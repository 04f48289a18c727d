/* server_log.h: the failovers in the log of one Redis or Valkey server, or of one sentinel. */
#pragma once
#include "models/redis/backtest/stopwatch.h"

/* Returns at least one struct timing, in the order in which they ended; or NULL on bad input. */
GArray *server_log_read(const char *file, bool of_sentinel, GError **error);
