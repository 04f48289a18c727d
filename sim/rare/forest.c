#include "sim/rare/forest.h"

#include <math.h>

#define NEGLIGIBLE_UPSETS_PER_S (1e-4 * NS_PER_S / NS_PER_YEAR)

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
                           .ledger = ledger_new()};
}

void forest_clear(struct forest *forest)
{
    for (size_t i = 0; i < G_N_ELEMENTS(forest->generations); i++)
        g_clear_pointer(&forest->generations[i].system, forest->setup->type->destroy);
    ledger_free(forest->ledger);
    g_free(forest->targets);
    g_free(forest->hosts);
}

void *forest_system(struct forest *forest, int generation)
{
    const struct sampler_setup *setup = forest->setup;
    void **system = &forest->generations[generation].system;
    if (!*system)
        *system = setup->type->create(setup->setup, &forest->score, forest->batch);
    return *system;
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
    ledger_settle(forest->ledger, sums->y, forest->setup->metrics, forest->setup->faults,
                  forest->batch);
    if (forest->miss_share >= 0 && forest->batch->long_outage_allowance == 0)
        forest->batch->long_outage_allowance = heaviest_upset(forest);
}
