#include "models/keys/rendezvous.h"

#include <stdlib.h>
#include <string.h>

#include "models/keys/key_hash.h"
#include "models/keys/servers.h"

/* MurmurHash3 (x86, 32 bits, seed 0) part of the way through its input. */
struct murmur {
    uint32_t hash;
    uint32_t leftover; /* The length % 4 bytes that do not yet fill a block. */
    uint32_t length;
};

struct candidate {
    struct murmur named; /* After "host:port-". */
    size_t server;
};

struct rendezvous {
    size_t count;
    struct candidate candidates[]; /* By name, since the greater name wins a tie. */
};

static uint32_t rotate_left(uint32_t word, int bits)
{
    return word << bits | word >> (32 - bits);
}

static uint32_t scramble(uint32_t block)
{
    return rotate_left(block * 0xCC9E2D51, 15) * 0x1B873593;
}

/* Takes up to four bytes, the first of them lowest. */
static inline void absorb(struct murmur *murmur, uint32_t bytes, uint32_t count)
{
    const uint32_t held = murmur->length % 4;
    uint64_t pending = murmur->leftover | (uint64_t)bytes << 8 * held;
    if (held + count >= 4) {
        murmur->hash = rotate_left(murmur->hash ^ scramble((uint32_t)pending), 13) * 5 + 0xE6546B64;
        pending >>= 32;
    }
    murmur->leftover = (uint32_t)pending;
    murmur->length += count;
}

/* pymemcache hashes the low byte of each code point. */
static inline struct murmur absorb_text(struct murmur murmur, const char *text, size_t length)
{
    const uint8_t *next = (const uint8_t *)text, *end = next + length;
    for (; end - next >= 4 && !(little_endian_word(next) & 0x80808080); next += 4)
        absorb(&murmur, little_endian_word(next), 4);
    while (next < end)
        absorb(&murmur, (uint8_t)take_code_point(&next, end), 1);
    return murmur;
}

static uint32_t finish(struct murmur murmur)
{
    uint32_t hash = murmur.hash ^ scramble(murmur.leftover) ^ murmur.length;
    hash = (hash ^ hash >> 16) * 0x85EBCA6B;
    hash = (hash ^ hash >> 13) * 0xC2B2AE35;
    return hash ^ hash >> 16;
}

static int by_name(const void *a, const void *b, void *context)
{
    const char *const *servers = context;
    const struct candidate *first = a, *second = b;
    return strcmp(servers[first->server], servers[second->server]);
}

struct rendezvous *rendezvous_new(const char *const *servers, size_t count)
{
    struct rendezvous *rendezvous = malloc(sizeof *rendezvous + count * sizeof(struct candidate));
    if (!rendezvous)
        return NULL;
    rendezvous->count = count;
    for (size_t server = 0; server < count; server++) {
        const struct server_name name = server_name_split(servers[server]);
        struct murmur named = absorb_text((struct murmur){0}, name.host, name.host_length);
        named = absorb_text(named, name.port_suffix, strlen(name.port_suffix));
        absorb(&named, '-', 1);
        rendezvous->candidates[server] = (struct candidate){named, server};
    }
    qsort_r(rendezvous->candidates, count, sizeof(struct candidate), by_name, (void *)servers);
    return rendezvous;
}

size_t rendezvous_winner(const struct rendezvous *rendezvous, const char *key, size_t length,
                         const bool *ejected)
{
    size_t winner = 0;
    uint32_t best = 0;
    for (size_t i = 0; i < rendezvous->count; i++) {
        const struct candidate *candidate = &rendezvous->candidates[i];
        if (is_ejected(ejected, candidate->server))
            continue;
        const uint32_t score = finish(absorb_text(candidate->named, key, length));
        if (score >= best) {
            best = score;
            winner = candidate->server;
        }
    }
    return winner;
}
