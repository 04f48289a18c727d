/* column.h: the durations in a table, as a spreadsheet or Grafana exports it. */
#pragma once
#include "sim/measured/measurements.h"

bool column_read(const struct measurement_request *request, struct transcript *lines,
                 struct measurements *measurements, GError **error);
