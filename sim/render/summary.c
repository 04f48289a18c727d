#include "sim/render/summary.h"

#include <math.h>

#include "sim/render/text_table.h"
#include "sim/render/words.h"

enum { FINDINGS_AFTER_A_RUN = 8, POINTS_NAMED = 3 };

static void owned_cell(struct text_table *table, char *text)
{
    text_table_cell(table, "%s", text);
    g_free(text);
}

static void start_row(struct text_table *table, const char *label, const struct result_point *point,
                      bool heading)
{
    text_table_row(table);
    text_table_cell(table, "%s", label);
    const char *path;
    json_t *coordinate;
    json_object_foreach (point->coordinates, path, coordinate)
        owned_cell(table, heading ? g_strdup(path) : words_value(point, path));
}

static bool is_imprecise(const struct result_row *row)
{
    return row->imprecise;
}

static void add_estimate(struct text_table *table, const struct result_point *point,
                         const struct result_row *row)
{
    const struct estimate *estimate = &row->estimate;
    bool unseen = estimate_is_unseen(estimate);
    g_autofree char *number = words_number(unseen ? estimate->ci_high : estimate->value);
    text_table_cell(table, "%s%s", unseen ? "< " : "", number);
    char *observed = words_observed(point, row);
    owned_cell(table, observed ? observed : words_interval(estimate));
    if (observed)
        return;
    double spread = (estimate->ci_high - estimate->ci_low) / 2 / estimate->value;
    owned_cell(table, spread < 0.5 ? g_strdup_printf("±%.2f%%", 100 * spread) : g_strdup(""));
    if (!estimate->has_percentiles || isnan(estimate->percentiles[P50].value))
        return;
    g_autofree char *median = words_percentile((struct notation){0}, &estimate->percentiles[P50]);
    g_autofree char *tail = words_percentile((struct notation){0}, &estimate->percentiles[P99]);
    text_table_cell(table, "p50 %s", median);
    text_table_cell(table, "p99 %s", tail);
}

static void add_metric(struct text_table *table, const struct results *results, const char *metric)
{
    const char *label = metric;
    for (guint i = 0; i < results->points->len; i++) {
        const struct result_row *row = result_row(results_point(results, i), metric);
        if (!row)
            continue;
        start_row(table, label, results_point(results, i), false);
        add_estimate(table, results_point(results, i), row);
        label = "";
    }
}

void summary_estimates(GString *out, const struct results *results, bool every_metric)
{
    text_paragraph(out, "", "%s (%s, seed %" G_GINT64_FORMAT "%s)", results->name, results->model,
                   results->seed, results->exact ? ", exact" : "");
    if (results->description && *results->description)
        text_paragraph(out, "", "%s", results->description);
    g_string_append_c(out, '\n');

    struct text_table *table = text_table_new();
    start_row(table, "metric", results_point(results, 0), true);
    text_table_cell(table, "estimate");
    text_table_cell(table, "95%% interval");
    g_autoptr(GPtrArray) metrics = results_metrics(results, every_metric ? NULL : row_is_chosen);
    for (guint i = 0; i < metrics->len; i++) {
        if (i > 0 && results->points->len > 1)
            text_table_row(table);
        add_metric(table, results, metrics->pdata[i]);
    }
    text_table_finish(table, out);
    g_string_append_c(out, '\n');
}

/* How many points something holds of, and the first few. */
struct places {
    guint count;
    const struct result_point *named[POINTS_NAMED];
};

static void add_place(struct places *places, const struct result_point *point)
{
    if (places->count < POINTS_NAMED)
        places->named[places->count] = point;
    places->count++;
}

/* " (at a=1; a=2)"; empty if it holds of every point. */
static char *where(const struct places *places, const struct results *results)
{
    if (places->count >= results->points->len)
        return g_strdup("");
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
}

static void append_findings(GString *out, const struct results *results, guint most)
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
    for (guint i = 0; i < MIN(findings->len, most); i++) {
        const char *finding = findings->pdata[i];
        const bool risk = result_severity(places[i].named[0], finding) != SEVERITY_NOTE;
        g_autofree char *text = where(&places[i], results);
        text_paragraph(out, risk ? "Risk:      " : "Finding:   ", "%s%s", finding, text);
    }
    if (findings->len > most)
        text_paragraph(out, "Finding:   ", "%u more; `cachequake check` lists them all",
                       findings->len - most);
}

static void append_defaults(GString *out, const struct results *results)
{
    g_autoptr(GString) ideal = g_string_new(NULL);
    g_autoptr(GString) others = g_string_new(NULL);
    guint minor = 0;
    for (guint i = 0; i < results->defaults->len; i++) {
        const struct result_default *setting =
            &g_array_index(results->defaults, struct result_default, i);
        if (setting->ideal)
            g_string_append_printf(text_list_item(ideal), "%s (%s)", setting->ideal, setting->path);
        else if (setting->minor)
            minor++;
        else
            g_string_append_printf(text_list_item(others), "%s=%s", setting->path, setting->value);
    }
    if (minor)
        g_string_append_printf(text_list_item(others), "%u minor one%s (see `cachequake check`)",
                               minor, minor == 1 ? "" : "s");
    if (ideal->len)
        text_paragraph(out, "Ideal:     ", "%s", ideal->str);
    if (others->len)
        text_paragraph(out, "Defaults:  ", "%s", others->str);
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
    append_findings(out, results, FINDINGS_AFTER_A_RUN);
}

void summary_notes(GString *out, const struct results *results)
{
    summary_caveats(out, results);
    append_defaults(out, results);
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
        owned_cell(table, fact->text ? g_strdup(fact->text) : words_number(fact->number));
    }
    text_table_finish(table, lines);
    if (!lines->len)
        return;
    g_autofree char *place = words_point(point);
    text_paragraph(out, "", "Facts%s%s:", shared ? "" : " at ", shared ? "" : place);
    g_string_append_printf(out, "%s\n", lines->str);
}

void summary_survey(GString *out, const struct results *results)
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
    append_findings(out, results, G_MAXUINT);
    append_defaults(out, results);
}
