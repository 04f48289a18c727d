/* time_series.h: quantities through a replication, in time bins, and the moments to mark on them.
 *
 *     struct time_series *errors = time_series_open(batch->series, "errors", TIME_SHARE, span_ns);
 *     time_series_add(errors, now_ns, failed, requests);        as often as it likes
 *     time_series_mark(batch->series, "promotion", now_ns);
 *     time_series_end_replication(batch->series);
 *
 * These calls accept a NULL set or series and then do nothing. Times outside the span are dropped.
 */
#pragma once
#include "sim/stats/tally.h"

enum { TIME_SERIES_MOST_BINS = 250 };

/* Databases store these by number, so add any new one at the end. */
enum time_series_kind {
    TIME_SHARE, /* x out of y: between 0 and 1. */
    TIME_MEAN,  /* The sum of x over the sum of y. */
    TIME_RATE,  /* x for each second; y is not used. */
    TIME_P99,   /* x is a duration, y its weight: the mean of each replication's 99th percentile. */
    TIME_MARK,  /* Made by time_series_mark: one bin, which holds the time in milliseconds. */
};

struct time_series {
    char *name;
    enum time_series_kind kind;
    int64_t span_ns, bin_ns; /* Bins have a round width, and the last may be cut short. */
    size_t bin_count;
    struct tally *bins; /* One episode for each replication that has ended. */
    struct tally
        *current; /* The sums of the replication under way; NULL if it was only merged into. */
};

/* A set is an array that owns its struct time_series, in order of first appearance. */
GPtrArray *time_series_set_new(void);
/* The series of this name, added if it is new. A name keeps its kind and span. Name the members of
 * a family "load: node 1", "load: node 2" to have them drawn together. */
struct time_series *time_series_open(GPtrArray *set, const char *name, enum time_series_kind kind,
                                     int64_t span_ns);
void time_series_add(struct time_series *series, int64_t at_ns, double x, double y);
/* Only a replication's first mark of each name counts. */
void time_series_mark(GPtrArray *set, const char *name, int64_t at_ns);
void time_series_end_replication(GPtrArray *set);

void time_series_merge(GPtrArray *into, const GPtrArray *from);
double time_series_middle_ms(const struct time_series *series, size_t bin);
struct estimate time_series_estimate(const struct time_series *series, size_t bin);
