/* overview.h: how many nines, why, and how bad the bad times are. Each table has its headings in
 * its first row, and is NULL if the study has nothing for it. A `brief` one suits a screen. */
#pragma once
#include "sim/render/estimates.h"

#define UNAVAILABILITY "unavailability"
#define MINUTES_PER_YEAR (365.25 * 24 * 60)
#define LEAST_LEADING_SHARE 0.005 /* A cause with less of the harm is left to the full table. */
#define LONG_OUTAGE_MS 300e3

/* Unavailability, to be told as a time a year. */
extern const struct metric overview_metric;

/* Whether it is a study of the long run that asks about availability. */
bool overview_applies(const struct results *results);
/* Whether the overview tells of this metric, so that other tables and figures need not. */
bool overview_tells(const struct results *results, const char *metric);
/* The metric that is split by cause: unavailability, or else the first chosen one that has several
 * causes. NULL if there is none. */
const char *overview_harm(const struct results *results);

/* Sentences; free them. The first is for a study's one point. */
char *overview_verdict(const struct result_point *point);
char *overview_terms(const struct results *results); /* What counts as good; may be empty. */

struct text_table *overview_availability(const struct results *results);
struct text_table *overview_causes(const struct results *results, const struct model *model,
                                   bool brief);
struct text_table *overview_tail(const struct results *results, bool brief);
/* The command that tells incidents of the leading cause; NULL if none was kept. Free it. */
char *overview_explain_command(const struct results *results, const char *database);

/* How often an outage lasts longer than this; NULL if the point cannot say. */
const struct estimate *outages_over(const struct result_point *point, double length_ms);
