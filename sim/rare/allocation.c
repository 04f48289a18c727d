#include "sim/rare/allocation.h"

#include <math.h>

enum {
    FIRST_SAMPLES = 2,
    CANDIDATES_PER_SAMPLE = 16,
    MOST_CANDIDATES_PER_SAMPLE = 400,
    PILOT_CANDIDATES = 128,
    MOST_SPLITS = 8,
};
#define LEAST_BATCH_WORK_S 0.005
#define LONGEST_SPAN_NS (60.0 * NS_PER_YEAR)
/* Of the work: spread evenly over the cells, in case the pilot run has misjudged one. */
#define EVEN_SHARE 0.1
/* Of a cell's squared mean: counted as variance, since its number of samples is random too. */
#define COUNT_NOISE 0.1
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

/* Each fault gets an equal part, so that rare ones meet too. Within it the strata go by the root of
 * the time that they fill, since long occurrences do the most harm together. */
static void share_overlaps(struct allocation *allocation, const struct sampler_setup *setup,
                           const struct strata *strata)
{
    double all = 0;
    for (int i = 0; i < strata->count; i++) {
        const struct stratum *stratum = &strata->items[i];
        if (stratum->kind != STRATUM_MAJOR)
            continue;
        double of_fault = 0;
        for (const struct stratum *each = strata->items; each < strata->items + strata->count; each++)
            if (each->fault == stratum->fault && each->kind == STRATUM_MAJOR)
                of_fault += sqrt(stratum_load(each, setup->recovery_ns));
        allocation->strata[i].overlap_share =
            sqrt(stratum_load(stratum, setup->recovery_ns)) / of_fault;
        all += allocation->strata[i].overlap_share;
    }
    for (int i = 0; all > 0 && i < strata->count; i++)
        allocation->strata[i].overlap_share /= all;
}

/* The major occurrences that one of a stratum's meets, itself included: a guess at its cost. */
static double occurrences_met(const struct sampler_setup *setup, const struct strata *strata,
                              const struct stratum *stratum)
{
    double span_ns = fmin(stratum->mean_ns, setup->run->duration_ns ? (double)setup->run->duration_ns
                                                                    : INFINITY);
    return 1 + (stratum->kind == STRATUM_MAJOR) * strata->rate_per_s[STRATUM_MAJOR] * span_ns /
                   NS_PER_S;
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
        plan->overlaps = stratum->kind == STRATUM_MAJOR ? FIRST_OVERLAPS : 0;
        allocation.sites += stratum->kind == STRATUM_MAJOR;
    }
    share_overlaps(&allocation, setup, strata);
    return allocation;
}

/* What the pilot run says of one cell. */
struct cell {
    double rate_per_s;
    double samples, work_s, overlap_work_s; /* The work is that of one sample. */
    /* Of one sample, each summed over the metrics relative to their squared values. */
    double variance, overlap_variance;
    double planned; /* Samples in an episode. */
};

struct revision {
    const struct sampler_setup *setup;
    const struct strata *strata;
    const struct pilot *pilot;
    struct cell *cells;
    int cell_count;
    double sample_work_s; /* The mean over the pilot run. */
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
        cell->work_s += sample->work_s;
        cell->overlap_work_s += sample->overlap_work_s;
        revision->sample_work_s += sample->work_s / pilot->samples->len;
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
        cell->overlap_work_s /= fmax(cell->samples, 1);
        cell->work_s = cell->samples ? fmax(cell->work_s / cell->samples, 1e-7)
                                     : revision->sample_work_s *
                                           occurrences_met(revision->setup, revision->strata, stratum);
    }
}

/* Harm that could not reach a tenth of what is negligible is left out. */
static struct unseen_harm unseen_in(const struct sampler_setup *setup, const struct stratum *stratum,
                                    int metric, double y_per_s)
{
    if (!metric_counts_harm(&setup->metrics[metric]) ||
        (stratum->kind != STRATUM_MAJOR && !(setup->minor_metrics >> metric & 1)))
        return (struct unseen_harm){0};
    struct unseen_harm harm = setup->type->unseen(setup->setup, stratum->fault, stratum->shortest_ns,
                                                  stratum->longest_ns, metric);
    double most = stratum->rate_per_s * harm.chance * harm.size;
    return most > 0.1 * setup->metrics[metric].negligible * y_per_s ? harm : (struct unseen_harm){0};
}

/* A metric's x and y in a second. The trunk has whatever no fault causes. */
static void measure_totals(const struct revision *revision, int metric, double *x, double *y)
{
    const struct pilot *pilot = revision->pilot;
    *x = *y = 0;
    for (guint i = 0; i < pilot->samples->len; i++) {
        const struct pilot_sample *sample = sample_at(pilot, i);
        const struct cell *cell = &revision->cells[cell_of(sample)];
        *x += cell->rate_per_s * sample->all.x[metric] / cell->samples;
        *y += cell->rate_per_s * sample->all.y[metric] / cell->samples;
    }
    *x = fmax(*x, pilot->trunk.x[metric] / pilot->trunk_s);
    *y = fmax(*y, pilot->trunk.y[metric] / pilot->trunk_s);
}

static void add_variances(struct revision *revision, int metric)
{
    const struct pilot *pilot = revision->pilot;
    double x, y;
    measure_totals(revision, metric, &x, &y);
    if (y <= 0)
        return;
    /* Every cell is taken to have had one more sample, which did the harm that it may yet do. */
    g_autofree double *unseen_squares = g_new0(double, revision->cell_count);
    double scale = fmax(x, revision->setup->metrics[metric].negligible * y / 0.1);
    for (int i = 0; i < revision->cell_count; i++) {
        const struct stratum *stratum = &revision->strata->items[i / DANGER_CLASSES];
        struct unseen_harm harm = unseen_in(revision->setup, stratum, metric, y);
        double chance = fmin(harm.chance, 1 / (revision->cells[i].samples + 2));
        unseen_squares[i] = chance * harm.size * harm.size;
        scale = fmax(scale, revision->cells[i].rate_per_s * chance * harm.size);
    }
    if (scale <= 0)
        return;
    g_autofree double *means = g_new0(double, revision->cell_count);
    for (guint i = 0; i < pilot->samples->len; i++) {
        const struct pilot_sample *sample = sample_at(pilot, i);
        struct cell *cell = &revision->cells[cell_of(sample)];
        double residual = (sample->all.x[metric] - x / y * sample->all.y[metric]) / scale;
        double overlaps = (sample->overlaps.x[metric] - x / y * sample->overlaps.y[metric]) / scale;
        means[cell_of(sample)] += residual / cell->samples;
        cell->variance += residual * residual / cell->samples;
        cell->overlap_variance += overlaps * overlaps / cell->samples;
    }
    for (int i = 0; i < revision->cell_count; i++) {
        struct cell *cell = &revision->cells[i];
        double known = (1 - COUNT_NOISE) * (1 - 1 / fmax(cell->samples, 1));
        cell->variance += unseen_squares[i] / scale / scale - known * means[i] * means[i];
    }
}

/* The trunk supplies the states that branches start from, so the more often it has a fault in
 * force, the more of the work it gets. Returns the work that is left for the branches. */
static double plan_trunk(struct allocation *allocation, const struct revision *revision,
                         double samples)
{
    const struct sampler_setup *setup = revision->setup;
    const struct pilot *pilot = revision->pilot;
    double load = 0, work_per_s = 0;
    for (int i = 0; i < revision->cell_count; i++) {
        const struct stratum *stratum = &revision->strata->items[i / DANGER_CLASSES];
        const struct cell *cell = &revision->cells[i];
        if (stratum->kind != STRATUM_MAJOR)
            continue;
        load += stratum_load(stratum, setup->recovery_ns) / DANGER_CLASSES;
        work_per_s += cell->rate_per_s * (cell->work_s - cell->overlap_work_s) /
                      occurrences_met(setup, revision->strata, stratum);
    }
    work_per_s = fmax(work_per_s, pilot->work_per_s);
    double work_s = samples * revision->sample_work_s;
    if (setup->run->duration_ns)
        return fmax(work_s, work_per_s * (double)setup->run->duration_ns / NS_PER_S);
    work_s = fmax(work_s, fmax(LEAST_BATCH_WORK_S, 3 * pilot->start_work_s));
    double share = revision->cell_count ? 0.1 - 0.6 * expm1(-load) : 1;
    double span_ns = fmin(share * work_s / work_per_s * NS_PER_S, LONGEST_SPAN_NS);
    allocation->span_ns = MAX((int64_t)span_ns, MAX(setup->shortest_ns, NS_PER_S));
    double trunk_s = work_per_s * (double)allocation->span_ns / NS_PER_S;
    return fmax(work_s, trunk_s / share) * (1 - share);
}

static void plan_cells(struct revision *revision, double work_s, bool exploring)
{
    double roots = 0, cells = 0;
    for (struct cell *cell = revision->cells; cell < revision->cells + revision->cell_count; cell++) {
        roots += cell->rate_per_s * sqrt(fmax(0, cell->variance) * cell->work_s);
        cells += cell->rate_per_s > 0;
    }
    for (struct cell *cell = revision->cells; cell < revision->cells + revision->cell_count; cell++) {
        if (cell->rate_per_s == 0)
            continue;
        double share = roots > 0 ? cell->rate_per_s * sqrt(fmax(0, cell->variance) * cell->work_s) / roots
                                 : 1 / cells;
        cell->planned = ((1 - EVEN_SHARE) * share + EVEN_SHARE / cells) * work_s / cell->work_s;
        if (exploring && cell->work_s < work_s)
            cell->planned = fmax(cell->planned, FIRST_SAMPLES - cell->samples);
        if (cell->planned > 0.7) /* A whole number has no noise of its own. */
            cell->planned = round(cell->planned);
    }
}

/* Weighs the noise that overlaps add, and their cost, against those of the rest. */
static double planned_overlaps(const struct cell *cells, double overlaps)
{
    double variance = 0, overlap_variance = 0, work_s = 0, overlap_work_s = 0;
    for (const struct cell *cell = cells; cell < cells + DANGER_CLASSES; cell++) {
        if (cell->planned == 0)
            continue;
        double gain = cell->rate_per_s * cell->rate_per_s / cell->planned;
        variance += gain * fmax(cell->variance - cell->overlap_variance, 0.1 * cell->variance);
        overlap_variance += gain * cell->overlap_variance;
        work_s += cell->planned * (cell->work_s - cell->overlap_work_s);
        overlap_work_s += cell->planned * cell->overlap_work_s;
    }
    if (variance <= 0 || overlap_work_s <= 0)
        return overlaps;
    double factor = sqrt(overlap_variance / variance * work_s / overlap_work_s);
    return CLAMP(overlaps * CLAMP(factor, 0.5, 2), FEWEST_OVERLAPS, MOST_OVERLAPS);
}

/* About one of the runs that a level makes should reach the next. */
static void plan_splits(struct stratum_plan *plan, const struct stratum_counts *counts)
{
    for (int level = 1; level < SPLITTING_LEVELS - 1; level++)
        plan->splits[level] =
            (int)CLAMP(round((counts->entries[level] + 1) / (counts->rises[level] + 1)), 1, MOST_SPLITS);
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
    if (stratum->kind == STRATUM_MAJOR) {
        plan->overlaps = planned_overlaps(cells, plan->overlaps);
        allocation->sites += (int)samples;
    }
    plan_splits(plan, &revision->pilot->strata[index]);
    memcpy(plan->replacements, revision->pilot->strata[index].replacements, sizeof plan->replacements);
}

/* The heaviest event that may have gone unseen. A fault that happens once has no branches, and nor
 * has the background unless it is a stratum. */
static double allowance(const struct allocation *allocation, const struct revision *revision,
                        int metric)
{
    const struct sampler_setup *setup = revision->setup;
    double x, y, heaviest = 0;
    measure_totals(revision, metric, &x, &y);
    for (int i = 0; i < revision->cell_count; i++) {
        const struct stratum *stratum = &revision->strata->items[i / DANGER_CLASSES];
        double density = allocation->strata[i / DANGER_CLASSES].density[i % DANGER_CLASSES] +
                         (stratum->kind == STRATUM_MAJOR);
        if (revision->cells[i].rate_per_s > 0)
            heaviest = fmax(heaviest, unseen_in(setup, stratum, metric, y).size / density);
    }
    for (int i = revision->strata->rate_per_s[STRATUM_BACKGROUND] ? 0 : -1;
         i < (setup->faults ? (int)setup->faults->count : 0); i++) {
        struct stratum once = {.fault = i < 0 ? NULL : &setup->faults->faults[i],
                               .longest_ns = INFINITY,
                               .rate_per_s = 1};
        if (!once.fault || !once.fault->config->every_ns)
            heaviest = fmax(heaviest, unseen_in(setup, &once, metric, y).size);
    }
    return heaviest;
}

void allocation_revise(struct allocation *allocation, const struct sampler_setup *setup,
                       const struct strata *strata, const struct pilot *pilot, double samples,
                       bool exploring)
{
    g_autofree struct cell *cells = g_new0(struct cell, strata->count * DANGER_CLASSES);
    struct revision revision = {setup, strata, pilot, cells, strata->count * DANGER_CLASSES, 0};
    measure_costs(&revision);
    for (int metric = 0; setup->metrics[metric].name; metric++)
        if (setup->chosen >> metric & 1)
            add_variances(&revision, metric);
    plan_cells(&revision, plan_trunk(allocation, &revision, samples), exploring);
    allocation->sites = strata->rate_per_s[STRATUM_MAJOR] > 0;
    for (int i = 0; i < strata->count; i++)
        plan_stratum(allocation, &revision, i, exploring);
    for (int metric = 0; setup->metrics[metric].name; metric++)
        allocation->allowances[metric] = allowance(allocation, &revision, metric);
}
