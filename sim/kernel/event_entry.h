/* event_entry.h: a pending event, private to the event queue. Entries live in one array and name
 * each other by index (a slot), so that the whole queue can be copied as plain bytes. */
#pragma once
#include "sim/kernel/event_queue.h"

enum {
    SLOT_BITS = 28,
    SLOT_LIMIT = 1 << SLOT_BITS,
    NO_SLOT = 0, /* Holds a sentinel that is later than any event. */
    IN_HEAP = SLOT_LIMIT,
    IN_BATCH,
};

struct event_entry {
    struct event event;
    uint64_t arrival; /* 0 while the slot is free. */
    uint32_t next;    /* In its bucket or among the free slots; or IN_HEAP, or IN_BATCH. */
    union {
        uint32_t previous; /* Not kept for the first of a bucket. */
        uint32_t heap_index;
    };
};

static inline bool entry_precedes(const struct event_entry *entries, uint32_t slot, uint32_t other)
{
    if (entries[slot].event.at_ns != entries[other].event.at_ns)
        return entries[slot].event.at_ns < entries[other].event.at_ns;
    return entries[slot].arrival < entries[other].arrival;
}
