/* timeline.h: stored incidents in plain words. */
#pragma once
#include "sim/store/store.h"

char *timeline_outcome(const struct incident *incident); /* "recovered after 2.5 s". Free it. */
char *timeline_time(int64_t at_ns); /* "15.772 s", and later "4:34:08.556". Free it. */
/* "The worst incident of “zone”"; empty unless it was kept to show a cause. Free it. */
char *timeline_role(const struct incident *incident);
/* Of all struct stored_incident, a cause's typical one at a point and then its worst, as pointers.
 */
GPtrArray *timeline_of_cause(GArray *incidents, size_t point, const char *cause);
void timeline_tell(GString *out, const struct results *results,
                   const struct stored_incident *stored);
/* One line for each struct stored_incident * in the array. */
void timeline_list(GString *out, const struct results *results, const GPtrArray *incidents);
