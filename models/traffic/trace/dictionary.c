#include "models/traffic/trace/dictionary.h"

#include <glib.h>
#include <stdlib.h>
#include <string.h>

#include "sim/base/aligned.h"

enum { FIRST_CELLS = 2048, PLACE_BITS = 32, REHASHED_TOGETHER = 64, USUAL_NAME_BYTES = 32 };
#define PLACE_MASK ((UINT64_C(1) << PLACE_BITS) - 1)

struct record {
    uint64_t uses;
    uint32_t number;
    uint8_t length;
    char bytes[];
};

/* A place counts words from the start of `records`; place 0 is unused. */
struct dictionary {
    uint64_t *cells; /* 0, or a place under the high bits of its name's hash. Probed linearly. */
    size_t cell_mask;
    uint64_t *records;
    size_t words_used, word_capacity;
    GArray *places; /* uint32_t, by number */
};

static struct record *record_at(const struct dictionary *dictionary, uint64_t cell)
{
    return (struct record *)&dictionary->records[cell & PLACE_MASK];
}

static const struct record *record_numbered(const struct dictionary *dictionary, uint32_t number)
{
    return record_at(dictionary, g_array_index(dictionary->places, uint32_t, number));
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

static void fill_cell(struct dictionary *dictionary, uint64_t hash, uint64_t place)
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
    for (uint32_t first = 0; first < dictionary->places->len; first += REHASHED_TOGETHER) {
        uint64_t hashes[REHASHED_TOGETHER];
        uint32_t count = MIN(REHASHED_TOGETHER, dictionary->places->len - first);
        for (uint32_t i = 0; i < count; i++) {
            hashes[i] = span_hash(dictionary_name(dictionary, first + i));
            dictionary_fetch_cell(dictionary, hashes[i]);
        }
        for (uint32_t i = 0; i < count; i++)
            fill_cell(dictionary, hashes[i],
                      g_array_index(dictionary->places, uint32_t, first + i));
    }
}

static uint32_t add(struct dictionary *dictionary, struct span name, uint64_t hash)
{
    g_assert(name.length <= DICTIONARY_LONGEST);
    uint32_t place = (uint32_t)dictionary->words_used;
    dictionary->words_used +=
        (offsetof(struct record, bytes) + name.length + WORD_BYTES - 1) / WORD_BYTES;
    g_assert(dictionary->words_used <= PLACE_MASK);
    if (dictionary->words_used + 1 > dictionary->word_capacity) {
        dictionary->word_capacity = 2 * dictionary->words_used;
        dictionary->records = aligned_grow(dictionary->records, (size_t)WORD_BYTES * place,
                                           WORD_BYTES * dictionary->word_capacity);
    }
    struct record *record = record_at(dictionary, place);
    record->uses = 1;
    record->number = dictionary->places->len;
    record->length = (uint8_t)name.length;
    memcpy(record->bytes, name.bytes, name.length);
    g_array_append_val(dictionary->places, place);
    fill_cell(dictionary, hash, place);
    if (dictionary->places->len > dictionary->cell_mask / 2)
        rebuild_cells(dictionary, 2 * (dictionary->cell_mask + 1));
    return record->number;
}

struct dictionary *dictionary_new(void)
{
    struct dictionary *dictionary = g_new0(struct dictionary, 1);
    dictionary->places = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    dictionary->words_used = dictionary->word_capacity = 1;
    dictionary->records = aligned_grow(NULL, 0, WORD_BYTES);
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
    const struct record *record = record_numbered(dictionary, number);
    return (struct span){record->bytes, record->length};
}

uint64_t dictionary_uses(const struct dictionary *dictionary, uint32_t number)
{
    return record_numbered(dictionary, number)->uses;
}

uint32_t dictionary_enter(struct dictionary *dictionary, struct span name, uint64_t hash)
{
    for (size_t index = likely_index(dictionary, hash, hash); dictionary->cells[index];
         index = likely_index(dictionary, hash, index + 1)) {
        struct record *record = record_at(dictionary, dictionary->cells[index]);
        if (spans_equal(name, (struct span){record->bytes, record->length})) {
            record->uses++;
            return record->number;
        }
    }
    return add(dictionary, name, hash);
}

void dictionary_fetch_cell(const struct dictionary *dictionary, uint64_t hash)
{
    __builtin_prefetch(&dictionary->cells[hash & dictionary->cell_mask]);
}

void dictionary_fetch_record(const struct dictionary *dictionary, uint64_t hash)
{
    const struct record *record =
        record_at(dictionary, dictionary->cells[likely_index(dictionary, hash, hash)]);
    __builtin_prefetch(record);
    __builtin_prefetch(record->bytes + USUAL_NAME_BYTES);
}
