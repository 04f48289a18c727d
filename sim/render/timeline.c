#include "sim/render/timeline.h"

#include "sim/kernel/time.h"
#include "sim/render/text_table.h"
#include "sim/render/words.h"

char *timeline_outcome(const struct incident *incident)
{
    if (incident->outcome)
        return g_strdup(incident->outcome);
    return g_strdup_printf("%s after %.3f s", incident->recovered ? "recovered" : "not recovered",
                           incident->duration_ms / 1000);
}

void timeline_tell(GString *out, const struct results *results,
                   const struct stored_incident *stored)
{
    const struct incident *incident = stored->incident;
    g_autofree char *place = words_point(results_point(results, stored->point));
    g_autofree char *outcome = timeline_outcome(incident);
    text_paragraph(out, "", "%s, study %" G_GINT64_FORMAT "%s%s", results->name, results->study,
                   *place ? ", at " : "", place);
    g_string_append_printf(out, "Incident %" G_GINT64_FORMAT ": %s\n\n", incident->number, outcome);

    struct text_table *table = text_table_new();
    for (guint i = 0; i < incident->steps->len; i++) {
        const struct incident_step *step = &g_array_index(incident->steps, struct incident_step, i);
        text_table_row(table);
        text_table_cell(table, "%9.3f s", (double)step->at_ns / NS_PER_S);
        text_table_cell(table, "%s", step->actor ? step->actor : "");
        text_table_cell(table, "%s", step->text);
    }
    text_table_finish(table, out);
}

void timeline_list(GString *out, const struct results *results, const GPtrArray *incidents)
{
    struct text_table *table = text_table_new();
    text_table_row(table);
    for (const char *const *heading = (const char *const[]){"point", "incident", "outcome", NULL};
         *heading; heading++)
        text_table_cell(table, "%s", *heading);
    for (guint i = 0; i < incidents->len; i++) {
        const struct stored_incident *stored = incidents->pdata[i];
        g_autofree char *place = words_point(results_point(results, stored->point));
        g_autofree char *outcome = timeline_outcome(stored->incident);
        text_table_row(table);
        text_table_cell(table, "%zu", stored->point + 1);
        text_table_cell(table, "%" G_GINT64_FORMAT, stored->incident->number);
        text_table_cell(table, "%s", outcome);
        text_table_cell(table, "%s", place);
    }
    text_table_finish(table, out);
}
