/* passage.c: how time passes for a cache: which operations are simulated, and what they stand for.
 */
#include <math.h>

#include "models/memcached/sampling/state.h"
#include "sim/world/faults.h"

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

/* Lets the operations of a window leave the queues, which may take far longer than operation_ns.
 * Each may wait at every mirror, at the origin, and with its fill. Those that come meanwhile are
 * not scored, since the window stands for them. Returns the time taken, which is within the limit.
 */
static int64_t drain_queues(struct system *system, int64_t limit_ns)
{
    const struct deployment *deployment = system->plan->deployment;
    struct treatment unscored = treatment_at(system, 0);
    int64_t start_ns = system->world->now_ns;
    for (uint32_t wait = 0; deployment_has_queues(deployment) && wait < deployment->mirrors + 2;
         wait++) {
        int64_t end_ns = cache_backlog_end_ns(system->cache) + system->plan->operation_ns;
        run_until(system, MIN(end_ns, start_ns + limit_ns), &unscored);
    }
    return system->world->now_ns - start_ns;
}

/* Passes a quiescent span, and lets a window at a random place in it stand for the whole. */
static void fast_forward(struct system *system, int64_t span_ns, int64_t window_ns)
{
    int64_t before_ns = (int64_t)(random_unit(&system->random) * (double)(span_ns - window_ns));
    before_ns = window_ns ? MIN(before_ns, span_ns - window_ns) : 0;
    int64_t after_ns = span_ns - window_ns - before_ns;
    if (window_ns) {
        double factor = (double)span_ns / (double)window_ns;
        struct treatment treatment = treatment_at(system, factor);
        int64_t until_ns = system->world->now_ns + window_ns;
        settling_fast_forward(&system->settling, before_ns);
        while (!*system->batch->abandon && sample_slots(system, until_ns, &treatment))
            continue;
        run_until(system, until_ns, &treatment);
        after_ns -= drain_queues(system, after_ns);
    }
    settling_fast_forward(&system->settling, after_ns);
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
void passage_go_towards(struct system *system, int64_t until_ns)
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
