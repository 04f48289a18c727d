#include "sim/rare/episode.h"

#include <gsl/gsl_cdf.h>
#include <math.h>

#include "sim/rare/branching.h"

enum { LENGTH_POINTS = 16, MOST_IN_FORCE = 10000 };

struct episode {
    struct forest *forest;
    struct run trunk;
    struct random random;
    GArray *due; /* struct timed_fault, the latest first. They are yet to hit the trunk. */
};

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

/* As run_step, and lets the faults that are due occur on the way. */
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
    run_inject(trunk, run_draw_fault(trunk, next->stratum, &episode->random), next->length_ns);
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

/* A moment at which the trunk gets a share of its branches. */
struct site {
    int64_t at_ns;
    double share;
};

/* Spreads a share evenly over some time, and keeps the sites that are within the measured span. */
static void spread_sites(struct episode *episode, GArray *sites, struct site from,
                         int64_t length_ns)
{
    const struct allocation *allocation = episode->forest->allocation;
    int64_t start_ns = episode->trunk.state.now_ns;
    int count = (int)ceil(from.share * allocation->sites);
    for (int i = 0; i < count; i++) {
        double position = (i + random_unit(&episode->random)) / count;
        struct site site = {from.at_ns + (int64_t)(position * (double)length_ns),
                            from.share / count};
        if (site.at_ns >= start_ns && site.at_ns - start_ns < allocation->span_ns)
            g_array_append_val(sites, site);
    }
}

static int compare_sites(const void *one, const void *other)
{
    int64_t first = ((const struct site *)one)->at_ns, second = ((const struct site *)other)->at_ns;
    return (first > second) - (first < second);
}

static GArray *draw_sites(struct episode *episode)
{
    const struct allocation *allocation = episode->forest->allocation;
    const struct fault_plan *plan = episode->forest->setup->faults;
    int64_t start_ns = episode->trunk.state.now_ns;
    GArray *sites = g_array_new(FALSE, FALSE, sizeof(struct site));
    spread_sites(episode, sites, (struct site){start_ns, 1}, allocation->span_ns);
    for (uint32_t i = 0; allocation->windows && i < plan->count; i++) {
        struct schedule_window window = allocation->windows[i];
        double share = window.boost * (double)window.length_ns / (double)allocation->span_ns;
        int64_t at_ns = start_ns + window.lead_ns - window.length_ns;
        while (share > 0 &&
               (at_ns = schedule_next_ns(plan, episode->trunk.schedule_seed, i, at_ns + 1)) <
                   start_ns + allocation->span_ns + window.lead_ns)
            spread_sites(episode, sites, (struct site){at_ns - window.lead_ns, share},
                         window.length_ns);
    }
    g_array_sort(sites, compare_sites);
    return sites;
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
    struct branching *branching = branching_new(&episode.trunk, stream);
    double start_work_s = forest->work_s - work_s;
    branching_visit(branching, STRATUM_MINOR, 1);
    branching_visit(branching, STRATUM_BACKGROUND, 1);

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
                       .ledger = forest->pilot ? NULL : forest->ledger};
    int64_t start_ns = episode.trunk.state.now_ns;
    g_autoptr(GArray) sites = draw_sites(&episode);
    for (guint i = 0; i < sites->len; i++) {
        struct site site = g_array_index(sites, struct site, i);
        follow_trunk(&episode, start_ns, site.at_ns, ARRIVE_READY);
        branching_visit(branching, STRATUM_MAJOR, site.share);
    }
    follow_trunk(&episode, start_ns, start_ns + allocation->span_ns, ARRIVE_ANYHOW);
    run_measure(&episode.trunk, 0);
    if (forest->pilot) {
        pilot_add_trunk(forest->pilot, &forest->score, allocation->span_ns);
        forest->pilot->start_work_s = start_work_s;
    }
    branching_finish(branching);
    g_array_unref(episode.due);
}
