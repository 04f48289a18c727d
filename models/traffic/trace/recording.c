#include "models/traffic/trace/recording.h"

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

static struct waiting_request *waiting_at(struct recording *recording, uint64_t number)
{
    return &recording->waiting[number % RECORDING_WAITING];
}

static bool spool_request(struct recording *recording, const struct waiting_request *request,
                          GError **error)
{
    struct trace *trace = recording->trace;
    struct span name = {request->key, request->key_length};
    uint32_t key = dictionary_enter(trace->keys, name, request->hash);
    if (key == MOST_KEYS)
        return fail_with(error, ERROR_INPUT, "more than %d distinct keys; use a part of the trace",
                         MOST_KEYS);
    if (request->at_ns != recording->spooled_ns) {
        recording->spooled_ns = request->at_ns;
        union spool_item clock = {.clock = {SPOOL_CLOCK, (uint64_t)request->at_ns}};
        if (!spool_add(&trace->spool, clock, error))
            return false;
    }
    union spool_item item = {.request = {request->kind, request->client, key}};
    return spool_add(&trace->spool, item, error);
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
    recording->client = dictionary_enter(recording->clients, client, span_hash(client));
    if (recording->client == MOST_KEYS)
        return fail_with(error, ERROR_INPUT, "more than %d clients; check the client column",
                         MOST_KEYS);
    return advance_clock(recording, at_ns, error);
}

bool recording_add(struct recording *recording, enum request_kind kind, struct span key,
                   GError **error)
{
    if (key.length > KEY_NAME_BYTES)
        return fail_with(error, ERROR_INPUT, "the key has %zu bytes; shorten it to %d", key.length,
                         KEY_NAME_BYTES);
    struct trace *trace = recording->trace;
    struct waiting_request *request = waiting_at(recording, trace->requests);
    if (trace->requests >= RECORDING_WAITING && !spool_request(recording, request, error))
        return false;
    request->at_ns = trace->span_ns = recording->latest_ns - recording->first_ns;
    request->hash = span_hash(key);
    request->client = recording->client;
    request->kind = (uint8_t)kind;
    request->key_length = (uint8_t)key.length;
    memcpy(request->key, key.bytes, key.length);
    dictionary_fetch_cell(trace->keys, request->hash);
    dictionary_fetch_record(trace->keys,
                            waiting_at(recording, trace->requests - RECORDING_WAITING / 2)->hash);
    trace->requests++;
    trace->kind_requests[kind]++;
    return true;
}

bool recording_finish(struct recording *recording, GError **error)
{
    struct trace *trace = recording->trace;
    trace->clients = dictionary_count(recording->clients);
    trace->span_ns += trace->format == TRACE_TWITTER ? NS_PER_S : NS_PER_US;
    for (uint64_t left = MIN(RECORDING_WAITING, trace->requests); left; left--)
        if (!spool_request(recording, waiting_at(recording, trace->requests - left), error))
            return false;
    return spool_flush(&trace->spool, error);
}
