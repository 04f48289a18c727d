/* numbers.h: numbers as a person reads them: in a handy unit, and with no more digits than their
 * interval supports. Free each string. */
#pragma once
#include "sim/scenario/model.h"

/* The unit of a share of the time, which is then told as "30 min a year". */
#define UNIT_OF_THE_YEAR "y"

/* Of an estimate that is 0 with no interval. */
#define WORDS_RULED_OUT "ruled out by the protocol"

/* "ms", "s", "B" or NULL. */
const char *metric_unit(const struct metric *metric);

/* Up to four significant digits, as in 2.513e-7, 0.25 and 20310; "-" for NAN. */
char *words_number(double number);
char *words_count(double number); /* Up to three, for a sentence: "2.4 million". */
/* The same in the metric's terms: "17.4 s", "2.5%", "1 in 3.98 million". */
char *words_amount(const struct metric *metric, double number);
/* An estimate so, or "under 2%" for what was never seen. */
char *words_finding(const struct metric *metric, const struct estimate *estimate);
char *words_duration(double length_ms); /* "5 min" */

/* How the numbers of a table are written. */
struct notation {
    double scale;     /* A factor for each number; 0 stands for 1. */
    const char *unit; /* Of the scaled number: as from metric_unit, or "%". */
    bool signs;       /* A positive number gets a "+". */
};
struct notation notation_of(const struct metric *metric);
/* "20.3 s"; "< 0.0037" for what was never seen, and "-" for nothing. */
char *words_estimate(struct notation notation, const struct estimate *estimate);
/* "20.1 to 20.5 s", rounded outwards; or why there is no such interval. */
char *words_range(struct notation notation, const struct estimate *estimate);
/* Both: "20.3 s (20.1 to 20.5 s)". */
char *words_estimate_in_range(struct notation notation, const struct estimate *estimate);
char *words_percentile(struct notation notation, const struct percentile *percentile); /* Alike. */
/* A difference: "+1.2 s (+0.9 to +1.5 s)", or "none". */
char *words_change(struct notation notation, const struct estimate *change);
/* A yearly rate: "12 a year" or "once in 4.0 years"; and its interval in the same terms. */
char *words_how_often(const struct estimate *per_year);
char *words_how_often_range(const struct estimate *per_year);
/* The range in plain numbers, as `expect` has its limits. */
char *words_interval(const struct estimate *estimate);
