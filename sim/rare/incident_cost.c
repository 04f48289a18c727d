#include "sim/rare/incident_cost.h"

#include <math.h>

#include "sim/scenario/examples.h"

/* A steady trickle counts as incidents of this share of the budget, which hardly vary in sum. */
#define TRICKLE_COST 0x1p-20
/* Incidents shorter than this share of a window are never split between two. */
#define BRIEF_SHARE 1e-3
enum { PIECE_LENGTHS = 4 };

static void score_costs(struct score *score, int metric, double cost, double count)
{
    score->x[metric] += score->weight * count * fmin(cost, 1);
    if (score->ledger && count > 0)
        ledger_note(score->ledger, metric, cost, score->weight * count);
}

/* An incident that lasts so many windows begins at any point of one. So it falls within one, or
 * leaves a piece of any length at each end, and may fill whole ones between them. */
static void spread_over_windows(struct score *score, int metric, double cost, double windows)
{
    if (windows < BRIEF_SHARE) {
        score_costs(score, metric, cost, 1);
        return;
    }
    double longest = fmin(windows, 1), most = cost * longest / windows;
    score_costs(score, metric, most, fabs(1 - windows));
    for (int i = 0; i < PIECE_LENGTHS; i++)
        score_costs(score, metric, most * (i + 0.5) / PIECE_LENGTHS, 2 * longest / PIECE_LENGTHS);
}

static void offer_example(struct run *run, double harm_s)
{
    struct forest *forest = run->forest;
    const struct sampler_setup *setup = forest->setup;
    if (!setup->type->tell || !forest->score.ledger)
        return;
    struct incident offer = {.cause = cause_name(run->harm.greatest.cause, setup->faults),
                             .harm_s = harm_s,
                             .draw = random_exponential(&forest->example_random) /
                                     (forest->score.weight * harm_s)};
    /* Harm below the clock's resolution is the far tail of a round trip, with nothing to tell. */
    if (harm_s * NS_PER_S < 1 || !examples_want(forest->batch->examples, &offer, 1))
        return;
    struct incident *incident = setup->type->tell(run->system);
    if (!incident)
        return;
    incident->cause = offer.cause;
    incident->harm_s = offer.harm_s;
    incident->draw = offer.draw;
    examples_keep(forest->batch->examples, incident, 1);
}

void incident_cost_close(struct run *run, bool was_upset)
{
    struct score *score = &run->forest->score;
    const struct sampler_setup *setup = run->forest->setup;
    if (run->harm.bad > 0 && score->weight > 0 && setup->type->objective) {
        struct objective objective = setup->type->objective(setup->setup);
        int metric = run->forest->miss_share;
        double harm_s = run->harm.bad / objective.requests_per_s;
        double window_s = (double)objective.slo->window_ns / NS_PER_S;
        double cost = harm_s / slo_budget_s(objective.slo);
        double length_s = fmax(harm_s, (double)run->harm.outages_ns / NS_PER_S);
        bool is_incident = was_upset || run->harm.greatest.cause != CAUSE_BACKGROUND;
        if (objective.slo->target > 0 && is_incident)
            spread_over_windows(score, metric, cost, length_s / window_s);
        else if (objective.slo->target > 0)
            score_costs(score, metric, TRICKLE_COST, cost / TRICKLE_COST);
        if (is_incident)
            offer_example(run, harm_s);
    }
    run->harm = (struct open_harm){0};
}

void incident_cost_pass_time(struct run *run, int64_t span_ns)
{
    const struct sampler_setup *setup = run->forest->setup;
    if (setup->type->objective)
        score_add(&run->forest->score, run->forest->miss_share, 0,
                  (double)span_ns / (double)setup->type->objective(setup->setup).slo->window_ns);
}
