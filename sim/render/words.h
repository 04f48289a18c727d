/* words.h: numbers and sweep points as a person reads them. Free each string. */
#pragma once
#include "sim/study/results.h"

/* Four significant digits, as in 2.513e-7, 0.25 and 20310; "-" for NAN. */
char *words_number(double number);
/* The point's value of a swept path, as a scenario would give it: "15s". */
char *words_value(const struct result_point *point, const char *path);
/* "memcached.nodes=2, network.zones=1"; empty without a sweep. */
char *words_point(const struct result_point *point);
/* "2.49e-7 to 2.53e-7", or why there is no such interval. */
char *words_interval(const struct estimate *estimate);

/* "5.2 (4.9 to 6.1)", or "5.2 (4.9 or more)" if it has no upper end. */
char *words_percentile(const struct percentile *percentile);

/* A swept path without its section; empty for one whose values name themselves, such as `case`. */
const char *words_path(const char *path);
/* The same, but the whole path rather than nothing. */
const char *words_heading(const char *path);
/* "nodes = 2, zones = 1", leaving out the path `except`, which may be NULL. */
char *words_place(const struct result_point *point, const char *except);
char *words_capitalised(const char *text);
char *words_joined(const char *first, const char *second); /* "a, b"; either may be empty. */
char *words_with_unit(const char *label,
                      const char *unit); /* "Latency (ms)"; `unit` may be NULL. */

/* The model's metric of this name. If either is unknown, one that is labelled with the name. */
struct metric metric_named(const struct model *model, const char *name);
/* "ms", "s", "B" or NULL. */
const char *metric_unit(const struct metric *metric);
/* Three digits in a handy unit, for a sentence: "17.4 s", "2.5%", "1 in 3.98 million". */
char *words_amount(const struct metric *metric, double number);
char *words_count(double number); /* The same for a plain number: "2.4 million". */
/* What was observed, where that says more than an interval: "none seen in 40 replications (2.4
 * million requests)". NULL for an ordinary estimate. */
char *words_observed(const struct result_point *point, const struct result_row *row);
