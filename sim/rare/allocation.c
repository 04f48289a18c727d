#include "sim/rare/allocation.h"

#include <float.h>
#include <math.h>

enum {
    FIRST_SAMPLES = 2,
    CANDIDATES_PER_SAMPLE = 16,
    MOST_CANDIDATES_PER_SAMPLE = 400,
    PILOT_CANDIDATES = 128,
    MOST_SPLITS = 8,
    MOST_PILOT_ROUNDS = 7,
    MOST_PILOT_SAMPLES = 2000,
    /* An episode is this part of a study, within limits on its samples. */
    STUDY_EPISODES = 40,
    FEWEST_SAMPLES = 8,
    MOST_SAMPLES = 64,
};
#define LEAST_BATCH_WORK_S 0.005
#define LONGEST_SPAN_NS (60.0 * NS_PER_YEAR)
/* Of the work: spread without regard to the pilot run, in case that has misjudged a cell. */
#define DEFENSIVE_SHARE 0.2
/* Of a cell's squared mean: counted as variance, since its number of samples is random too. */
#define COUNT_NOISE 0.1
/* A metric whose relative deviation is above this may be out of reach, so it gets no more of the
 * work than one that has this. */
#define MOST_DEVIATION 4.0
#define PILOT_SHARE 0.03 /* Of the work that the study seems to need. */
#define UNKNOWN_SHARE 0.05
#define USUAL_PRECISION 0.05
#define FIRST_OVERLAPS 0.5
#define FEWEST_OVERLAPS 0.125
#define MOST_OVERLAPS 2.0

struct pilot pilot_new(const struct strata *strata)
{
    return (struct pilot){.samples = g_array_new(FALSE, FALSE, sizeof(struct pilot_sample)),
                          .strata = g_new0(struct stratum_counts, strata->count)};
}

void pilot_clear(struct pilot *pilot)
{
    g_array_unref(pilot->samples);
    g_free(pilot->strata);
}

void allocation_clear(struct allocation *allocation)
{
    g_clear_pointer(&allocation->strata, g_free);
}

static double occurrences(const struct allocation *allocation, const struct stratum *stratum)
{
    return stratum->rate_per_s * (double)allocation->span_ns / NS_PER_S;
}

/* A stratum's part of its fault, by the root of the time that it fills: long occurrences do the
 * most harm, above all together, but are the rarest. */
static double part_of_fault(const struct sampler_setup *setup, const struct strata *strata,
                            const struct stratum *stratum)
{
    double all = 0;
    for (const struct stratum *each = strata->items; each < strata->items + strata->count; each++)
        if (each->fault == stratum->fault && each->kind == stratum->kind)
            all += sqrt(stratum_load(each, MAX(setup->recovery_ns, 1)));
    return sqrt(stratum_load(stratum, MAX(setup->recovery_ns, 1))) / all;
}

/* Each fault gets an equal part, so that rare ones meet too. */
static void share_overlaps(struct allocation *allocation, const struct sampler_setup *setup,
                           const struct strata *strata)
{
    double all = 0;
    for (int i = 0; i < strata->count; i++)
        if (strata->items[i].kind == STRATUM_MAJOR)
            all += allocation->strata[i].overlap_share =
                part_of_fault(setup, strata, &strata->items[i]);
    for (int i = 0; all > 0 && i < strata->count; i++)
        allocation->strata[i].overlap_share /= all;
}

/* The major occurrences that one of a stratum's meets, itself included: a guess at its cost. */
static double occurrences_met(const struct sampler_setup *setup, const struct strata *strata,
                              const struct stratum *stratum)
{
    double span_ns = fmin(stratum->mean_ns,
                          setup->run->duration_ns ? (double)setup->run->duration_ns : INFINITY);
    return 1 + (stratum->kind == STRATUM_MAJOR) * strata->rate_per_s[STRATUM_MAJOR] * span_ns /
                   NS_PER_S;
}

/* Harm that could not reach a tenth of what is negligible is left out. */
static struct unseen_harm unseen_in(const struct sampler_setup *setup,
                                    const struct stratum *stratum, int metric, double y_per_s)
{
    if (!metric_counts_harm(&setup->metrics[metric]) ||
        (stratum->kind != STRATUM_MAJOR && !(setup->minor_metrics >> metric & 1)))
        return (struct unseen_harm){0};
    struct unseen_harm harm = setup->type->unseen(
        setup->setup, stratum->fault, stratum->shortest_ns, stratum->longest_ns, metric);
    double most = stratum->rate_per_s * harm.chance * harm.size;
    return most > 0.1 * setup->metrics[metric].negligible * y_per_s ? harm
                                                                    : (struct unseen_harm){0};
}

/* The heaviest event that the trunk alone could meet: from a fault that happens once, from the
 * background unless that is a stratum and, with --exact, from any stratum. */
static double trunk_allowance(const struct sampler_setup *setup, const struct strata *strata,
                              int metric, double y_per_s)
{
    struct stratum once = {.longest_ns = INFINITY, .rate_per_s = 1};
    double heaviest =
        strata->rate_per_s[STRATUM_BACKGROUND] ? 0 : unseen_in(setup, &once, metric, y_per_s).size;
    for (uint32_t i = 0; setup->faults && i < setup->faults->count; i++) {
        once.fault = &setup->faults->faults[i];
        if (!once.fault->config->every_ns)
            heaviest = fmax(heaviest, unseen_in(setup, &once, metric, y_per_s).size);
    }
    for (int i = 0; setup->exact && i < strata->count; i++)
        heaviest = fmax(heaviest, unseen_in(setup, &strata->items[i], metric, y_per_s).size);
    return heaviest;
}

struct allocation allocation_new(const struct sampler_setup *setup, const struct strata *strata,
                                 int64_t span_ns)
{
    struct allocation allocation = {span_ns, .strata = g_new0(struct stratum_plan, strata->count)};
    for (int i = 0; i < strata->count && !setup->exact; i++) {
        const struct stratum *stratum = &strata->items[i];
        struct stratum_plan *plan = &allocation.strata[i];
        double samples = fmin(FIRST_SAMPLES, 100 / occurrences_met(setup, strata, stratum));
        for (int danger = 0; danger < DANGER_CLASSES; danger++)
            plan->density[danger] = samples / occurrences(&allocation, stratum);
        for (int level = 0; level < SPLITTING_LEVELS; level++)
            plan->splits[level] = 1;
        plan->candidates = PILOT_CANDIDATES;
        plan->overlaps[SECOND_FAULT] = plan->overlaps[FURTHER_FAULT] = FIRST_OVERLAPS;
        allocation.sites += stratum->kind == STRATUM_MAJOR;
    }
    share_overlaps(&allocation, setup, strata);
    for (int metric = 0; setup->metrics[metric].name; metric++)
        allocation.allowances[metric] = trunk_allowance(setup, strata, metric, 0);
    return allocation;
}

/* The variance of one sample, relative to a metric's squared value and summed over the metrics; and
 * the parts of it that overlaps cause. */
struct spread {
    double variance, overlaps[OVERLAP_ORDERS];
};

/* What the pilot run says of one cell. */
struct cell {
    double rate_per_s;
    double samples, work_s, overlap_work_s[OVERLAP_ORDERS]; /* The work is that of one sample. */
    struct spread spread;
    double share, planned; /* Of the branches' work; and samples in an episode. */
};

struct revision {
    const struct sampler_setup *setup;
    const struct strata *strata;
    const struct pilot *pilot;
    struct cell *cells;
    int cell_count;
    double sample_work_s;    /* The mean over the pilot run. */
    double background_share; /* The largest part of a metric that the trunk alone supplies. */
};

static const struct pilot_sample *sample_at(const struct pilot *pilot, guint index)
{
    return &g_array_index(pilot->samples, struct pilot_sample, index);
}

static int cell_of(const struct pilot_sample *sample)
{
    return sample->stratum * DANGER_CLASSES + sample->danger;
}

static void measure_costs(struct revision *revision)
{
    const struct pilot *pilot = revision->pilot;
    for (guint i = 0; i < pilot->samples->len; i++) {
        const struct pilot_sample *sample = sample_at(pilot, i);
        struct cell *cell = &revision->cells[cell_of(sample)];
        cell->samples++;
        cell->work_s += sample->all.work_s;
        for (int order = 0; order < OVERLAP_ORDERS; order++)
            cell->overlap_work_s[order] += sample->overlaps[order].work_s;
        revision->sample_work_s += sample->all.work_s / pilot->samples->len;
    }
    revision->sample_work_s = fmax(revision->sample_work_s, 1e-6);
    for (int i = 0; i < revision->cell_count; i++) {
        struct cell *cell = &revision->cells[i];
        const struct stratum *stratum = &revision->strata->items[i / DANGER_CLASSES];
        const double *candidates = pilot->strata[i / DANGER_CLASSES].candidates;
        double all = 0;
        for (int danger = 0; danger < DANGER_CLASSES; danger++)
            all += candidates[danger];
        cell->rate_per_s = stratum->rate_per_s * candidates[i % DANGER_CLASSES] / fmax(all, 1);
        for (int order = 0; order < OVERLAP_ORDERS; order++)
            cell->overlap_work_s[order] /= fmax(cell->samples, 1);
        cell->work_s = cell->samples
                           ? fmax(cell->work_s / cell->samples, 1e-7)
                           : revision->sample_work_s *
                                 occurrences_met(revision->setup, revision->strata, stratum);
    }
}

/* A metric's x and y in a second, and the share of x that only the trunk sees. */
struct totals {
    double x, y, background_share;
};

static struct totals measure_totals(const struct revision *revision, int metric)
{
    const struct pilot *pilot = revision->pilot;
    double x = 0, y = 0;
    for (guint i = 0; i < pilot->samples->len; i++) {
        const struct pilot_sample *sample = sample_at(pilot, i);
        const struct cell *cell = &revision->cells[cell_of(sample)];
        x += cell->rate_per_s * sample->all.score.x[metric] / cell->samples;
        y += cell->rate_per_s * sample->all.score.y[metric] / cell->samples;
    }
    double trunk_x = pilot->trunk.x[metric] / pilot->trunk_s;
    return (struct totals){fmax(x, trunk_x), fmax(y, pilot->trunk.y[metric] / pilot->trunk_s),
                           trunk_x > x ? 1 - x / trunk_x : 0};
}

static double residual_of(const struct yield *yield, int metric, double ratio)
{
    return yield->score.x[metric] - ratio * yield->score.y[metric];
}

/* The relative standard error that the study aims at. */
static double target_error(const struct sampler_setup *setup)
{
    return (setup->run->precision > 0 ? setup->run->precision : USUAL_PRECISION) / 2;
}

/* The allowance for unseen harm falls with the number of samples, as a variance does. This gives
 * each cell the variance that would ask for as many samples as it takes to make that allowance
 * small beside the estimate, or negligible. */
static void add_unseen_variances(const struct revision *revision, int metric, struct totals totals,
                                 struct spread *spreads)
{
    double error = target_error(revision->setup), all_per_s = 0;
    double tolerated =
        fmax(error * totals.x, revision->setup->metrics[metric].negligible * totals.y / 4);
    g_autofree double *sizes = g_new0(double, revision->cell_count);
    for (int i = 0; i < revision->cell_count; i++) {
        const struct stratum *stratum = &revision->strata->items[i / DANGER_CLASSES];
        sizes[i] = unseen_in(revision->setup, stratum, metric, totals.y).size;
        all_per_s += revision->cells[i].rate_per_s * sizes[i];
    }
    for (int i = 0; all_per_s > 0 && i < revision->cell_count; i++)
        spreads[i].variance +=
            pow(error * sizes[i], 2) / all_per_s / fmax(tolerated, 1e-9 * all_per_s);
}

static void add_variances(struct revision *revision, int metric)
{
    const struct pilot *pilot = revision->pilot;
    struct totals totals = measure_totals(revision, metric);
    if (totals.y <= 0)
        return;
    revision->background_share = fmax(revision->background_share, totals.background_share);
    double ratio = totals.x / totals.y;
    double scale = fmax(totals.x, revision->setup->metrics[metric].negligible * totals.y / 4 /
                                      target_error(revision->setup));
    g_autofree struct spread *spreads = g_new0(struct spread, revision->cell_count);
    g_autofree double *means = g_new0(double, revision->cell_count);
    for (guint i = 0; scale > 0 && i < pilot->samples->len; i++) {
        const struct pilot_sample *sample = sample_at(pilot, i);
        struct spread *spread = &spreads[cell_of(sample)];
        double samples = revision->cells[cell_of(sample)].samples;
        double residual = residual_of(&sample->all, metric, ratio) / scale;
        means[cell_of(sample)] += residual / samples;
        spread->variance += residual * residual / samples;
        for (int order = 0; order < OVERLAP_ORDERS; order++)
            spread->overlaps[order] +=
                pow(residual_of(&sample->overlaps[order], metric, ratio) / scale, 2) / samples;
    }
    add_unseen_variances(revision, metric, totals, spreads);
    double deviation = 0;
    for (int i = 0; i < revision->cell_count; i++) {
        const struct cell *cell = &revision->cells[i];
        double known = (1 - COUNT_NOISE) * (1 - 1 / fmax(cell->samples, 1));
        spreads[i].variance = fmax(0, spreads[i].variance - known * means[i] * means[i]);
        deviation += cell->rate_per_s * sqrt(spreads[i].variance);
    }
    double factor = pow(MOST_DEVIATION / fmax(deviation, MOST_DEVIATION), 2);
    for (int i = 0; i < revision->cell_count; i++) {
        revision->cells[i].spread.variance += factor * spreads[i].variance;
        for (int order = 0; order < OVERLAP_ORDERS; order++)
            revision->cells[i].spread.overlaps[order] += factor * spreads[i].overlaps[order];
    }
}

/* Roughly the share of the time in which a trunk has a major fault, or is recovering from one. */
static double busy_share(const struct revision *revision)
{
    double load = 0;
    for (int i = 0; i < revision->strata->count; i++)
        if (revision->strata->items[i].kind == STRATUM_MAJOR)
            load += stratum_load(&revision->strata->items[i], revision->setup->recovery_ns);
    return -expm1(-load);
}

/* Returns the work that the precision seems to need. */
static double share_work(struct revision *revision)
{
    double all_priors = 0, all_roots = 0;
    for (int i = 0; i < revision->cell_count; i++) {
        struct cell *cell = &revision->cells[i];
        const struct stratum *stratum = &revision->strata->items[i / DANGER_CLASSES];
        all_roots += cell->rate_per_s * sqrt(cell->spread.variance * cell->work_s);
        /* A minor fault holds few surprises. */
        cell->share = (cell->rate_per_s > 0) * (1 << i % DANGER_CLASSES) *
                      part_of_fault(revision->setup, revision->strata, stratum) *
                      (stratum->kind == STRATUM_MINOR ? 0.1 : 1);
        all_priors += cell->share;
    }
    double defensive = all_roots > 0 ? DEFENSIVE_SHARE : 1;
    revision->sample_work_s = 0;
    for (struct cell *cell = revision->cells; cell < revision->cells + revision->cell_count;
         cell++) {
        double root = cell->rate_per_s * sqrt(cell->spread.variance * cell->work_s);
        cell->share = defensive * cell->share / fmax(all_priors, DBL_MIN) +
                      (1 - defensive) * root / fmax(all_roots, DBL_MIN);
        revision->sample_work_s += cell->share * cell->work_s;
    }
    return pow(all_roots / target_error(revision->setup), 2);
}

/* The trunk supplies the states that branches start from, so the more often it has a fault in
 * force, the more of the work it gets. Returns the work that is left for the branches. */
static double plan_trunk(struct allocation *allocation, const struct revision *revision,
                         double work_s)
{
    const struct sampler_setup *setup = revision->setup;
    const struct pilot *pilot = revision->pilot;
    double work_per_s = 0;
    for (int i = 0; i < revision->cell_count; i++) {
        const struct stratum *stratum = &revision->strata->items[i / DANGER_CLASSES];
        const struct cell *cell = &revision->cells[i];
        if (stratum->kind != STRATUM_MAJOR)
            continue;
        work_per_s += cell->rate_per_s * (cell->work_s - cell->overlap_work_s[SECOND_FAULT]) /
                      occurrences_met(setup, revision->strata, stratum);
    }
    work_per_s = fmax(work_per_s, pilot->work_per_s);
    if (setup->run->duration_ns)
        return fmax(work_s, work_per_s * (double)setup->run->duration_ns / NS_PER_S);
    work_s = fmax(work_s, fmax(LEAST_BATCH_WORK_S, 4 * pilot->start_work_s));
    double share = 0.02 + 0.6 * fmax(busy_share(revision), revision->background_share);
    double span_ns = fmin(share * work_s / work_per_s * NS_PER_S, LONGEST_SPAN_NS);
    allocation->span_ns = MAX((int64_t)span_ns, MAX(setup->shortest_ns, NS_PER_S));
    double trunk_s = work_per_s * (double)allocation->span_ns / NS_PER_S;
    return fmax(work_s * (1 - share), trunk_s / 2);
}

static void plan_cells(struct revision *revision, double work_s, bool exploring)
{
    for (int i = 0; i < revision->cell_count; i++) {
        struct cell *cell = &revision->cells[i];
        if (cell->rate_per_s == 0)
            continue;
        cell->planned = cell->share * work_s / cell->work_s;
        if (exploring && cell->work_s < work_s)
            cell->planned = fmax(cell->planned, FIRST_SAMPLES - cell->samples);
        /* More would come in clumps, from the few moments at which the trunk has another fault. */
        if (!revision->pilot->strata[i / DANGER_CLASSES].met_alone[i % DANGER_CLASSES])
            cell->planned = fmin(cell->planned, busy_share(revision) * work_s / cell->work_s);
        if (cell->planned > 0.5) /* A whole number has no noise of its own. */
            cell->planned = round(cell->planned);
    }
}

/* Weighs the noise that one order of overlaps adds to a fault's strata, and its cost, against those
 * of the rest. Further faults are judged over all strata, since those of any may get them. */
static double planned_overlaps(const struct revision *revision, const struct fault *fault,
                               int order, double overlaps)
{
    double variance = 0, own_variance = 0, work_s = 0, own_work_s = 0;
    for (int i = 0; i < revision->cell_count; i++) {
        const struct cell *cell = &revision->cells[i];
        if (cell->planned == 0 ||
            (order == SECOND_FAULT && revision->strata->items[i / DANGER_CLASSES].fault != fault))
            continue;
        double gain = cell->rate_per_s * cell->rate_per_s / cell->planned;
        variance += gain * cell->spread.variance;
        own_variance += gain * cell->spread.overlaps[order];
        work_s += cell->planned * cell->work_s;
        own_work_s += cell->planned * cell->overlap_work_s[order];
    }
    if (variance <= 0 || own_work_s <= 0)
        return overlaps;
    double factor = sqrt(own_variance / fmax(variance - own_variance, 0.2 * variance) *
                         (work_s - own_work_s) / own_work_s);
    return CLAMP(overlaps * CLAMP(factor, 0.7, 2), FEWEST_OVERLAPS, MOST_OVERLAPS);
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
    const struct cell *cells = &revision->cells[index * DANGER_CLASSES];
    struct stratum_plan *plan = &allocation->strata[index];
    double span_s = (double)allocation->span_ns / NS_PER_S, samples = 0, densest = 0;
    for (int danger = 0; danger < DANGER_CLASSES; danger++)
        samples += cells[danger].planned;
    double most_density = MOST_CANDIDATES_PER_SAMPLE * samples / occurrences(allocation, stratum);
    int classes = 0;
    for (int danger = 0; danger < DANGER_CLASSES; danger++) {
        const struct cell *cell = &cells[danger];
        plan->density[danger] =
            cell->planned ? fmin(cell->planned / (cell->rate_per_s * span_s), most_density) : 0;
        densest = fmax(densest, plan->density[danger]);
        classes += cell->planned > 0;
    }
    /* A class that the pilot run never met is rare, so it can be sampled densely at little cost. */
    for (int danger = 0; danger < DANGER_CLASSES; danger++)
        if (plan->density[danger] == 0)
            plan->density[danger] = 4 * densest;
    double needed = 4 * densest * occurrences(allocation, stratum);
    plan->candidates = ceil(classes > 1 ? CANDIDATES_PER_SAMPLE / 4.0 * needed : needed);
    if (exploring)
        plan->candidates = fmax(plan->candidates, PILOT_CANDIDATES);
    for (int order = 0; order < OVERLAP_ORDERS; order++)
        plan->overlaps[order] =
            planned_overlaps(revision, stratum->fault, order, plan->overlaps[order]);
    allocation->sites += stratum->kind == STRATUM_MAJOR ? (int)samples : 0;
    plan_splits(plan, &revision->pilot->strata[index]);
    memcpy(plan->replacements, revision->pilot->strata[index].replacements,
           sizeof plan->replacements);
}

/* The heaviest event that may have gone unseen: in each cell, the harm that it may yet do, or that
 * which it does as a rule. */
static double allowance(const struct allocation *allocation, const struct revision *revision,
                        int metric)
{
    const struct sampler_setup *setup = revision->setup;
    double y = measure_totals(revision, metric).y;
    double heaviest = trunk_allowance(setup, revision->strata, metric, y);
    g_autofree double *usual = g_new0(double, revision->cell_count);
    for (guint i = 0; i < revision->pilot->samples->len; i++) {
        const struct pilot_sample *sample = sample_at(revision->pilot, i);
        usual[cell_of(sample)] +=
            sample->all.score.x[metric] / revision->cells[cell_of(sample)].samples;
    }
    for (int i = 0; i < revision->cell_count; i++) {
        const struct stratum *stratum = &revision->strata->items[i / DANGER_CLASSES];
        double density = allocation->strata[i / DANGER_CLASSES].density[i % DANGER_CLASSES] +
                         (stratum->kind == STRATUM_MAJOR);
        if (revision->cells[i].rate_per_s > 0)
            heaviest =
                fmax(heaviest, fmax(usual[i], unseen_in(setup, stratum, metric, y).size) / density);
    }
    return heaviest;
}

/* Whether a cell that seems to matter, or to be dangerous, has too few samples to tell. */
static bool is_any_cell_unknown(const struct revision *revision)
{
    for (const struct cell *cell = revision->cells; cell < revision->cells + revision->cell_count;
         cell++)
        if (cell->share > UNKNOWN_SHARE && cell->samples < FIRST_SAMPLES * (1 + 10 * cell->share))
            return true;
    return false;
}

bool allocation_revise(struct allocation *allocation, const struct sampler_setup *setup,
                       const struct strata *strata, const struct pilot *pilot, int round)
{
    g_autofree struct cell *cells = g_new0(struct cell, strata->count * DANGER_CLASSES);
    struct revision revision = {setup, strata, pilot, cells,
                                .cell_count = strata->count * DANGER_CLASSES};
    measure_costs(&revision);
    for (int metric = 0; setup->metrics[metric].name; metric++)
        if (setup->chosen >> metric & 1)
            add_variances(&revision, metric);
    double needed_s = share_work(&revision), sample_s = revision.sample_work_s;
    /* The first round cannot tell where the leaders drift. */
    bool exploring =
        round < MOST_PILOT_ROUNDS && pilot->samples->len < MOST_PILOT_SAMPLES &&
        (round < 1 + setup->places_matter || is_any_cell_unknown(&revision) ||
         pilot->work_s < PILOT_SHARE * needed_s || pilot->work_s < 4 * LEAST_BATCH_WORK_S);
    double work_s =
        exploring ? fmin(pilot->work_s, MOST_SAMPLES * 4 * sample_s)
        : setup->run->duration_ns
            ? FEWEST_SAMPLES * sample_s
            : CLAMP(needed_s / STUDY_EPISODES, FEWEST_SAMPLES * sample_s, MOST_SAMPLES * sample_s);
    plan_cells(&revision, plan_trunk(allocation, &revision, work_s), exploring);
    allocation->sites = strata->rate_per_s[STRATUM_MAJOR] > 0;
    for (int i = 0; i < strata->count; i++)
        plan_stratum(allocation, &revision, i, exploring);
    for (int metric = 0; setup->metrics[metric].name; metric++)
        allocation->allowances[metric] = allowance(allocation, &revision, metric);
    return exploring;
}
