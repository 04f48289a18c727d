/* binary_heap.h: the textbook queue that the event queue is measured against.
 * It keeps the same order, and is inline so that it pays for no calls. */
#pragma once
#include <stddef.h>

#include "sim/kernel/event_queue.h"

struct heap_item {
    struct event event;
    uint64_t arrival;
};

struct binary_heap {
    struct heap_item *items;
    size_t *index_of; /* By subject. NULL if nothing is ever cancelled, which saves the upkeep. */
    size_t count;
    uint64_t arrivals;
};

static inline bool item_precedes(const struct heap_item *one, const struct heap_item *other)
{
    return one->event.at_ns < other->event.at_ns ||
           (one->event.at_ns == other->event.at_ns && one->arrival < other->arrival);
}

static inline void binary_heap_place(struct binary_heap *heap, size_t index, struct heap_item item)
{
    heap->items[index] = item;
    if (heap->index_of)
        heap->index_of[item.event.subject] = index;
}

static inline void binary_heap_raise(struct binary_heap *heap, size_t index, struct heap_item item)
{
    for (; index > 0 && item_precedes(&item, &heap->items[(index - 1) / 2]);
         index = (index - 1) / 2)
        binary_heap_place(heap, index, heap->items[(index - 1) / 2]);
    binary_heap_place(heap, index, item);
}

static inline void binary_heap_push(struct binary_heap *heap, struct event event)
{
    binary_heap_raise(heap, heap->count++, (struct heap_item){event, heap->arrivals++});
}

/* Index 0 is the earliest. */
static inline struct event binary_heap_take(struct binary_heap *heap, size_t index)
{
    struct event taken = heap->items[index].event;
    struct heap_item last = heap->items[--heap->count];
    if (index == heap->count)
        return taken;
    for (size_t child = 2 * index + 1; child < heap->count; index = child, child = 2 * index + 1) {
        if (child + 1 < heap->count && item_precedes(&heap->items[child + 1], &heap->items[child]))
            child++;
        if (!item_precedes(&heap->items[child], &last))
            break;
        binary_heap_place(heap, index, heap->items[child]);
    }
    binary_heap_raise(heap, index, last);
    return taken;
}
