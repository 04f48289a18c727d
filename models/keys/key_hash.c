#include "models/keys/key_hash.h"

#include <md5.h>
#include <string.h>
#include <zlib.h>

/* The C clients read a key through `char`, which is signed on x86-64. */
static uint32_t sign_extended(char byte)
{
    return (uint32_t)(int8_t)byte;
}

uint32_t key_hash_one_at_a_time(const char *key, size_t length)
{
    uint32_t hash = 0;
    for (size_t i = 0; i < length; i++) {
        hash += sign_extended(key[i]);
        hash += hash << 10;
        hash ^= hash >> 6;
    }
    hash += hash << 3;
    hash ^= hash >> 11;
    return hash + (hash << 15);
}

uint32_t key_hash_truncated_fnv(const char *key, size_t length)
{
    uint32_t hash = 0x84222325;
    for (size_t i = 0; i < length; i++)
        hash = (hash ^ sign_extended(key[i])) * 0x1B3;
    return hash;
}

uint32_t key_hash_java(const char *key, size_t length)
{
    uint32_t hash = 0;
    for (const uint8_t *next = (const uint8_t *)key, *end = next + length; next < end;) {
        uint32_t point = take_code_point(&next, end);
        if (point > 0xFFFF) { /* In UTF-16 it is a surrogate pair. */
            hash = 31 * hash + 0xD800 + ((point - 0x10000) >> 10);
            point = 0xDC00 + (point & 0x3FF);
        }
        hash = 31 * hash + point;
    }
    return hash;
}

uint32_t key_hash_crc32(const char *prefix, const char *key, size_t length)
{
    return (uint32_t)crc32_z(crc32_z(0, (const Bytef *)prefix, strlen(prefix)), (const Bytef *)key,
                             length);
}

uint32_t key_hash_md5(const char *prefix, const char *key, size_t length)
{
    MD5_CTX context;
    uint8_t digest[MD5_DIGEST_LENGTH];
    MD5Init(&context);
    MD5Update(&context, (const uint8_t *)prefix, strlen(prefix));
    MD5Update(&context, (const uint8_t *)key, length);
    MD5Final(digest, &context);
    return little_endian_word(digest);
}
