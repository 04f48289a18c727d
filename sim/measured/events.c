#include "sim/measured/events.h"

#include <gsl/gsl_sort_double.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>

#include "sim/kernel/time.h"
#include "sim/yaml/names.h"

enum { FEWEST_READINGS = 10 }; /* Fewer rows show no pattern. */

#define ROWS_ADVICE "say 'rows: gauge' or 'rows: events' (--rows for init)"

/* How the rows' times are spaced. */
struct schedule {
    size_t times;  /* Distinct ones. */
    double step_s; /* 0 unless they are regular, apart from some gaps. */
};

/* How the rows' values follow each other. */
struct pattern {
    size_t values;  /* Distinct ones. */
    size_t repeats; /* Rows with the value of the row before. */
    size_t returns; /* Rows that go back to an earlier value. */
    bool is_sorted;
};

static int compare_times(const void *a, const void *b)
{
    const struct dated_duration *one = a, *other = b;
    return (one->at_s > other->at_s) - (one->at_s < other->at_s);
}

static struct schedule find_schedule(const struct dated_duration *rows, size_t count)
{
    g_autofree double *steps_s = g_new(double, count);
    size_t steps = 0, usual = 0;
    for (size_t i = 1; i < count; i++)
        if (rows[i].at_s > rows[i - 1].at_s)
            steps_s[steps++] = rows[i].at_s - rows[i - 1].at_s;
    double median_s = gsl_stats_median(steps_s, 1, steps);
    for (size_t i = 0; i < steps; i++)
        usual += fabs(steps_s[i] - median_s) <= median_s / 4;
    /* Of the steps between random events, about a sixth are that near to the median. */
    return (struct schedule){steps + 1, 4 * usual >= 3 * steps ? median_s : 0};
}

static struct pattern find_pattern(const struct dated_duration *rows, size_t count)
{
    g_autofree double *runs_ns = g_new(double, count);
    size_t runs = 0, rises = 0, values = 0;
    for (size_t i = 0; i < count; i++)
        if (i == 0 || rows[i].duration_ns != rows[i - 1].duration_ns) {
            runs_ns[runs++] = rows[i].duration_ns;
            rises += i > 0 && rows[i].duration_ns > rows[i - 1].duration_ns;
        }
    gsl_sort(runs_ns, 1, runs);
    for (size_t i = 0; i < runs; i++)
        values += i == 0 || runs_ns[i] != runs_ns[i - 1];
    return (struct pattern){values, count - runs, runs - values, rises == 0 || rises == runs - 1};
}

/* A gauge is read on a schedule, and holds its value. In a list of events, equal values are seldom
 * neighbours: they return more often than they repeat. */
static bool detect_gauge(const char *file, const struct dated_duration *rows, size_t count,
                         struct schedule schedule, bool *is_gauge, GError **error)
{
    struct pattern pattern = find_pattern(rows, count);
    bool holds_values = pattern.repeats > pattern.returns;
    if (schedule.step_s > 0 && count >= 2 * schedule.times &&
        count >= FEWEST_READINGS * pattern.values)
        return fail_with(error, ERROR_INPUT,
                         "%s: regular times with several rows each, as from the gauges of several "
                         "nodes; export one node's, or " ROWS_ADVICE,
                         file);
    if (schedule.times == 1 && holds_values && 2 * pattern.repeats > count && !pattern.is_sorted)
        return fail_with(error, ERROR_INPUT,
                         "%s: most rows repeat the one before, as a gauge's do, but it has no ISO "
                         "8601 or Unix times to show that; " ROWS_ADVICE,
                         file);
    *is_gauge = schedule.step_s > 0 && holds_values;
    return true;
}

bool events_find(const struct measurement_request *request, GArray *rows,
                 struct measurements *measurements, GError **error)
{
    g_array_sort(rows, compare_times);
    const struct dated_duration *row = (const struct dated_duration *)rows->data;
    struct schedule schedule = find_schedule(row, rows->len);
    bool is_gauge = names_match("gauge", request->rows);
    if (!request->rows && rows->len >= FEWEST_READINGS &&
        !detect_gauge(request->file, row, rows->len, schedule, &is_gauge, error))
        return false;
    /* A gauge's first reading is of an event before the file began. */
    for (size_t i = is_gauge; i < rows->len; i++)
        if (row[i].duration_ns > 0 && !(is_gauge && row[i].duration_ns == row[i - 1].duration_ns))
            g_array_append_val(measurements->samples_ns, row[i].duration_ns);
    if (!is_gauge)
        return true;
    measurements->form = "a gauge";
    measurements->watched_ns = (double)schedule.times * schedule.step_s * NS_PER_S;
    measurements_remark(measurements,
                        "its %u rows are readings of a gauge, so each new value is one event; of "
                        "several between two readings only one is seen",
                        rows->len);
    return measurements->samples_ns->len > 0 ||
           fail_with(error, ERROR_INPUT,
                     "%s: as a gauge it shows no event, since it takes no new value; watch for "
                     "longer, or if each row is an event, say 'rows: events' (--rows for init)",
                     request->file);
}
