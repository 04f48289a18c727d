/* data.h: a server's data, which is known only by how far along the stream of writes it is. */
#pragma once
#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* A place in a stream, or the distance between two. */
struct progress {
    int64_t offset; /* In bytes. */
    int64_t changes;
    int64_t promised; /* The changes that were acknowledged to a client. Only oracles look. */
};

struct data {
    struct progress progress;
    uint64_t history; /* The replication ID, or 0. */
    bool empty;       /* It lacks the dataset, so it takes no time to send, load or free. */
};

/* `from`, and `times` the way from `start` to `end`. Centuries of writes stop short of overflow. */
static inline struct progress progress_along(struct progress from, struct progress start,
                                             struct progress end, double times)
{
    const double farthest = 0x1p62;
#define ALONG(count)                                                                               \
    (from.count +                                                                                  \
     (int64_t)MIN(times * (double)(end.count - start.count) + 0.5, farthest - (double)from.count))
    return (struct progress){ALONG(offset), ALONG(changes), ALONG(promised)};
#undef ALONG
}

static inline struct progress progress_between(struct progress start, struct progress end,
                                               double share)
{
    return share < 1 ? progress_along(start, start, end, share) : end;
}
