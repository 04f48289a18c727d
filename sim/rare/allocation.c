#include "sim/rare/allocation.h"

#include <float.h>
#include <math.h>

#include "sim/study/goal.h"
#include "sim/world/faults.h"

enum {
    FIRST_SAMPLES = 2,
    CANDIDATES_PER_SAMPLE = 16,
    MOST_CANDIDATES_PER_SAMPLE = 400,
    PILOT_CANDIDATES = 128,
    MOST_SPLITS = 8,
    MOST_SITES = 10000,
    MOST_PILOT_ROUNDS = 7,
    MOST_PILOT_SAMPLES = 2000,
    /* An episode is this part of a study, within limits on its samples. */
    STUDY_EPISODES = 32,
    FEWEST_SAMPLES = 8,
    MOST_SAMPLES = 64,
};
#define LEAST_BATCH_WORK_S 0.005
#define LONGEST_SPAN_NS (60.0 * NS_PER_YEAR)
/* Of the work that the study seems to need. */
#define PILOT_SHARE 0.03
#define MOST_PILOT_SHARE 0.15
/* Of the work: a cell with as much must be known from several samples. */
#define NOTABLE_SHARE 0.05
#define DRIFT_SHARE 0.15            /* Of a stratum's work, for the places of the leaders. */
#define WORK_FOR_A_CANDIDATE_S 4e-6 /* Drawing one costs a hundredth of this. */
#define PAIRED_BUSY_SHARE 0.1 /* Above this, the trunk's number of faults is a notable noise. */
#define SURELY_ONE 1.25
#define TRIFLING_PART 0.02
#define FEARED_SHARE 0.6 /* Of the branches of branches. */
#define FIRST_OVERLAPS 0.5
#define FEWEST_OVERLAPS 0.125
#define MOST_OVERLAPS 2.0

void allocation_clear(struct allocation *allocation)
{
    g_clear_pointer(&allocation->strata, g_free);
    g_clear_pointer(&allocation->windows, g_free);
}

static double occurrences(const struct allocation *allocation, const struct stratum *stratum)
{
    return stratum->rate_per_s * (double)allocation->span_ns / NS_PER_S;
}

/* A busy trunk supplies first faults itself, and a branch from it is the cheaper way to a second.
 */
static double most_overlaps(const struct sampler_setup *setup, const struct strata *strata)
{
    return MOST_OVERLAPS * pow(1 - strata_busy_share(strata, setup), 2);
}

/* How much the meetings of a stratum's occurrences would add to the unavailability, in proportion.
 */
static double stake_in_meetings(const struct stratum *stratum, const struct sampler_setup *setup)
{
    int metric = slo_metric(setup->metrics, SLO_UNAVAILABILITY);
    if (metric < 0)
        return 0;
    struct unseen_meeting meeting = stratum_unseen(stratum, setup, metric, 0).meeting;
    return meeting.size > 0 ? stratum->rate_per_s * meeting.size / meeting.weight : 0;
}

/* Most go to the meetings that the model fears. Of the rest, each fault gets an equal part, so that
 * rare ones meet too. */
static void share_overlaps(struct allocation *allocation, const struct sampler_setup *setup,
                           const struct strata *strata)
{
    double all_parts = 0, all_stakes = 0;
    for (int i = 0; i < strata->count; i++) {
        if (strata->items[i].kind != STRATUM_MAJOR)
            continue;
        all_parts += stratum_part_of_fault(&strata->items[i], strata, setup);
        all_stakes += stake_in_meetings(&strata->items[i], setup);
    }
    for (int i = 0; i < strata->count; i++) {
        const struct stratum *stratum = &strata->items[i];
        if (stratum->kind != STRATUM_MAJOR)
            continue;
        double part = stratum_part_of_fault(stratum, strata, setup) / all_parts;
        double stake = all_stakes > 0 ? stake_in_meetings(stratum, setup) / all_stakes : part;
        allocation->strata[i].overlap_share = (1 - FEARED_SHARE) * part + FEARED_SHARE * stake;
    }
}

/* Stands for the background, or for a fault that happens once. */
static const struct stratum whole_run = {.longest_ns = INFINITY, .rate_per_s = 1};

static double plain_unseen_size(const struct stratum *stratum, const struct sampler_setup *setup,
                                int metric, double y_per_s)
{
    struct stratum_unseen unseen = stratum_unseen(stratum, setup, metric, y_per_s);
    return fmax(unseen.lone_size, unseen.meeting.size);
}

/* Whether a scheduled fault can do harm only by meeting a random one, whose cells allow for that.
 */
static bool needs_random_fault(const struct sampler_setup *setup, const struct fault *fault,
                               int metric)
{
    return fault_plan_scheduled_count(setup->faults) == 1 && setup->type->further_faults &&
           setup->type->further_faults(setup->setup, fault, metric) > 0;
}

/* The heaviest event that the trunk alone could meet: from a fault that happens once, from the
 * background unless that is a stratum and, with --exact, from any stratum. */
static double trunk_allowance(const struct sampler_setup *setup, const struct strata *strata,
                              int metric, double y_per_s)
{
    struct stratum once = whole_run;
    double heaviest = strata->rate_per_s[STRATUM_BACKGROUND]
                          ? 0
                          : plain_unseen_size(&once, setup, metric, y_per_s);
    for (uint32_t i = 0; setup->faults && i < setup->faults->count; i++) {
        once.fault = &setup->faults->faults[i];
        if (!once.fault->config->every_ns && !needs_random_fault(setup, once.fault, metric))
            heaviest = fmax(heaviest, plain_unseen_size(&once, setup, metric, y_per_s));
    }
    for (int i = 0; setup->exact && i < strata->count; i++)
        heaviest = fmax(heaviest, plain_unseen_size(&strata->items[i], setup, metric, y_per_s));
    return heaviest;
}

/* What the pilot run gives a cell before it knows anything. A far tail is costly and trifling. */
static double first_samples(const struct stratum *stratum, const struct strata *strata,
                            const struct sampler_setup *setup)
{
    return FIRST_SAMPLES * fmin(1, stratum_part_of_fault(stratum, strata, setup) / TRIFLING_PART);
}

struct allocation allocation_new(const struct sampler_setup *setup, const struct strata *strata,
                                 int64_t span_ns)
{
    struct allocation allocation = {span_ns, .strata = g_new0(struct stratum_plan, strata->count)};
    double odds = 1 + strata_meeting_odds(strata, setup);
    for (int i = 0; i < strata->count && !setup->exact; i++) {
        const struct stratum *stratum = &strata->items[i];
        struct stratum_plan *plan = &allocation.strata[i];
        double samples = fmin(first_samples(stratum, strata, setup),
                              100 / stratum_occurrences_met(stratum, strata, setup));
        for (int place = 0; place < STRATUM_CELLS; place++)
            plan->density[place] = samples / occurrences(&allocation, stratum) *
                                   (place % DANGER_CLASSES >= DANGER_OF_MEETING ? odds : 1);
        for (int level = 0; level < SPLITTING_LEVELS; level++)
            plan->splits[level] = 1;
        plan->candidates = PILOT_CANDIDATES;
        plan->overlaps[SECOND_FAULT] = plan->overlaps[FURTHER_FAULT] =
            fmin(FIRST_OVERLAPS, most_overlaps(setup, strata));
        allocation.sites += stratum->kind == STRATUM_MAJOR;
    }
    share_overlaps(&allocation, setup, strata);
    for (int metric = 0; setup->metrics[metric].name; metric++)
        allocation.allowances[metric] = trunk_allowance(setup, strata, metric, 0);
    return allocation;
}

struct revision {
    const struct sampler_setup *setup;
    const struct strata *strata;
    const struct pilot *pilot;
    struct pilot_findings found;
    double *planned; /* For each cell: its samples from one trunk. */
    int trunks;      /* Of an episode. */
};

/* The trunk supplies the states that branches start from, so the more often it has a fault in
 * force, the more of the work it gets. Returns the work that is left for the branches. */
static double plan_trunk(struct allocation *allocation, const struct revision *revision,
                         double work_s, bool exploring)
{
    const struct sampler_setup *setup = revision->setup;
    const struct pilot *pilot = revision->pilot;
    double work_per_s = 0;
    for (int i = 0; i < revision->found.cell_count; i++) {
        const struct stratum *stratum = &revision->strata->items[i / STRATUM_CELLS];
        const struct cell *cell = &revision->found.cells[i];
        if (stratum->kind != STRATUM_MAJOR)
            continue;
        work_per_s += cell->rate_per_s * (cell->work_s - cell->overlap_work_s[SECOND_FAULT]) /
                      stratum_occurrences_met(stratum, revision->strata, setup);
    }
    work_per_s = fmax(work_per_s, pilot->work_per_s);
    if (setup->run->duration_ns)
        return fmax(work_s, work_per_s * (double)setup->run->duration_ns / NS_PER_S);
    /* What any trunk costs is spread over more branches, so long as the study needs them. */
    double overhead_s = pilot->start_work_s + work_per_s * (double)setup->shortest_ns / NS_PER_S;
    double most_s = revision->found.needed_work_s / LEAST_BATCHES / revision->trunks;
    bool is_brief = exploring || setup->run->max_batches;
    work_s = fmax(work_s, fmax(LEAST_BATCH_WORK_S, is_brief ? 0 : fmin(8 * overhead_s, most_s)));
    double of_background = CLAMP(
        revision->found.trunk_work_s / fmax(revision->found.needed_work_s, DBL_MIN), 0.1, 0.45);
    double share = 0.02 + fmax(0.2 * strata_busy_share(revision->strata, revision->setup),
                               of_background * revision->found.background_share);
    double span_ns = fmin(share * work_s / work_per_s * NS_PER_S, LONGEST_SPAN_NS);
    allocation->span_ns =
        sampler_whole_periods_ns(setup, MAX((int64_t)span_ns, MAX(setup->shortest_ns, NS_PER_S)));
    double trunk_s = work_per_s * (double)allocation->span_ns / NS_PER_S;
    return fmax(work_s * (1 - share), trunk_s / 2);
}

/* Returns the work that the whole numbers of samples really take. */
static double plan_cells(struct revision *revision, int64_t span_ns, double work_s, bool exploring)
{
    double planned_s = 0;
    for (int i = 0; i < revision->found.cell_count; i++) {
        struct cell *cell = &revision->found.cells[i];
        if (cell->rate_per_s == 0)
            continue;
        revision->planned[i] = cell->share * work_s / cell->work_s;
        /* The trunk's own occurrences are samples too, as far as they meet others. */
        double busy = strata_busy_share(revision->strata, revision->setup);
        double in_trunk = (cell->stratum->kind == STRATUM_MAJOR) * busy * cell->rate_per_s *
                          (double)span_ns / NS_PER_S;
        revision->planned[i] = fmax(revision->planned[i] - in_trunk, revision->planned[i] / 16);
        if (exploring && cell->work_s < work_s)
            revision->planned[i] = fmax(
                revision->planned[i],
                first_samples(cell->stratum, revision->strata, revision->setup) - cell->samples);
        /* More would come in clumps, from the few moments at which the trunk has another fault. */
        if (!revision->pilot->strata[i / STRATUM_CELLS].met_alone[i % STRATUM_CELLS])
            revision->planned[i] = fmin(revision->planned[i], busy * work_s / cell->work_s);
        /* A whole number has no noise of its own. Nor has any from 1 up that is corrected for. */
        if (revision->planned[i] > 0.5)
            revision->planned[i] =
                fmax(round(revision->planned[i]),
                     stratum_is_stationary(cell->stratum, revision->setup) * SURELY_ONE);
        planned_s += revision->planned[i] * cell->work_s;
    }
    return planned_s;
}

/* Weighs the noise that one order of overlaps adds to a fault's strata, and its cost, against those
 * of the rest. Further faults are judged over all strata, since those of any may get them. */
static double planned_overlaps(const struct revision *revision, const struct fault *fault,
                               int order, double overlaps)
{
    double variance = 0, own_variance = 0, work_s = 0, own_work_s = 0;
    for (int i = 0; i < revision->found.cell_count; i++) {
        const struct cell *cell = &revision->found.cells[i];
        if (revision->planned[i] == 0 ||
            (order == SECOND_FAULT && revision->strata->items[i / STRATUM_CELLS].fault != fault))
            continue;
        double gain = cell->rate_per_s * cell->rate_per_s / revision->planned[i];
        variance += gain * cell->spread.variance;
        own_variance += gain * cell->spread.overlaps[order];
        work_s += revision->planned[i] * cell->work_s;
        own_work_s += revision->planned[i] * cell->overlap_work_s[order];
    }
    if (variance > 0 && own_work_s <= 0)
        return overlaps;
    /* Where nothing has done harm yet, only faults that meet are left to do it. */
    double factor = variance <= 0
                        ? INFINITY
                        : sqrt(own_variance / fmax(variance - own_variance, 0.2 * variance) *
                               (work_s - own_work_s) / own_work_s);
    return fmin(fmax(overlaps * CLAMP(factor, 0.5, 2), FEWEST_OVERLAPS),
                most_overlaps(revision->setup, revision->strata));
}

/* About one of the runs that a level makes should reach the next. */
static void plan_splits(struct stratum_plan *plan, const struct stratum_counts *counts)
{
    for (int level = 1; level < SPLITTING_LEVELS - 1; level++)
        plan->splits[level] = (int)CLAMP(
            round((counts->entries[level] + 1) / (counts->rises[level] + 1)), 1, MOST_SPLITS);
}

static void plan_stratum(struct allocation *allocation, const struct revision *revision, int index,
                         bool exploring)
{
    const struct stratum *stratum = &revision->strata->items[index];
    const struct cell *cells = &revision->found.cells[index * STRATUM_CELLS];
    const double *planned = &revision->planned[index * STRATUM_CELLS];
    struct stratum_plan *plan = &allocation->strata[index];
    double span_s = (double)allocation->span_ns / NS_PER_S, samples = 0, work_s = 0, densest = 0;
    for (int place = 0; place < STRATUM_CELLS; place++) {
        samples += planned[place];
        work_s += planned[place] * cells[place].work_s;
    }
    double most_density = MOST_CANDIDATES_PER_SAMPLE * samples / occurrences(allocation, stratum);
    int classes = 0;
    for (int place = 0; place < STRATUM_CELLS; place++) {
        const struct cell *cell = &cells[place];
        plan->density[place] =
            planned[place] ? fmin(planned[place] / (cell->rate_per_s * span_s), most_density) : 0;
        densest = fmax(densest, plan->density[place]);
        classes += planned[place] > 0;
    }
    /* A class that the pilot run never met is rare, so it can be sampled densely at little cost. */
    for (int place = 0; place < STRATUM_CELLS; place++)
        if (plan->density[place] == 0)
            plan->density[place] = 4 * densest;
    double needed = 4 * densest * occurrences(allocation, stratum);
    plan->candidates = ceil(classes > 1 ? CANDIDATES_PER_SAMPLE / 4.0 * needed : needed);
    if (exploring)
        plan->candidates = fmax(plan->candidates, PILOT_CANDIDATES);
    /* How often each class is met may be most of the noise, and is cheap to find out. */
    bool drifts =
        revision->setup->places_matter && stratum->fault && fault_targets_places(stratum->fault);
    if (classes > 1)
        plan->candidates = fmax(plan->candidates,
                                ceil(drifts ? DRIFT_SHARE * work_s / drift_work_s(revision->setup)
                                            : work_s / WORK_FOR_A_CANDIDATE_S));
    for (int order = 0; order < OVERLAP_ORDERS; order++)
        plan->overlaps[order] =
            planned_overlaps(revision, stratum->fault, order, plan->overlaps[order]);
    allocation->sites += stratum->kind == STRATUM_MAJOR ? (int)samples : 0;
    plan_splits(plan, &revision->pilot->strata[index]);
    memcpy(plan->replacements, revision->pilot->strata[index].replacements,
           sizeof plan->replacements);
}

/* The heaviest event that may have gone unseen. */
static double allowance(const struct allocation *allocation, const struct revision *revision,
                        int metric)
{
    double heaviest =
        trunk_allowance(revision->setup, revision->strata, metric, revision->found.y_per_s[metric]);
    for (int i = 0; i < revision->found.cell_count; i++) {
        const struct cell *cell = &revision->found.cells[i];
        if (cell->rate_per_s == 0)
            continue;
        const struct stratum_plan *plan = &allocation->strata[i / STRATUM_CELLS];
        const double *densities = plan->density;
        double density = densities[i % STRATUM_CELLS] + (cell->stratum->kind == STRATUM_MAJOR);
        double of_meetings = i % DANGER_CLASSES < DANGER_OF_MEETING ? INFINITY : 0;
        for (int danger = DANGER_OF_MEETING; danger < DANGER_CLASSES; danger++)
            of_meetings =
                fmin(of_meetings, densities[i % STRATUM_CELLS - i % DANGER_CLASSES + danger]);
        struct stratum_unseen unseen =
            stratum_unseen(cell->stratum, revision->setup, metric, revision->found.y_per_s[metric]);
        double branches = fmax(1, plan->overlaps[SECOND_FAULT] / FEWEST_OVERLAPS);
        double size = cell_surprise(cell, unseen, branches, of_meetings / density).size;
        /* A class that needs another fault is also reached from that one, and allowed for there. */
        if (revision->pilot->strata[i / STRATUM_CELLS].met_alone[i % STRATUM_CELLS])
            size = fmax(size, cell->mean_sizes[metric]);
        heaviest = fmax(heaviest, size / density);
    }
    return heaviest;
}

static double neglected_per_s(const struct revision *revision, int metric)
{
    const struct strata *strata = revision->strata;
    double y_per_s = revision->found.y_per_s[metric], sum = 0;
    if (!strata->rate_per_s[STRATUM_BACKGROUND])
        sum = stratum_unseen(&whole_run, revision->setup, metric, y_per_s).neglected_per_s;
    for (int i = 0; i < strata->count; i++)
        sum += stratum_unseen(&strata->items[i], revision->setup, metric, y_per_s).neglected_per_s;
    return sum;
}

/* Of one trunk with its branches. */
static double planned_work_s(const struct revision *revision, bool exploring)
{
    double sample_s = revision->found.sample_work_s;
    if (exploring)
        return fmin(revision->pilot->work_s / 2, 4 * MOST_SAMPLES * sample_s);
    if (revision->setup->run->duration_ns)
        return FEWEST_SAMPLES * sample_s;
    double fewest_s = fmin(FEWEST_SAMPLES, 2 / pow(revision->found.concentration, 2)) * sample_s;
    /* A rough study has a short pilot run, which may well overstate its need. */
    double roughness = fmax(1, revision->setup->run->precision / USUAL_PRECISION);
    return CLAMP(revision->found.needed_work_s / STUDY_EPISODES / revision->trunks, fewest_s,
                 fmax(FEWEST_SAMPLES, MOST_SAMPLES / roughness) * sample_s);
}

/* What the precision seems to need, or all that the settings allow. */
static double study_work_s(const struct revision *revision)
{
    const struct run_settings *run = revision->setup->run;
    int64_t episodes = run->duration_ns ? run->replications : run->max_batches;
    return fmin(revision->found.needed_work_s,
                episodes ? (double)episodes * revision->trunks * planned_work_s(revision, false)
                         : INFINITY);
}

static bool needs_another_round(const struct revision *revision, int round)
{
    const struct pilot *pilot = revision->pilot;
    if (round == MOST_PILOT_ROUNDS || pilot->samples->len >= MOST_PILOT_SAMPLES)
        return false;
    double study_s = study_work_s(revision);
    /* The first round alone may misjudge the need too. */
    bool has_room = (round == 1 && study_s == revision->found.needed_work_s) ||
                    pilot->work_s + planned_work_s(revision, true) < MOST_PILOT_SHARE * study_s;
    for (const struct cell *cell = revision->found.cells;
         has_room && cell < revision->found.cells + revision->found.cell_count; cell++)
        if (cell->share > NOTABLE_SHARE && cell->samples < FIRST_SAMPLES * (1 + 10 * cell->share))
            return true;
    /* The first round cannot tell where the leaders drift. */
    return (round == 1 && revision->setup->places_matter) ||
           pilot->work_s < fmax(PILOT_SHARE * study_s, 4 * LEAST_BATCH_WORK_S);
}

bool allocation_revise(struct allocation *allocation, const struct sampler_setup *setup,
                       const struct strata *strata, const struct pilot *pilot, int round)
{
    g_autofree double *planned = g_new0(double, strata->count *STRATUM_CELLS);
    allocation->pairs_trunks =
        !setup->run->duration_ns && strata_busy_share(strata, setup) > PAIRED_BUSY_SHARE;
    struct revision revision = {setup,   strata,
                                pilot,   pilot_analyse(pilot, setup, strata),
                                planned, allocation_trunks(allocation, setup)};
    bool exploring = needs_another_round(&revision, round);
    double work_s =
        plan_trunk(allocation, &revision, planned_work_s(&revision, exploring), exploring);
    double rounded_s = plan_cells(&revision, allocation->span_ns, work_s, exploring);
    /* Where costly cells were rounded up, the others grow to match, and fewer episodes will do. */
    double fitting_s =
        fmin(rounded_s, revision.found.needed_work_s / LEAST_EPISODES / revision.trunks);
    if (!exploring && !setup->run->max_batches && !setup->run->duration_ns && fitting_s > work_s)
        plan_cells(&revision, allocation->span_ns, fitting_s, false);
    /* A busy trunk is looked at about as often as its state changes. */
    double changes = strata->rate_per_s[STRATUM_MAJOR] * (double)allocation->span_ns / NS_PER_S;
    allocation->sites = (int)ceil(fmin(changes * strata_busy_share(strata, setup) / 2, MOST_SITES));
    for (int i = 0; i < strata->count; i++)
        plan_stratum(allocation, &revision, i, exploring);
    for (int metric = 0; setup->metrics[metric].name; metric++) {
        allocation->allowances[metric] = allowance(allocation, &revision, metric);
        allocation->neglected_per_s[metric] = neglected_per_s(&revision, metric);
    }
    g_free(revision.found.cells);
    return exploring;
}
