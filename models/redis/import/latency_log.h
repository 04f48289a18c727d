/* latency_log.h: the output of `redis-cli --latency-history` or `--latency`, in any of its formats.
 * After each probe it prints the running totals of the current window, and it ends a window with a
 * line that gives its length. A window's slowest probe is its one stall, if it is slow enough. */
#pragma once
#include "sim/measured/measurements.h"

bool latency_log_recognises(struct transcript *lines);
bool latency_log_read(struct transcript *lines, struct measurements *measurements, GError **error);
