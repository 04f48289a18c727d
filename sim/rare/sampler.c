#include "sim/rare/sampler.h"

#include <math.h>

#include "sim/rare/episode.h"
#include "sim/rare/run.h"
#include "sim/study/outcome.h"

/* The pilot run's streams lie past those of any batch or replication. */
#define PILOT_STREAM (UINT64_C(1) << 35)
#define PROBE_WORK_S 0.002
enum { PROBE_FAULTS = 2, LEAST_PERIODS = 2 };
/* With --exact, a trunk is long enough for the rarest fault, unless the others would take too long.
 */
enum { EXACT_RAREST_FAULTS = 16, EXACT_MOST_FAULTS = 2000 };
#define LONGEST_PLAIN_SPAN_NS (50.0 * NS_PER_YEAR)

struct sampler {
    struct sampler_setup setup;
    struct strata strata;
    GMutex lock;                  /* Held during the pilot run. */
    struct allocation allocation; /* Has no span until then. */
};

struct sampler *sampler_new(struct sampler_setup setup)
{
    struct sampler *sampler = g_new0(struct sampler, 1);
    sampler->setup = setup;
    int64_t period_ns = fault_plan_longest_period_ns(setup.faults);
    sampler->setup.warm_up_ns += period_ns;
    sampler->setup.shortest_ns =
        sampler_whole_periods_ns(&setup, MAX(setup.shortest_ns, LEAST_PERIODS * period_ns));
    sampler->strata = strata_new(&sampler->setup);
    g_mutex_init(&sampler->lock);
    return sampler;
}

void sampler_free(struct sampler *sampler)
{
    if (!sampler)
        return;
    allocation_clear(&sampler->allocation);
    strata_clear(&sampler->strata);
    g_mutex_clear(&sampler->lock);
    g_free(sampler);
}

static bool has_branches(const struct sampler *sampler)
{
    return sampler->strata.count && !sampler->setup.exact;
}

int sampler_systems(const struct sampler *sampler)
{
    return has_branches(sampler) ? 1 + sampler_depth(&sampler->setup) : 1;
}

/* The time in which so many major faults occur. */
static int64_t span_of_ns(const struct sampler *sampler, double rate_per_s, double faults)
{
    double span_ns = rate_per_s > 0 ? faults / rate_per_s * NS_PER_S : 0;
    return sampler_whole_periods_ns(
        &sampler->setup,
        MAX((int64_t)fmin(span_ns, LONGEST_PLAIN_SPAN_NS), MAX(sampler->setup.shortest_ns, 1)));
}

static int64_t plain_span_ns(const struct sampler *sampler)
{
    const struct fault_plan *plan = sampler->setup.faults;
    double rarest_per_s = INFINITY;
    for (uint32_t i = 0; plan && i < plan->count; i++)
        if (plan->faults[i].config->every_ns)
            rarest_per_s = fmin(rarest_per_s, fault_rate_per_s(&plan->faults[i]));
    return MIN(span_of_ns(sampler, rarest_per_s, EXACT_RAREST_FAULTS),
               span_of_ns(sampler, sampler->strata.rate_per_s[STRATUM_MAJOR], EXACT_MOST_FAULTS));
}

/* Runs a trunk alone for a little work, to learn what its time costs. Returns how far it got. */
static int64_t probe_trunk(const struct sampler *sampler, struct forest *forest)
{
    int64_t duration_ns = sampler->setup.run->duration_ns;
    double rate_per_s = sampler->strata.rate_per_s[STRATUM_MAJOR];
    int64_t until_ns = duration_ns  ? duration_ns
                       : rate_per_s ? span_of_ns(sampler, rate_per_s, PROBE_FAULTS)
                                    : MAX(NS_PER_YEAR, sampler->setup.shortest_ns);
    struct run run = run_begin(forest, PILOT_STREAM);
    run_start_faults(&run);
    double start_s = forest->work_s;
    int64_t period_ns = fault_plan_longest_period_ns(sampler->setup.faults);
    while (run_step(&run, until_ns, ARRIVE_ANYHOW) &&
           (forest->work_s - start_s < PROBE_WORK_S || run.state.now_ns < period_ns))
        continue;
    int64_t reached_ns = MAX(run.state.now_ns, 1);
    forest->pilot->work_per_s = (forest->work_s - start_s) * NS_PER_S / (double)reached_ns;
    return duration_ns ? duration_ns : MAX(reached_ns, sampler->setup.shortest_ns);
}

static struct schedule_window *probe_schedule(struct forest *forest)
{
    const struct sampler_setup *setup = forest->setup;
    struct schedule_window *windows = NULL;
    struct run run;
    for (uint32_t i = 0; forest->strata->rate_per_s[STRATUM_MAJOR] > 0 && i < setup->faults->count;
         i++) {
        const struct fault *fault = &setup->faults->faults[i];
        if (fault->config->every_ns)
            continue;
        if (!windows) {
            windows = g_new0(struct schedule_window, setup->faults->count);
            run = run_begin(forest, PILOT_STREAM);
        }
        uint32_t count = candidate_draw(forest, run.system, 0, fault, &run.random).target_count;
        windows[i] =
            schedule_window_of(setup, forest->strata, i, run_try_scheduled(&run, i, count));
    }
    return windows;
}

/* Rounds of one episode each, which are thrown away once they have revised the allocation. */
static void run_pilot(struct sampler *sampler, const struct batch *first)
{
    const struct sampler_setup *setup = &sampler->setup;
    struct batch *batch = batch_new(setup->metrics, TIME_SERIES_BATCHES);
    batch->seed = first->seed;
    batch->abandon = first->abandon;
    struct pilot pilot = pilot_new(&sampler->strata);
    struct allocation allocation = allocation_new(setup, &sampler->strata, NS_PER_S);
    struct forest forest = forest_new(setup, &sampler->strata, &allocation, batch);
    forest.pilot = &pilot;
    int64_t span_ns = probe_trunk(sampler, &forest);
    allocation_clear(&allocation);
    allocation = allocation_new(setup, &sampler->strata, span_ns);
    allocation.windows = probe_schedule(&forest);

    int round = 0;
    do {
        episode_run(&forest, PILOT_STREAM + ++round);
        pilot.work_s = forest.work_s;
    } while (!*batch->abandon &&
             allocation_revise(&allocation, setup, &sampler->strata, &pilot, round));
    forest_clear(&forest);
    pilot_clear(&pilot);
    batch_free(batch);
    sampler->allocation = allocation;
}

void sampler_run_batch(struct sampler *sampler, struct batch *batch)
{
    const struct sampler_setup *setup = &sampler->setup;
    g_mutex_lock(&sampler->lock);
    if (!sampler->allocation.span_ns && has_branches(sampler))
        run_pilot(sampler, batch);
    else if (!sampler->allocation.span_ns)
        sampler->allocation = allocation_new(setup, &sampler->strata,
                                             setup->run->duration_ns ? setup->run->duration_ns
                                                                     : plain_span_ns(sampler));
    g_mutex_unlock(&sampler->lock);
    batch->began_us = g_get_monotonic_time();

    struct forest forest = forest_new(setup, &sampler->strata, &sampler->allocation, batch);
    for (int64_t done = 0; done < MAX(batch->replications, 1) && !*batch->abandon; done++) {
        uint64_t number =
            batch->replications ? (uint64_t)(batch->first_replication + done) : batch->index;
        uint64_t trunks = (uint64_t)allocation_trunks(&sampler->allocation, setup);
        struct score sums = {0};
        for (uint64_t trunk = 0; trunk < trunks; trunk++) {
            forest.episodes_done = (double)done + (double)trunk / (double)trunks;
            episode_run(&forest, number * trunks + trunk);
            score_add_all(&sums, &forest.score, 1);
        }
        forest_settle(&forest, &sums);
        for (int metric = 0; setup->metrics[metric].name; metric++) {
            tally_episode(&batch->tallies[metric], sums.x[metric], sums.y[metric]);
            batch->tallies[metric].neglected += sampler->allocation.neglected_per_s[metric] *
                                                (double)trunks *
                                                (double)sampler->allocation.span_ns / NS_PER_S;
            if (metric_kind_is_harm(setup->metrics[metric].kind))
                tally_allow(&batch->tallies[metric], sampler->allocation.allowances[metric]);
        }
    }
    batch->work_s += forest.work_s;
    forest_clear(&forest);
}
