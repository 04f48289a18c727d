/* recording.h: fills a trace, request by request, whatever format they came in. */
#pragma once
#include "models/traffic/trace/trace.h"

enum { RECORDING_WAITING = 32 };

struct recording {
    struct trace *trace;
    struct dictionary *clients;
    int64_t first_ns, latest_ns; /* On the file's clock. */
    int64_t spooled_ns;          /* The spool's clock. */
    uint32_t client;
    /* A ring of the latest requests, which wait for their keys' entries to reach the cache. */
    struct waiting_request {
        int64_t at_ns;
        uint64_t hash;
        uint32_t client;
        uint8_t kind, key_length;
        char key[KEY_NAME_BYTES];
    } waiting[RECORDING_WAITING];
};

struct recording *recording_new(struct trace *trace);
void recording_free(struct recording *recording);
/* Sets the time and the client of the requests that follow. */
bool recording_stamp(struct recording *recording, int64_t at_ns, struct span client,
                     GError **error);
bool recording_add(struct recording *recording, enum request_kind kind, struct span key,
                   GError **error);
bool recording_finish(struct recording *recording, GError **error);
