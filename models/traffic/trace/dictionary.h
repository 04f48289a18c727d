/* dictionary.h: numbers byte strings from 0, in order of first appearance. Unlike a GHashTable it
 * can fetch ahead, and cache misses are most of the cost of reading a trace of millions of keys. */
#pragma once
#include "sim/base/span.h"

enum { DICTIONARY_LONGEST = 255 };

struct dictionary;

struct dictionary *dictionary_new(void);
void dictionary_free(struct dictionary *dictionary);
uint32_t dictionary_count(const struct dictionary *dictionary);
/* Valid until the next name is added. */
struct span dictionary_name(const struct dictionary *dictionary, uint32_t number);
/* How often the name was entered. */
uint64_t dictionary_uses(const struct dictionary *dictionary, uint32_t number);
/* Counts a use of the name, and returns its number. It has at most DICTIONARY_LONGEST bytes, and
 * `hash` is its span_hash. */
uint32_t dictionary_enter(struct dictionary *dictionary, struct span name, uint64_t hash);
/* Entering a name misses the cache twice. Called in this order, well apart, these hide that. */
void dictionary_fetch_cell(const struct dictionary *dictionary, uint64_t hash);
void dictionary_fetch_record(const struct dictionary *dictionary, uint64_t hash);
