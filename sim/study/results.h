/* results.h: a study as the database holds it: all that tables and figures are drawn from. */
#pragma once
#include <jansson.h>

#include "sim/scenario/slo.h"
#include "sim/stats/difference.h"
#include "sim/study/outcome.h"

struct result_row {
    char *metric;
    bool chosen; /* One of the metrics that answer the question. */
    struct estimate estimate;
    bool imprecise; /* It has not reached `run.precision`. */
    /* What the estimate rests on. */
    enum metric_kind kind;
    struct tally sums;          /* Without a histogram. */
    const char *denominator;    /* Interned; as in struct metric. */
    struct residuals residuals; /* For result_difference. */
};

/* The part of a measure of harm that one cause did. A metric's parts add up to its estimate. */
struct result_cause {
    const char *metric,
        *cause; /* Interned. The cause is such as "zone", "host+zone", "background". */
    struct estimate estimate;
    /* The numbers of two stored incidents of this cause; -1 if it made no request bad. */
    int64_t typical_incident, worst_incident;
};

/* How often an outage lasts longer than some time. */
struct result_outage {
    double over_ms;
    struct estimate per_year;
};

/* One bin of a time series; or a mark, whose estimate is of its time. */
struct result_moment {
    const char *name; /* Interned. */
    double at_ms, value, ci_low, ci_high;
};

/* The time series of more points than this are stored, but would make no figure, so are not read.
 */
enum { MOST_TIMED_POINTS = 8 };

struct result_point {
    json_t *coordinates; /* Swept path to value, in the sweep's order; durations in milliseconds. */
    json_t *units; /* Swept path to "ms", "bytes", "per s" or "bit/s", if it has a unit. Owned; or
                      NULL. */
    bool partial;
    bool not_run;            /* No batch of it has finished, or is this shard's. */
    int64_t replications;    /* Those done; 0 in a steady state. */
    GArray *rows;            /* struct result_row */
    GArray *facts;           /* struct fact */
    GPtrArray *findings;     /* char * */
    GHashTable *severities;  /* Of those that are risks; see result_add_finding. */
    GArray *series, *marks;  /* struct result_moment; each series is together, in time order. */
    struct slo_settings slo; /* All 0 in a study from before there was one. */
    GArray *causes;          /* struct result_cause; by metric, and then the greatest first. */
    /* struct result_outage, by round lengths that rise from 0. Only the last was never seen, and so
     * is an upper bound. Empty unless outages_per_year is measured. */
    GArray *outages;
};

/* A setting that the scenario left to its default. */
struct result_default {
    char *path, *value, *ideal; /* `ideal` may be NULL. */
    bool minor;                 /* It decides no result. */
};

/* Limits that a metric's interval must meet at every point; infinite where there is none. */
struct result_expectation {
    char *metric;
    double min, max;
};

struct results {
    int64_t study;
    char *name, *description, *model;
    GArray *points;       /* struct result_point */
    GArray *defaults;     /* struct result_default */
    GArray *expectations; /* struct result_expectation */
    struct shard shard;
    int64_t seed;
    bool exact;
    /* Its points were picked from several studies, so the first is no baseline. */
    bool is_gathered;
};

/* Empty results. They own whatever is then put in them, strings included. */
struct results *results_new(void);
/* Takes over `coordinates`. The pointer lasts until the next point is added. */
struct result_point *results_add_point(struct results *results, json_t *coordinates);
void result_add_finding(struct result_point *point, const char *text, enum severity severity);
struct result_default *results_add_default(struct results *results, const char *path,
                                           const char *value, const char *ideal);

static inline const struct result_point *results_point(const struct results *results, size_t index)
{
    return &g_array_index(results->points, struct result_point, index);
}

/* The point's value of a swept path; 0 unless that is a number. */
static inline double result_coordinate(const struct result_point *point, const char *path)
{
    return json_number_value(json_object_get(point->coordinates, path));
}

bool results_partial(const struct results *results);
/* Whether every point has this fact, with this value. */
bool results_share_fact(const struct results *results, const struct fact *fact);
/* The distinct metrics whose row passes the test (NULL passes all) at some point. Free the array;
 * its strings are borrowed. */
GPtrArray *results_metrics(const struct results *results,
                           bool (*passes)(const struct result_row *row));
bool row_is_chosen(const struct result_row *row);
enum severity result_severity(const struct result_point *point, const char *finding);
/* Each distinct finding once, the worst first. Free the array; its strings are borrowed. */
GPtrArray *results_findings(const struct results *results);

const struct result_row *result_row(const struct result_point *point,
                                    const char *metric); /* Or NULL. */
const struct estimate *result_estimate(const struct result_point *point,
                                       const char *metric);                         /* Or NULL. */
const struct fact *result_fact(const struct result_point *point, const char *name); /* Or NULL. */
/* A metric at `to` less the same at `from`, for any two points of one study, with an interval from
 * their paired batches. Its value is NAN unless both have an estimate. */
struct estimate result_difference(const struct result_point *from, const struct result_point *to,
                                  const char *metric);
void results_free(struct results *results);
