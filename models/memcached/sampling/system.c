#include "models/memcached/sampling/system.h"

#include <math.h>

#include "models/memcached/sampling/batches.h"
#include "models/memcached/sampling/exposure.h"
#include "models/memcached/sampling/state.h"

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
    passage_go_towards(system, until_ns);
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
