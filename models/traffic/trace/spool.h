/* spool.h: a trace's requests, in a temporary file that has no name. */
#pragma once
#include <stdint.h>
#include <stdio.h>

#include "sim/base/error.h"

enum { SPOOL_ITEMS = 8192, SPOOL_CLIENT_BITS = 30, SPOOL_CLOCK = 3 };

/* `kind` is a request_kind, or SPOOL_CLOCK: the time of the requests that follow, since the first.
 * A list of keys has no times, kinds or clients. */
union spool_item {
    struct {
        uint64_t kind : 2, client : SPOOL_CLIENT_BITS, key : 32;
    } request;
    struct {
        uint64_t kind : 2, at_ns : 62;
    } clock;
};

struct spool {
    FILE *file;
    size_t buffered;
    union spool_item buffer[SPOOL_ITEMS];
};

/* Every failure is an ERROR_ENVIRONMENT. */
bool spool_open(struct spool *spool, GError **error);
void spool_close(struct spool *spool);
bool spool_flush(struct spool *spool, GError **error);

static inline bool spool_add(struct spool *spool, union spool_item item, GError **error)
{
    spool->buffer[spool->buffered++] = item;
    return spool->buffered < SPOOL_ITEMS || spool_flush(spool, error);
}

/* Any number of threads may read a flushed spool, each with a reader that starts zeroed. */
struct spool_reader {
    uint64_t items_read;
    union spool_item buffer[SPOOL_ITEMS];
};

void spool_fetch(const struct spool *spool, struct spool_reader *reader);

/* There must be another item. */
static inline union spool_item spool_next(const struct spool *spool, struct spool_reader *reader)
{
    if (reader->items_read % SPOOL_ITEMS == 0)
        spool_fetch(spool, reader);
    return reader->buffer[reader->items_read++ % SPOOL_ITEMS];
}
