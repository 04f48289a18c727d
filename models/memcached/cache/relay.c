/* Logs of writes that are still owed to a server, and are tried until they arrive: what a server
 * passes on to its pair, and the deletes that a client has missed. */
#include "models/memcached/cache/state.h"

#define FORWARD_RETRY_NS NS_PER_S

/* Leaves out the tries that are sure to fail, since nothing changes until some fault does. */
static int64_t next_try_ns(struct cache *cache, const struct operation *failed, int64_t interval_ns)
{
    uint32_t peer = failed->requests[__builtin_ctz(failed->mirrors.round)].server;
    bool out_of_reach = cache->world->hosts[peer].process == PROCESS_CRASHED ||
                        !request_can_pass(cache->world, failed->client, peer);
    int64_t change_ns = out_of_reach ? cache_next_fault_ns(cache) : failed->now_ns;
    return failed->now_ns + ((change_ns - failed->now_ns) / interval_ns + 1) * interval_ns;
}

static void try_again(struct cache *cache, const struct operation *failed, int64_t interval_ns)
{
    int64_t at_ns = next_try_ns(cache, failed, interval_ns);
    if (at_ns >= TIME_NEVER)
        return;
    struct operation *retry = operation_after(cache, failed, failed->type, failed->mirrors.round);
    retry->item = failed->item;
    operation_start(cache, retry, at_ns);
}

void relay_end_replay(struct cache *cache, const struct operation *replay)
{
    cache->owed_deletes[replay->key] &= ~(replay->mirrors.round | replay->mirrors.unsent);
}

void relay_conclude(struct cache *cache, const struct operation *operation)
{
    bool failed = !operation_successes(operation);
    if (operation->type == OPERATION_FORWARD) {
        /* A later write takes its place. */
        if (failed && operation->item.version == record_of(cache, operation)->origin_version)
            try_again(cache, operation, FORWARD_RETRY_NS);
    } else if (failed) {
        try_again(cache, operation, cache->settings->replay_deletes_ns);
    } else {
        relay_end_replay(cache, operation);
    }
}

void relay_log_delete(struct cache *cache, const struct operation *delete)
{
    FOR_EACH_MIRROR (mirror, cache->all_mirrors & ~cache->owed_deletes[delete->key]) {
        if (operation_successes(delete) >> mirror & 1 &&
            delete->requests[mirror].server == route_home(cache, delete, mirror))
            continue;
        cache->owed_deletes[delete->key] |= 1U << mirror;
        struct operation *replay = operation_after(cache, delete, OPERATION_REPLAY, 1U << mirror);
        replay->item = (struct copy){.version = delete->item.version, .state = COPY_ABSENT};
        /* As an event, since it must not run ahead of the key's other steps. */
        operation_defer(cache, replay, STEP_SEND,
                        delete->now_ns + cache->settings->replay_deletes_ns);
    }
}
