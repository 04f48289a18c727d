/* recording.h: fills a trace, request by request, whatever format they came in. */
#pragma once
#include "models/traffic/trace/trace.h"

/* Names wait here for a full batch, to be numbered together. */
struct recording {
    struct trace *trace;
    struct dictionary *clients;
    int64_t first_ns, latest_ns; /* On the file's clock. */
    uint32_t client;
    size_t waiting;
    struct trace_request requests[DICTIONARY_BATCH];
    struct span names[DICTIONARY_BATCH];
    char name_bytes[DICTIONARY_BATCH][KEY_NAME_BYTES];
};

struct recording *recording_new(struct trace *trace);
void recording_free(struct recording *recording);
/* Sets the time and the client of the requests that follow. */
bool recording_stamp(struct recording *recording, int64_t at_ns, struct span client,
                     GError **error);
bool recording_add(struct recording *recording, enum request_kind kind, struct span key,
                   GError **error);
bool recording_finish(struct recording *recording, GError **error);
/* Explains errno after a failure to create or write the temporary file. Returns false. */
bool recording_spool_failed(GError **error);
