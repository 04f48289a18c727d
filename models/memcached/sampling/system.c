#include "models/memcached/sampling/system.h"

#include <math.h>

#include "models/memcached/observer/lookahead.h"
#include "models/memcached/observer/suspects.h"
#include "models/memcached/sampling/background.h"
#include "models/memcached/sampling/batches.h"
#include "models/memcached/sampling/exposure.h"
#include "models/memcached/sampling/settling.h"
#include "sim/world/faults.h"

/* Rough CPU times. */
#define OPERATION_S 90e-9
#define BACKGROUND_OPERATION_S 200e-9
#define STEP_S 50e-9
#define START_S 6e-6
#define COPIED_WORD_S 0.5e-9
#define UNREACHED_WORK_SHARE 0.125 /* Of that for the keys within reach. */
#define STRIDE_WORK_S 0.002        /* Of one call of `advance` that only simulates. */
enum {
    LEAST_WINDOW_OPERATIONS = 128, /* For a span that is fast-forwarded. */
    SAMPLED_CYCLES = 2,            /* Likewise, of the coldest key. */
    LEAST_UNREACHED_OPERATIONS = 64,
    RETRY_PERIOD_OPERATIONS = 512, /* Keys that have more in one are scored in a sample of slots. */
    SLOT_CYCLES = 10,
    LEAST_SLOTS = 8,
    LEAST_RETRY_PERIODS = 10, /* In an outage, for the clients' second start to count for little. */
};

struct system {
    const struct system_plan *plan;
    struct score *score;
    struct batch *batch;
    struct random random;
    struct observer *observer;
    struct cache *cache;
    struct world *world;
    struct key_sample sample; /* A clone borrows the arrays of its trunk's. */
    struct reach reach;
    struct reach suspected; /* The same, since the clients last settled. */
    bool is_mending;        /* A fault has ended since then. */
    /* Keys beyond its reach get no operations for a time: they *sleep*. The arrivals list the
     * others, and a clone borrows that list until it needs one of its own. */
    uint32_t *awake_room;      /* NULL without a sample. */
    int64_t sleeping_since_ns; /* -1 while none sleep. */
    struct lookahead arrivals;
    struct background *background; /* May be NULL, like the next. */
    /* If not 0, so many clients stand for all, until so long before a fault next begins or ends. */
    uint16_t senders;
    int64_t senders_lead_ns;
    struct episodes *episodes;
    struct settling settling;
    struct suspects suspects;

    bool is_clone, is_counted; /* The second: as a replication, for the origin's peak. */
    /* Keys that need less than the whole warm-up get no operations before this. */
    int64_t idle_until_ns;
    double work_s;
};

static void on_failure(void *context, const struct operation *operation)
{
    background_hear(((struct system *)context)->background, operation);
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
    settling_disturb(&system->settling, system->plan->deployment->empties[event->subject]);
    reach_add(&system->reach, event->host);
    reach_add(&system->suspected, event->host);
    system->is_mending |= event->kind == WORLD_FAULT_ENDED;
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
        deployment, plan->sample.keys + plan->sample.stand_ins,
        .biased = scoring_redraws_errors(plan->scoring) || plan->sample.stand_ins,
        .spreads_errors = plan->scoring == SCORING_REDRAWN, .redraw_stride = plan->redraw_stride};
    system->plan = plan;
    system->score = score;
    system->batch = batch;
    system->observer = observer_new(watching, score, batch, &system->random);
    system->cache = observer_cache(system->observer);
    system->world = cache_world(system->cache);
    system->reach = reach_new(deployment, &system->sample, plan->has_episodes);
    system->suspected = reach_new(deployment, &system->sample, plan->has_episodes);
    system->awake_room = plan->samples_keys ? g_new(uint32_t, plan->sample.keys) : NULL;
    if (plan->sample.stand_ins)
        system->background = background_new(&system->suspected, system->observer, &system->random);
    if (plan->has_episodes)
        system->episodes = episodes_new(&plan->episodes, score, batch, &system->random);
    system->settling = settling_new(plan, system->cache, &system->reach);
    bool settles = plan->fast_forwards || plan->branches;
    observer_listen(system->observer,
                    (struct listener){system->background ? on_failure : NULL,
                                      settles ? on_concluded : NULL, system, on_fault});
    return system;
}

static void destroy(void *self)
{
    struct system *system = self;
    reach_clear(&system->reach);
    reach_clear(&system->suspected);
    settling_clear(&system->settling);
    episodes_free(system->episodes);
    background_free(system->background);
    lookahead_close(&system->arrivals);
    observer_free(system->observer);
    if (!system->is_clone)
        key_sample_clear(&system->sample);
    g_free(system->awake_room);
    g_free(system);
}

static void wake(struct system *system)
{
    system->idle_until_ns = 0;
    if (system->background)
        background_start(system->background, NULL);
    settling_disturb(&system->settling, true);
}

static void begin(void *self, uint64_t stream)
{
    struct system *system = self;
    const struct system_plan *plan = system->plan;
    const struct traffic *traffic = &plan->deployment->traffic;
    uint64_t seed = system->batch->seed;
    system->random = random_stream(seed, stream, STREAM_OPERATIONS);
    /* With streams of their own, keys and arrivals are the same at each point of a sweep. */
    struct random keys = random_stream(seed, stream, STREAM_KEYS);
    struct arrivals arrivals;
    arrivals_open(&arrivals, traffic, random_stream(seed, stream, STREAM_ARRIVALS));
    key_sample_clear(&system->sample);
    system->sample = key_sample_all(traffic);
    if (plan->samples_keys) {
        /* The trunks of an episode take a stratum each. Hot and cold ones come in turn, so that
         * even a short pilot run meets both. */
        uint32_t strata = plan->sample.strata, turn = (uint32_t)(stream % strata);
        system->sample = key_sample_draw(plan->deployment, plan->sample,
                                         turn % 2 ? turn / 2 : strata - 1 - turn / 2, &keys);
    }
    double needed_ns = plan_warm_up_ns(plan, settling_cycle_ns(&system->settling));
    system->idle_until_ns =
        plan->run->duration_ns ? 0 : (int64_t)fmax(0, plan->warm_up_ns - needed_ns);
    arrivals.now_ns = system->idle_until_ns;
    lookahead_close(&system->arrivals);
    lookahead_open(&system->arrivals, arrivals, deployment_keys_interact(plan->deployment));
    observer_reset(system->observer, system->sample.numbers);
    for (uint32_t key = 0; plan->warms_substitutes && key < system->sample.count; key++)
        cache_warm_substitutes(system->cache, key);
    reach_begin(&system->reach);
    reach_begin(&system->suspected);
    system->is_mending = true;
    system->sleeping_since_ns = -1;
    system->senders_lead_ns = system->senders = 0;
    if (!system->idle_until_ns)
        wake(system);
    system->suspects = (struct suspects){.deployment = plan->deployment};
    if (plan->whole && plan->run->duration_ns)
        scores_open_courses(observer_scores(system->observer), plan->deployment,
                            system->batch->series, plan->run->duration_ns);
    system->is_counted = false;
    system->work_s +=
        START_S + OPERATION_S * (plan->sample.stand_ins +
                                 system->sample.count * plan->sample.candidates_per_key);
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
    reach_clone(&to->reach, &from->reach);
    reach_clone(&to->suspected, &from->suspected);
    to->is_mending = from->is_mending;
    if (to->background)
        background_start(to->background, from->background);
    settling_clone(&to->settling, &from->settling);
    to->sleeping_since_ns = from->sleeping_since_ns;
    to->senders = from->senders;
    to->senders_lead_ns = from->senders_lead_ns;
    to->suspects = from->suspects;
    to->is_clone = to->is_counted = true;
    to->work_s += START_S + COPIED_WORD_S * cache_contents(to->cache)->used_words;
}

static struct world *world(void *self)
{
    return ((struct system *)self)->world;
}

/* Runs the next step or operation. False if none is due by until_ns, where the clock then is. */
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
    system->work_s += background_ns < arrival_ns ? BACKGROUND_OPERATION_S : OPERATION_S;
    if (background_ns < arrival_ns) {
        background_issue(system->background, treatment->failure_weight);
        return true;
    }
    lookahead_issue(&system->arrivals, system->observer, treatment, MIN(background_ns, until_ns));
    return true;
}

static struct treatment treatment_at(const struct system *system, double factor)
{
    double weight = factor / system->sample.chance;
    return (struct treatment){system->plan->scoring, .clients = system->senders, .weight = weight,
                              .failure_weight =
                                  system->background ? weight * system->sample.share : weight};
}

static void run_until(struct system *system, int64_t until_ns, const struct treatment *treatment)
{
    while (step(system, until_ns, treatment) && !*system->batch->abandon)
        continue;
}

/* Hot keys forget their past long before the clients change their minds. So the time is cut into
 * slots, and one at random stands for some. The keys run in that, in the one before it and in the
 * last. In the others the background has them. Returns false if this would not pay. */
static bool sample_slots(struct system *system, int64_t until_ns, const struct treatment *usual)
{
    const struct system_plan *plan = system->plan;
    if (!system->background || plan->deployment->config->memcached.error_rate > 0 ||
        system->settling.stage == SETTLING_KEYS)
        return false;
    int64_t start_ns = system->world->now_ns;
    double least_ns =
        SLOT_CYCLES * settling_cycle_ns(&system->settling) + (double)plan->operation_ns;
    double operations = plan->retry_period_ns / system->arrivals.arrivals.mean_gap_ns;
    double slots = floor(
        fmin(operations / RETRY_PERIOD_OPERATIONS, (double)(until_ns - start_ns) / ceil(least_ns)));
    if (slots < LEAST_SLOTS)
        return false;
    struct key_list awake = system->arrivals.arrivals.only, none = {.keys = awake.keys};
    struct treatment scored = *usual, unscored = {SCORING_FAILURES, .clients = usual->clients,
                                                  .failure_weight = usual->failure_weight};
    scored.weight *= slots;
    int64_t slot_ns = (int64_t)ceil(least_ns),
            chosen = (int64_t)(random_unit(&system->random) * slots);
    const int64_t running[] = {chosen - 1, chosen, (int64_t)slots - 1};
    for (size_t i = 0; i < G_N_ELEMENTS(running); i++) {
        int64_t from_ns = start_ns + running[i] * slot_ns;
        if (from_ns > system->world->now_ns) {
            lookahead_restrict(&system->arrivals, none, from_ns);
            background_take_over(system->background, awake);
            run_until(system, from_ns, &unscored);
            lookahead_restrict(&system->arrivals, awake, from_ns);
            background_take_over(system->background, none);
            system->work_s += 2 * START_S;
        }
        run_until(system, from_ns + slot_ns, running[i] == chosen ? &scored : &unscored);
    }
    return true;
}

/* Stops early once the clients or the cache settle, or after a stride of work. */
static void simulate(struct system *system, int64_t until_ns)
{
    struct settling *settling = &system->settling;
    struct treatment treatment = treatment_at(system, 1);
    double last_work_s = system->work_s + STRIDE_WORK_S;
    while (system->work_s < last_work_s && !*system->batch->abandon) {
        if (sample_slots(system, MIN(until_ns, settling->due_ns), &treatment))
            continue;
        while (step(system, MIN(until_ns, settling->due_ns), &treatment))
            if (system->work_s >= last_work_s)
                return;
        if (system->world->now_ns < settling->due_ns)
            return;
        settling_review(settling, &system->random);
        if (settling->stage == SETTLING_KEYS) {
            reach_settle(&system->suspected, system->world);
            system->is_mending = false;
        }
        if (settling->stage >= SETTLING_KEYS)
            return;
    }
}

static bool some_sleep(const struct system *system)
{
    return system->sleeping_since_ns >= 0;
}

/* Gives operations to the keys within the reach of the faults, or to all. */
static void choose_awake(struct system *system, bool only_reached)
{
    const struct key_list *before = &system->arrivals.arrivals.only;
    int64_t now_ns = system->world->now_ns;
    bool slept = before->keys && some_sleep(system);
    if (before->keys && only_reached == slept && !(slept && system->reach.has_changed))
        return;
    for (uint32_t key = 0, listed = 0; slept && key < system->sample.count; key++) {
        if (listed < before->count && before->keys[listed] == key)
            listed++;
        else
            settling_wake_key(&system->settling, key, now_ns - system->sleeping_since_ns);
    }
    struct key_list awake = {.keys = system->awake_room, .shares = system->sample.shares};
    for (uint32_t key = 0; key < system->sample.count; key++)
        if (!only_reached || reach_has_key(&system->reach, key))
            key_list_add(&awake, key);
    lookahead_restrict(&system->arrivals, awake, now_ns);
    system->sleeping_since_ns = only_reached ? now_ns : -1;
    system->work_s += START_S + STEP_S / 4 * system->sample.count;
}

/* In a long outage a few clients send for all, and the others come back in time to notice it. */
static void review_background(struct system *system)
{
    const struct system_plan *plan = system->plan;
    if (system->suspected.has_changed)
        background_review(system->background);
    double left_ns = (double)(cache_next_fault_ns(system->cache) - system->world->now_ns);
    double needed_ns = system->senders ? (double)(system->senders_lead_ns + plan->operation_ns)
                                       : LEAST_RETRY_PERIODS * plan->retry_period_ns;
    system->senders = background_choose_clients(
        system->background,
        !system->is_mending && faults_in_force(system->world) && left_ns > needed_ns);
    if (!system->senders)
        system->senders_lead_ns = 0;
    else if (!system->senders_lead_ns)
        system->senders_lead_ns =
            (int64_t)((1 + random_unit(&system->random)) * plan->retry_period_ns / 2);
}

/* One key at a time stands for the keys beyond reach, over a span that took so much work. */
static void score_unreached(struct system *system, int64_t span_ns, double work_s)
{
    const struct system_plan *plan = system->plan;
    if (span_ns <= 0 || system->score->weight == 0)
        return;
    double span_s = (double)span_ns / NS_PER_S;
    double operations = plan->deployment->traffic.rate_per_s * span_s;
    double played = plan->healthy_operations;
    if (!system->reach.is_empty)
        played = played * fmin(1, span_s * plan_fault_rates(plan->deployment).any_per_s) +
                 LEAST_UNREACHED_OPERATIONS + UNREACHED_WORK_SHARE * work_s / OPERATION_S;
    system->work_s += 2 * OPERATION_S *
                      episodes_sample(system->episodes, &system->reach, fmin(played, operations),
                                      operations * system->sample.share / system->sample.chance);
}

/* The time that is simulated to stand for a longer span. */
static double window_ns(const struct system *system)
{
    const struct system_plan *plan = system->plan;
    const struct arrivals *arrivals = &system->arrivals.arrivals;
    bool healthy = !faults_in_force(system->world);
    double clients_ns = healthy ? 0 : plan->retry_period_ns;
    if (system->reach.is_empty || (some_sleep(system) && !arrivals->only.count))
        return clients_ns;
    double operations_ns =
        (healthy ? plan->healthy_operations : LEAST_WINDOW_OPERATIONS) * arrivals->mean_gap_ns;
    double cycles_ns =
        plan->samples_keys ? SAMPLED_CYCLES * settling_cycle_ns(&system->settling) : 0;
    return fmax(fmax(operations_ns, cycles_ns), clients_ns);
}

/* Passes a quiescent span, and lets a window at a random place in it stand for the whole. */
static void fast_forward(struct system *system, int64_t span_ns, int64_t window_ns)
{
    int64_t before_ns = (int64_t)(random_unit(&system->random) * (double)(span_ns - window_ns));
    before_ns = window_ns ? MIN(before_ns, span_ns - window_ns) : 0;
    if (window_ns) {
        double factor = (double)span_ns / (double)window_ns;
        struct treatment treatment = treatment_at(system, factor);
        int64_t until_ns = system->world->now_ns + window_ns;
        settling_fast_forward(&system->settling, before_ns);
        while (!*system->batch->abandon && sample_slots(system, until_ns, &treatment))
            continue;
        run_until(system, until_ns, &treatment);
    }
    settling_fast_forward(&system->settling, span_ns - window_ns - before_ns);
    system->work_s += STEP_S * system->sample.count;
}

/* When a fault next begins or ends, or the sampler may make one, on the world's clock. */
static int64_t next_stop_ns(struct system *system, int64_t until_ns)
{
    return MIN(MIN(until_ns, TIME_NEVER - 1) - system->world->fast_forwarded_ns,
               cache_next_fault_ns(system->cache) - system->senders_lead_ns);
}

/* The last moments before a stop are always simulated, with every key. An operation that stands for
 * many must not be caught in flight by a fault, and the others must be there to be caught. */
static void go_towards(struct system *system, int64_t until_ns)
{
    const struct system_plan *plan = system->plan;
    struct world *world = system->world;
    int64_t start_ns = world_calendar_ns(world);
    double start_work_s = system->work_s;
    if (system->background)
        review_background(system);
    int64_t room_ns = next_stop_ns(system, until_ns) - plan->operation_ns - world->now_ns;
    if (plan->samples_keys)
        choose_awake(system, !system->reach.is_total && room_ns > 0);
    system->reach.has_changed = system->suspected.has_changed = false;
    if (system->settling.stage == SETTLED && plan->fast_forwards) {
        int64_t span_ns =
            MIN(room_ns, cache_next_fault_ns(system->cache) - plan->run_up_ns - world->now_ns);
        double least_ns = some_sleep(system)
                              ? 0
                              : LEAST_WINDOW_OPERATIONS * system->arrivals.arrivals.mean_gap_ns;
        if ((double)span_ns > 2 * fmax(window_ns(system), least_ns))
            fast_forward(system, span_ns, (int64_t)window_ns(system));
    }
    int64_t unscored_ns = system->reach.is_empty ? world_calendar_ns(world) - start_ns : 0;
    simulate(system, next_stop_ns(system, until_ns) - some_sleep(system) * plan->operation_ns);
    score_unreached(system, some_sleep(system) ? world_calendar_ns(world) - start_ns : unscored_ns,
                    system->work_s - start_work_s);
}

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
    bool was_settled = system->settling.stage == SETTLED;
    go_towards(system, until_ns);
    bool settled = system->settling.stage == SETTLED;
    if (settled && !was_settled) {
        reach_settle(&system->reach, world);
        suspects_settle(&system->suspects, world);
        update_cause(system);
    }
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
    courses_turn_to(&observer_scores(system->observer)->courses, 0);
    if (!system->is_clone)
        time_series_end_replication(system->batch->series);
}

static int danger(const void *self, const uint32_t *hosts, uint32_t count)
{
    return reach_danger(&((const struct system *)self)->reach, hosts, count);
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
