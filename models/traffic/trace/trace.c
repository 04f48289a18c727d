#include "models/traffic/trace/trace.h"

#include "models/traffic/trace/formats.h"

struct shared_trace {
    struct trace trace;
    char *file;
    enum trace_format asked_format;
    unsigned users;
};

/* A sweep's points are prepared one by one, yet a pipe can be read only once. */
static GSList *open_traces;
static GMutex open_traces_lock;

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

static void free_shared(struct shared_trace *shared)
{
    struct trace *trace = &shared->trace;
    spool_close(&trace->spool);
    dictionary_free(trace->keys);
    g_array_unref(trace->second_requests);
    g_free(trace->first_left_out);
    g_free(shared->file);
    g_free(shared);
}

const struct trace *trace_open(const char *file, enum trace_format format, GError **error)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&open_traces_lock);
    for (GSList *link = open_traces; link; link = link->next) {
        struct shared_trace *shared = link->data;
        if (g_str_equal(shared->file, file) && shared->asked_format == format) {
            shared->users++;
            return &shared->trace;
        }
    }
    struct shared_trace *shared = g_new0(struct shared_trace, 1);
    shared->file = g_strdup(file);
    shared->asked_format = shared->trace.format = format;
    shared->users = 1;
    shared->trace.keys = dictionary_new();
    shared->trace.second_requests = g_array_new(FALSE, TRUE, sizeof(uint64_t));
    if (!spool_open(&shared->trace.spool, error) || !read_file(&shared->trace, file, error)) {
        free_shared(shared);
        return NULL;
    }
    open_traces = g_slist_prepend(open_traces, shared);
    return &shared->trace;
}

void trace_close(const struct trace *trace)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&open_traces_lock);
    struct shared_trace *shared = (struct shared_trace *)trace;
    if (shared && --shared->users == 0) {
        open_traces = g_slist_remove(open_traces, shared);
        free_shared(shared);
    }
}
