/* placement.h: which server holds a key, bit for bit as the real clients decide it.
 * Needs the C library, libmd, zlib and xxHash. A placement never changes, so threads may share it.
 */
#pragma once
#include <stdbool.h>
#include <stddef.h>

enum placement_scheme {
    PLACEMENT_SLOTS,             /* Hash slots, in the ranges that redis-cli gives a new cluster. */
    PLACEMENT_MODULA,            /* libmemcached's default. */
    PLACEMENT_KETAMA,            /* libmemcached's libketama-compatible ring. */
    PLACEMENT_SPYMEMCACHED,      /* Its ketama locator. */
    PLACEMENT_TWEMPROXY,         /* Its defaults: ketama with fnv1a_64. */
    PLACEMENT_RENDEZVOUS,        /* pymemcache's HashClient, with keys as text. */
    PLACEMENT_KETAMA_UNWEIGHTED, /* libmemcached's MEMCACHED_BEHAVIOR_KETAMA. */
    PLACEMENT_JAVA_MODULA,       /* spymemcached's default. */
    PLACEMENT_DALLI,             /* Its ring. */
    PLACEMENT_CRC32_MODULA,      /* gomemcache's default. */
    PLACEMENT_CH3,               /* mcrouter's default. */
    PLACEMENT_JUMP,              /* That of memcached's own proxy. */
};

enum { PLACEMENT_MAX_SERVERS = 16384 };

/* Indexed by scheme, and ending with NULL. */
extern const char *const placement_scheme_names[];

/* Whether keys depend on the servers' names, and not only on their count. */
bool placement_hashes_names(enum placement_scheme scheme);
/* Whether the client ever sends the keys of an ejected server elsewhere. */
bool placement_rehashes(enum placement_scheme scheme);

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
 * ejected server: some schemes never rehash, and others give up after so many tries. */
size_t placement_locate_without(const struct placement *placement, const char *key, size_t length,
                                const bool *ejected);
/* Whether a key stays on a server that is not ejected. On libmemcached's ring a few do not. */
bool placement_moves_only_ejected(enum placement_scheme scheme);
/* Whether it finds a server that is not ejected whenever there is one. Some give up first. */
bool placement_always_rehashes(enum placement_scheme scheme);
