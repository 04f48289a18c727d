#include "sim/measured/measurements.h"

#include "sim/measured/column.h"
#include "sim/measured/ping.h"
#include "sim/settings/quantity.h"

bool measurements_parse(const char *number, const char *unit, double *duration_ns)
{
    static const struct param duration = {.type = PARAM_DURATION};
    return quantity_parse(PARAM_DURATION, number, unit, duration_ns) && *duration_ns >= 0 &&
           *duration_ns <= param_max(&duration);
}

bool measurements_add(struct measurements *measurements, const char *number, const char *unit)
{
    double value_ns;
    if (measurements->samples_ns->len > MOST_SAMPLES ||
        !measurements_parse(number, unit, &value_ns))
        return false;
    g_array_append_val(measurements->samples_ns, value_ns);
    return true;
}

void measurements_stamp(struct measurements *measurements, double at_s)
{
    if (measurements->first_s == 0 || at_s < measurements->first_s)
        measurements->first_s = at_s;
    measurements->last_s = MAX(measurements->last_s, at_s);
}

static const struct measurement_form *recognise(const struct measurement_form *forms,
                                                struct transcript *lines)
{
    for (const struct measurement_form *form = forms; form && form->read; form++) {
        g_free(transcript_pass_title(lines, form->looks_own));
        if (form->recognises(lines))
            return form;
    }
    return NULL;
}

static bool read_any_form(const struct measurement_request *request, struct transcript *lines,
                          struct measurements *measurements, GError **error)
{
    const struct measurement_form *form = recognise(ping_forms, lines);
    if (!form)
        form = recognise(request->forms, lines);
    if (!form || request->column || request->unit || request->rows)
        return column_read(request, lines, measurements, error);
    char *title = transcript_pass_title(lines, form->looks_own);
    if (title)
        g_ptr_array_add(measurements->remarks, title);
    transcript_stream(lines);
    return form->read(lines, measurements, error);
}

static int compare_samples(const void *a, const void *b)
{
    double one = *(const double *)a, other = *(const double *)b;
    return (one > other) - (one < other);
}

void measurements_sort(GArray *samples)
{
    g_array_sort(samples, compare_samples);
}

bool measurements_read(struct measurement_request request, struct measurements *measurements,
                       GError **error)
{
    *measurements = (struct measurements){.samples_ns = g_array_new(FALSE, FALSE, sizeof(double)),
                                          .remarks = g_ptr_array_new_with_free_func(g_free)};
    struct transcript lines;
    bool read = transcript_open_log(&lines, request.file, error) &&
                read_any_form(&request, &lines, measurements, error);
    read = transcript_close(&lines, error) && read;
    GArray *samples_ns = measurements->samples_ns;
    if (samples_ns->len > MOST_SAMPLES) {
        g_clear_error(error); /* The reader took it for a bad value. */
        return fail_with(error, ERROR_INPUT,
                         "%s: more than the limit of %d durations; use a part of it", request.file,
                         MOST_SAMPLES);
    }
    if (read && samples_ns->len == 0)
        return fail_with(error, ERROR_INPUT, "%s: holds no durations, such as 1.5ms", request.file);
    if (read)
        measurements_sort(samples_ns);
    return read;
}

void measurements_clear(struct measurements *measurements)
{
    g_clear_pointer(&measurements->samples_ns, g_array_unref);
    g_clear_pointer(&measurements->remarks, g_ptr_array_unref);
}

struct distribution measurements_distribution(const struct measurements *measurements)
{
    const double *samples_ns = (const double *)measurements->samples_ns->data;
    return (struct distribution){.kind = DISTRIBUTION_SAMPLES,
                                 .scale_ns = samples_ns[0],
                                 .samples_ns = samples_ns,
                                 .sample_count = measurements->samples_ns->len,
                                 .probes = measurements->sent,
                                 .answered_probes = measurements->received};
}
