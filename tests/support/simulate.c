#include "tests/support/simulate.h"

#include <math.h>
#include <string.h>

#include "models/registry.h"
#include "sim/stats/percentiles.h"
#include "tests/support/check.h"

static struct simulation prepare(const char *text, const char *const *overrides, bool exact,
                                 GError **error)
{
    struct scenario *scenario = scenario_parse(text, "test.yaml", overrides, all_models, error);
    return (struct simulation){scenario, scenario ? study_new(scenario, exact, error) : NULL, NULL};
}

static bool group_batch(void *context, size_t point, const struct batch *batch,
                        G_GNUC_UNUSED GError **error)
{
    struct batch_groups *groups = context;
    for (size_t metric = 0; point == 0 && metric < batch->metric_count; metric++)
        batch_groups_add(&groups[metric], &batch->tallies[metric]);
    return true;
}

struct simulation simulate(const char *text, const char *const *overrides, bool exact)
{
    GError *error = NULL;
    struct simulation simulation = prepare(text, overrides, exact, &error);
    g_assert_no_error(error);
    atomic_bool interrupted = false;
    simulation.groups =
        g_new0(struct batch_groups, study_outcome(simulation.study, 0)->metric_count);
    assert_true(study_run(simulation.study, 2, &interrupted,
                          &(struct study_observer){group_batch, .context = simulation.groups},
                          NULL));
    return simulation;
}

struct estimate simulated(const struct simulation *simulation, const char *metric)
{
    const struct metric *metrics = simulation->scenario->model->metrics;
    size_t index = 0;
    while (!g_str_equal(metrics[index].name, metric))
        g_assert(metrics[++index].name);
    struct estimate estimate =
        tally_estimate(&study_outcome(simulation->study, 0)->tallies[index], metrics[index].kind);
    percentiles_bound(&simulation->groups[index], &estimate);
    return estimate;
}

struct estimate estimate_after(const char *scenario, const char *const *overrides,
                               const char *metric)
{
    struct simulation simulation = simulate(scenario, overrides, false);
    struct estimate estimate = simulated(&simulation, metric);
    simulation_free(&simulation);
    return estimate;
}

double value_after(const char *scenario, const char *const *overrides, const char *metric)
{
    return estimate_after(scenario, overrides, metric).value;
}

void simulation_free(struct simulation *simulation)
{
    for (size_t i = 0; simulation->groups && i < study_outcome(simulation->study, 0)->metric_count;
         i++)
        batch_groups_clear(&simulation->groups[i]);
    g_free(simulation->groups);
    study_free(simulation->study);
    if (simulation->scenario)
        scenario_free(simulation->scenario);
}

void assert_refused(const char *text, const char *const *overrides, const char *words)
{
    g_autoptr(GError) error = NULL;
    struct simulation simulation = prepare(text, overrides, false, &error);
    simulation_free(&simulation);
    g_assert_error(error, CACHEQUAKE_ERROR, ERROR_INPUT);
    if (!strstr(error->message, words))
        fail_msg("\"%s\" does not say \"%s\"", error->message, words);
}

void assert_agree(struct estimate one, struct estimate other)
{
    double allowed =
        hypot(one.ci_high - one.ci_low, other.ci_high - other.ci_low) + 1e-9 * other.value;
    assert_between(one.value, other.value - allowed, other.value + allowed);
}

void assert_estimates(struct estimate estimate, double truth, double precision)
{
    double reach = truth > estimate.value ? estimate.ci_high : estimate.ci_low;
    assert_between(fabs(truth - estimate.value), 0,
                   2 * fabs(reach - estimate.value) + 1e-9 * truth);
    assert_between(estimate.ci_high - estimate.ci_low, 0, 2 * precision * truth);
}

void assert_modes_agree(const char *scenario, const char *const *overrides,
                        const char *const *metrics)
{
    struct simulation quick = simulate(scenario, overrides, false);
    struct simulation exact = simulate(scenario, overrides, true);
    for (; *metrics; metrics++)
        assert_agree(simulated(&quick, *metrics), simulated(&exact, *metrics));
    simulation_free(&quick);
    simulation_free(&exact);
}
