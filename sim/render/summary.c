#include "sim/render/summary.h"

#include "sim/render/answer.h"
#include "sim/render/glyphs.h"
#include "sim/render/overview.h"
#include "sim/render/words.h"

enum { FINDINGS_AFTER_A_RUN = 8, POINTS_NAMED = 3, LEAST_GROUP = 3 };

static bool is_imprecise(const struct result_row *row)
{
    return row->imprecise;
}

/* `table` may be NULL. */
static void append_table(GString *out, struct text_table *table)
{
    if (!table)
        return;
    text_table_finish(table, out);
    g_string_append_c(out, '\n');
}

static void append_metrics(GString *out, const struct results *results, const struct model *model,
                           bool every_metric)
{
    g_autoptr(GPtrArray) metrics = results_metrics(results, every_metric ? NULL : row_is_chosen);
    for (guint i = metrics->len; !every_metric && i-- > 0;)
        if (overview_tells(results, metrics->pdata[i]))
            g_ptr_array_remove_index(metrics, i);
    if (results->points->len == 1 && metrics->len)
        append_table(out, table_of_point(results, model, metrics));
    g_autoptr(GString) remarks = g_string_new(NULL);
    for (guint i = 0; results->points->len > 1 && i < metrics->len; i++) {
        const struct metric metric = metric_named(model, metrics->pdata[i]);
        g_autofree char *remark = remark_on_every_point(results, &metric);
        if (remark)
            text_paragraph(remarks, "", "%s", remark);
        else
            append_table(out, table_of_metric(results, &metric, false));
    }
    if (remarks->len)
        g_string_append_printf(out, "%s\n", remarks->str);
}

static void append_answer(GString *out, const struct results *results, const struct model *model)
{
    g_autoptr(GPtrArray) sentences = g_ptr_array_new_with_free_func(g_free);
    answer_study(sentences, results, model);
    text_paragraph(out, "", "%s", (char *)sentences->pdata[0]);
    g_autofree char *unfinished = answer_unfinished(results, model);
    if (unfinished && overview_applies(results)) /* Availability is still the answer. */
        text_paragraph(out, "", "%s", (char *)sentences->pdata[1]);
    g_autofree char *terms = overview_applies(results) ? overview_terms(results) : NULL;
    if (terms)
        text_paragraph(out, "", "%s", terms);
    append_table(g_string_append_c(out, '\n'), overview_availability(results));
}

static void append_causes(GString *out, const struct results *results, const struct model *model,
                          const char *database)
{
    struct text_table *table = overview_causes(results, model, true);
    if (!table)
        return;
    text_table_finish(table, out);
    g_autofree char *command = overview_explain_command(results, database);
    g_autofree char *shown = command ? glyphs_printable(command) : NULL;
    if (shown)
        g_string_append_printf(out, "Incidents: %s\n", shown);
    g_string_append_c(out, '\n');
}

void summary_estimates(GString *out, const struct results *results, const struct model *model,
                       const char *database, bool every_metric)
{
    text_paragraph(out, "", "%s (%s, seed %" G_GINT64_FORMAT "%s)", results->name, results->model,
                   results->seed, results->exact ? ", exact" : "");
    if (results->description && *results->description)
        text_paragraph(out, "", "%s", results->description);
    g_string_append_c(out, '\n');
    /* One point's table is short, and says all that a sentence would. */
    const bool table_answers = results->points->len == 1 && !overview_applies(results);
    if (table_answers)
        append_metrics(out, results, model, every_metric);
    else
        append_answer(out, results, model);
    if (results->points->len == 1 || overview_applies(results))
        append_causes(out, results, model, database);
    append_table(out, overview_tail(results, true));
    const gsize before = out->len;
    summary_risks(out, results);
    if (table_answers)
        return;
    g_autoptr(GString) tables = g_string_new(NULL);
    append_metrics(tables, results, model, every_metric);
    if (results->points->len > 1 && !overview_applies(results))
        append_causes(tables, results, model, database);
    g_string_append_printf(out, "%s%s", tables->len && out->len > before ? "\n" : "", tables->str);
}

/* The points that something holds of. */
struct places {
    guint count;
    const struct result_point *named[POINTS_NAMED]; /* The first few. */
    json_t *shared;                                 /* The coordinates that all have. */
};

static void add_place(struct places *places, const struct result_point *point)
{
    if (places->count == 0)
        places->shared = json_copy(point->coordinates);
    const char *path;
    json_t *value;
    void *next;
    json_object_foreach_safe(
        places->shared, next, path,
        value) if (!json_equal(value, json_object_get(point->coordinates, path)))
        json_object_del(places->shared, path);
    if (places->count < POINTS_NAMED)
        places->named[places->count] = point;
    places->count++;
}

/* Whether no other point has the shared coordinates. */
static bool is_told_by_what_is_shared(const struct places *places, const struct results *results)
{
    guint alike = 0;
    for (guint i = 0; i < results->points->len; i++) {
        bool matches = true;
        const char *path;
        json_t *value;
        json_object_foreach (places->shared, path, value)
            matches &=
                json_equal(value, json_object_get(results_point(results, i)->coordinates, path));
        alike += matches;
    }
    return alike == places->count;
}

/* " (at a=1; a=2)"; empty if it holds of every point. */
static char *where(const struct places *places, const struct results *results)
{
    if (places->count >= results->points->len)
        return g_strdup("");
    if (places->count > 1 && is_told_by_what_is_shared(places, results)) {
        g_autofree char *place =
            words_point(&(struct result_point){places->shared, .units = places->named[0]->units});
        return g_strdup_printf(" (at %s)", place);
    }
    GString *text = g_string_new(" (at ");
    for (guint i = 0; i < MIN(places->count, POINTS_NAMED); i++) {
        g_autofree char *place = words_point(places->named[i]);
        g_string_append_printf(text, "%s%s", i ? "; " : "", place);
    }
    if (places->count > POINTS_NAMED)
        g_string_append_printf(text, "; and %u more", places->count - POINTS_NAMED);
    return g_string_free(g_string_append_c(text, ')'), false);
}

static void append_imprecision(GString *out, const struct results *results, const char *metric)
{
    struct places places = {0};
    for (guint i = 0; i < results->points->len; i++) {
        const struct result_row *row = result_row(results_point(results, i), metric);
        if (row && row->imprecise)
            add_place(&places, results_point(results, i));
    }
    g_autofree char *text = where(&places, results);
    text_paragraph(out, "Precision: ", "%s has not reached run.precision%s", metric, text);
    json_decref(places.shared);
}

static void append_findings(GString *out, const struct results *results, bool risks, guint most)
{
    g_autoptr(GPtrArray) findings = results_findings(results);
    g_autofree struct places *places = g_new0(struct places, findings->len);
    g_autoptr(GHashTable) places_of = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < findings->len; i++)
        g_hash_table_insert(places_of, findings->pdata[i], &places[i]);
    for (guint i = 0; i < results->points->len; i++) {
        const struct result_point *point = results_point(results, i);
        for (guint j = 0; j < point->findings->len; j++)
            add_place(g_hash_table_lookup(places_of, point->findings->pdata[j]), point);
    }
    const char *lead = risks ? "Risk:      " : "Finding:   ";
    guint count = 0;
    for (guint i = 0; i < findings->len; i++) {
        const char *finding = findings->pdata[i];
        if ((result_severity(places[i].named[0], finding) != SEVERITY_NOTE) != risks ||
            count++ >= most)
            continue;
        g_autofree char *text = where(&places[i], results);
        text_paragraph(out, lead, "%s%s", finding, text);
    }
    if (count > most)
        text_paragraph(out, lead, "%u more; `cachequake check` lists them all", count - most);
    for (guint i = 0; i < findings->len; i++)
        json_decref(places[i].shared);
}

void summary_risks(GString *out, const struct results *results)
{
    append_findings(out, results, true, FINDINGS_AFTER_A_RUN);
}

static bool is_in_group(const struct result_default *setting, const struct default_group *group)
{
    return !setting->ideal && !setting->minor &&
           g_regex_match_simple(group->pattern, setting->path, 0, 0);
}

/* Takes each group of several defaults out of `left`, and names it in `list`. */
static void count_groups(GString *list, GPtrArray *left, const struct default_group *groups)
{
    for (const struct default_group *group = groups; group && group->pattern; group++) {
        guint count = 0;
        for (guint i = 0; i < left->len; i++)
            count += is_in_group(left->pdata[i], group);
        if (count < LEAST_GROUP)
            continue;
        g_string_append_printf(text_list_item(list), "%u %s", count, group->words);
        for (guint i = left->len; i-- > 0;)
            if (is_in_group(left->pdata[i], group))
                g_ptr_array_remove_index(left, i);
    }
}

static void append_defaults(GString *out, const struct results *results, const struct model *model)
{
    g_autoptr(GString) ideal = g_string_new(NULL);
    g_autoptr(GString) named = g_string_new(NULL);
    g_autoptr(GString) counted = g_string_new(NULL);
    g_autoptr(GPtrArray) left = g_ptr_array_new();
    for (guint i = 0; i < results->defaults->len; i++)
        g_ptr_array_add(left, &g_array_index(results->defaults, struct result_default, i));
    count_groups(counted, left, model ? model->default_groups : NULL);
    guint minor = 0;
    for (guint i = 0; i < left->len; i++) {
        const struct result_default *setting = left->pdata[i];
        if (setting->ideal)
            g_string_append_printf(text_list_item(ideal), "%s (%s)", setting->ideal, setting->path);
        else if (setting->minor)
            minor++;
        else
            g_string_append_printf(text_list_item(named), "%s=%s", setting->path, setting->value);
    }
    if (minor)
        g_string_append_printf(counted, "%s%u minor one%s", counted->len ? ", and " : "", minor,
                               minor == 1 ? "" : "s");
    if (counted->len)
        g_string_append_printf(named, "%s%s (see `cachequake check`)", named->len ? "; also " : "",
                               counted->str);
    if (ideal->len)
        text_paragraph(out, "Ideal:     ", "%s", ideal->str);
    if (named->len)
        text_paragraph(out, "Defaults:  ", "%s", named->str);
}

void summary_caveats(GString *out, const struct results *results)
{
    if (results->shard.count > 1)
        text_paragraph(
            out, "Shard:     ",
            "%" G_GINT64_FORMAT " of %" G_GINT64_FORMAT
            ", so these estimates use a share of the batches; `cachequake merge` joins the parts",
            results->shard.number, results->shard.count);
    if (results_partial(results))
        text_paragraph(out, "Partial:   ",
                       "the run was cut short; the estimates use the batches that had finished, "
                       "and --resume does the rest");
    g_autoptr(GPtrArray) imprecise = results_metrics(results, is_imprecise);
    for (guint i = 0; i < imprecise->len; i++)
        append_imprecision(out, results, imprecise->pdata[i]);
    append_findings(out, results, false, FINDINGS_AFTER_A_RUN);
}

void summary_notes(GString *out, const struct results *results, const struct model *model)
{
    summary_caveats(out, results);
    append_defaults(out, results, model);
}

/* Those facts of a point that all points share, or else those that they do not. */
static void append_facts(GString *out, GHashTable *shared_names, const struct result_point *point,
                         bool shared)
{
    g_autoptr(GString) lines = g_string_new(NULL);
    struct text_table *table = text_table_new();
    for (guint i = 0; i < point->facts->len; i++) {
        const struct fact *fact = &g_array_index(point->facts, struct fact, i);
        if ((bool)g_hash_table_contains(shared_names, fact->name) != shared)
            continue;
        text_table_row(table);
        text_table_cell(table, "  %s", fact->name);
        text_table_take(table, fact->text ? g_strdup(fact->text) : words_number(fact->number));
    }
    text_table_finish(table, lines);
    if (!lines->len)
        return;
    g_autofree char *place = words_point(point);
    text_paragraph(out, "", "Facts%s%s:", shared ? "" : " at ", shared ? "" : place);
    g_string_append_printf(out, "%s\n", lines->str);
}

void summary_description(GString *out, const struct results *results)
{
    g_autoptr(GHashTable) shared_names = g_hash_table_new(g_str_hash, g_str_equal);
    const GArray *facts = results_point(results, 0)->facts;
    for (guint i = 0; i < facts->len; i++) {
        const struct fact *fact = &g_array_index(facts, struct fact, i);
        if (results_share_fact(results, fact))
            g_hash_table_add(shared_names, fact->name);
    }
    append_facts(out, shared_names, results_point(results, 0), true);
    for (guint i = 0; i < results->points->len; i++)
        append_facts(out, shared_names, results_point(results, i), false);
    append_findings(out, results, true, G_MAXUINT);
    append_findings(out, results, false, G_MAXUINT);
    append_defaults(out, results, NULL);
}
