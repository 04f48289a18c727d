/* trace.h: recorded requests. The file is read once, so it may be a pipe. Its requests go to a
 * temporary file, 8 or 16 bytes each, and only its distinct keys stay in memory. */
#pragma once
#include "models/traffic/trace/dictionary.h"
#include "models/traffic/trace/request.h"
#include "models/traffic/trace/spool.h"

struct trace {
    enum trace_format format;
    struct dictionary *keys;
    GArray *second_requests; /* uint64_t, for each second that has any; only in Twitter's format */
    uint64_t requests, kind_requests[REQUEST_DELETE + 1];
    uint32_t clients;
    int64_t span_ns;   /* Every request is earlier. */
    uint64_t left_out; /* Commands that are not known, and so may have named a key. */
    char *first_left_out;
    uint64_t checksum; /* Of the whole file. */
    struct spool spool;
};

/* Whoever asks for the same file and format while it is open shares one reading of it. */
const struct trace *trace_open(const char *file, enum trace_format format, GError **error);
void trace_close(const struct trace *trace); /* Accepts NULL. */
