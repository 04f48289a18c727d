#include "sim/render/standing.h"

#include <math.h>

#include "sim/render/words.h"

bool clearly_below(const struct result_point *one, const struct result_point *other,
                   const char *metric)
{
    return result_difference(one, other, metric).ci_low > 0;
}

void standing_add(struct standing *standing, const struct result_point *own,
                  const struct result_point *baseline)
{
    if (!baseline)
        return;
    const struct estimate change = result_difference(baseline, own, standing->metric->name);
    if (isnan(change.value))
        return;
    const bool lower = change.ci_high<0, higher = change.ci_low> 0;
    const double gap = lower || higher ? fabs(change.value) : 0;
    standing->lower += lower;
    standing->higher += higher;
    if (standing->cases++ == 0 || gap > standing->gap) {
        standing->own = own;
        standing->baseline = baseline;
        standing->gap = gap;
    }
}

static void add_widest(GString *text, const struct standing *standing, const char *path)
{
    const struct metric *metric = standing->metric;
    const struct estimate change =
        result_difference(standing->baseline, standing->own, metric->name);
    g_autofree char *place = words_place(standing->own, path);
    g_autofree char *own = words_finding(metric, result_estimate(standing->own, metric->name));
    g_autofree char *baseline =
        words_finding(metric, result_estimate(standing->baseline, metric->name));
    const bool percent =
        metric->kind == METRIC_SHARE && !metric->unit && fabs(change.value) >= 1e-3;
    g_autofree char *difference =
        words_change(percent ? (struct notation){100, .unit = "%"} : notation_of(metric), &change);
    if (*place)
        g_string_append_printf(text, " with “%s”", place);
    g_string_append_printf(text, ": %s against %s", own, baseline);
    if (change.value != 0)
        g_string_append_printf(text, ", a difference of %s", difference);
}

char *standing_sentence(const struct standing *standing, struct rivals rivals)
{
    GString *text = g_string_new(NULL);
    const char *label = standing->metric->label;
    const guint most = MAX(standing->lower, standing->higher);
    const guint fewest = MIN(standing->lower, standing->higher);
    const bool lower = standing->lower >= standing->higher;
    if (most == 0)
        g_string_printf(text, "The %s does not clearly differ between %s and %s", label, rivals.own,
                        rivals.baseline);
    else
        g_string_printf(text, "The %s is %s %s %s than %s %s", label, lower ? "lower" : "higher",
                        rivals.preposition, rivals.own, rivals.preposition, rivals.baseline);
    if (standing->cases > 1 && most == 0)
        g_string_append_printf(text, " in any of %u cases", standing->cases);
    if (standing->cases > 1 && most > 0) {
        g_string_append_printf(text, " in %u of %u cases", most, standing->cases);
        if (fewest)
            g_string_append_printf(text, ", and %s in %u", lower ? "higher" : "lower", fewest);
        g_string_append(text, ". The gap is widest");
    }
    if (standing->cases == 1 || most > 0)
        add_widest(text, standing, rivals.path);
    return g_string_free(g_string_append_c(text, '.'), false);
}
