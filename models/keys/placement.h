/* placement.h: which server holds a key, bit for bit as the real clients decide it.
 * Needs the C library and libmd. A placement never changes, so threads may share it. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

enum placement_scheme {
    PLACEMENT_SLOTS,        /* Hash slots, in the ranges that redis-cli gives a new cluster. */
    PLACEMENT_MODULA,       /* libmemcached's default. */
    PLACEMENT_KETAMA,       /* libmemcached's libketama-compatible ring. */
    PLACEMENT_SPYMEMCACHED, /* Its ketama locator. */
    PLACEMENT_TWEMPROXY,    /* Its defaults: ketama with fnv1a_64. */
    PLACEMENT_RENDEZVOUS,   /* pymemcache's HashClient, with keys as text. */
};

enum { PLACEMENT_MAX_SERVERS = 16384 };

/* Indexed by scheme, and ending with NULL. */
extern const char *const placement_scheme_names[];

struct placement;

/* A server is "host:port", or "host" for port 11211. The names are not kept.
 * NULL if memory runs out, or `count` is not from 1 to PLACEMENT_MAX_SERVERS. */
struct placement *placement_new(enum placement_scheme scheme, const char *const *servers,
                                size_t count);
void placement_free(struct placement *placement); /* Accepts NULL. */

/* The position of the key's server in the list. Rendezvous hashes the key once for each server;
 * the other schemes take the same time however many there are. */
size_t placement_locate(const struct placement *placement, const char *key, size_t length);

/* The server that the client turns to once it has given up on each server i with ejected[i], or
 * the count of servers if that is all of them. As with the real clients, the answer may be an
 * ejected server: modula never moves a key, and spymemcached gives up after six tries. */
size_t placement_locate_without(const struct placement *placement, const char *key, size_t length,
                                const bool *ejected);
/* Whether a key stays on a server that is not ejected. On libmemcached's ring a few do not. */
bool placement_moves_only_ejected(const struct placement *placement);
