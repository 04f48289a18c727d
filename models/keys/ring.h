/* ring.h: the ketama ring, in the dialects that clients build. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum ring_dialect {
    RING_LIBMEMCACHED,
    RING_SPYMEMCACHED,
    RING_UNWEIGHTED, /* libmemcached's other one. */
    RING_DALLI,      /* It runs the other way round, so look up the complement of a hash. */
};

struct ring;

/* NULL if memory runs out. Release it with free(). */
struct ring *ring_new(enum ring_dialect dialect, const char *const *servers, size_t count);

/* The owner of `hash` on the ring that the client would build from the servers not ejected, of
 * which there must be one. `ejected` may be NULL. */
size_t ring_owner(const struct ring *ring, uint32_t hash, const bool *ejected);
