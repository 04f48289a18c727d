/* event_queue.h: pending events, earliest first; equal times leave in arrival order.
 * Push, cancel and pop take amortised constant time for most patterns of delays, and logarithmic
 * time at worst. The queue tunes itself, and holds up to 2^28 - 1 events. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

struct event {
    int64_t at_ns;
    uint32_t kind, subject; /* Their meaning is the caller's. */
};
struct event_queue;
typedef uint64_t event_id; /* Never 0, and harmless once stale. */

struct event_queue *event_queue_new(void); /* Grows as needed. */
void event_queue_free(struct event_queue *queue);
/* Empties the queue and winds its time back to 0. Cheap when little is pending. */
void event_queue_clear(struct event_queue *queue);
/* Makes `to` a clone of `from`, ids included. Cheap when little is pending. */
void event_queue_copy(struct event_queue *to, const struct event_queue *from);
/* A time before that of the last event popped is a bug. */
event_id event_queue_push(struct event_queue *queue, struct event event);
/* False if the event is no longer pending, or id is 0. */
bool event_queue_cancel(struct event_queue *queue, event_id id);
/* Moves the earliest event to *out if it is due at or before until_ns. */
bool event_queue_pop(struct event_queue *queue, int64_t until_ns, struct event *out);
