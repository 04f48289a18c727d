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
