#include "sim/report/sections.h"

#include "sim/render/gnuplot/draw.h"
#include "sim/render/overview.h"
#include "sim/render/timeline.h"
#include "sim/render/words.h"
#include "sim/report/html.h"
#include "sim/report/settings.h"

enum { STEPS_SHOWN = 30, LEADING_CAUSES = 4 };

void section_answer(GString *page, const GPtrArray *sentences, const char *action,
                    const char *notes)
{
    const char *first = sentences->pdata[0], *stop = strstr(first, ". ");
    g_autofree char *lead = stop ? g_strndup(first, stop + 1 - first) : g_strdup(first);
    html_add(page, "<div class=\"answer\">\n<p class=\"lead\">%s</p>\n", lead);
    if (stop)
        html_add(page, "<p>%s</p>\n", stop + 2);
    for (guint i = 1; i < sentences->len; i++)
        html_add(page, "<p>%s</p>\n", (char *)sentences->pdata[i]);
    if (action)
        html_add(page, "<pre>%s</pre>\n", action);
    g_string_append(page, "</div>\n");
    html_notes(page, notes);
}

/* As an image, in which a browser runs nothing. */
bool section_figure(GString *page, const struct figure *figure, GError **error)
{
    g_autoptr(GBytes) svg = gnuplot_svg(figure, error);
    if (!svg)
        return false;
    g_autofree char *encoded = g_base64_encode(g_bytes_get_data(svg, NULL), g_bytes_get_size(svg));
    html_add(page, "<figure><img alt=\"%s\" src=\"data:image/svg+xml;base64,%s\"></figure>\n",
             figure->title, encoded);
    return true;
}

bool section_figures(GString *page, const GPtrArray *figures, GError **error)
{
    if (figures->len == 0)
        g_string_append(page, "<p>There is no estimate to draw.</p>\n");
    for (guint i = 0; i < figures->len; i++)
        if (!section_figure(page, figures->pdata[i], error))
            return false;
    return true;
}

void section_metric(GString *page, const struct results *results, const struct metric *metric)
{
    g_autoptr(GString) help = g_string_new(metric->help);
    g_string_replace(help, "`", "", 0); /* It is written for Markdown. */
    html_element(page, "h3", "", words_capitalised(metric->label));
    html_add(page, "\n<p class=\"aside\"><code>%s</code>: %s</p>\n", metric->name, help->str);
    html_table(page, table_of_metric(results, metric, true));
    const guint rough = count_imprecise(results, metric->name);
    if (rough)
        html_add(page, "<p class=\"aside\">%s wider than <code>run.precision</code> asks.</p>\n",
                 rough < results->points->len ? "* The interval is" : "Every interval here is");
}

void section_estimates(GString *page, const struct report_study *study)
{
    g_autoptr(GPtrArray) all = results_metrics(study->estimates, NULL);
    g_autoptr(GPtrArray) chosen = results_metrics(study->estimates, row_is_chosen);
    g_autoptr(GString) others = g_string_new(NULL);
    for (guint i = 0; i < all->len; i++) {
        const struct metric metric = metric_named(study->model, all->pdata[i]);
        const bool asked = g_ptr_array_find_with_equal_func(chosen, metric.name, g_str_equal, NULL);
        section_metric(asked ? page : others, study->estimates, &metric);
    }
    if (others->len)
        g_string_append_printf(page,
                               "<details><summary>Other metrics (%u)</summary>\n%s</details>\n",
                               all->len - chosen->len, others->str);
}

static void add_steps(GString *page, const GArray *steps, guint from, guint to)
{
    g_string_append(page,
                    TABLE_START "<tr class=\"stack\"><th" NUMERIC ">Time<th>Who<th>What happens\n");
    for (guint i = from; i < to; i++) {
        const struct incident_step *step = &g_array_index(steps, struct incident_step, i);
        g_autofree char *time = timeline_time(step->at_ns);
        html_add(page,
                 "<tr class=\"stack\"><td" NUMERIC
                 ">%s<td class=\"tight\">%s<td class=\"long wide\">%s\n",
                 time, step->actor ? step->actor : "", step->text ? step->text : "");
    }
    g_string_append(page, TABLE_END);
}

static void add_incident(GString *page, const struct report_study *study,
                         const struct stored_incident *stored, bool open)
{
    g_autofree char *place = words_place(results_point(study->results, stored->point), NULL);
    g_autofree char *role = timeline_role(stored->incident);
    g_autofree char *outcome = timeline_outcome(stored->incident);
    html_add(page,
             open ? "<details open><summary>%s%s%s: %s</summary>\n"
                  : "<details><summary>%s%s%s: %s</summary>\n",
             *role ? role : "The slowest that was kept", *place ? ", with " : "", place, outcome);
    const GArray *steps = stored->incident->steps;
    const guint shown = open && steps->len > STEPS_SHOWN * 3 / 2 ? STEPS_SHOWN : steps->len;
    add_steps(page, steps, 0, shown);
    if (shown < steps->len) {
        html_add(page, "<details><summary>The other %u steps</summary>\n", steps->len - shown);
        add_steps(page, steps, shown, steps->len);
        g_string_append(page, "</details>\n");
    }
    g_string_append(page, "</details>\n");
}

/* Those of the leading causes at one point. Returns how many. */
static guint add_incidents_of_causes(GString *page, const struct report_study *study, size_t point)
{
    const char *harm = overview_harm(study->results);
    const struct result_point *at = results_point(study->results, point);
    const GArray *causes = at->causes;
    guint told = 0;
    for (guint i = 0, rank = 0; harm && i < causes->len && rank < LEADING_CAUSES; i++) {
        const struct result_cause *cause = &g_array_index(causes, struct result_cause, i);
        if (!g_str_equal(cause->metric, harm) ||
            cause->estimate.value < LEAST_LEADING_SHARE * result_estimate(at, harm)->value)
            continue;
        rank++;
        g_autoptr(GPtrArray) incidents = timeline_of_cause(study->incidents, point, cause->cause);
        for (guint j = 0; j < incidents->len; j++, told++)
            add_incident(page, study, incidents->pdata[j], false);
    }
    return told;
}

void section_incident(GString *page, const struct report_study *study)
{
    const struct stored_incident *worst = NULL;
    for (guint i = 0; i < study->incidents->len; i++) {
        const struct stored_incident *one =
            &g_array_index(study->incidents, struct stored_incident, i);
        if (!worst || incident_is_slower(one->incident, worst->incident))
            worst = one;
    }
    if (!worst)
        g_string_append(page, "<p>The study recorded no incident.</p>\n");
    else if (!add_incidents_of_causes(page, study, worst->point))
        add_incident(page, study, worst, true);
}

void section_assumptions(GString *page, const struct report_study *study)
{
    static const char *const names[SOURCE_COUNT] = {"measured", "given", "swept", "default"};
    g_autoptr(GArray) settings = settings_of(study);
    g_autoptr(GString) rows = g_string_new(NULL);
    guint measured = 0;
    for (enum setting_source source = 0; source < SOURCE_COUNT; source++)
        for (guint i = 0; i < settings->len; i++) {
            const struct setting *setting = &g_array_index(settings, struct setting, i);
            if (setting->source != source || g_str_has_prefix(setting->path, "run."))
                continue;
            measured += source == SOURCE_MEASURED;
            html_add(rows,
                     "<tr class=\"stack\"><td class=\"long\">%s<td class=\"long wide\">%s<div "
                     "class=\"aside\">%s</div>"
                     "<td><span class=\"tag %s\">%s</span>\n",
                     setting->path, setting->value, setting->remark ? setting->remark : "",
                     names[source], names[source]);
        }
    g_string_append_printf(page,
                           "<p>%sA <i>measured</i> setting was read from a file, a <i>given</i> "
                           "one was written in the "
                           "scenario, and a <i>default</i> was left to cachequake. The intervals "
                           "cover the simulation's "
                           "randomness, and not any error in these.</p>\n" TABLE_START
                           "<tr class=\"stack\"><th>Setting<th>Value<th>Source\n%s" TABLE_END,
                           measured ? "" : "<b>Nothing here was read from a measurement.</b> ",
                           rows->str);
}

void section_reproduction(GString *page, const struct report_study *study)
{
    const struct results *results = study->results;
    const char *scenario = study->entry->scenario;
    g_autofree char *encoded = g_base64_encode((const guchar *)scenario, strlen(scenario));
    html_add(page,
             "<p>Save the scenario below as <a download=\"scenario.yaml\" "
             "href=\"data:application/yaml;base64,%s\">scenario.yaml</a>. With cachequake %s and "
             "any files that it names, this gives the same numbers%s:</p>\n<pre>cachequake %s "
             "scenario.yaml%s",
             encoded, study->entry->program_version,
             results_partial(results) ? " as the run would have had it finished" : "",
             study->entry->advice ? "tune" : "run", results->exact ? " --exact" : "");
    if (results->shard.count > 1)
        html_add(page, " --shard %" G_GINT64_FORMAT "/%" G_GINT64_FORMAT, results->shard.number,
                 results->shard.count);
    /* The page has listed the defaults already. */
    const char *defaults = g_strrstr(scenario, "\n# Defaults:\n");
    g_autofree char *given =
        defaults ? g_strndup(scenario, defaults - scenario) : g_strdup(scenario);
    html_add(page, "</pre>\n<pre>%s</pre>\n", given);
}
