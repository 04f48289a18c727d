/* timeline.h: stored incidents in plain words. */
#pragma once
#include "sim/store/store.h"

char *timeline_outcome(const struct incident *incident); /* "recovered after 2.500 s". Free it. */
void timeline_tell(GString *out, const struct results *results,
                   const struct stored_incident *stored);
/* One line for each struct stored_incident * in the array. */
void timeline_list(GString *out, const struct results *results, const GPtrArray *incidents);
