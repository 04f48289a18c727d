/* The default mode against --exact on random scenarios; docs/statistics.md has the method.
 * Usage: models_coverage_test [FIRST [COUNT]]. With arguments, every comparison is printed. */
#include <gsl/gsl_cdf.h>
#include <inttypes.h>
#include <math.h>

#include "sim/stats/percentiles.h"
#include "tests/support/check.h"
#include "tests/support/random_scenario.h"
#include "tests/support/simulate.h"

#define INTERVAL_ERRORS 1.96 /* Standard errors from a value to an end of its interval. */
#define PROMISED_MISSES 0.05
/* Sound estimators fail a check on all the scenarios this seldom. */
#define FALSE_ALARMS 0.001
#define GROSS_ERRORS 5
/* With fewer episodes an interval has the long tail of Student's t, so a far miss is no surprise.
 */
#define FEW_EPISODES 5

static uint64_t first_scenario = 0, scenario_count = 8;
static bool verbose;

/* A scenario's metrics move together, so each scenario has one vote, which they share. */
struct score {
    double scenarios, shortcuts, comparisons, missed_comparisons, misses, leanings, gross;
};

/* How many standard errors `one` lies above `other`, going by the ends that face each other. NAN
 * if there is nothing to compare: no interval, or the same constant, such as an unseen event's 0.
 */
static double errors_apart(struct estimate one, struct estimate other)
{
    double difference = one.value - other.value;
    if (isnan(one.ci_high + other.ci_high) || fabs(difference) <= 1e-9 * other.value)
        return NAN;
    double allowed = difference > 0 ? hypot(one.value - one.ci_low, other.ci_high - other.value)
                                    : hypot(one.ci_high - one.value, other.value - other.ci_low);
    return INTERVAL_ERRORS * difference / allowed;
}

static struct simulation run(const char *text, uint64_t seed, bool exact, const char *override)
{
    g_autofree char *seeding = g_strdup_printf("run.seed=%" PRIu64, seed);
    return simulate(text, OVERRIDES(seeding, override), exact);
}

/* Where the default takes no shortcut, it gets the numbers of --exact from the same seed. */
static bool takes_shortcut(const char *text, uint64_t seed, const struct simulation *exact)
{
    struct simulation quick = run(text, seed, false, "run.max-batches=4");
    bool differs = false;
    for (size_t i = 0; i < study_outcome(quick.study, 0)->metric_count; i++)
        differs |= quick.groups[i].groups[0].x != exact->groups[i].groups[0].x;
    simulation_free(&quick);
    return differs;
}

static void compare(struct score *score, const char *heading, const char *name, struct estimate one,
                    struct estimate other)
{
    double apart = errors_apart(one, other);
    if (isnan(apart))
        return;
    score->comparisons++;
    score->missed_comparisons += fabs(apart) > INTERVAL_ERRORS;
    score->leanings += apart;
    score->gross += fabs(apart) > GROSS_ERRORS;
    if (verbose || fabs(apart) > GROSS_ERRORS)
        print_message("%s %-28s %+6.2f  default %g [%g, %g]  exact %g [%g, %g]\n", heading, name,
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

static void compare_metric(struct score *score, const char *heading, const struct simulation *quick,
                           const struct simulation *exact, size_t index)
{
    const char *metric = quick->scenario->model->metrics[index].name;
    struct estimate one = simulated(quick, metric), other = simulated(exact, metric);
    double gross = score->gross;
    compare(score, heading, metric, one, other);
    for (int i = 0; one.has_percentiles && i < PERCENTILE_COUNT; i++) {
        g_autofree char *name = g_strjoin(".", metric, percentile_kinds[i].name, NULL);
        compare(score, heading, name, as_estimate(one.percentiles[i]),
                as_estimate(other.percentiles[i]));
    }
    if (fmin(episodes_of(quick, index), episodes_of(exact, index)) < FEW_EPISODES)
        score->gross = gross;
}

static void compare_modes(uint64_t number, struct score *score)
{
    g_autofree char *text = random_scenario(number);
    if (scenario_count == 1)
        print_message("%s", text);
    struct simulation quick = run(text, 2 * number, false, NULL);
    struct simulation exact = run(text, 2 * number + 1, true, NULL);
    bool shortcut = verbose && takes_shortcut(text, 2 * number + 1, &exact);
    g_autofree char *heading =
        g_strdup_printf("%4" PRIu64 " %-8s", number, shortcut ? "shortcut" : "-");
    uint64_t measured =
        study_survey(quick.study, 0)->metrics & study_survey(exact.study, 0)->metrics;
    const struct metric *metrics = quick.scenario->model->metrics;
    struct score own = {0};
    for (size_t i = 0; metrics[i].name; i++)
        if (measured >> i & 1)
            compare_metric(&own, heading, &quick, &exact, i);
    simulation_free(&quick);
    simulation_free(&exact);
    if (own.comparisons == 0)
        return;
    score->scenarios++;
    score->shortcuts += shortcut;
    score->gross += own.gross;
    score->comparisons += own.comparisons;
    score->missed_comparisons += own.missed_comparisons;
    score->misses += own.missed_comparisons / own.comparisons;
    score->leanings += own.leanings / own.comparisons;
}

static void agrees_as_often_as_promised(void **state)
{
    enum family family = *(const enum family *)*state;
    struct score score = {0};
    for (uint64_t number = first_scenario; number < first_scenario + scenario_count; number++)
        if (number % FAMILIES == family)
            compare_modes(number, &score);
    if (score.scenarios == 0)
        skip();
    print_message("%.0f of %.0f comparisons miss; the default leans by %+.2f standard errors\n",
                  score.missed_comparisons, score.comparisons, score.leanings / score.scenarios);
    if (verbose)
        print_message("%.0f of %.0f scenarios take a shortcut\n", score.shortcuts, score.scenarios);
    assert_true(score.gross == 0);
    /* Both bounds hold even if a scenario's metrics all move as one. */
    assert_true(score.misses < 1 || gsl_cdf_binomial_Q((unsigned)score.misses - 1, PROMISED_MISSES,
                                                       (unsigned)score.scenarios) > FALSE_ALARMS);
    assert_true(fabs(score.leanings) <
                gsl_cdf_ugaussian_Qinv(FALSE_ALARMS / 2) * sqrt(score.scenarios));
}

int main(int argc, char **argv)
{
    verbose = argc > 1;
    if (verbose) {
        first_scenario = g_ascii_strtoull(argv[1], NULL, 10);
        scenario_count = argc > 2 ? g_ascii_strtoull(argv[2], NULL, 10) : 1;
    }
    static const char *const names[] = {[MEMCACHED_STEADY] = "memcached, steady state",
                                        [REDIS_STEADY] = "redis-cluster, steady state",
                                        [MEMCACHED_TIMED] = "memcached, fixed duration",
                                        [REDIS_TIMED] = "redis-cluster, fixed duration"};
    enum family families[FAMILIES];
    struct CMUnitTest tests[FAMILIES];
    for (enum family family = 0; family < FAMILIES; family++) {
        families[family] = family;
        tests[family] = (struct CMUnitTest){names[family], agrees_as_often_as_promised,
                                            .initial_state = &families[family]};
    }
    return cmocka_run_group_tests(tests, NULL, NULL);
}
