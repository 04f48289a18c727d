#include "models/traffic/trace/trace.h"

#include "models/traffic/trace/formats.h"
#include "sim/base/shared.h"

static bool read_file(struct trace *trace, const char *file, GError **error)
{
    struct lines lines = {0};
    struct recording *recording = recording_new(trace);
    bool read = text_file_open(&lines.file, file, error) &&
                formats_read(&lines, recording, error) && recording_finish(recording, error);
    trace->checksum = lines.file.checksum;
    recording_free(recording);
    text_file_close(&lines.file);
    if (read && !trace->requests)
        return fail_with(error, ERROR_INPUT, "%s: no request in it names a key", file);
    return read;
}

static void free_trace(void *thing)
{
    struct trace *trace = thing;
    spool_close(&trace->spool);
    dictionary_free(trace->keys);
    g_array_unref(trace->second_requests);
    g_free(trace->first_left_out);
    g_free(trace);
}

const struct trace *trace_open(const char *file, enum trace_format format, GError **error)
{
    g_autofree char *identity = g_strdup_printf("trace %d %s", format, file);
    struct trace *trace = shared_find(identity);
    if (trace)
        return trace;
    trace = g_new0(struct trace, 1);
    trace->format = format;
    trace->keys = dictionary_new();
    trace->second_requests = g_array_new(FALSE, TRUE, sizeof(uint64_t));
    if (spool_open(&trace->spool, error) && read_file(trace, file, error))
        return shared_add(identity, trace, free_trace);
    free_trace(trace);
    return NULL;
}

void trace_close(const struct trace *trace)
{
    shared_release(trace);
}
