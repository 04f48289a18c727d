/* draft.h: a commented scenario for an operator's own cluster, each value marked as measured or
 * assumed. It names the files by absolute paths, so it runs from any folder. */
#pragma once
#include "sim/base/error.h"

/* Any may be NULL, but `zones` needs `nodes`. */
struct draft_sources {
    const char *nodes, *config, *zones, *rtt, *cross_zone_rtt, *stalls; /* Files. */
    const char *column, *unit, *rows; /* Of the stalls, if they are a table. */
    double watched_ns; /* How long the stalls were watched for; 0 if the user did not say. */
};

/* YAML, to free; or NULL on bad input. What the user should not miss goes to `warnings`, as text to
 * free, as well as into the comments. */
char *draft_scenario(const struct draft_sources *sources, GPtrArray *warnings, GError **error);
