#include "sim/rare/branching.h"

#include <math.h>

#include "sim/rare/drift.h"
#include "sim/world/faults.h"

enum { SCHEDULE_DRAWS = 32, PURPOSES_PER_FAULT = 64 };

/* Systematic sampling: each sum starts at a random fraction, and whenever it passes 1 a candidate
 * is drawn, or one that was drawn gets a branch. So the numbers hardly vary, and are right on
 * average. With streams of their own, the points of a sweep give their nth branches the same
 * draws, however their allocations differ. */
struct stratum_sums {
    double candidates;
    struct random targets;
    struct cell_sums {
        double branches, length_position;
        double expected, taken; /* Branches, given the candidates that there have been. */
        struct random streams;
        struct overlap_draws second_faults;
        struct score score;
    } cells[STRATUM_CELLS];
};

struct branching {
    struct run *trunk;
    struct drift *drift; /* NULL where places do not matter. */
    struct stratum_sums strata[];
};

static bool is_healthy(const struct run *run)
{
    return run->state.recovered && !run->open.count &&
           !faults_in_force(run->forest->setup->type->world(run->system));
}

/* Of the leaders among some hosts of the trunk: the share that no longer lead in its last branch.
 */
static void learn_replacements(struct branching *branching, struct candidate_fault candidate,
                               const uint32_t *hosts)
{
    struct forest *forest = branching->trunk->forest;
    int (*leader)(const void *, uint32_t) = forest->setup->type->leader;
    const struct world *before = forest->setup->type->world(branching->trunk->system);
    const struct world *after = forest->setup->type->world(forest->generations[1].system);
    double hit = 0, replaced = 0;
    for (const uint32_t *host = hosts; host < hosts + candidate.host_count; host++) {
        bool led = leader(branching->trunk->system, *host) == (int)*host;
        uint32_t same = world_host_at(after, before->hosts[*host].place); /* A repair renumbers. */
        hit += led;
        replaced += led && leader(forest->generations[1].system, same) != (int)same;
    }
    if (hit == 0)
        return;
    drift_learn(branching->drift, candidate.stratum, candidate.danger, replaced / hit);
    if (forest->pilot && candidate.stratum < forest->strata->count) {
        forest->pilot->strata[candidate.stratum].replacements[candidate.danger].faults++;
        forest->pilot->strata[candidate.stratum].replacements[candidate.danger].shares +=
            replaced / hit;
    }
}

/* Scheduled faults get no branches, so the drift learns from one trial of each danger class. */
static void learn_schedules(struct branching *branching, struct random *random)
{
    struct forest *forest = branching->trunk->forest;
    const struct fault_plan *plan = forest->setup->faults;
    for (uint32_t number = 0; number < plan->count; number++) {
        const struct fault *fault = &plan->faults[number];
        bool tried[DANGER_CLASSES] = {false};
        for (int draw = 0; fault->config->period_ns && draw < SCHEDULE_DRAWS; draw++) {
            struct candidate_fault candidate =
                candidate_draw(forest, branching->trunk->system,
                               forest->strata->count + (int)number, fault, random);
            if (tried[candidate.danger])
                continue;
            tried[candidate.danger] = true;
            run_try_scheduled(branching->trunk, number, candidate.target_count);
            learn_replacements(branching, candidate, forest->hosts);
        }
    }
}

static void draw_sums(struct stratum_sums *sums, const struct forest *forest, uint64_t stream)
{
    const struct stratum *strata = forest->strata->items;
    uint64_t purpose = PURPOSE_STRATA;
    /* Points may split a fault differently, so strata are counted from each fault's longest. */
    for (int i = forest->strata->count; i-- > 0; purpose++) {
        if (i + 1 < forest->strata->count && strata[i].fault != strata[i + 1].fault)
            purpose += PURPOSES_PER_FAULT - purpose % PURPOSES_PER_FAULT;
        struct random *random = &sums[i].targets;
        *random = random_stream(forest->batch->seed, stream, purpose);
        sums[i].candidates = random_unit(random);
        for (struct cell_sums *cell = sums[i].cells; cell < sums[i].cells + STRATUM_CELLS; cell++) {
            cell->branches = random_unit(random);
            cell->length_position = random_unit(random);
            cell->second_faults = overlap_draws_new(random);
            cell->streams = random_stream(random_bits(random), 0, 0);
        }
    }
}

struct branching *branching_new(struct run *trunk, uint64_t stream)
{
    struct forest *forest = trunk->forest;
    const struct sampler_setup *setup = forest->setup;
    struct branching *branching =
        g_malloc0(sizeof *branching + forest->strata->count * sizeof *branching->strata);
    branching->trunk = trunk;
    draw_sums(branching->strata, forest, stream);
    if (setup->places_matter && !setup->run->duration_ns && !setup->exact) {
        branching->drift = drift_new(setup, forest->strata, forest->allocation,
                                     random_stream(forest->batch->seed, stream, PURPOSE_DRIFT));
        learn_schedules(branching, &trunk->random);
        drift_attach(branching->drift, trunk->system);
        forest->work_s += drift_on(branching->drift);
    }
    return branching;
}

/* A minor fault, or the background, adds only harm to the time that it stands for. */
static void keep_harm(struct score *score, const struct sampler_setup *setup)
{
    for (int metric = 0; metric < SCORE_METRICS; metric++) {
        score->x[metric] *= (double)(setup->minor_metrics >> metric & 1);
        score->y[metric] = 0;
    }
    score->quiescent_s = score->fast_forwarded_s = 0;
}

/* The pilot run wants the last branch's sums as those of one occurrence. */
static void note_sample(struct forest *forest, struct pilot_sample sample, double occurrences)
{
    score_add_all(&sample.all.score, &forest->score, occurrences);
    for (int order = 0; order < OVERLAP_ORDERS; order++) {
        score_add_all(&sample.overlaps[order].score, &forest->overlaps[order].score, occurrences);
        sample.overlaps[order].work_s = forest->overlaps[order].work_s;
    }
    memset(forest->overlaps, 0, sizeof forest->overlaps);
    g_array_append_val(forest->pilot->samples, sample);
}

static void note_candidate(const struct run *trunk, struct candidate_fault candidate, double boost)
{
    struct stratum_counts *counts = &trunk->forest->pilot->strata[candidate.stratum];
    int place = cell_place(candidate.danger, boost);
    counts->candidates[place]++;
    counts->unboosted += 1 / boost;
    counts->heaviest[place] = fmax(counts->heaviest[place], 1 / boost);
    counts->met_alone[place] |= !trunk->open.count;
}

static void branch(struct branching *branching, struct candidate_fault candidate, int place,
                   double boost)
{
    struct run *trunk = branching->trunk;
    struct forest *forest = trunk->forest;
    const struct stratum *stratum = &forest->strata->items[candidate.stratum];
    struct cell_sums *cell = &branching->strata[candidate.stratum].cells[place];
    double density = forest->allocation->strata[candidate.stratum].density[place];
    bool is_major = stratum->kind == STRATUM_MAJOR;
    g_autofree uint32_t *hosts =
        is_major && branching->drift && is_healthy(trunk)
            ? g_memdup2(forest->hosts, candidate.host_count * sizeof *hosts)
            : NULL;
    run_collect(trunk);
    struct score of_trunk = forest->score;
    double work_s = forest->work_s;
    if (!cell->taken++ && !forest->pilot)
        cell->score.ledger = ledger_new();
    forest->score = (struct score){of_trunk.weight, is_major ? of_trunk.tallies : NULL,
                                   .ledger = cell->score.ledger};
    forest->stream = random_bits(&cell->streams);
    forest->second_faults = &cell->second_faults;
    run_branch(trunk, candidate,
               stratum_length_ns(stratum, kronecker_next(&cell->length_position, OVERLAP_DRAWS)));
    if (!is_major)
        keep_harm(&forest->score, forest->setup);
    if (forest->pilot)
        note_sample(
            forest,
            (struct pilot_sample){candidate.stratum, place, .all.work_s = forest->work_s - work_s},
            density + is_major / boost);
    score_add_all(&cell->score, &forest->score, 1);
    forest->score = of_trunk;
    if (hosts)
        learn_replacements(branching, candidate, hosts);
}

void branching_visit(struct branching *branching, enum stratum_kind kind, double share)
{
    struct run *trunk = branching->trunk;
    struct forest *forest = trunk->forest;
    double span_s = (double)forest->allocation->span_ns / NS_PER_S;
    double boost = kind == STRATUM_MAJOR ? run_boost(trunk) : 1;
    bool drifts = branching->drift && forest->strata->rate_per_s[kind] > 0 && is_healthy(trunk);
    if (drifts) {
        drift_attach(branching->drift, trunk->system);
        forest->work_s += drift_on(branching->drift);
    }
    for (int index = 0; index < forest->strata->count; index++) {
        const struct stratum *stratum = &forest->strata->items[index];
        const struct stratum_plan *plan = &forest->allocation->strata[index];
        struct stratum_sums *sums = &branching->strata[index];
        sums->candidates += stratum->kind == kind ? share * plan->candidates : 0;
        for (; sums->candidates >= 1 && !*forest->batch->abandon; sums->candidates--) {
            if (drifts && stratum->fault && fault_targets_places(stratum->fault))
                forest->work_s += drift_on(branching->drift);
            struct candidate_fault candidate = run_draw_fault(trunk, index, &sums->targets);
            if (forest->pilot)
                note_candidate(trunk, candidate, boost);
            int place = cell_place(candidate.danger, boost);
            struct cell_sums *cell = &sums->cells[place];
            double chance = plan->density[place] * stratum->rate_per_s * span_s / plan->candidates;
            cell->expected += chance;
            cell->branches += chance;
            if (cell->branches >= 1) {
                cell->branches--;
                branch(branching, candidate, place, boost);
            }
        }
    }
}

/* Whether a cell got two branches or three would be most of its noise, so their mean stands for as
 * many as its candidates called for. That needs early and late branches to be alike. */
static double count_correction(const struct cell_sums *cell, const struct stratum *stratum,
                               const struct sampler_setup *setup)
{
    return cell->expected >= 1 && stratum_is_stationary(stratum, setup)
               ? cell->expected / cell->taken
               : 1;
}

static void add_cells(struct branching *branching, enum stratum_kind kind, double factor)
{
    struct forest *forest = branching->trunk->forest;
    uint64_t metrics = kind == STRATUM_MAJOR ? UINT64_MAX : forest->setup->minor_metrics;
    for (int i = 0; i < forest->strata->count * STRATUM_CELLS; i++) {
        const struct stratum *stratum = &forest->strata->items[i / STRATUM_CELLS];
        struct cell_sums *cell = &branching->strata[i / STRATUM_CELLS].cells[i % STRATUM_CELLS];
        if (stratum->kind != kind || cell->taken == 0)
            continue;
        double scale = factor * count_correction(cell, stratum, forest->setup);
        score_add_all(&forest->score, &cell->score, scale);
        if (cell->score.ledger)
            ledger_add(forest->ledger, cell->score.ledger, metrics, scale);
        ledger_free(cell->score.ledger);
    }
}

void branching_finish(struct branching *branching)
{
    const struct forest *forest = branching->trunk->forest;
    double span_s = (double)forest->allocation->span_ns / NS_PER_S;
    add_cells(branching, STRATUM_MAJOR, 1);
    add_cells(branching, STRATUM_MINOR, forest->score.quiescent_s / span_s);
    add_cells(branching, STRATUM_BACKGROUND, forest->score.fast_forwarded_s / span_s);
    drift_free(branching->drift);
    g_free(branching);
}
