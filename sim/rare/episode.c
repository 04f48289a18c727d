#include "sim/rare/episode.h"

#include <gsl/gsl_cdf.h>
#include <math.h>

#include "sim/rare/drift.h"
#include "sim/world/faults.h"

#define PURPOSE_EPISODE ((UINT64_C(1) << 33) + 1)
#define PURPOSE_DRIFT (PURPOSE_EPISODE + 1)
#define PURPOSE_EXAMPLES (PURPOSE_EPISODE + 2)
#define PURPOSE_PAIR (PURPOSE_EPISODE + 3)
#define PURPOSE_STRATA (UINT64_C(1) << 34)
#define NEGLIGIBLE_UPSETS_PER_S (1e-4 * NS_PER_S / NS_PER_YEAR)
/* Steps of this size, taken round a circle, cover it as evenly as any. */
#define GOLDEN_STEP 0.6180339887498949
enum { LENGTH_POINTS = 16, MOST_IN_FORCE = 10000, SCHEDULE_DRAWS = 32, PURPOSES_PER_FAULT = 64 };

/* Systematic sampling: each sum starts at a random fraction, and whenever it passes 1 a candidate
 * is drawn, or one that was drawn gets a branch. So the numbers hardly vary, and are right on
 * average. */
struct stratum_sums {
    double candidates;
    double branches[DANGER_CLASSES], length_position[DANGER_CLASSES];
    /* For targets, and for each class's clones. With streams of their own, the points of a sweep
     * give their nth branches the same draws, however their allocations differ. */
    struct random targets, streams[DANGER_CLASSES];
    struct overlap_draws second_faults[DANGER_CLASSES];
};

struct episode {
    struct forest *forest;
    struct run trunk;
    struct random random;
    struct stratum_sums *sums;
    struct drift *drift; /* NULL where places do not matter. */
    GArray *due; /* struct timed_fault, the latest first. They are yet to strike the trunk. */
};

struct forest forest_new(const struct sampler_setup *setup, const struct strata *strata,
                         const struct allocation *allocation, struct batch *batch)
{
    const struct fault_plan *plan = setup->faults;
    uint32_t room = plan ? MAX(plan->targets.servers + plan->targets.clients, plan->zones) : 0;
    return (struct forest){setup,
                           strata,
                           allocation,
                           batch,
                           .targets = g_new(uint32_t, room),
                           .hosts = g_new(uint32_t, room),
                           .miss_share = slo_metric(setup->metrics, SLO_MISS_SHARE),
                           .ledgers = {ledger_new(), ledger_new(), ledger_new()}};
}

void forest_clear(struct forest *forest)
{
    for (size_t i = 0; i < G_N_ELEMENTS(forest->generations); i++)
        g_clear_pointer(&forest->generations[i].system, forest->setup->type->destroy);
    for (int kind = 0; kind < STRATUM_KINDS; kind++)
        ledger_free(forest->ledgers[kind]);
    g_free(forest->targets);
    g_free(forest->hosts);
}

static bool is_healthy(const struct run *run)
{
    return run->state.recovered && !run->open.count &&
           !faults_in_force(run->forest->setup->type->world(run->system));
}

/* Of the leaders among some hosts of the trunk: the share that no longer lead in its last branch.
 */
static void learn_replacements(struct episode *episode, struct strike strike, const uint32_t *hosts)
{
    struct forest *forest = episode->forest;
    int (*leader)(const void *, uint32_t) = forest->setup->type->leader;
    const struct world *before = forest->setup->type->world(episode->trunk.system);
    const struct world *after = forest->setup->type->world(forest->generations[1].system);
    double hit = 0, replaced = 0;
    for (const uint32_t *host = hosts; host < hosts + strike.host_count; host++) {
        bool led = leader(episode->trunk.system, *host) == (int)*host;
        uint32_t same = world_host_at(after, before->hosts[*host].place); /* A repair renumbers. */
        hit += led;
        replaced += led && leader(forest->generations[1].system, same) != (int)same;
    }
    if (hit == 0)
        return;
    drift_learn(episode->drift, strike.stratum, strike.danger, replaced / hit);
    if (forest->pilot && strike.stratum < forest->strata->count) {
        forest->pilot->strata[strike.stratum].replacements[strike.danger].faults++;
        forest->pilot->strata[strike.stratum].replacements[strike.danger].shares += replaced / hit;
    }
}

/* Scheduled faults get no branches, so the drift learns from one trial of each danger class. */
static void learn_schedules(struct episode *episode)
{
    struct forest *forest = episode->forest;
    const struct system_type *type = forest->setup->type;
    const struct world *world = type->world(episode->trunk.system);
    for (uint32_t number = 0; number < world->plan->count; number++) {
        const struct fault *fault = &world->plan->faults[number];
        bool tried[DANGER_CLASSES] = {false};
        for (int draw = 0; fault->config->period_ns && draw < SCHEDULE_DRAWS; draw++) {
            struct strike strike = {.stratum = forest->strata->count + (int)number};
            strike.target_count = faults_choose(world, fault, &episode->random, forest->targets);
            strike.host_count =
                faults_hosts(world, fault, forest->targets, strike.target_count, forest->hosts);
            strike.danger = type->danger(episode->trunk.system, forest->hosts, strike.host_count);
            if (tried[strike.danger])
                continue;
            tried[strike.danger] = true;
            run_try_scheduled(&episode->trunk, number, strike.target_count);
            learn_replacements(episode, strike, forest->hosts);
        }
    }
}

/* The pilot run wants each branch's sums apart, as those of one occurrence. */
static void branch_and_note(struct episode *episode, struct strike strike, int64_t length_ns,
                            double occurrences)
{
    struct forest *forest = episode->forest;
    run_collect(&episode->trunk);
    struct score before = forest->score;
    double work_s = forest->work_s;
    forest->score = (struct score){.weight = before.weight};
    memset(forest->overlaps, 0, sizeof forest->overlaps);
    run_branch(&episode->trunk, strike, length_ns);
    struct pilot_sample sample = {strike.stratum, strike.danger,
                                  .all.work_s = forest->work_s - work_s};
    score_add_all(&sample.all.score, &forest->score, occurrences);
    for (int order = 0; order < OVERLAP_ORDERS; order++) {
        score_add_all(&sample.overlaps[order].score, &forest->overlaps[order].score, occurrences);
        sample.overlaps[order].work_s = forest->overlaps[order].work_s;
    }
    for (int metric = 0;
         forest->strata->items[strike.stratum].kind != STRATUM_MAJOR && metric < SCORE_METRICS;
         metric++) {
        sample.all.score.x[metric] *= (double)(forest->setup->minor_metrics >> metric & 1);
        sample.all.score.y[metric] = 0;
    }
    g_array_append_val(forest->pilot->samples, sample);
    forest->score = before;
}

static void branch(struct episode *episode, struct strike strike)
{
    struct forest *forest = episode->forest;
    const struct stratum *stratum = &forest->strata->items[strike.stratum];
    double density = forest->allocation->strata[strike.stratum].density[strike.danger];
    double *position = &episode->sums[strike.stratum].length_position[strike.danger];
    *position = fmod(*position + GOLDEN_STEP, 1);
    int64_t length_ns = stratum_length_ns(stratum, *position);
    bool is_major = stratum->kind == STRATUM_MAJOR;
    if (!is_major)
        episode->trunk.scale = 1 / density;
    g_autofree uint32_t *hosts = is_major && episode->drift && is_healthy(&episode->trunk)
                                     ? g_memdup2(forest->hosts, strike.host_count * sizeof *hosts)
                                     : NULL;
    forest->stream = random_bits(&episode->sums[strike.stratum].streams[strike.danger]);
    forest->second_faults = &episode->sums[strike.stratum].second_faults[strike.danger];
    if (forest->pilot)
        branch_and_note(episode, strike, length_ns, density + is_major);
    else
        run_branch(&episode->trunk, strike, length_ns);
    if (hosts)
        learn_replacements(episode, strike, hosts);
}

/* Gives the trunk, as it is now, this share of the episode's branches of one kind. */
static void branch_site(struct episode *episode, enum stratum_kind kind, double share)
{
    struct forest *forest = episode->forest;
    double span_s = (double)forest->allocation->span_ns / NS_PER_S;
    bool drifts = episode->drift && is_healthy(&episode->trunk);
    if (drifts) {
        drift_attach(episode->drift, episode->trunk.system);
        forest->work_s += drift_on(episode->drift);
    }
    for (int index = 0; index < forest->strata->count; index++) {
        const struct stratum *stratum = &forest->strata->items[index];
        const struct stratum_plan *plan = &forest->allocation->strata[index];
        struct stratum_sums *sums = &episode->sums[index];
        sums->candidates += stratum->kind == kind ? share * plan->candidates : 0;
        for (; sums->candidates >= 1 && !*forest->batch->abandon; sums->candidates--) {
            if (drifts && stratum->fault && fault_targets_places(stratum->fault))
                forest->work_s += drift_on(episode->drift);
            struct strike strike = run_draw_strike(&episode->trunk, index, &sums->targets);
            if (forest->pilot) {
                forest->pilot->strata[index].candidates[strike.danger]++;
                forest->pilot->strata[index].met_alone[strike.danger] |= !episode->trunk.open.count;
            }
            double *branches = &sums->branches[strike.danger];
            *branches +=
                plan->density[strike.danger] * stratum->rate_per_s * span_s / plan->candidates;
            if (*branches >= 1) {
                --*branches;
                branch(episode, strike);
            }
        }
    }
}

/* Returns what one kind adds to the sums in a second of the time that it stands for. */
static struct score sample_apart(struct episode *episode, enum stratum_kind kind)
{
    struct forest *forest = episode->forest;
    struct score per_s = {0};
    if (forest->strata->rate_per_s[kind] == 0)
        return per_s;
    forest->score = (struct score){.ledger = forest->pilot ? NULL : forest->ledgers[kind]};
    branch_site(episode, kind, 1);
    for (int metric = 0; metric < SCORE_METRICS; metric++)
        if (forest->setup->minor_metrics >> metric & 1)
            per_s.x[metric] =
                forest->score.x[metric] * NS_PER_S / (double)forest->allocation->span_ns;
    run_measure(&episode->trunk, 0);
    return per_s;
}

struct timed_fault {
    int stratum;
    int64_t at_ns, length_ns;
};

static int compare_latest_first(const void *one, const void *other)
{
    int64_t first = ((const struct timed_fault *)one)->at_ns;
    int64_t second = ((const struct timed_fault *)other)->at_ns;
    return (first < second) - (first > second);
}

/* The major faults in force at a random moment, of which the oldest begins at time 0. Long ones are
 * met more often. Returns that moment. */
static int64_t draw_faults_in_force(struct episode *episode)
{
    const struct strata *strata = episode->forest->strata;
    GArray *faults = episode->due;
    int64_t oldest_ns = 0;
    for (int i = 0; i < strata->count * LENGTH_POINTS; i++) {
        const struct stratum *stratum = &strata->items[i / LENGTH_POINTS];
        if (stratum->kind != STRATUM_MAJOR || stratum->mean_ns == 0)
            continue;
        double position = (i % LENGTH_POINTS + random_unit(&episode->random)) / LENGTH_POINTS;
        int64_t length_ns = stratum_length_ns(stratum, position), age_ns = 0;
        double rate_per_s = stratum->rate_per_s / LENGTH_POINTS;
        while ((age_ns = poisson_next_ns(&episode->random, rate_per_s, age_ns)) < length_ns &&
               faults->len < MOST_IN_FORCE) {
            g_array_append_vals(faults,
                                &(struct timed_fault){i / LENGTH_POINTS, -age_ns, length_ns}, 1);
            oldest_ns = MAX(oldest_ns, age_ns);
        }
    }
    for (guint i = 0; i < faults->len; i++)
        g_array_index(faults, struct timed_fault, i).at_ns += oldest_ns;
    g_array_sort(faults, compare_latest_first);
    return oldest_ns;
}

static unsigned poisson_quantile(double mean, double share)
{
    unsigned count = (unsigned)mean;
    while (count && gsl_cdf_poisson_P(count - 1, mean) >= share)
        count--;
    while (gsl_cdf_poisson_P(count, mean) < share)
        count++;
    return count;
}

/* The major faults of the measured span. Where they are often in force, the harm of their meetings
 * goes with their number. So two trunks draw that number from opposite ends of its distribution
 * (antithetic variates): each is still a Poisson process, and their sum hardly varies. */
static void draw_paired_faults(struct episode *episode, uint64_t stream)
{
    const struct forest *forest = episode->forest;
    struct random pair = random_stream(forest->batch->seed, stream / 2, PURPOSE_PAIR);
    double span_ns = (double)forest->allocation->span_ns;
    for (int i = 0; i < forest->strata->count; i++) {
        const struct stratum *stratum = &forest->strata->items[i];
        if (stratum->kind != STRATUM_MAJOR)
            continue;
        double share = random_unit(&pair), mean = stratum->rate_per_s * span_ns / NS_PER_S;
        for (unsigned left = poisson_quantile(mean, stream % 2 ? 1 - share : share); left; left--) {
            int64_t at_ns =
                episode->trunk.state.now_ns + (int64_t)(random_unit(&episode->random) * span_ns);
            int64_t length_ns = stratum_length_ns(stratum, random_unit(&episode->random));
            g_array_append_vals(episode->due, &(struct timed_fault){i, at_ns, length_ns}, 1);
        }
    }
    g_array_sort(episode->due, compare_latest_first);
    episode->trunk.next_major_ns = TIME_NEVER;
}

/* As run_step, and lets the faults that are due strike on the way. */
static bool step_trunk(struct episode *episode, int64_t until_ns, enum arrival_plan arrival)
{
    struct run *trunk = &episode->trunk;
    GArray *due = episode->due;
    const struct timed_fault *next =
        due->len ? &g_array_index(due, struct timed_fault, due->len - 1) : NULL;
    if (!next || next->at_ns > until_ns)
        return run_step(trunk, until_ns, arrival);
    if (trunk->state.now_ns < next->at_ns)
        return run_step(trunk, next->at_ns, ARRIVE_READY);
    run_strike(trunk, run_draw_strike(trunk, next->stratum, &episode->random), next->length_ns);
    g_array_set_size(due, due->len - 1);
    return true;
}

/* A steady state has some faults in force already. Each is played from its own start. */
static void warm_up(struct episode *episode)
{
    struct run *trunk = &episode->trunk;
    const struct sampler_setup *setup = episode->forest->setup;
    int64_t origin_ns = draw_faults_in_force(episode);
    while (step_trunk(episode, origin_ns, ARRIVE_ANYHOW))
        continue;
    run_start_faults(trunk);
    /* Without the drift, only a long warm-up lets the leaders move. */
    int64_t drift_ns = setup->exact && setup->faults ? episode->forest->allocation->span_ns / 4 : 0;
    run_follow(trunk, origin_ns + MAX(setup->warm_up_ns, drift_ns), ARRIVE_ANYHOW);
}

static void follow_trunk(struct episode *episode, int64_t start_ns, int64_t until_ns,
                         enum arrival_plan arrival)
{
    struct forest *forest = episode->forest;
    while (step_trunk(episode, until_ns, arrival))
        batch_reach(forest->batch, forest->episodes_done +
                                       (double)(episode->trunk.state.now_ns - start_ns) /
                                           (double)forest->allocation->span_ns /
                                           allocation_trunks(forest->allocation, forest->setup));
}

static struct stratum_sums *draw_sums(const struct forest *forest, uint64_t stream)
{
    const struct stratum *strata = forest->strata->items;
    struct stratum_sums *sums = g_new(struct stratum_sums, forest->strata->count);
    uint64_t purpose = PURPOSE_STRATA;
    /* Points may split a fault differently, so strata are counted from each fault's longest. */
    for (int i = forest->strata->count; i-- > 0; purpose++) {
        if (i + 1 < forest->strata->count && strata[i].fault != strata[i + 1].fault)
            purpose += PURPOSES_PER_FAULT - purpose % PURPOSES_PER_FAULT;
        struct random *random = &sums[i].targets;
        *random = random_stream(forest->batch->seed, stream, purpose);
        sums[i].candidates = random_unit(random);
        for (int danger = 0; danger < DANGER_CLASSES; danger++) {
            sums[i].branches[danger] = random_unit(random);
            sums[i].length_position[danger] = random_unit(random);
            sums[i].second_faults[danger] = overlap_draws_new(random);
            sums[i].streams[danger] = random_stream(random_bits(random), 0, 0);
        }
    }
    return sums;
}

static void join_ledgers(struct forest *forest)
{
    const struct sampler_setup *setup = forest->setup;
    struct ledger **ledgers = forest->ledgers;
    double span_s = (double)forest->allocation->span_ns / NS_PER_S;
    ledger_move(ledgers[STRATUM_MAJOR], ledgers[STRATUM_MINOR], setup->minor_metrics,
                forest->quiescent_s / span_s);
    ledger_move(ledgers[STRATUM_MAJOR], ledgers[STRATUM_BACKGROUND], setup->minor_metrics,
                forest->skipped_s / span_s);
}

/* The weight of the heaviest incident that could upset the system, and so outlast a minor fault. */
static double heaviest_upset(const struct forest *forest)
{
    const struct sampler_setup *setup = forest->setup;
    double heaviest = 0;
    for (int i = 0; i < forest->strata->count; i++) {
        const struct stratum *stratum = &forest->strata->items[i];
        struct unseen_harm harm =
            setup->type->unseen(setup->setup, stratum->fault, stratum->shortest_ns,
                                stratum->longest_ns, forest->miss_share);
        if (harm.chance * stratum->rate_per_s < NEGLIGIBLE_UPSETS_PER_S)
            continue;
        for (int danger = 0; danger < DANGER_CLASSES; danger++) {
            double density = forest->allocation->strata[i].density[danger];
            heaviest = fmax(heaviest, 1 / (density + (stratum->kind == STRATUM_MAJOR || !density)));
        }
    }
    return forest->strata->count ? heaviest : 1;
}

void forest_settle(struct forest *forest, const struct score *sums)
{
    ledger_settle(forest->ledgers[STRATUM_MAJOR], sums->y, forest->setup->metrics,
                  forest->setup->faults, forest->batch);
    if (forest->miss_share >= 0 && forest->batch->long_outage_allowance == 0)
        forest->batch->long_outage_allowance = heaviest_upset(forest);
}

void episode_run(struct forest *forest, uint64_t stream)
{
    const struct sampler_setup *setup = forest->setup;
    const struct allocation *allocation = forest->allocation;
    uint64_t seed = forest->batch->seed;
    double work_s = forest->work_s;
    struct episode episode = {forest, run_begin(forest, stream),
                              .random = random_stream(seed, stream, PURPOSE_EPISODE),
                              .due = g_array_new(FALSE, FALSE, sizeof(struct timed_fault))};
    forest->example_random = random_stream(seed, stream, PURPOSE_EXAMPLES);
    episode.sums = draw_sums(forest, stream);
    if (setup->places_matter && !setup->run->duration_ns && !setup->exact) {
        episode.drift = drift_new(setup, forest->strata, allocation,
                                  random_stream(seed, stream, PURPOSE_DRIFT));
        learn_schedules(&episode);
        drift_attach(episode.drift, episode.trunk.system);
        forest->work_s += drift_on(episode.drift);
    }
    double start_work_s = forest->work_s - work_s;
    struct score minor_per_s = sample_apart(&episode, STRATUM_MINOR);
    struct score background_per_s = sample_apart(&episode, STRATUM_BACKGROUND);

    work_s = forest->work_s;
    if (setup->run->duration_ns)
        run_start_faults(&episode.trunk);
    else
        warm_up(&episode);
    start_work_s += forest->work_s - work_s;
    if (allocation->pairs_trunks)
        draw_paired_faults(&episode, stream);
    run_measure(&episode.trunk, 1);
    forest->score =
        (struct score){forest->score.weight, forest->pilot ? NULL : forest->batch->tallies,
                       .ledger = forest->pilot ? NULL : forest->ledgers[STRATUM_MAJOR]};
    forest->quiescent_s = forest->skipped_s = 0;
    int64_t start_ns = episode.trunk.state.now_ns;
    for (int site = 0; site < allocation->sites; site++) {
        double share = (site + random_unit(&episode.random)) / allocation->sites;
        follow_trunk(&episode, start_ns, start_ns + (int64_t)(share * (double)allocation->span_ns),
                     ARRIVE_READY);
        branch_site(&episode, STRATUM_MAJOR, 1.0 / allocation->sites);
    }
    follow_trunk(&episode, start_ns, start_ns + allocation->span_ns, ARRIVE_ANYHOW);
    run_measure(&episode.trunk, 0);
    if (forest->pilot) {
        score_add_all(&forest->pilot->trunk, &forest->score, 1);
        forest->pilot->trunk_s += (double)allocation->span_ns / NS_PER_S;
        forest->pilot->start_work_s = start_work_s;
    }
    score_add_all(&forest->score, &minor_per_s, forest->quiescent_s);
    score_add_all(&forest->score, &background_per_s, forest->skipped_s);
    if (!forest->pilot)
        join_ledgers(forest);
    drift_free(episode.drift);
    g_array_unref(episode.due);
    g_free(episode.sums);
}
