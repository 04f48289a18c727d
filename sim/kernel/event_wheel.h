/* event_wheel.h: a timing wheel of slots, private to the event queue. It is a ring of buckets of
 * equal width, each a sorted list, that reaches one turn ahead of the present. */
#pragma once
#include <glib.h>
#include <string.h>

#include "sim/base/aligned.h"
#include "sim/kernel/event_entry.h"

enum {
    WORD_BITS = 64,
    LONGEST_WALK = 12,
    CACHED_EVENTS = 32768, /* More than this do not stay in the processor's cache. */
};

struct bucket {
    uint32_t first, last; /* Meaningful only while the bucket's bit in `occupied` is set. */
};

struct event_wheel {
    struct bucket *buckets;
    uint64_t *occupied;
    size_t bucket_capacity, bucket_mask, width_log2;
    size_t count;
    int64_t steps; /* Spent on walking lists and passing empty buckets. */
};

static inline size_t wheel_words(const struct event_wheel *wheel)
{
    return wheel->bucket_mask / WORD_BITS + 1;
}

/* The count is a power of two, and at least WORD_BITS. */
static inline void wheel_clear(struct event_wheel *wheel, size_t bucket_count)
{
    wheel->bucket_mask = bucket_count - 1;
    if (bucket_count > wheel->bucket_capacity) {
        wheel->bucket_capacity = bucket_count;
        wheel->buckets = aligned_grow(wheel->buckets, 0, bucket_count * sizeof(struct bucket));
        wheel->occupied = aligned_grow(wheel->occupied, 0, wheel_words(wheel) * sizeof(uint64_t));
    }
    memset(wheel->occupied, 0, wheel_words(wheel) * sizeof(uint64_t));
    wheel->count = 0;
}

static inline void wheel_copy(struct event_wheel *to, const struct event_wheel *from)
{
    wheel_clear(to, from->bucket_mask + 1);
    for (size_t word = 0; word < wheel_words(from); word++) {
        to->occupied[word] = from->occupied[word];
        for (uint64_t bits = from->occupied[word]; bits; bits &= bits - 1) {
            size_t index = word * WORD_BITS + (size_t)__builtin_ctzll(bits);
            to->buckets[index] = from->buckets[index];
        }
    }
    to->width_log2 = from->width_log2;
    to->count = from->count;
    to->steps = from->steps;
}

static inline size_t wheel_index(const struct event_wheel *wheel, int64_t at_ns)
{
    return (size_t)(at_ns >> wheel->width_log2) & wheel->bucket_mask;
}

static inline bool wheel_reaches(const struct event_wheel *wheel, int64_t now_ns, int64_t at_ns)
{
    int64_t buckets_ahead = (at_ns >> wheel->width_log2) - (now_ns >> wheel->width_log2);
    return (size_t)buckets_ahead <= wheel->bucket_mask;
}

static inline bool wheel_is_occupied(const struct event_wheel *wheel, size_t index)
{
    return wheel->occupied[index / WORD_BITS] >> index % WORD_BITS & 1;
}

static inline void wheel_open_bucket(struct event_wheel *wheel, struct event_entry *entries,
                                     size_t index, uint32_t slot)
{
    wheel->occupied[index / WORD_BITS] |= UINT64_C(1) << index % WORD_BITS;
    wheel->buckets[index] = (struct bucket){slot, slot};
    entries[slot].next = NO_SLOT;
    wheel->count++;
}

/* Links the slot into an occupied bucket, in order. False if its place is too far to walk. */
static inline bool wheel_join_bucket(struct event_wheel *wheel, struct event_entry *entries,
                                     size_t index, uint32_t slot)
{
    struct bucket *bucket = &wheel->buckets[index];
    uint32_t before = bucket->last, after = NO_SLOT;
    if (entry_precedes(entries, slot, before)) {
        before = NO_SLOT;
        after = bucket->first;
        for (int walked = 0; entry_precedes(entries, after, slot); walked++, wheel->steps++) {
            if (walked == LONGEST_WALK)
                return false;
            before = after;
            after = entries[after].next;
        }
    }
    entries[slot].previous = before;
    entries[slot].next = after;
    *(before ? &entries[before].next : &bucket->first) = slot;
    *(after ? &entries[after].previous : &bucket->last) = slot;
    wheel->count++;
    return true;
}

static inline void wheel_remove_first(struct event_wheel *wheel, const struct event_entry *entries,
                                      size_t index, uint32_t slot)
{
    uint32_t after = entries[slot].next;
    wheel->buckets[index].first = after;
    wheel->occupied[index / WORD_BITS] ^= (uint64_t)!after << index % WORD_BITS;
    wheel->count--;
}

static inline void wheel_remove(struct event_wheel *wheel, struct event_entry *entries,
                                uint32_t slot)
{
    size_t index = wheel_index(wheel, entries[slot].event.at_ns);
    if (wheel->buckets[index].first == slot) {
        wheel_remove_first(wheel, entries, index, slot);
        return;
    }
    uint32_t before = entries[slot].previous, after = entries[slot].next;
    entries[before].next = after;
    *(after ? &entries[after].previous : &wheel->buckets[index].last) = before;
    wheel->count--;
}

/* Starts to fetch the entries of the word of buckets that begins at index. */
static inline __attribute__((always_inline)) void
wheel_prefetch(const struct event_wheel *wheel, const struct event_entry *entries, size_t index)
{
    for (uint64_t bits = wheel->occupied[index / WORD_BITS]; bits; bits &= bits - 1) {
        struct bucket bucket = wheel->buckets[index + (size_t)__builtin_ctzll(bits)];
        __builtin_prefetch(&entries[bucket.first]);
        __builtin_prefetch(&entries[bucket.last]);
    }
}

/* The first occupied bucket from index on. The wheel must not be empty. */
static inline size_t wheel_search(struct event_wheel *wheel, const struct event_entry *entries,
                                  size_t index)
{
    uint64_t bits = wheel->occupied[index / WORD_BITS] >> index % WORD_BITS;
    while (!bits) {
        index = ((index | (WORD_BITS - 1)) + 1) & wheel->bucket_mask;
        bits = wheel->occupied[index / WORD_BITS];
        wheel->steps++;
        if (wheel->count > CACHED_EVENTS)
            wheel_prefetch(wheel, entries, (index + WORD_BITS) & wheel->bucket_mask);
    }
    return index + (size_t)__builtin_ctzll(bits);
}
