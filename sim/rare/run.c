#include "sim/rare/run.h"

#include "sim/rare/incident_cost.h"
#include "sim/world/faults.h"

/* A clone's stream is its trunk's, plus a multiple of this. */
#define STREAM_STEP (UINT64_C(1) << 36)

static const struct system_type *type_of(const struct run *run)
{
    return run->forest->setup->type;
}

static struct world *world_of(const struct run *run)
{
    return type_of(run)->world(run->system);
}

/* Call this after any change to the run's open occurrences, scale or level. */
static void reweigh(struct run *run)
{
    struct forest *forest = run->forest;
    double weight = run->scale * open_weight(&run->open, forest->setup, forest->allocation);
    for (int level = 1; level <= run->level; level++)
        weight /= forest->allocation->strata[run->split_stratum].splits[level];
    /* The pilot run learns of faults from branches, and of all else from the trunk. */
    bool is_muted = forest->pilot && !run->generation && run->open.count;
    forest->score.weight = is_muted ? 0 : weight;
    forest->score.is_biased = run->given > 1;
}

static bool is_well(struct system_state state)
{
    return state.recovered && state.harm == 0;
}

static void collect_harm(struct run *run)
{
    run->forest->score.harm = &run->harm;
    type_of(run)->collect(run->system);
}

void run_collect(struct run *run)
{
    collect_harm(run);
    if (is_well(run->state))
        incident_cost_close(run, false);
}

/* Whatever is under way counts as an incident that ends here. */
static void end_harm(struct run *run)
{
    collect_harm(run);
    incident_cost_close(run, !is_well(run->state));
}

static void advance(struct run *run, int64_t until_ns, enum arrival_plan arrival)
{
    struct forest *forest = run->forest;
    struct system_state before = run->state;
    int64_t fast_forwarded_ns = world_of(run)->fast_forwarded_ns;
    forest->score.harm = &run->harm;
    run->state = type_of(run)->advance(run->system, until_ns, arrival);
    g_assert(run->state.now_ns >= before.now_ns && run->state.level < SPLITTING_LEVELS);
    forest->work_s += run->state.work_s - forest->generations[run->generation].work_s;
    forest->generations[run->generation].work_s = run->state.work_s;
    double served = forest->score.weight * (1 - before.harm) / NS_PER_S;
    if (before.quiescent) {
        forest->score.quiescent_s += served * (double)(run->state.now_ns - before.now_ns);
        forest->score.fast_forwarded_s +=
            served * (double)(world_of(run)->fast_forwarded_ns - fast_forwarded_ns);
    }
    incident_cost_pass_time(run, run->state.now_ns - before.now_ns);
    /* What is left to recover from may be weeks away, such as a move of primaries back home. */
    bool is_lull = before.quiescent && before.harm == 0 &&
                   run->state.now_ns - before.now_ns > forest->setup->recovery_ns;
    if (!is_well(before) && (is_well(run->state) || is_lull)) {
        collect_harm(run);
        incident_cost_close(run, true);
    }
}

struct run run_begin(struct forest *forest, uint64_t stream)
{
    struct run run = {
        .forest = forest,
        .system = forest_system(forest, 0),
        .random = random_stream(forest->batch->seed, stream, PURPOSE_OCCURRENCES),
        .next_major_ns = TIME_NEVER,
        .next_minor_ns = -1,
        .scripted_until_ns = TIME_NEVER,
        .split_stratum = -1,
    };
    struct random schedule = random_stream(forest->batch->seed, stream, PURPOSE_SCHEDULE);
    run.schedule_seed = random_bits(&schedule);
    forest->stream = stream;
    forest->score.weight = 0;
    forest->setup->type->begin(run.system, stream);
    advance(&run, 0, ARRIVE_ANYHOW);
    return run;
}

void run_start_faults(struct run *run)
{
    double rate_per_s = run->forest->strata->rate_per_s[STRATUM_MAJOR];
    run->next_major_ns = poisson_next_ns(&run->random, rate_per_s, run->state.now_ns);
    run->next_minor_ns = -1;
    run->scripted_until_ns = run->state.now_ns;
    run->has_faults = true;
}

void run_measure(struct run *run, double scale)
{
    end_harm(run);
    run->scale = scale;
    reweigh(run);
}

/* Waits have no memory, so the clone draws its own. */
static struct run clone_of(struct run *run)
{
    struct forest *forest = run->forest;
    run_collect(run);
    struct run clone = *run;
    clone.system = forest_system(forest, ++clone.generation);
    forest->stream += STREAM_STEP;
    clone.random = random_stream(forest->batch->seed, forest->stream, PURPOSE_OCCURRENCES);
    type_of(run)->copy(clone.system, run->system, forest->stream);
    if (run->has_faults) {
        run_start_faults(&clone);
        clone.scripted_until_ns = run->scripted_until_ns;
    }
    clone.sites.count = 0;
    return clone;
}

struct candidate_fault run_draw_fault(const struct run *run, int stratum, struct random *random)
{
    return candidate_draw(run->forest, run->system, stratum,
                          run->forest->strata->items[stratum].fault, random);
}

double run_boost(const struct run *run)
{
    const struct forest *forest = run->forest;
    return schedule_boost(forest->allocation->windows, forest->setup->faults, run->schedule_seed,
                          run->state.now_ns);
}

static struct occurrence *open_occurrence(struct run *run, struct candidate_fault candidate)
{
    struct forest *forest = run->forest;
    const struct stratum *stratum = &forest->strata->items[candidate.stratum];
    const struct stratum_plan *plan = &forest->allocation->strata[candidate.stratum];
    if (run->open.count == MOST_OPEN || forest->setup->exact)
        return NULL;
    double factor = run->open.count ? overlap_aim(forest, run->system, candidate) : 0;
    double boost = run_boost(run);
    struct occurrence *occurrence = &run->open.items[run->open.count++];
    *occurrence = (struct occurrence){
        .stratum = candidate.stratum,
        .start_ns = run->state.now_ns,
        .rate_per_s = stratum->rate_per_s,
        .density = plan->density[cell_place(candidate.danger, boost)] * boost,
        .overlap_odds_s = factor * plan->overlap_share / stratum->rate_per_s,
    };
    return occurrence;
}

static int64_t inject_into_world(struct run *run, struct candidate_fault candidate,
                                 int64_t length_ns)
{
    const struct forest *forest = run->forest;
    const struct fault *fault = forest->strata->items[candidate.stratum].fault;
    uint32_t number = (uint32_t)(fault - forest->setup->faults->faults);
    int64_t span_ns = faults_inject_targets(world_of(run), number, forest->targets,
                                            candidate.target_count, length_ns);
    run->state.recovered = false;
    return MIN(run->state.now_ns + span_ns, TIME_NEVER);
}

void run_inject(struct run *run, struct candidate_fault candidate, int64_t length_ns)
{
    run_collect(run);
    struct occurrence *occurrence = open_occurrence(run, candidate);
    int64_t end_ns = inject_into_world(run, candidate, length_ns);
    if (occurrence)
        occurrence->end_ns = end_ns;
    run->state.quiescent = false;
    reweigh(run);
}

/* A minor fault's branch starts from a healthy system in which nothing else happens. */
static void follow_minor(struct run *branch, struct candidate_fault candidate, int64_t length_ns)
{
    branch->scale =
        1 / branch->forest->allocation->strata[candidate.stratum].density[candidate.danger];
    reweigh(branch);
    if (!branch->forest->strata->items[candidate.stratum].fault) {
        run_follow(branch, branch->state.now_ns + length_ns, ARRIVE_SIMULATED);
        return;
    }
    int64_t end_ns = inject_into_world(branch, candidate, length_ns);
    branch->open = (struct open_set){1, {{candidate.stratum, .end_ns = end_ns, .given = true}}};
    branch->given = 1;
    run_follow(branch, TIME_NEVER, ARRIVE_ANYHOW);
}

void run_branch(struct run *run, struct candidate_fault candidate, int64_t length_ns)
{
    struct run branch = clone_of(run);
    branch.split_stratum = run->given ? -1 : candidate.stratum;
    branch.level = branch.birth_level = 0;
    if (run->forest->strata->items[candidate.stratum].kind != STRATUM_MAJOR) {
        follow_minor(&branch, candidate, length_ns);
        end_harm(&branch);
    } else if (run->open.count < MOST_OPEN) {
        run_inject(&branch, candidate, length_ns);
        struct occurrence *occurrence = &branch.open.items[branch.open.count - 1];
        occurrence->given = true;
        branch.given++;
        branch.sites = overlap_plan(run->forest, occurrence, branch.given, &branch.random);
        run_follow(&branch, TIME_NEVER, ARRIVE_ANYHOW);
    }
    run_collect(&branch);
    reweigh(run);
}

static void branch_overlap(struct run *run, struct overlap_draws draws)
{
    struct forest *forest = run->forest;
    struct candidate_fault candidate = overlap_draw(forest, run->system, draws, &run->random);
    run_collect(run);
    struct yield *yield =
        forest->pilot && run->given <= OVERLAP_ORDERS ? &forest->overlaps[run->given - 1] : NULL;
    if (yield) {
        score_add_all(&yield->score, &forest->score, -1);
        yield->work_s -= forest->work_s;
    }
    run_branch(run, candidate,
               stratum_length_ns(&forest->strata->items[candidate.stratum], draws.of[DRAW_LENGTH]));
    if (yield) {
        score_add_all(&yield->score, &forest->score, 1);
        yield->work_s += forest->work_s;
    }
}

/* Multilevel splitting, as in RESTART (Villén-Altamirano, 1991): a run that rises to a level is
 * joined by clones, which share its weight and end when they fall below that level. */
static void split(struct run *run, int64_t until_ns, enum arrival_plan arrival)
{
    struct forest *forest = run->forest;
    run_collect(run);
    run->level = MIN(run->level, run->state.level);
    while (run->level < run->state.level) {
        int splits = forest->allocation->strata[run->split_stratum].splits[run->level + 1];
        if (forest->pilot) {
            forest->pilot->strata[run->split_stratum].rises[run->level]++;
            forest->pilot->strata[run->split_stratum].entries[run->level + 1] += splits;
        }
        run->level++;
        for (int i = 1; i < splits; i++) {
            struct run clone = clone_of(run);
            clone.birth_level = run->level;
            split(&clone, until_ns, arrival);
            run_follow(&clone, until_ns, arrival);
            run_collect(&clone);
        }
    }
    reweigh(run);
}

int64_t run_try_scheduled(struct run *run, uint32_t fault, uint32_t target_count)
{
    struct run clone = clone_of(run);
    struct world *world = world_of(&clone);
    const struct fault_config *config = world->plan->faults[fault].config;
    int64_t duration_ns = run->forest->setup->run->duration_ns;
    int64_t until_ns =
        run->state.now_ns + MIN(config->period_ns ? config->period_ns : TIME_NEVER,
                                duration_ns ? duration_ns - config->at_ns : TIME_NEVER);
    faults_inject_targets(world, fault, run->forest->targets, target_count, FAULT_DRAW_DURATION);
    while (run_step(&clone, until_ns, ARRIVE_ANYHOW) &&
           (!clone.state.recovered || faults_in_force(world)))
        continue;
    return clone.state.now_ns - run->state.now_ns;
}

/* Injects the faults that are scheduled for this time, and returns the next such time. */
static int64_t follow_script(struct run *run)
{
    const struct fault_plan *plan = run->forest->setup->faults;
    int64_t now_ns = run->state.now_ns, next_ns = TIME_NEVER;
    for (uint32_t i = 0; plan && i < plan->count; i++) {
        int64_t due_ns = schedule_next_ns(plan, run->schedule_seed, i, run->scripted_until_ns);
        if (due_ns <= now_ns) {
            run_collect(run);
            faults_inject(world_of(run), i, FAULT_DRAW_DURATION);
            run->state.quiescent = run->state.recovered = false;
            due_ns = schedule_next_ns(plan, run->schedule_seed, i, now_ns + 1);
        }
        next_ns = MIN(next_ns, due_ns);
    }
    run->scripted_until_ns = MAX(run->scripted_until_ns, now_ns + 1);
    return next_ns;
}

static void inject_naturally(struct run *run, enum stratum_kind kind)
{
    const struct strata *strata = run->forest->strata;
    int stratum = strata_draw(strata, kind, &run->random);
    struct candidate_fault candidate = run_draw_fault(run, stratum, &run->random);
    int64_t length_ns = stratum_length_ns(&strata->items[stratum], random_unit(&run->random));
    if (kind == STRATUM_MAJOR)
        run_inject(run, candidate, length_ns);
    else
        inject_into_world(run, candidate, length_ns);
}

/* Lets all happen that is due now. Returns when a major fault or a branch is next due. */
static int64_t inject_due(struct run *run)
{
    const double *rates_per_s = run->forest->strata->rate_per_s;
    int64_t now_ns = run->state.now_ns;
    while (overlap_next_ns(&run->sites) <= now_ns)
        branch_overlap(run, run->sites.items[--run->sites.count].draws);
    if (run->next_major_ns <= now_ns) {
        inject_naturally(run, STRATUM_MAJOR);
        run->next_major_ns = poisson_next_ns(&run->random, rates_per_s[STRATUM_MAJOR], now_ns);
    }
    int64_t next_ns = MIN(run->next_major_ns, follow_script(run));
    if (run->next_minor_ns >= 0 && run->next_minor_ns <= now_ns) {
        inject_naturally(run, STRATUM_MINOR);
        run->next_minor_ns = -1;
    }
    return MIN(next_ns, overlap_next_ns(&run->sites));
}

static int64_t next_minor_ns(struct run *run)
{
    double rate_per_s = run->forest->strata->rate_per_s[STRATUM_MINOR];
    if (!run->has_faults || rate_per_s == 0)
        return TIME_NEVER;
    if (run->state.quiescent) {
        run->next_minor_ns = -1;
        return TIME_NEVER;
    }
    if (run->next_minor_ns < 0)
        run->next_minor_ns = poisson_next_ns(&run->random, rate_per_s, run->state.now_ns);
    return run->next_minor_ns;
}

/* False once the run has recovered from a fault that it was given. */
static bool close_occurrences(struct run *run)
{
    if (world_of(run)->rollouts) {
        open_prolong(&run->open, run->state.now_ns);
        return true;
    }
    if (!run->open.count || !open_close(&run->open, run->forest->setup, run->state))
        return true;
    run_collect(run);
    reweigh(run);
    int given = 0;
    for (int i = 0; i < run->open.count; i++)
        given += run->open.items[i].given;
    return given == run->given;
}

bool run_step(struct run *run, int64_t until_ns, enum arrival_plan arrival)
{
    const struct sampler_setup *setup = run->forest->setup;
    bool has_end = setup->run->duration_ns && run->has_faults;
    int64_t end_ns = has_end ? setup->run->duration_ns : TIME_NEVER;
    if (run->state.now_ns >= MIN(until_ns, end_ns) || *run->forest->batch->abandon)
        return false;
    int64_t fault_ns = inject_due(run);
    int64_t other_ns = MIN(next_minor_ns(run), open_next_ns(&run->open, setup, run->state.now_ns));
    int64_t next_ns = MIN(MIN(fault_ns, other_ns), MIN(until_ns, end_ns));
    bool is_ready = next_ns == fault_ns && fault_ns < TIME_NEVER;
    advance(run, next_ns,
            arrival == ARRIVE_SIMULATED || next_ns == until_ns ? arrival
            : is_ready                                         ? ARRIVE_READY
                                                               : ARRIVE_ANYHOW);
    if (run->state.now_ns >= end_ns) {
        setup->type->finish(run->system);
        end_harm(run);
    }
    if (run->state.now_ns >= end_ns || !close_occurrences(run))
        return false;
    if (run->split_stratum >= 0 && run->state.level != run->level) {
        if (run->state.level < run->birth_level)
            return false;
        split(run, until_ns, arrival);
    }
    return true;
}

void run_follow(struct run *run, int64_t until_ns, enum arrival_plan arrival)
{
    while (run_step(run, until_ns, arrival))
        continue;
}
