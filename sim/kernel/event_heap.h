/* event_heap.h: a lazy binary heap of slots, private to the event queue. New slots wait unsorted
 * at its end until one might be due, because most far timers are cancelled before that. */
#pragma once
#include <glib.h>
#include <string.h>

#include "sim/kernel/event_entry.h"

struct event_heap {
    uint32_t *slots; /* The owner keeps room for every slot. */
    size_t count, ordered_count;
    int64_t bound_ns, unsorted_bound_ns; /* Nothing here, or in the unsorted part, is earlier. */
};

static inline void heap_clear(struct event_heap *heap)
{
    *heap = (struct event_heap){
        .slots = heap->slots, .bound_ns = INT64_MAX, .unsorted_bound_ns = INT64_MAX};
}

static inline void heap_copy(struct event_heap *to, const struct event_heap *from)
{
    uint32_t *slots = memcpy(to->slots, from->slots, from->count * sizeof *slots);
    *to = *from;
    to->slots = slots;
}

static inline void heap_place(struct event_heap *heap, struct event_entry *entries, size_t index,
                              uint32_t slot)
{
    heap->slots[index] = slot;
    entries[slot].heap_index = (uint32_t)index;
}

static inline void heap_sift_up(struct event_heap *heap, struct event_entry *entries, size_t index,
                                uint32_t slot)
{
    while (index > 0 && entry_precedes(entries, slot, heap->slots[(index - 1) / 2])) {
        heap_place(heap, entries, index, heap->slots[(index - 1) / 2]);
        index = (index - 1) / 2;
    }
    heap_place(heap, entries, index, slot);
}

static inline void heap_add(struct event_heap *heap, struct event_entry *entries, uint32_t slot)
{
    entries[slot].next = IN_HEAP;
    heap->unsorted_bound_ns = MIN(heap->unsorted_bound_ns, entries[slot].event.at_ns);
    heap->bound_ns = MIN(heap->bound_ns, entries[slot].event.at_ns);
    heap_place(heap, entries, heap->count++, slot);
}

/* Shortens the ordered part by one, closing the hole at index. */
G_GNUC_NO_INLINE static void heap_close_hole(struct event_heap *heap, struct event_entry *entries,
                                             size_t index)
{
    const uint32_t *slots = heap->slots;
    size_t end = --heap->ordered_count;
    for (size_t child = 2 * index + 1; child < end; index = child, child = 2 * index + 1) {
        child += child + 1 < end && entry_precedes(entries, slots[child + 1], slots[child]);
        heap_place(heap, entries, index, slots[child]);
    }
    if (index < end)
        heap_sift_up(heap, entries, index, slots[end]);
}

static inline void heap_remove(struct event_heap *heap, struct event_entry *entries, uint32_t slot)
{
    size_t index = entries[slot].heap_index;
    if (index < heap->ordered_count) {
        heap_close_hole(heap, entries, index);
        index = heap->ordered_count;
    }
    if (index < --heap->count)
        heap_place(heap, entries, index, heap->slots[heap->count]);
}

static inline uint32_t heap_top(const struct event_heap *heap)
{
    return heap->ordered_count ? heap->slots[0] : NO_SLOT;
}

/* The earliest slot if it is due by limit_ns; otherwise some slot that is later, or NO_SLOT. */
static inline uint32_t heap_earliest(struct event_heap *heap, struct event_entry *entries,
                                     int64_t limit_ns)
{
    if (heap->unsorted_bound_ns <= MIN(limit_ns, entries[heap_top(heap)].event.at_ns)) {
        for (; heap->ordered_count < heap->count; heap->ordered_count++)
            heap_sift_up(heap, entries, heap->ordered_count, heap->slots[heap->ordered_count]);
        heap->unsorted_bound_ns = INT64_MAX;
    }
    heap->bound_ns = MIN(heap->unsorted_bound_ns, entries[heap_top(heap)].event.at_ns);
    return heap_top(heap);
}
