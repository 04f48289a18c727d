/* summary.h: a study in a terminal. Each function appends to `out`. */
#pragma once
#include "sim/study/results.h"

/* The name and the question, then the chosen metrics, or every one, with their intervals. */
void summary_estimates(GString *out, const struct results *results, bool every_metric);
/* What qualifies the estimates: an early end, unmet precision and findings. */
void summary_caveats(GString *out, const struct results *results);
/* The caveats, then the defaults. */
void summary_notes(GString *out, const struct results *results);
/* The facts, findings and idealisations, which are known without simulating. */
void summary_survey(GString *out, const struct results *results);
