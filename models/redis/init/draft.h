/* draft.h: a commented scenario for an operator's own cluster, or primary under Sentinel, with each
 * value marked as measured or assumed. It holds all that it needs and names no file, so it runs
 * wherever it or its sources are moved. */
#pragma once
#include "sim/base/error.h"

struct metrics;

/* Any may be NULL. A file outranks what `folder` or `metrics` say of the same. */
struct draft_sources {
    const char *nodes, *config, *info, *sentinel, *zones, *rtt, *cross_zone_rtt,
        *stalls;                      /* Files. */
    const char *column, *unit, *rows; /* Of the stalls, if they are a table. */
    double watched_ns;  /* How long the stalls were watched for; 0 if the user did not say. */
    const char *master; /* Which of the primaries in `sentinel`. */
    const char *folder; /* As `collect` wrote it. */
    const struct metrics *metrics;
};

/* YAML, to free; or NULL on bad input. What the user should not miss goes to `warnings`, as text to
 * free, as well as into the comments. */
char *draft_scenario(const struct draft_sources *sources, GPtrArray *warnings, GError **error);
