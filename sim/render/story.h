/* story.h: stored incidents in plain words. Each function appends to `out`. */
#pragma once
#include "sim/store/store.h"

void story_tell(GString *out, const struct results *results, const struct stored_incident *stored);
/* One line for each struct stored_incident * in the array. */
void story_list(GString *out, const struct results *results, const GPtrArray *incidents);
