#include "sim/rare/pilot.h"

#include <float.h>
#include <math.h>

#include "sim/study/goal.h"

/* Of the work: spread without regard to the pilot run, in case that has misjudged a cell. */
#define DEFENSIVE_SHARE 0.2
/* Of a cell's squared mean: counted as variance, since its rate is sampled too. */
#define COUNT_NOISE 0.02
/* A metric whose relative deviation is above this may be out of reach, so it gets no more of the
 * work than one that has this. */
#define MOST_DEVIATION 3.0
/* How much likelier a surprise is taken to be with each class of danger. */
#define RISK_PER_CLASS 3
/* Of a metric: the most that the surprises of one cell are expected to add. */
#define MOST_SURPRISING_SHARE 0.25
/* Of the work that a metric needs: how far the precautions may overstate it, once it is seen. */
#define OVERSTATEMENT 2
enum { BALANCING_ROUNDS = 4 };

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

void pilot_add_trunk(struct pilot *pilot, const struct score *score, int64_t span_ns)
{
    double span_s = (double)span_ns / NS_PER_S;
    score_add_all(&pilot->trunk, score, 1);
    pilot->trunk_s += span_s;
    pilot->trunks++;
    for (int metric = 0; metric < SCORE_METRICS; metric++)
        pilot->trunk_squares[metric] += score->x[metric] * score->x[metric] / span_s;
}

struct analysis {
    const struct pilot *pilot;
    const struct sampler_setup *setup;
    const struct strata *strata;
    struct pilot_findings findings;
    double error;                          /* The relative standard error that the study aims at. */
    struct spread *spreads[SCORE_METRICS]; /* Of each cell; NULL for a metric that is not chosen. */
};

/* NOLINTNEXTLINE(bugprone-macro-parentheses): `i` is a name that it declares. */
#define for_each_cell(i, analysis) for (int i = 0; (i) < (analysis)->findings.cell_count; (i)++)

static const struct pilot_sample *sample_at(const struct pilot *pilot, guint index)
{
    return &g_array_index(pilot->samples, struct pilot_sample, index);
}

static int cell_of(const struct pilot_sample *sample)
{
    return sample->stratum * STRATUM_CELLS + sample->place;
}

static void measure_costs(struct analysis *analysis)
{
    const struct pilot *pilot = analysis->pilot;
    struct cell *cells = analysis->findings.cells;
    double mean_work_s = 1e-7;
    for (guint i = 0; i < pilot->samples->len; i++) {
        const struct pilot_sample *sample = sample_at(pilot, i);
        struct cell *cell = &cells[cell_of(sample)];
        cell->samples++;
        cell->work_s += sample->all.work_s;
        for (int order = 0; order < OVERLAP_ORDERS; order++)
            cell->overlap_work_s[order] += sample->overlaps[order].work_s;
        mean_work_s += sample->all.work_s / pilot->samples->len;
    }
    for_each_cell (i, analysis) {
        struct cell *cell = &cells[i];
        cell->stratum = &analysis->strata->items[i / STRATUM_CELLS];
        const struct stratum_counts *counts = &pilot->strata[i / STRATUM_CELLS];
        cell->rate_per_s = cell->stratum->rate_per_s * counts->candidates[i % STRATUM_CELLS] /
                           fmax(counts->unboosted, 1);
        cell->heaviest = counts->heaviest[i % STRATUM_CELLS];
        for (int order = 0; order < OVERLAP_ORDERS; order++)
            cell->overlap_work_s[order] /= fmax(cell->samples, 1);
        cell->work_s = cell->samples
                           ? fmax(cell->work_s / cell->samples, 1e-7)
                           : mean_work_s * stratum_occurrences_met(cell->stratum, analysis->strata,
                                                                   analysis->setup);
    }
}

static struct give_up_limit give_up_limit_of(const struct analysis *analysis, int metric,
                                             bool is_unseen)
{
    const struct sampler_setup *setup = analysis->setup;
    return goal_give_up_limit(&(struct goal){setup->run, setup->metrics, .chosen = setup->chosen},
                              (size_t)metric, is_unseen);
}

/* For a metric of which the trunk alone supplies a share. */
static void measure_background(struct analysis *analysis, int metric, double share)
{
    const struct pilot *pilot = analysis->pilot;
    struct pilot_findings *findings = &analysis->findings;
    double x_per_s = pilot->trunk.x[metric] / pilot->trunk_s;
    double squares = pilot->trunk_squares[metric] - x_per_s * pilot->trunk.x[metric];
    double work_s = share * share * pilot->work_per_s * squares / fmax(pilot->trunks - 1, 1) /
                    pow(analysis->error * x_per_s, 2);
    findings->background_share = fmax(findings->background_share, share);
    /* A few trunks cannot tell whether a side metric is within reach. */
    if (!give_up_limit_of(analysis, metric, false).is_side_metric)
        findings->trunk_work_s =
            fmax(findings->trunk_work_s, pilot->trunks > 1 ? work_s : INFINITY);
}

/* Returns a metric's x in a second. The trunk has whatever no fault causes. */
static double measure_totals(struct analysis *analysis, int metric)
{
    const struct pilot *pilot = analysis->pilot;
    struct pilot_findings *findings = &analysis->findings;
    double x = 0, y = 0, trunk_x = pilot->trunk.x[metric] / pilot->trunk_s;
    for (guint i = 0; i < pilot->samples->len; i++) {
        const struct score *score = &sample_at(pilot, i)->all.score;
        struct cell *cell = &findings->cells[cell_of(sample_at(pilot, i))];
        cell->mean_sizes[metric] += score->x[metric] / cell->samples;
        x += cell->rate_per_s * score->x[metric] / cell->samples;
        y += cell->rate_per_s * score->y[metric] / cell->samples;
    }
    findings->y_per_s[metric] = y + pilot->trunk.y[metric] / pilot->trunk_s;
    if (analysis->setup->chosen >> metric & 1 && trunk_x > 0)
        measure_background(analysis, metric, trunk_x / (x + trunk_x));
    return x + trunk_x;
}

static double residual_of(const struct yield *yield, int metric, double ratio)
{
    return yield->score.x[metric] - ratio * yield->score.y[metric];
}

struct surprise cell_surprise(const struct cell *cell, struct stratum_unseen unseen,
                              double branches, double odds)
{
    struct unseen_meeting meeting = unseen.meeting;
    if (cell->heaviest < 1) { /* In a window, the other fault is the scheduled one. */
        double whole = meeting.size > 0 ? meeting.size / meeting.weight : 0;
        return (struct surprise){cell->heaviest * fmax(unseen.lone_size, whole), false};
    }
    double met = meeting.size / (branches + meeting.weight * odds);
    return (struct surprise){fmax(unseen.lone_size, met), met > unseen.lone_size};
}

static struct surprise surprise_of(const struct analysis *analysis, int index, int metric)
{
    double odds = index % DANGER_CLASSES < DANGER_OF_MEETING
                      ? strata_meeting_odds(analysis->strata, analysis->setup)
                      : 0;
    struct stratum_unseen unseen =
        stratum_unseen(analysis->findings.cells[index].stratum, analysis->setup, metric,
                       analysis->findings.y_per_s[metric]);
    return cell_surprise(&analysis->findings.cells[index], unseen, 1, odds);
}

/* Only further branches find a meeting, so its variance is theirs. */
static void add_doubt(struct spread *spread, struct surprise surprise, double variance)
{
    spread->variance += variance;
    spread->overlaps[SECOND_FAULT] += surprise.is_meeting * variance;
}

/* The allowance for unseen harm falls with the number of samples, as a variance does. This gives
 * each cell the variance that would ask for as many samples as it takes to bring that allowance
 * down to what can be tolerated. The allowance is that of the worst cell, so a costly one must not
 * get fewer; the factor of its work undoes Neyman's rule in that. */
static void add_unseen_variances(const struct analysis *analysis, int metric,
                                 double tolerated_per_s)
{
    const struct cell *cells = analysis->findings.cells;
    g_autofree struct surprise *surprises = g_new(struct surprise, analysis->findings.cell_count);
    double all_per_s = 0, all_work = 0;
    for_each_cell (i, analysis) {
        surprises[i] = surprise_of(analysis, i, metric);
        all_per_s += cells[i].rate_per_s * surprises[i].size;
        all_work += cells[i].rate_per_s * surprises[i].size * cells[i].work_s;
    }
    for_each_cell (i, analysis)
        if (all_per_s > 0)
            add_doubt(&analysis->spreads[metric][i], surprises[i],
                      pow(analysis->error * surprises[i].size, 2) * cells[i].work_s / all_work /
                          fmax(tolerated_per_s, 1e-9 * all_per_s));
}

static void add_spread(struct spread *into, const struct spread *from, double factor)
{
    into->variance += factor * from->variance;
    for (int order = 0; order < OVERLAP_ORDERS; order++)
        into->overlaps[order] += factor * from->overlaps[order];
}

/* Of each cell's samples, in units of `scale`. */
struct moments {
    struct spread squares;
    double mean, fourth;
};

/* Where a few of one class's samples do most of its harm, another class of that stratum may have
 * shown none by mere luck. It is taken to be alike, times the chance of such luck. */
static void doubt_quiet_cells(const struct analysis *analysis, struct spread *spreads,
                              const struct moments *moments)
{
    const struct cell *cells = analysis->findings.cells;
    for_each_cell (i, analysis) {
        int first = i - i % DANGER_CLASSES;
        for (int other = first; cells[i].rate_per_s > 0 && other < first + DANGER_CLASSES;
             other++) {
            const struct moments *seen = &moments[other];
            if (other == i || seen->fourth <= 0)
                continue;
            double harmful = fmin(1, pow(seen->squares.variance, 2) / seen->fourth);
            add_spread(&spreads[i], &seen->squares,
                       pow(1 - harmful, cells[i].samples) *
                           pow(fmin(1, cells[other].rate_per_s / cells[i].rate_per_s), 2));
        }
    }
}

/* The chance that a cell's next sample differs from all so far by one harmful outcome. It is by
 * Laplace's rule in the most dangerous class of the stratum, and less in the others. */
static double surprise_chance(const struct analysis *analysis, int index)
{
    const struct cell *cells = analysis->findings.cells;
    int worst = index - index % DANGER_CLASSES + DANGER_CLASSES - 1;
    while (worst > index && cells[worst].rate_per_s == 0)
        worst--;
    return pow(RISK_PER_CLASS, index - worst) / (cells[index].samples + 2);
}

/* The orders of overlap without which a stratum does no harm. */
static int needed_overlaps(const struct analysis *analysis, const struct stratum *stratum,
                           int metric)
{
    const struct sampler_setup *setup = analysis->setup;
    if (!setup->type->further_faults || stratum->kind != STRATUM_MAJOR)
        return 0;
    return MIN(setup->type->further_faults(setup->setup, stratum->fault, metric), OVERLAP_ORDERS);
}

/* What it would take to make a metric precise if it had all of the work to itself. */
static double least_work_s(const struct analysis *analysis, const struct spread *spreads)
{
    const struct cell *cells = analysis->findings.cells;
    double root = 0;
    for_each_cell (i, analysis)
        root += cells[i].rate_per_s * sqrt(spreads[i].variance * cells[i].work_s);
    return pow(root / analysis->error, 2);
}

static struct moments *measure_moments(const struct analysis *analysis, int metric, double ratio,
                                       double scale)
{
    const struct pilot *pilot = analysis->pilot;
    struct moments *all = g_new0(struct moments, analysis->findings.cell_count);
    for (guint i = 0; i < pilot->samples->len; i++) {
        const struct pilot_sample *sample = sample_at(pilot, i);
        double residual = residual_of(&sample->all, metric, ratio) / scale;
        struct spread squares = {.variance = residual * residual};
        for (int order = 0; order < OVERLAP_ORDERS; order++)
            squares.overlaps[order] =
                pow(residual_of(&sample->overlaps[order], metric, ratio) / scale, 2);
        struct moments *moments = &all[cell_of(sample)];
        double samples = analysis->findings.cells[cell_of(sample)].samples;
        add_spread(&moments->squares, &squares, 1 / samples);
        moments->mean += residual / samples;
        moments->fourth += pow(residual, 4) / samples;
    }
    return all;
}

/* Adds what the pilot run may have missed to the spreads that it saw. */
static void take_precautions(const struct analysis *analysis, int metric, double x_per_s,
                             double scale, const struct moments *moments)
{
    const struct cell *cells = analysis->findings.cells;
    struct spread *spreads = analysis->spreads[metric];
    double negligible_per_s =
        analysis->setup->metrics[metric].negligible * analysis->findings.y_per_s[metric];
    doubt_quiet_cells(analysis, spreads, moments);
    add_unseen_variances(analysis, metric, analysis->error * scale);
    for_each_cell (i, analysis) {
        struct surprise surprise = surprise_of(analysis, i, metric);
        double chance = fmin(surprise_chance(analysis, i),
                             MOST_SURPRISING_SHARE * fmax(x_per_s, negligible_per_s) /
                                 (cells[i].rate_per_s * surprise.size));
        add_doubt(&spreads[i], surprise,
                  fmax(0, pow(surprise.size / scale, 2) * chance - spreads[i].variance));
        /* Even if the pilot run has seen no such meeting, only more overlaps can lessen this. */
        for (int order = 0; order < needed_overlaps(analysis, cells[i].stratum, metric); order++)
            spreads[i].overlaps[order] = spreads[i].variance;
    }
}

static void measure_spreads(struct analysis *analysis, int metric, double x_per_s)
{
    const struct sampler_setup *setup = analysis->setup;
    struct pilot_findings *findings = &analysis->findings;
    double y_per_s = findings->y_per_s[metric];
    /* An estimate is answered once four allowances are negligible. */
    double scale = fmax(x_per_s, setup->metrics[metric].negligible * y_per_s / 4 / analysis->error);
    if (scale <= 0)
        return;
    g_autofree struct moments *moments =
        measure_moments(analysis, metric, x_per_s / y_per_s, scale);
    g_autofree struct spread *seen = g_new(struct spread, findings->cell_count);
    for_each_cell (i, analysis) {
        double known = (1 - COUNT_NOISE) * (1 - pow(fmax(findings->cells[i].samples, 1), -2));
        seen[i] = moments[i].squares;
        seen[i].variance = fmax(0, seen[i].variance - known * pow(moments[i].mean, 2));
    }
    struct spread *spreads = analysis->spreads[metric] =
        g_memdup2(seen, (size_t)findings->cell_count * sizeof *seen);
    take_precautions(analysis, metric, x_per_s, scale, moments);

    struct give_up_limit give_up = give_up_limit_of(analysis, metric, x_per_s == 0);
    double seen_s = least_work_s(analysis, seen), feared_s = least_work_s(analysis, spreads);
    /* The study will give up on it, so it is only worth a good estimate of what was seen. */
    if (give_up.is_side_metric && feared_s > (x_per_s ? OVERSTATEMENT : 1) * give_up.work_s) {
        seen_s = feared_s = seen_s > give_up.work_s ? 0 : seen_s;
        for_each_cell (i, analysis)
            spreads[i] = seen_s ? seen[i] : (struct spread){0};
    }
    findings->needed_work_s = fmax(
        findings->needed_work_s, fmin(seen_s ? sqrt(seen_s * feared_s) : feared_s, give_up.work_s));
    double deviation = 0;
    for_each_cell (i, analysis)
        deviation += findings->cells[i].rate_per_s * sqrt(spreads[i].variance);
    for_each_cell (i, analysis)
        add_spread(&spreads[i], &spreads[i],
                   pow(MOST_DEVIATION / fmax(deviation, MOST_DEVIATION), 2) - 1);
}

/* Neyman's rule: a cell's work goes by its rate, its deviation and the root of its cost. */
static void share_work(struct analysis *analysis)
{
    struct cell *cells = analysis->findings.cells;
    double all_priors = DBL_MIN, all_roots = DBL_MIN;
    for_each_cell (i, analysis) {
        all_roots += cells[i].rate_per_s * sqrt(cells[i].spread.variance * cells[i].work_s);
        /* Surprises are likelier with more danger, and least so in a minor fault. */
        cells[i].share =
            (cells[i].rate_per_s > 0) * pow(RISK_PER_CLASS, i % DANGER_CLASSES) *
            stratum_part_of_fault(cells[i].stratum, analysis->strata, analysis->setup) *
            (cells[i].stratum->kind == STRATUM_MINOR ? 0.1 : 1);
        all_priors += cells[i].share;
    }
    double defensive = all_roots > DBL_MIN ? DEFENSIVE_SHARE : 1;
    for_each_cell (i, analysis) {
        double root = cells[i].rate_per_s * sqrt(cells[i].spread.variance * cells[i].work_s);
        cells[i].share =
            defensive * cells[i].share / all_priors + (1 - defensive) * root / all_roots;
    }
}

static double needed_work_s(const struct analysis *analysis, int metric)
{
    const struct cell *cells = analysis->findings.cells;
    double work_s = 0;
    for_each_cell (i, analysis)
        if (cells[i].share > 0)
            work_s += pow(cells[i].rate_per_s / analysis->error, 2) *
                      analysis->spreads[metric][i].variance * cells[i].work_s / cells[i].share;
    return work_s;
}

/* A study lasts until its slowest metric is precise, so each round gives more weight to those that
 * the last would have left behind. */
static void balance_metrics(struct analysis *analysis)
{
    struct pilot_findings *findings = &analysis->findings;
    double weights[SCORE_METRICS], needs_s[SCORE_METRICS], most_s = 0;
    for (int round = 0; round < BALANCING_ROUNDS; round++) {
        for_each_cell (i, analysis)
            findings->cells[i].spread = (struct spread){0};
        for (int metric = 0; metric < SCORE_METRICS; metric++) {
            if (!analysis->spreads[metric])
                continue;
            weights[metric] = round ? weights[metric] * sqrt(needs_s[metric] / most_s) : 1;
            for_each_cell (i, analysis)
                add_spread(&findings->cells[i].spread, &analysis->spreads[metric][i],
                           weights[metric]);
        }
        share_work(analysis);
        most_s = DBL_MIN;
        for (int metric = 0; metric < SCORE_METRICS; metric++) {
            needs_s[metric] = analysis->spreads[metric] ? needed_work_s(analysis, metric) : 0;
            most_s = fmax(most_s, needs_s[metric]);
        }
    }
}

struct pilot_findings pilot_analyse(const struct pilot *pilot, const struct sampler_setup *setup,
                                    const struct strata *strata)
{
    int cell_count = strata->count * STRATUM_CELLS;
    struct analysis analysis = {
        .pilot = pilot,
        .setup = setup,
        .strata = strata,
        .findings = {cell_count, .cells = g_new0(struct cell, cell_count)},
        .error = (setup->run->precision > 0 ? setup->run->precision : USUAL_PRECISION) / 2,
    };
    measure_costs(&analysis);
    for (int metric = 0; setup->metrics[metric].name; metric++) {
        double x_per_s = measure_totals(&analysis, metric);
        if (setup->chosen >> metric & 1 && analysis.findings.y_per_s[metric] > 0)
            measure_spreads(&analysis, metric, x_per_s);
    }
    balance_metrics(&analysis);
    for (const struct cell *cell = analysis.findings.cells;
         cell < analysis.findings.cells + cell_count; cell++) {
        analysis.findings.sample_work_s += cell->share * cell->work_s;
        analysis.findings.concentration += cell->share * cell->share;
    }
    for (int metric = 0; metric < SCORE_METRICS; metric++)
        g_free(analysis.spreads[metric]);
    return analysis.findings;
}
