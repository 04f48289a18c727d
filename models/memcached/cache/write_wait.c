/* Writes that return to the application before every mirror has replied. */
#include "models/memcached/cache/state.h"

/* All that a client learns if it asks for no reply is whether its kernel takes the request. That
 * needs a connection, but not a server that answers. */
static int64_t wait_for_none(const struct cache *cache, struct operation *operation,
                             const int64_t *ends_ns)
{
    struct progress *mirrors = &operation->mirrors;
    bool sees_silence = cache->deployment->client.timeout_ns == TIMEOUT_IDEAL;
    uint32_t taken =
        (mirrors->answered | (sees_silence ? 0 : mirrors->timed_out)) & ~mirrors->unconnected;
    int64_t ended_ns = operation->now_ns;
    FOR_EACH_MIRROR (mirror, mirrors->round & ~taken)
        ended_ns = MAX(ended_ns, ends_ns[mirror]);
    mirrors->unconfirmed |= mirrors->round & taken;
    mirrors->answered |= mirrors->unconfirmed;
    mirrors->timed_out &= ~mirrors->unconfirmed;
    return ended_ns;
}

static uint32_t first_to_reply(uint32_t mirrors, const int64_t *ends_ns)
{
    uint32_t first = (uint32_t)__builtin_ctz(mirrors);
    FOR_EACH_MIRROR (mirror, mirrors)
        first = ends_ns[mirror] < ends_ns[first] ? mirror : first;
    return first;
}

/* A write that too few mirrors confirm is waited for to its end. */
static void wait_for_some(struct cache *cache, struct operation *write, const int64_t *ends_ns,
                          int needed)
{
    uint32_t coming = operation_successes(write) & write->mirrors.round;
    uint32_t confirmed = operation_successes(write) & ~coming;
    int64_t at_ns = write->now_ns;
    while (__builtin_popcount(confirmed) < needed) {
        if (!coming)
            return;
        uint32_t mirror = first_to_reply(coming, ends_ns);
        coming &= ~(1U << mirror);
        confirmed |= 1U << mirror;
        at_ns = ends_ns[mirror];
    }
    write->mirrors.unconfirmed = write->mirrors.attempted & ~confirmed;
    if (write->mirrors.unconfirmed)
        operation_defer(cache, operation_fork(cache, write, OPERATION_EARLY_RETURN), STEP_RETURN,
                        at_ns);
}

int64_t write_wait_shorten(struct cache *cache, struct operation *operation, const int64_t *ends_ns,
                           int64_t ended_ns)
{
    enum write_wait wait = cache->deployment->client.writes;
    if (wait == WRITES_NONE)
        return operation_stores(operation->type) && !operation_is_relayed(operation->type)
                   ? wait_for_none(cache, operation, ends_ns)
                   : ended_ns;
    if (operation->type == OPERATION_WRITE && !operation->mirrors.unconfirmed)
        wait_for_some(cache, operation, ends_ns,
                      wait == WRITES_FIRST ? 1 : (int)cache->mirrors / 2 + 1);
    return ended_ns;
}
