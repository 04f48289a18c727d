/* metrics.h: time series from the replies of Prometheus's HTTP API, sorted by the server that each
 * describes. */
#pragma once
#include <jansson.h>

#include "sim/base/error.h"

enum { METRICS_LONGEST_REPLY_MB = 100, METRICS_MOST_SAMPLES = 50000000 };

struct sample {
    double at_s, value;
};

struct series {
    json_t *labels;
    const char *name;
    GArray *samples; /* struct sample; at least one, in order of time, none twice */
};

/* One server that an exporter reports on. */
struct instance {
    char *name;
    GPtrArray *series;
};

struct metrics {
    char *about;          /* What messages call their source. */
    GPtrArray *instances; /* In the order of their names. */
    double step_s;        /* The usual time between the samples of the densest series. */
    double end_s;         /* Of the latest sample. */
    GHashTable *series_by_labels, *instances_by_name;
    size_t sample_count;
};

struct metrics *metrics_new(const char *about);
void metrics_free(struct metrics *metrics); /* Accepts NULL. */
/* Adds the series of one reply, or of several one after another. */
bool metrics_add_replies(struct metrics *metrics, const char *text, size_t length, GError **error);
/* Replies that were saved in a file. NULL on bad input. */
struct metrics *metrics_read(const char *file, GError **error);
/* Whether some series has a name that begins so. */
bool metrics_have(const struct metrics *metrics, const char *prefix);

/* "" if it has none of that name. */
const char *series_label(const struct series *series, const char *name);
/* Its value at a time, or NAN if no sample lies in the `step_s` up to then. */
double series_at(const struct series *series, double at_s, double step_s);
struct sample series_last(const struct series *series);
/* The median time between samples; 0 if there are fewer than two. */
double samples_spacing_s(const GArray *samples);

/* Of all its series of that name together, in order of time. */
GArray *instance_samples(const struct instance *instance, const char *name);
/* Its series of that name, or of any if that is NULL, that ends last; NULL if it has none. */
const struct series *instance_latest(const struct instance *instance, const char *name);
/* The last value of that; NAN if it has none. */
double instance_value(const struct instance *instance, const char *name);
/* Whether it was still being scraped at the end. */
bool instance_is_current(const struct instance *instance, const struct metrics *metrics);
