/* span.h: byte strings, and hashes of them that are quick and no defence against collisions made on
 * purpose. */
#pragma once
#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

struct span {
    const char *bytes;
    size_t length;
};

enum { WORD_BYTES = sizeof(uint64_t) };

/* The word at `start`, or the last whole one. The span holds at least a word. */
static inline uint64_t span_word(struct span span, size_t start)
{
    uint64_t word;
    memcpy(&word, span.bytes + MIN(start, span.length - WORD_BYTES), WORD_BYTES);
    return word;
}

/* Tells apart all spans that are shorter than a word. */
static inline uint64_t span_short_word(struct span span)
{
    uint64_t word = 1;
    for (size_t i = 0; i < span.length; i++)
        word = word << 8 | (uint8_t)span.bytes[i];
    return word;
}

/* For a key, a call of memcmp would cost more than the comparison. */
static inline bool spans_equal(struct span one, struct span other)
{
    if (one.length != other.length)
        return false;
    if (one.length < WORD_BYTES)
        return span_short_word(one) == span_short_word(other);
    uint64_t difference = 0;
    for (size_t start = 0; start < one.length; start += WORD_BYTES)
        difference |= span_word(one, start) ^ span_word(other, start);
    return !difference;
}

static inline uint64_t hash_fold(uint64_t bits)
{
    __uint128_t product = (__uint128_t)bits * UINT64_C(0x9e3779b97f4a7c15);
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

static inline uint64_t span_hash(struct span span)
{
    if (span.length < WORD_BYTES)
        return hash_fold(hash_fold(span_short_word(span)));
    uint64_t hash = span.length;
    for (size_t start = 0; start < span.length; start += WORD_BYTES)
        hash = hash_fold(hash ^ span_word(span, start));
    return hash_fold(hash);
}
