/* The application: its mirroring wrapper, and reading through to the origin. */
#include "models/memcached/cache/state.h"

#define DEFAULT_ORIGIN_TIMEOUT_NS NS_PER_S
/* A reader that finds another's lease looks again, and in the end loads the value itself. */
#define FIRST_LEASE_WAIT_NS (2 * NS_PER_MS)
enum { MOST_LEASE_WAITS = 10 };

/* A client's offset and drift follow from its number, so many clients cost nothing to reset. */
static int64_t read_clock(const struct cache *cache, const struct exchange *exchange)
{
    const struct network_config *network = cache->world->network;
    int64_t resolution_ns = cache->settings->timestamp_resolution_ns;
    /* The epoch keeps the slowest clock's stamps after the warm copies' 0. */
    int64_t clock_ns =
        NS_PER_YEAR + exchange->now_ns + cache->world->hosts[exchange->client].clock_offset_ns;
    if (network->clock_skew_ns || cache->settings->clock_drift > 0) {
        struct random own = random_stream(cache->clock_seed, exchange->client, 0);
        clock_ns += network_clock_offset_ns(network, &own);
        clock_ns += (int64_t)((2 * random_unit(&own) - 1) * cache->settings->clock_drift *
                              (double)exchange->now_ns);
    }
    return resolution_ns == 1 ? clock_ns : clock_ns / resolution_ns;
}

void application_begin(struct cache *cache, struct exchange *exchange, enum request_kind kind)
{
    struct key_versions *versions = versions_of(cache, exchange);
    if (kind == REQUEST_GET) {
        exchange->due_version = versions->finished;
        return;
    }
    enum copy_state deleted = cache->settings->tombstones ? COPY_TOMBSTONE : COPY_ABSENT;
    exchange->errand = ERRAND_WRITE;
    exchange->item = (struct copy){read_clock(cache, exchange), .version = ++versions->origin,
                                   .state = kind == REQUEST_SET ? COPY_VALUE : deleted};
    remember(cache, exchange, kind == REQUEST_SET ? HAPPENED_SET : HAPPENED_DELETE, 0);
}

static void complete(struct cache *cache, const struct exchange *exchange)
{
    if (exchange->stands_for == 0)
        return;
    oracle_score_latency(&cache->oracle, exchange->stands_for,
                         exchange->now_ns - exchange->began_ns);
    cache->incomplete--;
}

static void load(struct cache *cache, struct exchange *read)
{
    const struct origin_settings *origin = &cache->deployment->config->origin;
    if (read->stands_for > 0)
        oracle_score_origin_load(&cache->oracle, read->now_ns);
    if (origin->capacity_per_s == 0) {
        application_read_origin(cache, read);
        return;
    }
    int64_t turn_ns = backlog_join(&cache->origin_busy_until_ns, read->now_ns,
                                   (int64_t)((double)NS_PER_S / origin->capacity_per_s + 0.5));
    int64_t deadline_ns =
        read->now_ns + (origin->timeout_ns ? origin->timeout_ns : DEFAULT_ORIGIN_TIMEOUT_NS);
    /* Connections are finite, so the backlog of loads that nobody waits for any more is too. */
    cache->origin_busy_until_ns = MIN(turn_ns, deadline_ns + 10 * NS_PER_S);
    if (turn_ns > deadline_ns)
        exchange_defer(cache, read, STEP_LOAD_FAILED, deadline_ns);
    else if (exchange_is_due(cache, read, STEP_ORIGIN_READ, turn_ns))
        application_read_origin(cache, read);
}

void application_read_origin(struct cache *cache, struct exchange *read)
{
    const struct distribution *latency = &cache->deployment->config->origin.latency;
    read->item.version = versions_of(cache, read)->origin;
    remember(cache, read, HAPPENED_LOAD, 0);
    if (!is_given(latency) || exchange_is_due(cache, read, STEP_LOADED,
                                              read->now_ns + draw_delay_ns(latency, cache->random)))
        application_loaded(cache, read, true);
}

void application_loaded(struct cache *cache, struct exchange *read, bool succeeded)
{
    if (!sender_can_take(cache, read, succeeded ? STEP_LOADED : STEP_LOAD_FAILED))
        return;
    if (!succeeded)
        cache->oracle.origin_errors += cache->oracle.history_weight * read->stands_for;
    complete(cache, read);
    uint32_t mirrors = cache->settings->leases ? read->mirrors.leased : cache->all_mirrors;
    if (!succeeded || !mirrors)
        return;
    struct exchange *fill = exchange_new(cache, read, ERRAND_FILL, mirrors);
    fill->favours_loss = read->favours_loss;
    /* Stamped now, however old the value has grown on its way. */
    fill->item =
        (struct copy){read_clock(cache, fill), .version = read->item.version, .state = COPY_VALUE};
    FOR_EACH_MIRROR (mirror, read->mirrors.leased)
        fill->legs[mirror].token = read->legs[mirror].token;
    exchange_start(cache, fill, fill->now_ns);
}

static void repair(struct cache *cache, const struct exchange *read, const struct copy *winner)
{
    uint32_t behind = 0;
    FOR_EACH_MIRROR (mirror, successes(read)) {
        const struct copy *seen = &read->legs[mirror].seen;
        behind |= (uint32_t)(copy_is_blank(seen) || seen->timestamp < winner->timestamp) << mirror;
    }
    if (!behind)
        return;
    struct exchange *mend = exchange_new(cache, read, ERRAND_REPAIR, behind);
    mend->item = *winner;
    exchange_start(cache, mend, mend->now_ns);
}

bool application_would_wait(const struct exchange *read, uint32_t errors)
{
    bool held_by_another = false, granted = false;
    FOR_EACH_MIRROR (mirror, read->mirrors.answered & ~errors) {
        held_by_another |= read->legs[mirror].seen.state == COPY_LEASE;
        granted |= copy_is_fillable(&read->legs[mirror].seen);
    }
    return held_by_another && !granted && read->lease_waits < MOST_LEASE_WAITS;
}

static bool waits_for_lease(struct cache *cache, const struct exchange *read)
{
    if (!application_would_wait(read, read->mirrors.errors))
        return false;
    judge_waiting_read(cache, read);
    struct exchange *again = exchange_new(cache, read, ERRAND_READ, cache->all_mirrors);
    again->scoring = read->scoring;
    again->due_version = read->due_version;
    again->lease_waits = read->lease_waits + 1;
    cache->quiet_until_ns = 0;
    exchange_start(cache, again,
                   read->now_ns + backoff_ns(FIRST_LEASE_WAIT_NS, NS_PER_S, read->lease_waits));
    return true;
}

static void conclude_read(struct cache *cache, struct exchange *read)
{
    struct verdict verdict = read_verdict(cache, read, read->mirrors.errors);
    struct background *background = cache->background;
    if (background && verdict.kind != VERDICT_ERROR) {
        if (background_has_key(background, read->key))
            verdict.kind = background->sample_missed ? VERDICT_MISS : VERDICT_HIT;
        else
            background->sample_missed = verdict.kind != VERDICT_HIT;
    }
    if (verdict.kind == VERDICT_MISS && cache->settings->leases && waits_for_lease(cache, read))
        return;
    if (read->scoring != SCORING_NONE)
        judge_read(cache, read, verdict);
    if (verdict.kind == VERDICT_HIT) {
        complete(cache, read);
        if (cache->settings->read_repair)
            repair(cache, read, &read->legs[verdict.mirror].seen);
    } else if (verdict.kind == VERDICT_CONFLICT) {
        struct exchange *discard = exchange_new(cache, read, ERRAND_DISCARD, cache->all_mirrors);
        discard->item.state = COPY_ABSENT;
        exchange_start(cache, discard, discard->now_ns);
    } else {
        load(cache, read);
    }
}

void application_conclude(struct cache *cache, struct exchange *exchange)
{
    if (exchange->errand == ERRAND_READ) {
        conclude_read(cache, exchange);
    } else if (exchange->errand == ERRAND_WRITE) {
        judge_write(cache, exchange);
        complete(cache, exchange);
    } else if (exchange->errand == ERRAND_DISCARD) {
        load(cache, exchange);
    }
}
