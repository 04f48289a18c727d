#include "models/memcached/observer/state.h"

/* Only the first batches keep a history, since a study keeps only a few incidents. */
enum { BATCHES_WITH_HISTORY = 2 };

/* The caller sets the due version of a read. */
static struct observation *observe(struct observer *observer, const struct operation *operation,
                                   const struct treatment *treatment)
{
    if (G_UNLIKELY(operation->index >= observer->observation_capacity)) {
        observer->observation_capacity = 2 * operation->index;
        observer->observations =
            g_renew(struct observation, observer->observations, observer->observation_capacity);
    }
    struct observation *observation = observation_of(observer, operation);
    observation->treatment = *treatment;
    observation->late_weight = treatment->weight;
    observation->redrawn_errors = 0;
    observation->failed = observation->returns_early = false;
    observation->errors_ratio = observation->key_ratio = 1;
    return observation;
}

static void remember(struct observer *observer, const struct operation *operation,
                     enum happening what, uint32_t server)
{
    if (observer->history)
        history_add(
            observer->history,
            (struct record){operation->now_ns + cache_world(observer->cache)->fast_forwarded_ns,
                            what, operation->key, operation->item.version,
                            (uint16_t)operation->client, (uint16_t)server});
}

static void remember_failures(struct observer *observer, const struct operation *operation)
{
    FOR_EACH_MIRROR (mirror, operation->mirrors.round & ~operation_successes(operation)) {
        uint32_t server = operation->requests[mirror].server;
        remember(observer, operation, HAPPENED_FAILURE,
                 server != NO_SERVER
                     ? server
                     : contents_home_server(observer->contents, operation->record, mirror));
    }
}

static double weight_of(const struct observer *observer, const struct operation *operation)
{
    return observation_of(observer, operation)->treatment.weight;
}

static void stop_awaiting(struct observer *observer)
{
    g_assert(observer->awaited > 0);
    observer->awaited--;
}

static int64_t latency_ns(const struct operation *operation)
{
    return operation->now_ns - operation->began_ns + operation->fast_forwarded_ns;
}

static void complete(struct observer *observer, const struct operation *operation, bool answered)
{
    struct scores *scores = &observer->scores;
    const struct observation *observation = observation_of(observer, operation);
    scores_add_latency(scores, observation->treatment.weight, latency_ns(operation));
    if (G_UNLIKELY(!answered || latency_ns(operation) > observer->deployment->slo.latency_ns) &&
        !observation->failed)
        scores->sums.late += scores->history_ratio * observation->late_weight;
    stop_awaiting(observer);
}

/* What follows from a scored operation adds to its requests and latency. */
static void on_follows(void *context, const struct operation *operation,
                       const struct operation *cause)
{
    struct observation inherited = *observation_of(context, cause);
    struct treatment *treatment = &inherited.treatment;
    treatment->error_boost = 0;
    treatment->favours_loss &= operation->type == OPERATION_FILL;
    if (operation->type != cause->type)
        treatment->scoring = SCORING_NONE;
    if (operation_is_relayed(operation->type))
        treatment->weight = 0;
    struct observation *observation = observe(context, operation, treatment);
    observation->due_version = inherited.due_version;
    observation->key_ratio = inherited.key_ratio;
    observation->late_weight = inherited.late_weight;
    observation->failed = inherited.failed;
    observation->returns_early = inherited.returns_early;
    if (operation->type == OPERATION_EARLY_RETURN) {
        observation_of(context, cause)->returns_early = true;
        ((struct observer *)context)->awaited += treatment->weight > 0;
    }
}

static void on_stored(void *context, const struct operation *operation, uint32_t mirror)
{
    struct observer *observer = context;
    oracle_note_store(observer->contents, operation, mirror);
    remember(observer, operation,
             operation->item.state == COPY_VALUE ? HAPPENED_STORE : HAPPENED_REMOVAL,
             operation->requests[mirror].server);
}

/* One that has waited too long for a request that failed is late whatever its key holds. So that
 * has the weight of the failure. */
static G_GNUC_NO_INLINE void conclude_late(struct observer *observer,
                                           const struct operation *operation)
{
    struct observation *observation = observation_of(observer, operation);
    const struct progress *mirrors = &operation->mirrors;
    uint32_t successes = operation_successes(operation);
    if (observation->returns_early ||
        !(mirrors->retries || mirrors->attempted & ~mirrors->withheld & ~successes))
        return;
    observation->late_weight = observation->treatment.failure_weight;
    if (observation->treatment.scoring == SCORING_FAILURES && successes)
        observer->scores.sums.late += observation->late_weight;
}

/* Returns whether a read or a write that has concluded is to be scored in full. */
static bool conclude(struct observer *observer, const struct operation *operation)
{
    const struct treatment *treatment = &observation_of(observer, operation)->treatment;
    if (observer->listener.concluded)
        observer->listener.concluded(observer->listener.context, operation);
    if (G_UNLIKELY(latency_ns(operation) > observer->deployment->slo.latency_ns))
        conclude_late(observer, operation);
    if (treatment->scoring == SCORING_FAILURES)
        scoring_add_failures(observer, operation, 1);
    return treatment->weight > 0;
}

static void on_read_concluded(void *context, const struct operation *read, struct verdict verdict,
                              bool waits)
{
    struct observer *observer = context;
    oracle_check_read(observer->contents, read, verdict);
    if (!conclude(observer, read))
        return;
    if (verdict.kind != VERDICT_ERROR)
        observer->last_read_missed = verdict.kind != VERDICT_HIT;
    scoring_add_read(observer, read, verdict, waits);
    if (verdict.kind == VERDICT_HIT)
        complete(observer, read, true);
}

static void conclude_write(struct observer *observer, const struct operation *write)
{
    bool returns_now = !observation_of(observer, write)->returns_early;
    if (G_LIKELY(returns_now))
        oracle_note_finished_write(observer->contents, write);
    if (observer->key_ratios)
        errors_forget_key(observer, write);
    if (!conclude(observer, write))
        return;
    scoring_add_write(observer, write);
    if (G_LIKELY(returns_now))
        complete(observer, write, true);
    else
        stop_awaiting(observer);
}

static G_GNUC_NO_INLINE void return_early(struct observer *observer, const struct operation *write)
{
    oracle_note_finished_write(observer->contents, write);
    if (weight_of(observer, write) > 0)
        complete(observer, write, true);
}

static void on_concluded(void *context, const struct operation *operation)
{
    struct observer *observer = context;
    if (operation->type == OPERATION_WRITE) {
        conclude_write(observer, operation);
    } else if (operation->type == OPERATION_EARLY_RETURN) {
        return_early(observer, operation);
    } else if (operation->type == OPERATION_PROBE) {
        observer->probe_failed = !operation_successes(operation);
        stop_awaiting(observer);
    } else if (operation->type == OPERATION_DISCARD) {
        scoring_add_requests(observer, operation, operation->mirrors.attempted);
    }
}

static void score_notice(struct observer *observer, const struct operation *operation,
                         enum notice notice)
{
    struct scores *scores = &observer->scores;
    if (notice == NOTICE_SENT)
        scoring_add_requests(observer, operation, operation->mirrors.round);
    if (notice == NOTICE_LOAD_ASKED)
        scores_add_origin_load(scores, operation->now_ns);
    if (notice == NOTICE_LOAD_TIMED_OUT)
        scores->sums.origin_errors += scores->history_ratio * weight_of(observer, operation);
    if (notice == NOTICE_LOADED || notice == NOTICE_LOAD_TIMED_OUT)
        complete(observer, operation, notice == NOTICE_LOADED);
    if (notice == NOTICE_LOST && operation_is_awaited(operation->type))
        stop_awaiting(observer);
}

static void remember_notice(struct observer *observer, const struct operation *operation,
                            enum notice notice, uint32_t server)
{
    static const enum happening happenings[] = {
        [NOTICE_DETOUR] = HAPPENED_DETOUR,     [NOTICE_ORIGIN_READ] = HAPPENED_LOAD,
        [NOTICE_EJECTION] = HAPPENED_EJECTION, [NOTICE_RETURN] = HAPPENED_RETURN,
        [NOTICE_FLUSH] = HAPPENED_FLUSH,
    };
    if (notice == NOTICE_ROUND_FAILED && operation_stores(operation->type))
        remember_failures(observer, operation);
    else if (notice == NOTICE_ORIGIN_READ || server != NO_SERVER)
        remember(observer, operation, happenings[notice], server);
}

static void on_notice(void *context, const struct operation *operation, enum notice notice,
                      uint32_t server)
{
    struct observer *observer = context;
    if (weight_of(observer, operation) > 0)
        score_notice(observer, operation, notice);
    if (notice == NOTICE_RETRY)
        scoring_add_retried(observer, operation);
    if (observer->history)
        remember_notice(observer, operation, notice, server);
    if ((notice == NOTICE_FAILING || notice == NOTICE_ROUND_FAILED) && observer->listener.failure)
        observer->listener.failure(observer->listener.context, operation);
}

static void on_fault_changed(void *context, const struct world_event *event)
{
    struct observer *observer = context;
    if (event->kind == WORLD_ROLLOUT_ENDED) {
        score_rollout_ended(observer->scores.score, ROLLOUT_MS, event);
        return;
    }
    struct record record = {world_calendar_ns(cache_world(observer->cache)),
                            event->kind == WORLD_FAULT_BEGAN ? HAPPENED_FAULT_BEGAN
                                                             : HAPPENED_FAULT_ENDED,
                            .version = event->subject, .server = (uint16_t)event->host};
    if (observer->history)
        history_add(observer->history, record);
    if (observer->listener.fault)
        observer->listener.fault(observer->listener.context, event);
}

struct observer *observer_new(struct observer_setup setup, struct score *score, struct batch *batch,
                              struct random *random)
{
    struct observer *observer = g_new(struct observer, 1);
    struct cache_hooks hooks = {observer,
                                on_follows,
                                on_stored,
                                on_read_concluded,
                                on_concluded,
                                on_notice,
                                on_fault_changed,
                                .draw_error = setup.biased ? errors_draw : NULL,
                                .draw_first_packet =
                                    setup.biased ? errors_draw_first_packet : NULL};
    struct cache *cache = cache_new(setup.deployment, setup.key_count, hooks, random);
    *observer = (struct observer){
        .deployment = setup.deployment,
        .cache = cache,
        .contents = cache_contents(cache),
        .random = random,
        .abandon = batch->abandon,
        .calls_errors_begin = setup.spreads_errors || setup.redraw_stride > 1,
        .redraw_stride = MAX(1, setup.redraw_stride),
        .reads_until_hit = deployment_reads_until_hit(setup.deployment),
        .key_ratios = setup.spreads_errors ? g_hash_table_new_full(NULL, NULL, NULL, g_free) : NULL,
        .history = batch->index < BATCHES_WITH_HISTORY && batch->incidents
                       ? history_new(setup.deployment, batch)
                       : NULL,
        .scores.score = score,
    };
    return observer;
}

void observer_free(struct observer *observer)
{
    history_free(observer->history);
    g_clear_pointer(&observer->key_ratios, g_hash_table_unref);
    g_free(observer->observations);
    cache_free(observer->cache);
    g_free(observer);
}

void observer_reset(struct observer *observer, const uint32_t *key_numbers)
{
    cache_reset(observer->cache, key_numbers);
    scores_reset(&observer->scores);
    observer->awaited = 0;
    errors_restart_stride(observer);
    observer->last_read_missed = false;
    observer->last_passed_over = 0;
    if (observer->key_ratios)
        g_hash_table_remove_all(observer->key_ratios);
    if (observer->history)
        history_forget(observer->history);
}

static void copy_ratio(void *key, void *ratio, void *table)
{
    g_hash_table_insert(table, key, g_memdup2(ratio, sizeof(double)));
}

void observer_clone(struct observer *to, const struct observer *from)
{
    cache_clone(to->cache, from->cache);
    g_free(to->observations);
    to->observations =
        g_memdup2(from->observations, from->observation_capacity * sizeof *to->observations);
    to->observation_capacity = from->observation_capacity;
    to->awaited = from->awaited;
    errors_restart_stride(to);
    to->last_read_missed = from->last_read_missed;
    to->last_passed_over = from->last_passed_over;
    scores_reset(&to->scores);
    to->scores.origin = from->scores.origin;
    if (to->key_ratios) {
        g_hash_table_remove_all(to->key_ratios);
        g_hash_table_foreach(from->key_ratios, copy_ratio, to->key_ratios);
    }
    if (to->history)
        history_branch(to->history, from->history);
}

void observer_listen(struct observer *observer, struct listener listener)
{
    observer->listener = listener;
}

void observer_advance(struct observer *observer, int64_t until_ns)
{
    while (cache_step(observer->cache, until_ns) && !*observer->abandon)
        ;
}

void observer_issue(struct observer *observer, struct arrival arrival,
                    const struct treatment *treatment, int64_t next_ns)
{
    if (G_UNLIKELY(treatment->clients))
        arrival.client %= treatment->clients;
    struct operation *operation = cache_begin(observer->cache, arrival);
    if (!operation)
        return;
    struct observation *observation = observe(observer, operation, treatment);
    observer->awaited += treatment->weight > 0;
    observation->due_version = oracle_due_version(observer->contents, operation->record);
    if (observer->calls_errors_begin)
        errors_begin(observer, operation);
    if (observer->history && arrival.kind != REQUEST_GET)
        remember(observer, operation, arrival.kind == REQUEST_SET ? HAPPENED_SET : HAPPENED_DELETE,
                 NO_SERVER);
    cache_start(observer->cache, operation, next_ns);
}

bool observer_is_drained(const struct observer *observer)
{
    return !observer->awaited || *observer->abandon;
}

void observer_drain(struct observer *observer)
{
    while (!observer_is_drained(observer) && cache_step(observer->cache, TIME_NEVER))
        ;
}

bool observer_probe(struct observer *observer, uint32_t server, double error_boost)
{
    if (cache_world(observer->cache)->now_ns > NS_PER_YEAR) /* Or slow replies overrun the clock. */
        cache_reset(observer->cache, NULL);
    struct operation *probe = cache_begin_probe(observer->cache, server);
    observe(observer, probe, &(struct treatment){.error_boost = error_boost});
    observer->awaited++;
    cache_start(observer->cache, probe, TIME_NEVER);
    observer_drain(observer);
    return observer->probe_failed;
}

struct cache *observer_cache(const struct observer *observer)
{
    return observer->cache;
}

struct scores *observer_scores(struct observer *observer)
{
    return &observer->scores;
}

uint32_t observer_last_read_lacked(const struct observer *observer)
{
    return observer->last_read_missed ? UINT32_MAX : observer->last_passed_over;
}
