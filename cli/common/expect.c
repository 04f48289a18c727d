#include "cli/common/expect.h"

#include <math.h>

#include "sim/render/text_table.h"
#include "sim/render/words.h"
#include "sim/study/goal.h"

bool expectations_measurable(const struct scenario *scenario, const struct study *study,
                             GError **error)
{
    for (size_t i = 0; i < scenario->expectation_count; i++) {
        size_t metric = scenario->expectations[i].metric;
        for (size_t point = 0; point < scenario->point_count; point++)
            if (!(study_description(study, point)->metrics >> metric & 1))
                return point_refuse(&scenario->points[point], "expect", error,
                                    "an expectation must hold at every point, but nothing measures "
                                    "%s; remove the expectation",
                                    scenario->model->metrics[metric].name);
    }
    return true;
}

static char *limits_text(const struct result_expectation *expectation)
{
    if (isinf(expectation->min))
        return g_strdup_printf("at most %g", expectation->max);
    if (isinf(expectation->max))
        return g_strdup_printf("at least %g", expectation->min);
    return g_strdup_printf("between %g and %g", expectation->min, expectation->max);
}

/* What it would take to decide an expectation, as a sentence. */
static char *remedy(const struct result_expectation *expectation, const struct result_point *point,
                    const struct result_row *row)
{
    if (point->partial)
        return g_strdup("--resume goes on with it");
    if (isnan(row->estimate.value))
        return g_strdup("What it measures never happened");
    if (row->sums.episodes < 2 && row->estimate.value > 0)
        return g_strdup("One replication cannot decide it");
    double growth = verdict_growth(&row->sums, row->kind, expectation->min, expectation->max);
    if (isinf(growth))
        return g_strdup(
            "No amount of work can show that it is exactly at a limit, so leave some room");
    g_autofree char *count = words_count(ceil(growth * (double)MAX(1, point->replications)));
    if (point->replications)
        return g_strdup_printf(
            "About %s replications like these would decide it; set run.replications", count);
    return g_strdup_printf("About %s times the work would decide it; raise run.max-batches", count);
}

static char *evidence(const struct result_point *point, const struct result_row *row)
{
    g_autofree char *interval = words_interval(&row->estimate);
    g_autofree char *observed = words_observed(point, row);
    GString *text = g_string_new(observed);
    if (!isnan(row->estimate.value))
        g_string_append_printf(text, "%sinterval: %s", observed ? "; " : "", interval);
    return g_string_free(text, false);
}

static bool expectation_holds(const struct result_expectation *expectation,
                              const struct results *results, GString *report)
{
    const char *metric = expectation->metric;
    g_autofree char *limits = limits_text(expectation);
    bool holds = true;
    for (guint i = 0; i < results->points->len; i++) {
        const struct result_point *point = results_point(results, i);
        const struct result_row *row = result_row(point, metric);
        enum verdict verdict = verdict_on(&row->estimate, expectation->min, expectation->max);
        if (verdict == VERDICT_HOLDS)
            continue;
        holds = false;
        g_autofree char *place = words_point(point);
        g_autofree char *seen = evidence(point, row);
        g_autofree char *advice = verdict == VERDICT_FAILS ? NULL : remedy(expectation, point, row);
        text_paragraph(report, advice ? "UNDECIDED: " : "FAILED:    ", "expected %s %s%s%s; %s%s%s",
                       metric, limits, *place ? " at " : "", place, seen, advice ? ". " : "",
                       advice ? advice : "");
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
