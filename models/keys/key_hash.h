/* key_hash.h: the hashes that memcached's clients apply to a key. */
#pragma once
#include <stddef.h>
#include <stdint.h>

static inline uint32_t little_endian_word(const uint8_t *bytes)
{
    return bytes[0] | (uint32_t)bytes[1] << 8 | (uint32_t)bytes[2] << 16 | (uint32_t)bytes[3] << 24;
}

/* Jenkins's one-at-a-time hash. */
uint32_t key_hash_one_at_a_time(const char *key, size_t length);
/* What twemproxy calls fnv1a_64: the low halves of its constants, in 32 bits. */
uint32_t key_hash_truncated_fnv(const char *key, size_t length);
/* The first word of the MD5 of `prefix` followed by the key. */
uint32_t key_hash_md5(const char *prefix, const char *key, size_t length);
