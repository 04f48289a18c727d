#include "sim/prometheus/metrics.h"

#include <gsl/gsl_statistics_double.h>
#include <math.h>
#include <string.h>

#include "sim/base/pattern.h"
#include "sim/measured/transcript.h"

#define LAST_TIME_S 4e9

static void free_series(void *context)
{
    struct series *series = context;
    json_decref(series->labels);
    g_array_unref(series->samples);
    g_free(series);
}

static void free_instance(void *context)
{
    struct instance *instance = context;
    g_ptr_array_unref(instance->series);
    g_free(instance->name);
    g_free(instance);
}

struct metrics *metrics_new(const char *about)
{
    struct metrics *metrics = g_new(struct metrics, 1);
    *metrics = (struct metrics){g_strdup(about), g_ptr_array_new_with_free_func(free_instance),
                                .series_by_labels =
                                    g_hash_table_new_full(g_str_hash, g_str_equal, free, NULL),
                                g_hash_table_new(g_str_hash, g_str_equal)};
    return metrics;
}

void metrics_free(struct metrics *metrics)
{
    if (!metrics)
        return;
    g_hash_table_unref(metrics->series_by_labels);
    g_hash_table_unref(metrics->instances_by_name);
    g_ptr_array_unref(metrics->instances);
    g_free(metrics->about);
    g_free(metrics);
}

const char *series_label(const struct series *series, const char *name)
{
    const char *value = json_string_value(json_object_get(series->labels, name));
    return value ? value : "";
}

/* One exporter may scrape many servers, each of which has its URL as `instance`. An exporter beside
 * its server has the pod's address there, which a restart changes, while the pod's name stays. */
static char *instance_name(const struct series *series)
{
    const char *address = series_label(series, "instance"), *pod = series_label(series, "pod");
    if (*pod && !strstr(address, "://"))
        return g_strdup(pod);
    return line_replace("^.*(://|@)", address, "");
}

static struct series *find_series(struct metrics *metrics, json_t *labels)
{
    char *key = json_dumps(labels, JSON_SORT_KEYS | JSON_COMPACT);
    struct series *series = g_hash_table_lookup(metrics->series_by_labels, key);
    if (series) {
        free(key);
        return series;
    }
    series = g_new(struct series, 1);
    *series = (struct series){json_incref(labels),
                              .samples = g_array_new(FALSE, FALSE, sizeof(struct sample))};
    series->name = series_label(series, "__name__");
    g_hash_table_insert(metrics->series_by_labels, key, series);
    g_autofree char *name = instance_name(series);
    struct instance *instance = g_hash_table_lookup(metrics->instances_by_name, name);
    if (!instance) {
        instance = g_new(struct instance, 1);
        *instance =
            (struct instance){g_steal_pointer(&name), g_ptr_array_new_with_free_func(free_series)};
        g_ptr_array_add(metrics->instances, instance);
        g_hash_table_insert(metrics->instances_by_name, instance->name, instance);
    }
    g_ptr_array_add(instance->series, series);
    return series;
}

static int compare_times(const void *a, const void *b)
{
    const struct sample *one = a, *other = b;
    return (one->at_s > other->at_s) - (one->at_s < other->at_s);
}

/* Saved replies may overlap, and come in any order. */
static void put_in_order(GArray *samples)
{
    g_array_sort(samples, compare_times);
    struct sample *sample = (struct sample *)samples->data;
    size_t kept = 0;
    for (size_t i = 0; i < samples->len; i++)
        if (kept == 0 || sample[i].at_s > sample[kept - 1].at_s)
            sample[kept++] = sample[i];
    g_array_set_size(samples, kept);
}

static bool add_series(struct metrics *metrics, const json_t *result)
{
    json_t *labels = json_object_get(result, "metric"), *values = json_object_get(result, "values"),
           *pair;
    if (!json_is_object(labels) || !json_is_array(values))
        return false;
    struct series *series = NULL;
    bool is_in_order = true;
    size_t index;
    json_array_foreach (values, index, pair) {
        const char *text = json_string_value(json_array_get(pair, 1));
        struct sample sample = {json_number_value(json_array_get(pair, 0)),
                                text ? g_ascii_strtod(text, NULL) : 0};
        if (!text || sample.at_s <= 0 || sample.at_s > LAST_TIME_S)
            return false;
        if (!(fabs(sample.value) < 1e19))
            continue;
        series = series ? series : find_series(metrics, labels);
        is_in_order &= series->samples->len == 0 || sample.at_s > series_last(series).at_s;
        g_array_append_val(series->samples, sample);
        metrics->end_s = fmax(metrics->end_s, sample.at_s);
        metrics->sample_count++;
    }
    if (!is_in_order)
        put_in_order(series->samples);
    double spacing_s = series ? samples_spacing_s(series->samples) : 0;
    if (spacing_s > 0 && (metrics->step_s == 0 || spacing_s < metrics->step_s))
        metrics->step_s = spacing_s;
    return true;
}

static bool add_reply(struct metrics *metrics, const json_t *reply, GError **error)
{
    const char *complaint = json_string_value(json_object_get(reply, "error"));
    if (complaint) {
        g_autofree char *plain = line_replace("[^ -~]", complaint, "?");
        return fail_with(
            error, ERROR_INPUT,
            "%s: the query was refused: %.300s; --selector has a form such as 'job=\"redis\"'",
            metrics->about, plain);
    }
    json_t *results = json_object_get(json_object_get(reply, "data"), "result"), *result;
    bool is_valid = json_is_array(results);
    size_t index;
    json_array_foreach (results, index, result)
        is_valid = is_valid && add_series(metrics, result);
    if (metrics->sample_count > METRICS_MOST_SAMPLES)
        return fail_with(error, ERROR_INPUT,
                         "%s: more than the limit of %d samples; narrow --selector or --period",
                         metrics->about, METRICS_MOST_SAMPLES);
    return is_valid ||
           fail_with(error, ERROR_INPUT, "%s: not a reply of Prometheus's /api/v1/query_range",
                     metrics->about);
}

static int compare_names(const void *a, const void *b)
{
    return strverscmp((*(struct instance *const *)a)->name, (*(struct instance *const *)b)->name);
}

bool metrics_add_replies(struct metrics *metrics, const char *text, size_t length, GError **error)
{
    const char *next = text + strspn(text, " \t\r\n"), *end = text + length;
    if (next == end)
        return fail_with(error, ERROR_INPUT, "%s: the reply is empty", metrics->about);
    while (next < end) {
        json_error_t place;
        json_auto_t *reply = json_loadb(next, (size_t)(end - next), JSON_DISABLE_EOF_CHECK, &place);
        if (!reply)
            return fail_with(error, ERROR_INPUT,
                             "%s: not JSON, or cut short, at byte %td; expected a reply of "
                             "Prometheus's /api/v1/query_range",
                             metrics->about, next - text + place.position);
        if (!add_reply(metrics, reply, error))
            return false;
        next += place.position;
        next += strspn(next, " \t\r\n");
    }
    g_ptr_array_sort(metrics->instances, compare_names);
    return true;
}

struct metrics *metrics_read(const char *file, GError **error)
{
    struct transcript lines;
    g_autofree char *text = transcript_open_log(&lines, file, error)
                                ? transcript_whole(&lines, METRICS_LONGEST_REPLY_MB, error)
                                : NULL;
    if (!transcript_close(&lines, error) || !text)
        return NULL;
    struct metrics *metrics = metrics_new(file);
    if (!metrics_add_replies(metrics, text, strlen(text), error))
        g_clear_pointer(&metrics, metrics_free);
    return metrics;
}

bool metrics_have(const struct metrics *metrics, const char *prefix)
{
    for (size_t i = 0; i < metrics->instances->len; i++) {
        const GPtrArray *series = ((const struct instance *)metrics->instances->pdata[i])->series;
        for (size_t j = 0; j < series->len; j++)
            if (g_str_has_prefix(((const struct series *)series->pdata[j])->name, prefix))
                return true;
    }
    return false;
}

double series_at(const struct series *series, double at_s, double step_s)
{
    const struct sample *samples = (const struct sample *)series->samples->data;
    size_t after = 0;
    for (size_t end = series->samples->len; after < end;) {
        size_t middle = (after + end) / 2;
        if (samples[middle].at_s <= at_s)
            after = middle + 1;
        else
            end = middle;
    }
    return after > 0 && at_s - samples[after - 1].at_s <= 0.9 * step_s ? samples[after - 1].value
                                                                       : NAN;
}

struct sample series_last(const struct series *series)
{
    return g_array_index(series->samples, struct sample, series->samples->len - 1);
}

double samples_spacing_s(const GArray *samples)
{
    enum { ENOUGH_STEPS = 101 };
    const struct sample *sample = (const struct sample *)samples->data;
    double steps_s[ENOUGH_STEPS];
    size_t count = 0;
    for (size_t i = 1; i < samples->len && count < ENOUGH_STEPS;
         i += 1 + samples->len / ENOUGH_STEPS)
        steps_s[count++] = sample[i].at_s - sample[i - 1].at_s;
    return gsl_stats_median(steps_s, 1, count);
}

GArray *instance_samples(const struct instance *instance, const char *name)
{
    GArray *samples = g_array_new(FALSE, FALSE, sizeof(struct sample));
    int parts = 0;
    for (size_t i = 0; i < instance->series->len; i++) {
        const struct series *series = instance->series->pdata[i];
        if (g_str_equal(series->name, name)) {
            g_array_append_vals(samples, series->samples->data, series->samples->len);
            parts++;
        }
    }
    if (parts > 1)
        g_array_sort(samples, compare_times);
    return samples;
}

const struct series *instance_latest(const struct instance *instance, const char *name)
{
    const struct series *latest = NULL;
    for (size_t i = 0; i < instance->series->len; i++) {
        const struct series *series = instance->series->pdata[i];
        if ((!name || g_str_equal(series->name, name)) &&
            (!latest || series_last(series).at_s > series_last(latest).at_s))
            latest = series;
    }
    return latest;
}

double instance_value(const struct instance *instance, const char *name)
{
    const struct series *series = instance_latest(instance, name);
    return series ? series_last(series).value : NAN;
}

bool instance_is_current(const struct instance *instance, const struct metrics *metrics)
{
    return series_last(instance_latest(instance, NULL)).at_s >=
           metrics->end_s - 3 * metrics->step_s;
}
