#include "sim/report/page.h"

#include "sim/report/comparison.h"
#include "sim/report/html.h"
#include "sim/report/sections.h"

/* What follows the figures. */
static const struct part {
    const char *anchor, *heading;
    void (*add)(GString *page, const struct report_study *study);
} PARTS[] = {
    {"estimates", "Estimates", section_estimates},
    {"incident", "The worst incident", section_incident},
    {"assumptions", "Assumptions", section_assumptions},
    {"reproduce", "How to reproduce it", section_reproduction},
};

static void add_heading(GString *page, const struct report_study *study, size_t number)
{
    const struct results *results = study->results;
    html_add(page, "<article id=\"study-%zu\">\n<h1>%s</h1>\n", number, results->name);
    if (results->description && *results->description)
        html_add(page, "<p>%s</p>\n", results->description);
    html_add(page,
             "<p class=\"aside\">Simulated by cachequake: %s, %s, seed %" G_GINT64_FORMAT
             "%s, %.10s</p>\n",
             results->model, study->label, results->seed, results->exact ? ", exact" : "",
             study->entry->started_at);
}

static bool add_study(GString *page, const struct report_study *study, size_t number,
                      GError **error)
{
    add_heading(page, study, number);
    section_answer(page, study->answer, study->action, study->notes->str);
    g_string_append(page, "<nav>");
    for (const struct part *part = PARTS; part < PARTS + G_N_ELEMENTS(PARTS); part++)
        html_add(page, "<a href=\"#%s-%zu\">%s</a>", part->anchor, number, part->heading);
    g_string_append(page, "</nav>\n<h2>Figures</h2>\n");
    if (!section_figures(page, study->figures, error))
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
