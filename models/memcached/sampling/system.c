#include "models/memcached/sampling/system.h"

#include <math.h>
#include <string.h>

#include "models/memcached/sampling/background.h"
#include "models/memcached/sampling/batches.h"
#include "models/memcached/sampling/exposure.h"
#include "models/memcached/sampling/lookahead.h"
#include "models/memcached/sampling/settling.h"
#include "models/memcached/sampling/suspects.h"
#include "sim/world/faults.h"

/* Rough CPU times. */
#define OPERATION_S 90e-9
#define STEP_S 50e-9
#define START_S 6e-6
#define COPIED_WORD_S 0.5e-9
#define STRIDE_WORK_S 0.002 /* Of one call of `advance` that only simulates. */
enum {
    VIEW_STRIDE = 64,              /* Operations between two looks at the clients' views. */
    LEAST_WINDOW_OPERATIONS = 128, /* For a span that is fast-forwarded. */
    SAMPLED_CYCLES = 2,            /* Likewise, of the coldest key. */
};

struct system {
    const struct system_plan *plan;
    struct score *score;
    struct batch *batch;
    struct random random;
    struct observer *observer;
    struct cache *cache;
    struct world *world;
    uint32_t *key_numbers; /* Room for a sample's. A clone borrows its trunk's. */
    struct key_sample sample;
    struct lookahead arrivals;
    struct background *background; /* May be NULL, like the next. */
    struct episodes *episodes;
    struct settling settling;
    struct exposure exposure;
    struct suspects suspects;
    struct time_series *ejected; /* May be NULL. */
    bool is_clone, is_counted;   /* The second: as a replication, for the origin's peak. */
    int64_t
        idle_until_ns; /* Keys that need less than the whole warm-up get no operations before. */
    double work_s;
};

static void on_trouble(void *context, const struct operation *operation, uint32_t host)
{
    struct system *system = context;
    if (system->background && !system->idle_until_ns)
        background_hear(system->background, operation);
    if (operation)
        return;
    settling_disturb(&system->settling);
    exposure_add(&system->exposure, host);
}

/* What was observed so far goes to the cause that the score still has. */
static void update_cause(struct system *system)
{
    cause_set cause = blame_cause(&system->suspects.blame);
    if (cause != system->score->cause)
        scores_collect(observer_scores(system->observer));
    system->score->cause = cause;
}

static void on_fault(void *context, const struct world_event *event)
{
    struct system *system = context;
    suspects_note(&system->suspects, system->world, event);
    update_cause(system);
}

static void on_concluded(void *context, const struct operation *operation)
{
    settling_note(&((struct system *)context)->settling, operation);
}

static void *create(const void *setup, struct score *score, struct batch *batch)
{
    const struct system_plan *plan = setup;
    const struct deployment *deployment = plan->deployment;
    struct system *system = g_new0(struct system, 1);
    struct observer_setup watching = {
        deployment, plan->sampled_keys + plan->stand_ins,
        .biased = scoring_redraws_errors(plan->scoring) || plan->stand_ins,
        .spreads_errors = plan->scoring == SCORING_REDRAWN, .redraw_stride = plan->redraw_stride};
    system->plan = plan;
    system->score = score;
    system->batch = batch;
    system->observer = observer_new(watching, score, batch, &system->random);
    system->cache = observer_cache(system->observer);
    system->world = cache_world(system->cache);
    system->key_numbers = plan->samples_keys ? g_new(uint32_t, watching.key_count) : NULL;
    if (plan->stand_ins)
        system->background = background_new(deployment, system->observer, &system->random);
    if (plan->has_episodes)
        system->episodes = episodes_new(&plan->episodes, score, batch, &system->random);
    system->settling = settling_new(plan, system->cache, &system->sample);
    system->exposure = exposure_new(deployment);
    bool settles = plan->fast_forwards || plan->branches;
    observer_listen(system->observer,
                    (struct listener){on_trouble, settles ? on_concluded : NULL, system, on_fault});
    return system;
}

static void destroy(void *self)
{
    struct system *system = self;
    exposure_clear(&system->exposure);
    settling_clear(&system->settling);
    episodes_free(system->episodes);
    background_free(system->background);
    lookahead_close(&system->arrivals);
    observer_free(system->observer);
    g_free(system->key_numbers);
    g_free(system);
}

static void open_courses(struct system *system)
{
    const struct deployment *deployment = system->plan->deployment;
    const struct param_entries *resizes = &deployment->config->memcached.resizes;
    const struct param_entries *changes = &deployment->config->workload.rate_changes;
    GPtrArray *set = system->batch->series;
    int64_t span_ns = system->plan->run->duration_ns;
    /* Without faults, resizes or changes of rate, one moment is like another. */
    if (!span_ns || !system->plan->whole || !(deployment->plan || resizes->count || changes->count))
        return;
    observer_scores(system->observer)->courses = (struct courses){
        time_series_open(set, "errors", TIME_SHARE, span_ns),
        time_series_open(set, "misses", TIME_SHARE, span_ns),
        time_series_open(set, "stale reads", TIME_SHARE, span_ns),
        time_series_open(set, "origin loads", TIME_RATE, span_ns),
    };
    for (size_t i = 0; i < resizes->count; i++) {
        const struct resize *resize = (const struct resize *)resizes->items + i;
        time_series_mark(set, resize->name, resize->at_ns);
    }
    for (size_t i = 0; i < changes->count; i++) {
        const struct rate_change *change = (const struct rate_change *)changes->items + i;
        time_series_mark(set, change->name, change->at_ns);
    }
    for (uint32_t i = 0; i < deployment_fault_count(deployment); i++) {
        const struct fault *fault = &deployment->plan->faults[i];
        if (!fault->config->every_ns && !fault->has_random_phase)
            time_series_mark(set, fault->config->name, fault->config->at_ns);
    }
    if (deployment->client.health.failure_limit)
        system->ejected = time_series_open(set, "ejected", TIME_SHARE, span_ns);
}

static void wake(struct system *system)
{
    system->idle_until_ns = 0;
    if (system->background)
        background_start(system->background, &system->sample, NULL);
    settling_disturb(&system->settling);
}

static void begin(void *self, uint64_t stream)
{
    struct system *system = self;
    const struct system_plan *plan = system->plan;
    const struct traffic *traffic = &plan->deployment->traffic;
    uint64_t seed = system->batch->seed;
    system->random = random_stream(seed, stream, STREAM_OPERATIONS);
    /* Keys and arrivals have their own streams, so that the points of a sweep face the same ones.
     */
    struct random keys = random_stream(seed, stream, STREAM_KEYS);
    struct arrivals arrivals;
    arrivals_open(&arrivals, traffic, random_stream(seed, stream, STREAM_ARRIVALS));
    system->sample = key_sample_all(traffic);
    if (plan->samples_keys) {
        /* The trunks of an episode share out the strata. Steps of two thirds of them mix hot and
         * cold even in a short pilot run. */
        uint64_t part = stream * (2 * plan->trunks / 3) % plan->trunks;
        double position = ((double)part + random_unit(&keys)) / plan->trunks;
        system->sample = key_sample_draw(traffic, plan->sampled_keys, plan->stand_ins,
                                         system->key_numbers, position, &keys);
        arrivals_sample_keys(&arrivals, system->sample.popularity);
    }
    double needed_ns = plan_warm_up_ns(plan, settling_cycle_ns(&system->settling));
    system->idle_until_ns =
        plan->run->duration_ns ? 0 : (int64_t)fmax(0, plan->warm_up_ns - needed_ns);
    arrivals.now_ns = system->idle_until_ns;
    lookahead_close(&system->arrivals);
    lookahead_open(&system->arrivals, arrivals, plan->deployment->keys_interact);
    observer_reset(system->observer, system->sample.numbers);
    if (!system->idle_until_ns)
        wake(system);
    exposure_begin(&system->exposure, plan->stand_ins ? NULL : &system->sample);
    system->suspects = (struct suspects){.deployment = plan->deployment};
    open_courses(system);
    system->is_counted = false;
    system->work_s += START_S + OPERATION_S * plan->stand_ins;
}

static void copy(void *clone, const void *original, uint64_t stream)
{
    struct system *to = clone;
    const struct system *from = original;
    to->random = random_stream(to->batch->seed, stream, STREAM_OPERATIONS);
    to->sample = from->sample;
    observer_clone(to->observer, from->observer);
    lookahead_close(&to->arrivals);
    lookahead_clone(&to->arrivals, &from->arrivals,
                    random_stream(to->batch->seed, stream, STREAM_ARRIVALS), to->world->now_ns);
    if (to->background)
        background_start(to->background, &to->sample, from->background);
    settling_clone(&to->settling, &from->settling);
    exposure_clone(&to->exposure, &from->exposure);
    to->suspects = from->suspects;
    to->is_clone = to->is_counted = true;
    to->work_s += START_S + COPIED_WORD_S * cache_contents(to->cache)->used_words;
}

static struct world *world(void *self)
{
    return ((struct system *)self)->world;
}

/* Runs the next step or operation. False if none is due by
 * until_ns, which the clock has then reached. */
static inline __attribute__((always_inline)) bool step(struct system *system, int64_t until_ns,
                                                       const struct treatment *treatment)
{
    int64_t arrival_ns = lookahead_next_ns(&system->arrivals);
    int64_t background_ns = background_due_ns(system->background);
    int64_t next_ns = MIN(arrival_ns, background_ns);
    if (cache_step(system->cache, MIN(next_ns, until_ns))) {
        system->work_s += STEP_S;
        return true;
    }
    if (next_ns >= until_ns)
        return false;
    system->work_s += OPERATION_S;
    if (background_ns < arrival_ns) {
        background_issue(system->background, treatment->failure_weight);
        return true;
    }
    lookahead_issue(&system->arrivals, system->observer, treatment, MIN(background_ns, until_ns));
    if (system->ejected && system->arrivals.taken % VIEW_STRIDE == 0)
        time_series_add(system->ejected, arrival_ns, cache_ejected_share(system->cache), 1);
    return true;
}

static struct treatment treatment_at(const struct system *system, double factor)
{
    double weight = factor / system->sample.chance;
    return (struct treatment){system->plan->scoring, .weight = weight,
                              .failure_weight =
                                  system->background ? weight * system->sample.share : weight};
}

/* Stops early once the cache settles, or after a stride of work. */
static void simulate(struct system *system, int64_t until_ns)
{
    struct settling *settling = &system->settling;
    struct treatment treatment = treatment_at(system, 1);
    double last_work_s = system->work_s + STRIDE_WORK_S;
    while (system->work_s < last_work_s && !*system->batch->abandon) {
        if (step(system, MIN(until_ns, settling->due_ns), &treatment))
            continue;
        if (system->world->now_ns < settling->due_ns)
            return;
        settling_review(settling, &system->random);
        if (settling->stage == SETTLED) {
            exposure_settle(&system->exposure, system->world);
            suspects_settle(&system->suspects, system->world);
            update_cause(system);
            return;
        }
    }
}

/* The time that is simulated to stand for a longer span. */
static int64_t window_ns(const struct system *system)
{
    const struct system_plan *plan = system->plan;
    bool healthy = !faults_in_force(system->world);
    if (healthy && system->episodes)
        return 0;
    double operations_ns = (healthy ? plan->healthy_operations : LEAST_WINDOW_OPERATIONS) *
                           system->arrivals.arrivals.mean_gap_ns;
    double cycles_ns =
        plan->samples_keys ? SAMPLED_CYCLES * settling_cycle_ns(&system->settling) : 0;
    return (int64_t)fmin(fmax(fmax(operations_ns, cycles_ns), healthy ? 0 : plan->retry_period_ns),
                         (double)TIME_NEVER);
}

/* Passes a quiescent span, and lets a window at a random place in it stand for the whole. */
static void fast_forward(struct system *system, int64_t span_ns, int64_t window_ns)
{
    int64_t before_ns = (int64_t)(random_unit(&system->random) * (double)(span_ns - window_ns));
    before_ns = MIN(before_ns, span_ns - window_ns);
    if (window_ns) {
        double factor = (double)span_ns / (double)window_ns;
        struct treatment treatment = treatment_at(system, factor);
        int64_t until_ns = system->world->now_ns + window_ns;
        settling_fast_forward(&system->settling, before_ns);
        while (step(system, until_ns, &treatment) && !*system->batch->abandon)
            continue;
    } else if (system->score->weight > 0) {
        double operations =
            system->plan->deployment->traffic.rate_per_s * (double)span_ns / NS_PER_S;
        double played = fmin(operations, system->plan->healthy_operations);
        episodes_sample(system->episodes, played,
                        operations * system->sample.share / system->sample.chance);
        system->work_s += 2 * OPERATION_S * played;
    }
    settling_fast_forward(&system->settling, span_ns - window_ns - (window_ns ? before_ns : 0));
    system->work_s += STEP_S * system->sample.count;
}

/* The last moments before a stop are always simulated. An operation of the window stands for many,
 * which must not all be caught in flight by a fault. */
static struct system_state advance(void *self, int64_t until_ns,
                                   G_GNUC_UNUSED enum arrival_plan arrival)
{
    struct system *system = self;
    struct world *world = system->world;
    system->score->cause = blame_cause(&system->suspects.blame);
    int64_t idle_ns = MAX(world->now_ns, MIN(until_ns, system->idle_until_ns));
    while (cache_step(system->cache, idle_ns) && !*system->batch->abandon)
        system->work_s += STEP_S;
    if (world->now_ns < system->idle_until_ns)
        return (struct system_state){world->now_ns, system->work_s, true, .recovered = true};
    if (system->idle_until_ns)
        wake(system);
    if (system->settling.stage == SETTLED && system->plan->fast_forwards) {
        int64_t stop_ns =
            MIN(until_ns, TIME_NEVER - 1) - world->skipped_ns - system->plan->operation_ns;
        int64_t span_ns =
            MIN(stop_ns, cache_next_fault_ns(system->cache) - system->plan->run_up_ns) -
            world->now_ns;
        if ((double)span_ns >
            2 * fmax((double)window_ns(system),
                     LEAST_WINDOW_OPERATIONS * system->arrivals.arrivals.mean_gap_ns))
            fast_forward(system, span_ns, window_ns(system));
    }
    /* A fault that ends meanwhile may leave time to be skipped. */
    simulate(system, MIN(until_ns - world->skipped_ns, cache_next_fault_ns(system->cache)));
    bool settled = system->settling.stage == SETTLED;
    return (struct system_state){world_calendar_ns(world), system->work_s, settled,
                                 .recovered = settled,
                                 .harm = DBL_EPSILON * suspects_lose_keys(&system->suspects)};
}

static void collect(void *self)
{
    struct system *system = self;
    system->score->cause = blame_cause(&system->suspects.blame);
    scores_collect(observer_scores(system->observer));
    if (!system->is_counted && system->score->weight > 0) {
        score_add(system->score, ORIGIN_PEAK_PER_S, 0, 1);
        system->is_counted = true;
    }
}

static void finish(void *self)
{
    struct system *system = self;
    score_rollouts_given_up(system->score, ROLLOUT_MS, system->world);
    observer_drain(system->observer);
    if (!system->is_clone)
        time_series_end_replication(system->batch->series);
}

static int danger(const void *self, const uint32_t *hosts, uint32_t count)
{
    const struct system *system = self;
    return exposure_danger(&system->exposure, hosts, count);
}

static struct objective objective(const void *setup)
{
    const struct deployment *deployment = ((const struct system_plan *)setup)->deployment;
    return (struct objective){&deployment->slo, deployment->traffic.rate_per_s};
}

/* With a sample of the keys, the harm that an incident shows is only an estimate. */
static struct incident *tell(const void *self)
{
    const struct system *system = self;
    return suspects_tell(&system->suspects, (int64_t)system->batch->index);
}

const struct system_type cache_system = {
    .create = create,
    .destroy = destroy,
    .begin = begin,
    .copy = copy,
    .world = world,
    .advance = advance,
    .collect = collect,
    .finish = finish,
    .danger = danger,
    .minor_limit_ns = exposure_minor_limit_ns,
    .unseen = exposure_unseen,
    .further_faults = exposure_further_faults,
    .objective = objective,
    .tell = tell,
};
