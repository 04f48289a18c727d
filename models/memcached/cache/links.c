/* The servers' links, each way a queue that items hold for their size. Like a server's own queue,
 * it is kept in the order of sending. */
#include "models/memcached/cache/state.h"

static bool carries_item(const struct cache *cache, const struct operation *operation,
                         uint32_t mirror)
{
    if (operation_stores(operation->type))
        return operation->item.state == COPY_VALUE;
    return operation->type == OPERATION_READ && !(operation->mirrors.errors >> mirror & 1) &&
           contents_hold_value(&cache->contents, operation->requests[mirror].copy,
                               operation->now_ns);
}

struct trip link_carry(struct cache *cache, const struct operation *operation, uint32_t mirror,
                       const struct request *request, struct trip trip)
{
    if (trip.served_ns >= TIME_NEVER || !carries_item(cache, operation, mirror))
        return trip;
    bool is_inbound = operation_stores(operation->type);
    struct link *link = &cache->links[request->server];
    int64_t *busy_until_ns = is_inbound ? &link->inbound_until_ns : &link->outbound_until_ns;
    int64_t transfer_ns = memcached_transfer_ns(cache->settings), delay_ns = transfer_ns;
    /* One that a fault holds up takes no place in the queue of today. */
    if (request_can_pass(cache->world, request->client, request->server)) {
        int64_t ready_ns =
            MAX(request->sent_ns, cache->world->hosts[request->server].busy_until_ns);
        if (*busy_until_ns - ready_ns > LONGEST_BACKLOG_NS)
            return (struct trip){TIME_NEVER, trip.ended_ns,
                                 trip.end == TRIP_ANSWERED ? TRIP_REFUSED : trip.end};
        delay_ns = backlog_join(busy_until_ns, ready_ns, transfer_ns) - ready_ns;
    }
    trip.served_ns += is_inbound ? delay_ns : 0;
    trip.ended_ns += trip.end == TRIP_ANSWERED ? delay_ns : 0;
    if (request->timeout_ns != TIMEOUT_IDEAL &&
        trip.ended_ns - request->sent_ns > request->timeout_ns)
        return (struct trip){trip.served_ns, request->sent_ns + request->timeout_ns,
                             TRIP_TIMED_OUT};
    return trip;
}
