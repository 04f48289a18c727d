#include "sim/render/timeline.h"

#include "sim/kernel/time.h"
#include "sim/render/text_table.h"
#include "sim/render/words.h"

enum { CLOCK_FROM_MS = 600000 };

char *timeline_outcome(const struct incident *incident)
{
    if (incident->outcome)
        return g_strdup(incident->outcome);
    g_autofree char *length = words_duration(incident->duration_ms);
    g_autofree char *harm = words_duration(1000 * incident->harm_s);
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%s after %s", incident->recovered ? "recovered" : "not recovered",
                    length);
    if (incident->cause)
        g_string_append_printf(text, "; as costly as %s of total outage", harm);
    return g_string_free(text, false);
}

char *timeline_time(int64_t at_ns)
{
    const int64_t at_ms = (at_ns + NS_PER_MS / 2) / NS_PER_MS;
    if (at_ms < CLOCK_FROM_MS)
        return g_strdup_printf("%.3f s", (double)at_ns / NS_PER_S);
    return g_strdup_printf("%" G_GINT64_FORMAT ":%02d:%06.3f", at_ms / 3600000,
                           (int)(at_ms / 60000 % 60), (double)(at_ms % 60000) / 1000);
}

char *timeline_role(const struct incident *incident)
{
    if (!incident->is_typical && !incident->is_worst)
        return g_strdup("");
    return g_strdup_printf("%s of “%s”",
                           !incident->is_worst    ? "A typical incident"
                           : incident->is_typical ? "A typical incident, and the worst,"
                                                  : "The worst incident",
                           incident->cause);
}

GPtrArray *timeline_of_cause(GArray *incidents, size_t point, const char *cause)
{
    GPtrArray *found = g_ptr_array_new();
    for (guint i = 0; i < incidents->len; i++) {
        struct stored_incident *stored = &g_array_index(incidents, struct stored_incident, i);
        const struct incident *incident = stored->incident;
        if (stored->point == point && g_strcmp0(incident->cause, cause) == 0 &&
            (incident->is_typical || incident->is_worst))
            g_ptr_array_insert(found, incident->is_typical ? 0 : -1, stored);
    }
    return found;
}

void timeline_tell(GString *out, const struct results *results,
                   const struct stored_incident *stored)
{
    const struct incident *incident = stored->incident;
    g_autofree char *place = words_point(results_point(results, stored->point));
    g_autofree char *outcome = timeline_outcome(incident);
    text_paragraph(out, "", "%s, study %" G_GINT64_FORMAT "%s%s", results->name, results->study,
                   *place ? ", at " : "", place);
    g_autofree char *role = timeline_role(incident);
    if (*role)
        text_paragraph(out, "", "%s", role);
    g_string_append_printf(out, "Incident %" G_GINT64_FORMAT ": %s\n\n", incident->number, outcome);

    struct text_table *table = text_table_new();
    for (guint i = 0; i < incident->steps->len; i++) {
        const struct incident_step *step = &g_array_index(incident->steps, struct incident_step, i);
        text_table_row(table);
        g_autofree char *time = timeline_time(step->at_ns);
        text_table_cell(table, "%12s", time);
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
        text_table_take(table, timeline_role(stored->incident));
    }
    text_table_finish(table, out);
}
