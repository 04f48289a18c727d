/* summary.h: a study in a terminal. Each function appends to `out`. */
#pragma once
#include "sim/study/results.h"

/* The name and the question; the answer, its causes and its tail; the risks; and the chosen
 * metrics, or every one. `model` may be NULL. */
void summary_estimates(GString *out, const struct results *results, const struct model *model,
                       const char *database, bool every_metric);
/* The findings that are risks, the worst first. */
void summary_risks(GString *out, const struct results *results);
/* What qualifies the estimates: an early end, unmet precision and the other findings. */
void summary_caveats(GString *out, const struct results *results);
/* The caveats, then the defaults that the results rest on. `model` may be NULL. */
void summary_notes(GString *out, const struct results *results, const struct model *model);
/* The facts, findings and idealisations, which are known without simulating. */
void summary_description(GString *out, const struct results *results);
