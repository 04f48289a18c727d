#include "sim/report/page.h"

#include "sim/render/figure/overview.h"
#include "sim/render/overview.h"
#include "sim/render/summary.h"
#include "sim/report/comparison.h"
#include "sim/report/html.h"
#include "sim/report/sections.h"

/* What follows the figures. */
static const struct part {
    const char *anchor, *heading;
    void (*add)(GString *page, const struct report_study *study);
} PARTS[] = {
    {"estimates", "Estimates", section_estimates},
    {"incident", "Incidents", section_incident},
    {"assumptions", "Assumptions", section_assumptions},
    {"reproduce", "How to reproduce it", section_reproduction},
};

static void add_heading(GString *page, const struct report_study *study, size_t number)
{
    const struct results *results = study->results;
    html_add(page, "<article id=\"study-%zu\">\n<h1>%s</h1>\n", number, results->name);
    if (results->description && *results->description)
        html_add(page, "<p>%s</p>\n", results->description);
    html_add(page, "<p class=\"aside\">Simulated by cachequake: %s, %s", results->model,
             study->label);
    /* Advice rests on several seeds, which follow from the scenario's. */
    if (!study->entry->advice)
        html_add(page, ", seed %" G_GINT64_FORMAT, results->seed);
    html_add(page, "%s, %.10s</p>\n", results->exact ? ", exact" : "", study->entry->started_at);
}

/* A table under its heading, which may be NULL, and the figure of this name, which leaves the
 * list. Nothing, without a table. */
static bool add_topic(GString *page, const char *heading, struct text_table *table,
                      GPtrArray *figures, const char *name, GError **error)
{
    if (!table)
        return true;
    if (heading)
        html_add(page, "<h2>%s</h2>\n", heading);
    html_table(g_string_append(page, "<div class=\"topic\">"), table);
    for (guint i = 0; i < figures->len; i++)
        if (g_str_equal(((const struct figure *)figures->pdata[i])->name, name) &&
            !section_figure(page, g_ptr_array_steal_index(figures, i), error))
            return false;
    g_string_append(page, "</div>\n");
    return true;
}

static bool add_causes(GString *page, const struct report_study *study, GPtrArray *figures,
                       GError **error)
{
    struct text_table *leading = overview_causes(study->results, study->model, true);
    if (!leading)
        return true;
    struct text_table *all = overview_causes(study->results, study->model, false);
    bool has_more = all->rows->len > leading->rows->len;
    bool drawn = add_topic(page, "Causes", leading, figures, FIGURE_CAUSES, error);
    if (has_more) {
        html_table(g_string_append(page, "<details><summary>Every cause</summary>\n"), all);
        g_string_append(page, "</details>\n");
    } else {
        text_table_free(all);
    }
    return drawn;
}

static bool add_overview(GString *page, const struct report_study *study, GPtrArray *figures,
                         GError **error)
{
    const struct results *results = study->results;
    if (overview_applies(results))
        html_element(g_string_append(page, "<h2>Availability</h2>\n"), "p", "",
                     overview_terms(results));
    if (!add_topic(page, NULL, overview_availability(results), figures, FIGURE_AVAILABILITY,
                   error) ||
        !add_causes(page, study, figures, error))
        return false;
    g_autofree char *command = overview_explain_command(results, "DB");
    if (command)
        html_add(page,
                 "<p class=\"aside\">A typical and the worst incident of each leading cause are "
                 "told below, and by <code>%s</code>.</p>\n",
                 command);
    if (!add_topic(page, "The tail", overview_tail(results, false), figures, FIGURE_OUTAGES, error))
        return false;
    g_autoptr(GString) risks = g_string_new(NULL);
    summary_risks(risks, results);
    if (risks->len)
        html_notes(g_string_append(page, "<h2>Risks, worst first</h2>\n"), risks->str);
    return true;
}

static bool add_study(GString *page, const struct report_study *study, size_t number,
                      GError **error)
{
    add_heading(page, study, number);
    section_answer(page, study->answer, study->action, study->notes->str);
    g_string_append(page, "<nav>");
    for (const struct part *part = PARTS; part < PARTS + G_N_ELEMENTS(PARTS); part++)
        html_add(page, "<a href=\"#%s-%zu\">%s</a>", part->anchor, number, part->heading);
    g_string_append(page, "</nav>\n");
    g_autoptr(GPtrArray) figures = g_ptr_array_new();
    g_ptr_array_extend(figures, study->figures, NULL, NULL);
    const bool advises = study->entry->advice; /* Then its own figures show the answer. */
    if (!advises && !add_overview(page, study, figures, error))
        return false;
    if ((figures->len || !study->figures->len) &&
        !section_figures(g_string_append(page, "<h2>Figures</h2>\n"), figures, error))
        return false;
    if (advises && !add_overview(page, study, figures, error))
        return false;
    for (const struct part *part = PARTS; part < PARTS + G_N_ELEMENTS(PARTS); part++) {
        html_add(page, "<h2 id=\"%s-%zu\">%s</h2>\n", part->anchor, number, part->heading);
        part->add(page, study);
    }
    g_string_append(page, "</article>\n");
    return true;
}

char *report_page(const struct report_study *studies, size_t count, GError **error)
{
    g_autoptr(GString) page = g_string_new(NULL);
    g_autofree char *title = count > 1 ? g_strdup_printf("%zu studies compared", count)
                                       : g_strdup(studies->results->name);
    html_head(page, title);
    g_string_append(page, "<main>\n");
    if (count > 1) {
        html_add(page, "<article>\n<h1>%s</h1>\n", title);
        if (!comparison_add(page, studies, count, error))
            return NULL;
        g_string_append(page, "</article>\n");
    }
    for (size_t i = 0; i < count; i++)
        if (!add_study(page, &studies[i], i + 1, error))
            return NULL;
    return g_strconcat(page->str, "</main>\n</html>\n", NULL);
}
