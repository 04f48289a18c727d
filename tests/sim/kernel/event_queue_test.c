#include "sim/kernel/event_queue.h"

#include <glib.h>

#include "sim/kernel/random.h"
#include "sim/kernel/time.h"
#include "tests/support/check.h"

enum { MOST_PUSHES = 200000 };

/* The queue beside a plain reference: a balanced tree of the pending events. */
struct trial {
    struct event_queue *queue, *spare;
    GTree *pending;
    struct event events[MOST_PUSHES]; /* By subject, which is the order of arrival. */
    event_id ids[MOST_PUSHES];
    uint32_t pushes;
    int64_t now_ns;
    struct random random;
};

static int compare_events(const void *left, const void *right)
{
    const struct event *one = left, *other = right;
    if (one->at_ns != other->at_ns)
        return one->at_ns < other->at_ns ? -1 : 1;
    return (int)one->subject - (int)other->subject;
}

/* `scales` has a bit set for each kind of delay in use. */
static void push_both(struct trial *trial, uint32_t scales)
{
    static const int64_t means_ns[] = {0, 3, 50 * NS_PER_US, 100 * NS_PER_MS, 86400 * NS_PER_S};
    uint32_t scale;
    do
        scale = random_below(&trial->random, G_N_ELEMENTS(means_ns));
    while (!(scales >> scale & 1));
    double spread = random_chance(&trial->random, 0.2) ? 1 : random_exponential(&trial->random);
    int64_t at_ns = trial->now_ns + (int64_t)(spread * (double)means_ns[scale]);
    struct event *event = &trial->events[trial->pushes];
    *event = (struct event){at_ns, scale, trial->pushes};
    trial->ids[trial->pushes++] = event_queue_push(trial->queue, *event);
    g_tree_insert(trial->pending, event, event);
}

static bool pop_both(struct trial *trial, int64_t until_ns)
{
    GTreeNode *first = g_tree_node_first(trial->pending);
    const struct event *expected = first ? g_tree_node_key(first) : NULL;
    struct event popped;
    bool due = expected && expected->at_ns <= until_ns;
    assert_int_equal(event_queue_pop(trial->queue, until_ns, &popped), due);
    if (due) {
        assert_memory_equal(&popped, expected, sizeof popped);
        trial->now_ns = expected->at_ns;
        g_tree_remove(trial->pending, expected);
    }
    return due;
}

static void cancel_both(struct trial *trial, uint32_t among_latest)
{
    uint32_t back = random_below(&trial->random, MIN(among_latest, trial->pushes));
    uint32_t subject = trial->pushes - 1 - back;
    assert_int_equal(event_queue_cancel(trial->queue, trial->ids[subject]),
                     g_tree_remove(trial->pending, &trial->events[subject]));
}

static void continue_on_copy(struct trial *trial)
{
    struct event_queue *original = trial->queue;
    event_queue_copy(trial->spare, original);
    trial->queue = trial->spare;
    trial->spare = original;
    event_queue_clear(original);
}

static void random_operation(struct trial *trial, uint32_t scales, uint32_t size)
{
    uint32_t choice = random_below(&trial->random, 10000);
    if (choice < 1) {
        event_queue_clear(trial->queue);
        g_tree_remove_all(trial->pending);
        trial->now_ns = 0;
    } else if (choice < 30) {
        continue_on_copy(trial);
    } else if (choice < 2000) {
        cancel_both(trial, 2 * size);
    } else if (choice < 3000) {
        pop_both(trial, trial->now_ns + NS_PER_US);
    } else if (choice < 5000 || (uint32_t)g_tree_nnodes(trial->pending) > size) {
        pop_both(trial, TIME_NEVER);
    } else {
        push_both(trial, scales);
    }
}

static struct trial *start_trial(uint64_t seed)
{
    struct trial *trial = g_new0(struct trial, 1);
    trial->queue = event_queue_new();
    trial->spare = event_queue_new();
    trial->pending = g_tree_new(compare_events);
    trial->random = random_stream(seed, 0, 0);
    push_both(trial, 1);
    return trial;
}

static void drain_and_free(struct trial *trial)
{
    while (pop_both(trial, TIME_NEVER))
        continue;
    event_queue_free(trial->queue);
    event_queue_free(trial->spare);
    g_tree_destroy(trial->pending);
    g_free(trial);
}

static void matches_reference_under_random_operations(void **state G_GNUC_UNUSED)
{
    for (uint32_t seed = 1; seed <= 62; seed++) {
        struct trial *trial = start_trial(seed);
        for (uint32_t phase = 1; phase <= 2; phase++) {
            uint32_t size = 1U << random_below(&trial->random, 13);
            while (trial->pushes < phase * 10000)
                random_operation(trial, 1 + seed * phase % 31, size);
        }
        drain_and_free(trial);
    }
}

static void matches_reference_when_too_large_for_the_cache(void **state G_GNUC_UNUSED)
{
    const uint32_t hops = 1U << 2;
    struct trial *trial = start_trial(1);
    while (trial->pushes < MOST_PUSHES / 2)
        push_both(trial, hops);
    while (trial->pushes < MOST_PUSHES) {
        push_both(trial, hops);
        if (random_chance(&trial->random, 0.02))
            cancel_both(trial, 50);
        else
            pop_both(trial, TIME_NEVER);
        if (trial->pushes % 10000 == 0)
            continue_on_copy(trial);
    }
    drain_and_free(trial);
}

static void stale_ids_cancel_nothing(void **state G_GNUC_UNUSED)
{
    struct event_queue *queue = event_queue_new();
    event_id cleared = event_queue_push(queue, (struct event){5, 1, 0});
    event_queue_clear(queue);
    event_id cancelled = event_queue_push(queue, (struct event){5, 2, 0});
    assert_true(event_queue_cancel(queue, cancelled));
    event_queue_push(queue, (struct event){TIME_NEVER, 3, 0});
    assert_false(event_queue_cancel(queue, cleared));
    assert_false(event_queue_cancel(queue, cancelled));
    assert_false(event_queue_cancel(queue, 0));
    struct event event;
    assert_false(event_queue_pop(queue, TIME_NEVER - 1, &event));
    assert_true(event_queue_pop(queue, TIME_NEVER, &event));
    assert_int_equal(event.kind, 3);
    assert_false(event_queue_pop(queue, INT64_MAX, &event));
    event_queue_free(queue);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(matches_reference_under_random_operations),
        cmocka_unit_test(matches_reference_when_too_large_for_the_cache),
        cmocka_unit_test(stale_ids_cancel_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
