/* comparison.h: several studies side by side, the first being the baseline. */
#pragma once
#include "sim/report/study.h"

/* Appends the answer, the settings that differ, and the metrics that studies share. */
bool comparison_add(GString *page, const struct report_study *studies, size_t count,
                    GError **error);
