#include "cli/common/expect.h"

#include <math.h>

#include "sim/render/text_table.h"
#include "sim/render/words.h"

bool expectations_measurable(const struct scenario *scenario, const struct study *study,
                             GError **error)
{
    for (size_t i = 0; i < scenario->expectation_count; i++) {
        size_t metric = scenario->expectations[i].metric;
        for (size_t point = 0; point < scenario->point_count; point++)
            if (!(study_survey(study, point)->metrics >> metric & 1))
                return point_refuse(&scenario->points[point], "expect", error,
                                    "nothing in this scenario measures %s; remove its expectation",
                                    scenario->model->metrics[metric].name);
    }
    return true;
}

/* A bound that is NAN satisfies no limit. */
static bool interval_within(const struct estimate *estimate,
                            const struct result_expectation *expectation)
{
    return (isinf(expectation->min) || estimate->ci_low >= expectation->min) &&
           (isinf(expectation->max) || estimate->ci_high <= expectation->max);
}

static char *limits_text(const struct result_expectation *expectation)
{
    if (isinf(expectation->min))
        return g_strdup_printf("at most %g", expectation->max);
    if (isinf(expectation->max))
        return g_strdup_printf("at least %g", expectation->min);
    return g_strdup_printf("between %g and %g", expectation->min, expectation->max);
}

static bool expectation_holds(const struct result_expectation *expectation,
                              const struct results *results, GString *report)
{
    const char *metric = expectation->metric;
    g_autofree char *limits = limits_text(expectation);
    bool holds = true;
    for (guint i = 0; i < results->points->len; i++) {
        const struct estimate *estimate = result_estimate(results_point(results, i), metric);
        if (interval_within(estimate, expectation))
            continue;
        holds = false;
        g_autofree char *interval = words_interval(estimate);
        g_autofree char *place = words_point(results_point(results, i));
        text_paragraph(report, "FAILED:    ", "expected %s %s%s%s; interval: %s", metric, limits,
                       *place ? " at " : "", place, interval);
    }
    if (holds)
        text_paragraph(report, "Holds:     ", "%s is %s", metric, limits);
    return holds;
}

bool expectations_hold(const struct results *results, GString *report)
{
    bool hold = true;
    for (guint i = 0; i < results->expectations->len; i++)
        hold &= expectation_holds(
            &g_array_index(results->expectations, struct result_expectation, i), results, report);
    return hold;
}
