#include "sim/rare/drift.h"

#include <math.h>

#include "sim/world/faults.h"

/* The pilot run's outcomes count for this many at most. Those of the batch itself then prevail, so
 * that the spread between batches includes their error. */
#define PILOT_FAULTS 4.0
/* A warm-up lasts for this many faults of the rarest stratum that moves leaders, within a limit. */
enum { WARM_UP_FAULTS = 12, MOST_WARM_UP_STEPS = 4000, WARM_UP_STEPS_PER_HOST = 10 };

struct drift {
    const struct sampler_setup *setup;
    struct strata strata; /* And then each fault of the plan, at the rate of its `period`. */
    struct random random;
    struct replacements (*replacements)[DANGER_CLASSES];
    /* The strata, with their rates cut to those of the faults that may replace a leader. */
    struct strata movers;
    bool warm;
    void *system;
    struct world *world;
    uint32_t *targets, *hosts;
    int *leaders, *next_in_group; /* For each server. A group is a list, from its leader to -1. */
    bool *is_hit;
};

static double chance_of(struct replacements replacements)
{
    return replacements.faults > 0 ? replacements.shares / replacements.faults : 0;
}

static double highest_chance(const struct drift *drift, int stratum)
{
    double highest = 0;
    for (int danger = 0; danger < DANGER_CLASSES; danger++)
        highest = fmax(highest, chance_of(drift->replacements[stratum][danger]));
    return highest;
}

static void weigh_movers(struct drift *drift)
{
    drift->movers.rate_per_s[STRATUM_MAJOR] = 0;
    for (int i = 0; i < drift->strata.count; i++) {
        struct stratum *mover = &drift->movers.items[i];
        mover->rate_per_s = drift->strata.items[i].rate_per_s * highest_chance(drift, i);
        drift->movers.rate_per_s[STRATUM_MAJOR] += mover->rate_per_s;
    }
}

static struct strata with_schedules(const struct strata *strata, const struct fault_plan *plan)
{
    struct strata all = {.count = strata->count + (int)plan->count};
    all.items = g_new0(struct stratum, all.count);
    for (int i = 0; i < strata->count; i++)
        all.items[i] = strata->items[i];
    for (uint32_t i = 0; i < plan->count; i++) {
        int64_t period_ns = plan->faults[i].config->period_ns;
        all.items[strata->count + i] =
            (struct stratum){STRATUM_MAJOR, &plan->faults[i],
                             .rate_per_s = period_ns ? NS_PER_S / (double)period_ns : 0};
    }
    return all;
}

struct drift *drift_new(const struct sampler_setup *setup, const struct strata *strata,
                        const struct allocation *allocation, struct random random)
{
    struct strata all = with_schedules(strata, setup->faults);
    uint32_t servers = setup->faults->targets.servers;
    struct drift *drift = g_new(struct drift, 1);
    *drift = (struct drift){
        .setup = setup,
        .strata = all,
        .random = random,
        .replacements = g_malloc0_n(all.count, sizeof *drift->replacements),
        .movers = with_schedules(strata, setup->faults),
        .targets = g_new(uint32_t, MAX(servers, setup->faults->zones)),
        .hosts = g_new(uint32_t, servers),
        .leaders = g_new(int, servers),
        .next_in_group = g_new(int, servers),
        .is_hit = g_new0(bool, servers),
    };
    for (int i = 0; i < strata->count; i++) {
        for (int danger = 0; danger < DANGER_CLASSES; danger++) {
            struct replacements learnt = allocation->strata[i].replacements[danger];
            double faults = fmin(learnt.faults, PILOT_FAULTS);
            drift->replacements[i][danger] =
                (struct replacements){faults, faults * chance_of(learnt)};
        }
    }
    weigh_movers(drift);
    return drift;
}

void drift_free(struct drift *drift)
{
    if (!drift)
        return;
    g_free(drift->replacements);
    strata_clear(&drift->strata);
    strata_clear(&drift->movers);
    g_free(drift->targets);
    g_free(drift->hosts);
    g_free(drift->leaders);
    g_free(drift->next_in_group);
    g_free(drift->is_hit);
    g_free(drift);
}

void drift_learn(struct drift *drift, int stratum, int danger, double share_replaced)
{
    drift->replacements[stratum][danger].faults++;
    drift->replacements[stratum][danger].shares += share_replaced;
    weigh_movers(drift);
}

void drift_attach(struct drift *drift, void *system)
{
    int servers = (int)drift->setup->faults->targets.servers;
    drift->system = system;
    drift->world = drift->setup->type->world(system);
    for (int host = 0; host < servers; host++) {
        drift->leaders[host] = drift->setup->type->leader(system, host);
        drift->next_in_group[host] = -1;
    }
    for (int host = 0; host < servers; host++) {
        int leader = drift->leaders[host];
        if (leader < 0 || leader == host)
            continue;
        drift->next_in_group[host] = drift->next_in_group[leader];
        drift->next_in_group[leader] = host;
    }
}

/* Any follower that the fault has spared or, if there is none, any at all. -1 for a lone leader. */
static int draw_successor(struct drift *drift, int leader)
{
    int successor = -1;
    double best = -INFINITY;
    const int *priorities = drift->setup->priority_of_place;
    for (int host = drift->next_in_group[leader]; host >= 0; host = drift->next_in_group[host]) {
        int priority = priorities ? priorities[drift->world->hosts[host].place] : 1;
        if (!priority)
            continue;
        double rank =
            random_unit(&drift->random) - priority - drift->is_hit[host] * (double)G_MAXINT;
        successor = rank > best ? host : successor;
        best = fmax(best, rank);
    }
    return successor;
}

static void play_fault(struct drift *drift, int stratum)
{
    const struct fault *fault = drift->strata.items[stratum].fault;
    uint32_t count = faults_choose(drift->world, fault, &drift->random, drift->targets);
    count = faults_hosts(drift->world, fault, drift->targets, count, drift->hosts);
    int leaders_hit = 0;
    for (uint32_t *host = drift->hosts; host < drift->hosts + count; host++)
        leaders_hit += drift->leaders[*host] == (int)*host;
    if (!leaders_hit)
        return;
    int danger = drift->setup->type->danger(drift->system, drift->hosts, count);
    double chance =
        chance_of(drift->replacements[stratum][danger]) / highest_chance(drift, stratum);
    for (uint32_t i = 0; i < count; i++)
        drift->is_hit[drift->hosts[i]] = true;
    for (uint32_t *host = drift->hosts; host < drift->hosts + count; host++) {
        bool replaced =
            drift->leaders[*host] == (int)*host && random_chance(&drift->random, chance);
        int successor = replaced ? draw_successor(drift, (int)*host) : -1;
        if (successor >= 0)
            world_swap_places(drift->world, *host, (uint32_t)successor);
    }
    for (uint32_t i = 0; i < count; i++)
        drift->is_hit[drift->hosts[i]] = false;
}

static double warm_up_steps(const struct drift *drift)
{
    double all_per_s = drift->movers.rate_per_s[STRATUM_MAJOR], steps = 0;
    for (uint32_t i = 0; i < drift->setup->faults->count; i++) {
        double rate_per_s = 0;
        for (int j = 0; j < drift->movers.count; j++)
            if (drift->movers.items[j].fault == &drift->setup->faults->faults[i])
                rate_per_s += drift->movers.items[j].rate_per_s;
        steps = fmax(steps, rate_per_s > 0 ? WARM_UP_FAULTS * all_per_s / rate_per_s : 0);
    }
    return fmin(steps, MOST_WARM_UP_STEPS) +
           WARM_UP_STEPS_PER_HOST * drift->setup->faults->targets.servers;
}

double drift_on(struct drift *drift)
{
    if (drift->movers.rate_per_s[STRATUM_MAJOR] == 0)
        return 0;
    double usual_span = drift->setup->faults->targets.servers / 2.0;
    double span = drift->warm ? usual_span : warm_up_steps(drift);
    drift->warm = true;
    /* The faults of a fixed time. A fixed number of them could keep two places in alternation. */
    for (double left = span; (left -= random_exponential(&drift->random)) > 0;)
        play_fault(drift, strata_draw(&drift->movers, STRATUM_MAJOR, &drift->random));
    return span / usual_span * drift_work_s(drift->setup);
}
