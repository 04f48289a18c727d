/* Runs the event queue and a plain binary heap on the same events, and prints CSV: workload,
 * pending events, and each one's events per CPU second. Fails if their orders differ. */
#include <glib.h>
#include <stdio.h>
#include <time.h>

#include "benchmarks/binary_heap.h"
#include "sim/kernel/random.h"
#include "sim/kernel/time.h"

enum { ROUNDS = 7, EVENTS_PER_ROUND = 1000000 };

struct workload {
    const char *name;
    double mean_delay_ns[2]; /* For even and odd subjects. */
    int64_t timeout_ns;      /* If not 0, each event also re-arms its subject's timer. */
};

/* Subjects below `pending` recur; subject + pending is that subject's timer. */
struct contestant {
    struct workload workload;
    uint32_t pending;
    struct random random;
    struct binary_heap heap;
    struct event_queue *queue;
    event_id *timers;
    uint64_t order_hash;
};

static struct event successor(struct contestant *contestant, struct event event)
{
    contestant->order_hash = 31 * contestant->order_hash + event.subject;
    double mean_ns = contestant->workload.mean_delay_ns[event.subject % 2];
    event.at_ns += (int64_t)(mean_ns * random_exponential(&contestant->random));
    return event;
}

static struct event timer_of(const struct contestant *contestant, struct event event)
{
    event.at_ns += contestant->workload.timeout_ns;
    event.subject += contestant->pending;
    return event;
}

static void run_queue(struct contestant *contestant)
{
    for (int i = 0; i < EVENTS_PER_ROUND; i++) {
        struct event event;
        event_queue_pop(contestant->queue, TIME_NEVER, &event);
        event_queue_push(contestant->queue, successor(contestant, event));
        if (contestant->workload.timeout_ns) {
            event_id *timer = &contestant->timers[event.subject];
            event_queue_cancel(contestant->queue, *timer);
            *timer = event_queue_push(contestant->queue, timer_of(contestant, event));
        }
    }
}

static void run_heap(struct contestant *contestant)
{
    struct binary_heap heap = contestant->heap;
    for (int i = 0; i < EVENTS_PER_ROUND; i++) {
        struct event event = binary_heap_take(&heap, 0);
        binary_heap_push(&heap, successor(contestant, event));
        if (heap.index_of) {
            struct event timer = timer_of(contestant, event);
            binary_heap_take(&heap, heap.index_of[timer.subject]);
            binary_heap_push(&heap, timer);
        }
    }
    contestant->heap = heap;
}

static struct contestant contestant_new(struct workload workload, uint32_t pending)
{
    size_t capacity = 2 * (size_t)pending;
    struct contestant contestant = {
        .workload = workload,
        .pending = pending,
        .random = random_stream(1, 0, 0),
        .heap.items = g_new(struct heap_item, capacity),
        .heap.index_of = workload.timeout_ns ? g_new(size_t, capacity) : NULL,
        .queue = event_queue_new(),
        .timers = g_new(event_id, pending),
    };
    for (uint32_t subject = 0; subject < pending; subject++) {
        struct event start = {.subject = subject}, first = successor(&contestant, start);
        binary_heap_push(&contestant.heap, first);
        event_queue_push(contestant.queue, first);
        if (workload.timeout_ns) {
            struct event timer = timer_of(&contestant, start);
            binary_heap_push(&contestant.heap, timer);
            contestant.timers[subject] = event_queue_push(contestant.queue, timer);
        }
    }
    return contestant;
}

static double events_per_s(void (*run)(struct contestant *), struct contestant *contestant)
{
    clock_t start = clock();
    run(contestant);
    return (double)EVENTS_PER_ROUND * CLOCKS_PER_SEC / (double)(clock() - start);
}

/* They take turns, and each keeps its best round: other load can only slow a round down. */
static bool race(struct workload workload, uint32_t pending)
{
    struct contestant queue = contestant_new(workload, pending), heap = queue;
    double queue_per_s = 0, heap_per_s = 0;
    for (int round = 0; round < ROUNDS; round++) {
        double queue_round = events_per_s(run_queue, &queue);
        double heap_round = events_per_s(run_heap, &heap);
        queue_per_s = MAX(queue_per_s, queue_round);
        heap_per_s = MAX(heap_per_s, heap_round);
    }
    printf("%s,%u,%.0f,%.0f\n", workload.name, pending, queue_per_s, heap_per_s);
    event_queue_free(queue.queue);
    g_free(queue.timers);
    g_free(heap.heap.items);
    g_free(heap.heap.index_of);
    return queue.order_hash == heap.order_hash;
}

int main(void)
{
    const struct workload hold = {"hold", {NS_PER_S, NS_PER_S}, 0};
    const struct workload timeouts = {"timeout mix", {NS_PER_S, NS_PER_S}, 100 * NS_PER_S};
    const struct workload mixed = {
        "mixed scales", {50 * NS_PER_US, 100 * NS_PER_MS}, 86400 * NS_PER_S};
    bool same_order = true;
    for (uint32_t pending = 100; pending <= 1000000; pending *= 100)
        same_order = same_order && race(hold, pending) && race(timeouts, pending);
    for (uint32_t pending = 2; pending <= 200; pending *= 10)
        same_order = same_order && race(mixed, pending);
    if (!same_order)
        g_printerr("The queue and the heap gave events in different orders.\n");
    return !same_order;
}
