/* A timing wheel takes the near events in constant time. A binary heap takes what the wheel cannot
 * do cheaply: events beyond its reach, and those that would need a long walk along a bucket. The
 * wheel reshapes itself when it wastes effort; its shape affects speed, never order or ids. */
#include "sim/kernel/event_queue.h"

#include <glib.h>
#include <string.h>

enum {
    SLOT_BITS = 28, /* An id is a slot, under the low bits of the event's arrival number. */
    NO_SLOT = 0,    /* Holds a sentinel that is later than any event. */
    IN_HEAP = 1 << SLOT_BITS,
    WORD_BITS = 64,
    FIRST_CAPACITY = 32,
    FIRST_WIDTH_LOG2 = 20,
    SMALL_WHEEL = 256,    /* Buckets */
    CACHED_WHEEL = 16384, /* Buckets that stay in the processor's cache */
    LONGEST_WALK = 12,
    DENSITY_SAMPLE = 64, /* Nearest events, whose spacing sets the width of a bucket */
    /* Effort is counted in steps along a list. */
    HEAP_EFFORT = 8,
    EFFORT_PER_EVENT = 16,
    LEAST_EFFORT = 1024,
};

struct entry {
    struct event event;
    uint64_t arrival; /* 0 while the slot is free. */
    uint32_t next;    /* In its bucket or among the free slots; or IN_HEAP. */
    union {
        uint32_t previous; /* Not kept for the first of a bucket. */
        uint32_t heap_index;
    };
};

struct bucket {
    uint32_t first, last; /* Meaningful only while the bucket's bit in `occupied` is set. */
};

struct storage {
    struct entry *entries;
    uint32_t *heap;
    struct bucket *buckets;
    uint64_t *occupied;
    size_t slot_capacity, bucket_capacity;
};

struct event_queue {
    struct storage storage;
    int64_t now_ns;
    uint64_t arrivals;
    size_t slots_used, free_slot;
    size_t wheel_count, bucket_mask, width_log2;
    /* Only the first heap_ordered are in heap order. The rest wait unsorted until one might be
     * due, because most far timers are cancelled before that. */
    size_t heap_count, heap_ordered;
    int64_t heap_bound_ns; /* Nothing in the heap is earlier. */
    int64_t effort_left;   /* Until the wheel's shape is reconsidered. */
};

static void reserve_slots(struct storage *storage, size_t count)
{
    if (count <= storage->slot_capacity)
        return;
    g_assert(count <= IN_HEAP);
    storage->slot_capacity = MIN(2 * count, IN_HEAP);
    storage->entries = g_renew(struct entry, storage->entries, storage->slot_capacity);
    storage->heap = g_renew(uint32_t, storage->heap, storage->slot_capacity);
}

static void reserve_buckets(struct storage *storage, size_t count)
{
    if (count <= storage->bucket_capacity)
        return;
    storage->bucket_capacity = count;
    storage->buckets = g_renew(struct bucket, storage->buckets, count);
    storage->occupied = g_renew(uint64_t, storage->occupied, count / WORD_BITS);
}

static bool precedes(const struct event_queue *queue, uint32_t slot, uint32_t other_slot)
{
    const struct entry *one = &queue->storage.entries[slot];
    const struct entry *other = &queue->storage.entries[other_slot];
    if (one->event.at_ns != other->event.at_ns)
        return one->event.at_ns < other->event.at_ns;
    return one->arrival < other->arrival;
}

static void heap_place(struct event_queue *queue, size_t index, uint32_t slot)
{
    queue->storage.heap[index] = slot;
    queue->storage.entries[slot].heap_index = (uint32_t)index;
}

static void heap_sift_up(struct event_queue *queue, size_t index, uint32_t slot)
{
    const uint32_t *heap = queue->storage.heap;
    for (; index > 0 && precedes(queue, slot, heap[(index - 1) / 2]); index = (index - 1) / 2)
        heap_place(queue, index, heap[(index - 1) / 2]);
    heap_place(queue, index, slot);
}

static void heap_add(struct event_queue *queue, uint32_t slot)
{
    struct entry *entry = &queue->storage.entries[slot];
    entry->next = IN_HEAP;
    queue->heap_bound_ns = MIN(queue->heap_bound_ns, entry->event.at_ns);
    heap_place(queue, queue->heap_count++, slot);
}

/* Shortens the ordered part by one, closing the hole at index. */
static void heap_close_hole(struct event_queue *queue, size_t index)
{
    const uint32_t *heap = queue->storage.heap;
    size_t end = --queue->heap_ordered;
    for (size_t child = 2 * index + 1; child < end; index = child, child = 2 * index + 1) {
        child += child + 1 < end && precedes(queue, heap[child + 1], heap[child]);
        heap_place(queue, index, heap[child]);
    }
    if (index < end)
        heap_sift_up(queue, index, heap[end]);
}

static inline void heap_remove(struct event_queue *queue, size_t index)
{
    if (index < queue->heap_ordered) {
        heap_close_hole(queue, index);
        index = queue->heap_ordered;
    }
    if (index < --queue->heap_count)
        heap_place(queue, index, queue->storage.heap[queue->heap_count]);
}

static uint32_t heap_earliest(struct event_queue *queue)
{
    const uint32_t *heap = queue->storage.heap;
    for (; queue->heap_ordered < queue->heap_count; queue->heap_ordered++)
        heap_sift_up(queue, queue->heap_ordered, heap[queue->heap_ordered]);
    uint32_t slot = queue->heap_count ? heap[0] : NO_SLOT;
    queue->heap_bound_ns = queue->storage.entries[slot].event.at_ns;
    return slot;
}

static size_t wheel_words(const struct event_queue *queue)
{
    return queue->bucket_mask / WORD_BITS + 1;
}

static size_t bucket_index(const struct event_queue *queue, int64_t at_ns)
{
    return (size_t)(at_ns >> queue->width_log2) & queue->bucket_mask;
}

/* Links the slot into an occupied bucket, in order. False if its place is too far to walk. */
static inline bool bucket_insert(struct event_queue *queue, struct bucket *bucket, uint32_t slot)
{
    struct entry *entries = queue->storage.entries;
    uint32_t before = bucket->last, after = NO_SLOT;
    if (precedes(queue, slot, before)) {
        before = NO_SLOT;
        after = bucket->first;
        for (int steps = 0; precedes(queue, after, slot); steps++) {
            if (steps == LONGEST_WALK)
                return false;
            queue->effort_left--;
            before = after;
            after = entries[after].next;
        }
    }
    entries[slot].previous = before;
    entries[slot].next = after;
    *(before ? &entries[before].next : &bucket->first) = slot;
    *(after ? &entries[after].previous : &bucket->last) = slot;
    return true;
}

static inline bool wheel_add(struct event_queue *queue, uint32_t slot, int64_t at_ns)
{
    int64_t buckets_ahead = (at_ns >> queue->width_log2) - (queue->now_ns >> queue->width_log2);
    if ((size_t)buckets_ahead > queue->bucket_mask)
        return false;
    size_t index = bucket_index(queue, at_ns);
    struct bucket *bucket = &queue->storage.buckets[index];
    uint64_t *word = &queue->storage.occupied[index / WORD_BITS];
    uint64_t bit = UINT64_C(1) << index % WORD_BITS;
    if (!(*word & bit)) {
        *word |= bit;
        *bucket = (struct bucket){slot, slot};
        queue->storage.entries[slot].next = NO_SLOT;
    } else if (!bucket_insert(queue, bucket, slot)) {
        return false;
    }
    queue->wheel_count++;
    return true;
}

static inline void wheel_remove(struct event_queue *queue, size_t index, uint32_t slot)
{
    struct entry *entries = queue->storage.entries;
    struct bucket *bucket = &queue->storage.buckets[index];
    uint32_t after = entries[slot].next;
    if (bucket->first == slot) {
        bucket->first = after;
        queue->storage.occupied[index / WORD_BITS] ^= (uint64_t)!after << index % WORD_BITS;
    } else {
        uint32_t before = entries[slot].previous;
        entries[before].next = after;
        *(after ? &entries[after].previous : &bucket->last) = before;
    }
    queue->wheel_count--;
}

/* The wheel must not be empty. */
static inline size_t wheel_earliest_bucket(struct event_queue *queue)
{
    size_t index = bucket_index(queue, queue->now_ns);
    uint64_t bits = queue->storage.occupied[index / WORD_BITS] >> index % WORD_BITS;
    while (!bits) {
        index = ((index | (WORD_BITS - 1)) + 1) & queue->bucket_mask;
        bits = queue->storage.occupied[index / WORD_BITS];
        queue->effort_left--;
    }
    return index + (size_t)__builtin_ctzll(bits);
}

static inline void file_entry(struct event_queue *queue, uint32_t slot, int64_t at_ns)
{
    if (!wheel_add(queue, slot, at_ns))
        heap_add(queue, slot);
}

static void empty_wheel_and_heap(struct event_queue *queue, size_t bucket_count)
{
    reserve_buckets(&queue->storage, bucket_count);
    queue->bucket_mask = bucket_count - 1;
    memset(queue->storage.occupied, 0, wheel_words(queue) * sizeof(uint64_t));
    queue->wheel_count = queue->heap_count = queue->heap_ordered = 0;
    queue->heap_bound_ns = INT64_MAX;
}

/* The mean gap between the nearest events, which far timers cannot distort. */
static uint64_t near_spacing_ns(const struct event_queue *queue)
{
    size_t by_magnitude[WORD_BITS] = {0}, later = 0;
    for (size_t slot = 1; slot < queue->slots_used; slot++) {
        const struct entry *entry = &queue->storage.entries[slot];
        if (entry->arrival && entry->event.at_ns > queue->now_ns) {
            by_magnitude[g_bit_storage((gulong)(entry->event.at_ns - queue->now_ns))]++;
            later++;
        }
    }
    size_t magnitude = 0, nearer = 0;
    while (nearer < MIN((later + 2) / 3, DENSITY_SAMPLE))
        nearer += by_magnitude[++magnitude];
    return (UINT64_C(1) << magnitude) / MAX(nearer, 1);
}

__attribute__((noinline)) static void reshape_wheel(struct event_queue *queue)
{
    /* Mostly empty buckets make branches predictable, until cache misses cost more than that. */
    size_t pending = queue->wheel_count + queue->heap_count;
    size_t buckets_per_gap = CLAMP(CACHED_WHEEL / (pending + 1), 2, 8);
    size_t bucket_count = (size_t)1 << g_bit_storage(4 * buckets_per_gap * pending | WORD_BITS);
    size_t width_log2 = g_bit_storage(near_spacing_ns(queue) / buckets_per_gap);
    queue->effort_left = LEAST_EFFORT + EFFORT_PER_EVENT * (int64_t)queue->slots_used;
    if (width_log2 == queue->width_log2 && bucket_count == queue->bucket_mask + 1)
        return;
    queue->width_log2 = width_log2;
    empty_wheel_and_heap(queue, bucket_count);
    for (uint32_t slot = 1; slot < queue->slots_used; slot++)
        if (queue->storage.entries[slot].arrival)
            file_entry(queue, slot, queue->storage.entries[slot].event.at_ns);
}

static void release_slot(struct event_queue *queue, uint32_t slot)
{
    queue->storage.entries[slot].arrival = 0;
    queue->storage.entries[slot].next = (uint32_t)queue->free_slot;
    queue->free_slot = slot;
}

struct event_queue *event_queue_new(void)
{
    struct event_queue *queue = g_new0(struct event_queue, 1);
    reserve_slots(&queue->storage, FIRST_CAPACITY);
    queue->storage.entries[NO_SLOT] =
        (struct entry){.event.at_ns = INT64_MAX, .arrival = UINT64_MAX};
    queue->bucket_mask = SMALL_WHEEL - 1;
    queue->width_log2 = FIRST_WIDTH_LOG2;
    event_queue_clear(queue);
    return queue;
}

void event_queue_free(struct event_queue *queue)
{
    if (!queue)
        return;
    g_free(queue->storage.entries);
    g_free(queue->storage.heap);
    g_free(queue->storage.buckets);
    g_free(queue->storage.occupied);
    g_free(queue);
}

void event_queue_clear(struct event_queue *queue)
{
    empty_wheel_and_heap(queue, MIN(queue->bucket_mask + 1, CACHED_WHEEL / 8));
    queue->now_ns = 0;
    queue->slots_used = 1;
    queue->free_slot = NO_SLOT;
    queue->effort_left = MIN(queue->effort_left, LEAST_EFFORT);
}

void event_queue_copy(struct event_queue *to, const struct event_queue *from)
{
    const struct storage *source = &from->storage;
    struct storage storage = to->storage;
    reserve_slots(&storage, from->slots_used);
    reserve_buckets(&storage, from->bucket_mask + 1);
    memcpy(storage.entries, source->entries, from->slots_used * sizeof *storage.entries);
    memcpy(storage.heap, source->heap, from->heap_count * sizeof *storage.heap);
    for (size_t word = 0; word < wheel_words(from); word++) {
        storage.occupied[word] = source->occupied[word];
        for (uint64_t bits = source->occupied[word]; bits; bits &= bits - 1) {
            size_t index = word * WORD_BITS + (size_t)__builtin_ctzll(bits);
            storage.buckets[index] = source->buckets[index];
        }
    }
    *to = *from;
    to->storage = storage;
}

event_id event_queue_push(struct event_queue *queue, struct event event)
{
    g_assert(event.at_ns >= queue->now_ns);
    uint32_t slot = (uint32_t)queue->free_slot;
    if (slot) {
        queue->free_slot = queue->storage.entries[slot].next;
    } else {
        slot = (uint32_t)queue->slots_used++;
        reserve_slots(&queue->storage, queue->slots_used);
    }
    uint64_t arrival = ++queue->arrivals;
    queue->storage.entries[slot].event = event;
    queue->storage.entries[slot].arrival = arrival;
    file_entry(queue, slot, event.at_ns);
    return arrival << SLOT_BITS | slot;
}

bool event_queue_cancel(struct event_queue *queue, event_id id)
{
    uint32_t slot = id % IN_HEAP;
    if (slot == NO_SLOT || slot >= queue->slots_used)
        return false;
    const struct entry *entry = &queue->storage.entries[slot];
    if (!entry->arrival || (entry->arrival << SLOT_BITS | slot) != id)
        return false;
    if (entry->next == IN_HEAP)
        heap_remove(queue, entry->heap_index);
    else
        wheel_remove(queue, bucket_index(queue, entry->event.at_ns), slot);
    release_slot(queue, slot);
    return true;
}

bool event_queue_pop(struct event_queue *queue, int64_t until_ns, struct event *out)
{
    if (G_UNLIKELY(queue->effort_left < 0))
        reshape_wheel(queue);
    const struct entry *entries = queue->storage.entries;
    size_t index = 0;
    uint32_t slot = NO_SLOT;
    if (G_LIKELY(queue->wheel_count)) {
        index = wheel_earliest_bucket(queue);
        slot = queue->storage.buckets[index].first;
    }
    if (G_UNLIKELY(entries[slot].event.at_ns >= queue->heap_bound_ns)) {
        uint32_t rival = heap_earliest(queue);
        slot = precedes(queue, rival, slot) ? rival : slot;
    }
    if (slot == NO_SLOT || entries[slot].event.at_ns > until_ns)
        return false;
    if (G_UNLIKELY(entries[slot].next == IN_HEAP)) {
        heap_remove(queue, 0);
        queue->effort_left -= HEAP_EFFORT;
    } else {
        wheel_remove(queue, index, slot);
    }
    *out = entries[slot].event;
    queue->now_ns = out->at_ns;
    release_slot(queue, slot);
    return true;
}
