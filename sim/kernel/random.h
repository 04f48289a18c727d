/* random.h: independent streams of 64-bit draws (xoshiro256++). Copy one by assignment. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

struct random {
    uint64_t state[4];
};

/* The same three numbers give the same stream; any other three give an unrelated one. */
struct random random_stream(uint64_t seed, uint64_t batch, uint64_t purpose);

static inline uint64_t random_bits(struct random *random)
{
    uint64_t *s = random->state;
    uint64_t sum = s[0] + s[3];
    uint64_t bits = (sum << 23 | sum >> 41) + s[0];
    uint64_t shifted = s[1] << 17;
    s[2] ^= s[0];
    s[3] ^= s[1];
    s[1] ^= s[2];
    s[0] ^= s[3];
    s[2] ^= shifted;
    s[3] = s[3] << 45 | s[3] >> 19;
    return bits;
}

/* Uniform strictly between 0 and 1, in steps of 2^-53. */
static inline double random_unit(struct random *random)
{
    return (double)(int64_t)(random_bits(random) >> 11 | 1) * 0x1p-53;
}

/* Uniform from 0 to bound - 1. */
static inline uint32_t random_below(struct random *random, uint32_t bound)
{
    return (uint32_t)(((__uint128_t)random_bits(random) * bound) >> 64);
}

static inline bool random_chance(struct random *random, double probability)
{
    return random_unit(random) < probability;
}

double random_exponential(struct random *random); /* Mean 1. */
double random_normal(struct random *random);      /* Mean 0, deviation 1. */
