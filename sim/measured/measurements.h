/* measurements.h: measured durations, from a tool's output, a CSV column, or one a line. */
#pragma once
#include "sim/kernel/distribution.h"
#include "sim/measured/transcript.h"

enum { MOST_SAMPLES = 20000000 };

struct measurements {
    GArray *samples_ns;     /* double; once read there is at least one, and they ascend */
    const char *form;       /* What the file turned out to be, such as "ping". */
    double sent, received;  /* Probes; both 0 unless it is ping's or fping's. */
    double watched_ns;      /* The period that the file says it covers, or 0. */
    double logged;          /* How many events there were, if it tells and some were dropped. */
    double first_s, last_s; /* The span of its time stamps; equal if it has none. */
    GPtrArray *remarks;     /* char *: what was left out, and what such a file cannot show */
};

/* One tool's output. The last two functions get the lines from below any title. */
struct measurement_form {
    bool (*looks_own)(const char *line);
    bool (*recognises)(struct transcript *lines);
    bool (*read)(struct transcript *lines, struct measurements *measurements, GError **error);
};

struct measurement_request {
    const char *file;
    /* With either of these the file is a table. `column` is a heading or a number from 1; if NULL,
     * the only column that can be meant. A bare number takes `unit`, or else its heading's. */
    const char *column, *unit;
    const struct measurement_form *forms; /* A model's own, ending with {0}; may be NULL. */
    /* Whether the durations are those of events, such as stalls, and not of probes. Then `rows`
     * may say what a table's rows are: "events" or "gauge". If it is NULL, their pattern does. */
    bool of_events;
    const char *rows;
};

/* Clear the measurements afterwards, whether it succeeds or not. */
bool measurements_read(struct measurement_request request, struct measurements *measurements,
                       GError **error);
void measurements_clear(struct measurements *measurements);
void measurements_sort(GArray *samples); /* Of doubles. */
/* Borrows the samples. */
struct distribution measurements_distribution(const struct measurements *measurements);

/* For the forms' readers. Reads a number of some unit; false if it is out of range. */
bool measurements_parse(const char *number, const char *unit, double *duration_ns);
/* Adds such a number; also false if there are too many. */
bool measurements_add(struct measurements *measurements, const char *number, const char *unit);
/* Widens the span to a Unix time. */
void measurements_stamp(struct measurements *measurements, double at_s);
/* Whether a number of seconds is a date between 2001 and 2096. */
static inline bool is_unix_time(double seconds)
{
    return seconds >= 1e9 && seconds < 4e9;
}
#define measurements_remark(measurements, ...)                                                     \
    g_ptr_array_add((measurements)->remarks, g_strdup_printf(__VA_ARGS__))
