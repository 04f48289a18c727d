/* The application: its mirroring wrapper, and reading through to the origin. */
#include "models/client/backoff.h"
#include "models/memcached/cache/state.h"

#define DEFAULT_ORIGIN_TIMEOUT_NS NS_PER_S
#define FIRST_LEASE_WAIT_NS (2 * NS_PER_MS)

/* A client's offset and drift follow from its number, so many clients cost nothing to reset. */
static int64_t read_clock(const struct cache *cache, const struct operation *operation)
{
    const struct network_config *network = cache->world->network;
    int64_t resolution_ns = cache->settings->timestamp_resolution_ns;
    /* The epoch keeps the slowest clock's stamps after the warm copies' 0. */
    int64_t clock_ns =
        NS_PER_YEAR + operation->now_ns + cache->world->hosts[operation->client].clock_offset_ns;
    if (network->clock_skew_ns || cache->settings->clock_drift > 0) {
        struct random own = random_stream(cache->clock_seed, operation->client, 0);
        clock_ns += network_clock_offset_ns(network, &own);
        clock_ns += (int64_t)((2 * random_unit(&own) - 1) * cache->settings->clock_drift *
                              (double)operation->now_ns);
    }
    return resolution_ns == 1 ? clock_ns : clock_ns / resolution_ns;
}

void application_write(struct cache *cache, struct operation *write, enum request_kind kind)
{
    enum copy_state deleted = cache->settings->tombstones ? COPY_TOMBSTONE : COPY_ABSENT;
    write->type = OPERATION_WRITE;
    write->item = (struct copy){read_clock(cache, write),
                                .version = ++record_of(cache, write)->origin_version,
                                .state = kind == REQUEST_SET ? COPY_VALUE : deleted};
}

/* Loads join the origin's queue in the order of time, though their reads may have been run early.
 */
static G_GNUC_NO_INLINE void load(struct cache *cache, struct operation *read)
{
    notify(cache, read, NOTICE_LOAD_ASKED, NO_SERVER);
    if (cache->deployment->config->origin.capacity_per_s == 0)
        application_read_origin(cache, read);
    else if (read->now_ns > cache->world->now_ns)
        operation_defer(cache, read, STEP_LOAD, read->now_ns);
    else
        application_join_origin(cache, read);
}

void application_join_origin(struct cache *cache, struct operation *read)
{
    const struct origin_settings *origin = &cache->deployment->config->origin;
    int64_t turn_ns = backlog_join(&cache->origin_busy_until_ns, read->now_ns,
                                   (int64_t)((double)NS_PER_S / origin->capacity_per_s + 0.5));
    int64_t deadline_ns =
        read->now_ns + (origin->timeout_ns ? origin->timeout_ns : DEFAULT_ORIGIN_TIMEOUT_NS);
    /* Connections are finite, so the backlog of loads that nobody waits for any more is too. */
    cache->origin_busy_until_ns = MIN(turn_ns, deadline_ns + 10 * NS_PER_S);
    if (turn_ns > deadline_ns)
        operation_defer(cache, read, STEP_LOAD_FAILED, deadline_ns);
    else if (operation_is_due(cache, read, STEP_ORIGIN_READ, turn_ns))
        application_read_origin(cache, read);
}

void application_read_origin(struct cache *cache, struct operation *read)
{
    const struct distribution *latency = &cache->deployment->config->origin.latency;
    read->item.version = record_of(cache, read)->origin_version;
    notify(cache, read, NOTICE_ORIGIN_READ, NO_SERVER);
    if (!is_given(latency) ||
        operation_is_due(cache, read, STEP_LOADED,
                         read->now_ns + draw_delay_ns(latency, cache->random)))
        application_loaded(cache, read, true);
}

void application_loaded(struct cache *cache, struct operation *read, bool succeeded)
{
    if (!sender_can_take(cache, read, succeeded ? STEP_LOADED : STEP_LOAD_FAILED))
        return;
    notify(cache, read, succeeded ? NOTICE_LOADED : NOTICE_LOAD_TIMED_OUT, NO_SERVER);
    uint32_t mirrors = cache->settings->leases ? read->mirrors.leased : cache->all_mirrors;
    if (!succeeded || !mirrors)
        return;
    struct operation *fill = operation_after(cache, read, OPERATION_FILL, mirrors);
    /* Stamped now, however old the value has grown on its way. */
    fill->item =
        (struct copy){read_clock(cache, fill), .version = read->item.version, .state = COPY_VALUE};
    FOR_EACH_MIRROR (mirror, read->mirrors.leased)
        fill->requests[mirror].token = read->requests[mirror].token;
    operation_start(cache, fill, fill->now_ns);
}

static G_GNUC_NO_INLINE void repair(struct cache *cache, const struct operation *read,
                                    const struct copy *winner)
{
    uint32_t behind = 0;
    FOR_EACH_MIRROR (mirror, operation_successes(read)) {
        const struct copy *seen = &read->requests[mirror].seen;
        behind |= (uint32_t)(copy_is_blank(seen) || seen->timestamp < winner->timestamp) << mirror;
    }
    if (!behind)
        return;
    struct operation *mend = operation_after(cache, read, OPERATION_REPAIR, behind);
    mend->item = *winner;
    operation_start(cache, mend, mend->now_ns);
}

static G_GNUC_NO_INLINE void look_again(struct cache *cache, const struct operation *read)
{
    struct operation *again = operation_after(cache, read, OPERATION_READ, cache->all_mirrors);
    again->lease_waits = read->lease_waits + 1;
    cache->alone_until_ns = 0;
    operation_start(cache, again,
                    read->now_ns + backoff_ns(FIRST_LEASE_WAIT_NS, NS_PER_S, read->lease_waits));
}

static G_GNUC_NO_INLINE void discard_copies(struct cache *cache, const struct operation *read)
{
    struct operation *discard = operation_after(cache, read, OPERATION_DISCARD, cache->all_mirrors);
    discard->item = (struct copy){.state = COPY_ABSENT};
    operation_start(cache, discard, discard->now_ns);
}

static void conclude_read(struct cache *cache, struct operation *read)
{
    uint32_t reached = operation_successes(read);
    struct verdict verdict = read_verdict(cache->settings, read, reached);
    bool waits = read_waits(read, verdict, reached);
    cache->hooks.read_concluded(cache->hooks.context, read, verdict, waits);
    if (verdict.kind == VERDICT_HIT) {
        if (cache->settings->read_repair)
            repair(cache, read, &read->requests[verdict.mirror].seen);
    } else if (verdict.kind == VERDICT_CONFLICT) {
        discard_copies(cache, read);
    } else if (waits) {
        look_again(cache, read);
    } else {
        load(cache, read);
    }
}

void application_conclude(struct cache *cache, struct operation *operation)
{
    if (operation->type == OPERATION_READ) {
        conclude_read(cache, operation);
        return;
    }
    cache->hooks.concluded(cache->hooks.context, operation);
    if (operation->type == OPERATION_DISCARD)
        load(cache, operation);
    else if (G_UNLIKELY(cache->owed_deletes) && operation->type == OPERATION_WRITE &&
             operation->item.state != COPY_VALUE)
        relay_log_delete(cache, operation);
}
