#include "tests/support/agreement.h"

#include <gsl/gsl_cdf.h>
#include <inttypes.h>
#include <math.h>

#include "sim/stats/percentiles.h"
#include "tests/support/check.h"

#define INTERVAL_ERRORS 1.96 /* Standard errors from a value to an end of its interval. */
#define PROMISED_MISSES 0.05
/* Sound estimators fail a check on all the scenarios this seldom. */
#define FALSE_ALARMS 0.001
#define GROSS_ERRORS 5
#define FEW_EPISODES 5
#define SHARP_SHARE 0.25
/* A mean that never varied has no width, though a fault that was not met would move it a little. */
#define TRIFLING_SHARE 0.001

struct selection selection;

void selection_parse(int argc, char **argv, uint64_t default_first, uint64_t default_count)
{
    selection = (struct selection){.count = argc > 1 ? 1 : default_count, .verbose = argc > 1};
    selection.first = argc > 1 ? g_ascii_strtoull(argv[1], NULL, 10) : default_first;
    selection.count = argc > 2 ? g_ascii_strtoull(argv[2], NULL, 10) : selection.count;
    selection.override = argc > 3 ? argv[3] : NULL;
}

struct simulation selection_run(const char *text, uint64_t seed, bool exact)
{
    g_autofree char *seeding = g_strdup_printf("run.seed=%" PRIu64, seed);
    if (selection.count == 1)
        print_message("# %s\n%s", seeding, text);
    return simulate(text, OVERRIDES(seeding, selection.override), exact);
}

void agreement_compare(struct agreement *agreement, uint64_t number, const char *name,
                       struct estimate one, struct estimate other, bool has_few_episodes)
{
    double difference = one.value - other.value;
    /* There is no interval, or the same constant, such as an unseen event's 0. */
    if (isnan(one.ci_high + other.ci_high) || fabs(difference) <= 1e-9 * other.value)
        return;
    /* It goes by the ends that face each other. */
    double allowed = difference > 0 ? hypot(one.value - one.ci_low, other.ci_high - other.value)
                                    : hypot(one.ci_high - one.value, other.value - other.ci_low);
    double apart = INTERVAL_ERRORS * difference / allowed;
    double errors = agreement->may_exceed ? -apart : fabs(apart);
    bool is_gross = errors > GROSS_ERRORS && !has_few_episodes &&
                    fabs(difference) > TRIFLING_SHARE * other.value;
    struct comparisons *own = &agreement->in_scenario;
    own->count++;
    own->sharp += allowed < SHARP_SHARE * fmax(one.value, other.value);
    own->missed += errors > INTERVAL_ERRORS;
    own->gross += is_gross;
    own->leanings += agreement->may_exceed ? 0 : CLAMP(apart, -GROSS_ERRORS, GROSS_ERRORS);
    if (selection.verbose || is_gross)
        print_message("%4" PRIu64 " %-28s %+6.2f  %g [%g, %g] against %g [%g, %g]\n", number, name,
                      apart, one.value, one.ci_low, one.ci_high, other.value, other.ci_low,
                      other.ci_high);
}

static struct estimate as_estimate(struct percentile percentile)
{
    return (struct estimate){percentile.value, percentile.ci_low, .ci_high = percentile.ci_high};
}

static double episodes_of(const struct simulation *simulation, size_t metric)
{
    return tally_effective_episodes(&study_outcome(simulation->study, 0)->tallies[metric]);
}

void agreement_compare_metric(struct agreement *agreement, uint64_t number,
                              const struct simulation *one, const struct simulation *other,
                              size_t metric)
{
    const struct metric *about = &one->scenario->model->metrics[metric];
    uint64_t both =
        study_description(one->study, 0)->metrics & study_description(other->study, 0)->metrics;
    if (!(both >> metric & 1))
        return;
    struct estimate first = simulated(one, about->name), second = simulated(other, about->name);
    if (fmax(first.value, second.value) < about->negligible / 1000)
        return;
    bool few = fmin(episodes_of(one, metric), episodes_of(other, metric)) < FEW_EPISODES;
    agreement_compare(agreement, number, about->name, first, second, few);
    for (int i = 0; first.has_percentiles && i < PERCENTILE_COUNT; i++) {
        g_autofree char *name = g_strjoin(".", about->name, percentile_kinds[i].name, NULL);
        agreement_compare(agreement, number, name, as_estimate(first.percentiles[i]),
                          as_estimate(second.percentiles[i]), few);
    }
}

void agreement_end_scenario(struct agreement *agreement)
{
    struct comparisons own = agreement->in_scenario, *all = &agreement->all;
    agreement->in_scenario = (struct comparisons){0};
    if (own.count == 0)
        return;
    agreement->scenarios++;
    agreement->missed_scenarios += own.missed / own.count;
    agreement->leanings += own.leanings / own.count;
    *all = (struct comparisons){all->count + own.count, all->sharp + own.sharp,
                                all->missed + own.missed, .gross = all->gross + own.gross};
}

void assert_agreement(const struct agreement *agreement)
{
    double scenarios = agreement->scenarios, missed = agreement->missed_scenarios;
    if (scenarios == 0)
        skip();
    print_message("%.0f scenarios, %.0f comparisons, %.0f sharp, %.0f missed; the lean is %+.2f\n",
                  scenarios, agreement->all.count, agreement->all.sharp, agreement->all.missed,
                  agreement->leanings / scenarios);
    assert_true(agreement->all.gross == 0);
    /* Both bounds hold even if a scenario's metrics all move as one. */
    assert_true(missed < 1 || gsl_cdf_binomial_Q((unsigned)missed - 1, PROMISED_MISSES,
                                                 (unsigned)scenarios) > FALSE_ALARMS);
    assert_true(fabs(agreement->leanings) <
                gsl_cdf_ugaussian_Qinv(FALSE_ALARMS / 2) * sqrt(scenarios));
}
