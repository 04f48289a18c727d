/* What a server does with a request. */
#include "models/memcached/cache/state.h"
#include "sim/world/faults.h"

enum { WARMTH_BLOCK_READS = 1000 };

static G_GNUC_NO_INLINE void count_warmth(struct cache *cache, uint32_t server, bool hits)
{
    struct warmth *warmth = &cache->warmths[server];
    warmth->hits += hits;
    if (++warmth->reads == WARMTH_BLOCK_READS)
        *warmth = (struct warmth){.is_warm = warmth->hits >=
                                             cache->settings->warm_hit_rate * WARMTH_BLOCK_READS};
}

static G_GNUC_NO_INLINE void grant_lease(struct cache *cache, struct operation *read,
                                         uint32_t mirror)
{
    struct mirror_request *request = &read->requests[mirror];
    struct copy lease = {.version = ++cache->lease_tokens, .state = COPY_LEASE};
    if (request->seen.state == COPY_TOMBSTONE)
        lease.timestamp = request->seen.timestamp;
    contents_store(&cache->contents, request->copy, lease, read->now_ns);
    request->token = lease.version;
    read->mirrors.leased |= 1U << mirror;
}

static void serve_read(struct cache *cache, struct operation *read, uint32_t mirror)
{
    struct mirror_request *request = &read->requests[mirror];
    const struct copy *copy = contents_look(&cache->contents, request->copy, read->now_ns);
    request->seen = *copy;
    if (G_UNLIKELY(cache->warmths))
        count_warmth(cache, request->server, copy->state == COPY_VALUE);
    if (copy_is_fillable(copy) && cache->settings->leases && !(read->mirrors.errors >> mirror & 1))
        grant_lease(cache, read, mirror);
}

static bool accepts(struct cache *cache, const struct operation *operation, uint32_t mirror)
{
    const struct mirror_request *request = &operation->requests[mirror];
    bool by_lease = operation->type == OPERATION_FILL && cache->settings->leases;
    if (!by_lease && !operation_is_conditional(operation->type))
        return true;
    const struct copy *held = contents_look(&cache->contents, request->copy, operation->now_ns);
    if (by_lease)
        return held->state == COPY_LEASE && held->version == request->token;
    return held->timestamp < operation->item.timestamp ||
           (copy_is_blank(held) && operation->type == OPERATION_REPAIR);
}

static G_GNUC_NO_INLINE void forward(struct cache *cache, const struct operation *operation,
                                     uint32_t from_mirror)
{
    FOR_EACH_MIRROR (mirror, cache->all_mirrors & ~(1U << from_mirror)) {
        struct operation *copy = operation_after(cache, operation, OPERATION_FORWARD, 1U << mirror);
        copy->client = operation->requests[from_mirror].server;
        copy->began_ns = operation->now_ns;
        copy->item = operation->item;
        operation_start(cache, copy,
                        operation->now_ns +
                            draw_delay_ns(&cache->settings->replication_lag, cache->random));
    }
}

static G_GNUC_NO_INLINE void serve_write(struct cache *cache, const struct operation *operation,
                                         uint32_t mirror)
{
    const struct mirror_request *request = &operation->requests[mirror];
    if (!accepts(cache, operation, mirror))
        return;
    contents_store(&cache->contents, request->copy, operation->item, operation->now_ns);
    cache->hooks.stored(cache->hooks.context, operation, mirror);
    if (cache->replicates && operation->type != OPERATION_FORWARD)
        forward(cache, operation, mirror);
}

/* Several requests under way may ask for it, or their client may have restarted since. */
static void flush_once(struct cache *cache, const struct operation *operation, uint32_t server)
{
    struct node_health *health = route_health(cache, operation, server);
    if (!health || !health->has_failed)
        return;
    health->has_failed = false;
    contents_flush(&cache->contents, server);
    notify(cache, operation, NOTICE_FLUSH, server);
}

/* Returns the mirrors whose servers are up, once those that were asked to have emptied themselves.
 */
static G_GNUC_NO_INLINE uint32_t admit(struct cache *cache, struct operation *operation,
                                       uint32_t mirrors)
{
    FOR_EACH_MIRROR (mirror, mirrors) {
        uint32_t server = operation->requests[mirror].server;
        if (cache->world->hosts[server].process == PROCESS_CRASHED) {
            operation->mirrors.answered &= ~(1U << mirror);
            mirrors &= ~(1U << mirror);
        } else if ((operation->mirrors.flushes & ~operation->mirrors.errors) >> mirror & 1) {
            flush_once(cache, operation, server);
        }
    }
    return mirrors;
}

void node_serve(struct cache *cache, struct operation *operation, uint32_t mirrors)
{
    if (faults_in_force(cache->world) || operation->mirrors.flushes)
        mirrors = admit(cache, operation, mirrors);
    if (operation->type == OPERATION_READ) {
        FOR_EACH_MIRROR (mirror, mirrors)
            serve_read(cache, operation, mirror);
    } else if (operation_stores(operation->type)) {
        FOR_EACH_MIRROR (mirror, mirrors & ~operation->mirrors.errors)
            serve_write(cache, operation, mirror);
    }
}
