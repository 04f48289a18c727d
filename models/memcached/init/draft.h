/* draft.h: a commented scenario for a pool of memcached, from memcached_exporter's series, with
 * each value marked as measured or assumed. */
#pragma once
#include "sim/prometheus/exporter.h"

extern const struct exporter memcached_exporter;

/* YAML, to free; or NULL on bad input. What the user should not miss goes to `warnings`, as text to
 * free, as well as into the comments. */
char *memcached_draft_scenario(const struct metrics *metrics, GPtrArray *warnings, GError **error);
