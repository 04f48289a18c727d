#include "models/traffic/traffic.h"

#include <math.h>
#include <string.h>

#include "sim/kernel/time.h"

static bool refuse_overruled(enum trace_format format, const struct point *point, GError **error)
{
    static const struct {
        const char *path;
        bool needed_by_list;
    } settings[] = {{"workload.keys", false},
                    {"workload.key-pattern", false},
                    {"workload.popularity", false},
                    {"workload.rate", true},
                    {"workload.mix", true}};
    for (size_t i = 0; i < G_N_ELEMENTS(settings); i++) {
        bool used = settings[i].needed_by_list && format == TRACE_KEYS;
        if (!used && point_gives(point, settings[i].path))
            return point_refuse(point, settings[i].path, error,
                                "the trace decides this; remove it");
    }
    return true;
}

static bool take_from_trace(struct traffic *traffic, const struct point *point, GError **error)
{
    const struct trace *trace = traffic->trace;
    double requests = (double)trace->requests;
    traffic->key_count = dictionary_count(trace->keys);
    if (trace->format == TRACE_KEYS) {
        traffic->span_ns =
            (int64_t)fmin(ceil(requests / traffic->rate_per_s * NS_PER_S), (double)TIME_NEVER);
    } else {
        traffic->span_ns = trace->span_ns;
        traffic->peak_per_s = traffic->rate_per_s = requests / (double)trace->span_ns * NS_PER_S;
        traffic->mix =
            (struct request_mix){(double)trace->kind_requests[REQUEST_GET] / requests,
                                 (double)trace->kind_requests[REQUEST_SET] / requests,
                                 (double)trace->kind_requests[REQUEST_DELETE] / requests};
    }
    return refuse_overruled(trace->format, point, error);
}

static void average_rate(struct traffic *traffic, int64_t duration_ns)
{
    double sum = 0;
    traffic->peak_per_s = 0;
    for (int64_t from_ns = 0; from_ns < duration_ns;) {
        struct rate_segment segment = rate_segment_at(traffic->workload, from_ns);
        int64_t to_ns = MIN(segment.end_ns, duration_ns);
        double last_per_s = rate_segment_per_s(&segment, to_ns);
        sum += (segment.first_per_s + last_per_s) / 2 * (double)(to_ns - from_ns);
        traffic->peak_per_s = fmax(traffic->peak_per_s, fmax(segment.first_per_s, last_per_s));
        from_ns = to_ns;
    }
    traffic->rate_per_s = sum / (double)duration_ns;
}

bool traffic_init(struct traffic *traffic, const struct workload_config *workload,
                  const struct point *point, GError **error)
{
    *traffic = (struct traffic){
        .workload = workload,
        .key_count = (uint32_t)workload->keys,
        .rate_per_s = workload->rate_per_s,
        .peak_per_s = workload->rate_per_s,
        .mix = workload->mix,
        .popularity = popularity_of((uint32_t)workload->keys, workload->popularity.zipf),
        .span_ns = TIME_NEVER,
    };
    if (!workload_check(workload, point, error))
        return false;
    if (workload->rate_changes.count)
        average_rate(traffic, point->run.duration_ns);
    if (!workload->trace && traffic->popularity.zipf > 0)
        traffic->table = popularity_table_new(&traffic->popularity);
    if (!workload->trace)
        return !point_gives(point, "workload.trace-format") ||
               point_refuse(point, "workload.trace-format", error,
                            "name the file in `workload.trace`, or remove this");
    if (!point->run.duration_ns)
        return point_refuse(point, "workload.trace", error,
                            "a trace has no steady state; say how much to replay with "
                            "`run.duration`, and `check` then tells its length");
    /* A list overrules the least, so this much is known without the wait for a long trace. */
    if (!refuse_overruled(TRACE_KEYS, point, error))
        return false;
    traffic->trace = trace_open(workload->trace, workload->trace_format, error);
    return traffic->trace && take_from_trace(traffic, point, error);
}

void traffic_clear(struct traffic *traffic)
{
    trace_close(traffic->trace);
    g_free(traffic->table);
    *traffic = (struct traffic){0};
}

void traffic_describe(const struct traffic *traffic, const struct point *point,
                      struct point_description *description)
{
    const struct trace *trace = traffic->trace;
    if (!trace)
        return;
    description->input_checksum = trace->checksum;
    description_unused(description, "workload.keys", "workload.key-pattern", "workload.popularity",
                       NULL);
    if (trace->format != TRACE_KEYS)
        description_unused(description, "workload.rate", "workload.mix", NULL);
    description_fact(description, "trace_requests", (double)trace->requests);
    description_fact(description, "trace_keys", traffic->key_count);
    description_fact(description, "trace_span_ms", (double)traffic->span_ns / NS_PER_MS);
    description_fact(description, "trace_write_share", mix_write_share(&traffic->mix));
    if (trace->left_out)
        description_finding(description,
                            "Left out of the trace, as their keys are not known: %" G_GUINT64_FORMAT
                            " commands, the first of them '%s'.",
                            trace->left_out, trace->first_left_out);
    if (trace->clients > traffic->workload->clients)
        description_finding(
            description,
            "The trace's %u clients are folded onto %d; set `workload.clients: %u` to "
            "keep them apart.",
            trace->clients, (int)traffic->workload->clients, trace->clients);
    double span_s = (double)traffic->span_ns / NS_PER_S;
    double duration_s = (double)point->run.duration_ns / NS_PER_S;
    if (duration_s < span_s)
        description_finding(description, "Only the first %g s of the trace's %g s are replayed.",
                            duration_s, span_s);
    else if (duration_s > ceil(span_s))
        description_finding(description,
                            "The trace ends after %g s; no requests arrive after that.", span_s);
}

size_t traffic_key_name(const struct traffic *traffic, uint32_t key, char name[KEY_NAME_BYTES])
{
    if (!traffic->trace)
        return workload_key_name(traffic->workload, key, name);
    struct span recorded = dictionary_name(traffic->trace->keys, key);
    memcpy(name, recorded.bytes, recorded.length);
    return recorded.length;
}

double traffic_key_share(const struct traffic *traffic, uint32_t key)
{
    const struct trace *trace = traffic->trace;
    if (!trace)
        return popularity_share(&traffic->popularity, key);
    return (double)dictionary_uses(trace->keys, key) / (double)trace->requests;
}
