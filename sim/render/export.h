/* export.h: estimates and facts for other programs. A missing number is null, or an empty field. */
#pragma once
#include "sim/study/results.h"

void export_estimates_json(GString *out, const struct results *results);
/* The same with further members, which it takes over. */
void export_estimates_json_with(GString *out, const struct results *results, json_t *members);
/* A column for each swept path, then the estimate. Text that a spreadsheet would run as a formula
 * gets a leading apostrophe. */
void export_estimates_csv(GString *out, const struct results *results);
void export_causes_csv(GString *out, const struct results *results);
void export_differences_csv(GString *out, const struct results *results);
void export_outages_csv(GString *out, const struct results *results);
/* "facts" has those on which all points agree, "findings" those of any point, and "points" each
 * point's own. */
void export_description_json(GString *out, const struct results *results);
void export_description_csv(GString *out, const struct results *results);
