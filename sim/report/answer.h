/* answer.h: what estimates say, in plain words. Sentences are appended to an array that frees them.
 * A difference is only claimed where the 95% intervals do not overlap. */
#pragma once
#include "sim/study/results.h"

/* A sentence for each chosen metric, then the model's own. `model` may be NULL. */
void answer_study(GPtrArray *sentences, const struct results *results, const struct model *model);
/* Where the metric is lowest and where highest. */
void answer_extremes(GPtrArray *sentences, const struct results *results,
                     const struct metric *metric);
/* "17.4 s", or "under 2%" for what was never seen. Free it. */
char *answer_amount(const struct metric *metric, const struct estimate *estimate);

static inline bool clearly_below(const struct estimate *one, const struct estimate *other)
{
    return one->ci_high < other->ci_low;
}
