/* key_hash.h: the hashes that memcached's clients apply to a key. */
#pragma once
#include <stddef.h>
#include <stdint.h>

static inline uint32_t little_endian_word(const uint8_t *bytes)
{
    return bytes[0] | (uint32_t)bytes[1] << 8 | (uint32_t)bytes[2] << 16 | (uint32_t)bytes[3] << 24;
}

/* Takes one character of UTF-8. A byte outside any sequence stands for itself. */
static inline uint32_t take_code_point(const uint8_t **next, const uint8_t *end)
{
    uint32_t point = *(*next)++;
    if (point >= 0xC0 && *next < end && (**next & 0xC0) == 0x80) {
        point &= point < 0xE0 ? 0x1F : point < 0xF0 ? 0x0F : 0x07;
        while (*next < end && (**next & 0xC0) == 0x80)
            point = point << 6 | (*(*next)++ & 0x3F);
    }
    return point;
}

/* Jenkins's one-at-a-time hash. */
uint32_t key_hash_one_at_a_time(const char *key, size_t length);
/* What twemproxy calls fnv1a_64: the low halves of its constants, in 32 bits. */
uint32_t key_hash_truncated_fnv(const char *key, size_t length);
/* Java's String.hashCode, of a key in UTF-8. */
uint32_t key_hash_java(const char *key, size_t length);
/* The CRC-32 of `prefix` followed by the key. */
uint32_t key_hash_crc32(const char *prefix, const char *key, size_t length);
/* The first word of the MD5 of `prefix` followed by the key. */
uint32_t key_hash_md5(const char *prefix, const char *key, size_t length);
