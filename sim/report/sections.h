/* sections.h: the parts of the page. Each function appends HTML, without the part's heading. */
#pragma once
#include "sim/render/figure/figure.h"
#include "sim/report/study.h"

/* `action` may be NULL, and `notes` empty. */
void section_answer(GString *page, const GPtrArray *sentences, const char *action,
                    const char *notes);
bool section_figure(GString *page, const struct figure *figure, GError **error);
bool section_figures(GString *page, const GPtrArray *figures, GError **error);
/* One metric at every point, under a heading of its own. */
void section_metric(GString *page, const struct results *results, const struct metric *metric);

void section_estimates(GString *page, const struct report_study *study);
void section_incident(GString *page, const struct report_study *study);
void section_assumptions(GString *page, const struct report_study *study);
void section_reproduction(GString *page, const struct report_study *study);
