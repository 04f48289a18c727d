/* words.h: sweep points and observations as a person reads them. Free each string. */
#pragma once
#include "sim/render/numbers.h"
#include "sim/study/results.h"

/* The point's value of a swept path, as a scenario would give it: "15s". */
char *words_value(const struct result_point *point, const char *path);
/* "memcached.nodes=2, network.zones=1"; empty without a sweep. */
char *words_point(const struct result_point *point);

/* A swept path without its section; empty for one whose values name themselves, such as `case`. */
const char *words_path(const char *path);
/* The same, but the whole path rather than nothing. */
const char *words_heading(const char *path);
char *words_setting(const struct result_point *point, const char *path); /* "nodes = 2" */
/* "nodes = 2, zones = 1", leaving out the path `except`, which may be NULL. */
char *words_place(const struct result_point *point, const char *except);
char *words_capitalised(const char *text);
char *words_joined(const char *first, const char *second); /* "a, b"; either may be empty. */
char *words_with_unit(const char *label,
                      const char *unit); /* "Latency (ms)"; `unit` may be NULL. */

/* The model's metric of this name. If either is unknown, one that is labelled with the name. */
struct metric metric_named(const struct model *model, const char *name);
/* What was observed, where that says more than an interval: "none seen in 40 replications (2.4
 * million requests)". NULL for an ordinary estimate. */
char *words_observed(const struct result_point *point, const struct result_row *row);
