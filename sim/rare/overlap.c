#include "sim/rare/overlap.h"

#include "sim/world/faults.h"

struct overlap_draws overlap_draws_new(struct random *random)
{
    struct overlap_draws draws;
    for (int i = 0; i < OVERLAP_DRAWS; i++)
        draws.of[i] = random_unit(random);
    return draws;
}

/* Few second faults fall where they do harm, so chance would be most of their noise. */
static struct overlap_draws next_second_fault(struct overlap_draws *last)
{
    for (int i = 0; i < OVERLAP_DRAWS; i++)
        kronecker_next(&last->of[i], i);
    return *last;
}

struct overlap_sites overlap_plan(const struct forest *forest, const struct occurrence *occurrence,
                                  int given, struct random *random)
{
    struct overlap_sites sites = {0};
    if (given == sampler_depth(forest->setup))
        return sites;
    double mean =
        forest->allocation->strata[occurrence->stratum].overlaps[MIN(given - 1, FURTHER_FAULT)];
    for (int left = (int)(mean + random_unit(random)); left > 0; left--) {
        struct overlap_draws draws =
            given == 1 ? next_second_fault(forest->second_faults) : overlap_draws_new(random);
        int64_t at_ns = overlap_time_ns(occurrence, forest->setup, draws.of[DRAW_TIME]);
        int place = sites.count++;
        g_assert(place < MOST_OVERLAP_SITES);
        for (; place > 0 && sites.items[place - 1].at_ns < at_ns; place--)
            sites.items[place] = sites.items[place - 1];
        sites.items[place] = (struct overlap_site){at_ns, draws};
    }
    return sites;
}

static int danger_of(const struct forest *forest, void *system, const struct fault *fault,
                     const uint32_t *targets, uint32_t count, uint32_t *host_count)
{
    const struct system_type *type = forest->setup->type;
    *host_count = faults_hosts(type->world(system), fault, targets, count, forest->hosts);
    return type->danger(system, forest->hosts, *host_count);
}

struct candidate_fault candidate_draw(const struct forest *forest, void *system, int stratum,
                                      const struct fault *fault, struct random *random)
{
    struct candidate_fault candidate = {.stratum = stratum};
    if (!fault)
        return candidate;
    candidate.target_count =
        faults_choose(forest->setup->type->world(system), fault, random, forest->targets);
    candidate.danger = danger_of(forest, system, fault, forest->targets, candidate.target_count,
                                 &candidate.host_count);
    return candidate;
}

/* In a large system two faults seldom meet where it hurts. So a branch of a branch aims: it picks a
 * danger class, the worse the likelier, and then a target of that class. */
struct aim {
    double chances[DANGER_CLASSES];
    double factors[DANGER_CLASSES];
};

static struct aim aim_of(const struct forest *forest, void *system, const struct fault *fault)
{
    static const double preference[DANGER_CLASSES] = {1, 2, 10, 20};
    const struct world *world = forest->setup->type->world(system);
    double counts[DANGER_CLASSES] = {0}, preferences = 0;
    g_autofree uint32_t *targets = g_new(uint32_t, faults_most_targets(world));
    uint32_t count = fault->count == 1 ? faults_candidates(world, fault, targets) : 0;
    for (uint32_t i = 0, hosts; i < count; i++)
        counts[danger_of(forest, system, fault, &targets[i], 1, &hosts)]++;
    for (int danger = 0; danger < DANGER_CLASSES; danger++)
        preferences += counts[danger] ? preference[danger] : 0;
    struct aim aim;
    for (int danger = 0; danger < DANGER_CLASSES; danger++) {
        aim.chances[danger] = counts[danger] ? preference[danger] / preferences : 0;
        aim.factors[danger] = counts[danger] ? aim.chances[danger] * count / counts[danger] : 1;
    }
    return aim;
}

double overlap_aim(const struct forest *forest, void *system, struct candidate_fault candidate)
{
    return aim_of(forest, system, forest->strata->items[candidate.stratum].fault)
        .factors[candidate.danger];
}

struct candidate_fault overlap_draw(const struct forest *forest, void *system,
                                    struct overlap_draws draws, struct random *random)
{
    double left = draws.of[DRAW_STRATUM];
    int stratum = 0;
    for (int i = 0; i < forest->strata->count && left >= 0; i++) {
        stratum = forest->allocation->strata[i].overlap_share > 0 ? i : stratum;
        left -= forest->allocation->strata[i].overlap_share;
    }
    const struct fault *fault = forest->strata->items[stratum].fault;
    struct aim aim = aim_of(forest, system, fault);
    int wanted = -1; /* Any, if the fault hits several targets. */
    left = draws.of[DRAW_CLASS];
    for (int danger = 0; danger < DANGER_CLASSES && left >= 0; danger++) {
        wanted = aim.chances[danger] > 0 ? danger : wanted;
        left -= aim.chances[danger];
    }
    struct candidate_fault candidate;
    do
        candidate = candidate_draw(forest, system, stratum, fault, random);
    while (wanted >= 0 && candidate.danger != wanted);
    return candidate;
}
