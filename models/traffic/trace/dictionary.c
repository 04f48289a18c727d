#include "models/traffic/trace/dictionary.h"

#include <glib.h>
#include <stdlib.h>
#include <string.h>

#include "sim/base/aligned.h"

enum { FIRST_CELLS = 256, PLACE_BITS = 36 };
#define PLACE_MASK ((UINT64_C(1) << PLACE_BITS) - 1)

struct record {
    uint32_t number;
    uint8_t length;
    char bytes[];
};

/* A place counts 32-bit words from the start of `records`; place 0 is unused. */
struct dictionary {
    uint64_t *cells; /* 0, or a place under the high bits of its name's hash. Probed linearly. */
    size_t cell_mask;
    uint32_t *records;
    size_t words_used, word_capacity;
    GArray *places; /* uint64_t, by number */
};

static uint64_t fold(uint64_t bits)
{
    __uint128_t product = (__uint128_t)bits * UINT64_C(0x9e3779b97f4a7c15);
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

uint64_t span_hash(struct span name)
{
    uint64_t hash = name.length, word = 0;
    if (name.length < sizeof word) {
        for (size_t i = 0; i < name.length; i++)
            word = word << 8 | (uint8_t)name.bytes[i];
        return fold(fold(word << 3 | hash));
    }
    for (size_t start = 0; start < name.length; start += sizeof word) {
        memcpy(&word, name.bytes + MIN(start, name.length - sizeof word), sizeof word);
        hash = fold(hash ^ word);
    }
    return fold(hash);
}

static struct record *record_at(const struct dictionary *dictionary, uint64_t cell)
{
    return (struct record *)&dictionary->records[cell & PLACE_MASK];
}

/* The first cell from index on that is empty or has the hash's high bits. */
static size_t likely_index(const struct dictionary *dictionary, uint64_t hash, size_t index)
{
    for (;; index++) {
        uint64_t cell = dictionary->cells[index & dictionary->cell_mask];
        if (!cell || (cell ^ hash) >> PLACE_BITS == 0)
            return index & dictionary->cell_mask;
    }
}

static void enter(struct dictionary *dictionary, uint64_t hash, uint64_t place)
{
    size_t index = hash & dictionary->cell_mask;
    while (dictionary->cells[index])
        index = (index + 1) & dictionary->cell_mask;
    dictionary->cells[index] = (hash & ~PLACE_MASK) | place;
}

static void rebuild_cells(struct dictionary *dictionary, size_t cell_count)
{
    dictionary->cells = aligned_grow(dictionary->cells, 0, cell_count * sizeof(uint64_t));
    memset(dictionary->cells, 0, cell_count * sizeof(uint64_t));
    dictionary->cell_mask = cell_count - 1;
    for (uint32_t first = 0; first < dictionary->places->len; first += DICTIONARY_BATCH) {
        uint64_t hashes[DICTIONARY_BATCH];
        uint32_t count = MIN(DICTIONARY_BATCH, dictionary->places->len - first);
        for (uint32_t i = 0; i < count; i++) {
            hashes[i] = span_hash(dictionary_name(dictionary, first + i));
            __builtin_prefetch(&dictionary->cells[hashes[i] & dictionary->cell_mask]);
        }
        for (uint32_t i = 0; i < count; i++)
            enter(dictionary, hashes[i], g_array_index(dictionary->places, uint64_t, first + i));
    }
}

static uint32_t add(struct dictionary *dictionary, struct span name, uint64_t hash)
{
    g_assert(name.length <= DICTIONARY_LONGEST);
    uint64_t place = dictionary->words_used;
    dictionary->words_used += (offsetof(struct record, bytes) + name.length + 3) / 4;
    if (dictionary->words_used + 1 > dictionary->word_capacity) {
        dictionary->word_capacity = 2 * dictionary->words_used;
        dictionary->records =
            aligned_grow(dictionary->records, 4 * place, 4 * dictionary->word_capacity);
    }
    struct record *record = record_at(dictionary, place);
    record->number = dictionary->places->len;
    record->length = (uint8_t)name.length;
    memcpy(record->bytes, name.bytes, name.length);
    g_array_append_val(dictionary->places, place);
    enter(dictionary, hash, place);
    if (dictionary->places->len > dictionary->cell_mask / 2)
        rebuild_cells(dictionary, 2 * (dictionary->cell_mask + 1));
    return record->number;
}

static uint32_t find_or_add(struct dictionary *dictionary, struct span name, uint64_t hash)
{
    for (size_t index = likely_index(dictionary, hash, hash); dictionary->cells[index];
         index = likely_index(dictionary, hash, index + 1)) {
        const struct record *record = record_at(dictionary, dictionary->cells[index]);
        if (record->length == name.length && memcmp(record->bytes, name.bytes, name.length) == 0)
            return record->number;
    }
    return add(dictionary, name, hash);
}

struct dictionary *dictionary_new(void)
{
    struct dictionary *dictionary = g_new0(struct dictionary, 1);
    dictionary->places = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    dictionary->words_used = dictionary->word_capacity = 1;
    dictionary->records = aligned_grow(NULL, 0, sizeof(uint32_t));
    rebuild_cells(dictionary, FIRST_CELLS);
    return dictionary;
}

void dictionary_free(struct dictionary *dictionary)
{
    free(dictionary->cells);
    free(dictionary->records);
    g_array_unref(dictionary->places);
    g_free(dictionary);
}

uint32_t dictionary_count(const struct dictionary *dictionary)
{
    return dictionary->places->len;
}

struct span dictionary_name(const struct dictionary *dictionary, uint32_t number)
{
    const struct record *record =
        record_at(dictionary, g_array_index(dictionary->places, uint64_t, number));
    return (struct span){record->bytes, record->length};
}

uint32_t dictionary_number(struct dictionary *dictionary, struct span name)
{
    return find_or_add(dictionary, name, span_hash(name));
}

void dictionary_numbers(struct dictionary *dictionary, const struct span *names, size_t count,
                        uint32_t *numbers)
{
    uint64_t hashes[DICTIONARY_BATCH];
    for (size_t i = 0; i < count; i++) {
        hashes[i] = span_hash(names[i]);
        __builtin_prefetch(&dictionary->cells[hashes[i] & dictionary->cell_mask]);
    }
    for (size_t i = 0; i < count; i++) {
        size_t index = likely_index(dictionary, hashes[i], hashes[i]);
        __builtin_prefetch(record_at(dictionary, dictionary->cells[index]));
    }
    for (size_t i = 0; i < count; i++)
        numbers[i] = find_or_add(dictionary, names[i], hashes[i]);
}
