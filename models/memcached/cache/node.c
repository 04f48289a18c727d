/* What a server does with a request. */
#include "models/memcached/cache/state.h"

static void serve_read(struct cache *cache, struct exchange *read, uint32_t mirror, bool fails)
{
    struct leg *leg = &read->legs[mirror];
    /* Even a failing read is looked at, since a second draw of the errors may let it through. */
    leg->seen = *contents_look(&cache->contents, leg->index, read->now_ns);
    if (cache->key_weights && leg->seen.cause)
        read->key_weight = errors_key_weight(cache, read);
    if (cache->settings->leases && copy_is_fillable(&leg->seen) && !fails) {
        struct copy lease = {.version = ++cache->lease_tokens, .state = COPY_LEASE};
        if (leg->seen.state == COPY_TOMBSTONE)
            lease.timestamp = leg->seen.timestamp;
        contents_store(&cache->contents, leg->index, lease, read->now_ns);
        leg->token = lease.version;
        read->mirrors.leased |= 1U << mirror;
    }
}

static bool accepts(struct cache *cache, const struct exchange *exchange, uint32_t mirror)
{
    const struct leg *leg = &exchange->legs[mirror];
    bool by_lease = exchange->errand == ERRAND_FILL && cache->settings->leases;
    if (!by_lease && exchange->errand < ERRAND_REPAIR)
        return true;
    const struct copy *held = contents_look(&cache->contents, leg->index, exchange->now_ns);
    if (by_lease)
        return held->state == COPY_LEASE && held->version == leg->token;
    return held->timestamp < exchange->item.timestamp ||
           (copy_is_blank(held) && exchange->errand == ERRAND_REPAIR);
}

static void forward(struct cache *cache, const struct exchange *exchange, uint32_t from_mirror)
{
    FOR_EACH_MIRROR (mirror, cache->all_mirrors & ~(1U << from_mirror)) {
        struct exchange *copy = exchange_new(cache, exchange, ERRAND_FORWARD, 1U << mirror);
        copy->client = exchange->legs[from_mirror].server;
        copy->began_ns = exchange->now_ns;
        copy->item = exchange->item;
        exchange_start(cache, copy,
                       exchange->now_ns +
                           draw_delay_ns(&cache->settings->replication_lag, cache->random));
    }
}

static void serve_write(struct cache *cache, const struct exchange *exchange, uint32_t mirror)
{
    const struct leg *leg = &exchange->legs[mirror];
    if (!accepts(cache, exchange, mirror))
        return;
    contents_store(&cache->contents, leg->index, exchange->item, exchange->now_ns);
    if (exchange->item.version < versions_of(cache, exchange)->finished)
        oracle_outdate(contents_copy(&cache->contents, leg->index), CAUSE_RACE, exchange->now_ns);
    remember(cache, exchange,
             exchange->item.state == COPY_VALUE ? HAPPENED_STORE : HAPPENED_REMOVAL, leg->server);
    if (cache->replicates && exchange->errand != ERRAND_FORWARD)
        forward(cache, exchange, mirror);
}

/* Several requests under way may ask for it, or their client may have restarted since. */
static void flush_once(struct cache *cache, const struct exchange *exchange, uint32_t server)
{
    struct node_health *health = route_health(cache, exchange, server);
    if (!health || !health->failed_since_flush)
        return;
    health->failed_since_flush = false;
    contents_flush(&cache->contents, server);
    remember(cache, exchange, HAPPENED_FLUSH, server);
}

void node_serve(struct cache *cache, struct exchange *exchange, uint32_t mirrors)
{
    FOR_EACH_MIRROR (mirror, mirrors) {
        uint32_t server = exchange->legs[mirror].server;
        bool fails = exchange->mirrors.errors >> mirror & 1;
        if (cache->world->hosts[server].process == PROCESS_CRASHED) {
            exchange->mirrors.answered &= ~(1U << mirror);
            continue;
        }
        if (exchange->mirrors.flushes >> mirror & 1 && !fails)
            flush_once(cache, exchange, server);
        if (exchange->errand == ERRAND_READ)
            serve_read(cache, exchange, mirror, fails);
        else if (!fails)
            serve_write(cache, exchange, mirror);
    }
}
