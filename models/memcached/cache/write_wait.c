/* Writes that return to the application before every mirror has replied. */
#include "models/memcached/cache/state.h"

/* Whether the kernel takes a request, which is all that a client learns if it asks for no reply. */
static bool is_handed_over(const struct cache *cache, const struct operation *operation,
                           uint32_t mirror, enum trip_end end)
{
    if (end == TRIP_REFUSED || cache->deployment->client.timeout_ns == TIMEOUT_IDEAL)
        return end == TRIP_ANSWERED;
    return !(operation->mirrors.unconnected >> mirror & 1);
}

static int64_t wait_for_none(const struct cache *cache, struct operation *operation,
                             const struct trip *trips)
{
    struct progress *mirrors = &operation->mirrors;
    int64_t ended_ns = operation->now_ns;
    FOR_EACH_MIRROR (mirror, mirrors->round) {
        if (is_handed_over(cache, operation, mirror, trips[mirror].end))
            mirrors->unconfirmed |= 1U << mirror;
        else
            ended_ns = MAX(ended_ns, trips[mirror].ended_ns);
    }
    mirrors->answered |= mirrors->unconfirmed;
    mirrors->timed_out &= ~mirrors->unconfirmed;
    return ended_ns;
}

static uint32_t first_to_reply(uint32_t mirrors, const struct trip *trips)
{
    uint32_t first = (uint32_t)__builtin_ctz(mirrors);
    FOR_EACH_MIRROR (mirror, mirrors)
        first = trips[mirror].ended_ns < trips[first].ended_ns ? mirror : first;
    return first;
}

/* A write that too few mirrors confirm is waited for to its end. */
static void wait_for_some(struct cache *cache, struct operation *write, const struct trip *trips,
                          int needed)
{
    uint32_t coming = operation_successes(write) & write->mirrors.round;
    uint32_t confirmed = operation_successes(write) & ~coming;
    int64_t at_ns = write->now_ns;
    while (__builtin_popcount(confirmed) < needed) {
        if (!coming)
            return;
        uint32_t mirror = first_to_reply(coming, trips);
        coming &= ~(1U << mirror);
        confirmed |= 1U << mirror;
        at_ns = trips[mirror].ended_ns;
    }
    write->mirrors.unconfirmed = write->mirrors.attempted & ~confirmed;
    if (write->mirrors.unconfirmed)
        operation_defer(cache, operation_fork(cache, write, OPERATION_EARLY_RETURN), STEP_RETURN,
                        at_ns);
}

int64_t write_wait_shorten(struct cache *cache, struct operation *operation,
                           const struct trip *trips, int64_t ended_ns)
{
    enum write_wait wait = cache->deployment->client.writes;
    if (wait == WRITES_NONE)
        return operation_stores(operation->type) && !operation_is_relayed(operation->type)
                   ? wait_for_none(cache, operation, trips)
                   : ended_ns;
    if (operation->type == OPERATION_WRITE && !operation->mirrors.unconfirmed)
        wait_for_some(cache, operation, trips,
                      wait == WRITES_FIRST ? 1 : (int)cache->mirrors / 2 + 1);
    return ended_ns;
}
