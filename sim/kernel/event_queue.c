/* A timing wheel takes the near events in constant time. A binary heap takes what the wheel cannot
 * do cheaply: events beyond its reach, and those that would need a long walk along a bucket. The
 * wheel is reshaped when it wastes effort; its shape affects speed, never order or ids. */
#include "sim/kernel/event_queue.h"

#include <stdlib.h>

#include "sim/kernel/event_heap.h"
#include "sim/kernel/event_wheel.h"

enum {
    FIRST_SLOTS = 32,
    FIRST_BUCKETS = 256,
    FIRST_WIDTH_LOG2 = 20,
    MOST_BUCKETS_AFTER_CLEAR = 4096,
    BATCH_SIZE = 32,
    DENSITY_SAMPLE = 64, /* The nearest events, whose spacing sets the width of a bucket. */
    /* Mostly empty buckets make branches predictable, until cache misses cost more than that. */
    MOST_BUCKETS_PER_GAP = 16,
    FEWEST_BUCKETS_PER_GAP = 3,
    GAPS_PER_EVENT = 4, /* The wheel's reach, which is then four mean waits or more. */
    /* Reshaping visits every slot, so it must wait for a multiple of that in wasted steps. */
    STEPS_PER_HEAP_POP = 8,
    STEPS_PER_SLOT = 32,
    LEAST_STEPS = 1024,
};

/* A wheel too large for the cache takes its events in batches, so that the misses overlap. */
struct batch {
    size_t count;
    int64_t earliest_ns;
    uint32_t slots[BATCH_SIZE];
};

struct event_queue {
    struct event_entry *entries;
    size_t slot_capacity, slots_used, free_slot;
    int64_t now_ns;
    uint64_t arrivals;
    struct event_wheel wheel; /* Its steps count up from below 0, and at 0 it is reshaped. */
    struct event_heap heap;
    struct batch batch;
};

G_GNUC_NO_INLINE static void grow_slots(struct event_queue *queue, size_t needed)
{
    g_assert(needed <= SLOT_LIMIT);
    size_t capacity = MIN(2 * needed, SLOT_LIMIT), entry_bytes = sizeof(struct event_entry);
    queue->entries =
        aligned_grow(queue->entries, queue->slots_used * entry_bytes, capacity * entry_bytes);
    queue->heap.slots = g_renew(uint32_t, queue->heap.slots, capacity);
    queue->slot_capacity = capacity;
}

static uint32_t claim_slot(struct event_queue *queue)
{
    uint32_t slot = (uint32_t)queue->free_slot;
    if (G_LIKELY(slot)) {
        queue->free_slot = queue->entries[slot].next;
        return slot;
    }
    if (queue->slots_used == queue->slot_capacity)
        grow_slots(queue, queue->slots_used + 1);
    return (uint32_t)queue->slots_used++;
}

static void release_slot(struct event_queue *queue, uint32_t slot)
{
    queue->entries[slot].arrival = 0;
    queue->entries[slot].next = (uint32_t)queue->free_slot;
    queue->free_slot = slot;
}

static event_id id_of(uint64_t arrival, uint32_t slot)
{
    return arrival << SLOT_BITS | slot;
}

static inline void file_entry(struct event_queue *queue, uint32_t slot, int64_t at_ns)
{
    struct event_wheel *wheel = &queue->wheel;
    size_t index = wheel_index(wheel, at_ns);
    bool in_reach = wheel_reaches(wheel, queue->now_ns, at_ns);
    if (in_reach && G_LIKELY(!wheel_is_occupied(wheel, index)))
        wheel_open_bucket(wheel, queue->entries, index, slot);
    else if (!in_reach || !wheel_join_bucket(wheel, queue->entries, index, slot))
        heap_add(&queue->heap, queue->entries, slot);
}

static void empty_batch(struct batch *batch)
{
    batch->count = 0;
    batch->earliest_ns = INT64_MAX;
}

G_GNUC_NO_INLINE static void file_batch(struct event_queue *queue)
{
    const uint32_t *slots = queue->batch.slots;
    for (size_t i = 0; i < queue->batch.count; i++) {
        size_t index = wheel_index(&queue->wheel, queue->entries[slots[i]].event.at_ns);
        if (wheel_is_occupied(&queue->wheel, index))
            __builtin_prefetch(&queue->entries[queue->wheel.buckets[index].last]);
    }
    for (size_t i = 0; i < queue->batch.count; i++)
        file_entry(queue, slots[i], queue->entries[slots[i]].event.at_ns);
    empty_batch(&queue->batch);
}

G_GNUC_NO_INLINE static void add_to_batch(struct event_queue *queue, uint32_t slot, int64_t at_ns)
{
    size_t index = wheel_index(&queue->wheel, at_ns);
    __builtin_prefetch(&queue->wheel.occupied[index / WORD_BITS]);
    __builtin_prefetch(&queue->wheel.buckets[index]);
    if (queue->batch.count == BATCH_SIZE)
        file_batch(queue);
    queue->entries[slot].next = IN_BATCH;
    queue->batch.slots[queue->batch.count++] = slot;
    queue->batch.earliest_ns = MIN(queue->batch.earliest_ns, at_ns);
}

static void unfile_all(struct event_queue *queue, size_t bucket_count)
{
    wheel_clear(&queue->wheel, bucket_count);
    heap_clear(&queue->heap);
    empty_batch(&queue->batch);
}

/* The mean gap between the nearest events, which far timers cannot distort. */
static uint64_t near_gap_ns(const struct event_queue *queue)
{
    size_t by_magnitude[WORD_BITS] = {0}, later = 0;
    for (size_t slot = 1; slot < queue->slots_used; slot++) {
        const struct event_entry *entry = &queue->entries[slot];
        if (entry->arrival && entry->event.at_ns > queue->now_ns) {
            by_magnitude[g_bit_storage((gulong)(entry->event.at_ns - queue->now_ns))]++;
            later++;
        }
    }
    size_t magnitude = 0, nearer = 0;
    while (nearer < MIN((later + 7) / 8, DENSITY_SAMPLE))
        nearer += by_magnitude[++magnitude];
    return (UINT64_C(1) << magnitude) / MAX(nearer, 1);
}

G_GNUC_NO_INLINE static void reshape_wheel(struct event_queue *queue)
{
    struct event_wheel *wheel = &queue->wheel;
    size_t pending = wheel->count + queue->heap.count + queue->batch.count;
    size_t buckets_per_gap =
        CLAMP(CACHED_EVENTS / (pending + 1), FEWEST_BUCKETS_PER_GAP, MOST_BUCKETS_PER_GAP);
    size_t buckets_wanted = MAX(GAPS_PER_EVENT * buckets_per_gap * pending, FIRST_BUCKETS - 1);
    size_t bucket_count = (size_t)1 << g_bit_storage(buckets_wanted);
    size_t width_log2 = g_bit_storage(near_gap_ns(queue) / buckets_per_gap);
    int64_t steps = -LEAST_STEPS - STEPS_PER_SLOT * (int64_t)queue->slots_used;
    if (width_log2 != wheel->width_log2 || bucket_count != wheel->bucket_mask + 1) {
        wheel->width_log2 = width_log2;
        unfile_all(queue, bucket_count);
        for (uint32_t slot = 1; slot < queue->slots_used; slot++)
            if (queue->entries[slot].arrival)
                file_entry(queue, slot, queue->entries[slot].event.at_ns);
    }
    wheel->steps = steps;
}

struct event_queue *event_queue_new(void)
{
    struct event_queue *queue = g_new0(struct event_queue, 1);
    grow_slots(queue, FIRST_SLOTS);
    queue->entries[NO_SLOT] = (struct event_entry){.event.at_ns = INT64_MAX, .arrival = UINT64_MAX};
    queue->wheel.bucket_mask = FIRST_BUCKETS - 1;
    queue->wheel.width_log2 = FIRST_WIDTH_LOG2;
    queue->wheel.steps = -LEAST_STEPS;
    event_queue_clear(queue);
    return queue;
}

void event_queue_free(struct event_queue *queue)
{
    if (!queue)
        return;
    free(queue->entries);
    free(queue->wheel.buckets);
    free(queue->wheel.occupied);
    g_free(queue->heap.slots);
    g_free(queue);
}

void event_queue_clear(struct event_queue *queue)
{
    unfile_all(queue, MIN(queue->wheel.bucket_mask + 1, MOST_BUCKETS_AFTER_CLEAR));
    queue->wheel.steps = MAX(queue->wheel.steps, -LEAST_STEPS);
    queue->now_ns = 0;
    queue->slots_used = 1;
    queue->free_slot = NO_SLOT;
}

void event_queue_copy(struct event_queue *to, const struct event_queue *from)
{
    if (to->slot_capacity < from->slots_used)
        grow_slots(to, from->slots_used);
    memcpy(to->entries, from->entries, from->slots_used * sizeof *to->entries);
    to->slots_used = from->slots_used;
    to->free_slot = from->free_slot;
    to->now_ns = from->now_ns;
    to->arrivals = from->arrivals;
    to->batch = from->batch;
    wheel_copy(&to->wheel, &from->wheel);
    heap_copy(&to->heap, &from->heap);
}

event_id event_queue_push(struct event_queue *queue, struct event event)
{
    g_assert(event.at_ns >= queue->now_ns);
    uint32_t slot = claim_slot(queue);
    uint64_t arrival = ++queue->arrivals;
    queue->entries[slot].event = event;
    queue->entries[slot].arrival = arrival;
    if (G_UNLIKELY(queue->wheel.count > CACHED_EVENTS) &&
        wheel_reaches(&queue->wheel, queue->now_ns, event.at_ns))
        add_to_batch(queue, slot, event.at_ns);
    else
        file_entry(queue, slot, event.at_ns);
    return id_of(arrival, slot);
}

bool event_queue_cancel(struct event_queue *queue, event_id id)
{
    uint32_t slot = id % SLOT_LIMIT;
    if (slot == NO_SLOT || slot >= queue->slots_used)
        return false;
    const struct event_entry *entry = &queue->entries[slot];
    if (!entry->arrival || id_of(entry->arrival, slot) != id)
        return false;
    if (G_UNLIKELY(entry->next == IN_BATCH))
        file_batch(queue);
    if (entry->next == IN_HEAP)
        heap_remove(&queue->heap, queue->entries, slot);
    else
        wheel_remove(&queue->wheel, queue->entries, slot);
    release_slot(queue, slot);
    return true;
}

/* NO_SLOT if the wheel is empty; otherwise *index is the slot's bucket. */
static inline uint32_t earliest_in_wheel(struct event_queue *queue, size_t *index)
{
    struct event_wheel *wheel = &queue->wheel;
    if (G_UNLIKELY(!wheel->count))
        return NO_SLOT;
    *index = wheel_search(wheel, queue->entries, wheel_index(wheel, queue->now_ns));
    return wheel->buckets[*index].first;
}

static inline void hand_over(struct event_queue *queue, uint32_t slot, struct event *out)
{
    /* Field by field: one wide load would stall on the narrower stores of a recent push. */
    const struct event *event = &queue->entries[slot].event;
    out->at_ns = queue->now_ns = event->at_ns;
    out->kind = event->kind;
    out->subject = event->subject;
    release_slot(queue, slot);
}

G_GNUC_NO_INLINE static bool pop_from_anywhere(struct event_queue *queue, int64_t until_ns,
                                               struct event *out)
{
    struct event_entry *entries = queue->entries;
    if (queue->wheel.steps >= 0)
        reshape_wheel(queue);
    if (queue->batch.count)
        file_batch(queue);
    size_t index = 0;
    uint32_t slot = earliest_in_wheel(queue, &index);
    int64_t limit_ns = MIN(entries[slot].event.at_ns, until_ns);
    if (limit_ns >= queue->heap.bound_ns) {
        uint32_t rival = heap_earliest(&queue->heap, entries, limit_ns);
        slot = entry_precedes(entries, rival, slot) ? rival : slot;
    }
    if (slot == NO_SLOT || entries[slot].event.at_ns > until_ns)
        return false;
    if (entries[slot].next == IN_HEAP) {
        heap_remove(&queue->heap, entries, slot);
        queue->wheel.steps += STEPS_PER_HEAP_POP;
    } else {
        wheel_remove_first(&queue->wheel, entries, index, slot);
    }
    hand_over(queue, slot, out);
    return true;
}

bool event_queue_pop(struct event_queue *queue, int64_t until_ns, struct event *out)
{
    size_t index = 0;
    uint32_t slot = earliest_in_wheel(queue, &index);
    int64_t at_ns = queue->entries[slot].event.at_ns;
    if (G_UNLIKELY(at_ns >= queue->heap.bound_ns || at_ns >= queue->batch.earliest_ns ||
                   queue->wheel.steps >= 0))
        return pop_from_anywhere(queue, until_ns, out);
    if (at_ns > until_ns)
        return false;
    wheel_remove_first(&queue->wheel, queue->entries, index, slot);
    hand_over(queue, slot, out);
    return true;
}
