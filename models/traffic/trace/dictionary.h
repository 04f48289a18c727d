/* dictionary.h: numbers byte strings from 0, in order of first appearance. Unlike a GHashTable it
 * can fetch ahead, and cache misses are most of the cost of reading a trace of millions of keys. */
#pragma once
#include <stddef.h>
#include <stdint.h>

struct span {
    const char *bytes;
    size_t length;
};

/* Quick, and no defence against collisions made on purpose. */
uint64_t span_hash(struct span name);

enum { DICTIONARY_LONGEST = 255 };

struct dictionary;

struct dictionary *dictionary_new(void);
void dictionary_free(struct dictionary *dictionary);
uint32_t dictionary_count(const struct dictionary *dictionary);
/* Valid until the next name is added. */
struct span dictionary_name(const struct dictionary *dictionary, uint32_t number);
/* Adds the name if it is new. It has at most DICTIONARY_LONGEST bytes. */
uint32_t dictionary_number(struct dictionary *dictionary, struct span name);

enum { DICTIONARY_BATCH = 64 };
/* The same for up to DICTIONARY_BATCH names, whose cache misses then overlap. */
void dictionary_numbers(struct dictionary *dictionary, const struct span *names, size_t count,
                        uint32_t *numbers);
