/* figures.h: the error curve, the chosen metrics, the causes of stale reads, and courses in time.
 */
#pragma once
#include "models/memcached/settings.h"
#include "sim/study/results.h"

/* Records the closed form that the curve is drawn against. No estimate is taken from it. */
void memcached_survey_law(const struct memcached_settings *settings, struct survey *survey);
void memcached_draw(const struct results *results, GPtrArray *figures);
/* Sets the errors against the theory, if all points share one. */
void memcached_conclude(const struct results *results, GPtrArray *sentences);
