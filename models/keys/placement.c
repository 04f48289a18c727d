#include "models/keys/placement.h"

#include <stdlib.h>
#include <string.h>

#include "models/keys/buckets.h"
#include "models/keys/key_hash.h"
#include "models/keys/rendezvous.h"
#include "models/keys/ring.h"
#include "models/keys/servers.h"
#include "models/keys/slots.h"

enum { SPYMEMCACHED_TRIES = 6, DALLI_TRIES = 19 };

const char *const placement_scheme_names[] = {
    "slots",
    "modula",
    "ketama",
    "spymemcached",
    "twemproxy",
    "rendezvous",
    "ketama-unweighted",
    "java-modula",
    "dalli",
    "crc32-modula",
    "ch3",
    "jump",
    NULL,
};

bool placement_rehashes(enum placement_scheme scheme)
{
    return scheme != PLACEMENT_MODULA && scheme != PLACEMENT_CRC32_MODULA &&
           scheme != PLACEMENT_CH3 && scheme != PLACEMENT_JUMP;
}

bool placement_hashes_names(enum placement_scheme scheme)
{
    return placement_rehashes(scheme) && scheme != PLACEMENT_SLOTS &&
           scheme != PLACEMENT_JAVA_MODULA;
}

struct placement {
    enum placement_scheme scheme;
    size_t count;
    /* At most one of these is set. */
    uint16_t *server_of_slot;
    struct ring *ring;
    struct rendezvous *rendezvous;
};

static uint16_t *assign_slots(size_t count)
{
    struct slot_range *ranges = calloc(count, sizeof *ranges);
    uint16_t *server_of_slot = ranges ? calloc(SLOT_COUNT, sizeof *server_of_slot) : NULL;
    if (server_of_slot) {
        slot_ranges(count, ranges);
        for (size_t server = 0; server < count; server++)
            for (size_t slot = ranges[server].first; slot <= ranges[server].last; slot++)
                server_of_slot[slot] = (uint16_t)server;
    }
    free(ranges);
    return server_of_slot;
}

static bool build_table(struct placement *placement, const char *const *servers)
{
    const size_t count = placement->count;
    switch (placement->scheme) {
    case PLACEMENT_SLOTS:
        return (placement->server_of_slot = assign_slots(count));
    case PLACEMENT_MODULA:
    case PLACEMENT_JAVA_MODULA:
    case PLACEMENT_CRC32_MODULA:
    case PLACEMENT_CH3:
    case PLACEMENT_JUMP:
        return true;
    case PLACEMENT_KETAMA_UNWEIGHTED:
        return (placement->ring = ring_new(RING_UNWEIGHTED, servers, count));
    case PLACEMENT_DALLI:
        return (placement->ring = ring_new(RING_DALLI, servers, count));
    case PLACEMENT_KETAMA:
    case PLACEMENT_TWEMPROXY:
        return (placement->ring = ring_new(RING_LIBMEMCACHED, servers, count));
    case PLACEMENT_SPYMEMCACHED:
        return (placement->ring = ring_new(RING_SPYMEMCACHED, servers, count));
    case PLACEMENT_RENDEZVOUS:
        return (placement->rendezvous = rendezvous_new(servers, count));
    }
    return false;
}

struct placement *placement_new(enum placement_scheme scheme, const char *const *servers,
                                size_t count)
{
    if (count < 1 || count > PLACEMENT_MAX_SERVERS)
        return NULL;
    struct placement *placement = malloc(sizeof *placement);
    if (!placement)
        return NULL;
    *placement = (struct placement){.scheme = scheme, .count = count};
    if (build_table(placement, servers))
        return placement;
    free(placement);
    return NULL;
}

void placement_free(struct placement *placement)
{
    if (!placement)
        return;
    free(placement->server_of_slot);
    free(placement->ring);
    free(placement->rendezvous);
    free(placement);
}

/* The slots of an ejected server are dealt out to the live ones in turn. */
static size_t slot_owner(const struct placement *placement, uint16_t slot, const bool *ejected)
{
    const size_t home = placement->server_of_slot[slot];
    if (!is_ejected(ejected, home))
        return home;
    /* Each round passes as many more servers as were ejected among those that it passed last. */
    size_t passed = 0;
    for (size_t wanted = slot % count_live(ejected, placement->count) + 1; wanted;) {
        size_t live = count_live(ejected + passed, wanted);
        passed += wanted;
        wanted -= live;
    }
    return passed - 1;
}

/* spymemcached keeps its ring, and jumps round it looking for a live server. */
static size_t spymemcached_owner(const struct ring *ring, const char *key, size_t length,
                                 const bool *ejected)
{
    uint32_t hash = key_hash_md5("", key, length);
    const size_t home = ring_owner(ring, hash, NULL);
    size_t server = home;
    for (int attempt = 0; attempt < SPYMEMCACHED_TRIES && is_ejected(ejected, server); attempt++) {
        hash += key_hash_md5((char[]){(char)('0' + attempt), '\0'}, key, length);
        server = ring_owner(ring, hash, NULL);
    }
    return is_ejected(ejected, server) ? home : server;
}

/* Dalli keeps its ring too, and puts the number of the try before the key. */
static size_t dalli_owner(const struct ring *ring, const char *key, size_t length,
                          const bool *ejected)
{
    const size_t home = ring_owner(ring, ~key_hash_crc32("", key, length), NULL);
    size_t server = home;
    for (int attempt = 0; attempt < DALLI_TRIES && is_ejected(ejected, server); attempt++) {
        const char digits[] = {(char)('0' + attempt / 10), (char)('0' + attempt % 10), '\0'};
        const char *prefix = digits + (attempt < 10);
        server = ring_owner(ring, ~key_hash_crc32(prefix, key, length), NULL);
    }
    return is_ejected(ejected, server) ? home : server;
}

static size_t next_live(size_t server, size_t count, const bool *ejected)
{
    while (is_ejected(ejected, server))
        server = (server + 1) % count;
    return server;
}

size_t placement_locate_without(const struct placement *placement, const char *key, size_t length,
                                const bool *ejected)
{
    if (ejected && !memchr(ejected, false, placement->count))
        return placement->count;
    const uint32_t count = (uint32_t)placement->count;
    switch (placement->scheme) {
    case PLACEMENT_SLOTS:
        return slot_owner(placement, slot_of_key(key, length), ejected);
    case PLACEMENT_MODULA:
        return key_hash_one_at_a_time(key, length) % count;
    case PLACEMENT_KETAMA:
        return ring_owner(placement->ring, key_hash_md5("", key, length), ejected);
    case PLACEMENT_SPYMEMCACHED:
        return spymemcached_owner(placement->ring, key, length, ejected);
    case PLACEMENT_TWEMPROXY:
        return ring_owner(placement->ring, key_hash_truncated_fnv(key, length), ejected);
    case PLACEMENT_RENDEZVOUS:
        return rendezvous_winner(placement->rendezvous, key, length, ejected);
    case PLACEMENT_KETAMA_UNWEIGHTED:
        return ring_owner(placement->ring, key_hash_one_at_a_time(key, length), ejected);
    case PLACEMENT_JAVA_MODULA:
        return next_live(key_hash_java(key, length) % count, count, ejected);
    case PLACEMENT_DALLI:
        return dalli_owner(placement->ring, key, length, ejected);
    case PLACEMENT_CRC32_MODULA:
        return key_hash_crc32("", key, length) % count;
    case PLACEMENT_CH3:
        return bucket_by_ch3(key, length, count);
    case PLACEMENT_JUMP:
        return bucket_by_jump(key, length, count);
    }
    return placement->count;
}

bool placement_moves_only_ejected(enum placement_scheme scheme)
{
    return scheme != PLACEMENT_KETAMA && scheme != PLACEMENT_TWEMPROXY;
}

bool placement_always_rehashes(enum placement_scheme scheme)
{
    return placement_rehashes(scheme) && scheme != PLACEMENT_DALLI &&
           scheme != PLACEMENT_SPYMEMCACHED;
}

size_t placement_locate(const struct placement *placement, const char *key, size_t length)
{
    return placement_locate_without(placement, key, length, NULL);
}
