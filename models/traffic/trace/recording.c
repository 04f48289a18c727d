#include "models/traffic/trace/recording.h"

#include <errno.h>
#include <string.h>

#include "sim/kernel/time.h"

/* Servers with several threads log slightly out of order; more than this is another fault. */
enum { MOST_DISORDER_S = 5, LONGEST_SPAN_YEARS = 10 };

struct recording *recording_new(struct trace *trace)
{
    struct recording *recording = g_new0(struct recording, 1);
    recording->trace = trace;
    recording->clients = dictionary_new();
    return recording;
}

void recording_free(struct recording *recording)
{
    dictionary_free(recording->clients);
    g_free(recording);
}

bool recording_spool_failed(GError **error)
{
    return fail_with(error, ERROR_ENVIRONMENT,
                     "cannot keep the trace's requests in %s: %s; set TMPDIR to a folder with room",
                     g_get_tmp_dir(), g_strerror(errno));
}

static bool flush(struct recording *recording, GError **error)
{
    struct trace *trace = recording->trace;
    size_t count = recording->waiting;
    uint32_t keys[DICTIONARY_BATCH];
    dictionary_numbers(trace->keys, recording->names, count, keys);
    if (dictionary_count(trace->keys) > MOST_KEYS)
        return fail_with(error, ERROR_INPUT, "more than %d distinct keys; use a part of the trace",
                         MOST_KEYS);
    g_array_set_size(trace->key_requests, dictionary_count(trace->keys));
    for (size_t i = 0; i < count; i++) {
        recording->requests[i].key = keys[i];
        g_array_index(trace->key_requests, uint64_t, keys[i])++;
    }
    recording->waiting = 0;
    return fwrite(recording->requests, sizeof *recording->requests, count, trace->spool) == count ||
           recording_spool_failed(error);
}

static bool advance_clock(struct recording *recording, int64_t at_ns, GError **error)
{
    struct trace *trace = recording->trace;
    if (!trace->requests)
        recording->first_ns = recording->latest_ns = at_ns;
    if (at_ns < recording->latest_ns - MOST_DISORDER_S * NS_PER_S)
        return fail_with(error, ERROR_INPUT,
                         "time goes back by %.0f s; put the lines in order with `sort -n -s`",
                         (double)(recording->latest_ns - at_ns) / NS_PER_S);
    if (at_ns - recording->first_ns > LONGEST_SPAN_YEARS * NS_PER_YEAR)
        return fail_with(error, ERROR_INPUT,
                         "this is over %d years after the first request; times are in seconds",
                         LONGEST_SPAN_YEARS);
    if (trace->format == TRACE_TWITTER) {
        GArray *counts = trace->second_requests;
        if (!trace->requests || at_ns > recording->latest_ns)
            g_array_set_size(counts, counts->len + 1);
        g_array_index(counts, uint64_t, counts->len - 1)++;
    }
    recording->latest_ns = MAX(recording->latest_ns, at_ns);
    return true;
}

bool recording_stamp(struct recording *recording, int64_t at_ns, struct span client, GError **error)
{
    client.length = MIN(client.length, DICTIONARY_LONGEST);
    recording->client = dictionary_number(recording->clients, client);
    return advance_clock(recording, at_ns, error);
}

bool recording_add(struct recording *recording, enum request_kind kind, struct span key,
                   GError **error)
{
    if (key.length > KEY_NAME_BYTES)
        return fail_with(error, ERROR_INPUT, "the key has %zu bytes; shorten it to %d", key.length,
                         KEY_NAME_BYTES);
    size_t index = recording->waiting++;
    recording->names[index] =
        (struct span){memcpy(recording->name_bytes[index], key.bytes, key.length), key.length};
    recording->requests[index] = (struct trace_request){
        .at_ns = recording->latest_ns - recording->first_ns,
        .client = recording->client,
        .kind = kind,
    };
    recording->trace->requests++;
    recording->trace->kind_requests[kind]++;
    recording->trace->span_ns = recording->requests[index].at_ns;
    return recording->waiting < DICTIONARY_BATCH || flush(recording, error);
}

bool recording_finish(struct recording *recording, GError **error)
{
    struct trace *trace = recording->trace;
    trace->clients = dictionary_count(recording->clients);
    trace->span_ns += trace->format == TRACE_TWITTER ? NS_PER_S : NS_PER_US;
    return flush(recording, error) && (fflush(trace->spool) == 0 || recording_spool_failed(error));
}
