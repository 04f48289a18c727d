/* events.h: the events in a column of durations. A row is one event, unless the column is a gauge:
 * a monitoring system's reading of the latest event, repeated until the next one. */
#pragma once
#include "sim/measured/measurements.h"

struct dated_duration {
    double at_s; /* 0 in every row, if the table has no times that can be read. */
    double duration_ns;
};

/* Adds the events among the rows to the measurements, and reorders the rows. */
bool events_find(const struct measurement_request *request, GArray *rows,
                 struct measurements *measurements, GError **error);
