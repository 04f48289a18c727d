#include "models/keys/buckets.h"

#include <stdbool.h>
#include <xxhash.h>

#define CH3_SEED 4193360111U
#define MURMUR_FACTOR 0xC6A4A7935BD1E995U

/* ch3 draws from a stream of bits, in lanes that are interleaved. Lane n decides whether a key lies
 * among the places of n binary digits, and then gives the digits. */
enum { CH3_LANES = 23, CH3_DRAWS = 32, CH3_MOST_DIGITS = 14 };

uint32_t bucket_by_jump(const char *key, size_t length, uint32_t count)
{
    uint64_t state = XXH3_64bits(key, length);
    for (uint32_t bucket = 0;;) {
        state = state * 2862933555777941757U + 1;
        double next = (bucket + 1) * (0x1p31 / (double)((state >> 33) + 1));
        if (next >= count)
            return bucket;
        bucket = (uint32_t)next;
    }
}

static uint64_t fold(uint64_t value)
{
    return value ^ value >> 47;
}

static uint64_t murmur_absorb(uint64_t hash, uint64_t word)
{
    return (hash ^ fold(word * MURMUR_FACTOR) * MURMUR_FACTOR) * MURMUR_FACTOR;
}

static uint64_t murmur_finish(uint64_t hash)
{
    return fold(fold(hash) * MURMUR_FACTOR);
}

/* MurmurHash64A. */
static uint64_t murmur_of_key(const char *key, size_t length)
{
    uint64_t hash = CH3_SEED ^ length * MURMUR_FACTOR, word = 0;
    for (size_t i = 0; i < length; i++) {
        word |= (uint64_t)(uint8_t)key[i] << i % 8 * 8;
        if (i % 8 == 7) {
            hash = murmur_absorb(hash, word);
            word = 0;
        }
    }
    return murmur_finish(length % 8 ? (hash ^ word) * MURMUR_FACTOR : hash);
}

/* Each word is the hash of the one before it. */
struct bit_stream {
    uint32_t known_words;
    uint64_t words[(CH3_DRAWS * CH3_MOST_DIGITS + 1) * CH3_LANES / 64 + 1];
};

static bool take_bit(struct bit_stream *bits, uint32_t *position)
{
    const uint32_t at = *position;
    for (; bits->known_words <= at / 64; bits->known_words++)
        bits->words[bits->known_words] = murmur_finish(
            murmur_absorb(CH3_SEED ^ 8 * MURMUR_FACTOR, bits->words[bits->known_words - 1]));
    *position += CH3_LANES;
    return bits->words[at / 64] >> at % 64 & 1;
}

uint32_t bucket_by_ch3(const char *key, size_t length, uint32_t count)
{
    struct bit_stream bits;
    bits.words[0] = murmur_of_key(key, length);
    bits.known_words = 1;
    uint32_t draws = 0;
    for (uint32_t digits = count > 1 ? 32 - __builtin_clz(count - 1) : 0; digits; digits--)
        for (uint32_t position = digits; take_bit(&bits, &position);) {
            uint32_t bucket = 1;
            for (uint32_t digit = 1; digit < digits; digit++)
                bucket = 2 * bucket + take_bit(&bits, &position);
            if (bucket < count)
                return bucket;
            if (++draws == CH3_DRAWS)
                return 0;
        }
    return 0;
}
