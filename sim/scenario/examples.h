/* examples.h: the incidents that are kept to show each cause: its worst, and a small sample in
 * proportion to weight times harm. The same are kept in whatever order they are offered. */
#pragma once
#include "sim/scenario/model.h"

/* Whether examples_keep would keep it. It needs only a cause, a harm and a draw. */
bool examples_want(const GPtrArray *kept, const struct incident *offer, guint sample_size);
/* Takes over an incident that is wanted. `kept` owns its incidents, by cause and then by draw. */
void examples_keep(GPtrArray *kept, struct incident *incident, guint sample_size);
/* Marks the worst of each cause, and as typical the one with the median harm of its sample. */
void examples_mark(GPtrArray *kept, guint sample_size);
