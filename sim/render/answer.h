/* answer.h: what estimates say, in plain words. Sentences are appended to an array that frees them.
 * Points are compared as in standing.h, along the path that the user asked about. */
#pragma once
#include "sim/study/results.h"

/* A sentence for each chosen metric, then the model's own. `model` may be NULL. */
void answer_study(GPtrArray *sentences, const struct results *results, const struct model *model);
/* Where planned work, such as a rollout, is often left unfinished. Its other figures are then no
 * fair match for those of other points, so this leads the answer. NULL if nowhere. Free it. */
char *answer_unfinished(const struct results *results, const struct model *model);
/* Where the metric is lowest and where highest. */
void answer_extremes(GPtrArray *sentences, const struct results *results,
                     const struct metric *metric);
